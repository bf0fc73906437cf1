"""Gives one call's trace to OpenTelemetry, as spans by the GenAI conventions.

It does nothing unless the program has set up a tracer provider. Spans are made when the call ends, with the times
that were noted on the way, since a streamed answer's stages run in between its reader's own code.
"""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from openbook.api.providers import is_hosted
from openbook.config.settings import Settings, model_name
from openbook.core.trace import Tracer
from openbook.types import Answer, Passage, Stage, Trace

_PROVIDER_NAMES = {"google": "gcp.gemini"}
# The stages that are one model's work: the operation, and the setting that names the model.
_MODEL_STAGES = {
    "llm": ("chat", "llm"),
    "plan": ("chat", "llm"),
    "rephrase": ("chat", "llm"),
    "dense": ("", "embedder"),
}
_MODEL_STAGES |= {"reranked": ("", "reranker"), "reader": ("", "reader"), "verify": ("", "verifier")}


@dataclass
class _Span:
    name: str
    attributes: dict[str, Any]
    start: int = field(default_factory=time.time_ns)
    end: int = 0
    is_client: bool = False


def _is_listening() -> bool:
    """Whether a provider is set. A program that has not imported the API has none, and does not pay for the import."""
    api = sys.modules.get("opentelemetry.trace")
    return api is not None and not isinstance(api.get_tracer_provider(), api.ProxyTracerProvider)


class CallSpans:
    """The spans of one `search` or `ask`: the call, each retrieval in it, and each stage."""

    def __init__(self, settings: Settings, trace: Trace, tracer: Tracer) -> None:
        self._settings, self._trace, self._tracer = settings, trace, tracer
        self._retrievals: list[_Span] = []
        self._answer: Answer | None = None

    @contextmanager
    def call(self, name: str, question: str) -> Iterator[None]:
        if not _is_listening():
            yield
            return
        from opentelemetry import context

        attributes = {"gen_ai.operation.name": "invoke_workflow", "gen_ai.workflow.name": f"openbook.{name}"}
        root, parent = _Span(f"invoke_workflow openbook.{name}", attributes), context.get_current()
        try:
            yield
        except Exception as error:
            attributes["error.type"] = type(error).__name__  # its message may quote a document
            raise
        finally:
            root.end = time.time_ns()
            root.attributes |= self._outcome(question)
            self._emit(root, parent)

    @contextmanager
    def retrieval(self, queries: Sequence[str]) -> Iterator[list[Passage]]:
        """The block puts what it found into the list."""
        span = _Span("retrieval", {"gen_ai.operation.name": "retrieval", "gen_ai.request.top_k": self._settings.k})
        self._retrievals.append(span)
        passages: list[Passage] = []
        try:
            yield passages
        finally:
            span.end = time.time_ns()
            span.attributes["openbook.passages"] = len(passages)
            if self._settings.trace_text:
                found = [{"id": passage.doc_id, "score": passage.score} for passage in passages]
                span.attributes["gen_ai.retrieval.query.text"] = "\n".join(queries)
                span.attributes["gen_ai.retrieval.documents"] = json.dumps(found)

    def answered(self, answer: Answer) -> None:
        self._answer = answer

    def _outcome(self, question: str) -> dict[str, Any]:
        answer = self._answer
        attributes: dict[str, Any] = {}
        if answer:
            attributes |= {"openbook.outcome": answer.outcome, "openbook.confidence": answer.confidence}
        if self._settings.trace_text:
            attributes["gen_ai.input.messages"] = _messages(question, role="user")
        if self._settings.trace_text and answer:
            attributes["gen_ai.output.messages"] = _messages(answer.text, role="assistant", finish_reason="stop")
        return attributes

    def _emit(self, root: _Span, parent: Any) -> None:
        inside_call = _recorded(root, parent)
        retrievals = [(span, _recorded(span, inside_call)) for span in self._retrievals]
        for stage in self._trace.stages:
            span = self._of_stage(stage)
            around = (inside for retrieval, inside in retrievals if retrieval.start <= span.start <= retrieval.end)
            _recorded(span, next(around, inside_call))

    def _of_stage(self, stage: Stage) -> _Span:
        start = self._tracer.started_at(stage)
        attributes: dict[str, Any] = {"openbook.stage": stage.name, "openbook.candidates": len(stage.candidates)}
        span = _Span(f"openbook.{stage.name}", attributes, start, start + round(stage.ms * 1e6))
        operation, role = _MODEL_STAGES.get(stage.name, ("", ""))
        if role:
            name = model_name(getattr(self._settings, role))
            provider, _, model = name.partition(":") if is_hosted(name) else ("openbook", "", name)
            attributes["gen_ai.provider.name"] = _PROVIDER_NAMES.get(provider, provider)
            attributes["gen_ai.request.model"] = model
        if operation:
            span.name, span.is_client = f"{operation} {attributes['gen_ai.request.model']}", True
            attributes["gen_ai.operation.name"] = operation
        if stage.usage.input_tokens or stage.usage.output_tokens:
            attributes["gen_ai.usage.input_tokens"] = stage.usage.input_tokens
            attributes["gen_ai.usage.output_tokens"] = stage.usage.output_tokens
        return span


def _recorded(span: _Span, parent: Any) -> Any:
    """Hand a span to the API, and return the context for its children."""
    from opentelemetry import trace

    kind = trace.SpanKind.CLIENT if span.is_client else trace.SpanKind.INTERNAL
    started = trace.get_tracer("openbook").start_span(span.name, parent, kind, span.attributes, start_time=span.start)
    if "error.type" in span.attributes:
        started.set_status(trace.StatusCode.ERROR)
    started.end(span.end)
    return trace.set_span_in_context(started, parent)


def _messages(text: str, **fields: str) -> str:
    return json.dumps([{**fields, "parts": [{"type": "text", "content": text}]}])
