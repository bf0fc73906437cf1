"""From a new folder of PDFs to a cited answer, beside bare pypdfium2 on one core.

Usage: python benchmarks/first_answer.py FOLDER_OF_PDFS QUESTION [--pages 4500]
The files are copied until there are that many pages.
"""

import argparse
import json
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle
from pathlib import Path

import pypdfium2


def main(args: argparse.Namespace, work: Path) -> None:
    (folder := work / "pdfs").mkdir()
    pages = 0
    for number, path in enumerate(cycle(sorted(Path(args.folder).glob("*.pdf")))):
        if pages < args.pages:
            pages += len(pypdfium2.PdfDocument(shutil.copy(path, folder / f"{number}-{path.name}")))
        else:
            break
    started = time.perf_counter()
    chars = sum(
        len(page.get_textpage().get_text_range()) for path in folder.iterdir() for page in pypdfium2.PdfDocument(path)
    )
    bare = time.perf_counter() - started
    command = [sys.executable, "-m", "openbook", "ask", args.question, folder, "--kb", work / "kb", "--json"]
    answer = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    ours = time.perf_counter() - started - bare
    print(
        f"{pages:,} pages, {chars:,} characters: pypdfium2 {bare:.1f} s, Openbook {ours:.1f} s, {ours / bare:.2f} times"
    )
    print(answer["text"][:300])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder")
    parser.add_argument("question")
    parser.add_argument("--pages", type=int, default=4500)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args(), Path(scratch))
