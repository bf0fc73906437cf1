"""Words, stems and codes."""

import math
import re
import unicodedata
from functools import cache
from itertools import pairwise

import tantivy

_SURROGATE = re.compile("[\ud800-\udfff]")
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af]+")
_DASHES = re.compile("[\u2010-\u2015\u2212]")
_COMPOUND = re.compile(r"(?<!\w)\w+(?:[-./:#@]\w+)*(?:\+\+|#)?")
_MARK_OF_A_CODE = re.compile(r"_|\d[-./:]\d+[-./:]\d|[^\W\d][-./:#]?\d|\d[-./:]?[^\W\d]|\w\w[.@]\w\w|[+#]$")
_QUANTITY = re.compile(r"[\d.:]+(?:st|nd|rd|th|s|am|pm|k|-?[a-z]{3,})")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|neither|nor|none|nobody|without)\b|n['’]t\b", re.IGNORECASE)
_NAME = re.compile(r"(?<=[^\s.!?:;] )[A-ZÀ-Þ]\w+")
_STROKED = str.maketrans("øłđħı", "oldhi")  # Unicode does not take these apart
WORD = re.compile(r"[^\W_]+")

ENGLISH = "english"
STEMMED_LANGUAGES = {
    "ar": "arabic",
    "da": "danish",
    "de": "german",
    "el": "greek",
    "es": "spanish",
    "fi": "finnish",
    "fr": "french",
    "hu": "hungarian",
    "it": "italian",
    "nl": "dutch",
    "nn": "norwegian",
    "no": "norwegian",
    "pt": "portuguese",
    "ro": "romanian",
    "ru": "russian",
    "sv": "swedish",
    "ta": "tamil",
    "tr": "turkish",
}
"""The other languages that tantivy has a stemmer for, by their ISO 639-1 codes."""
_WITH_STEMMERS = frozenset(STEMMED_LANGUAGES.values())
_WITH_STOP_WORDS = _WITH_STEMMERS - {"arabic", "greek", "romanian", "tamil", "turkish"}
STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could d did do does doing for from had has have
    having he her his how i if in into is it its ll m many may me much must my of on or our re s shall she should so
    t than that the their them then there these they this those to us ve was we were what when where which who whom
    whose why will with would you your""".split()  # noqa: SIM905
)


def well_formed(text: str) -> str:
    """Replaces lone surrogates, which native libraries refuse. Offsets stay the same."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def folded(text: str) -> str:
    """The text without case and accents, for comparing names."""
    if text.isascii():
        return text.lower()
    letters = unicodedata.normalize("NFKD", text.casefold()).translate(_STROKED)
    return "".join(letter for letter in letters if not unicodedata.combining(letter))


def has_words(text: str, words: str) -> bool:
    """Whether a text holds each of these words or parts of words, in any order, whatever their case and accents."""
    text = folded(text)
    return all(word in text for word in folded(words).split())


def _analyze(text: str, language: str, *, drops_stop_words: bool = False) -> list[str]:
    if language == "turkish":
        text = text.replace("İ", "i")  # lowering it would leave a loose dot in the word
    return _analyzer(language, drops_stop_words=drops_stop_words).analyze(text)


@cache
def _analyzer(language: str, *, drops_stop_words: bool = False) -> tantivy.TextAnalyzer:
    """Builds the chain that turns a language's words into stems. One with no stemmer is treated as English."""
    filters = tantivy.Filter
    steps = [filters.remove_long(100), filters.lowercase()]
    if drops_stop_words and language in _WITH_STOP_WORDS:
        steps.append(filters.stopword(language))
    if language in _WITH_STEMMERS:
        steps += [filters.stemmer(language), filters.ascii_fold()]  # their stemmers need the accents
    else:
        steps += [filters.ascii_fold(), filters.stemmer(ENGLISH)]
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
    for step in steps:
        builder = builder.filter(step)
    return builder.build()


def searchable(text: str) -> str:
    """Readies text for the analyzer: in one Unicode form, with scripts that have no spaces cut into bigrams."""
    if text.isascii():
        return text
    return UNSPACED.sub(_bigrams, unicodedata.normalize("NFKC", well_formed(text)).replace("\u00ad", ""))


def _bigrams(run: re.Match[str]) -> str:
    """Cuts a run of letters into overlapping pairs. A Han character is often a word, so it also stands alone."""
    letters = run[0]
    pairs = [first + second for first, second in pairwise(letters)]
    singles = [letter for letter in letters if "\u3400" <= letter <= "\u9fff" or len(letters) == 1]
    return f" {' '.join(pairs + singles)} "


def stems(text: str, language: str = ENGLISH) -> list[str]:
    """Returns the stem of every word, in order. Stored keyword indexes depend on these."""
    return _analyze(searchable(text), language)


def content_stems(text: str, language: str = ENGLISH) -> list[str]:
    """Returns the stems of the words that carry meaning, each once, or of all words if none does."""
    words = WORD.findall(searchable(text)) if language == ENGLISH else searchable(text).split()
    if language not in _WITH_STEMMERS:
        has_case = not text.isupper()
        words = [word for word in words if word.lower() not in STOP_WORDS or (has_case and _is_acronym(word))]
    found = _analyze(" ".join(words), language, drops_stop_words=True)
    return list(dict.fromkeys(found or stems(text, language)))


def _is_acronym(word: str) -> bool:
    """Tells "IT" and "US", which carry meaning, from "it" and "us"."""
    return word.isupper() and len(word) > 1


def codes(text: str) -> list[str]:
    """Finds identifiers such as DEC-0054, max_retry_count and v2.3.1, in lower case, each once."""
    if not text.isascii():
        text = _DASHES.sub("-", UNSPACED.sub(" ", well_formed(text)))
    unusual = " ".join([word for word in text.split() if not word.isalpha()])  # spares the pattern most words
    found = []
    for compound in _COMPOUND.findall(unusual):
        if compound.isalpha() or len(compound) >= 100:
            continue
        code = compound.strip("_").lower()
        if _MARK_OF_A_CODE.search(code) and not _QUANTITY.fullmatch(code):
            found.append(code)
    return list(dict.fromkeys(found))


def estimate_tokens(text: str) -> int:
    """Estimates a count of tokens without a tokenizer. It errs on the high side for prose in any script."""
    return math.ceil(len(well_formed(text).encode()) / 3)


def is_negated(text: str) -> bool:
    """Whether an English text has a word such as "not", "never" or "without"."""
    return _NEGATION.search(text) is not None


def names(text: str) -> set[str]:
    """Returns the stems of the capitalised words that don't open a sentence or a label."""
    return set(stems(" ".join(word for word in _NAME.findall(text) if word.lower() not in STOP_WORDS)))
