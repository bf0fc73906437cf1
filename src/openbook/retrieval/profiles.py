"""A document's name and opening, which show its pattern and what it is about."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache

from openbook.core.protocols import Snapshot
from openbook.core.records import Hit
from openbook.retrieval.dates import date_of
from openbook.text.dates import date_terms, dates_in, without_dates
from openbook.text.english.search import REFERENCE_NUMBER
from openbook.text.paths import file_stem
from openbook.text.prose import label_of
from openbook.text.words import STOP_WORDS, codes, content_stems, names, stems

_OPENING_CHARS = 1000
_ALIKE, _ALIKE_UNDER_ONE_TITLE = 0.6, 0.35  # Jaccard indexes of two openings' words
_REMEMBERED = 512  # documents. The same ones come up for many questions
_FIELD_LINE = re.compile(r"^(?!#)(.{1,70}[^.!?\n])$", re.MULTILINE)  # "Dear Ann Lee," or "Client: Acme Ltd"
_HEADING = re.compile(r"^#.*", re.MULTILINE)
_NUMBERED = re.compile(r"([^\W\d_]+)[ #-]*0*(\d+)")


@dataclass
class Profile:
    hit: Hit
    snapshot: Snapshot

    @cached_property
    def name(self) -> str:
        return label_of(self.hit.doc_id, self.hit.title, "")

    @cached_property
    def opening(self) -> str:
        return self.snapshot.text(self.hit.doc_id, 0, _OPENING_CHARS)

    @cached_property
    def words(self) -> frozenset[str]:
        return _words(self.opening)

    @cached_property
    def pattern(self) -> str:
        return re.sub(r"\d+", "0", self.hit.title)

    def is_like(self, other: "Profile") -> bool:
        has_one_title = bool(self.pattern) and self.pattern == other.pattern
        if has_one_title and not any(map(str.isalpha, self.pattern)):  # notes that are named by their day
            return True
        shared = len(self.words & other.words)
        likeness = shared / max(1, len(self.words) + len(other.words) - shared)
        return likeness >= (_ALIKE_UNDER_ONE_TITLE if has_one_title else _ALIKE)

    def identifiers(self, *, is_one_of_many: bool) -> frozenset[str]:
        """The terms that may tell it from the others."""
        date = date_of(self.hit, self.snapshot)
        return _identifiers(self.hit.doc_id, self.name, self.opening, date, is_one_of_many=is_one_of_many)


def naming_terms(text: str) -> set[str]:
    """The stems, but for dates. A short number counts only with the word before it, as in "flat 7"."""
    text = without_dates(text)
    numbered = {f"{''.join(stems(word))} {number}" for word, number in _NUMBERED.findall(text)}
    return numbered | {stem for stem in content_stems(text) if not stem.isdigit() or len(stem) > 2}


@lru_cache(_REMEMBERED)
def _words(opening: str) -> frozenset[str]:
    return frozenset(filter(str.isalpha, stems(opening))) - STOP_WORDS


@lru_cache(_REMEMBERED)
def _identifiers(doc_id: str, name: str, opening: str, date: str | None, *, is_one_of_many: bool) -> frozenset[str]:
    """A figure, or a name in a sentence, may be just what changed between two versions.

    A question that has it must not get the old one, so figures never count, and such names only where versions are
    unlikely.
    """
    fields = _FIELD_LINE.findall(opening.replace("*", "").replace(":", " is"))
    references = [*REFERENCE_NUMBER.findall(opening), *codes(without_dates(opening)), file_stem(doc_id)]
    found = naming_terms(name) | naming_terms(" ".join(references)) | names("\n".join(fields))
    if is_one_of_many or not date:
        found |= names(_HEADING.sub("", opening))
    for day in [date or "", *(day for _, _, day in dates_in(name))]:
        found.update(date_terms(day) if is_one_of_many or day != date or day in name else [day])
    return frozenset(found)
