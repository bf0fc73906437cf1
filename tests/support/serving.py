"""A real `openbook serve` on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx

from openbook.api.backend import Backend

NO_MODELS = ("--embedder", "none", "--reranker", "none", "--reader", "none")


class Server:
    def __init__(self, process, url, location, log):
        self.process, self.url, self.location, self._log = process, url, location, log
        self._clients = []

    def client(self, key=None, **headers):
        headers |= {"Authorization": f"Bearer {key}"} if key else {}
        self._clients.append(httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False))
        return self._clients[-1]

    def key(self, name, *groups, **rights):
        return make_key(self.location, name, *groups, **rights)

    @property
    def log(self):
        return self._log.read_text()


def make_key(location, name, *groups, write=False, admin=False, delegate=False):
    with Backend(location) as kb:
        return kb.keys.create(name, groups, write=write, admin=admin, delegate=delegate)[1]


@contextmanager
def serving(folder, *arguments, location=None, env=None, prefix=()):
    location, log = location or folder / "kb", folder / "server.log"
    command = [
        *prefix,
        sys.executable,
        "-m",
        "openbook",
        "serve",
        "--kb",
        location,
        "--port",
        "0",
        "--json",
        *arguments,
    ]
    with (
        log.open("w") as errors,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=errors, cwd=folder, env=os.environ | (env or {})
        ) as process,
    ):
        try:
            ready = process.stdout.readline()
            assert ready, log.read_text()
            server = Server(process, json.loads(ready)["url"], location, log)
            yield server
            for client in server._clients:
                client.close()
        finally:
            process.kill()


def events(response):
    return [json.loads(line.removeprefix("data: ")) for line in response.text.splitlines() if line.startswith("data: ")]


def until(condition, seconds=30):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)
