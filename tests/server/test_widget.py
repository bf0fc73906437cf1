import pytest

from openbook import Document
from openbook.access.gate import visitor

QUESTION = {"question": "What is the refund fee?"}


def test_the_widget_is_off_until_a_site_is_listed(new_app):
    client = new_app().client()
    replies = client.get("/widget"), client.get("/widget.js"), client.post("/v1/widget/ask", json=QUESTION)
    assert [reply.status_code for reply in replies] == [404] * 3


def test_a_visitor_gets_only_public_documents_and_a_few_questions(new_app):
    app = new_app(widget_origins="https://help.example.com/, https://*.example.org", widget_requests_per_minute=4)
    app.kb.add(
        [
            Document("a", "The refund fee is ten.", metadata={"owner": "Zq"}),
            Document("b", "The refund fee is Zq.", allow=["hr"]),
        ]
    )
    policy = app.client().get("/widget").headers["content-security-policy"]
    assert policy.endswith("frame-ancestors https://help.example.com https://*.example.org")
    assert app.client().get("/").headers["content-security-policy"].endswith("frame-ancestors 'none'")
    for client in (app.client(), app.user("hana", "hr")):  # the first is the owner, while there is no key
        reply = client.post("/v1/widget/ask", json=QUESTION)
        assert ("ten" in reply.json()["text"], "Zq" in reply.text) == (True, False)
    assert client.post("/v1/widget/ask", json=QUESTION, headers={"Origin": "https://example.net"}).status_code == 403
    assert client.post("/v1/widget/ask", json=QUESTION | {"where": {}}).status_code == 422
    assert (client.post("/v1/widget/ask", json=QUESTION).status_code, client.get("/v1/me").status_code) == (429, 200)


@pytest.mark.parametrize(
    ("first", "second", "are_one"),
    [
        ("192.0.2.1", "192.0.2.2", False),
        ("::ffff:192.0.2.1", "::ffff:192.0.2.2", False),
        ("2001:db8::1", "2001:db8::2", True),
        ("2001:db8:0:1::1", "2001:db8::1", False),
    ],
)
def test_a_visitor_is_an_address_or_an_ipv6_network(first, second, are_one):
    assert (visitor(first).id == visitor(second).id) == are_one
