import json
from dataclasses import dataclass

import pytest

from openbook.cli import main


@dataclass
class Run:
    code: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def openbook(capsys, tmp_path, monkeypatch):
    """Runs a command in tmp_path."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        return Run(main([str(argument) for argument in arguments]), *capsys.readouterr())

    return run
