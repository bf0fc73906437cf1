"""Prepared models on disk, and loaded ones in memory. A model found on disk asks the Hub nothing."""

import hashlib
import os
import re
import shutil
import threading
from pathlib import Path

from filelock import FileLock

from openbook.errors import ModelError
from openbook.models.card import Task
from openbook.models.encoder import Encoder

_LAYOUT = "v1"  # a change to the graphs or cards that `prepare` writes needs a new one
PINNED = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
}

_loaded: dict[Path, Encoder] = {}
_loaded_lock = threading.Lock()


def load_encoder(model: str, task: Task) -> Encoder:
    """`model` is a folder, or a Hub name with an optional `@revision`. A process loads each one once."""
    try:
        folder = _prepared(model, task)
    except OSError as error:
        raise ModelError(
            f"Could not prepare {model} in {_root()}: {error.strerror or error}. Set HF_HOME to a folder with room."
        ) from error
    with _loaded_lock:
        if folder not in _loaded:
            _loaded[folder] = Encoder(model, folder)
        return _loaded[folder]


def _root() -> Path:
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"
    return Path(os.environ.get("HF_HOME") or default).expanduser() / "openbook" / _LAYOUT


def _prepared(model: str, task: Task) -> Path:
    source = Path(model).expanduser()
    if source.is_dir():
        name, revision = source.resolve().name, _fingerprint(source)
    elif source.is_absolute() or model.startswith((".", "~")):
        raise ModelError(f"There is no model folder at {model}. Check the path.")
    else:
        name, _, revision = model.partition("@")
        revision = revision or PINNED.get(name, "")
    home = _root() / re.sub(r"[^\w.-]+", "--", f"{name}.{task}")
    if found := _find(home, revision):
        return found
    home.mkdir(parents=True, exist_ok=True)
    with FileLock(home / "lock"):
        return _find(home, revision) or _build(source, name, revision, task, home)


def _find(home: Path, revision: str) -> Path | None:
    """A branch or tag is looked up once; a file of its name then holds the commit that it meant."""
    alias = _alias(home, revision)
    folder = home / (alias.read_text(encoding="ascii") if alias.is_file() else revision)
    return folder if all((folder / file).is_file() for file in ("card.json", "tokenizer.json", "model.onnx")) else None


def _alias(home: Path, revision: str) -> Path:
    return home / re.sub(r"[^\w.-]+", "--", f"{revision or 'main'}.ref")


def _build(source: Path, name: str, revision: str, task: Task, home: Path) -> Path:
    from openbook.models.hub import HubModel
    from openbook.models.prepare import FolderModel, prepare

    origin = FolderModel(source) if source.is_dir() else HubModel(name, revision or None)
    version = revision if source.is_dir() else origin.revision
    if not _find(home, version):
        draft = home / "draft"
        for leftover in (draft, home / version):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir()
        prepare(origin, task, draft)
        for file in draft.iterdir():
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        draft.rename(home / version)
    if version != revision:
        _alias(home, revision).write_text(version, encoding="ascii")
    return home / version


def _fingerprint(folder: Path) -> str:
    files = sorted(path for path in [*folder.glob("*"), *folder.glob("*/*")] if path.is_file())
    facts = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in files]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:40]
