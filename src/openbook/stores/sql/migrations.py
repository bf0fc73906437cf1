"""The format version, which the stores share, and the steps from each to the next.

A new knowledge base gets its store's `schema.sql`, which is format 1, and then every step. So it has the same tables
as one that was migrated.
"""

import json
import re
import secrets
from collections.abc import Callable, Iterator
from importlib import resources
from typing import Any, Literal, TypeAlias

from openbook.errors import StoreError
from openbook.stores.sql.connection import Connection
from openbook.text.words import well_formed

Dialect: TypeAlias = Literal["sqlite", "postgres"]
_IN_POSTGRES = {"TEXT": 'text COLLATE "C"', "INTEGER": "bigint", "REAL": "double precision", "BLOB": "bytea"}


def format_version() -> int:
    return len(STEPS) + 1


def is_outdated(version: int, location: str) -> bool:
    """Whether a knowledge base must be migrated. One from a newer release is an error."""
    if version > format_version():
        raise StoreError(
            f"{location} has format version {version}, which is newer than this Openbook reads "
            f"({format_version()}). Upgrade Openbook."
        )
    return version < format_version()


def migrate(connection: Connection, version: int, dialect: Dialect) -> None:
    """Run the steps after `version`. The caller holds the write lock, and records the new version with them."""
    for step in STEPS[version - 1 :]:
        step(connection, dialect)


def script_named(name: str) -> str:
    """One of the SQL files that both databases share."""
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")


def _to_format_2(connection: Connection, dialect: Dialect) -> None:
    """Move each source's rules and failures from its one JSON cell into tables, and add the other new tables."""
    sources = [json.loads(body) for (body,) in connection.rows("SELECT body FROM sources", ())]
    new_columns = ("item", "original_name", "original_digest", "uploader", "stored")
    script = "DROP TABLE sources;" + "".join(f"ALTER TABLE documents ADD COLUMN {name} TEXT;" for name in new_columns)
    script += script_named("schema_2.sql")
    if dialect == "postgres":
        script += script_named("activity.sql")
    for statement in _statements(script, dialect):
        connection.rows(statement, ())
    for source in sources:
        row = source["name"], source["kind"], json.dumps(source["path"]), source["base_url"], source["last_sync"]
        connection.insert("sources", "name, kind, address, base_url, last_sync", [row])
        connection.insert("rules", "source, path, origin, allow, metadata, included, excluded", _rule_rows(source))
        connection.insert("failures", "source, id, outcome, reason, fingerprint, item", _failure_rows(source))
    # These were read from files, whose bytes' digest is not known.
    sql = """UPDATE documents SET original_name = '', original_digest = ''
        WHERE source IN (SELECT name FROM sources WHERE kind != 'iterable')"""
    connection.rows(sql, ())
    connection.insert("state", "key, value", [("revision", str(secrets.randbits(62)))])


def _rule_rows(source: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for path, rule in source["rules"].items():
        fields = (json.dumps(rule[name]) for name in ("allow", "metadata", "include", "exclude"))
        yield source["name"], path, "configured" if rule.get("is_configured") else "given", *fields


def _failure_rows(source: dict[str, Any]) -> Iterator[tuple[str, ...]]:
    for outcome in ("failed", "skipped"):
        for problem in source[outcome]:
            doc_id, fingerprint = problem["path"], source.get("unread", {}).get(problem["path"], "")
            yield source["name"], doc_id, outcome, well_formed(problem["reason"]), fingerprint, "null"


def _statements(script: str, dialect: Dialect) -> list[str]:
    """The statements of a script that is written for SQLite, as this database takes them."""
    if dialect == "postgres":
        script = re.sub(r"(\(\w+\)); -- by hash", r"USING hash \1;", script)
        script = re.sub(rf"\b({'|'.join(_IN_POSTGRES)})\b", lambda name: _IN_POSTGRES[name[0]], script)
    return [statement for statement in re.sub("--.*", "", script).split(";") if statement.strip()]


STEPS: list[Callable[[Connection, Dialect], None]] = [_to_format_2]
"""The first leads from format 1 to 2."""
