"""The BERT family as ONNX graphs: which weights go where, for each `model_type`."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from openbook.models.card import Task, first_position
from openbook.models.checkpoint import Checkpoint
from openbook.models.graph import Graph

_ACTIVATIONS = {"gelu": "Gelu", "gelu_new": "FastGelu", "gelu_pytorch_tanh": "FastGelu", "relu": "Relu"}


@dataclass(frozen=True)
class _Names:
    """What a family calls its weights."""

    layer: str = "encoder.layer"
    query_key_value: tuple[str, ...] = ("attention.self.query", "attention.self.key", "attention.self.value")
    attention_output: str = "attention.output.dense"
    attention_norm: str = "attention.output.LayerNorm"
    expand: str = "intermediate.dense"
    contract: str = "output.dense"
    output_norm: str = "output.LayerNorm"
    classifier: tuple[str, str, str] = ("pooler.dense", "Tanh", "classifier")
    """A layer, its activation, and the last layer."""


_BERT = _Names()
_ROBERTA = replace(_BERT, classifier=("classifier.dense", "Tanh", "classifier.out_proj"))
_FAMILIES = {
    "bert": _BERT,
    "roberta": _ROBERTA,
    "xlm-roberta": _ROBERTA,
    "camembert": _ROBERTA,
    "electra": replace(_BERT, classifier=("classifier.dense", "Gelu", "classifier.out_proj")),
    "mpnet": replace(
        _ROBERTA,
        query_key_value=("attention.attn.q", "attention.attn.k", "attention.attn.v"),
        attention_output="attention.attn.o",
        attention_norm="attention.LayerNorm",
    ),
    "distilbert": _Names(
        layer="transformer.layer",
        query_key_value=("attention.q_lin", "attention.k_lin", "attention.v_lin"),
        attention_output="attention.out_lin",
        attention_norm="sa_layer_norm",
        expand="ffn.lin1",
        contract="ffn.lin2",
        output_norm="output_layer_norm",
        classifier=("pre_classifier", "Relu", "classifier"),
    ),
}


def can_convert(config: dict[str, Any]) -> bool:
    return config.get("model_type") in _FAMILIES and config.get("position_embedding_type", "absolute") == "absolute"


def convert(config: dict[str, Any], weights: Path, task: Task, target: Path) -> None:
    """Write a graph whose outputs are named as in the Hub's own ONNX exports."""
    graph = Graph(Checkpoint(weights))
    names = _FAMILIES[config["model_type"]]
    hidden = _Encoder(graph, config, names).encode(first_token_only=task == "classify")
    if task == "embed":
        graph.save(target, last_hidden_state=hidden)
    elif task == "classify":
        inner, activation, last = names.classifier
        graph.save(target, logits=graph.float_linear(graph.op(activation, graph.float_linear(hidden, inner)), last))
    else:
        starts, ends = graph.split(graph.float_linear(hidden, "qa_outputs"), 2)
        graph.save(target, start_logits=starts, end_logits=ends)


class _Encoder:
    def __init__(self, graph: Graph, config: dict[str, Any], names: _Names) -> None:
        self.graph, self.config, self.names = graph, config, names
        self.epsilon = config.get("layer_norm_eps", 1e-12)
        self.heads = config.get("num_attention_heads") or config["n_heads"]
        self.activation = _ACTIVATIONS[config.get("hidden_act") or config["activation"]]
        self.ids = graph.input("input_ids")
        length = graph.op("Gather", graph.op("Shape", self.ids), graph.constant(np.int64(1)))
        self.positions = graph.op("Range", graph.constant(np.int64(0)), length, graph.constant(np.int64(1)))

    def encode(self, *, first_token_only: bool) -> str:
        hidden = self._embed()
        bias = self._relative_bias() if self.config["model_type"] == "mpnet" else ""
        depth = self.config.get("num_hidden_layers") or self.config["n_layers"]
        for number in range(depth):
            hidden = self._layer(
                hidden, f"{self.names.layer}.{number}.", bias, first_token_only and number == depth - 1
            )
        return hidden

    def _embed(self) -> str:
        graph = self.graph
        positions = graph.op("Add", self.positions, graph.integers(first_position(self.config)))
        x = graph.look_up("embeddings.word_embeddings", self.ids)
        x = graph.op("Add", x, graph.look_up("embeddings.position_embeddings", positions))
        if "embeddings.token_type_embeddings.weight" in graph.weights:
            kinds = graph.input("token_type_ids") if self.config.get("type_vocab_size", 2) > 1 else graph.integers(0)
            x = graph.op("Add", x, graph.look_up("embeddings.token_type_embeddings", kinds))
        x = graph.normalize(x, "embeddings.LayerNorm", self.epsilon)
        return graph.float_linear(x, "embeddings_project") if "embeddings_project.weight" in graph.weights else x

    def _layer(self, x: str, layer: str, bias: str, first_token_only: bool) -> str:
        graph, names = self.graph, self.names
        query, key, value = graph.split(graph.linear(x, *(layer + name for name in names.query_key_value)), 3)
        if first_token_only and not bias:
            # A classifier reads the first token alone, so the last layer need not compute the others.
            x, query = graph.first_token(x), graph.first_token(query)
        attended = graph.op("MultiHeadAttention", query, key, value, "", "", bias, num_heads=self.heads)
        x = self._add_and_normalize(
            x, graph.linear(attended, layer + names.attention_output), layer + names.attention_norm
        )
        expanded = graph.op(self.activation, graph.linear(x, layer + names.expand))
        x = self._add_and_normalize(x, graph.linear(expanded, layer + names.contract), layer + names.output_norm)
        return graph.first_token(x) if first_token_only else x

    def _add_and_normalize(self, x: str, change: str, norm: str) -> str:
        return self.graph.normalize(self.graph.op("Add", x, change), norm, self.epsilon)

    def _distances(self, longest: int) -> str:
        """For each query and key, the key's position less the query's, shifted to count from 0."""
        graph = self.graph
        down = graph.op("Unsqueeze", self.positions, graph.integers(1))
        return graph.op("Add", graph.op("Sub", self.positions, down), graph.integers(longest))

    def _relative_bias(self) -> str:
        """MPNet adds a learned bias for each bucket of distance, as T5 does (Raffel et al. 2020, section 2.1)."""
        graph, longest = self.graph, self.config["max_position_embeddings"]
        distance = np.arange(-longest, longest + 1)
        size = np.abs(distance)
        far = np.minimum(15, 8 + (np.log(np.maximum(size, 8) / 8) / np.log(16) * 8).astype(int))
        buckets = 16 * (distance > 0) + np.where(size < 8, size, far)
        by_head = graph.weights["encoder.relative_attention_bias.weight"][buckets].T[None]
        return graph.op("Gather", graph.constant(by_head), self._distances(longest), axis=2)
