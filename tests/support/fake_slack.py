"""Slack's Web API and socket mode on loopback, as its documentation describes them."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from queue import Queue

from websockets.sync.server import serve

TOKENS = {"SLACK_BOT_TOKEN": "xoxb-good", "SLACK_APP_TOKEN": "xapp-good"}


class FakeSlack:
    def __init__(self):
        self.posted, self._connections, self._sent = Queue(), Queue(), 0
        self._sockets = serve(self._hold, "127.0.0.1", 0)
        self._http = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._http.fake, self._closed = self, threading.Event()
        self.environment = TOKENS | {"SLACK_API_URL": f"http://127.0.0.1:{self._http.server_port}/api/"}
        for server in (self._sockets, self._http):
            threading.Thread(target=server.serve_forever, daemon=True).start()

    def close(self):
        self._closed.set()
        for server in (self._sockets, self._http):
            server.shutdown()

    def _hold(self, connection):
        connection.send(json.dumps({"type": "hello"}))
        self._connections.put(connection)
        self._closed.wait()

    def send(self, event, **payload):
        """Deliver an event, and wait for its acknowledgement."""
        connection = self._connections.get(timeout=60)
        self._sent += 1
        envelope = {"envelope_id": f"e{self._sent}", "type": "events_api", "payload": {"event": event, **payload}}
        connection.send(json.dumps(envelope))
        assert json.loads(connection.recv(60)) == {"envelope_id": envelope["envelope_id"]}
        self._connections.put(connection)

    def answer(self, method, token, body):
        if token != TOKENS["SLACK_APP_TOKEN" if method == "apps.connections.open" else "SLACK_BOT_TOKEN"]:
            return {"ok": False, "error": "invalid_auth"}
        if method == "chat.postMessage":
            self.posted.put(json.loads(body))
        return {"ok": True, "url": f"ws://127.0.0.1:{self._sockets.socket.getsockname()[1]}/link"}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        token = self.headers["Authorization"].removeprefix("Bearer ")
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(self.server.fake.answer(self.path.removeprefix("/api/"), token, body)).encode())

    def log_message(self, *arguments):
        pass
