"""Chooses what answers a question, and what checks its claims.

The answerers are imported on use, since compiling their cues would slow the start of every other command.
"""

from threading import Event
from typing import cast

from openbook.api.engine import Engine
from openbook.config.settings import Settings
from openbook.core.llm import LLMClient
from openbook.core.protocols import LLM, Reranker, Verifier
from openbook.core.records import Scope
from openbook.core.stages import Answerer
from openbook.types import Document


def answerer_for(
    engine: Engine,
    scope: Scope,
    settings: Settings,
    reranker: Reranker | None,
    cancel: Event | None,
    *,
    is_streaming: bool,
) -> Answerer:
    """An answerer that computes over tables, and quotes or writes every other answer."""
    from openbook.answering.tables.answerer import TableAnswerer

    def read_document(doc_id: str) -> Document | None:
        with engine.store.read() as snapshot:
            return snapshot.document(doc_id, scope)

    llm = engine.models.llm(settings)
    fallback = _passage_answerer(engine, settings, reranker, cancel, is_streaming=is_streaming)
    return TableAnswerer(fallback, read_document, None if llm is None else LLMClient(llm, cancel))


def _passage_answerer(
    engine: Engine, settings: Settings, reranker: Reranker | None, cancel: Event | None, *, is_streaming: bool
) -> Answerer:
    from openbook.answering.extractive.answerer import ExtractiveAnswerer
    from openbook.answering.generative.answerer import GenerativeAnswerer

    llm = engine.models.llm(settings)
    if llm is None:
        return ExtractiveAnswerer(settings, reranker, engine.models.reader(settings))
    verifier = verifier_for(engine, settings, cancel)
    return GenerativeAnswerer(settings, LLMClient(llm, cancel), reranker, verifier, is_streaming)


def verifier_for(engine: Engine, settings: Settings, cancel: Event | None = None) -> Verifier | LLMClient | None:
    """The model that checks claims: an inference model, or an LLM as judge."""
    model = engine.models.verifier(settings)
    return LLMClient(cast(LLM, model), cancel) if hasattr(model, "stream") else model
