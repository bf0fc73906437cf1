"""Random users call every route that reads, while documents and their audiences change at random."""

import random

from openbook import KnowledgeBase
from tests.server.test_mcp import over_http
from tests.support.pdfs import pdf_of
from tests.support.serving import NO_MODELS, serving

GROUPS = ["hr", "hr-admin", "légal", "sales"]
QUESTIONS = [
    "What is the Zorblat fee?",
    "fee in the Zorblat contract",
    "secrett fee",
    "Who leads the team that owns Billing?",
    "Is there a canteen?",
]
DOCUMENTS = 12


def named_in(*replies):
    said = " ".join(getattr(reply, "text", None) or str(reply) for reply in replies)
    return {n for n in range(DOCUMENTS) if any(f"{part}{n}x" in said for part in ("id", "secret", "title", "meta"))}


def id_of(number):
    return f"uploads/id{number}x.pdf" if number % 4 == 0 else f"id{number}x"


def store(writer, number, allow, is_new):
    """Every fourth document is an uploaded PDF, which has an original and a page."""
    text = f"The Zorblat fee is secret{number}x. It is paid by the team that owns Billing."
    if number % 4:
        document = {
            "text": text,
            "title": f"Zorblat title{number}x",
            "metadata": {"m": f"meta{number}x"},
            "allow": allow,
        }
        return writer.put(f"/v1/documents/{id_of(number)}", json=document)
    if is_new:
        writer.post("/v1/files", files={"file": (f"id{number}x.pdf", pdf_of(text))}, data={"allow": "[]"})
    return writer.patch(f"/v1/documents/{id_of(number)}", json={"allow": allow})


def asking(client, rng, question, target):
    where = rng.choice([None, {"doc_id": id_of(target)}, {"m": {"$ne": "x"}}])
    conversation = rng.choice("ab")
    return [
        client.post("/v1/search", json={"query": question, "where": where, "k": 20}),
        client.post("/v1/ask", json={"question": question, "where": where, "stream": rng.random() < 0.5}),
        client.post("/v1/ask", json={"question": question, "conversation": conversation}),
        client.post("/v1/chat/completions", json={"messages": [{"role": "user", "content": question}]}),
        client.get("/v1/documents", params={"contains": rng.choice(["", f"title{target}x"])}),
        client.get("/v1/library", params={"folder": rng.choice(["", "uploads"]), "contains": rng.choice(["", "x"])}),
        client.get("/v1/overview"),
    ]


def looking_back(client):
    admin = ("sources", "gaps", "feedback", "feedback/export", "usage", "audit?limit=1000")
    replies = [client.get(f"/v1/admin/{route}") for route in admin] + [client.get("/v1/conversations")]
    assert {reply.status_code for reply in replies} == {200}
    return replies + [client.get(f"/v1/conversations/{conversation}") for conversation in "ab"]


def test_no_route_leaks_under_random_users_and_changes(tmp_path, location):
    rng = random.Random(str(type(location)))
    widget = "--widget-origins", "https://example.com", "--widget-requests-per-minute", "1000"
    with serving(tmp_path, *NO_MODELS, *widget, location=location) as server, KnowledgeBase(location) as kb:
        writer = server.client(server.key("writer", *GROUPS, write=True))
        groups_of = [set(rng.sample(GROUPS, n % 3)) for n in range(5)]
        keys = [server.key(f"u{n}", *groups, write=True, admin=True) for n, groups in enumerate(groups_of)]
        allow, last_allow, shown, hidden = {}, {}, 0, 0
        for _ in range(18):
            for number in rng.sample(range(DOCUMENTS), 3):
                groups = rng.sample(GROUPS, rng.randrange(3))
                assert store(writer, number, groups, number not in allow).status_code == 200
                allow[number] = last_allow[number] = groups
            user, target, question = rng.randrange(len(keys)), rng.choice(list(allow)), rng.choice(QUESTIONS)
            client = server.client(keys[user])
            known = {n for n, groups in last_allow.items() if not groups or groups_of[user] & set(groups)}
            seen = known & allow.keys()
            tools = [
                ("search", {"query": question}),
                ("ask", {"question": question}),
                ("list_documents", {}),
                ("get_document", {"id": id_of(target)}),
            ]
            assert named_in(*asking(client, rng, question, target), *over_http(server.url, keys[user], *tools)) == seen
            assert client.get("/v1/documents").json()["total"] == len(seen)
            for route in ("documents", "texts", "originals", "pages"):
                reply, missing = (client.get(f"/v1/{route}/{doc_id}") for doc_id in (id_of(target), "missing"))
                is_served = target in seen and (target % 4 == 0 or route in ("documents", "texts"))
                assert reply.status_code == 200 if is_served else (reply.status_code, reply.text) == (404, missing.text)
            public = {n for n, groups in allow.items() if not groups}
            assert named_in(client.post("/v1/widget/ask", json={"question": question})) <= public

            # The audit log and complaints go on naming a removed document to those who could see it last.
            if target in seen:
                client.post("/v1/feedback", json={"question": question, "answer": f"secret{target}x"})
            for complaint in client.get("/v1/admin/feedback").json()["feedback"][:2]:
                client.patch(f"/v1/admin/feedback/{complaint['id']}", json={"state": "accepted"})
            *records, first, second = looking_back(client)
            assert (named_in(*records) - known, named_in(first, second) - seen) == (set(), set())
            hidden += (first.text + second.text).count('"answer": null')
            shown += len(named_in(first, second))

            if client.delete(f"/v1/documents/{id_of(target)}").status_code == 200:
                assert target in seen
                del allow[target]
            assert len(kb.ids()) == len(allow)
        assert (shown > 10, hidden > 10, "secret" in server.log) == (True, True, False)
