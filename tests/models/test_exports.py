"""ONNX exports and sentence-transformers files, on graphs so small that each vector can be worked out by hand."""

import json

import numpy as np
import onnx
import pytest
from huggingface_hub import constants
from onnx import TensorProto, helper, numpy_helper
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from openbook import Document, KnowledgeBase, OpenbookError
from openbook.models import local
from openbook.models.local import LocalEmbedder

WORDS = ["[CLS]", "[SEP]", "[UNK]", "find", "leave", "pay"]
MEAN = {"pooling_mode_mean_tokens": True}
POOLING, PROMPTS = "1_Pooling/config.json", "config_sentence_transformers.json"
DENSE = [{"type": "sentence_transformers.models.Dense", "path": "2_Dense"}]


def vector(*words):
    """Each token's state has a 1 at its id, so a mean counts the words."""
    counts = np.array([words.count(word) for word in WORDS])
    return pytest.approx(counts / np.linalg.norm(counts), abs=1e-6)


def constant(name, value):
    return helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.asarray(value), f"{name}_value"))


def integers(name, *shape):
    return helper.make_tensor_value_info(name, TensorProto.INT64, shape)


def graph(*nodes, inputs=(), outputs=("states",)):
    """A model that looks up `states` for its tokens, and then runs the nodes."""
    body = helper.make_graph(
        [helper.make_node("Gather", ["table", "input_ids"], ["states"]), *nodes],
        "export",
        [integers("input_ids", "batch", "tokens"), *inputs],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in outputs],
        [numpy_helper.from_array(np.eye(len(WORDS), dtype=np.float32), "table")],
    )
    return helper.make_model(body, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def pooling_graph():
    """Its own vector is the state of the first word, which no pooling gives."""
    first_word = helper.make_node("Gather", ["states", "one"], ["sentence_embedding"], axis=1)
    return graph(constant("one", 1), first_word, outputs=["states", "sentence_embedding"])


@pytest.fixture
def export(tmp_path, monkeypatch):
    """Writes a model's folder, with these JSON files in place of the usual ones."""
    monkeypatch.setattr(constants, "HF_HOME", str(tmp_path / "home"))

    def write(model, files=None, **saving):
        folder = tmp_path / "model"
        for subfolder in ("onnx", "1_Pooling"):
            (folder / subfolder).mkdir(parents=True)
        for name, content in ({"config.json": {"max_position_embeddings": 6}, POOLING: MEAN} | (files or {})).items():
            (folder / name).write_text(json.dumps(content))
        tokenizer = Tokenizer(models.WordLevel({word: index for index, word in enumerate(WORDS)}, "[UNK]"))
        tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
        tokenizer.post_processor = processors.BertProcessing(("[SEP]", 1), ("[CLS]", 0))
        tokenizer.save(str(folder / "tokenizer.json"))
        onnx.save(model, folder / "onnx" / "model.onnx", **saving)
        return folder

    return write


def embedder(folder, **settings):
    return LocalEmbedder(str(folder), **settings)


def test_every_file_that_the_graph_names_is_taken(export):
    scaled = helper.make_node("Mul", ["states", "scale"], ["scaled"])
    model = graph(constant("scale", np.float32([0, 0, 1, 1, 1, 1])), scaled, outputs=["scaled"])
    apart = {"all_tensors_to_one_file": False, "size_threshold": 0, "convert_attribute": True}
    folder = export(model, save_as_external_data=True, **apart)
    assert {file.name for file in (folder / "onnx").iterdir()} == {"model.onnx", "table", "scale_value"}
    assert embedder(folder).embed_query("leave pay") == vector("leave", "pay")


@pytest.mark.parametrize("location", ["missing", "../config.json", "../../outside"])
def test_a_graph_that_names_a_file_that_is_not_beside_it_is_refused(export, tmp_path, location):
    (tmp_path / "outside").write_bytes(bytes(144))
    model = graph()
    onnx.external_data_helper.set_external_data(model.graph.initializer[0], location)
    model.graph.initializer[0].ClearField("raw_data")
    with pytest.raises(OpenbookError, match=f"needs the file {location}"):
        embedder(export(model)).embed_query("leave")


def test_a_graph_that_is_damaged_is_refused(export):
    folder = export(graph())
    (folder / "onnx" / "model.onnx").write_text("version https://git-lfs")
    with pytest.raises(OpenbookError, match="damaged"):
        embedder(folder).embed_query("leave")


def test_a_decoder_gets_positions_and_an_empty_cache(export):
    past = helper.make_tensor_value_info("past_key_values.0.key", TensorProto.FLOAT16, ["batch", 2, "past", 4])
    positions = helper.make_node("Gather", ["table", "position_ids"], ["positions"])
    model = graph(positions, inputs=[integers("position_ids", "batch", "tokens"), past], outputs=["positions"])
    folder = export(model, {POOLING: {"pooling_mode_lasttoken": True}})
    assert embedder(folder).embed_query("pay pay") == vector(WORDS[3])


def test_queries_and_passages_get_their_own_adapters(export):
    shifted = helper.make_node("Add", ["input_ids", "task_id"], ["shifted"])
    looked_up = helper.make_node("Gather", ["table", "shifted"], ["adapted"])
    model = graph(shifted, looked_up, inputs=[integers("task_id")], outputs=["adapted"])
    config = {"max_position_embeddings": 6, "lora_adaptations": ["separation", "retrieval.passage", "retrieval.query"]}
    adapted = embedder(export(model, {"config.json": config}), pooling="cls")
    assert (adapted.embed_passages(["find"])[0], adapted.embed_query("find")) == (vector(WORDS[1]), vector(WORDS[2]))


@pytest.mark.parametrize("name", ["pixel_values", "task_id"])
def test_an_input_that_cannot_be_given_is_named(export, name):
    with pytest.raises(OpenbookError, match=f"takes an input `{name}`"):
        embedder(export(graph(inputs=[integers(name)]))).embed_query("leave")


@pytest.mark.parametrize("files", [{}, {POOLING: {}}, {"modules.json": DENSE}])
def test_a_graphs_own_vector_comes_before_pooling(export, files):
    assert embedder(export(pooling_graph(), files)).embed_query("leave pay") == vector("leave")


@pytest.mark.parametrize(
    ("stated", "prefixes"),
    [
        ({"prompts": {"query": "q ", "corpus": "c "}}, ("q ", "c ")),
        ({"prompts": {"retrieval.query": "q ", "retrieval.passage": "p ", "separation": "s "}}, ("q ", "p ")),
        ({"prompts": {"all": "a "}, "default_prompt_name": "all"}, ("a ", "a ")),
        ({"prompts": {"query": "q ", "document": ""}, "default_prompt_name": "query"}, ("q ", "")),
    ],
)
def test_prompts_are_found_under_each_of_their_names(export, stated, prefixes):
    space = embedder(export(graph(), {PROMPTS: stated})).space
    assert (space.query_prefix, space.passage_prefix) == prefixes


def test_a_prompt_may_be_left_out_of_the_pooling(export):
    files = {POOLING: MEAN | {"include_prompt": False}, PROMPTS: {"prompts": {"query": "find find "}}}
    model = embedder(export(graph(), files))
    assert model.embed_query("leave") == vector("leave", "[SEP]")
    assert model.embed_passages(["leave"])[0] == vector("[CLS]", "leave", "[SEP]")
    assert model.embed_query("leave leave pay") == vector("leave", "leave", "[SEP]", "[CLS]", "pay", "[SEP]")


def test_text_is_lower_cased_where_the_files_say(export):
    folder = export(graph(), {"sentence_bert_config.json": {"do_lower_case": True}})
    assert embedder(folder).embed_query("LEAVE") == vector("[CLS]", "leave", "[SEP]")


@pytest.mark.parametrize(
    ("model", "files", "message"),
    [
        (graph, {POOLING: MEAN | {"pooling_mode_cls_token": True}}, r"pools by cls\+mean.*Set `pooling`"),
        (graph, {POOLING: {"pooling_mode": ["cls", "mean"]}}, r"pools by cls\+mean"),
        (graph, {POOLING: {"pooling_mode_weightedmean_tokens": True}}, "pools by weightedmean"),
        (graph, {"modules.json": DENSE}, "has a Dense step"),
        (pooling_graph, {POOLING: {"include_prompt": False}, PROMPTS: {"prompts": {"query": "find "}}}, "its prompt"),
    ],
)
def test_what_cannot_be_honoured_is_refused(export, model, files, message):
    with pytest.raises(OpenbookError, match=message):
        embedder(export(model(), files)).embed_query("leave")


def test_a_knowledge_base_embeds_as_it_was_made_until_a_reindex(export, tmp_path, monkeypatch):
    folder = export(pooling_graph(), {"sentence_bert_config.json": {"do_lower_case": True}})

    def best(query):
        with KnowledgeBase(tmp_path / "kb", reranker="none") as kb:
            return kb.search(query, mode="dense")[0].doc_id

    with monkeypatch.context() as earlier_release:
        earlier_release.setattr(local, "_stated_steps", lambda encoder: [])
        with KnowledgeBase(tmp_path / "kb", embedder=folder) as kb:
            kb.add([Document("first", "pay leave leave leave"), Document("most", "leave pay pay pay")])
    assert best("pay") == "most"
    with KnowledgeBase(tmp_path / "kb") as kb:
        kb.reindex(embedder=folder)
    assert best("PAY") == "first"
