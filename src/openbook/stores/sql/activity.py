"""Reads and writes the tables of activity.sql."""

import json
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from openbook.core.activity import Asked, AuditEvent, Complaint, Conversation, Json, Turn, Unanswered, new_id, timestamp
from openbook.stores.sql.connection import Queries
from openbook.text.words import well_formed

_ASKED_COLUMNS = "asked, outcome, milliseconds, input_tokens, output_tokens, cost"
_EVENT_COLUMNS = "actor, action, subject, details, id, happened"


class SqlActivity(Queries):
    """The `Activity` of both databases."""

    def put_sign_in(self, digest: str, owner: str, claims: Json, expires: str) -> None:
        self.rows("INSERT INTO sign_ins VALUES (?, ?, ?, ?)", digest, owner, json.dumps(claims), expires)

    def sign_in(self, digest: str) -> Json | None:
        return _parsed(self.value("SELECT claims FROM sign_ins WHERE digest = ? AND expires > ?", digest, timestamp()))

    def remove_sign_in(self, digest: str) -> None:
        self.rows("DELETE FROM sign_ins WHERE digest = ?", digest)

    def put_turn(self, owner: str, turn: Turn) -> None:
        row = turn.id, owner, turn.conversation, turn.asked, well_formed(turn.question), json.dumps(turn.answer)
        self.rows("INSERT INTO turns VALUES (?, ?, ?, ?, ?, ?)", *row)

    def conversations(self, owner: str, since: str) -> list[Conversation]:
        sql = """WITH spans AS (SELECT conversation, min(asked) AS created, max(asked) AS updated, count(*) AS length
                FROM turns WHERE owner = ? AND asked >= ? GROUP BY conversation)
            SELECT conversation, (SELECT min(question) FROM turns t
                WHERE owner = ? AND t.conversation = spans.conversation AND asked = created), created, updated, length
            FROM spans ORDER BY updated DESC"""
        return [Conversation(*row) for row in self.rows(sql, owner, since, owner)]

    def turns(self, owner: str, since: str, conversation: str | None = None) -> list[Turn]:
        test, values = ("TRUE", []) if conversation is None else ("conversation = ?", [well_formed(conversation)])
        sql = f"""SELECT conversation, question, answer, id, asked FROM turns
            WHERE owner = ? AND asked >= ? AND {test} ORDER BY asked"""
        rows = self.rows(sql, owner, since, *values)
        return [Turn(name, question, _parsed(answer), *rest) for name, question, answer, *rest in rows]

    def remove_conversation(self, owner: str, conversation: str) -> bool:
        sql = "DELETE FROM turns WHERE owner = ? AND conversation = ? RETURNING id"
        return bool(self.rows(sql, owner, well_formed(conversation)))

    def saved_answers(self, after: str, limit: int) -> dict[str, Json]:
        sql = "SELECT id, answer FROM turns WHERE id > ? AND answer IS NOT NULL ORDER BY id LIMIT ?"
        return {turn_id: json.loads(answer) for turn_id, answer in self.rows(sql, after, limit)}

    def erase_answers(self, turn_ids: Collection[str]) -> None:
        self.rows_in("UPDATE turns SET answer = NULL WHERE id", turn_ids)

    def put_question(self, asked: Asked, unanswered_text: str | None) -> None:
        sql = f"INSERT INTO questions (id, question, {_ASKED_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        self.rows(sql, new_id(), unanswered_text and well_formed(unanswered_text), *asked)

    def questions(self, since: str) -> list[Asked]:
        return [Asked(*row) for row in self.rows(f"SELECT {_ASKED_COLUMNS} FROM questions WHERE asked >= ?", since)]

    def unanswered(self, since: str, limit: int) -> list[Unanswered]:
        sql = """SELECT id, asked, question, halves FROM questions
            WHERE asked >= ? AND question IS NOT NULL ORDER BY asked DESC LIMIT ?"""
        return [Unanswered(*row) for row in self.rows(sql, since, limit)]

    def put_question_vectors(self, vectors: Mapping[str, bytes]) -> None:
        for question_id, vector in vectors.items():
            self.rows("UPDATE questions SET halves = ? WHERE id = ? AND question IS NOT NULL", vector, question_id)

    def erase_questions(self, ids: Collection[str]) -> None:
        self.rows_in("UPDATE questions SET question = NULL, halves = NULL WHERE id", map(well_formed, ids))

    def expire(self, before: str) -> None:
        self.rows("DELETE FROM turns WHERE asked < ?", before)
        sql = "UPDATE questions SET question = NULL, halves = NULL WHERE asked < ? AND question IS NOT NULL"
        self.rows(sql, before)
        self.rows("DELETE FROM sign_ins WHERE expires <= ?", timestamp())

    def put_complaint(self, complaint: Complaint) -> None:
        sql = """INSERT INTO feedback VALUES (?, ?, ?, ?, ?)
            ON CONFLICT (id) DO UPDATE SET state = excluded.state, body = excluded.body"""
        self.rows(sql, complaint.id, complaint.given, complaint.sender, complaint.state, json.dumps(complaint.body))

    def complaints(self) -> list[Complaint]:
        rows = self.rows("SELECT owner, body, state, id, given FROM feedback ORDER BY given DESC")
        return [Complaint(sender, json.loads(body), *rest) for sender, body, *rest in rows]

    def put_events(self, events: Iterable[AuditEvent]) -> None:
        rows = (
            (event.actor, event.action, well_formed(event.subject), json.dumps(event.details), event.id, event.happened)
            for event in events
        )
        self.connection.insert("audit", _EVENT_COLUMNS, rows)

    def events(self, offset: int, limit: int) -> list[AuditEvent]:
        sql = f"SELECT {_EVENT_COLUMNS} FROM audit ORDER BY happened DESC, id LIMIT ? OFFSET ?"
        return [_event(row) for row in self.rows(sql, limit, offset)]

    def events_about(self, subjects: Collection[str]) -> list[AuditEvent]:
        return [_event(row) for row in self.rows_in(f"SELECT {_EVENT_COLUMNS} FROM audit WHERE subject", subjects)]


def _parsed(stored: str | None) -> Json | None:
    return None if stored is None else dict(json.loads(stored))


def _event(row: Sequence[Any]) -> AuditEvent:
    actor, action, subject, details, event_id, happened = row
    return AuditEvent(actor, action, subject, json.loads(details), event_id, happened)
