"""Shapes a conversation for chat templates, some of which refuse turns that don't alternate from the user."""

from collections.abc import Sequence
from itertools import dropwhile, groupby

from openbook.types import Message


def from_first_question(turns: Sequence[Message]) -> list[Message]:
    """The turns from the user's first on, which leaves out a greeting, or an answer whose question was trimmed."""
    return list(dropwhile(lambda turn: turn["role"] != "user" or not turn["content"].strip(), turns))


def alternating(turns: Sequence[Message]) -> list[Message]:
    """The turns less empty ones, with each run of one speaker's joined."""
    spoken = [turn for turn in turns if turn["content"].strip()]
    return [
        {"role": role, "content": "\n\n".join(turn["content"] for turn in run)}
        for role, run in groupby(spoken, key=lambda turn: turn["role"])
    ]
