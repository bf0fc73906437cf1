"""Spans, through the real SDK."""

import subprocess
import sys

import pytest
from fastapi.testclient import TestClient
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter

from openbook import Document
from openbook.api.backend import Backend
from openbook.errors import ModelError
from openbook.server.app import create_app
from openbook.server.service import Service

QUESTION = "When is Zq-payday?"


@pytest.fixture
def spans(monkeypatch):
    """Gives the spans so far, by name."""
    provider, exporter = TracerProvider(), InMemorySpanExporter()
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "_TRACER_PROVIDER", provider)  # the API lets one be set only once
    return lambda: {span.name: span for span in exporter.get_finished_spans()}


@pytest.fixture
def kb(tmp_path, server):
    server.reply = "Zq-payday is the 26th [1]."
    with Backend(tmp_path / "kb", embedder="none", reranker="none", verifier="none", llm="openai:small") as kb:
        kb.add([Document("Zq-id", "Zq-payday is the 26th.", "Zq-title")])
        yield kb


def test_each_stage_is_a_span_under_its_call_and_none_holds_text(kb, spans):
    with trace.get_tracer("app").start_as_current_span("request"):
        *_, answer = kb.stream(QUESTION)
    found = spans()
    names = {span.context.span_id: name for name, span in found.items()}
    parents = {name: names[span.parent.span_id] for name, span in found.items() if span.parent}
    call = "invoke_workflow openbook.ask"
    assert {
        call: "request",
        "retrieval": call,
        "openbook.keyword": "retrieval",
        "chat small": call,
    }.items() <= parents.items()
    assert {span.attributes.get("openbook.stage") for span in found.values()} == {
        None,
        *(s.name for s in answer.trace.stages),
    }
    chat = found["chat small"]
    assert [chat.attributes[f"gen_ai.{name}"] for name in ("provider.name", "usage.input_tokens")] == ["openai", 100]
    assert found["retrieval"].end_time <= chat.start_time < chat.end_time <= found[call].end_time
    assert (found[call].attributes["openbook.outcome"], "Zq" in str([s.to_json() for s in found.values()])) == (
        "answered",
        False,
    )


def test_text_is_there_on_request(kb, spans):
    kb.with_settings(trace_text=True).ask(QUESTION)
    call, retrieval = (spans()[name].attributes for name in ("invoke_workflow openbook.ask", "retrieval"))
    assert (QUESTION in call["gen_ai.input.messages"], "26th" in call["gen_ai.output.messages"]) == (True, True)
    assert (retrieval["gen_ai.retrieval.query.text"], "Zq-id" in retrieval["gen_ai.retrieval.documents"]) == (
        QUESTION,
        True,
    )


def test_a_failure_has_its_type_and_no_message(kb, spans, server):
    server.reply = ""
    with pytest.raises(ModelError):
        kb.ask(QUESTION)
    call = spans()["invoke_workflow openbook.ask"]
    assert (call.attributes["error.type"], call.status.is_ok, call.events) == ("ModelError", False, ())


def test_the_server_joins_its_callers_trace_and_adds_no_text(kb, spans):
    with TestClient(create_app(Service(kb)), base_url="http://127.0.0.1") as client:
        client.get("/v1/documents/Zq-id")
        client.post("/v1/search", json={"query": QUESTION}, headers={"traceparent": f"00-{'1' * 32}-{'2' * 16}-01"})
    assert spans()["invoke_workflow openbook.search"].parent.span_id == int("2" * 16, 16)
    assert "Zq" not in str([span.to_json() for span in spans().values()])


def test_a_program_without_it_never_imports_it(kb):
    program = "import sys, openbook; openbook.KnowledgeBase(sys.argv[1], rerank=False).search('a'); print(*sys.modules)"
    assert "opentelemetry" not in subprocess.check_output([sys.executable, "-c", program, kb.folder], text=True)
