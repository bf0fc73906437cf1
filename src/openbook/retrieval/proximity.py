"""Term proximity: how closely a chunk keeps the query's words together, which BM25 does not see."""

from collections.abc import Mapping
from itertools import chain, pairwise

from openbook.core.records import Hit
from openbook.retrieval.stemming import label_stems, stemmed_text
from openbook.text.words import stems

_SENTENCE, _TWO_SENTENCES, _PHRASES = 0.375, 0.375, 0.25


class Proximity:
    """Scores chunks from 0 to 1. Each word of the query counts by its idf."""

    def __init__(self, query: str, idf: Mapping[str, float], language: str) -> None:
        self._idf, self._language, self._terms = idf, language, frozenset(idf)
        self._shares: dict[frozenset[str], float] = {}
        self._phrases = {
            pair: 0.5 + min(idf.get(stem, 0) for stem in pair)
            for pair in pairwise(stems(query, language))
            if not idf.keys().isdisjoint(pair)
        }

    def score(self, hit: Hit) -> float:
        sentences = stemmed_text(hit, self._language).sentences
        found = [self._terms.intersection(sentence) for sentence in sentences]
        lead = self._terms & label_stems(hit, self._language)
        having = (sentence for sentence, words in zip(sentences, found, strict=True) if words)
        phrases = self._phrases.keys() & chain.from_iterable(map(pairwise, having))
        return (
            _SENTENCE * max(self._share(words | lead) for words in found)
            + _TWO_SENTENCES * max(self._share(one | other) for one, other in pairwise([*found, found[-1]]))
            + _PHRASES * sum(self._phrases[pair] for pair in sorted(phrases)) / (sum(self._phrases.values()) or 1)
        )

    def _share(self, words: frozenset[str]) -> float:
        if words not in self._shares:
            self._shares[words] = sum(self._idf[word] for word in sorted(words)) / (sum(self._idf.values()) or 1)
        return self._shares[words]
