"""Prepared models on disk, and loaded ones in memory. A model found on disk asks the Hub nothing."""

import hashlib
import os
import re
import shutil
import threading
from pathlib import Path

from filelock import FileLock
from huggingface_hub import constants

from openbook.errors import ModelError
from openbook.models.encoder import Encoder
from openbook.models.encoder_decoder import EncoderDecoder
from openbook.models.spec import Task

_LAYOUT = "v1"  # a change to what `prepare` writes needs a new one, unless it only adds a field with a default
PINNED = {
    "intfloat/e5-small-v2": "ffb93f3bd4047442299a41ebb6fa998a38507c52",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "233902d25c440f23af6f7d6e94d2946bac0bee0a",
    "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli": "6f5cf0a2b59cabb106aca4c287eed12e357e90eb",
    "sentence-transformers/all-MiniLM-L6-v2": "1110a243fdf4706b3f48f1d95db1a4f5529b4d41",
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2": "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1": "1427fd652930e4ba29e8149678df786c240d8825",
    "deepset/roberta-base-squad2": "adc3b06f79f797d1c575d5479d6f5efe54a9e3b4",
    "ibm-granite/granite-embedding-small-english-r2": "2ab6fa8ea2d674564defd37171ae19079b864b33",
    "google/flan-t5-small": "0fc9ddf78a1e988dac52e2dac162b0ede4fd74ab",
    "google/flan-t5-base": "7bcac572ce56db69c1ea7c8af255c5d7c9672fc2",
    "google/flan-t5-large": "0613663d0d48ea86ba8cb3d7a44f0f65dc596a2a",
}

_loaded: dict[Path, Encoder] = {}
_loaded_lock = threading.Lock()


def load_encoder(model: str, task: Task) -> Encoder:
    """Load a model, once a process, from a folder or a Hub name with an optional `@revision`."""
    try:
        folder = _find_or_build(model, task)
    except OSError as error:
        raise ModelError(
            f"Could not prepare {model} in {_cache_folder()}: {error.strerror or error}. "
            "Set HF_HOME to a folder with room."
        ) from error
    with _loaded_lock:
        if folder not in _loaded:
            _loaded[folder] = EncoderDecoder(model, folder) if task == "generate" else Encoder(model, folder)
        return _loaded[folder]


def _cache_folder() -> Path:
    return Path(constants.HF_HOME, "openbook", _LAYOUT)


def _find_or_build(model: str, task: Task) -> Path:
    path = Path(model).expanduser()
    if path.is_dir():
        name, revision = path.resolve().name, _fingerprint(path)
    elif path.is_absolute() or model.startswith((".", "~")):
        raise ModelError(f"There is no model folder at {model}. Check the path.")
    else:
        name, _, revision = model.partition("@")
        revision = revision or PINNED.get(name, "")
    model_folder = _cache_folder() / re.sub(r"[^\w.-]+", "--", f"{name}.{task}")
    if found := _find(model_folder, revision):
        return found
    model_folder.mkdir(parents=True, exist_ok=True)
    with FileLock(model_folder / "lock"):
        return _find(model_folder, revision) or _build(path, name, revision, task, model_folder)


def _find(model_folder: Path, revision: str) -> Path | None:
    """The folder of a revision that is already prepared."""
    ref_file = _ref_file(model_folder, revision)
    folder = model_folder / (ref_file.read_text(encoding="ascii") if ref_file.is_file() else revision)
    return folder if all((folder / file).is_file() for file in ("card.json", "tokenizer.json", "model.onnx")) else None


def _ref_file(model_folder: Path, revision: str) -> Path:
    """The file that holds the commit which a branch or tag meant when it was first looked up."""
    return model_folder / re.sub(r"[^\w.-]+", "--", f"{revision or 'main'}.ref")


def _build(path: Path, name: str, revision: str, task: Task, model_folder: Path) -> Path:
    """Prepare the model in a draft folder and rename that, so that a crash leaves no half of one."""
    from openbook.models.hub import HubModel
    from openbook.models.prepare import FolderModel, prepare

    origin = FolderModel(path) if path.is_dir() else HubModel(name, revision or None)
    version = revision if path.is_dir() else origin.revision
    if not _find(model_folder, version):
        draft = model_folder / "draft"
        for leftover in (draft, model_folder / version):
            shutil.rmtree(leftover, ignore_errors=True)
        draft.mkdir()
        prepare(origin, task, draft)
        for file in filter(Path.is_file, draft.rglob("*")):
            with file.open("r+b") as written:
                os.fsync(written.fileno())
        draft.rename(model_folder / version)
    if version != revision:
        _ref_file(model_folder, revision).write_text(version, encoding="ascii")
    return model_folder / version


def _fingerprint(folder: Path) -> str:
    """A digest that changes when a file does, and reads none of them."""
    files = sorted(file for file in [*folder.glob("*"), *folder.glob("*/*")] if file.is_file())
    stats = [(str(file.resolve()), file.stat().st_size, file.stat().st_mtime_ns) for file in files]
    return hashlib.sha256(repr(stats).encode()).hexdigest()[:40]
