"""The models that run on this machine. Each fetches and loads its weights on first use."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TypeVar, cast

import numpy as np

from openbook.core.records import Inference, ReaderAnswer, Space, Vectors
from openbook.errors import ModelError
from openbook.models.cache import load_encoder
from openbook.models.encoder import Encoder, Window
from openbook.models.encoder_decoder import EncoderDecoder
from openbook.models.span_decoding import INSTRUCTION, decode_span
from openbook.models.spec import OWN_VECTOR, Task, is_flan_t5, read_json

T = TypeVar("T")

_POOLINGS: dict[str, Callable[[Vectors], Vectors]] = {
    "mean": lambda tokens: tokens.mean(axis=0),
    "cls": lambda tokens: tokens[0],
    "max": lambda tokens: tokens.max(axis=0),
    "last": lambda tokens: tokens[-1],
}
_LOWERCASE, _SKIP_PROMPT = "lowercase", "skip_prompt"
_LONGEST_SPAN = 40
_NO_SPAN = ReaderAnswer(0, 0, -30.0)


class LocalModel:
    """A model named by a folder, or by a Hub name with an optional `@revision`."""

    task: Task

    def __init__(self, model: str) -> None:
        self.model = model

    @cached_property
    def encoder(self) -> Encoder:
        return load_encoder(self.model, self.task)


class LocalEmbedder(LocalModel):
    """Turns texts into unit vectors. The pooling and prefixes come from the model's files, unless they are given.

    `steps` keeps it to those that a knowledge base recorded, so that new vectors can be compared with the old.
    """

    task = "embed"

    def __init__(
        self,
        model: str,
        pooling: str | None = None,
        query_prefix: str | None = None,
        passage_prefix: str | None = None,
        steps: Sequence[str] | None = None,
    ) -> None:
        super().__init__(model)
        self._pooling, self._query_prefix, self._passage_prefix = pooling, query_prefix, passage_prefix
        self._steps = steps

    @cached_property
    def space(self) -> Space:
        spec = self.encoder.spec
        steps = [step for step in _stated_steps(self.encoder) if self._steps is None or step in self._steps]
        query_prefix = spec.query_prefix if self._query_prefix is None else self._query_prefix
        passage_prefix = spec.passage_prefix if self._passage_prefix is None else self._passage_prefix
        if _SKIP_PROMPT in steps and OWN_VECTOR in steps and (query_prefix or passage_prefix):
            raise ModelError(
                f"{self.model} must leave its prompt out of the pooling, but its graph pools every token. "
                "Name another export of it."
            )
        pooling = (self._pooling or "") if OWN_VECTOR in steps else self._checked_pooling()
        folder = Path(self.model).expanduser()
        name = str(folder.resolve()) if folder.is_dir() else self.model.partition("@")[0]
        space = Space(name, "+".join([spec.revision, *steps]), pooling, query_prefix, passage_prefix)
        return replace(space, dimension=self._embed([""], space, is_query=False).shape[1])

    @cached_property
    def window(self) -> int:
        return self.encoder.max_text_tokens - self.count_tokens([self.space.passage_prefix])[0]

    def count_tokens(self, texts: Sequence[str]) -> list[int]:
        return self.encoder.count_tokens(texts)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        return self._embed(texts, self.space, is_query=False)

    def embed_query(self, text: str) -> Vectors:
        return self._embed([text], self.space, is_query=True).ravel()

    def _checked_pooling(self) -> str:
        pooling = self._pooling or self.encoder.spec.pooling
        if pooling in _POOLINGS:
            return pooling
        cause = "doesn't say how its tokens are pooled: it has no usable 1_Pooling/config.json"
        if pooling:
            cause = f"pools by {pooling}, which Openbook cannot do"
        raise ModelError(f"{self.model} {cause}. Set `pooling` to one of {', '.join(_POOLINGS)}.")

    def _embed(self, texts: Sequence[str], space: Space, *, is_query: bool) -> Vectors:
        """A vector for each text. One longer than the window, such as a long query, gets the mean of its windows."""
        prefix = space.query_prefix if is_query else space.passage_prefix
        prompts = [(prefix + text).lower() if _LOWERCASE in space.steps else prefix + text for text in texts]
        output = self.encoder.output_names().index(OWN_VECTOR) if OWN_VECTOR in space.steps else 0
        skips_prompt = _SKIP_PROMPT in space.steps and space.pooling != "cls"

        def pool(window: Window, outputs: list[Vectors]) -> Vectors:
            states, first = outputs[output][0], _after_prefix(window, prefix) if skips_prompt else 0
            is_pooled = states.ndim == 1  # some exports pool by themselves
            vector = states if is_pooled else _POOLINGS[space.pooling](states[first:])
            return vector * np.float32(len(window.ids) - first)

        task_id = self._task_id("retrieval.query" if is_query else "retrieval.passage")
        windows = [replace(window, task_id=task_id) for window in self.encoder.windows(prompts)]
        pooled = np.stack(self.encoder.run(windows, pool))
        vectors = np.zeros((len(texts), pooled.shape[1]), np.float32)
        np.add.at(vectors, [window.text_index for window in windows], pooled)
        vectors /= np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-12)
        return vectors

    def _task_id(self, task: str) -> int | None:
        adapters = self.encoder.spec.adapters
        return adapters.index(task) if task in adapters else None


def _stated_steps(encoder: Encoder) -> list[str]:
    """What a model's files ask for besides pooling and prefixes."""
    asked = {
        _LOWERCASE: encoder.spec.is_lowercased,
        _SKIP_PROMPT: not encoder.spec.pools_prompt,
        OWN_VECTOR: OWN_VECTOR in encoder.output_names(),
    }
    return [step for step, is_asked in asked.items() if is_asked]


def _after_prefix(window: Window, prefix: str) -> int:
    """The index of the first token past the prefix, or 0 in a window that holds none of it. One token always stays."""
    prefix_tokens = sum(end <= len(prefix) for _, end in window.offsets)
    return min(window.text_start + prefix_tokens, len(window.ids) - 1) if prefix_tokens else 0


class LocalReranker(LocalModel):
    """A cross-encoder, which scores a query and a text together."""

    task = "classify"
    is_local = True

    def score(self, query: str, texts: Sequence[str]) -> list[float]:
        """The log-odds that each text is relevant, by its best window."""
        windows = self.encoder.pair_windows(query, texts, overlap=64)
        return [max(logits) for logits in _group_by_text(windows, self.encoder.run(windows, self._logit))]

    def _logit(self, window: Window, outputs: list[Vectors]) -> float:
        logits = outputs[0].ravel()
        if len(logits) > 2:
            raise ModelError(f"{self.model} gives {len(logits)} scores for a pair. Name a reranker, which gives one.")
        return float(logits[0] if len(logits) == 1 else logits[1] - logits[0])


class LocalVerifier(LocalModel):
    """A natural language inference model."""

    task = "classify"

    def infer(self, pairs: Sequence[tuple[str, str]]) -> list[Inference]:
        """For each text and claim, the inference from the window that best supports the claim."""
        labels = self.encoder.spec.labels
        if "entailment" not in labels:
            raise ModelError(f"{self.model} has no `entailment` label. Name a natural language inference model.")

        def inference(window: Window, outputs: list[Vectors]) -> Inference:
            odds = np.exp(outputs[0].ravel() - outputs[0].max())
            probabilities = dict(zip(labels, (odds / odds.sum()).tolist(), strict=True))
            return Inference(probabilities["entailment"], probabilities.get("contradiction", 0.0))

        windows = []
        for index, (text, claim) in enumerate(pairs):
            for window in self.encoder.pair_windows(claim, [text], overlap=64, text_first=True):
                windows.append(replace(window, text_index=index))
        by_pair = _group_by_text(windows, self.encoder.run(windows, inference))
        return [max(inferences, key=lambda each: each.entailed) for inferences in by_pair]


class LocalReader(LocalModel):
    """An extractive question answering model."""

    task = "extract"

    def read(self, question: str, texts: Sequence[str]) -> list[ReaderAnswer]:
        """The span of each text that best answers the question."""
        windows = self.encoder.pair_windows(question, texts, overlap=96)
        by_text = _group_by_text(windows, self.encoder.run(windows, _best_span))
        return [max([_NO_SPAN, *spans], key=lambda span: span.margin) for spans in by_text]


class LocalJudge(LocalModel):
    """A Flan-T5 model that answers yes or no. Only the first token of its reply is computed."""

    task = "generate"

    def judge(self, prompts: Sequence[str]) -> list[float]:
        """The log-odds of "yes" over "no" for each prompt, which should end with its question.

        A prompt longer than the window is read in parts, each with the prompt's ending, and gets their highest score.
        """
        windows = self.encoder.prompt_windows(prompts, overlap=64)
        return [max(scores) for scores in _group_by_text(windows, self.encoder.run(windows, _log_odds_of_yes))]


class LocalT5Reader(LocalJudge):
    """A Flan-T5 model that both judges and reads. It can only reply with words of the text, or "unanswerable"."""

    def read(self, question: str, texts: Sequence[str]) -> list[ReaderAnswer]:
        """The span of each text that best answers the question, with the log-odds that the text answers it."""
        model = cast(EncoderDecoder, self.encoder)
        windows = model.question_windows(question, INSTRUCTION, texts, overlap=96)
        spans = model.map(lambda window: decode_span(model, window, texts[window.text_index]) or _NO_SPAN, windows)
        return [max(each, key=lambda span: span.margin) for each in _group_by_text(windows, spans)]


def local_reader(model: str) -> LocalReader | LocalT5Reader:
    """The reader that suits a model, by a folder's config.json or by a Hub name. Nothing is fetched or loaded."""
    folder = Path(model).expanduser()
    if not folder.is_dir():
        return LocalT5Reader(model) if "flan-t5" in model.lower() else LocalReader(model)
    try:
        config = read_json(folder / "config.json")
    except (OSError, ValueError) as error:
        raise ModelError(
            f"The config.json of {model} is damaged ({error}). Fetch it again, or name another."
        ) from error
    return LocalT5Reader(model) if is_flan_t5(config) else LocalReader(model)


def _log_odds_of_yes(window: Window, outputs: list[Vectors]) -> float:
    yes, capital_yes, no, capital_no = outputs[0].ravel()
    return float(np.logaddexp(yes, capital_yes) - np.logaddexp(no, capital_no))


def _group_by_text(windows: Sequence[Window], results: Sequence[T]) -> list[list[T]]:
    """The results of each text's windows. Every text has at least one window, and they come in order."""
    groups: dict[int, list[T]] = {}
    for window, result in zip(windows, results, strict=True):
        groups.setdefault(window.text_index, []).append(result)
    return list(groups.values())


def _best_span(window: Window, outputs: list[Vectors]) -> ReaderAnswer:
    """The span with the highest start and end logits, scored against the first token (Devlin et al. 2019, 4.3)."""
    if not window.offsets:
        return _NO_SPAN
    starts, ends = outputs[0].ravel(), outputs[1].ravel()
    text = slice(window.text_start, window.text_start + len(window.offsets))
    scores = starts[text, None] + ends[None, text]
    is_allowed = np.triu(np.tri(len(scores), k=_LONGEST_SPAN, dtype=bool))
    first, last = divmod(int(np.where(is_allowed, scores, -np.inf).argmax()), len(scores))
    return ReaderAnswer(
        window.offsets[first][0], window.offsets[last][1], float(scores[first, last] - starts[0] - ends[0])
    )
