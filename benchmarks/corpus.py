"""The documents and questions of a BEIR-style folder."""

import csv
import gzip
import hashlib
import json
from collections import defaultdict
from pathlib import Path
from typing import Any

from openbook import Document


def read_corpus(folder: str | Path) -> list[Document]:
    return [Document(row["_id"], row["text"], row.get("title", "")) for row in _rows(folder, "corpus")]


def read_questions(folder: str | Path, limit: int) -> list[dict[str, Any]]:
    """A fixed sample of the judged queries, each with its `gold` documents."""
    gold = defaultdict(set)
    judgements = next(path for path in (Path(folder, "qrels.tsv"), Path(folder, "qrels", "test.tsv")) if path.exists())
    with judgements.open(encoding="utf-8") as lines:
        for query, document, gain in list(csv.reader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))[1:]:
            if int(gain) > 0:
                gold[query].add(document)
    judged = [row | {"gold": gold[row["_id"]]} for row in _rows(folder, "queries") if row["_id"] in gold]
    return sorted(judged, key=lambda row: hashlib.sha256(row["_id"].encode()).digest())[:limit]


def _rows(folder: str | Path, name: str) -> list[dict[str, Any]]:
    path = next(Path(folder).glob(f"{name}.jsonl*"))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines if line.strip()]
