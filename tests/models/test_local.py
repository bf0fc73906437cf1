import json
import shutil
import socket
import subprocess
import sys

import numpy as np
import pytest
from huggingface_hub import constants, snapshot_download

from openbook import Document, KnowledgeBase, OpenbookError
from openbook.models.local import LocalEmbedder, LocalReader, LocalReranker
from openbook.models.spec import ModelSpec

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
EXPORT = "Xenova/all-MiniLM-L6-v2"
TEXTS = ["Staff get 25 days of leave.", "Dogs are welcome in the office, but never in the workshop. " * 8]
FILLER = "The canteen opens at noon and serves soup. " * 150


@pytest.fixture
def model_folder(tmp_path, monkeypatch):
    """A copy of a model, which is prepared in a cache of its own."""
    monkeypatch.setattr(constants, "HF_HOME", str(tmp_path / "home"))
    return shutil.copytree(
        snapshot_download(MINILM, allow_patterns=["*.json", "*.txt", "model.safetensors"]), tmp_path / "m"
    )


@pytest.fixture
def run_python(tmp_path, monkeypatch):
    """Runs a program whose Hub is a closed port on this machine."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))

        def run(program):
            monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{closed.getsockname()[1]}")
            return subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True, text=True)

        yield run


def test_our_int8_graph_agrees_with_an_independent_float_export():
    ours, theirs = (LocalEmbedder(name).embed_passages(TEXTS) for name in (MINILM, EXPORT))
    assert (ours * theirs).sum(axis=1).min() > 0.98


def test_a_vector_never_depends_on_its_batch():
    embedder = LocalEmbedder(MINILM)
    assert np.array_equal(embedder.embed_passages(TEXTS)[0], embedder.embed_passages(TEXTS[:1])[0])


def test_pooling_prefixes_and_window_come_from_the_models_own_files():
    e5, minilm = LocalEmbedder("intfloat/e5-small-v2"), LocalEmbedder(MINILM)
    assert (e5.space.pooling, e5.space.query_prefix, e5.space.passage_prefix) == ("mean", "query: ", "passage: ")
    assert (e5.window, minilm.window, minilm.space.query_prefix) == (508, 254, "")


def test_the_reranker_and_reader_read_past_their_windows():
    question, text = "Where are bicycles kept?", FILLER + "Bicycles are kept in the basement."
    with_answer, without = LocalReranker("cross-encoder/ms-marco-MiniLM-L6-v2").score(question, [text, FILLER])
    assert with_answer > without + 5
    [span] = LocalReader("deepset/roberta-base-squad2").read(question, [text])
    assert "basement" in text[span.start : span.end]


def test_knowledge_bases_share_their_loaded_models():
    assert LocalEmbedder(MINILM).encoder is LocalEmbedder(MINILM).encoder


def test_a_folder_says_what_it_lacks_and_a_setting_supplies_it(model_folder, tmp_path):
    shutil.rmtree(model_folder / "1_Pooling")
    (model_folder / "README.md").unlink(missing_ok=True)
    (model_folder / "tokenizer.json").unlink()
    with pytest.raises(OpenbookError, match="Set `pooling`"):
        KnowledgeBase(tmp_path / "kb", embedder=model_folder).add([Document("a", TEXTS[0])])
    with KnowledgeBase(tmp_path / "kb", embedder=model_folder, pooling="mean") as kb:
        kb.add([Document("leave", TEXTS[0]), Document("dogs", TEXTS[1])])
        assert kb.search("pets", mode="dense", rerank=False)[0].doc_id == "dogs"

    with (model_folder / "model.safetensors").open("r+b") as weights:
        weights.seek(-4, 2)
        weights.write(b"\0\0\0\0")
    with pytest.raises(OpenbookError, match=r"has changed.*reindex"):
        KnowledgeBase(tmp_path / "kb").search("pets")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("config.json", None, "no config.json"),
        ("model.safetensors", None, "no model.safetensors"),
        ("model.safetensors", "version https://git-lfs", "damaged"),
        ("config.json", json.dumps({"model_type": "t5", "max_position_embeddings": 9}), "cannot convert"),
    ],
)
def test_a_broken_folder_gets_a_clear_error(model_folder, tmp_path, file, content, message):
    (model_folder / file).unlink()
    if content:
        (model_folder / file).write_text(content)
    with pytest.raises(OpenbookError, match=message):
        KnowledgeBase(tmp_path / "kb", embedder=model_folder).add([Document("a", "x")])
    assert not (tmp_path / "kb").exists()


def test_a_model_for_another_job_gets_a_clear_error(handbook_folder):
    with pytest.raises(OpenbookError, match="ForSequenceClassification"):
        KnowledgeBase(handbook_folder, reranker=MINILM).search("leave")


def test_with_models_cached_nothing_is_asked_of_the_hub(handbook, handbook_folder, run_python):
    handbook.ask("When is payday?")
    done = run_python(
        f"import openbook, sys; print(openbook.KnowledgeBase({str(handbook_folder)!r}).ask('When is payday?').short);"
        "assert not {'huggingface_hub.hf_api', 'huggingface_hub.file_download', 'onnx', 'torch'} & set(sys.modules)"
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert "26th" in done.stdout


def test_no_network_on_the_first_run_is_one_clear_message(run_python, write, tmp_path, monkeypatch):
    write({"a.md": "Policy"})
    monkeypatch.setenv("HF_HOME", str(tmp_path / "empty"))
    done = run_python("import openbook.cli, sys; sys.exit(openbook.cli.main(['index', 'docs']))")
    assert done.returncode == 2
    [message] = done.stderr.splitlines()
    assert "first run needs the network" in message
    assert not (tmp_path / ".openbook").exists()


def test_a_users_own_objects_stand_in_for_models(tmp_path):
    class Letters:
        def embed_passages(self, texts):
            return [[text.count(letter) for letter in "abz"] for text in texts]

    class Shortest:
        def score(self, query, texts):
            return [-len(text) for text in texts]

    with KnowledgeBase(tmp_path, embedder=Letters(), reranker=Shortest(), rerank_weight=1) as kb:
        kb.add([Document("long", "zzz zzz"), Document("short", "ab")])
        assert [kb.search("z", rerank=rerank)[0].doc_id for rerank in (False, True)] == ["long", "short"]
    with pytest.raises(OpenbookError, match="Pass that object"):
        KnowledgeBase(tmp_path).search("z")


def test_a_cached_model_has_only_the_fields_that_the_first_release_can_read():
    spec = LocalReranker("cross-encoder/ms-marco-MiniLM-L6-v2").encoder.spec
    assert json.loads(spec.as_json()).keys() == {"revision", "window", "labels"}
    assert ModelSpec(**json.loads(spec.as_json())) == spec
