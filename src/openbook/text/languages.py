"""Which language a text is in, as far as stemming and the choice of models need to know."""

import re
from functools import cache

import tantivy

from openbook.text.words import ENGLISH, STOP_WORDS, UNSPACED, WITH_STOP_WORDS, WORD, well_formed

SAMPLE_CHARS = 1500
NO_SPACES, UNKNOWN = "a script without spaces", "another script"
_SCRIPTS = {
    NO_SPACES: UNSPACED,
    "russian": re.compile("[\u0400-\u04ff]+"),
    "greek": re.compile("[\u0370-\u03ff]+"),
    "arabic": re.compile("[\u0600-\u06ff]+"),
    "tamil": re.compile("[\u0b80-\u0bff]+"),
    UNKNOWN: re.compile("[\u0530-\u05ff\u0900-\u0b7f\u0c00-\u0dff\u10a0-\u137f]+"),
}
_PLAINLY_ENGLISH, _TELLING = 0.25, 0.18  # shares of stop words


def language_of(text: str) -> str:
    """By script, and among those in Latin letters by their stop words. In doubt it is English."""
    sample = well_formed(text[:SAMPLE_CHARS]).lower()
    if not sample.isascii():
        letters = sum(map(str.isalpha, sample))
        for language, script in _SCRIPTS.items():
            if sum(map(len, script.findall(sample))) > 0.3 * letters:
                return language
    words = [word for word in WORD.findall(sample) if len(word) > 1 and word.isalpha()]
    english = sum(word in STOP_WORDS for word in words)
    if english >= _PLAINLY_ENGLISH * len(words):
        return ENGLISH
    joined = " ".join(words)
    count, language = max(
        (len(words) - len(_without_stop_words(other).analyze(joined)), other) for other in WITH_STOP_WORDS
    )
    return language if count >= max(2, 1.5 * english, _TELLING * len(words)) else ENGLISH


@cache
def _without_stop_words(language: str) -> tantivy.TextAnalyzer:
    return tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace()).filter(tantivy.Filter.stopword(language)).build()
