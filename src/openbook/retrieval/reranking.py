"""Blends the reranker's scores into a ranking, and spares a local reranker the text that would change nothing."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from openbook.core.odds import sigmoid
from openbook.core.protocols import Reranker, is_local
from openbook.core.records import Hit
from openbook.retrieval.assembly import count_runs
from openbook.retrieval.candidates import Candidate, best_first, label
from openbook.retrieval.scoring import min_max
from openbook.retrieval.windows import best_window
from openbook.text.prose import Prose

_LEAST_SPREAD_OF_LOGITS = 12.0  # scores a hair apart say little, and would otherwise be scaled to 1 and 0
_WINDOW_CHARS = 450
_FIRST_ROUND_SHARE = 3 / 8
_SAFE_LEAD = 2.5  # in log-odds: by how much the next chunk would have to beat the leader, to overtake it


@dataclass(frozen=True)
class Reranking:
    """The reranker's work for one query."""

    reranker: Reranker
    weight: float
    query: str
    language: str
    idf: Mapping[str, float]

    def of_all(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        return self._blended(candidates, self._logits(candidates))

    def in_rounds(self, candidates: Sequence[Candidate], k: int) -> list[Candidate]:
        """Rerank the first few, and more until they make k passages and the best one's lead is safe."""
        if not is_local(self.reranker):
            return self.of_all(candidates)
        logits = self._logits(candidates[: max(k + 1, math.ceil(_FIRST_ROUND_SHARE * len(candidates)))])
        while True:
            done, waiting = candidates[: len(logits)], candidates[len(logits) :]
            ranked = self._blended(done, logits)
            leader = next(candidate for candidate in done if candidate.hit is ranked[0].hit)
            rivals = sum(not self._is_safe(leader, candidate) for candidate in waiting)
            if not waiting or (count_runs(done) >= k and not rivals):
                return ranked
            logits += self._logits(waiting[: max(2, rivals + rivals % 2)])  # in pairs, which keep two cores busy

    def _is_safe(self, leader: Candidate, rival: Candidate) -> bool:
        return (1 - self.weight) * (leader.score - rival.score) >= self.weight * _SAFE_LEAD / _LEAST_SPREAD_OF_LOGITS

    def _logits(self, candidates: Sequence[Candidate]) -> list[float]:
        return list(self.reranker.score(self.query, [self._text(candidate.hit) for candidate in candidates]))

    def _text(self, hit: Hit) -> str:
        lead = label(hit)
        prose = Prose(hit.text, lead=lead, table_header=hit.chunk.table_header).text
        if not is_local(self.reranker):
            return prose
        body = prose.removeprefix(f"{lead}: ")
        return prose.removesuffix(body) + best_window(body, self.idf, self.language, _WINDOW_CHARS)

    def _blended(self, candidates: Sequence[Candidate], logits: Sequence[float]) -> list[Candidate]:
        """Either score alone ranks worse."""
        scaled, weight = min_max(dict(enumerate(logits)), _LEAST_SPREAD_OF_LOGITS), self.weight
        return best_first(
            replace(candidate, score=(1 - weight) * candidate.score + weight * scaled[n], relevance=sigmoid(logits[n]))
            for n, candidate in enumerate(candidates)
        )
