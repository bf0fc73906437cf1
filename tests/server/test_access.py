GROUPS = ["hr", "hr-admin", "légal", "sales"]
HEADER = "X-Openbook-Groups"


def visible(client):
    return [document["id"] for document in client.get("/v1/documents").json()["documents"]]


def test_keys_are_shown_once_stored_hashed_and_hold_at_once(bare, openbook):
    def keys(*arguments):
        return openbook("keys", *arguments, "--kb", bare.location, "--json")

    assert bare.client().get("/v1/documents").status_code == 200
    key = keys("create", "ana", "--group", "hr", "--write").json["key"]
    assert (bare.client().get("/v1/me").status_code, bare.client(key).get("/v1/me").json()["groups"]) == (401, ["hr"])
    assert [(row["name"], row["write"], "key" in row) for row in keys("list").json] == [("ana", True, False)]
    assert not any(key.encode() in file.read_bytes() for file in bare.location.rglob("*") if file.is_file())
    assert (keys("create", "ana").code, keys("revoke", "bob").code, keys("revoke", "ana").code) == (2, 2, 0)
    assert [bare.client(sent).get("/v1/me").status_code for sent in (key, None)] == [401, 401]
    assert key not in bare.log


def test_with_no_keys_only_loopback_is_bound(openbook):
    run = openbook("serve", "--host", "0.0.0.0", "--port", "99999")  # a port that nothing could bind
    assert (run.code, "keys create" in run.err) == (2, True)


def test_with_no_keys_no_other_site_is_served(bare):
    refused = [
        {"Host": "evil.example"},
        {"Host": "127.0.0.1.evil.example:80"},
        {"Origin": "http://localhost:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"X-Forwarded-For": "192.0.2.1"},
    ]
    for headers in refused:
        assert bare.client(**headers).post("/v1/search", json={"query": "a"}).status_code == 403
    assert bare.client(Origin=bare.url).post("/v1/search", json={"query": "a"}).status_code == 200


def test_a_writer_changes_only_what_it_sees(bare):
    bare.client().put("/v1/documents/secret", json={"text": "Old.", "allow": ["hr"]})
    writer, reader = bare.client(bare.key("w", "sales", write=True)), bare.client(bare.key("r", "hr"))
    missing = writer.get("/v1/documents/missing")
    for response in (
        writer.get("/v1/documents/secret"),
        writer.delete("/v1/documents/secret"),
        writer.put("/v1/documents/secret", json={"text": "New.", "allow": []}),
    ):
        assert (response.status_code, response.text) == (404, missing.text)
    assert reader.get("/v1/documents/secret").json()["text"] == "Old."
    for response in (
        reader.delete("/v1/documents/secret"),
        reader.put("/v1/documents/a", json={"text": "A."}),
        reader.post("/v1/files", files={"file": ("a.txt", b"A.")}),
    ):
        assert response.status_code == 403
    writer.post("/v1/files", files={"file": ("own.txt", b"Ours.")})
    writer.post("/v1/files", files={"file": ("all.txt", b"For all.")}, data={"allow": "[]"})
    assert (visible(writer), visible(reader)) == (
        ["uploads/all.txt", "uploads/sales/own.txt"],
        ["secret", "uploads/all.txt"],
    )


def test_a_delegate_names_groups_within_its_own(bare):
    for group in GROUPS:
        bare.client().put(f"/v1/documents/{group}", json={"text": "Text.", "allow": [group]})
    proxy, plain = bare.key("proxy", "hr", "légal", delegate=True), bare.key("plain", "hr")
    assert visible(bare.client(proxy, **{HEADER: "sales, l%C3%A9gal"})) == ["légal"]
    assert visible(bare.client(proxy)) == []
    assert bare.client(plain, **{HEADER: "sales"}).get("/v1/documents").status_code == 403
    assert bare.client(proxy).get("/v1/documents", headers=[(HEADER, "hr"), (HEADER, "x")]).status_code == 422
