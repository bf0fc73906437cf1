"""Reads what a published ONNX graph needs and gives, without its external weights."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError, Message  # type: ignore[import-untyped]


@dataclass(frozen=True)
class Export:
    outputs: list[str]
    external_files: list[str]
    """The files that hold its tensors, relative to the graph's folder."""


def read_export(path: Path) -> Export:
    try:
        model = onnx.load(path, load_external_data=False)
    except DecodeError as error:
        raise ValueError(f"{path.name} is not an ONNX file") from error
    entries = (entry for tensor in _tensors(model) for entry in tensor.external_data)
    locations = {entry.value for entry in entries if entry.key == "location"}
    return Export([output.name for output in model.graph.output], sorted(locations))


def _tensors(message: Message) -> Iterator[onnx.TensorProto]:
    """Every tensor in a model. Besides the initializers, they are in nodes' attributes, subgraphs and functions."""
    if isinstance(message, onnx.TensorProto):
        yield message
        return
    for field, value in message.ListFields():
        if field.message_type:
            for child in [value] if isinstance(value, Message) else value:
                yield from _tensors(child)
