"""The documents of a BEIR-style folder."""

import gzip
import json
from pathlib import Path

from openbook import Document


def read_corpus(folder: str) -> list[Document]:
    path = next(Path(folder).glob("corpus.jsonl*"))
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return [Document(row["_id"], row["text"], row.get("title", "")) for row in map(json.loads, lines)]
