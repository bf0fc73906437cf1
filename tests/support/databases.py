"""Real PostgreSQL and Chroma servers on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx
import pytest

PASSWORD = "hunter2"
_NOBODY = 65534


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def _program(name, server):
    if not (found := shutil.which(name)):
        pytest.skip(f"{server} is not installed: `{name}` is not on PATH")
    return Path(found).resolve()


class Postgres:
    def __init__(self, folder, *settings):
        self._programs, self._folder, self._settings = _program("pg_ctl", "PostgreSQL").parent, folder, settings
        shared = subprocess.check_output([self._programs / "pg_config", "--sharedir"], text=True).strip()
        if not Path(shared, "extension", "vector.control").exists():
            pytest.skip(f"The PostgreSQL in {self._programs} has no pgvector")
        self.port = free_port()
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        # It refuses to run as root.
        self._user = (
            {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.name == "posix" and not os.geteuid() else {}
        )
        if self._user:
            os.chown(folder, _NOBODY, _NOBODY)
            if not all(parent.stat().st_mode & 1 for parent in self._programs.parents):  # such as a clone under /root
                self._programs = shutil.copytree(self._programs.parent, folder / "programs", symlinks=True) / "bin"
        (folder / "password").write_text(PASSWORD)
        self._run("initdb", "-U", "tester", "--pwfile", "password", "-A", "scram-sha-256", "-E", "UTF8", "--no-sync")

    def start(self):
        settings = (f"port={self.port}", "listen_addresses=127.0.0.1", "unix_socket_directories=''", *self._settings)
        self._run("pg_ctl", "start", "-l", "log", "-o", " ".join(f"-c {setting}" for setting in settings))

    def stop(self):
        """As a crash would, with no checkpoint."""
        self._run("pg_ctl", "stop", "-m", "immediate")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **self._user)


class Chroma:
    def __init__(self, folder):
        self._program, self._folder, self.port = _program("chroma", "Chroma"), folder, free_port()
        self.vector_index = f"chroma:http://127.0.0.1:{self.port}"

    def start(self):
        command = [self._program, "run", "--path", self._folder, "--host", "127.0.0.1", "--port", str(self.port)]
        quiet = os.environ | {"ANONYMIZED_TELEMETRY": "False"}
        self._process = subprocess.Popen(command, env=quiet, stdout=subprocess.DEVNULL)
        while self._process.poll() is None:
            with suppress(httpx.TransportError):
                return httpx.get(f"http://127.0.0.1:{self.port}/api/v2/heartbeat", trust_env=False)
            time.sleep(0.05)
        raise RuntimeError("Chroma did not start")

    def stop(self):
        self._process.kill()
        self._process.wait()


@contextmanager
def running(kind, *settings):
    with tempfile.TemporaryDirectory() as folder:
        server = kind(Path(folder), *settings)
        server.start()
        try:
            yield server
        finally:
            server.stop()
