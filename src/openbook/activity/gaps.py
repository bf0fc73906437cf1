"""Groups the questions that went unanswered by their meaning, so that an admin knows what to write next."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from openbook.core.activity import Unanswered, timestamp
from openbook.core.protocols import Embedder, Store
from openbook.core.records import Vectors
from openbook.text.words import WORD, content_stems, folded

_MOST_QUESTIONS = 5000
_SAME_SUBJECT = 0.4
"""How far from "unrelated" to "the same" two questions must be. A group shows each wording, so a stray one is seen."""
_UNRELATED = ("Where do I leave my bicycle?", "How is overtime paid?", "Can I print in colour?", "Who audits us?")
_MOST_WORDS = 0.55
_STEM_BUCKETS = 2048


@dataclass(frozen=True)
class Wording:
    question: str
    count: int


@dataclass(frozen=True)
class Gap:
    """Unanswered questions about one subject."""

    question: str
    """The wording that was asked most."""
    count: int
    last_asked: str
    """Only the day, since a time could be matched with a sign-in."""
    wordings: list[Wording]
    ids: list[str]


def find_gaps(store: Store, embedder: Embedder, keep_days: float) -> list[Gap]:
    """The gaps among the newest unanswered questions, the one that was asked most first."""
    with store.activity() as activity:
        questions = activity.unanswered(timestamp(days=-keep_days), _MOST_QUESTIONS)
    by_wording = defaultdict(list)
    for question in reversed(questions):
        by_wording[tuple(WORD.findall(folded(question.question)))].append(question)
    repeats = sorted(by_wording.values(), key=len, reverse=True)
    if not repeats:
        return []
    firsts = [same[0] for same in repeats]
    if embedder.space.dimension:
        groups = _clusters(_embedded(store, embedder, firsts), _threshold(embedder))
    else:
        groups = _clusters(_bags_of_stems(firsts), _MOST_WORDS)
    gaps = [_gap([repeats[index] for index in group]) for group in groups]
    return sorted(gaps, key=lambda gap: (gap.count, gap.last_asked), reverse=True)


def _gap(repeats: list[list[Unanswered]]) -> Gap:
    questions = [question for same in repeats for question in same]
    return Gap(
        question=repeats[0][0].question,
        count=len(questions),
        last_asked=max(question.asked for question in questions)[:10],
        wordings=[Wording(same[0].question, len(same)) for same in repeats],
        ids=[question.id for question in questions],
    )


def _clusters(vectors: Vectors, threshold: float) -> list[list[int]]:
    """Put each vector with the group whose members are nearest on average, or else start a new one."""
    groups: list[list[int]] = []
    means = np.zeros_like(vectors)
    for index, vector in enumerate(vectors):
        cosines = means[: len(groups)] @ vector
        if groups and cosines.max() >= threshold:
            nearest = int(cosines.argmax())
        else:
            nearest = len(groups)
            groups.append([])
        groups[nearest].append(index)
        means[nearest] += (vector - means[nearest]) / len(groups[nearest])
    return groups


def _threshold(embedder: Embedder) -> float:
    """The cosine that counts as one subject. Unrelated questions get 0.1 from some embedders and 0.8 from others."""
    vectors = [embedder.embed_query(question) for question in _UNRELATED]
    unrelated = float(np.mean([first @ second for first, second in combinations(vectors, 2)]))
    return unrelated + _SAME_SUBJECT * (1 - unrelated)


def _embedded(store: Store, embedder: Embedder, questions: list[Unanswered]) -> Vectors:
    """The questions' vectors. Each is stored behind a mark of its space, since `reindex` may change the embedder."""
    mark = hashlib.sha256(repr(embedder.space).encode()).digest()[:8]
    stored = {question.id: question.vector for question in questions if question.vector and question.vector[:8] == mark}
    new = {
        question.id: mark + embedder.embed_query(question.question).astype("<f2").tobytes()
        for question in questions
        if question.id not in stored
    }
    if new:
        with store.activity(writes=True) as activity:
            activity.put_question_vectors(new)
    stored |= new
    return np.array([np.frombuffer(stored[question.id], "<f2", offset=8) for question in questions], np.float32)


def _bags_of_stems(questions: list[Unanswered]) -> Vectors:
    """Vectors of the questions' words, for a knowledge base with no embedder."""
    vectors = np.zeros((len(questions), _STEM_BUCKETS), np.float32)
    buckets: dict[str, int] = {}
    for vector, question in zip(vectors, questions, strict=True):
        for stem in content_stems(question.question):
            vector[buckets.setdefault(stem, len(buckets) % _STEM_BUCKETS)] = 1
        vector /= np.linalg.norm(vector) or 1
    return vectors
