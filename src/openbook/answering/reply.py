"""An LLM's reply as whole sentences, each handed on as soon as the next one starts."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from openbook.answering.markers import MARKER, numbers_in
from openbook.text.sentences import sentences

_UNFINISHED_MARKER = re.compile(r"[\[【][^\]】\n]{0,40}$")
_SPACED_MARKERS = re.compile(rf"\s?{MARKER.pattern}(?:[,\s]{{0,2}}{MARKER.pattern})*")
_DECLINING = re.compile(
    r"\bI (?:do not|don['’]?t|cannot|can['’]t|could not|couldn['’]t) (?:know|answer|find|say|tell|determine)\b"
    r"|\bI(?: do not| don['’]t) have (?:enough |any |that |the |this )?information\b"
    r"|\bI(?:['’]m| am) (?:not sure|unable)\b"
    r"|\b(?:passages?|documents?|context|sources?)(?: provided| given)? (?:do|does)(?: not|n['’]t) "
    r"(?:say|answer|mention|contain|provide|specify|state|include|cover|address)\b"
    r"|\b(?:no|not enough) information (?:in|about|on|regarding|to answer)\b|^\W*unable to answer\b",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Sentence:
    text: str
    """Without its markers."""
    cited: list[int]
    space_after: str

    @property
    def is_declining(self) -> bool:
        return _DECLINING.search(self.text) is not None


def sentences_of(pieces: Iterable[str]) -> Iterator[Sentence]:
    buffer = ""
    for piece in pieces:
        buffer += piece
        *finished, _ = _split(_UNFINISHED_MARKER.sub("", buffer)) or [""]
        yield from map(_sentence, finished)
        buffer = buffer[sum(map(len, finished)) :]
    yield from map(_sentence, _split(buffer))


def _split(text: str) -> list[str]:
    """Parts that add up to the text. A marker after a full stop stays with the sentence before it."""
    masked = MARKER.sub(lambda marker: " " * len(marker[0]), text)
    starts = [start for line in re.finditer(r"[^\n]+", masked) for start, _ in sentences(masked, *line.span())]
    cuts = [0, *starts[1:]]
    return [text[start:end] for start, end in zip(cuts, [*cuts[1:], len(text)], strict=True)] if starts else []


def _sentence(part: str) -> Sentence:
    return Sentence(_SPACED_MARKERS.sub("", part).strip(), numbers_in(part), part[len(part.rstrip()) :])
