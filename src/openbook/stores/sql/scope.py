"""A scope as a SQL condition on `documents d`."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from typing import Any, TypeAlias

from openbook.core.filters import Comparison, Filter, Group, OneOf, Scalar
from openbook.core.records import Scope
from openbook.text.words import well_formed

Condition: TypeAlias = tuple[str, list[Any]]


def placeholders(values: Collection[Any]) -> str:
    """A `?` for each value, for `IN (...)`."""
    return ", ".join("?" * len(values)) or "NULL"


def id_list(ids: Iterable[int]) -> str:
    """The ids as SQL, for `IN (...)`. Hundreds of parameters take longer to bind than the query takes to run."""
    return ", ".join(f"{number:d}" for number in ids) or "NULL"


def as_fact(value: Scalar) -> tuple[str, str, int | float]:
    """A value's kind, word and number. The kind keeps True, 1 and "1" apart."""
    if isinstance(value, str):
        return "string", well_formed(value), 0
    if isinstance(value, bool):
        return "boolean", "", int(value)
    if abs(value) >= 2**63:  # too large for SQLite's integers
        return "number", "", float(max(-1e308, min(value, 1e308)))
    return "number", "", value


def audiences_of(groups: Sequence[str]) -> Condition:
    """A query for the audiences that these groups are in. 0 is everyone."""
    return f"SELECT 0 UNION SELECT audience FROM audience_groups WHERE name IN ({placeholders(groups)})", list(groups)


def condition(scope: Scope, *, of_few: bool = False) -> Condition:
    """The SQL test for the documents in a scope, and its values.

    With `of_few`, it looks up each document's own facts, and does not first gather all the documents that match.
    """
    parts: list[Condition] = [("TRUE", [])]
    if scope.groups is not None:
        audiences, values = audiences_of(scope.groups)
        parts.append((f"d.audience IN ({audiences})", values))
    if scope.where is not None:
        parts.append(_filter(scope.where, of_few or _names_documents(scope.where)))
    return _joined("AND", parts)


def _names_documents(where: Filter) -> bool:
    if isinstance(where, Group):
        return where.operator == "AND" and any(map(_names_documents, where.parts))
    return isinstance(where, OneOf) and where.key == "doc_id" and not where.negated


def _joined(operator: str, parts: Sequence[Condition]) -> Condition:
    sql = f" {operator} ".join(sql for sql, _ in parts) or "FALSE"
    return f"({sql})", [value for _, values in parts for value in values]


def _filter(where: Filter, of_few: bool) -> Condition:
    if isinstance(where, Group):
        return _joined(where.operator, [_filter(part, of_few) for part in where.parts])
    if isinstance(where, Comparison):
        kind, word, number = as_fact(where.value)
        return _has_fact(where.key, kind, f"{where.operator} ?", [word if kind == "string" else number], of_few)
    return _one_of(where, of_few)


def _one_of(where: OneOf, of_few: bool) -> Condition:
    by_kind = defaultdict(list)
    for kind, word, number in map(as_fact, where.values):
        by_kind[kind].append(word if kind == "string" else number)
    parts = [_has_fact(where.key, kind, f"IN ({placeholders(some)})", some, of_few) for kind, some in by_kind.items()]
    sql, values = _joined("OR", parts)
    return f"NOT {sql}" if where.negated else sql, values


def _has_fact(key: str, kind: str, test: str, values: list[Any], of_few: bool) -> Condition:
    if key == "doc_id":
        return (f"d.id {test}", values) if kind == "string" else ("FALSE", [])
    column = "word" if kind == "string" else "word = '' AND number"
    if of_few:  # `|| ''` keeps the planner off the indexes of values
        sql = f"""EXISTS (SELECT 1 FROM facts f
            WHERE f.document = d.key AND f.key || '' = ? AND kind || '' = ? AND {column} {test})"""
    else:
        sql = f"d.key IN (SELECT document FROM facts WHERE key = ? AND kind = ? AND {column} {test})"
    return sql, [well_formed(key), kind, *values]
