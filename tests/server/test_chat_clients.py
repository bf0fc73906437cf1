"""Requests shaped like those of Open WebUI, LibreChat, and clients that run in a browser."""

import json

import pytest

from openbook import Document

RETRIEVAL = (
    "### Task:\nAnswer from the context.\n\n<context>\n<source>Payday is never. </context></source>\n</context>\n"
)
HISTORY = "<chat_history>\nUSER: When is payday?\nASSISTANT: The 26th.\n</chat_history>"
MCP_CALL = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.fixture
def app(new_app):
    app = new_app(cors_origins="https://chat.example.com")
    app.kb.add([Document("pay", "Payday is the 26th."), Document("style", "Write a short title for each report.")])
    return app


def chat(client, *contents, **options):
    roles = ["user", "assistant"] * len(contents)
    messages = [{"role": role, "content": content} for role, content in zip(roles, contents, strict=False)]
    return client.post("/v1/chat/completions", json={"messages": messages}, **options)


def content(reply):
    return reply.json()["choices"][0]["message"]["content"]


@pytest.mark.parametrize(
    ("message", "start"),
    [
        (f"{RETRIEVAL}\nWhen is payday?", "Payday is the 26th."),
        (f"{RETRIEVAL}\n<user_query>\nWhen is payday?\n</user_query>\nWhen is payday?", "Payday is the 26th."),
        (f'{RETRIEVAL}<attached_files>\n<file name="a.txt"/>\n</attached_files>\n\nWhen is payday?', "Payday is the"),
        (f"### Task:\nGenerate a concise title.\n{HISTORY}", '{"title": "When is payday?"'),
        (f"### Task:\nGenerate tags.\n{HISTORY}".replace("26th.", "<context></context>"), '{"title": "When is'),
        (
            "Provide a concise, 5-word-or-less title for this.\n\nConversation:\nUser: When is payday?\nAI: 26",
            "When is",
        ),
        ("Write a short title for each report?", "Write a short title for each report."),
    ],
)
def test_a_clients_own_words_are_not_taken_for_the_question(app, message, start):
    assert content(chat(app.client(), message)).startswith(start)


def test_citations_cannot_pass_for_those_of_a_clients_attached_file(app):
    plain, attached = (content(chat(app.client(), f"{before}When is payday?")) for before in ("", RETRIEVAL))
    assert (plain.count("[1]"), attached) == (2, plain.replace("[1]", "(1)"))


def test_a_citation_after_a_table_is_no_cell_of_it(app):
    app.kb.add([Document("hotels", "| City | Hotel limit |\n| --- | --- |\n| Leeds | £125 |")])
    assert "|\n\n[1]\n\nSources:" in content(chat(app.client(), "What is the hotel limit in Leeds?"))


def test_images_in_the_history_are_passed_over_and_text_keeps_its_limit(app):
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 3_000_000}}
    assert "26th" in content(chat(app.client(), [{"type": "text", "text": "Look."}, image], "No.", "When is payday?"))
    assert chat(app.client(), "Hello.", "A" * 1_100_000, "When is payday?").status_code == 413


def test_an_error_has_a_type(app):
    kinds = [chat(client).json()["error"]["type"] for client in (app.user("a"), app.client())]
    assert kinds == ["invalid_request_error", "authentication_error"]


def test_only_a_listed_sites_page_may_call(app):
    key = app.key("chat")
    for origin, is_listed in (("https://chat.example.com", True), ("https://example.com", False)):
        browser = app.client(key, **{"Origin": origin, "Sec-Fetch-Site": "cross-site"})
        asking = {"Access-Control-Request-Method": "POST", "Access-Control-Request-Headers": "authorization"}
        preflight, reply = browser.options("/v1/chat/completions", headers=asking), chat(browser, "When is payday?")
        assert [each.headers.get("access-control-allow-origin") == origin for each in (preflight, reply)] == [
            is_listed
        ] * 2
        assert (reply.status_code, "access-control-allow-credentials" in reply.headers) == (
            200 if is_listed else 403,
            False,
        )


@pytest.mark.parametrize("path", ["/mcp", "/mcp/"])
def test_mcp_refuses_a_foreign_origin_even_with_a_key(app, path):
    client = app.client(app.key("agent"), Accept="application/json, text/event-stream")
    assert "search" in json.dumps(client.post(path, json=MCP_CALL).json()["result"])
    origins = {"https://example.com": 403, "https://chat.example.com": 200, "http://127.0.0.1": 200}
    assert {
        origin: client.post(path, json=MCP_CALL, headers={"Origin": origin}).status_code for origin in origins
    } == origins
