"""Chroma Cloud's quota on results, in front of a real Chroma server, and under a path as behind a reverse proxy."""

import json

import httpx

from tests.support.fake_json_server import JsonServer, require


class ChromaCloud(JsonServer):
    def __init__(self, chroma):
        super().__init__()
        self._server = httpx.Client(base_url=f"http://127.0.0.1:{chroma.port}", trust_env=False)
        self.most_results, self.results_asked = 300, []

    @property
    def vector_index(self):
        return f"chroma:http://127.0.0.1:{self.port}/team/chroma/"

    def stop(self):
        super().stop()
        self._server.close()

    def error_body(self, message):
        return {"error": "ChromaError", "message": message}

    def answer(self, method, path, query, headers, body):
        require(path.startswith("/team/chroma/api/"), f"There is nothing at {path}", 404)
        if path.endswith("/query"):
            self.results_asked.append(json.loads(body)["n_results"])
            require(self.results_asked[-1] <= self.most_results, "Quota exceeded: 'Number of results'", 422)
        sent = {"params": query, "content": body, "headers": {"Content-Type": "application/json"}}
        reply = self._server.request(method, path.removeprefix("/team/chroma"), **sent)
        require(reply.is_success, reply.text, reply.status_code)
        return reply.json()
