"""Gathering a query's candidates from the indexes and the store, for pure code to judge."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, time, timedelta
from functools import cache, partial
from itertools import filterfalse, pairwise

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
_DEPTH_PAST_PROGRAMS = 200  # Where sessions that a program ran fill the top ranks.
_YEARS = 3


class Retriever:
    """Serves one search, and embeds each of its texts once."""

    def __init__(
        self, store: Store, indexes: Indexes, skip: Callable[[Candidate], bool] = lambda _: False
    ) -> None:
        self._skip = skip
        self._store = store
        self._indexes = indexes
        self._candidates = Candidates(store.db)
        self._embedder = indexes.embedder()
        self._calibration = self._embedder.calibration if self._embedder else None
        self._vector = cache(self._embedder.embed_query) if self._embedder else lambda _: None

    def matches(self, query: Query, selection: Selection, depth: int = 0) -> Matches | None:
        """Memories and turns together. None if there are no candidates."""
        filled = self._store.passages.sizes()
        selection = replace(selection, shards=tuple(s for s in selection.shards if s in filled))
        if not selection.shards:
            return None
        scopes = {shard.scope for shard in selection.shards}
        query = query.within(p.name for p in self._store.projects.all() if p.number in scopes)
        vocabulary = partial(self._store.passages.vocabulary, selection.shards)
        query = replace(query, vocabulary=vocabulary, aliases=self._aliases(query, selection))
        pool = self._pool(query, selection, depth)
        if 2 * sum(candidate.automated for candidate in pool.candidates) > TURN_DEPTH:
            pool = self._pool(query, selection, max(depth, _DEPTH_PAST_PROGRAMS))
        return Matches(self._with_neighbours(pool, selection)) if pool.candidates else None

    def near(self, query: Query, vector: Vectors | None, selection: Selection, depth: int) -> Pool:
        """For a text whose vector is stored already."""
        corpus = self._store.passages.corpus(selection.shards, query.terms)
        keys = self._indexes.keyword_hits(selection, corpus, depth)
        keys += self._indexes.vector_hits(selection, vector, depth)
        return Pool(query, query, corpus, self._load(keys, selection), vector, self._calibration)

    def _aliases(self, query: Query, selection: Selection) -> dict[str, set[str]]:
        """`db.save_user` may stand for `db.save_user_row`, `db.saveUser` or else `save_user`."""
        if not (compounds := query.compounds()):
            return {}
        passages, shards = self._store.passages, selection.shards
        known = passages.corpus(shards, (one.term for one in compounds)).frequencies
        return {
            one.term: passages.compounds(shards, one.letters, one.parts) or one.unqualified
            for one in compounds
            if one.term not in known
        }

    def _pool(self, query: Query, selection: Selection, depth: int) -> Pool:
        corpus = self._store.passages.corpus(selection.shards, query.terms)
        found = self._load(self._by_keyword(query, corpus, selection, depth), selection)
        found += self._with_rare_terms(query, corpus, selection, found)
        subject = query.about(_speakers(found))
        vector = self._vector(subject.respelled)
        found += self._load(self._by_vector(vector, selection, depth), selection, found)
        if not subject.speakers:
            subject = query.about(_speakers(found))
        periods = _periods(query, found)
        for during in (_during(selection, period) for period in periods):
            keys = self._by_keyword(subject, corpus, during) + self._by_vector(vector, during)
            found += self._load(keys, selection, found)
        return Pool(query, subject, corpus, found, vector, self._calibration, periods)

    def _with_neighbours(self, pool: Pool, selection: Selection) -> Pool:
        found = pool.candidates
        if not any(candidate.captured for candidate in found):
            return pool
        stretches = self._candidates.stretches(Matches(pool).most_promising(_SEEDS), _REACH)
        around = (key_of(number, 0) for stretch in stretches for number in stretch)
        links = {before: after for stretch in stretches for before, after in pairwise(stretch)}
        found = found + self._load(around, selection, found)
        sizes = self._candidates.session_sizes({c.session for c in found if c.captured})
        return pool._replace(candidates=found, links=links, session_sizes=sizes)

    def _with_rare_terms(
        self, query: Query, corpus: Corpus, selection: Selection, loaded: list[Candidate]
    ) -> list[Candidate]:
        """Narration too, if it has a rare identifier, or a rare word and all the others."""
        rare = {term: 1 / count for term, count in corpus.frequencies.items() if count <= RARE}
        shards = [shard for shard in selection.shards if shard.captured]
        if not (rare and shards):
            return []
        matching, exact = self._store.passages.matching, query.exact_terms & rare.keys()
        keys = (key for shard in shards for key in matching(shard, rare, TURN_DEPTH, None))
        return [
            candidate
            for candidate in self._load(keys, selection, loaded)
            if candidate.role not in MINOR_ROLES
            or exact & (terms := set(candidate.terms.split()))
            or all(terms.issuperset(word.terms) for word in query.words)
        ]

    def _by_keyword(
        self, query: Query, corpus: Corpus, selection: Selection, depth: int = 0
    ) -> list[int]:
        # Identifiers by themselves as well, or what matches the other words could bury them.
        exact = {term: n for term, n in corpus.frequencies.items() if term in query.exact_terms}
        among_others = 0 < len(exact) < len(corpus.frequencies)
        wanted = [corpus, corpus._replace(frequencies=exact)] if among_others else [corpus]
        return [
            key
            for source, limit in _by_source(selection, depth)
            for terms in wanted
            for key in self._indexes.keyword_hits(source, terms, limit)
        ]

    def _by_vector(self, vector: Vectors | None, selection: Selection, depth: int = 0) -> list[int]:
        search, sources = self._indexes.vector_hits, _by_source(selection, depth)
        return [key for one, limit in sources for key in search(one, vector, limit)]

    def _load(
        self, keys: Iterable[int], selection: Selection, loaded: Iterable[Candidate] = ()
    ) -> list[Candidate]:
        wanted = set(keys).difference(candidate.key for candidate in loaded)
        model = self._embedder.name if self._embedder else None
        return list(filterfalse(self._skip, self._candidates.load(wanted, selection, model)))


def _by_source(selection: Selection, depth: int) -> Iterator[tuple[Selection, int]]:
    """The memories and the conversations, each with the number of candidates to ask for."""
    for captured, min_depth in ((False, MEMORY_DEPTH), (True, TURN_DEPTH)):
        if shards := tuple(shard for shard in selection.shards if shard.captured == captured):
            yield replace(selection, shards=shards), max(depth, min_depth)


def _speakers(candidates: list[Candidate]) -> list[str]:
    return sorted({c.speaker for c in candidates if c.speaker and c.captured})


def _periods(query: Query, candidates: list[Candidate]) -> list[Period]:
    if not query.dated:
        return []
    years = {times.from_millis(candidate.created_at).year for candidate in candidates}
    return list(query.dated.within(sorted(years or {times.now().year})[-_YEARS:]))


def _during(selection: Selection, period: Period) -> Selection:
    """With the week after, in which people still speak of what happened."""
    first, last = (datetime.combine(day, time.min, UTC) for day in (period.first, period.last))
    since = first - timedelta(days=1)  # A day's margin stands for the time zone.
    until = last + timedelta(days=8)
    return replace(
        selection,
        since=max(since, selection.since or since),
        until=min(until, selection.until or until),
    )
