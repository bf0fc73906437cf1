"""How the time and memory of a sync grow with the number of files. There is no embedder, whose time is the same for
each. Linux only.

Usage: python benchmarks/many_files.py [--files 100000]
"""

import argparse
import tempfile
from pathlib import Path

from commands import run


def measure(work: Path, files: int) -> list[tuple[float, float]]:
    """The seconds and megabytes of a first sync, and of one that finds nothing changed."""
    for number in range(files):
        (folder := work / "files" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        (folder / f"{number}.txt").write_text(f"Policy {number} is reviewed by team {number % 100}.", encoding="utf-8")
    return [run("index", work / "files", "--kb", work / "kb", "--embedder", "none") for _ in range(2)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=100_000)
    files = parser.parse_args().files
    with tempfile.TemporaryDirectory() as scratch:
        small, large = measure(Path(scratch, "small"), files // 10), measure(Path(scratch, "large"), files)
    for name, (seconds, megabytes), (more_seconds, more_megabytes) in zip(
        ("first", "unchanged"), small, large, strict=True
    ):
        print(f"{name}: {seconds:.1f} s and {more_seconds:.1f} s, ratio {more_seconds / seconds:.1f};", end=" ")
        print(f"{megabytes:.0f} MB and {more_megabytes:.0f} MB, ratio {more_megabytes / megabytes:.1f}")
