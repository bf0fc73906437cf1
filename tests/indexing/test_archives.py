"""In a sync, an archive is a folder of documents, each with the archive's permissions."""

import io
import json
import warnings
import zipfile

import pytest

from openbook.errors import OriginalChangedError, ReadError, SourceError
from tests.formats.office.builders import zipped
from tests.support.connectors import Desk
from tests.support.syncing import allowed, quick_knowledge_base

PAGES = {"wiki/leave.md": "Leave is 25 days.", "wiki/pay.md": "Pay comes on the first."}


@pytest.fixture
def kb(tmp_path):
    with quick_knowledge_base(tmp_path / "kb") as opened:
        yield opened


@pytest.fixture
def desk(kb):
    """A source with a cursor, whose one archive has been synced."""
    source = Desk()
    source.put("a.zip", zipped(PAGES), allow=["hr"])
    kb.sync(source, name="desk")
    source.fetched.clear()
    return source


def test_members_are_added_changed_and_removed_one_by_one(kb, write):
    docs = write({"a.zip": zipped(PAGES | {"old.md": "Old."})})
    assert kb.sync(docs).added == ["docs/a.zip/wiki/leave.md", "docs/a.zip/wiki/pay.md", "docs/a.zip/old.md"]
    write({"a.zip": zipped(PAGES | {"wiki/pay.md": "Pay comes on the last."})})
    report = kb.sync(docs)
    assert (report.unchanged, report.updated) == (["docs/a.zip/wiki/leave.md"], ["docs/a.zip/wiki/pay.md"])
    assert report.removed == ["docs/a.zip/old.md"]
    (docs / "a.zip").unlink()
    kb.sync(docs)
    assert not kb.ids()


@pytest.mark.parametrize("is_alone", [False, True])
def test_a_members_original_is_that_member(kb, write, is_alone):
    docs = write({"a.zip": zipped({"in.zip": zipped(PAGES)})})
    kb.sync(docs / "a.zip" if is_alone else docs, allow=["hr"], exclude=["pay.md"])
    [doc_id] = kb.ids()
    assert doc_id == "docs/" * (not is_alone) + "a.zip/in.zip/wiki/leave.md"
    original = kb.view(["hr"]).original(doc_id)
    assert (original.name, original.data) == ("leave.md", b"Leave is 25 days.")
    assert kb.view(["staff"]).original(doc_id) is None
    write({"a.zip": zipped({"other.md": "Other."})})
    with pytest.raises(OriginalChangedError):
        kb.view(["hr"]).original(doc_id)


def test_a_members_name_never_picks_a_path(kb, write):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive, warnings.catch_warnings(action="ignore"):  # of the name given twice
        for name in ("../../public/a.md", "/b.md", "C:\\c\\..\\c.md", "d.md", "d.md"):
            archive.writestr(name, f"Text {len(archive.filelist)}.")
    docs = write({"hr/a.zip": file.getvalue(), "public/a.md": "Open."})
    kb.sync(docs)
    kb.sync(docs / "hr", allow=["hr"])
    inside = {f"hr/a.zip/{name}": ["hr"] for name in ("public/a.md", "b.md", "c/c.md", "d.md", "d (2).md")}
    assert allowed(kb) == inside | {"public/a.md": []}


@pytest.mark.parametrize(
    ("ruled", "old", "new"),
    [("hr/a.zip", "hr/a.zip", "hr/b.zip"), ("hr/a.zip", "hr/a.zip", "b.zip"), ("hr", "hr", "people")],
)
def test_a_rule_goes_with_a_moved_archive(kb, write, ruled, old, new):
    docs = write({"hr/a.zip": zipped(PAGES), "open.md": "Open."})
    kb.sync(docs)
    kb.sync(docs / ruled, allow=["hr"])
    (docs / old).rename(docs / new)
    kb.sync(docs)
    archive = f"{new}/a.zip" if old == "hr" else new
    assert allowed(kb) == {f"{archive}/{path}": ["hr"] for path in PAGES} | {"open.md": []}


def test_an_archive_that_is_renamed_and_exported_again_is_not_opened_up(kb, write):
    docs = write({"hr/a.zip": zipped(PAGES), "open.md": "Open."})
    kb.sync(docs)
    kb.sync(docs / "hr/a.zip", allow=["hr"])
    (docs / "hr/a.zip").unlink()
    write({"hr/b.zip": zipped(PAGES | {"new.md": "Bonuses."})})
    kb.sync(docs)
    assert [path for path, groups in allowed(kb).items() if not groups] == ["open.md"]


def test_an_unchanged_archive_is_not_fetched_even_for_new_permissions(kb, desk):
    assert len(kb.sync(desk, name="desk").unchanged) == 2
    desk.relabel("a.zip", allow=["board"])
    kb.sync(desk, name="desk")
    assert (allowed(kb), desk.fetched) == ({f"a.zip/{path}": ["board"] for path in PAGES}, [])
    assert kb.view(["board"]).original("desk/a.zip/wiki/pay.md").data == b"Pay comes on the first."
    desk.delete("a.zip")
    kb.sync(desk, name="desk")
    assert not kb.ids()


@pytest.mark.parametrize("failure", [None, ReadError("timed out."), SourceError("It is down.")], ids=repr)
def test_an_archive_that_fails_keeps_its_members_and_gains_no_readers(kb, desk, failure):
    desk.put("a.zip", zipped(PAGES)[:50], allow=["staff"])
    desk.failures = {"a.zip": failure} if failure else {}
    if isinstance(failure, SourceError):
        with pytest.raises(SourceError):
            kb.sync(desk, name="desk")
    else:
        assert "desk/a.zip" in [problem.path for problem in kb.sync(desk, name="desk").failed]
    assert len(kb.ids()) == 2
    assert not kb.view(["staff"]).ids()
    assert not kb.view(["hr"]).ids()

    desk.failures, desk.contents["a.zip"] = {}, zipped({"wiki/pay.md": "New."})
    if failure is None:
        desk.put("a.zip", desk.contents["a.zip"], allow=["staff"])
    assert not kb.sync(desk, name="desk").failed
    assert allowed(kb) == {"a.zip/wiki/pay.md": ["staff"]}


def test_what_is_left_out_is_reported_each_time_and_fetched_once_at_most(kb):
    desk = Desk()
    desk.put("a.zip", zipped({"a.md": "Kept.", ".git/config": "x", "tool.exe": "x"}))
    desk.put("left out.zip", zipped(PAGES))
    for _ in range(2):
        skipped = {problem.path for problem in kb.sync(desk, name="desk", exclude=["left*"]).skipped}
        assert skipped == {"desk/a.zip/.git", "desk/a.zip/tool.exe", "desk/left out.zip"}
    assert (kb.ids(), desk.fetched) == (["desk/a.zip/a.md"], ["a.zip"])


def test_a_bad_member_costs_only_itself(kb, write):
    report = kb.sync(write({"a.zip": zipped({"in.zip": "rubbish", "a.md": "Kept."})}))
    assert (report.added, [problem.path for problem in report.failed]) == (["docs/a.zip/a.md"], ["docs/a.zip/in.zip"])


def test_an_unchanged_archive_is_opened_again_for_a_member_that_is_missing(kb, write, monkeypatch):
    docs = write({"a.zip": zipped(PAGES)})
    monkeypatch.setattr("openbook.sources.folder.revision_of", lambda status: "settled")
    kb.sync(docs)
    kb.remove("docs/a.zip/wiki/pay.md")
    assert kb.sync(docs).added == ["docs/a.zip/wiki/pay.md"]


@pytest.mark.parametrize("is_unpacked", [False, True])
def test_slacks_ids_become_names(kb, write, is_unpacked):
    day = [
        {
            "user": "U01",
            "ts": "1772442000.000200",
            "text": "Who has the key? See <#C01> and <https://example.com|this>.",
        },
        {"user": "U02", "ts": "1772442060.000200", "text": "<@U02> has joined", "subtype": "channel_join"},
        {"user": "U02", "ts": "1772442120.000200", "text": "~I do.~ <@U01> does.", "thread_ts": "1772442000.000200"},
    ]
    export = {
        "users.json": [{"id": "U01", "profile": {"real_name": "Wendy Cole"}}, {"id": "U02", "real_name": "Raj Bose"}],
        "channels.json": [{"id": "C01", "name": "general"}],
        "general/2026-03-02.json": day,
    }
    files = {path: json.dumps(value) for path, value in export.items()}
    kb.sync(write(files if is_unpacked else {"slack.zip": zipped(files)}))
    document = kb.get(f"docs/{'' if is_unpacked else 'slack.zip/'}general/2026-03-02.json")
    assert document.text == (
        "Wendy Cole (09:00 UTC): Who has the key? See #general and [this](https://example.com).\n\n"
        "Raj Bose (09:02 UTC, replying to Wendy Cole): Wendy Cole does."
    )
    assert (document.title, document.metadata["date"]) == ("#general, 2026-03-02", "2026-03-02")
