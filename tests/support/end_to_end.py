"""What every built-in source does through a real knowledge base, and from the command line."""

import logging

import pytest

from openbook import KnowledgeBase
from openbook.errors import SourceError
from tests.support.changes import all_of
from tests.support.serving import NO_MODELS
from tests.support.synthetic import Synthetic

_SETTINGS = {"reranker": "none", "reader": "none", "workers": 1, "retries": 0, "crawl_rate": 100_000}
_OPTIONS = (*NO_MODELS, "--workers", "1", "--retries", "0", "--crawl-rate", "100000")


def knowledge_base(folder, **settings):
    """One that embeds without a model, and waits for nothing."""
    return KnowledgeBase(folder, embedder=Synthetic(8), **_SETTINGS | settings)


def ids_with(view, text):
    return [doc_id for doc_id in view.ids() if text in view.get(doc_id).text]


class EndToEnd:
    """A subclass has a fixture `source`, as the contract's is, with an `address` too."""

    def test_a_knowledge_base_follows_the_source(self, source, openbook, tmp_path, caplog):
        caplog.set_level(logging.DEBUG)
        for name in ("leave", "travel", "parking"):
            source.write(name, f"All about {name}")
        indexed = openbook("index", source.address, "--kb", "kb", *_OPTIONS)
        assert indexed.code == 0, indexed.err
        assert "All about leave" in openbook("search", "leave", "--kb", "kb", *NO_MODELS).out
        with source.outage():
            stopped = openbook("index", "--kb", "kb", *_OPTIONS)
        assert stopped.code == 2 and "To drop it for good" in stopped.err, stopped.err

        with KnowledgeBase(tmp_path / "kb", max_file_mb=0.02, **_SETTINGS) as kb:
            [leave], [travel], [parking] = (ids_with(kb, f"about {name}") for name in ("leave", "travel", "parking"))
            assert "://" in kb.get(leave).metadata["url"]
            assert b"All about leave" in kb.original(leave).data

            unchanged = kb.sync(source.address)
            assert sorted(unchanged.unchanged) == kb.ids()

            with source.outage(), pytest.raises(SourceError) as raised:
                kb.sync(source.address)
            assert sorted(unchanged.unchanged) == kb.ids() and kb.status().sources[0].error

            source.write("leave", "Thirty days")
            source.delete("travel")
            source.write("parking", "Far too long " * 2000)
            report = kb.sync(source.address)
            assert (report.updated, report.removed) == ([leave], [travel])
            assert [(failure.path, "max_file_mb" in failure.reason) for failure in report.failed] == [(parking, True)]
            assert ids_with(kb, "about parking") == [parking]
            assert kb.search("thirty days", mode="keyword")[0].doc_id == leave
            assert kb.status().sources[0].error is None

        stored = b"".join(file.read_bytes() for file in (tmp_path / "kb").glob("openbook.db*"))
        shown = stored.decode("latin-1") + caplog.text + stopped.err + all_of(raised.value)
        assert [secret for secret in source.secrets if secret in shown] == []
