"""Which hits are shown and in what order, and the fusions that can replace the default. Pure."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import count
from typing import NamedTuple

import numpy as np

from ..models.calibration import Vectors
from ..store.candidates import Candidate
from .matches import Column, Matches


class Thresholds(NamedTuple):
    """What a hit needs by default."""

    answered: float  # No hit of a kind is shown unless one of them is this likely to answer,
    share: float  # and then each with this share of the best confidence.


MEMORY_THRESHOLDS, TURN_THRESHOLDS = Thresholds(0.28, 0.025), Thresholds(0.24, 0.004)

RRF_K = 60  # Cormack et al. 2009; keeps one list's top hit from dominating.
VECTOR_WEIGHT = 0.7

# Where two texts begin to repeat each other, and where they are copies.
_ALIKE_WORDS, _SAME_WORDS = 0.5, 0.9
_ALIKE_MEANING, _SAME_MEANING = 0.75, 0.95
_MOSTLY = 0.5  # Of the way from the one to the other.
_COMPARED = 12
_COPY_DISCOUNT = 0.99
# Scores this close are a tie. Equal turns differ by their context, which is evidence.
_TIED_MEMORIES, _TIED_TURNS = 1.5, 0.5
# In the top ranks, a hit's score is multiplied by this for each earlier hit of its session.
_SAME_SESSION, _TOP_RANKS = 0.6, 3


class Ranked(NamedTuple):
    candidate: Candidate
    answered: float  # The chance that any memory, or for a turn any turn, has the answer.
    confidence: float
    relevance: float  # What it is ordered by: the confidence, unless another fusion was chosen.
    strength: float = 0  # See `Matches`. Infinite for a reference, which is no chance match.
    exact: bool = False  # Whether it has the very token that the query asks for.
    vector: Vectors | None = None
    referred: bool = False  # Whether the query refers to it by a hash, an error or a path.

    @property
    def session(self) -> str:
        """A memory stands alone, and so does a reference, which its explanation must follow."""
        alone = self.referred or not self.candidate.captured
        return (not alone and self.candidate.session) or str(self.candidate.record)

    @property
    def thresholds(self) -> Thresholds:
        return TURN_THRESHOLDS if self.candidate.captured else MEMORY_THRESHOLDS

    def scaled(self, factor: float) -> "Ranked":
        return self._replace(confidence=self.confidence * factor, relevance=self.relevance * factor)


def fused(fusion: str, matches: Matches) -> Column:
    """Scores from 0 to 1 by a textbook method, from BM25 and raw cosines alone."""
    bm25, cosine = matches.bm25, matches.cosine
    if fusion == "rrf":
        lists = [(scores > 0) / (RRF_K + _ranks(scores)) for scores in (bm25, cosine)]
        return np.asarray((lists[0] + lists[1]) * (RRF_K + 1) / 2)
    weight = {"weighted": VECTOR_WEIGHT, "vectors": 1, "bm25": 0}[fusion]
    return np.asarray(weight * _scaled(cosine) + (1 - weight) * _scaled(bm25))


def originals(matches: Matches) -> Column:
    """For each row, the first of which it is a copy, or itself. Only the best are compared."""
    rows = np.arange(len(matches))
    copies = _repetition_among(matches, rows[:_COMPARED]) > _MOSTLY
    rows[:_COMPARED] = (copies | np.eye(len(copies), dtype=bool)).argmax(axis=1)
    return rows


def newer_first(scores: Column, matches: Matches) -> Column:
    """Of two that say much the same and match the same words, the newer gets the better score."""
    created = np.array([(candidate.created_at, candidate.key) for candidate in matches.candidates])
    recency = np.lexsort(created.T[::-1]).argsort()
    scores = scores + 1e-6 * recency / len(recency)
    best = np.argsort(-scores)[:_COMPARED]
    words, captured = matches.presence[best], matches.captured[best]
    tied = scores[best, None] - scores[best] < np.where(captured, _TIED_TURNS, _TIED_MEMORIES)
    alike = (words[:, None] == words).all(axis=2) & (captured[:, None] == captured)
    rivals = np.triu(tied & alike & (created[best, :1] != created[best, 0]))
    if rivals.any():
        rivals &= _repetition_among(matches, best) > 0
    for one, other in best[np.argwhere(rivals)].tolist():
        if (recency[one] < recency[other]) != (scores[one] < scores[other]):
            scores[[one, other]] = scores[[other, one]]
    return scores


def best_of_each(found: Iterable[Ranked]) -> list[Ranked]:
    """A record is as good as its best passage. The best come first."""
    best: dict[int, Ranked] = {}
    for hit in sorted(found, key=lambda hit: -hit.relevance):
        best.setdefault(hit.candidate.record, hit)
    return list(best.values())


def memories_first(found: Sequence[Ranked]) -> list[Ranked]:
    """A memory is at least as good as a turn that repeats it, and comes before it."""
    memories = [hit for hit in found if not hit.candidate.captured]
    turns = [hit for hit in found if hit.candidate.captured]
    if memories and turns:
        cut = len(memories[:_COMPARED])
        repeats = _repetition_of(memories[:cut] + turns[:_COMPARED])[:cut, cut:]
        for at, row in np.argwhere(repeats > _MOSTLY).tolist():
            memory, turn = memories[at], turns[row]
            memories[at] = memory._replace(
                answered=max(memory.answered, turn.answered),
                confidence=max(memory.confidence, turn.confidence),
                relevance=max(memory.relevance, turn.relevance),
            )
    return memories + turns


def strong(found: Sequence[Ranked], threshold: float | None) -> list[Ranked]:
    """The hits that reach `threshold`, or without one the default's."""
    if threshold is not None:
        return [hit for hit in found if hit.confidence >= threshold]
    found = [hit for hit in found if hit.answered >= hit.thresholds.answered]
    best = max((hit.confidence for hit in found), default=0)
    return [hit for hit in found if hit.confidence >= hit.thresholds.share * best]


def arranged(found: Sequence[Ranked], limit: int) -> list[Ranked]:
    """The best `limit`. Near-duplicates rank lower, and the top ranks favour different sessions.

    This is maximal marginal relevance (Carbonell and Goldstein 1998) for copies alone: the textbook
    form would also hold back a second piece of evidence on the same subject.
    """
    found = sorted(found, key=lambda hit: -hit.relevance)[: 4 * limit + 20]
    repeats = _repetition_of(found)
    relevance = np.array([hit.relevance for hit in found])
    sessions = np.array([hit.session for hit in found])
    seen, left = np.zeros(len(found)), np.ones(len(found), bool)
    chosen: list[Ranked] = []
    for _ in range(min(limit, len(found))):
        marginal = relevance * (1 - _COPY_DISCOUNT * seen)
        if len(chosen) < _TOP_RANKS:
            marginal *= _SAME_SESSION ** (sessions[:, None] == sessions[~left]).sum(axis=1)
        row = int(np.where(left, marginal, -np.inf).argmax())
        chosen.append(found[row])
        left[row] = False
        seen = np.maximum(seen, repeats[row])
    return chosen


def people_first(found: Sequence[Ranked]) -> list[Ranked]:
    """Sessions that a program ran come last, unless only they have the token that is asked for."""
    has_exact = any(hit.exact and not hit.candidate.automated for hit in found)
    return sorted(found, key=lambda h: h.candidate.automated and (has_exact or not h.exact))


def _repetition_among(matches: Matches, rows: Column) -> Column:
    vectors = None if matches.vectors is None else matches.vectors[rows]
    return _repetition([matches.candidates[row] for row in rows], vectors)


def _repetition_of(found: Sequence[Ranked]) -> Column:
    zero = next((0 * hit.vector for hit in found if hit.vector is not None), None)
    vectors = [zero if hit.vector is None else hit.vector for hit in found]
    return _repetition(
        [hit.candidate for hit in found], None if zero is None else np.array(vectors)
    )


def _repetition(candidates: Sequence[Candidate], vectors: Vectors | None) -> Column:
    """For each pair, from 0 for two different statements to 1 for copies."""
    columns = defaultdict[str, int](count().__next__)  # Numbers each term at first sight.
    rows = [list(map(columns.__getitem__, c.terms.split())) for c in candidates]
    present = np.zeros((len(rows), len(columns)), np.float32)
    for row, terms in enumerate(rows):
        present[row, terms] = 1
    shared, sizes = present @ present.T, present.sum(axis=1)
    jaccard = shared / np.maximum(sizes + sizes[:, None] - shared, 1)
    repeats = (jaccard - _ALIKE_WORDS) / (_SAME_WORDS - _ALIKE_WORDS)
    if vectors is not None:
        meaning = (vectors @ vectors.T - _ALIKE_MEANING) / (_SAME_MEANING - _ALIKE_MEANING)
        repeats = np.maximum(repeats, meaning)
    return np.asarray(np.clip(repeats, 0, 1))


def _ranks(scores: Column) -> Column:
    return np.argsort(-scores, kind="stable").argsort() + 1


def _scaled(scores: Column) -> Column:
    return np.asarray((scores - scores.min()) / max(np.ptp(scores), 1e-9))
