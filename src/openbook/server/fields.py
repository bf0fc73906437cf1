"""Request fields, with their limits, that the routes and the MCP tools share."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from openbook.core.filters import parse_where
from openbook.core.validation import MAX_QUESTION_CHARS

MAX_K = 100
MAX_TURNS = 200
MAX_PAGE_SIZE = 1000
MAX_OFFSET = 2**31
MAX_CONTAINS_CHARS = 200


class StrictModel(BaseModel):
    """A body in which an unknown field is an error, so no request can seem to set a model, a path or its groups."""

    model_config = ConfigDict(extra="forbid")


class Turn(BaseModel):
    role: Literal["user", "assistant", "system"]
    content: str


def as_messages(history: list[Turn] | None) -> list[dict[str, str]]:
    """A request's history as the library takes it."""
    return [turn.model_dump() for turn in history or ()]


def page_of(name: str, items: Sequence[Any], offset: int, limit: int) -> dict[str, Any]:
    """One page of a list, as every route gives it."""
    next_offset = offset + limit if offset + limit < len(items) else None
    return {name: items[offset : offset + limit], "total": len(items), "next_offset": next_offset}


def _checked_where(where: dict[str, Any] | None) -> dict[str, Any] | None:
    parse_where(where)
    return where


Question = Annotated[str, Field(min_length=1, max_length=MAX_QUESTION_CHARS)]
K = Annotated[int | None, Field(ge=1, le=MAX_K, description="How many passages.")]
Where = Annotated[
    dict[str, Any] | None,
    AfterValidator(_checked_where),
    Field(description='A metadata filter, such as {"year": {"$gte": 2025}} or {"doc_id": "a/b.pdf"}.'),
]
History = Annotated[list[Turn] | None, Field(max_length=MAX_TURNS)]
Offset = Annotated[int, Field(ge=0, le=MAX_OFFSET)]
Limit = Annotated[int, Field(ge=1, le=MAX_PAGE_SIZE)]
Contains = Annotated[str, Field(max_length=MAX_CONTAINS_CHARS)]
