"""How well each candidate matches a query's words and its meaning. Pure."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import permutations
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..index.vectors import decode
from ..models.calibration import Calibration, Vectors
from ..store.candidates import Candidate
from ..store.passages import Corpus
from ..system import times
from ..text.calendar import Period
from ..text.languages import LANGUAGES
from ..text.words import sound_keys
from .bm25 import score
from .query import RARE, Query

Column = NDArray[Any]

_WORDS_WORTH = 1.6  # Matching every word counts as this much closeness.
_GUESSED_CLOSENESS = 1.2  # Of a passage without a vector that matches every word.
_AFTERGLOW_DAYS = 7


class Pool(NamedTuple):
    """The candidates for one query among memories, or among conversations."""

    query: Query
    subject: Query  # The query without the speakers and dates that it names.
    corpus: Corpus
    candidates: list[Candidate]
    vector: Vectors | None
    calibration: Calibration | None
    captured: bool = False
    periods: Sequence[Period] = ()
    links: Mapping[int, int] = MappingProxyType({})  # From a turn's number to the next one's.
    session_sizes: Mapping[str | None, int] = MappingProxyType({})  # In records.


class _Meaning(NamedTuple):
    calibration: Calibration
    query: Vectors  # Clean.


class Matches:
    """One row for each passage, the strongest first. The pool must not be empty."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._meaning = None
        if pool.calibration and pool.vector is not None and any(c.vector for c in pool.candidates):
            self._meaning = _Meaning(pool.calibration, pool.calibration.clean(pool.vector))
        self.terms, passages = pool.subject.terms, pool.candidates
        weights, counts, lengths, bm25 = score(self.terms, [p.terms for p in passages], pool.corpus)
        cosines, closeness, vectors = self._meanings(bm25)
        strength = closeness + _WORDS_WORTH * bm25
        rows = np.argsort(-strength, kind="stable")
        self.candidates = [passages[row] for row in rows]
        self.lengths: Column = lengths[rows]
        self.held: Column = counts[rows] > 0  # Which of the query's terms each one holds.
        self.share: Column = self.held @ weights
        self.bm25: Column = bm25[rows]  # About 1 for a passage that holds every term once.
        self.cosine: Column = cosines[rows]
        self.closeness: Column = closeness[rows]  # On the calibration's scale.
        self.strength: Column = strength[rows]
        self.vectors = None if vectors is None else vectors[rows]  # Clean, or None by keyword only.
        self.hybrid = vectors is not None
        # A question in another language shares few words with the store, and those count fully.
        known = weights * [term in pool.corpus.frequencies for term in self.terms]
        self.known_weights: Column = known / max(known.sum(), 1e-9)

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def best_strength(self) -> float:
        """Of the best match, on a scale that holds across projects."""
        return float((self.hybrid * self.closeness + self.share).max())

    def most_promising(self, count: int) -> list[int]:
        """The numbers of the records that are best before their neighbours are known."""
        promise = self.strength + 0.6 * self.speaks + self.timely
        records = (self.candidates[row].record for row in np.argsort(-promise, kind="stable"))
        return list(dict.fromkeys(records))[:count]

    def holding(self, terms: set[str] | frozenset[str]) -> Column:
        """How many of these terms of the query each candidate holds."""
        return np.asarray(self.held[:, [term in terms for term in self.terms]].sum(axis=1))

    @cached_property
    def exact(self) -> Column:
        """Whether each holds a rare identifier that the query gives, or the query's only word."""
        query, frequencies = self.pool.subject, self.pool.corpus.frequencies
        alone = len(query.words) == 1 and query.terms[0].isascii()
        wanted = query.identifiers.union(query.terms[:alone])
        return self.holding({term for term in wanted if frequencies.get(term, 0) <= RARE}) > 0

    @cached_property
    def borrowed(self) -> Column:
        """Roughly, the share of the query's words that each spells in another language."""
        query, found = self.pool.query, np.zeros(len(self))
        for ours, theirs in permutations(LANGUAGES, 2):
            for key in sound_keys(query.text, ours):
                holders = np.array([key in sound_keys(c.text, theirs) for c in self.candidates])
                found += holders * min(len(key) - 1, 3) / 3 / math.sqrt(max(holders.sum(), 1))
        return found / max(len(query.words), 1)

    @cached_property
    def speaks(self) -> Column:
        """1 for the first speaker that the query names, and half for any other."""
        named = self.pool.subject.speakers
        credit: dict[str | None, float] = {name: 0.5 if at else 1 for at, name in enumerate(named)}
        return np.array([credit.get(candidate.speaker, 0) for candidate in self.candidates])

    @cached_property
    def timely(self) -> Column:
        """1 within the period that the query names, fading in the days after it."""
        timely = np.zeros(len(self))
        if not self.pool.query.dated:
            return timely
        moments = (times.from_millis(candidate.created_at) for candidate in self.candidates)
        days = np.array([times.local_day(moment).toordinal() for moment in moments])
        for period in self.pool.periods:
            late = days - period.last.toordinal()
            fading = np.where(late > 0, np.exp(-np.abs(late) / _AFTERGLOW_DAYS) / 2, 1)
            timely = np.maximum(timely, (days >= period.first.toordinal()) * fading)
        spelt = set(Query(self.pool.query.dated.words).terms)
        if any(term[0].isdigit() for term in spelt):  # The text may give that date itself.
            timely = np.maximum(timely, [spelt <= set(c.terms.split()) for c in self.candidates])
        return timely

    @property
    def chance(self) -> float:
        """The closeness that the query has to texts on other subjects."""
        return self._meaning.calibration.chance(self._meaning.query) if self._meaning else 0

    @property
    def margin(self) -> float:
        """How much closer in meaning the closest passage is than `chance`. 0 without vectors."""
        return float(self.closeness.max() - self.chance) if self.hybrid else 0

    def closeness_of(self, vectors: Vectors) -> Column:
        assert self._meaning is not None
        calibration, query = self._meaning
        return calibration.closeness(calibration.clean(vectors) @ query)

    def _meanings(self, bm25: Column) -> tuple[Column, Column, Vectors | None]:
        """Each passage's cosine, closeness and clean vector."""
        passages = self.pool.candidates
        # A passage without a vector is taken to be as close as others with such words are.
        guessed = _GUESSED_CLOSENESS * np.sqrt(np.minimum(bm25, 1))
        if self._meaning is None:
            return np.zeros(len(passages)), guessed, None
        calibration, query = self._meaning
        embedded = np.array([passage.vector is not None for passage in passages])
        raw = np.zeros((len(passages), len(query)), np.float32)
        raw[embedded] = decode([(p.key, p.vector) for p in passages if p.vector])[1]
        vectors = calibration.clean(raw)
        closeness = np.where(embedded, calibration.closeness(vectors @ query), guessed)
        return raw @ np.asarray(self.pool.vector), closeness, vectors
