import pytest

from openbook import Document, KnowledgeBase, OpenbookError


@pytest.fixture(autouse=True)
def _in_a_folder_of_its_own(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_each_value_comes_from_the_strongest_place(tmp_path, monkeypatch):
    (tmp_path / "openbook.toml").write_text('\ufeffk = 1\npool = 11\ncandidates = 12\nembedder = "none"', "utf-8")
    monkeypatch.setenv("OPENBOOK_K", "2")
    monkeypatch.setenv("OPENBOOK_POOL", "22")
    with KnowledgeBase("kb", k=3, rerank=False) as kb:
        kb.add([Document(str(n), "Policy") for n in range(6)])
        settings = kb.status().settings
        assert (len(kb.search("policy")), len(kb.search("policy", k=4))) == (3, 4)
    assert [tuple(settings[key].values()) for key in ("k", "pool", "candidates", "mode")] == [
        (3, "argument"),
        (22, "environment"),
        (12, "openbook.toml"),
        ("hybrid", "default"),
    ]


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"chunk_token": 9}, "Did you mean `chunk_tokens`"),
        ({"k": 2.5}, "whole number"),
        ({"k": True}, "whole number"),
        ({"min_confidence": "nan"}, "from 0 to 1"),
        ({"rerank": "maybe"}, "true or false"),
        ({"reranker": object()}, "`score` method"),
    ],
)
def test_a_bad_setting_is_told(settings, told):
    with pytest.raises(OpenbookError, match=told):
        KnowledgeBase("kb", **settings)


def test_an_unknown_key_is_an_error_in_the_file_and_a_warning_in_the_environment(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("OPENBOOK_POOOL", "3")
    KnowledgeBase("kb")
    assert "OPENBOOK_POOOL is not a setting" in caplog.text
    (tmp_path / "openbook.toml").write_text("poool = 3")
    with pytest.raises(OpenbookError, match=r"`poool` in openbook\.toml"):
        KnowledgeBase("kb")
