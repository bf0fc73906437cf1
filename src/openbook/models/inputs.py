"""Fills the inputs that an ONNX graph declares, for one unpadded sequence."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

_TYPES = {
    "tensor(int32)": np.int32,
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(bool)": np.bool_,
}


def input_value(declared: Any, ids: Sequence[int], types: Sequence[int], task_id: int | None) -> NDArray[Any] | None:
    """The value for one of a session's inputs, or None if there is none to give."""
    dtype = _TYPES.get(declared.type, np.int64)
    for_each_token = {
        "input_ids": ids,
        "token_type_ids": types,
        "attention_mask": [1] * len(ids),
        "position_ids": range(len(ids)),
    }
    if declared.name in for_each_token:
        return np.array([for_each_token[declared.name]], dtype)
    if declared.name == "task_id" and task_id is not None:
        return np.full([1] * len(declared.shape), task_id, dtype)
    if declared.name.startswith("past_key_values."):  # a decoder's cache: one sequence, with no tokens so far
        return np.zeros([1, *(size if isinstance(size, int) else 0 for size in declared.shape[1:])], dtype)
    return None
