"""BM25 over tantivy."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import compress
from pathlib import Path

import tantivy
from tantivy import FieldType, Occur, Order, Query

from openbook.core.records import EVERYTHING, Hit
from openbook.stores.sql.log import Changes, ChunkRef, Log, Position
from openbook.stores.sql.snapshot import SqlSnapshot
from openbook.stores.sql.visible import Visible
from openbook.text.abbreviations import abbreviations_in, phrase_term, phrase_terms
from openbook.text.languages import SAMPLE_CHARS, language_of
from openbook.text.notation import notation_terms
from openbook.text.paths import file_stem
from openbook.text.prose import label_of
from openbook.text.words import codes, content_stems, stems

_OPENING_CHARS = 500
_REFS_AT_A_TIME = 200_000
_LEAST_HEAP = 15_000_000  # tantivy's bound. It takes its share up front, so a small change gets no more
_BOOKMARK = 0  # the chunk id of the record that holds the index's position in the log, and so commits with it


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ChunkRef._fields:
        builder.add_integer_field(name, indexed=True, fast=True)
    for name in Position._fields:
        builder.add_integer_field(name, stored=True)
    # These are stemmed before they come here, each in its document's language.
    for name in ("text", "codes", "name", "opening", "defines"):
        builder.add_text_field(name, tokenizer_name="whitespace", index_option="freq")
    builder.add_text_field("language", tokenizer_name="raw", index_option="basic")
    return builder.build()


@contextmanager
def _translate_panics() -> Iterator[None]:
    """Turn a Rust panic, which is no `Exception`, into a `ValueError`. A damaged file can make tantivy panic."""
    try:
        yield
    except BaseException as error:
        if type(error).__name__ == "PanicException":
            raise ValueError(str(error)) from error
        raise


def _any(queries: list[Query]) -> Query:
    return Query.boolean_query([(Occur.Should, query) for query in queries])


class KeywordIndex:
    """The index in a folder, as it was when this was opened."""

    target = "keywords"
    layout = 3

    def __init__(self, folder: Path) -> None:
        with _translate_panics():
            self._index = tantivy.Index.open(str(folder))
            self._index.config_reader(reload_policy="manual")
            self._schema, self._searcher = self._index.schema, self._index.searcher()
            found = [self._searcher.doc(address) for _, address in self._searcher.search(self._bookmark(), 1).hits]
            self._languages = [language for language, _ in self._searcher.terms_with_prefix("language", "")]
        self.position = Position(found[0]["seq"][0], found[0]["stamp"][0]) if found else Position()

    @staticmethod
    def create(folder: Path) -> None:
        tantivy.Index(_schema(), str(folder))

    def apply(self, changes: Changes, snapshot: SqlSnapshot) -> None:
        """Commit a batch of the log, together with the position that it ends at."""
        refs = {ref.chunk: ref for ref in changes.added}
        with _translate_panics():
            writer = self._index.writer(heap_size=_LEAST_HEAP + 7000 * len(refs), num_threads=1)
            try:
                writer.delete_documents_by_query(self._any_of("chunk", [_BOOKMARK, *changes.dropped]))
                hits = snapshot.hits(list(refs), EVERYTHING)
                doc_ids = {hit.doc_id for hit in hits}
                openings = {doc_id: snapshot.text(doc_id, 0, SAMPLE_CHARS) for doc_id in doc_ids}
                languages = {doc_id: language_of(opening) for doc_id, opening in openings.items()}
                for hit in hits:
                    writer.add_document(
                        self._chunk_document(hit, refs[hit.id], openings[hit.doc_id], languages[hit.doc_id])
                    )
                writer.add_document(self._document({"chunk": _BOOKMARK, **changes.position._asdict()}))
                writer.commit()
            finally:
                writer.wait_merging_threads()

    def search(self, text: str, visible: Visible, limit: int) -> dict[int, float]:
        """Score chunks by BM25. The text is stemmed for each language that the index holds."""
        return self._best(_any([self._query(text, language) for language in self._languages]), visible, limit)

    def search_names(self, name: str, visible: Visible, limit: int) -> dict[int, float]:
        """The first chunks of the documents whose title, path or opening has every word. The first two count most."""

        def has(field: str, stem: str, score: float) -> Query:
            return Query.const_score_query(Query.term_query(self._schema, field, stem, "basic"), score)

        words = [_any([has("name", stem, 2.0), has("opening", stem, 0.1)]) for stem in content_stems(name)]
        return self._best(Query.boolean_query([(Occur.Must, word) for word in words]), visible, limit)

    def search_definitions(self, text: str, visible: Visible, limit: int) -> dict[int, float]:
        """The chunks that define an abbreviation, up to `limit` for each short or long form in the text."""
        with _translate_panics():
            defined = [term for term in phrase_terms(text) if self._searcher.doc_freq("defines", term)]
        found: dict[int, float] = {}
        for term in defined:
            found |= self._best(Query.term_query(self._schema, "defines", term, "basic"), visible, limit)
        return found

    def idf(self, stems: Sequence[str]) -> dict[str, float]:
        """BM25's inverse document frequency (Robertson and Zaragoza 2009). Dropped chunks count until a merge."""
        with _translate_panics():
            counts = {stem: self._searcher.doc_freq("text", stem) for stem in stems}
        return {
            stem: math.log(1 + (max(0, self._searcher.num_docs - n) + 0.5) / (n + 0.5)) for stem, n in counts.items()
        }

    def _best(self, query: Query, visible: Visible, limit: int) -> dict[int, float]:
        """Under a broad filter, sifting more results costs less than sending tantivy the list, and finds the same."""
        with _translate_panics():
            for wider in visible.wider_limits(limit):
                hits = self._searcher.search(query, wider, count=False).hits
                is_visible = visible.admits(self._column(visible.field, [address for _, address in hits]))
                if is_visible.sum() >= limit or len(hits) < wider:
                    return self._by_chunk(list(compress(hits, is_visible))[:limit])
            for field, allowed in visible.filters():
                query = query.and_must_match(Query.const_score_query(self._any_of(field, allowed), 0.0))
            return self._by_chunk(self._searcher.search(query, limit, count=False).hits)

    def _by_chunk(self, hits: list[tuple[float, tantivy.DocAddress]]) -> dict[int, float]:
        chunks = self._column("chunk", [address for _, address in hits])
        return dict(zip(chunks, (score for score, _ in hits), strict=True))

    def matches(self, log: Log, snapshot: SqlSnapshot) -> bool:
        """Whether the index holds exactly the chunks that it should."""
        with _translate_panics():
            return log.matches(self._refs())

    def _refs(self) -> Iterator[tuple[int, ...]]:
        """Every chunk's `ChunkRef`, in order of id."""
        last = _BOOKMARK
        while True:
            later = Query.range_query(self._schema, "chunk", FieldType.Integer, last + 1, 2**63 - 1)
            hits = self._searcher.search(later, _REFS_AT_A_TIME, False, "chunk", order=Order.Asc).hits
            if not hits:
                return
            columns = [self._column(name, [address for _, address in hits]) for name in ChunkRef._fields]
            yield from zip(*columns, strict=True)
            last = columns[0][-1]

    def _query(self, text: str, language: str) -> Query:
        words = dict.fromkeys([*content_stems(text, language), *notation_terms(text, is_query=True)])
        terms = [("text", word) for word in words] + [("codes", code) for code in codes(text)]
        query = _any([Query.term_query(self._schema, field, term, "freq") for field, term in terms])
        if len(self._languages) == 1:
            return query
        return query.and_must_match(
            Query.const_score_query(Query.term_query(self._schema, "language", language, "basic"), 0.0)
        )

    def _chunk_document(self, hit: Hit, ref: ChunkRef, opening: str, language: str) -> tantivy.Document:
        text = "\n".join((label_of(hit.doc_id, hit.title, hit.chunk.heading), hit.chunk.table_header, hit.text))
        if (number := file_stem(hit.doc_id)).isdigit():  # noise to a model, but 1001.pdf is found by its number
            text += f"\n{number}"
        words = {
            "text": stems(text, language) + notation_terms(text),
            "codes": codes(text),
            "defines": [phrase_term(form) for abbreviation in abbreviations_in(hit.text) for form in abbreviation],
            "language": [language],
        }
        if hit.ordinal == 0:
            name = re.sub(r"(?<=[a-z])(?=[A-Z\d])", " ", f"{hit.title} {hit.doc_id}")  # AcmeContract2022.pdf
            words |= {"name": stems(f"{name} {hit.title} {hit.doc_id}"), "opening": stems(opening[:_OPENING_CHARS])}
        return self._document({**ref._asdict(), **{field: " ".join(found) for field, found in words.items()}})

    def _document(self, fields: dict[str, int | str]) -> tantivy.Document:
        return tantivy.Document.from_dict(fields, self._schema)

    def _column(self, name: str, addresses: list[tantivy.DocAddress]) -> list[int]:
        return [int(value or 0) for value in self._searcher.fast_field_values(name, addresses)]

    def _any_of(self, field: str, values: list[int]) -> Query:
        return Query.term_set_query(self._schema, field, values)

    def _bookmark(self) -> Query:
        return self._any_of("chunk", [_BOOKMARK])
