"""Turns a Hub model or a folder into the files that an encoder runs from."""

import hashlib
import shutil
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any, Protocol

from tokenizers import processors
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer
from tokenizers.implementations.byte_level_bpe import ByteLevelBPETokenizer

from openbook.errors import ModelError
from openbook.models.architectures import can_convert, convert, graph_window
from openbook.models.exports import read_export
from openbook.models.spec import OWN_VECTOR, Task, check_modules, read_json, read_spec

_CONFIG_FILES = (
    "config.json",
    "config_sentence_transformers.json",
    "modules.json",
    "README.md",
    "sentence_bert_config.json",
    "tokenizer_config.json",
)
_TOKENIZERS = (["tokenizer.json"], ["vocab.json", "merges.txt"], ["vocab.txt"])
_EXPORTS = ("model.onnx", "onnx/model.onnx", "model_quantized.onnx", "onnx/model_quantized.onnx")
_HEADS = {"classify": "ForSequenceClassification", "extract": "ForQuestionAnswering"}


class ModelOrigin(Protocol):
    """A model as it was published, on the Hub or in a folder."""

    name: str
    revision: str
    files: list[str]

    def announce_download(self, weights: Sequence[str]) -> None: ...

    def fetch(self, files: Sequence[str]) -> Path: ...


class FolderModel:
    """A model in a folder. Its revision is a digest of its weights."""

    def __init__(self, folder: Path) -> None:
        self.name, self._folder = str(folder), folder
        self.files = [path.relative_to(folder).as_posix() for path in [*folder.glob("*"), *folder.glob("*/*")]]
        digest = hashlib.sha256()
        for file in sorted(file for file in self.files if file.endswith((".safetensors", ".onnx"))):
            with (folder / file).open("rb") as weights:
                digest.update(hashlib.file_digest(weights, "sha256").digest())
        self.revision = digest.hexdigest()[:40]

    def announce_download(self, weights: Sequence[str]) -> None:
        """Nothing is downloaded."""

    def fetch(self, files: Sequence[str]) -> Path:
        return self._folder


def prepare(origin: ModelOrigin, task: Task, target: Path) -> None:
    """Write card.json, tokenizer.json and model.onnx into the target folder, and for Flan-T5 its decoder."""
    if "config.json" not in origin.files:
        raise ModelError(f"{origin.name} has no config.json. Name a model in the Hugging Face layout.")
    tokenizer = next((files for files in _TOKENIZERS if set(files) <= set(origin.files)), None)
    if tokenizer is None:
        raise ModelError(f"{origin.name} has no tokenizer.json or vocabulary file. Add one, or name another model.")
    small_files = [file for file in origin.files if file in _CONFIG_FILES or file.endswith("Pooling/config.json")]
    folder = origin.fetch(small_files + tokenizer)
    try:
        config = read_json(folder / "config.json")
        _check_head(origin.name, config, task)
        spec = read_spec(origin.name, folder, origin.revision, task)
        weights = _choose_weights(origin.name, origin.files, config, task)
        _write_tokenizer(folder, tokenizer, target / "tokenizer.json")
        is_checkpoint = weights == ["model.safetensors"]
        if is_checkpoint and task == "embed":
            check_modules(origin.name, folder)
        origin.announce_download(weights)
        if is_checkpoint:
            origin.fetch(weights)
            convert(config, folder / weights[0], task, target)
            spec = replace(spec, window=graph_window(config, spec.window))
        else:
            _copy_export(origin, weights[0], task, target)
    except (KeyError, TypeError, ValueError) as error:
        raise ModelError(
            f"The files of {origin.name} are damaged or incomplete ({error!r}). Fetch them again, or name another."
        ) from error
    (target / "card.json").write_text(spec.as_json(), encoding="utf-8")


def _copy_export(origin: ModelOrigin, graph: str, task: Task, target: Path) -> None:
    """Copy an ONNX graph, and the files that it names for its tensors."""
    folder = origin.fetch([graph])
    export = read_export(folder / graph)
    if task == "embed" and OWN_VECTOR not in export.outputs:
        check_modules(origin.name, folder)
    files = {location: str(PurePosixPath(graph).parent / location) for location in export.external_files}
    for location, file in files.items():
        if file not in origin.files:  # which also refuses a location that leads out of the folder
            raise ModelError(f"{origin.name} needs the file {location} beside {graph}. Add it, or name another model.")
    shutil.copyfile(folder / graph, target / "model.onnx")
    for location, file in files.items():
        (target / location).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(origin.fetch([file]) / file, target / location)


def _check_head(name: str, config: dict[str, Any], task: Task) -> None:
    stated = config.get("architectures") or []
    if task in _HEADS and stated and not stated[0].endswith(_HEADS[task]):
        raise ModelError(f"{name} is a {stated[0]}, and this job needs a model {_HEADS[task]}. Name another.")


def _choose_weights(name: str, files: Collection[str], config: dict[str, Any], task: Task) -> list[str]:
    """The files to run the model from. A checkpoint comes first, since the exports beside it are mostly in float."""
    if "model.safetensors" in files and can_convert(config, task):
        return ["model.safetensors"]
    if task == "generate":
        raise ModelError(f"{name} is no Flan-T5 model with a model.safetensors. Name one, such as google/flan-t5-base.")
    if export := next((file for file in _EXPORTS if file in files), None):
        # Only the graph says which files it needs. Those named after it are nearly all of the download.
        return [export, *(file for file in files if file.startswith((f"{export}_data", f"{export}.data")))]
    if "model.safetensors" in files:
        model_type = config.get("model_type")
        raise ModelError(f"{name} is a {model_type} model, which Openbook cannot convert. Name an ONNX export of it.")
    raise ModelError(f"{name} has no model.safetensors or model.onnx. Name a copy of it that has one.")


def _write_tokenizer(folder: Path, files: list[str], target: Path) -> None:
    if files == ["tokenizer.json"]:
        shutil.copyfile(folder / "tokenizer.json", target)
    elif files == ["vocab.txt"]:
        lowercase = read_json(folder / "tokenizer_config.json").get("do_lower_case", True)
        BertWordPieceTokenizer(str(folder / "vocab.txt"), lowercase=lowercase).save(str(target))
    else:
        tokenizer = ByteLevelBPETokenizer(str(folder / "vocab.json"), str(folder / "merges.txt"))
        vocabulary = tokenizer.get_vocab()
        first, last = ("<s>", vocabulary["<s>"]), ("</s>", vocabulary["</s>"])
        tokenizer.post_processor = processors.RobertaProcessing(last, first, add_prefix_space=False)
        tokenizer.save(str(target))
