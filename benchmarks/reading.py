"""How fast PDFs are read, and how the time grows with a file's size.

Ten times the size should take at most 12 times the time.

Usage: python benchmarks/reading.py
"""

import io
import json
import tempfile
import time
import zipfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import msgforge
from reportlab.pdfgen.canvas import Canvas

from openbook import read
from openbook.api.parsers import file_parsers
from openbook.config.settings import Settings

RUNS = 5
SENTENCE = "staff may carry five days of paid leave into next year if their manager agrees to it in writing"
WORDS = SENTENCE.split()


def pdf(pages: int) -> bytes:
    file = io.BytesIO()
    canvas = Canvas(file)
    for page in range(pages):
        canvas.setFont("Helvetica", 10)
        for line in range(50):
            words = (WORDS[(page + 3 * line + place) % len(WORDS)] for place in range(16))
            canvas.drawString(72, 740 - 13 * line, " ".join(words))
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def csv(rows: int) -> bytes:
    lines = (f"{row},{WORDS[row % len(WORDS)]},2026-03-{row % 28 + 1:02},{row * 0.37:.2f}\n" for row in range(rows))
    return f"id,item,date,price\n{''.join(lines)}".encode()


def one_line(letters: int) -> bytes:
    return b"abcdefghij" * (letters // 10)


def repeated(part: str, head: str = "") -> Callable[[int], bytes]:
    return lambda count: (head + "".join(part.replace("NUMBER", str(number)) for number in range(count))).encode()


def unbroken(head: str) -> Callable[[int], bytes]:
    return lambda letters: head.encode() + one_line(letters)


def archive(members: int) -> bytes:
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as written:
        for number in range(members):
            written.writestr(f"wiki/{number}.md", f"# Page {number}\n\n{SENTENCE}")
    return file.getvalue()


def outlook(attachments: int) -> bytes:
    message = msgforge.Message("Leave", text_body=SENTENCE)
    for number in range(attachments):
        message.attach_bytes(f"{number}.txt", SENTENCE.encode() * 100)
    return message.as_bytes()


def slack(messages: int) -> bytes:
    said = {"type": "message", "user": "U01", "text": f"<@U02> {SENTENCE}"}
    return json.dumps([said | {"ts": f"{1772442000 + number}.000200"} for number in range(messages)]).encode()


MAIL = f"From ann Mon Mar  2 09:00:00 2026\nFrom: ann@example.com\nSubject: Leave NUMBER\n\n{SENTENCE}\n\n"
CUE = "00:00:01.000 --> 00:00:02.000\n"
LATEX = rf"\section{{Part NUMBER}} {SENTENCE}, \emph{{12\%}} \begin{{tabular}}{{ll}} a & b \\ 1 & 2 \end{{tabular}}"
ASCIIDOC = f"== Part NUMBER\n\n*Note* {SENTENCE}\n\n* one\n* two\n\n|===\n|a |b\n|1 |2\n|===\n\n"
MDX = f'# Part NUMBER\n\n{{/* old */}}\n<Tabs>\n<Tab title="Mac">\n{SENTENCE}\n</Tab>\n</Tabs>\n\n'
CASES: list[tuple[str, str, Callable[[int], bytes], int]] = [
    ("PDF pages", "a.pdf", pdf, 30),
    ("CSV rows", "a.csv", csv, 10_000),
    ("letters on one line with no spaces", "a.txt", one_line, 2_000_000),
    ("members of a zip", "a.zip", archive, 200),
    ("attachments of an Outlook message", "a.msg", outlook, 20),
    ("messages of a mailbox", "a.mbox", repeated(MAIL), 100),
    ("messages of Slack", "a.json", slack, 2000),
    ("WebVTT captions", "a.vtt", repeated(f"{CUE}<v Ann>{SENTENCE}.\n\n", "WEBVTT\n\n"), 1000),
    ("SubRip captions", "a.srt", repeated(f"NUMBER\n{CUE.replace('.', ',')}{SENTENCE}.\n\n"), 1000),
    ("LaTeX sections", "a.tex", repeated(LATEX), 50),
    ("AsciiDoc sections", "a.adoc", repeated(ASCIIDOC), 200),
    ("MDX sections", "a.mdx", repeated(MDX), 300),
    ("letters with no spaces in Markdown", "a.md", one_line, 200_000),
    ("letters with no spaces in LaTeX", "a.tex", one_line, 20_000),
    ("letters with no spaces in AsciiDoc", "a.adoc", one_line, 200_000),
    ("letters with no spaces in a caption", "a.vtt", unbroken(f"WEBVTT\n\n{CUE}"), 500_000),
    ("letters with no spaces in a mailbox", "a.mbox", unbroken(MAIL * 2), 500_000),
]


def cpu_seconds(path: Path, repeats: int) -> float:
    started = time.process_time()
    for _ in range(repeats):
        read(path)
    return (time.process_time() - started) / repeats


def best_times(repeats: dict[Path, int]) -> list[float]:
    """The files take turns of equal length, so that other work on the machine weighs on them alike."""
    rounds = [[cpu_seconds(path, count) for path, count in repeats.items()] for _ in range(RUNS)]
    return [min(times) for times in zip(*rounds, strict=True)]


def pages_a_second(folder: str, files: int = 20, pages: int = 50) -> float:
    """Through the worker processes, as a sync reads them."""
    paths = [Path(folder, f"{number}.pdf") for number in range(files)]
    for path in paths:
        path.write_bytes(pdf(pages))
    started = time.perf_counter()
    parser = file_parsers(Settings(), {}, None)
    with parser.started() as parse, ThreadPoolExecutor(parser.width) as threads:
        documents = list(threads.map(lambda path: parse(parser.load(str(path))), paths))
    return sum(len(document.pages) for document in documents) / (time.perf_counter() - started)


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        print(f"text PDFs on all cores: {pages_a_second(folder):.0f} pages/s")
        Path(folder, "a.pdf").write_bytes(pdf(100))
        print(f"text PDFs on one core: {100 / best_times({Path(folder, 'a.pdf'): 1})[0]:.0f} pages/s of CPU time")
        for unit, name, make, size in CASES:
            paths = [Path(folder, f"small-{name}"), Path(folder, f"large-{name}")]
            paths[0].write_bytes(make(size))
            paths[1].write_bytes(make(10 * size))
            small, large = best_times({paths[0]: 10, paths[1]: 1})
            print(f"{size:,} and {10 * size:,} {unit}: {small:.3f} s and {large:.3f} s, ratio {large / small:.1f}")


if __name__ == "__main__":
    main()
