"""How well each candidate matches a query's words and its meaning. Pure."""

import math
from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..index.vectors import decode
from ..models.calibration import Calibration, Vectors
from ..store.candidates import Candidate
from ..store.passages import Corpus
from ..system import times
from ..text import analyzer
from ..text.calendar import Period
from . import bm25
from .query import RARE, Query

Column = NDArray[Any]

_WORDS_WORTH = 1.6  # Matching every word counts as this much closeness.
_GUESSED_CLOSENESS = 1.2  # Of a passage without a vector that matches every word.
_AFTERGLOW_DAYS = 7


class Pool(NamedTuple):
    """The candidates for one query."""

    query: Query
    subject: Query  # The query without the speakers and dates that it names.
    corpus: Corpus
    candidates: list[Candidate]
    vector: Vectors | None
    calibration: Calibration | None
    periods: Sequence[Period] = ()
    links: Mapping[int, int] = MappingProxyType({})  # From a turn's number to the next one's.
    session_sizes: Mapping[str | None, int] = MappingProxyType({})  # In records.


class Matches:
    """One row for each passage, the strongest first. The pool must not be empty."""

    def __init__(self, pool: Pool) -> None:
        self.pool = pool
        self._meaning: tuple[Calibration, Vectors] | None = None  # With the clean query.
        if pool.calibration and pool.vector is not None and any(c.vector for c in pool.candidates):
            self._meaning = pool.calibration, pool.calibration.clean(pool.vector)
        self.words, passages = pool.subject.words, pool.candidates
        lexical = bm25.score(self.words, [passage.terms for passage in passages], pool.corpus)
        cosines, closeness, vectors = self._meanings(lexical.scores)
        strength = closeness + _WORDS_WORTH * lexical.scores
        rows = np.argsort(-strength, kind="stable")
        self.candidates = [passages[row] for row in rows]
        self.weights, self.known = lexical.weights, lexical.known  # For each word.
        self.lengths: Column = lexical.lengths[rows]
        self.presence: Column = lexical.presence[rows]
        self.coverage: Column = self.presence @ self.weights
        self.bm25: Column = lexical.scores[rows]
        self.cosine: Column = cosines[rows]
        self.closeness: Column = closeness[rows]  # On the calibration's scale.
        self.strength: Column = strength[rows]
        self.vectors = None if vectors is None else vectors[rows]  # Clean, or None by keyword only.
        self.hybrid = vectors is not None
        self.captured: Column = np.array([candidate.captured for candidate in self.candidates])

    def __len__(self) -> int:
        return len(self.candidates)

    @property
    def best_memory(self) -> float:
        """The strength of the best memory, on a scale that is the same in every project."""
        return float((self.hybrid * self.closeness + self.coverage)[~self.captured].max(initial=0))

    def most_promising(self, count: int) -> list[int]:
        """The numbers of the turns that are best before their neighbours are known."""
        promise = self.strength + 0.6 * self.speaks + self.timely
        rows = np.argsort(-promise, kind="stable")
        records = (self.candidates[row].record for row in rows[self.captured[rows]])
        return list(dict.fromkeys(records))[:count]

    @cached_property
    def exact(self) -> Column:
        """Whether each has a rare one of the query's exact terms, or its lone identifier."""
        subject, frequencies = self.pool.subject, self.pool.corpus.frequencies
        most = math.inf if subject.identifiers and len(subject.specific_words) == 1 else RARE
        rare = {term for term in subject.exact_terms if 0 < frequencies.get(term, 0) <= most}
        return np.array([any(f" {t} " in f" {c.terms} " for t in rare) for c in self.candidates])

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
        spelt = set(analyzer.terms(self.pool.query.dated.words))
        if any(term[0].isdigit() for term in spelt):  # The text may give that date itself.
            timely = np.maximum(timely, [spelt <= set(c.terms.split()) for c in self.candidates])
        return timely

    @property
    def chance(self) -> float:
        """The closeness that the query has to texts on other subjects."""
        return Calibration.chance(*self._meaning) if self._meaning else 0

    def closeness_of(self, vectors: Vectors) -> Column:
        assert self._meaning is not None
        calibration, query = self._meaning
        return calibration.closeness(calibration.clean(vectors) @ query)

    def _meanings(self, lexical: Column) -> tuple[Column, Column, Vectors | None]:
        """Each passage's cosine, closeness and clean vector."""
        passages = self.pool.candidates
        # A passage without a vector is taken to be as close as others with such words are.
        guessed = _GUESSED_CLOSENESS * np.sqrt(np.minimum(lexical, 1))
        if self._meaning is None:
            return np.zeros(len(passages)), guessed, None
        calibration, query = self._meaning
        embedded = np.array([passage.vector is not None for passage in passages])
        raw = np.zeros((len(passages), len(query)), np.float32)
        raw[embedded] = decode([(p.key, p.vector) for p in passages if p.vector])[1]
        vectors = calibration.clean(raw)
        closeness = np.where(embedded, calibration.closeness(vectors @ query), guessed)
        return raw @ np.asarray(self.pool.vector), closeness, vectors
