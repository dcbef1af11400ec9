"""Which hits are shown and in what order, and the fusions that can replace the default. Pure."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..models.calibration import Vectors
from ..records import CAPTURED_KINDS
from ..store.candidates import Candidate
from .matches import Column, Matches


class Bars(NamedTuple):
    """What a hit needs by default."""

    answered: float  # Nothing is shown unless an answer is this likely to be there,
    share: float  # and then every hit with this share of the best confidence.


MEMORY_BARS, TURN_BARS = Bars(0.35, 0.025), Bars(0.5, 0.01)

RRF_K = 60  # Cormack et al. 2009; keeps one list's top hit from dominating.
VECTOR_WEIGHT = 0.7
MMR_LAMBDA = 0.5  # Carbonell and Goldstein 1998.

# Where two texts begin to repeat each other, and where they are copies.
_ALIKE_WORDS, _SAME_WORDS = 0.5, 0.9
_ALIKE_MEANING, _SAME_MEANING = 0.75, 0.95
_MOSTLY = 0.5  # Of the way from the one to the other.
_COMPARED = 12
_COPY_DISCOUNT = 0.99
# For one of the first places, a hit keeps this much for each hit of its session before it.
_SAME_SESSION, _FIRST_PLACES = 0.6, 3


class Ranked(NamedTuple):
    candidate: Candidate
    answered: float  # The chance that an answer is among the hits from its source.
    confidence: float
    relevance: float  # What it is ordered by: the confidence, unless another fusion was chosen.
    vector: Vectors | None = None
    referred: bool = False  # Whether the query refers to it by a hash, an error or a path.

    @property
    def captured(self) -> bool:
        return self.candidate.kind in CAPTURED_KINDS

    @property
    def session(self) -> str:
        """A memory stands alone, and so does a reference, which its explanation must follow."""
        alone = self.referred or not self.captured
        return (not alone and self.candidate.session) or str(self.candidate.record)

    @property
    def bars(self) -> Bars:
        return TURN_BARS if self.captured else MEMORY_BARS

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


def newer_first(scores: Column, matches: Matches, tolerance: float) -> Column:
    """Of two that say much the same and match the same words, the newer gets the better score."""
    created = np.array([(candidate.created_at, candidate.key) for candidate in matches.candidates])
    recency = np.lexsort(created.T[::-1]).argsort()
    scores = scores + 1e-6 * recency / len(recency)
    best = np.argsort(-scores)[:_COMPARED]
    held = matches.held[best]
    rivals = (held[:, None] == held).all(axis=2) & (created[best, :1] != created[best, 0])
    rivals = np.triu(rivals & (scores[best, None] - scores[best] < tolerance))
    if rivals.any():
        vectors = None if matches.vectors is None else matches.vectors[best]
        rivals &= repetition([matches.candidates[row] for row in best], vectors) > 0
    for one, other in best[np.argwhere(rivals)].tolist():
        if (recency[one] < recency[other]) != (scores[one] < scores[other]):
            scores[[one, other]] = scores[[other, one]]
    return scores


def with_copies(shares: Column, matches: Matches) -> Column:
    """Each of the best shares, with those of its copies: an answer is no less sure for a repeat."""
    best = np.argsort(-shares)[:_COMPARED]
    vectors = None if matches.vectors is None else matches.vectors[best]
    copies = repetition([matches.candidates[row] for row in best], vectors) > _MOSTLY
    pooled = shares.copy()
    pooled[best] = np.maximum(copies @ shares[best], shares[best])
    return pooled


def best_of_each(found: Iterable[Ranked]) -> list[Ranked]:
    """A record is as good as its best passage."""
    worst_first = sorted(found, key=lambda hit: hit.relevance)
    return list({hit.candidate.record: hit for hit in worst_first}.values())


def split(found: Sequence[Ranked], threshold: float | None) -> tuple[list[Ranked], list[Ranked]]:
    """The hits that reach `threshold`, or without one the default's bars, and the weaker ones."""
    if threshold is None:
        found = [hit for hit in found if hit.answered >= hit.bars.answered]
    best = max((hit.confidence for hit in found), default=0)
    strong: list[Ranked] = []
    weak: list[Ranked] = []
    for hit in found:
        least = hit.bars.share * best if threshold is None else threshold
        (strong if hit.confidence >= least else weak).append(hit)
    return strong, weak


def arranged(found: Sequence[Ranked], limit: int, diversity: str = "duplicates") -> list[Ranked]:
    """The best `limit`, by maximal marginal relevance.

    By default only a near-duplicate loses ground, and other sessions get early places.
    The textbook form ("mmr") holds any likeness against a hit, and with it the second piece of
    evidence on the same subject.
    """
    found = sorted(found, key=lambda hit: -hit.relevance)
    turns = [hit for hit in found if hit.captured][: 4 * limit + 20]
    found = [hit for hit in found if not hit.captured][: 4 * limit + 20] + turns
    if not found:
        return []
    known = [hit.vector for hit in found if hit.vector is not None]
    vectors = None
    if known:
        vectors = np.array([0 * known[0] if hit.vector is None else hit.vector for hit in found])
    repeats = repetition([hit.candidate for hit in found], vectors)
    likeness = repeats if vectors is None else vectors @ vectors.T
    relevance = np.array([hit.relevance for hit in found])
    sessions = np.array([hit.session for hit in found])
    seen, left = np.zeros(len(found)), np.ones(len(found), bool)
    chosen: list[Ranked] = []
    for _ in range(min(limit, len(found))):
        if diversity == "mmr":
            marginal = MMR_LAMBDA * relevance / max(relevance.max(), 1e-9) - (1 - MMR_LAMBDA) * seen
        elif diversity == "duplicates":
            marginal = relevance * (1 - _COPY_DISCOUNT * seen)
            if len(chosen) < _FIRST_PLACES:
                marginal *= _SAME_SESSION ** (sessions[:, None] == sessions[~left]).sum(axis=1)
        else:
            marginal = relevance
        row = int(np.where(left, marginal, -np.inf).argmax())
        chosen.append(found[row])
        left[row] = False
        seen = np.maximum(seen, (likeness if diversity == "mmr" else repeats)[row])
    return chosen


def memories_first(found: Sequence[Ranked]) -> list[Ranked]:
    """A memory is at least as good as a turn that repeats it, and comes before it."""
    turns = sorted((hit for hit in found if hit.captured), key=lambda hit: -hit.relevance)
    memories = sorted((hit for hit in found if not hit.captured), key=lambda hit: -hit.relevance)
    said = [(turn, set(turn.candidate.terms.split())) for turn in turns[:_COMPARED]]
    for at, memory in enumerate(memories[:_COMPARED]):
        terms = set(memory.candidate.terms.split())
        for turn, turn_terms in said:
            same_meaning = (
                memory.vector is not None
                and turn.vector is not None
                and memory.vector @ turn.vector > _ALIKE_MEANING
            )
            if same_meaning or len(terms & turn_terms) > _ALIKE_WORDS * max(len(terms), 4):
                memories[at] = memory._replace(
                    answered=max(memory.answered, turn.answered),
                    confidence=max(memory.confidence, turn.confidence),
                    relevance=max(memory.relevance, turn.relevance),
                )
                break
    return memories + turns


def repetition(candidates: Sequence[Candidate], vectors: Vectors | None) -> Column:
    """For each pair, from 0 for two different statements to 1 for copies."""
    columns: dict[str, int] = {}
    rows = [[columns.setdefault(t, len(columns)) for t in c.terms.split()] for c in candidates]
    held = np.zeros((len(rows), len(columns)), np.float32)
    for row, terms in enumerate(rows):
        held[row, terms] = 1
    shared, sizes = held @ held.T, held.sum(axis=1)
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
