"""formats/ keeps the openbook.db of each format version, as the release that introduced it wrote it."""

import gzip
from pathlib import Path

import pytest

from openbook import Document, KnowledgeBase
from openbook.stores.embedded.database import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_knowledge_base_of_each_format_opens_whole(tmp_path, version):
    saved = Path(__file__).with_name("formats") / f"{version}.db.gz"
    (tmp_path / "openbook.db").write_bytes(gzip.decompress(saved.read_bytes()))
    with KnowledgeBase(tmp_path) as kb:
        text, metadata = "# Leave\n\nStaff get 25 days of leave.", {"year": 2026, "tags": ["hr"]}
        assert kb.get("leave") == Document("leave", text, "Leave", metadata, [], [0, 9])
        assert [passage.doc_id for passage in kb.search("salary", mode="dense")] == ["pay", "leave"]
        assert kb.ids(where={"tags": "hr"}) == ["leave"]
        assert (kb.status().pending, kb.status().settings["k"]["value"]) == (0, 3)
        kb.sync([Document("bonus", "Bonuses are secret.")], name="payroll")
        assert (kb.ids(), kb.view([]).ids(), kb.check()) == (["bonus", "leave"], ["leave"], [])
