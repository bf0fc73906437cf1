"""What a quick sync leaves for later, and `serve` finishes while it answers."""

import io
import shutil

import pypdfium2
import pytest

from openbook import KnowledgeBase
from tests.support.pdfs import pdf_of
from tests.support.serving import serving, until
from tests.support.synthetic import Synthetic

TYPED, SCANNED = "The rent is due on Friday.", "The deposit is nine hundred pounds."
needs_ocr = pytest.mark.skipif(not shutil.which("tesseract"), reason="tesseract is not installed")


@pytest.fixture(scope="module")
def files():
    """A scan, and a PDF whose second page is that scan."""
    picture = pypdfium2.PdfDocument(pdf_of(SCANNED))[0].render(scale=2).to_pil()
    picture.save(scan := io.BytesIO(), "PDF")
    lease = pypdfium2.PdfDocument(pdf_of(TYPED))
    lease.import_pages(pypdfium2.PdfDocument(scan.getvalue()))
    lease.save(mixed := io.BytesIO())
    return {"scan.pdf": scan.getvalue(), "lease.pdf": mixed.getvalue(), "typed.pdf": pdf_of("Keys are lent.")}


@pytest.fixture
def kb(tmp_path):
    with KnowledgeBase(tmp_path / "kb", embedder=Synthetic(8)) as opened:
        yield opened


@pytest.fixture
def all_are_many(monkeypatch):
    monkeypatch.setattr("openbook.api.indexer._FEW_CHUNKS", 0)


@needs_ocr
def test_scans_wait_with_the_vectors(kb, write, files, all_are_many, monkeypatch):
    monkeypatch.setattr("openbook.sources.folder.revision_of", lambda status: "settled")
    report = kb.sync(folder := write(files), quick=True)
    assert (kb.get("docs/lease.pdf").text.strip(), report.failed) == (TYPED, [])
    assert [problem.path for problem in report.skipped] == ["docs/scan.pdf"]
    assert "OCR comes with the vectors" in report.warnings[0]

    tasks = []
    kb.sync(folder, quick=True, progress=lambda task, *_: tasks.append(task))
    assert tasks == []

    report = kb.sync(folder)
    assert (report.added, report.updated, report.skipped) == (["docs/scan.pdf"], ["docs/lease.pdf"], [])
    assert SCANNED in kb.get("docs/lease.pdf").text


@needs_ocr
def test_scans_are_read_at_once_if_there_is_little_else(kb, write, files):
    report = kb.sync(write(files), quick=True)
    assert (len(report.added), report.updated, report.skipped, report.warnings) == (3, [], [], [])
    assert SCANNED in kb.get("docs/lease.pdf").text


@needs_ocr
def test_scans_never_wait_where_a_rule_must_follow_a_moved_file(kb, write, files, all_are_many):
    folder = write({"public.md": "Hello.", "hr/notes.md": "Hello again."})
    kb.sync(folder)
    kb.sync(folder / "hr", allow=["hr"])
    kb.sync(write({"hr/lease.pdf": files["lease.pdf"]}), quick=True)
    assert SCANNED in kb.get("docs/hr/lease.pdf").text


def test_serve_answers_while_it_embeds_a_large_folder(tmp_path, write):
    folder = write({f"{n}.md": f"Locker {n} is on floor {n % 9}." for n in range(450)})
    models = "--embedder", "sentence-transformers/all-MiniLM-L6-v2", "--reranker", "none", "--reader", "none"
    with serving(tmp_path, folder, *models) as server:
        client = server.client()
        assert client.get("/v1/me").json()["indexing"].keys() == {"task", "percent"}
        assert client.post("/v1/ask", json={"question": "Where is locker 0?"}).status_code == 200
        until(lambda: client.get("/v1/me").json()["indexing"] is None, seconds=200)
    with KnowledgeBase(server.location) as kb:
        assert (kb.status().documents, kb.status().pending) == (450, 0)
