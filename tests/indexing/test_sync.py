import os
import shutil
import unicodedata

import pytest

from openbook import Document, KnowledgeBase, OpenbookError
from tests.support.pdfs import pdf_of

LEAVE = "# Leave\n\n## Allowance\n\nStaff get 25 days.\n\n## Carrying over\n\nFive days carry over.\n"


def paths(problems):
    return [problem.path for problem in problems]


def test_a_second_sync_changes_exactly_what_changed(kb, write):
    docs = write({"leave.md": LEAVE, "old.txt": "Fax the form.", "it/vpn.html": "<p>Use the VPN.</p>"})
    assert kb.sync(docs).added == ["docs/leave.md", "docs/old.txt", "docs/it/vpn.html"]

    (docs / "old.txt").unlink()
    write({"leave.md": LEAVE.replace("25", "30"), "new.txt": "Send an email."})
    report = kb.sync(docs)

    assert (report.added, report.updated) == (["docs/new.txt"], ["docs/leave.md"])
    assert (report.removed, report.unchanged) == (["docs/old.txt"], ["docs/it/vpn.html"])
    assert report.embedded == 2  # the new file and the one section that changed
    found = " ".join(passage.text for passage in kb.search("fax 25 days", k=20))
    assert "30 days" in found
    assert "25" not in found
    assert "Fax" not in found


def test_touching_renaming_and_relabelling_embed_nothing(kb, write):
    docs = write({"a.txt": "Dogs are welcome.", "b.md": LEAVE})
    kb.sync(docs)
    os.utime(docs / "b.md", (1e9, 1e9))
    (docs / "a.txt").rename(docs / "pets.txt")

    moved = kb.sync(docs)
    assert (moved.added, moved.unchanged, moved.embedded) == (["docs/pets.txt"], ["docs/b.md"], 0)
    assert kb.get("docs/b.md").metadata["modified"].startswith("2001-09-09")
    relabelled = kb.sync(docs, allow=["hr"], metadata={"year": 2026})
    assert (sorted(relabelled.updated), relabelled.unchanged, relabelled.embedded) == (kb.ids(), [], 0)


def test_an_edit_that_keeps_the_size_and_time_is_seen(kb, write):
    docs = write({"a.txt": "25 days"})
    kb.sync(docs)
    before = (docs / "a.txt").stat()
    write({"a.txt": "30 days"})
    os.utime(docs / "a.txt", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert kb.sync(docs).updated == ["docs/a.txt"]


def test_files_get_their_metadata_and_links(kb, write):
    docs = write({"time off/leave.md": f"---\ndate: 2024-03-01\n---\n{LEAVE}"})
    kb.sync(docs, metadata={"team": "people"}, base_url="https://example.com/wiki/")
    metadata = kb.get("docs/time off/leave.md").metadata
    assert metadata.pop("modified")
    link = "https://example.com/wiki/time%20off/leave.md"
    assert metadata == {"source": "docs", "type": "md", "date": "2024-03-01", "team": "people", "url": link}
    [citation] = kb.ask("How many days do staff get?").citations
    assert (citation.url, citation.date, citation.title) == (link, "2024-03-01", "Leave")


def test_what_is_left_out_is_reported(tmp_path, write):
    files = {".gitignore": "build/\n*.tmp.md\n!keep.tmp.md\n[", ".secret.md": "x", "build/out.md": "x", "a.tmp.md": "x"}
    docs = write(files | {"keep.tmp.md": "x", "sub/.gitignore": "/b.md", "sub/b.md": "x", "b.md": "x", "tool.exe": "x"})
    (docs / "link.md").symlink_to(docs / "b.md")
    with KnowledgeBase(docs / "kb") as kb:
        kb.sync(docs)
        report = kb.sync(docs)
        assert kb.ids() == ["docs/b.md", "docs/keep.tmp.md"]
    names = [".gitignore", ".secret.md", "a.tmp.md", "build", "link.md", "tool.exe", "sub/.gitignore", "sub/b.md"]
    assert paths(report.skipped) == [f"docs/{name}" for name in names]


def test_patterns_are_stored_with_their_path(kb, write):
    docs = write({"a.md": "a", "b.txt": "b", "drafts/c.md": "c"})
    kb.sync(docs, include=["*.md"], exclude=["drafts/"])
    write({"d.md": "d", "e.txt": "e"})
    kb.sync()
    assert kb.ids() == ["docs/a.md", "docs/d.md"]
    assert kb.sync(docs, include=[]).added == ["docs/b.txt", "docs/e.txt"]


@pytest.mark.parametrize("damage", [b"%PDF-1.7 cut short", b"not a PDF", b"\0" * 900, pdf_of("x", password="secret")])
def test_a_damaged_or_locked_file_keeps_its_last_good_version(kb, write, damage):
    docs = write({"pay.pdf": pdf_of("Payday is the 26th.")})
    kb.sync(docs)
    write({"pay.pdf": damage, "new.md": "New."})
    report = kb.sync(docs, allow=["hr"])
    assert (paths(report.failed), report.added) == (["docs/pay.pdf"], ["docs/new.md"])
    assert "26th" in kb.get("docs/pay.pdf").text
    assert kb.view([]).ids() == []
    assert kb.status().sources[0].failed == report.failed


def test_an_emptied_file_loses_its_text(kb, write):
    kb.sync(write({"a.md": "Out of date."}))
    report = kb.sync(write({"a.md": "\n"}))
    assert report.removed == paths(report.skipped) == ["docs/a.md"]


def test_an_unreadable_subfolder_keeps_its_documents(kb, write, monkeypatch):
    docs = write({"a.md": "a", "hr/b.md": "b"})
    kb.sync(docs)
    scandir = os.scandir

    def refuse_hr(path):  # permission bits don't stop root, who runs CI
        if str(path).endswith("hr"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse_hr)
    assert paths(kb.sync(docs).failed) == ["docs/hr"]
    assert kb.ids() == ["docs/a.md", "docs/hr/b.md"]


def test_a_missing_folder_is_an_error_and_makes_nothing(kb, tmp_path):
    with pytest.raises(OpenbookError, match="does not exist"):
        kb.sync(tmp_path / "nowhere")
    assert not (tmp_path / "kb").exists()


def test_a_refresh_does_the_other_sources_before_it_names_the_missing_one(kb, write):
    kb.sync(gone := write({"a.md": "a"}, "gone"))
    kb.sync(write({"b.md": "b"}))
    shutil.rmtree(gone)
    write({"c.md": "c"})
    with pytest.raises(OpenbookError, match="remove --source gone"):
        kb.sync()
    assert kb.ids() == ["docs/b.md", "docs/c.md", "gone/a.md"]
    assert kb.remove(source="gone").removed == ["gone/a.md"]


def test_a_share_that_looks_empty_stops_the_sync(kb, write):
    docs = write({f"{n}.txt": f"Policy {n}" for n in range(21)})
    kb.sync(docs)
    for file in docs.iterdir():
        file.unlink()
    with pytest.raises(OpenbookError, match=r"21 of the 21.*--force"):
        kb.sync(docs)
    assert len(kb.ids()) == 21
    assert len(kb.sync(docs, force=True).removed) == 21


def test_paths_inside_a_source_keep_its_ids(kb, write):
    docs = write({"a.md": "a", "hr/b.md": "b"})
    kb.sync(docs)
    (docs / "a.md").unlink()
    write({"hr/c.md": "c", "d.md": "d"})
    assert kb.sync(docs / "hr").added == ["docs/hr/c.md"]
    assert kb.sync(docs / "d.md").added == ["docs/d.md"]
    assert "docs/a.md" in kb.ids()


def test_a_parent_or_namesake_is_an_error_and_a_name_moves_the_source(kb, write, tmp_path):
    docs = write({"a.md": LEAVE}, "one/docs")
    kb.sync(docs, allow=["hr"])
    other = write({"a.md": LEAVE}, "two/docs")
    for path, name, remedy in [(docs.parent, None, "twice"), (other, None, "--name docs"), (docs, "new", "already")]:
        with pytest.raises(OpenbookError, match=remedy):
            kb.sync(path, name=name)
    report = kb.sync(other, name="docs")
    assert (report.unchanged, report.embedded) == (["docs/a.md"], 0)
    assert kb.status().sources[0].path == str(other)
    assert kb.get("docs/a.md").allow == ["hr"]


def test_ids_are_in_nfc_and_a_lone_file_goes_by_its_name(kb, write):
    kb.sync(write({unicodedata.normalize("NFD", "café.md"): "a"}))
    kb.sync(write({"note.md": "b"}, "elsewhere") / "note.md")
    assert kb.ids() == ["docs/café.md", "note.md"]


def test_sync_touches_nothing_from_elsewhere(kb, write):
    kb.add([Document("docs/a.md", "Added by hand."), Document("docs/mine", "Mine.")])
    report = kb.sync(write({"a.md": "From the file."}))
    assert (paths(report.failed), report.removed) == (["docs/a.md"], [])
    assert kb.get("docs/a.md").text == "Added by hand."


def test_an_iterable_is_pruned_only_when_it_ends_cleanly(kb):
    def tickets(*numbers, breaks=False):
        yield from (Document(f"t{n}", f"Ticket {n}") for n in numbers)
        if breaks:
            raise ConnectionError

    kb.sync(tickets(1, 2), name="helpdesk")
    with pytest.raises(ConnectionError):
        kb.sync(tickets(3, breaks=True), name="helpdesk")
    assert kb.ids() == ["t1", "t2", "t3"]
    report = kb.sync(tickets(2, 3), name="helpdesk")
    assert (report.removed, report.unchanged, kb.status().pending) == (["t1"], ["t2", "t3"], 0)


def test_an_interrupted_sync_keeps_its_work_and_the_next_goes_on(kb, write):
    docs = write({f"{n}.txt": f"Policy about topic{n}." for n in range(40)})

    def interrupt(task, done, total):
        if task == "Embedding chunks" and done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        kb.sync(docs, progress=interrupt)
    pending = kb.status().pending
    assert 0 < pending < 40
    found = kb.search("topic9")
    assert (found[0].doc_id, found.trace.pending) == ("docs/9.txt", pending)
    assert kb.sync(docs).embedded == pending


def test_text_is_stored_unchanged(kb):
    text = "\ufeffLine one\r\n\0 lone \ud800 half 😀 e\u0301 [SEP]\n" * 400
    kb.add([Document("odd", text, title="Odd", metadata={"big": 2**80, "tags": ["a"]})])
    assert kb.get("odd") == Document("odd", text, "Odd", {"big": 2**80, "tags": ["a"]}, [])
    passages = kb.search("lone half")
    assert passages
    assert all(passage.text == text[passage.start : passage.end] for passage in passages)


@pytest.mark.parametrize(
    "bad",
    [
        Document("", "x"),
        Document(7, "x"),
        Document("b", b"x"),
        Document("b", "x", allow="hr"),
        Document("b", "x", allow=[""]),
        Document("b", "x", metadata={"nested": {}}),
        Document("b", "x", metadata={"n": float("nan")}),
        "text",
    ],
)
def test_one_bad_document_in_a_list_changes_nothing(kb, bad):
    with pytest.raises(OpenbookError):
        kb.add([Document("good", "x"), bad])
    assert kb.ids() == []
