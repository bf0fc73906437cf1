"""The settings: their names, defaults and limits, and the check of a value against those."""

from __future__ import annotations

import difflib
import json
import math
import os
import re
from collections.abc import Mapping
from dataclasses import Field, dataclass, field, fields
from typing import Any

from openbook.config.presets import PRESETS
from openbook.errors import InputError

STEPS = (
    "named_document",
    "codes",
    "copies",
    "notation",
    "spelling",
    "glossary",
    "abbreviations",
    "mentions",
    "versions",
    "second_hop",
    "clause",
    "look_alikes",
    "latest",
)
DEFAULT_REFRESH_SECONDS = 600
OBJECT_PREFIX = "object:"
"""Starts the name of a model that is the user's own object."""
_TABLES = {
    "slack_channels": 'groups by a channel\'s id, such as {"C0123ABC": ["hr"]}',
    "glossary": 'synonyms by term, such as {"PTO": ["vacation", "paid time off"]}',
    "group_aliases": """callers' groups by a source's group, such as {"ITS NAME": ["hr"]}""",
}
_TRUTH = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def _setting(default: Any, help: str, kind: type | None = None, **limits: Any) -> Any:
    return field(default=default, metadata={"help": help, "kind": kind or type(default), **limits})


def _model(default: str, help: str, method: str) -> Any:
    """A setting for a model, which is one string or an object that has this method."""
    return _setting(default, help, method=method)


@dataclass(frozen=True)
class Settings:
    preset: str = _setting("default", "A set of other settings.", choices=tuple(PRESETS))
    embedder: Any = _model(
        "ibm-granite/granite-embedding-small-english-r2", "Turns text into vectors.", "embed_passages"
    )
    pooling: str | None = _setting(
        None, "The embedder's pooling, if its files don't say.", str, choices=("mean", "cls", "max", "last")
    )
    query_prefix: str | None = _setting(None, "Put before a query, if the embedder's files don't say.", str)
    passage_prefix: str | None = _setting(None, "Put before a passage, if the embedder's files don't say.", str)
    dimensions: int | None = _setting(None, "A shorter size of vector, from a provider that offers it.", int, least=1)
    chunk_tokens: int = _setting(220, "The most tokens of text in a chunk.", least=16, most=100_000)
    chunk_overlap: int = _setting(30, "The most tokens that a chunk repeats from the one before.", least=0)

    ocr: str = _setting("auto", "Reads scans and pictures.", choices=("auto", "tesseract", "rapidocr", "none"))
    ocr_language: str = _setting("eng", "Tesseract's languages, such as eng+deu.")
    workers: int | None = _setting(None, "Processes that read files. By default, one a core.", int, least=1, most=256)
    read_timeout: float = _setting(
        120.0, "Seconds that a file, or one page of it, may take to read.", least=0.01, most=1e6
    )
    rescan_seconds: float = _setting(60.0, "How often `index --watch` looks without being told to.", least=0.1)
    refresh_seconds: float | None = _setting(
        None,
        f"How often it syncs a remote source. By default `rescan_seconds` if set, else {DEFAULT_REFRESH_SECONDS}.",
        float,
        least=0.1,
    )
    max_crawl_pages: int = _setting(20_000, "The most pages that a sync of a web site visits.", least=1)
    crawl_rate: float = _setting(5.0, "The most requests a second that a web site gets.", least=0.01)
    keep_originals: bool = _setting(False, "Whether synced files are stored as they are, as uploads always are.")
    group_aliases: dict[str, list[str]] | None = _setting(
        None, """The names that callers have for a source's groups, as in {"ITS NAME": ["hr"]}.""", dict
    )
    max_file_mb: float = _setting(500.0, "The largest file.", least=0)
    max_unpacked_mb: float = _setting(2000.0, "The most that a compressed file may unpack to.", least=0)
    max_pages: int = _setting(20_000, "The most pages, slides, members or messages in a file.", least=1)
    max_cells: int = _setting(10_000_000, "The most table cells in a file.", least=1)
    max_pixels: int = _setting(200_000_000, "The most pixels in a picture.", least=1)
    max_nesting: int = _setting(1000, "The deepest nesting of markup or data.", least=1)

    reranker: Any = _model("cross-encoder/ms-marco-MiniLM-L6-v2", "Scores each candidate against the query.", "score")
    mode: str = _setting("hybrid", "Which retrievers run.", choices=("hybrid", "dense", "keyword"))
    pool: int = _setting(100, "How many chunks each retriever fetches.", least=1, most=5000)
    dense_weight: float = _setting(0.6, "Dense search's share of the fused score.", least=0, most=1)
    rerank: bool = _setting(True, "Whether the reranker runs.")
    candidates: int = _setting(16, "The most chunks that are reranked; never fewer than k.", least=1, most=5000)
    rerank_weight: float = _setting(0.45, "The reranker's share of the final score.", least=0, most=1)
    steps: tuple[str, ...] = _setting(
        STEPS, "The retrieval steps that run, with commas between, or `none`.", each=STEPS
    )
    glossary: dict[str, list[str]] | None = _setting(
        None, """Terms and their synonyms, which widen a query, as in {"PTO": ["vacation"]}.""", dict
    )
    k: int = _setting(
        5, "How many passages come back. Unless it is set, an LLM gets as many as fit.", least=1, most=1000
    )
    passage_chars: int = _setting(2400, "Neighbouring hits are merged up to this length.", least=0)

    reader: Any = _model(
        "google/flan-t5-base", "Judges excerpts, and finds the answer's span, when there is no LLM.", "read"
    )
    llm: Any = _model("none", "Writes the answer, such as openai:gpt-4.1-mini.", "stream")
    prompt_template: str | None = _setting(None, "Your own prompt with {passages} and {question}, or its file.", str)
    context_tokens: int = _setting(6000, "The most tokens in the LLM's prompt.", least=200)
    answer_tokens: int = _setting(1000, "The most tokens in the LLM's reply.", least=1)
    min_relevance: float = _setting(0.00002, "With no passage this relevant, no model is asked.", least=0, most=1)
    min_confidence: float = _setting(0.4, "An answer less sure than this is refused.", least=0, most=1)
    verifier: Any = _model(
        "MoritzLaurer/DeBERTa-v3-base-mnli-fever-anli",
        "Checks an LLM's claims. `llm` makes the LLM the judge.",
        "infer",
    )
    unsupported: str = _setting("mark", "What happens to an unsupported claim.", choices=("mark", "drop", "refuse"))
    answer_cache_mb: float = _setting(32.0, "Memory for the answers to questions that come again. 0 is none.", least=0)

    prices: dict[str, list[float]] | None = _setting(
        None, """US dollars for a million tokens in and out, as in {"openai:MODEL": [0.4, 1.6]}.""", dict
    )
    concurrency: int = _setting(4, "The most requests in flight to one model or source.", least=1, most=256)
    retries: int = _setting(3, "How often a failed request is tried again.", least=0, most=20)
    request_timeout: float = _setting(
        120.0, "Seconds to wait for a provider, source, vector index or worker.", least=0.01
    )
    lock_timeout: float = _setting(60.0, "Seconds to wait for another writer.", least=0)
    vector_index: str | None = _setting(None, "An outside one: chroma:URL, pinecone:INDEX or weaviate:URL.", str)
    cache_folder: str | None = _setting(
        None, "Holds the indexes for PostgreSQL or a read-only folder. By default, the user's cache.", str
    )
    scheduler: str | None = _setting(
        None, "A Dask scheduler to read, chunk and embed on, such as tcp://HOST:8786.", str
    )
    trace_text: bool = _setting(False, "Whether OpenTelemetry spans hold questions, answers and documents' ids.")
    slack_channels: dict[str, list[str]] | None = _setting(
        None, """The groups whose documents a Slack channel gets, as in {"C0123ABC": ["hr"]}.""", dict
    )

    max_body_mb: float = _setting(1.0, "The largest request that `serve` takes, uploads aside.", least=0.001)
    max_upload_mb: float = _setting(100.0, "The largest document or upload that `serve` takes.", least=0.001)
    max_chat_mb: float = _setting(30.0, "The largest chat request, with the images that a client resends.", least=0.001)
    body_timeout: float = _setting(20.0, "Seconds that `serve` waits for a request's body, or more of it.", least=0.01)
    heartbeat_seconds: float = _setting(10.0, "The longest silence in a streamed reply.", least=0.01)
    shutdown_timeout: int = _setting(25, "Seconds that requests get to finish once `serve` is told to stop.", least=1)
    cors_origins: tuple[str, ...] = _setting((), "The sites whose pages may call the API, such as a chat client's.")
    requests_per_minute: int = _setting(3000, "The most requests that `serve` takes from one user or key.", least=1)
    max_queue: int = _setting(64, "The most requests that wait for their turn in `serve`.", least=0)
    public_url: str | None = _setting(None, "The address at which users reach `serve`, if a proxy is between.", str)
    oidc_issuer: str | None = _setting(None, "The OpenID Connect provider that users sign in with, as its URL.", str)
    oidc_client_id: str | None = _setting(
        None, "Openbook's id at that provider. The secret goes in OPENBOOK_OIDC_CLIENT_SECRET.", str
    )
    oidc_audience: str | None = _setting(None, "An audience that bearer tokens may have, beside the client id.", str)
    oidc_scopes: tuple[str, ...] = _setting(
        (), "The scopes to ask for. By default openid, email, profile, and groups if the provider offers it."
    )
    oidc_groups_claim: str = _setting("groups", "The claim with a user's groups, such as realm_access.roles.")
    oidc_domains: tuple[str, ...] = _setting((), "Only users of these mail domains may sign in. Google needs it.")
    write_groups: tuple[str, ...] = _setting((), "Signed-in users in these groups may add and delete documents.")
    admin_groups: tuple[str, ...] = _setting((), "Signed-in users in these groups get the admin's view.")
    session_hours: float = _setting(12.0, "How long a sign-in lasts.", least=0.0001, most=8784)
    keep_questions_days: float = _setting(
        180.0, "How long `serve` keeps conversations and unanswered questions. 0 keeps none.", least=0, most=36_600
    )
    widget_origins: tuple[str, ...] = _setting(
        (), "The sites that may show the widget, which opens the public documents to anyone."
    )
    widget_requests_per_minute: int = _setting(10, "The most questions from one visitor of the widget.", least=1)


FIELDS: dict[str, Field[Any]] = {setting.name: setting for setting in fields(Settings)}
RECORDED = ("embedder", "pooling", "query_prefix", "passage_prefix", "dimensions", "chunk_tokens", "chunk_overlap")
"""A knowledge base records these when it is made, and only `reindex` changes them."""


def spelled(value: object) -> str:
    """A setting's value as it is typed on a command line."""
    if isinstance(value, list | tuple):
        return ",".join(value) or "none"
    return str(value)


def model_name(model: object) -> str:
    """The name under which a model is shown and recorded, whether it was given as a string or an object."""
    model = getattr(model, "stands_for", model)  # a wrapper goes by the name of the model inside it
    if isinstance(model, str):
        return model
    return f"{OBJECT_PREFIX}{getattr(model, 'name', type(model).__name__)}"


def checked(values: Mapping[str, Any], origin: str | None = None) -> dict[str, Any]:
    """Convert values to their settings' own types, and drop those that are None. An error names the `origin`."""
    in_origin = f" in {origin}" if origin else ""
    for name in values:
        if name not in FIELDS:
            raise InputError(f"Unknown setting `{name}`{in_origin}. {suggestion(name)}")
    return {name: _converted(name, value, in_origin) for name, value in values.items() if value is not None}


def suggestion(unknown_name: str) -> str:
    """What to tell someone who named a setting that does not exist."""
    close = difflib.get_close_matches(unknown_name, FIELDS, n=1)
    return f"Did you mean `{close[0]}`?" if close else "`openbook ask --help` lists the settings."


def _converted(name: str, value: Any, in_origin: str) -> Any:
    rules = FIELDS[name].metadata
    kind, least, most = rules["kind"], rules.get("least"), rules.get("most", math.inf)
    if "method" in rules:
        value = os.fspath(value) if isinstance(value, os.PathLike) else value
        is_valid = bool(value.strip()) if isinstance(value, str) else hasattr(value, rules["method"])
        is_valid = is_valid or (name == "verifier" and hasattr(value, "stream"))
        wanted = f"a model's name, `none`, or an object with a `{rules['method']}` method"
    elif name == "prices":
        value = _prices(value)
        is_valid, wanted = isinstance(value, dict), 'prices by model, such as {"openai:MODEL": [0.4, 1.6]}'
    elif kind is dict:
        value = _names_by_name(value)
        is_valid, wanted = isinstance(value, dict), _TABLES[name]
    elif kind is tuple and "each" not in rules:
        value = _texts(value)
        is_valid = isinstance(value, tuple) and all(isinstance(text, str) and text.strip() for text in value)
        wanted = "a list of names, or names with commas between"
    elif kind is tuple:
        value = _names(value)
        is_valid = isinstance(value, tuple) and all(name in rules["each"] for name in value)
        wanted = f"a list of any of {', '.join(rules['each'])}, or `none`"
    elif kind is bool:
        value = _TRUTH.get(value.lower(), value) if isinstance(value, str) else value
        is_valid, wanted = isinstance(value, bool), "true or false"
    elif kind is str:
        is_valid = isinstance(value, str) and value in rules.get("choices", [value])
        wanted = f"one of {', '.join(rules['choices'])}" if "choices" in rules else "text"
    else:
        value = _number(value, kind)
        is_valid = type(value) is kind and least <= value <= most and value != math.inf
        limits = f"of {least} or more" if most == math.inf else f"from {least} to {most}"
        wanted = f"a {'whole ' if kind is int else ''}number {limits}"
    if not is_valid:
        raise InputError(f"`{name}`{in_origin} is {value!r}. Set it to {wanted}.")
    return value


def _names(value: Any) -> Any:
    """A list of names as a tuple. On a command line or in a variable, it is text with commas, or JSON."""
    if isinstance(value, str):
        return tuple(name for name in re.findall(r"[\w-]+", value) if name != "none")
    return tuple(value) if isinstance(value, list | tuple | set) else value


def _texts(value: Any) -> Any:
    """A list of any text as a tuple. On a command line or in a variable, JSON is the way to write one with a comma."""
    if not isinstance(value, str) or value == "none":
        return _names(value)
    if not value.lstrip().startswith("["):
        return tuple(text.strip() for text in value.split(",") if text.strip())
    try:
        return tuple(json.loads(value))
    except ValueError:
        return value


def _prices(value: Any) -> Any:
    try:
        table = json.loads(value) if isinstance(value, str) else value
        prices = {model: [*map(float, [p] if isinstance(p, int | float) else p), 0.0][:2] for model, p in table.items()}
    except (AttributeError, TypeError, ValueError):
        return repr(value)
    return prices if all(0 <= price < math.inf for pair in prices.values() for price in pair) else repr(value)


def _names_by_name(value: Any) -> Any:
    """A list of words for each word, or the value's repr if it is no such table."""
    try:
        table = json.loads(value) if isinstance(value, str) else value
        glossary = {term: [others] if isinstance(others, str) else list(others) for term, others in table.items()}
    except (AttributeError, TypeError, ValueError):
        return repr(value)
    words = [word for term, others in glossary.items() for word in (term, *others)]
    return glossary if all(isinstance(word, str) and word.strip() for word in words) else repr(value)


def _number(value: Any, kind: type) -> Any:
    try:
        return value if isinstance(value, bool) or (kind is int and kind(value) != float(value)) else kind(value)
    except (TypeError, ValueError, OverflowError):
        return value
