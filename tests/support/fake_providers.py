"""A loopback server for all five providers' APIs, with scripted replies and errors."""

import json
import threading
import time
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from tests.support.fake_providers_apis import ROUTES, RefusedError, Reply, Stream


@dataclass
class Status:
    """An error reply. Its default message quotes the key, as OpenAI's does."""

    code: int
    headers: dict = field(default_factory=dict)
    message: str = "Something went wrong for {key}"


@dataclass
class Request:
    path: str
    body: dict
    headers: dict


class FakeProviders(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.script = deque()
        """A Status or Reply for each next call of a model. After those, calls succeed."""
        self.pages = {"/api/show": {"model_info": {"general.architecture": "llama", "llama.context_length": 2048}}}
        """What it says of itself, by path."""
        self.usual_reply = Reply()
        self.refused_parameters, self.poison = set(), None
        self.refusal = "Unsupported parameter: '{name}'"
        self.check = lambda body: None
        """A limit of this server's own. It returns a Status for a request that breaks it."""
        self.resume = threading.Event()
        """Clear it, and each stream waits before its first event."""
        self.resume.set()
        self.calls, self.page_views, self.embedded = [], [], []
        self.delay, self.in_flight, self.most_in_flight = 0, 0, 0
        self.lock, self.hung_up = threading.Lock(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def answer(self, request, api):
        with self.lock:
            self.calls.append(request)
            step = self.script.popleft() if self.script else self.usual_reply
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
        time.sleep(self.delay)
        with self.lock:
            self.in_flight -= 1
        sent = json.dumps(request.body)
        if isinstance(step, Status):
            return step
        if self.poison and self.poison in sent:
            return Status(500)
        for name in self.refused_parameters:
            if f'"{name}"' in sent:
                return Status(400, message=self.refusal.format(name=name))
        if refused := self.check(request.body):
            return refused
        try:
            return api(request.body, step, self.embedded)
        except RefusedError as refusal:
            return Status(400, message=str(refusal))


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
        request = Request(self.path.partition("?")[0], body, {k.lower(): v for k, v in self.headers.items()})
        if api := next((api for ending, api in ROUTES.items() if request.path.endswith(ending)), None):
            answer = self.server.answer(request, api)
        else:
            self.server.page_views.append(request.path)
            answer = self.server.pages.get(request.path, Status(404))
        try:
            self._send(answer, request)
        except OSError:
            self.server.hung_up.set()

    do_GET = do_POST  # noqa: N815

    def _send(self, answer, request):
        if isinstance(answer, Stream):
            self._send_stream(answer)
        elif isinstance(answer, Status):
            key = " ".join(request.headers.get(name, "") for name in ("authorization", "x-api-key", "x-goog-api-key"))
            message = answer.message.format(key=key.replace("Bearer", ""))
            error = message if request.path.startswith("/api/") else {"code": answer.code, "message": message}
            self._send_json({"error": error}, answer.code, answer.headers)
        else:
            self._send_json(answer, 200, {})

    def _send_json(self, value, code, headers):
        data = json.dumps(value).encode()
        self._begin(code, headers | {"Content-Type": "application/json", "Content-Length": str(len(data))})
        self.wfile.write(data)

    def _send_stream(self, stream):
        self._begin(200, {"Content-Type": stream.content_type, "Transfer-Encoding": "chunked"})
        self.server.resume.wait()
        for event in stream.events:
            self.wfile.write(b"%x\r\n%s\r\n" % (len(event.encode()), event.encode()))
            time.sleep(stream.reply.pause)
        if stream.reply.end != "drop":
            self.wfile.write(b"0\r\n\r\n")

    def _begin(self, code, headers):
        self.send_response(code)
        for name, value in (headers | {"Connection": "close"}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *args):
        pass
