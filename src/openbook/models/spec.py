"""What a model's own files say about using it: its window, pooling and prefixes."""

import json
import re
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, TypeAlias

from openbook.errors import ModelError
from openbook.models.prefixes import BGE, E5, NOMIC

Task: TypeAlias = Literal["embed", "classify", "extract", "generate"]

OWN_VECTOR = "sentence_embedding"
"""The output of an export that pools by itself."""

_POOLINGS = {"mean_tokens": "mean", "cls_token": "cls", "max_tokens": "max", "lasttoken": "last"}
_QUERY_PROMPTS = ("query", "retrieval.query")
_PASSAGE_PROMPTS = ("document", "passage", "corpus", "retrieval.passage")
_PREFIXES_IN_READMES = [NOMIC, E5, BGE]


@dataclass(frozen=True)
class ModelSpec:
    """How to use a prepared model. It is stored beside the graph, as card.json."""

    revision: str
    window: int
    pooling: str | None = None
    """None when the files don't say. Several whose vectors are joined are written `cls+mean`."""
    query_prefix: str = ""
    passage_prefix: str = ""
    labels: list[str] = field(default_factory=list)
    is_lowercased: bool = False
    pools_prompt: bool = True
    adapters: list[str] = field(default_factory=list)
    """The tasks that a graph's `task_id` chooses among."""

    def as_json(self) -> str:
        """Defaults are left out, since an older release may share the cache, and refuses a field that it lacks."""
        defaults = asdict(ModelSpec("", 0))
        return json.dumps({name: value for name, value in asdict(self).items() if value != defaults[name]})


def read_json(path: Path) -> Any:
    """The file's content, or an empty dict if there is no such file."""
    return json.loads(path.read_text(encoding="utf-8")) if path.is_file() else {}


def is_flan_t5(config: dict[str, Any]) -> bool:
    """Whether a config.json is that of a T5 with gated layers, which replies in words."""
    [architecture, *_] = config.get("architectures") or ["T5ForConditionalGeneration"]
    is_gated_t5 = config.get("model_type") == "t5" and config.get("feed_forward_proj") == "gated-gelu"
    return is_gated_t5 and architecture == "T5ForConditionalGeneration"


def first_position(config: dict[str, Any]) -> int:
    """The position id of the first token. RoBERTa and its kin count from just past the padding token."""
    is_shifted = config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
    return int(config.get("pad_token_id", 1)) + 1 if is_shifted else 0


def read_spec(name: str, folder: Path, revision: str, task: Task) -> ModelSpec:
    """Gather the spec from the configuration files and README in a model's folder."""
    config = read_json(folder / "config.json")
    window = _window(name, folder, config)
    if task != "embed":
        labels = config.get("id2label", {})
        return ModelSpec(revision, window, labels=[labels[key].lower() for key in sorted(labels, key=int)])
    readme_path = folder / "README.md"
    readme = readme_path.read_text(encoding="utf-8", errors="replace") if readme_path.is_file() else ""
    pooling = read_json(folder / _modules(folder).get("Pooling", "1_Pooling") / "config.json")
    return ModelSpec(
        revision,
        window,
        _pooling(pooling, readme),
        *_prefixes(folder, readme),
        is_lowercased=bool(read_json(folder / "sentence_bert_config.json").get("do_lower_case")),
        pools_prompt=pooling.get("include_prompt", True),
        adapters=config.get("lora_adaptations") or [],
    )


def check_modules(name: str, folder: Path) -> None:
    """Refuse an embedder that has more to it than a transformer and its pooling."""
    if others := _modules(folder).keys() - {"Transformer", "Pooling", "Normalize"}:
        raise ModelError(
            f"{name} has a {min(others)} step, which Openbook cannot run. "
            f"Name another embedder, or an ONNX export with the output `{OWN_VECTOR}`."
        )


def _modules(folder: Path) -> dict[str, str]:
    """The folder of each of a sentence-transformers model's modules, by its class."""
    return {module["type"].rpartition(".")[2]: module["path"] for module in read_json(folder / "modules.json")}


def _window(name: str, folder: Path, config: dict[str, Any]) -> int:
    positions = config.get("max_position_embeddings")
    limits = [
        positions and positions - first_position(config),
        read_json(folder / "sentence_bert_config.json").get("max_seq_length"),
        read_json(folder / "tokenizer_config.json").get("model_max_length"),
    ]
    stated = [int(limit) for limit in limits if limit and limit < 1e6]  # "no limit" is written as 1e30
    if not stated:
        raise ModelError(f"{name} doesn't state its window. Add max_position_embeddings to its config.json.")
    return min(stated)


def _pooling(stated: dict[str, Any], readme: str) -> str | None:
    if stated:
        flags = [key for key, is_set in stated.items() if key.startswith("pooling_mode_") and is_set]
        modes = stated.get("pooling_mode") or sorted(flag.removeprefix("pooling_mode_") for flag in flags)
        return "+".join(_POOLINGS.get(mode, mode) for mode in ([modes] if isinstance(modes, str) else modes)) or None
    example = re.search(r"""pooling['"]?\s*[:=]\s*['"](mean|cls)['"]""", readme)
    return example[1] if example else None


def _prefixes(folder: Path, readme: str) -> tuple[str, str]:
    stated = read_json(folder / "config_sentence_transformers.json")
    prompts = stated.get("prompts") or {}
    if any(prompts.values()):
        default = prompts.get(stated.get("default_prompt_name")) or ""
        return _prompt(prompts, _QUERY_PROMPTS, default), _prompt(prompts, _PASSAGE_PROMPTS, default)
    for pair in _PREFIXES_IN_READMES:
        if all(re.search(rf"""['"`]{re.escape(prefix)}""", readme) for prefix in pair if prefix):
            return pair
    return "", ""


def _prompt(prompts: dict[str, str], names: tuple[str, ...], default: str) -> str:
    """The first prompt under one of the names. An empty one gives way to a later name, but not to the default."""
    named = [prompts[name] for name in names if name in prompts]
    return next(filter(None, named), "") if named else default
