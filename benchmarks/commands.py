"""How long the commands take from a cold process, and how much memory indexing needs. Linux only.

Usage: python benchmarks/commands.py BEIR_FOLDER
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from corpus import read_corpus

COMMAND = str(Path(sys.executable).with_name("openbook"))
FILES = 10_000


def run(*arguments: object) -> tuple[float, float]:
    """Seconds, and peak memory in MB."""
    started = time.perf_counter()
    process = subprocess.Popen([COMMAND, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit(f"openbook {arguments[0]} failed")
    return time.perf_counter() - started, usage.ru_maxrss / 1024


def typical(*arguments: object) -> str:
    return f"{median(run(*arguments)[0] for _ in range(5)):.2f} s"


def main(data: str, work: Path) -> None:
    print("--help:", typical("--help"))

    (corpus := work / "corpus").mkdir()
    documents = read_corpus(data)
    for number, document in enumerate(documents):
        (corpus / f"{number}.txt").write_text(document.text, encoding="utf-8")
    seconds, megabytes = run("index", corpus, "--kb", work / "kb")
    print(f"index {len(documents):,} documents: {seconds:.0f} s, peak {megabytes:.0f} MB")
    print("search:", typical("search", documents[0].text[:80], "--kb", work / "kb"))

    for number in range(FILES):
        (folder := work / "many" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"Policy {number % 100}.", encoding="utf-8")
    run("index", work / "many", "--kb", work / "kb-many")
    print(f"unchanged index of {FILES:,} files:", typical("index", work / "many", "--kb", work / "kb-many"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(sys.argv[1], Path(scratch))
