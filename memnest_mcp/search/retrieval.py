"""Gathering a query's candidates from the indexes and the store, for pure code to judge."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from functools import cache
from itertools import pairwise

from ..index.indexes import Indexes
from ..models.calibration import Vectors
from ..store.candidates import MINOR_ROLES, Candidate, Candidates
from ..store.passages import Corpus, key_of
from ..store.selection import Selection
from ..store.store import Store
from ..system import times
from ..text.calendar import Period
from .matches import Matches, Pool
from .query import RARE, Query

MEMORY_DEPTH, TURN_DEPTH = 20, 40  # Candidates from each index, for each shard.
_SEEDS, _REACH = 16, 4  # The best turns bring this many neighbours on each side.
_YEARS = 3


class Retriever:
    """Serves one search, and embeds each of its texts once."""

    def __init__(self, store: Store, indexes: Indexes) -> None:
        self._store = store
        self._indexes = indexes
        self._candidates = Candidates(store.db)
        self._embedder = indexes.embedder()
        self._calibration = self._embedder.calibration if self._embedder else None
        self._vector = cache(self._embed)

    def pools(self, query: Query, selection: Selection, depth: int = 0) -> Iterator[Pool]:
        """Memories and conversations are judged apart, so that neither can crowd out the other."""
        filled = self._store.passages.sizes()
        for captured, gather in ((False, self._memories), (True, self._conversations)):
            shards = tuple(s for s in selection.shards if s.captured == captured and s in filled)
            pool = shards and gather(query, replace(selection, shards=shards), depth)
            if pool and pool.candidates:
                yield pool

    def _memories(self, query: Query, selection: Selection, depth: int) -> Pool:
        return self.near(query, self._vector(query.text), selection, max(depth, MEMORY_DEPTH))

    def near(self, query: Query, vector: Vectors | None, selection: Selection, depth: int) -> Pool:
        corpus = self._store.passages.corpus(selection.shards, query.terms)
        found = self._load(self._hits(query, corpus, vector, selection, depth), selection)
        periods = _periods(query, found)
        return Pool(query, query, corpus, found, vector, self._calibration, False, periods)

    def _conversations(self, query: Query, selection: Selection, depth: int) -> Pool:
        depth = max(depth, TURN_DEPTH)
        corpus = self._store.passages.corpus(selection.shards, query.terms)
        found = self._load(self._hits(query, corpus, None, selection, depth), selection)
        found += self._with_rare_terms(query, corpus, selection, found)
        subject = query.about(_speakers(found))
        vector = self._vector(subject.text)
        if vector is not None:
            keys = self._indexes.vector_hits(selection, vector, depth)
            found += self._load(keys, selection, found)
        if not subject.speakers:
            subject = replace(subject, speakers=query.about(_speakers(found)).speakers)
        periods = _periods(query, found)
        for period in periods:
            during = _during(selection, period)
            keys = self._hits(subject, corpus, vector, during, depth // 2)
            found += self._load(keys, selection, found)
        pool = Pool(query, subject, corpus, found, vector, self._calibration, True, periods)
        if not found:
            return pool
        stretches = self._candidates.stretches(Matches(pool).most_promising(_SEEDS), _REACH)
        around = (key_of(number, 0) for stretch in stretches for number in stretch)
        links = {before: after for stretch in stretches for before, after in pairwise(stretch)}
        found = found + self._load(around, selection, found)
        sizes = self._candidates.session_sizes({candidate.session for candidate in found})
        return pool._replace(candidates=found, links=links, session_sizes=sizes)

    def _with_rare_terms(
        self, query: Query, corpus: Corpus, selection: Selection, loaded: list[Candidate]
    ) -> list[Candidate]:
        """Narration too, if it holds a rare identifier, or a rare word and all the others."""
        rare = {term: 1 / count for term, count in corpus.frequencies.items() if count <= RARE}
        if not rare:
            return []
        matching, exact = self._store.passages.matching, query.identifiers & rare.keys()
        keys = (key for s in selection.shards for key in matching(s, rare, TURN_DEPTH, None))
        return [
            candidate
            for candidate in self._load(keys, selection, loaded)
            if candidate.role not in MINOR_ROLES
            or exact & (terms := set(candidate.terms.split()))
            or terms.issuperset(query.terms)
        ]

    def _embed(self, text: str) -> Vectors | None:
        return self._embedder.embed_query(text) if self._embedder else None

    def _hits(
        self, query: Query, corpus: Corpus, vector: Vectors | None, selection: Selection, depth: int
    ) -> list[int]:
        keys = self._indexes.keyword_hits(selection, corpus, depth)
        # By themselves as well, or the passages that match a query's other words could bury them.
        exact = {
            term: count for term, count in corpus.frequencies.items() if term in query.identifiers
        }
        if exact and corpus.passages > depth:
            keys += self._indexes.keyword_hits(selection, corpus._replace(frequencies=exact), depth)
        return (
            keys if vector is None else keys + self._indexes.vector_hits(selection, vector, depth)
        )

    def _load(
        self, keys: Iterable[int], selection: Selection, loaded: Iterable[Candidate] = ()
    ) -> list[Candidate]:
        wanted = set(keys).difference(candidate.key for candidate in loaded)
        model = self._embedder.name if self._embedder else None
        return self._candidates.load(wanted, selection, model)


def _speakers(candidates: list[Candidate]) -> list[str]:
    return sorted({candidate.speaker for candidate in candidates if candidate.speaker})


def _periods(query: Query, candidates: list[Candidate]) -> list[Period]:
    if not query.dated:
        return []
    years = {times.from_millis(candidate.created_at).year for candidate in candidates}
    return list(query.dated.within(sorted(years or {times.now().year})[-_YEARS:]))


def _during(selection: Selection, period: Period) -> Selection:
    """With the week after, in which people still tell of what happened."""

    def midnight(day: date) -> datetime:
        return datetime.combine(day, time.min, times.EPOCH.tzinfo)

    since = midnight(period.first - timedelta(days=1))  # A day's margin stands for the time zone.
    until = midnight(period.last + timedelta(days=8))
    return replace(
        selection,
        since=max(since, selection.since or since),
        until=min(until, selection.until or until),
    )
