import shutil
from pathlib import Path

import pytest


def node_package(name):
    """The folder of a package that package.json lists."""
    folder = Path(__file__).parents[2] / "node_modules" / name
    if not folder.exists() or not shutil.which("node"):
        pytest.skip(f"{name} is not installed: run `npm install --no-package-lock --omit=dev`")
    return folder
