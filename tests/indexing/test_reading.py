import json
import os
import signal
import subprocess
import sys
import threading
import time

import pytest

from openbook import Document, KnowledgeBase, OpenbookError, read
from tests.support.pdfs import pdf_of


def reasons(problems):
    return {problem.path: problem.reason for problem in problems}


def test_a_parser_that_crashes_or_hangs_costs_that_file_alone(tmp_path, write):
    formats = {".crash": lambda path: os.abort(), ".hang": lambda path: time.sleep(600), ".bad": lambda path: 1 / 0}
    docs = write({"a.crash": "x", "b.hang": "x", "c.md": "Fine.", "d.bad": "x", "e.md": "Also fine."})
    with KnowledgeBase(tmp_path / "kb", formats=formats, read_timeout=3, workers=1) as kb:
        report = kb.sync(docs)
    failed = reasons(report.failed)
    assert report.added == ["docs/c.md", "docs/e.md"]
    assert "crashed" in failed["docs/a.crash"]
    assert "read_timeout" in failed["docs/b.hang"]
    assert "ZeroDivisionError" in failed["docs/d.bad"]


def test_embedding_goes_on_while_a_slow_file_is_read(tmp_path, write):
    docs, flag = write({"a.md": "Quick.", "b.slow": "x"}), tmp_path / "embedded"

    def wait_for_the_other_file(path):
        while not flag.exists():
            time.sleep(0.05)
        return "Slow."

    def progress(task, done, total):
        if kb.ids() and not kb.status().pending:
            flag.touch()

    with KnowledgeBase(tmp_path / "kb", formats={".slow": wait_for_the_other_file}) as kb:
        assert kb.sync(docs, progress=progress).added == ["docs/a.md", "docs/b.slow"]


def test_a_users_format_is_read_again_when_its_function_changes(tmp_path, write):
    docs = write({"notes.REV": ".emoclew era sgoD"})

    def sync(function):
        with KnowledgeBase(tmp_path / "kb", formats={"rev": function}) as kb:
            return kb.sync(docs), kb.get("docs/notes.REV")

    report, document = sync(lambda path: print("noise") or path.read_text()[::-1])
    assert (document.text, document.title, document.metadata["type"]) == ("Dogs are welcome.", "notes", "rev")
    report, document = sync(lambda path: Document("ignored", "Cats too.", title="Pets", pages=[0]))
    assert (report.updated, document.title, document.page_at(0)) == (["docs/notes.REV"], "Pets", 1)
    assert read(docs / "notes.REV", formats={".rev": lambda path: "Read alone."}).text == "Read alone."


def test_a_function_that_cannot_be_sent_to_a_process_still_runs(tmp_path, write):
    lock = threading.Lock()
    with KnowledgeBase(tmp_path / "kb", formats={".x": lambda path: f"Locked: {lock.locked()}"}) as kb:
        assert kb.sync(write({"a.x": "x"})).added == ["docs/a.x"]


def test_workers_never_run_the_users_script_again(tmp_path, write):
    write({"a.md": "Fine.", "b.own": "x"})
    script = tmp_path / "script.py"
    script.write_text(
        "import openbook\nopen('runs', 'a').write('run ')\ndef own(path): return 'Own.'\n"
        "print(len(openbook.KnowledgeBase('kb', embedder='none', formats={'.own': own}).sync('docs').added))"
    )
    assert subprocess.check_output([sys.executable, script], cwd=tmp_path).strip() == b"2"
    assert (tmp_path / "runs").read_text() == "run "


def test_a_locked_file_opens_with_its_password_which_is_never_stored(kb, write, tmp_path):
    docs = write({"pay.pdf": pdf_of("Payday is the 26th.", password="open sesame")})
    assert "password" in kb.sync(docs).failed[0].reason
    assert kb.sync(docs, password="open sesame").added == kb.sync(docs).unchanged == ["docs/pay.pdf"]
    assert not any(b"open sesame" in file.read_bytes() for file in (tmp_path / "kb").glob("openbook.db*"))


def test_a_limit_is_a_setting(tmp_path, write):
    docs = write({"long.pdf": pdf_of("One.", "Two.", "Three.")})
    with pytest.raises(OpenbookError, match="max_pages"):
        read(docs / "long.pdf", max_pages=2)
    assert "max_pages" in KnowledgeBase(tmp_path / "kb", max_pages=2).sync(docs).failed[0].reason
    assert KnowledgeBase(tmp_path / "kb").sync(docs).added == ["docs/long.pdf"]


@pytest.mark.skipif(sys.platform != "linux", reason="it makes a pipe, and a name with invalid bytes")
def test_odd_entries_are_handled_or_reported(kb, write):
    docs = write({os.fsdecode(b"caf\xe9.md"): "Menu.", "empty.txt": "", "~$lock.docx": "x", "blob.dat": b"\0\1\2" * 99})
    os.mkfifo(docs / "pipe.txt")
    (docs / "loop").symlink_to(docs)
    (docs / "outside.md").symlink_to(__file__)
    for report in (kb.sync(docs), kb.sync(docs)):
        names = {"empty.txt", "~$lock.docx", "blob.dat", "pipe.txt", "loop", "outside.md"}
        assert (reasons(report.skipped).keys(), report.failed) == ({f"docs/{name}" for name in names}, [])
    assert kb.ids() == ["docs/caf\\xe9.md"]


def test_show_chunks(openbook, write):
    openbook("index", write({"a.md": "# One\n\nFirst.\n\n# Two\n\nSecond."}))
    chunks = openbook("show", "docs/a.md", "--chunks", "--json").json["chunks"]
    assert [(chunk["heading"], chunk["text"]) for chunk in chunks] == [
        ("One", "# One\n\nFirst."),
        ("Two", "# Two\n\nSecond."),
    ]
    assert "--- chunk 2 [15:29] · Two" in openbook("show", "docs/a.md", "--chunks").out


@pytest.mark.parametrize("has_events", [True, False])
def test_watch_follows_saves_moves_and_deletions(tmp_path, write, has_events):
    docs = write({"a.md": "# Pets\n\nDogs."})
    deaf = "import watchfiles; watchfiles.watch = lambda *paths, **options: iter(());"
    program = f"{'' if has_events else deaf} import openbook.cli, sys; sys.exit(openbook.cli.main())".strip()
    flags = ["--watch", "--json", "--allow", "hr", "--rescan-seconds", "3600" if has_events else "0.2"]
    with subprocess.Popen(
        [sys.executable, "-c", program, "index", docs, *flags], cwd=tmp_path, stdout=subprocess.PIPE
    ) as watcher:
        watchdog = threading.Timer(120, watcher.kill)
        watchdog.start()
        try:
            reports = map(json.loads, watcher.stdout)
            assert next(reports)["added"] == ["docs/a.md"]
            (write({"a.md": "# Pets\n\nCats."}, "draft") / "a.md").replace(docs / "a.md")
            assert next(reports)["updated"] == ["docs/a.md"]
            (docs / "a.md").rename(docs / "b.md")
            moved = next(reports)
            assert (moved["added"], moved["removed"], moved["embedded"]) == (["docs/b.md"], ["docs/a.md"], 0)
            assert KnowledgeBase(tmp_path / ".openbook").get("docs/b.md").allow == ["hr"]
            (docs / "b.md").unlink()
            assert next(reports)["removed"] == ["docs/b.md"]
        finally:
            watcher.send_signal(signal.SIGTERM)
            watchdog.cancel()
    assert watcher.returncode == 0
