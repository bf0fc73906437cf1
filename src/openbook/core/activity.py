"""What the server's users do, as a store keeps it. None of it is public."""

from __future__ import annotations

import secrets
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any, Literal, NamedTuple, Protocol, TypeAlias

Json: TypeAlias = dict[str, Any]
ComplaintState: TypeAlias = Literal["open", "accepted", "dismissed"]


def timestamp(*, days: float = 0, hours: float = 0) -> str:
    """The time now, or this far from now, as text that sorts in order of time."""
    return (datetime.now(UTC) + timedelta(days=days, hours=hours)).isoformat(timespec="microseconds")


def new_id() -> str:
    return secrets.token_hex(12)


@dataclass(frozen=True)
class Turn:
    """One question of a conversation."""

    conversation: str
    question: str
    answer: Json | None
    """As `activity.answers` saves it. None once it is erased."""
    id: str = field(default_factory=new_id)
    asked: str = field(default_factory=timestamp)


class Conversation(NamedTuple):
    id: str
    title: str
    """Its first question."""
    created: str
    updated: str
    turns: int


class Asked(NamedTuple):
    """What one question came to, and what it took."""

    asked: str
    outcome: str
    milliseconds: int
    input_tokens: int
    output_tokens: int
    cost: float | None


class Unanswered(NamedTuple):
    id: str
    asked: str
    question: str
    vector: bytes | None


@dataclass(frozen=True)
class Complaint:
    """A user's word that an answer was wrong."""

    sender: str | None
    body: Json
    state: ComplaintState = "open"
    id: str = field(default_factory=new_id)
    given: str = field(default_factory=timestamp)


@dataclass(frozen=True)
class AuditEvent:
    """One line of the audit log. If `details` has an `allow`, the subject is only for those whom that admits."""

    actor: str | None
    """None for the owner: a command, a program, or whoever calls a server with no keys."""
    action: str
    subject: str = ""
    details: Json = field(default_factory=dict)
    id: str = field(default_factory=new_id)
    happened: str = field(default_factory=timestamp)


class Activity(Protocol):
    """A transaction on these records. An `owner` is the id of a user or a key."""

    def put_sign_in(self, digest: str, owner: str, claims: Json, expires: str) -> None: ...

    def sign_in(self, digest: str) -> Json | None:
        """The claims of a sign-in that has not expired."""

    def remove_sign_in(self, digest: str) -> None: ...

    def put_turn(self, owner: str, turn: Turn) -> None: ...

    def conversations(self, owner: str, since: str) -> list[Conversation]:
        """The last one used comes first."""

    def turns(self, owner: str, since: str, conversation: str | None = None) -> list[Turn]:
        """Those of one conversation, or of all, in order."""

    def remove_conversation(self, owner: str, conversation: str) -> bool: ...

    def saved_answers(self, after: str, limit: int) -> dict[str, Json]:
        """Everyone's answers by their turns' ids, for the next ids in order."""

    def erase_answers(self, turn_ids: Collection[str]) -> None: ...

    def put_question(self, asked: Asked, unanswered_text: str | None) -> None: ...

    def questions(self, since: str) -> list[Asked]: ...

    def unanswered(self, since: str, limit: int) -> list[Unanswered]:
        """The newest come first."""

    def put_question_vectors(self, vectors: Mapping[str, bytes]) -> None: ...

    def erase_questions(self, ids: Collection[str]) -> None:
        """Erase their text. They still count in the usage."""

    def expire(self, before: str) -> None:
        """Erase the turns and the questions' text from before this time, and the sign-ins that have ended."""

    def put_complaint(self, complaint: Complaint) -> None:
        """Add it, or replace the one of its id."""

    def complaints(self) -> list[Complaint]:
        """The newest come first."""

    def put_events(self, events: Iterable[AuditEvent]) -> None: ...

    def events(self, offset: int, limit: int) -> list[AuditEvent]:
        """The newest come first."""

    def events_about(self, subjects: Collection[str]) -> list[AuditEvent]: ...
