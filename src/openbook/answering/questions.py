"""What kind of answer a question calls for."""

import re
from enum import StrEnum

from openbook.text.words import STOP_WORDS, WORD

_CLAUSE = r"(?:^|[,.;:?!-]\s+)"
_HOW_TO = re.compile(
    r"\bhow (?:to|(?:do|can|should|would|could) (?:i|we|you|one|employees|staff)|does (?:one|an employee))\b"
    r"|\bwhat (?:(?:do|should|must) (?:i|we) (?:need to |have to )?do|to do)\b"
    r"|^(?:\S+ ){0,4}(?:steps|instructions|procedure|process) (?:to|for)\b"
    r"|^(?:\S+ ){0,6}(?:steps|procedure|process)\W*$|\bwhat steps\b"
)
_YES_NO = re.compile(
    rf"{_CLAUSE}(?:am|are|is|was|were|can|could|do|does|did|has|have|may|must|shall|should|will|would)(?:n['’]?t)? "
)
_ASKING_WORD = re.compile(r"\b(?:what|whats|when|where|which|who|whom|whose|why|how)\b")
_POLITE_OPENING = re.compile(r"^(?:(?:can|could|would) you )?(?:please )?(?:tell me|explain|describe)(?: about)? ")
_SUMMARY = re.compile(
    r"(?:(?:can|could|would) you )?(?:please )?(?:summari[sz]e|sum up|tl;?dr(?: of)?"
    r"|(?:(?:give|write)(?: me)? )?(?:an? )?(?:short |brief |quick )?(?:summary|overview) of)[:\s]+(.+?)[\s.?!]*",
    re.IGNORECASE | re.DOTALL,
)
_LONGEST_TOPIC = 7


class Kind(StrEnum):
    FACT = "fact"
    YES_NO = "yes_no"
    HOW_TO = "how_to"
    TOPIC = "topic"


def kind_of(question: str) -> Kind:
    plain = _POLITE_OPENING.sub("", " ".join(question.lower().split()))
    if _HOW_TO.search(plain):
        return Kind.HOW_TO
    asking, yes_no = _ASKING_WORD.search(plain), _YES_NO.search(plain)
    if yes_no and (not asking or yes_no.start() == 0):
        return Kind.YES_NO
    is_short = len([word for word in WORD.findall(plain) if word not in STOP_WORDS]) <= _LONGEST_TOPIC
    return Kind.TOPIC if is_short and not asking else Kind.FACT


def subject_to_summarise(question: str) -> str | None:
    asked = _SUMMARY.fullmatch(question)
    return asked[1] if asked else None


def well_put(question: str) -> str:
    """Capitals and a question mark, as in the questions that a cased reader was trained on."""
    question = re.sub(r"\bi\b(?![.-]\w)", "I", " ".join(question.split()))
    return question[0].upper() + question[1:] + ("" if question.endswith(("?", "？")) else "?")
