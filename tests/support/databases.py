"""Real PostgreSQL, PgBouncer and Chroma servers on loopback."""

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
# PostgreSQL and PgBouncer refuse to run as root.
_NOT_ROOT = {"user": _NOBODY, "group": _NOBODY, "extra_groups": []} if os.name == "posix" and not os.geteuid() else {}


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


def wait_for_port(port, process):
    while process.poll() is None:
        with suppress(ConnectionRefusedError), socket.create_connection(("127.0.0.1", port)):
            return
        time.sleep(0.02)
    raise RuntimeError(f"{process.args[0]} did not start")


def program(name, server):
    if not (found := shutil.which(name)):
        pytest.skip(f"{server} is not installed: `{name}` is not on PATH")
    return Path(found).resolve()


class Postgres:
    def __init__(self, folder, *settings):
        self._programs, self._folder, self._settings = program("pg_ctl", "PostgreSQL").parent, folder, settings
        shared = subprocess.check_output([self._programs / "pg_config", "--sharedir"], text=True).strip()
        if not Path(shared, "extension", "vector.control").exists():
            pytest.skip(f"The PostgreSQL in {self._programs} has no pgvector")
        self.port = free_port()
        self.url = f"postgresql://tester:{PASSWORD}@127.0.0.1:{self.port}/postgres"
        if _NOT_ROOT:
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

    def _run(self, name, *arguments):
        command = [self._programs / name, "-D", "data", *arguments]
        subprocess.run(command, cwd=self._folder, check=True, stdout=subprocess.DEVNULL, **_NOT_ROOT)


class PgBouncer:
    """In transaction mode, where each client gets the session that the one before has just left."""

    def __init__(self, folder, postgres):
        self._program, self._folder, self.port = program("pgbouncer", "PgBouncer"), folder, free_port()
        self.url = postgres.url.replace(str(postgres.port), str(self.port))
        folder.chmod(0o755)
        (folder / "users").write_text(f'"tester" "{PASSWORD}"\n')
        (folder / "ini").write_text(
            f"[databases]\npostgres = host=127.0.0.1 port={postgres.port}\n"
            f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {self.port}\nunix_socket_dir =\n"
            "auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\ndefault_pool_size = 4\n"
        )

    def start(self):
        self._process = subprocess.Popen([self._program, "-q", "ini"], cwd=self._folder, **_NOT_ROOT)
        wait_for_port(self.port, self._process)

    def stop(self):
        self._process.kill()
        self._process.wait()


class Chroma:
    def __init__(self, folder):
        self._program, self._folder, self.port = program("chroma", "Chroma"), folder, free_port()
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
