"""The server under 32 clients while documents change, beside another checkout's. No question is repeated. Linux only.

Usage: python benchmarks/serving.py BEIR_FOLDER OTHER_CHECKOUT [--seconds 600] [--other-seconds 120] [--documents 20]
"""

import argparse
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection
from itertools import count, islice
from pathlib import Path

from corpus import read_corpus, read_questions

CLIENTS = 32


def repeat(seconds: float, *loops: tuple[Callable[[], object], float]) -> list[list[object]]:
    """Calls each function over and over on a thread of its own, with its pause. Returns what each gave."""
    deadline = time.monotonic() + seconds

    def run(call: Callable[[], object], pause: float) -> list[object]:
        results = []
        while time.monotonic() < deadline:
            results.append(call())
            time.sleep(pause)
        return results

    with ThreadPoolExecutor(len(loops)) as threads:
        return list(threads.map(lambda loop: run(*loop), loops))


def openbook(checkout: Path, *arguments: object) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "openbook", *map(str, arguments), "--json"]
    environment = os.environ | {"PYTHONPATH": str(checkout / "src")}
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment)


def load(server: subprocess.Popen[bytes], questions: Iterator[str], text: str, seconds: float) -> float:
    """Print how a server bears the load, and return its answers a second."""
    assert server.stdout
    address, numbers = json.loads(server.stdout.readline())["url"].removeprefix("http://"), count()

    def send(method: str, path: str, body: object = None) -> int:
        with closing(HTTPConnection(address)) as connection:
            connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
            response = connection.getresponse()
            response.read()
        return response.status

    def ask() -> int:
        return send("POST", "/v1/ask", {"question": next(questions)})

    def put() -> int:
        number = next(numbers)
        return send("PUT", f"/v1/documents/changing/{number % 10}", {"text": f"Revision {number}. {text}"})

    def health_ms() -> float:
        sent = time.perf_counter()
        assert send("GET", "/health") == 200
        return 1000 * (time.perf_counter() - sent)

    def memory_mb() -> int:
        time.sleep(seconds / 10)
        return int(re.search(r"VmRSS:\s+(\d+)", Path(f"/proc/{server.pid}/status").read_text())[1]) // 1024

    ask()
    started = time.monotonic()
    *asked, puts, health, memory = repeat(seconds, *[(ask, 0)] * CLIENTS, (put, 1), (health_ms, 0.25), (memory_mb, 0))
    statuses = Counter(status for some in asked for status in some)
    rate = statuses[200] / (time.monotonic() - started)
    print(f"{rate:.2f} answers/s; statuses of questions {dict(statuses)}, and of changes {dict(Counter(puts))}")
    print(f"/health p50 {sorted(health)[len(health) // 2]:.0f} ms, slowest {max(health):.0f} ms; memory {memory} MB")
    return rate


def main(args: argparse.Namespace, work: Path) -> None:
    questions = dict.fromkeys(row["text"] for row in read_questions(args.data, sys.maxsize))
    documents = read_corpus(args.data)[: args.documents]
    (folder := work / "documents").mkdir()
    for number, document in enumerate(documents):
        (folder / f"{number}.txt").write_text(document.text, encoding="utf-8")
    rates = []
    for checkout, seconds in ((Path(__file__).parents[1], args.seconds), (args.other, args.other_seconds)):
        kb = work / f"kb-{len(rates)}"
        openbook(checkout, "index", folder, "--kb", kb).communicate()
        # Once all have been asked, they come again with a number, which makes them new.
        wordings = (f"{question} ({turn})" if turn else question for turn in count() for question in questions)
        with openbook(checkout, "serve", "--kb", kb, "--port", 0) as server:
            rates.append(load(server, iter([*islice(wordings, 100 * int(seconds))]), documents[0].text[:500], seconds))
            server.terminate()
    print(f"{rates[0] / rates[1]:.2f} times the other's answers a second")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("other", type=Path)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--other-seconds", type=float, default=120)
    parser.add_argument("--documents", type=int, default=20)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
