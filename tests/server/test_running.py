"""Limits, overload, clients that leave, and stopping."""

import json
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
import pytest

from openbook import Document, KnowledgeBase
from openbook.api.backend import Backend
from tests.support.serving import NO_MODELS, events, serving, until

PAYDAY = {"question": "When is payday?"}


class EndlessLLM(BaseHTTPRequestHandler):
    """Writes one sentence, and then words until it is told to finish or its caller hangs up."""

    def do_POST(self):
        self.rfile.read(int(self.headers["Content-Length"]))
        self.server.calls += 1
        self.send_response(200)
        self.end_headers()
        try:
            self.say({"delta": {"content": "Payday is the 26th [1]. Payday"}})
            while not self.server.finish.wait(0.02):
                self.say({"delta": {"content": " is"}})
            if not self.server.breaks_off:
                self.say({"delta": {"content": " the 26th [1]."}, "finish_reason": "stop"})
        except OSError:
            self.server.hang_ups += 1

    def say(self, choice):
        self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\n".encode())

    def log_message(self, *arguments):
        pass


@pytest.fixture
def slow(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), EndlessLLM) as llm:
        llm.calls, llm.hang_ups, llm.finish, llm.breaks_off = 0, 0, threading.Event(), False
        threading.Thread(target=llm.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("OPENAI_BASE_URL", f"http://127.0.0.1:{llm.server_port}/v1")
        with serving(tmp_path, *NO_MODELS, "--llm", "openai:x", "--verifier", "none", "--max-queue", "0") as server:
            server.client().put("/v1/documents/pay", json={"text": "Payday is the 26th."})
            server.llm = llm
            yield server
        llm.finish.set()
        llm.shutdown()


def test_a_client_that_leaves_stops_its_generation(slow):
    with slow.client().stream("POST", "/v1/ask", json=PAYDAY | {"stream": True}) as response:
        assert "the 26th" in next(response.iter_text())
    until(lambda: slow.llm.hang_ups == 1)
    with pytest.raises(httpx.ReadTimeout):
        slow.client().post("/v1/ask", json=PAYDAY, timeout=2)
    until(lambda: slow.llm.hang_ups == 2)
    until(lambda: "openbook_in_flight 0.0" in slow.client().get("/metrics").text)


def test_a_model_that_breaks_off_is_an_error_in_the_stream(slow):
    slow.llm.breaks_off = True
    slow.llm.finish.set()
    response = slow.client().post("/v1/ask", json=PAYDAY | {"stream": True})
    assert [line for line in response.text.splitlines() if line.startswith("event")] == ["event: delta", "event: error"]
    first, last = events(response)
    assert ("26th" in first["delta"], last["error"]["code"]) == (True, 502)


def test_a_full_queue_is_reported_and_sigterm_finishes_what_is_in_flight(slow):
    with ThreadPoolExecutor(300) as threads:
        client, asked = slow.client(), []
        while not any(future.done() for future in asked):
            asked.append(threads.submit(client.post, "/v1/ask", json=PAYDAY))
            time.sleep(0.05)
        assert slow.client().get("/health").status_code == 200
        slow.process.terminate()
        time.sleep(0.5)
        slow.llm.finish.set()
        *served, busy = sorted((future.result() for future in asked), key=lambda response: response.status_code)
    assert (busy.status_code, int(busy.headers["Retry-After"]) > 0) == (503, True)
    assert "26th" in served[0].json()["text"]
    assert {response.status_code for response in served} <= {200, 503}
    assert slow.process.wait(60) == 0


def test_input_past_a_limit_is_refused(tmp_path):
    deep = {"a": 1}
    for _ in range(50):
        deep = {"$and": [deep]}
    with serving(tmp_path, *NO_MODELS, "--max-upload-mb", "2", "--requests-per-minute", "30") as server:
        client = server.client(server.key("a", write=True))
        wrong = [
            {"query": "x" * 8001},
            {"query": " "},
            {"k": 101},
            {"where": deep},
            {"reranker": "x"},
            {"groups": ["hr"]},
        ]
        assert {client.post("/v1/search", json={"query": "a"} | body).status_code for body in wrong} == {422}
        assert (
            client.post("/v1/search", content="[" * 100_000, headers={"Content-Type": "application/json"}).status_code
            == 422
        )
        too_large = [
            client.post("/v1/search", json={"query": "x" * 1_100_000}),
            client.post("/v1/search", content=iter([b" " * 600_000] * 2)),
            client.post("/v1/files", files={"file": ("a.txt", b"x" * 2_100_000)}),
        ]
        assert [response.status_code for response in too_large] == [413] * 3
        last = [client.get("/v1/me") for _ in range(40)][-1]
        assert (last.status_code, "Retry-After" in last.headers) == (429, True)
        assert server.client(server.key("b")).get("/v1/me").status_code == 200


def test_a_body_past_its_limit_changes_nothing_and_the_error_names_the_setting(tmp_path):
    upload = b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.txt"\r\n\r\n' + b"x" * 4000
    requests = [
        ("POST", "/v1/search", "application/json", b" " * 1001, "`max_body_mb` (0.001 MB)"),
        ("POST", "/mcp", "application/json", b" " * 1001, "`max_body_mb` (0.001 MB)"),
        ("PUT", "/v1/documents/a", "application/json", b" " * 4001, "`max_upload_mb` (0.004 MB)"),
        ("POST", "/v1/files", "multipart/form-data; boundary=b", upload, "`max_upload_mb` (0.004 MB)"),
    ]
    with serving(tmp_path, *NO_MODELS, "--max-body-mb", "0.001", "--max-upload-mb", "0.004") as server:
        client = server.client()
        assert client.put("/v1/documents/a", json={"text": "word " * 400}).status_code == 200
        for method, path, media_type, body, limit in requests:
            for content in (body, iter([body])):  # with its length stated, and chunked
                response = client.request(method, path, content=content, headers={"Content-Type": media_type})
                assert (response.status_code, limit in response.json()["error"]["message"]) == (413, True)
        assert client.request("DELETE", "/v1/documents/a", content=b" " * 1001).status_code == 413
        exact = b'{"query": "word"}'.ljust(1000)
        found = client.post("/v1/search", content=exact, headers={"Content-Type": "application/json"})
        assert found.json()["passages"][0]["doc_id"] == "a"


def test_a_watched_folder_stays_in_sync(tmp_path, write):
    with serving(tmp_path, write({"a.md": "One."}), "--watch", *NO_MODELS) as server:
        client = server.client()
        assert client.get("/v1/documents/docs/a.md").status_code == 200
        write({"b.md": "Two."})
        until(lambda: client.get("/v1/documents/docs/b.md").status_code == 200)
        server.process.terminate()
        assert server.process.wait(60) == 0


def test_a_port_that_is_taken_is_reported(bare, openbook):
    run = openbook("serve", "--port", bare.url.rpartition(":")[2])
    assert (run.code, "another --port" in run.err) == (2, True)


def test_schemathesis_finds_no_server_error(bare, tmp_path):
    bare.client().put("/v1/documents/a", json={"text": "Some text about 0 and 1."})
    program = shutil.which("schemathesis", path=Path(sys.executable).parent)
    options = ["--checks", "not_a_server_error", "--seed", "1", "--max-examples", "30", "--phases", "coverage,fuzzing"]
    run = subprocess.run(
        [program, "run", f"{bare.url}/openapi.json", *options], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stdout + bare.log[-3000:]
    assert "POST /v1/ask 200" in bare.log


def half_sent(server, path, key, body):
    """A connection that has sent a request's headers, and has been asked for its body."""
    connection = socket.create_connection(("127.0.0.1", httpx.URL(server.url).port), timeout=60)
    headers = f"Host: x\r\nAuthorization: Bearer {key}\r\nContent-Type: application/json\r\nExpect: 100-continue\r\n"
    connection.sendall(f"POST {path} HTTP/1.1\r\n{headers}Content-Length: {len(body)}\r\n\r\n".encode())
    assert connection.recv(1000).startswith(b"HTTP/1.1 100")
    return connection


def test_a_body_that_comes_after_its_key_is_revoked_gets_401_and_one_that_stalls_holds_nothing_up(tmp_path):
    body = b'{"query": "payday"}'
    with serving(tmp_path, *NO_MODELS, "--shutdown-timeout", "1", "--body-timeout", "600") as server:
        for path in ("/v1/search", "/mcp"):
            with half_sent(server, path, server.key("ana"), body) as late, Backend(server.location) as kb:
                kb.keys.revoke("ana")
                time.sleep(0.05)
                late.sendall(body)
                assert late.recv(1000).startswith(b"HTTP/1.1 401")
        with half_sent(server, "/v1/search", server.key("bob"), body):
            server.process.terminate()
            assert server.process.wait(60) == 0
    with (
        serving(tmp_path, *NO_MODELS, "--body-timeout", "0.2") as server,
        half_sent(server, "/v1/search", server.key("eve"), body) as stalled,
    ):
        assert stalled.recv(1000).startswith(b"HTTP/1.1 408")


def test_a_server_follows_a_backup_that_is_put_in_its_folders_place(new_app, tmp_path):
    app = new_app()
    app.kb.add([Document("old", "Payday is the 26th.")])
    app.kb.copy(tmp_path / "before keys")
    ana, bob = app.user("ana", write=True), app.user("bob")
    app.kb.copy(tmp_path / "backup")
    ana.put("/v1/documents/lost", json={"text": "Payday is the 1st."})

    def restore(name):
        shutil.rmtree(tmp_path / "kb")
        assert ana.put("/v1/documents/a", json={"text": "A."}).status_code == 503
        with KnowledgeBase(tmp_path / name) as backup:
            backup.copy(tmp_path / "kb")

    restore("backup")
    assert ana.put("/v1/documents/new", json={"text": "Payday is the 27th."}).status_code == 200
    with Backend(tmp_path / "kb") as restored:
        restored.keys.revoke("bob")
        assert (restored.ids(), bob.get("/v1/me").status_code) == (["new", "old"], 401)
    assert {passage["doc_id"] for passage in ana.post("/v1/search", json={"query": "payday"}).json()["passages"]} == {
        "new",
        "old",
    }
    restore("before keys")
    assert app.client().get("/v1/documents").status_code == 401
