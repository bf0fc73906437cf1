"""What Windows and containers do differently, imitated on any system."""

import io
import os
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import pytest

from openbook import Document, KnowledgeBase
from openbook.cli import main
from openbook.core import cpu, links
from openbook.sources import folder
from openbook.stores.derived import vectors
from tests.support.synthetic import Synthetic

JUNCTION, ONEDRIVE = 0xA0000003, 0x9000001A


class WindowsEntry:
    """A directory entry with a reparse tag. To Python a junction is a plain folder, and no symlink."""

    def __init__(self, entry, tag):
        self._entry, self._tag = entry, tag

    def __getattr__(self, name):
        return getattr(self._entry, name)

    def stat(self, follow_symlinks):
        return SimpleNamespace(st_file_attributes=0x400 if self._tag else 0, st_reparse_tag=self._tag)


def test_a_junction_is_not_followed_and_a_onedrive_folder_is(write, tmp_path, monkeypatch):
    docs = write({"junction/pay.md": "Pay.", "onedrive/leave.md": "Leave."})
    tags = {"junction": JUNCTION, "onedrive": ONEDRIVE}

    @contextmanager
    def scandir(location):
        with os.scandir(location) as entries:
            yield [WindowsEntry(entry, tags.get(entry.name, 0)) for entry in entries]

    for module in (folder, links):
        monkeypatch.setattr(module, "os", SimpleNamespace(name="nt", scandir=scandir, path=os.path))
    with KnowledgeBase(tmp_path / "kb", embedder="none") as kb:
        report = kb.sync(docs)
    [skipped] = report.skipped
    assert report.added == ["docs/onedrive/leave.md"] and "is a link" in skipped.reason


def test_the_vector_index_waits_for_a_reader_to_close_its_state(tmp_path, monkeypatch):
    pauses, replace = [], Path.replace

    def replace_unless_open(draft, target):
        if Path(target).exists() and len(pauses) < 3:
            raise PermissionError(13, "Access is denied")
        return replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace_unless_open)
    monkeypatch.setattr(vectors, "sleep", pauses.append)
    with KnowledgeBase(tmp_path / "kb", embedder=Synthetic(4)) as kb:
        kb.add([Document("a", "topic1 text")])
        assert kb.search("topic1", mode="dense", rerank=False)[0].doc_id == "a"
    assert len(pauses) == 3


@pytest.mark.parametrize(("chosen", "written"), [("", "Żółw".encode()), ("cp1252", b"\\u017b\xf3\\u0142w")])
def test_a_pipe_gets_utf8_in_place_of_the_code_page_unless_that_is_chosen(tmp_path, monkeypatch, chosen, written):
    with KnowledgeBase(tmp_path / "kb", embedder="none") as kb:
        kb.add([Document("Żółw", "A turtle.")])
    pipe = io.BytesIO()
    monkeypatch.setenv("PYTHONIOENCODING", chosen)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(pipe, encoding="cp1252"))
    assert main(["list", "--kb", str(tmp_path / "kb")]) == 0
    assert written in pipe.getvalue()


def v1(group, quota):
    return {f"cpu/{group}/cpu.cfs_quota_us": f"{quota}\n", f"cpu/{group}/cpu.cfs_period_us": "100000\n"}


@pytest.mark.parametrize(
    ("membership", "files", "cores"),
    [
        ("0::/", {"cpu.max": "250000 100000\n"}, 3),
        ("0::/", {"cpu.max": "max 100000\n"}, 64),
        ("0::/pod/app", {"pod/cpu.max": "200000 100000\n", "pod/app/cpu.max": "max 100000\n"}, 2),
        ("0::/pod/app", {"pod/cpu.max": "800000 100000\n", "pod/app/cpu.max": "50000 100000\n"}, 1),
        ("5:cpuset:/\n4:cpu,cpuacct:/docker/a\n0::/", v1(".", 400000), 4),
        ("4:cpuacct,cpu:/batch/job", v1(".", -1) | v1("batch", 200000) | v1("batch/job", -1), 2),
        ("4:cpu:/", v1(".", 9900000), 64),
        (None, {}, 64),
    ],
)
def test_the_tightest_quota_over_a_process_bounds_its_cores(write, tmp_path, monkeypatch, membership, files, cores):
    write(files, "sys/fs/cgroup")
    write({"cgroup": f"{membership}\n"} if membership else {}, "proc/self")
    monkeypatch.setattr(cpu, "Path", lambda path: tmp_path / path.lstrip("/"))
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: range(64), raising=False)
    assert cpu.usable_cores() == cores
