"""What came later: records that probably change an earlier one. The reader judges if they do.

A short exchange is about one thing, so it is compared whole with other short ones; see
revisions.py. A discussion is compared with other discussions. Elsewhere, a sentence has to tell of
a change to what was asked about.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence, Set
from datetime import timedelta
from functools import cache, lru_cache
from itertools import islice
from typing import NamedTuple

from ..index.indexes import Indexes
from ..index.vectors import decode
from ..models.calibration import Vectors
from ..records import AUTOMATED, Record, Shard, Shown
from ..store.passages import key_of, record_of
from ..store.selection import Selection
from ..text import claims, intent, languages, sentences, tokens
from . import revisions
from .reader import SessionReader
from .revisions import Matrix, Statement
from .session import Exchange
from .threads import TermWeights, Thread, is_assent, is_chore, subject_of, thread_of

_SHORT, _FILES = 1000, 4  # The most characters and files of a statement on one thing.
_QUERY_TERMS, _MATCHES = 10, 40
_CANDIDATES = 10  # By words, by meaning, and for each file.
_SESSIONS = 3
_MAX_PASSAGES = 2000  # A term that more have is slow to look up, and links nothing.
_READ = 10_000  # Characters of a record.
_SHOWN = 70  # Tokens of what was said, and as many of the replies.
_CARRYING_OUT = timedelta(hours=2)  # A commit so soon after a record only implements it.

_MIN_CHANCE, _MAX_REVISIONS = 0.08, 3  # A needless line costs less than a stale value.
_SAME_MATTER = 0.24  # A discussion's similarity to the other one, plus that to the query.
# The share of the query that a sentence has to name, and its record's similarity to the earlier.
_COVERED, _SAME_SUBJECT = 0.5, 0.08


class Later(NamedTuple):
    record: Shown
    text: str  # What it says of the change.
    score: float


def likeliest(found: Sequence[Later]) -> Later | None:
    """The last of those that are at least half as likely as the best."""
    best = max((one.score for one in found), default=0)
    return next((one for one in reversed(found) if 2 * one.score >= best), None)


class LaterFinder:
    """Serves one query or prompt."""

    def __init__(
        self, reader: SessionReader, weights: TermWeights, indexes: Indexes, query: str = ""
    ) -> None:
        self._reader = reader
        self._store = reader.store
        self._sizes = reader.store.passages.sizes()
        self._weights = weights
        self._indexes = indexes
        self._embedder = indexes.embedder()
        self._asked = subject_of([query])
        self._identifiers = {t for t in claims.values(query[:_SHORT]) if not t.isalnum()}
        self._exchange = cache(self._statement_of_exchange)
        self._revisions = cache(self._revisions_of)

    def after(self, record: Shown, passage: str = "", thread: Thread | None = None) -> list[Later]:
        """Oldest first. `passage` is the part that matches the query. Its thread is left out."""
        has_history = _conversations(record) in self._sizes
        if record.kind in ("failure", "summary") or record.outdated_by or not has_history:
            return []
        own = (thread or Thread([self._reader.exchange(record)])).ids | {record.id}
        revised = self._revisions(origin) if _is_short(origin := self.statement(record)) else []
        if found := [one for one in revised if one.record.id not in own]:
            return found
        is_question = record.speaker == "user" and intent.asks(passage)
        if not passage or is_question or record.kind == "work":
            return []
        return heapq.nlargest(1, self._told_changes(record, passage, own), key=lambda x: x.score)

    def same_matter(self, thread: Thread) -> Thread | None:
        """For a discussion, the one in another session that amends it, or that it amends."""
        if not thread.remarks:
            return None
        first, seeds = thread.said[0], dict[str | None, Shown]()
        for record in map(self._reader.gate.one, self._matching(first, thread.terms)):
            if record.session not in (None, first.session) and self._reader.is_current(record):
                seeds.setdefault(record.session, record)
            if len(seeds) == _SESSIONS:
                break

        def likeness(other: Thread) -> float:
            subjects = thread.terms, self._weights.known(self._asked)
            return sum(self._weights.similarity(subject, other.terms) for subject in subjects)

        others = [thread_of(self._reader, self._weights, one).current() for one in seeds.values()]
        return max((o for o in others if likeness(o) >= _SAME_MATTER), key=likeness, default=None)

    def statement(self, record: Record) -> Statement:
        """That of its exchange, or else of the record alone."""
        headers = self._reader.exchange(record).headers
        if headers and record.kind != "commit":
            return self._exchange(headers[0].exchange)
        shown = self._reader.gate.one(record)
        return Statement((shown,), frozenset(shown.paths))

    def evidence(self, origin: Statement) -> tuple[list[Statement], Matrix]:
        """The short statements on its subject or files, in order, and the later ones' signals."""
        first, vectors = origin.said[0], self._vectors(origin)
        mean = vectors.mean(axis=0) if len(vectors) else None
        near = self._indexes.vector_hits(Selection((_conversations(first),)), mean, _CANDIDATES)
        alike = [*islice(self._matching(first, origin.terms), _CANDIDATES), *self._spoken(near)]
        on_file = self._reader.timeline.on_file
        edits = (work.exchange for path in origin.files for work in on_file(path, _CANDIDATES))
        found = (*map(self.statement, alike), *map(self._exchange, edits), origin)
        distinct = {one.said[0].id: one for one in found if _is_short(one)} | {first.id: origin}
        ordered = sorted(distinct.values(), key=lambda one: one.said[-1].created_at)
        calibration = self._embedder.calibration if self._embedder else None
        closeness = revisions.closeness_of(list(map(self._vectors, ordered)), calibration)
        start = ordered.index(origin) + 1
        return ordered, revisions.signals(ordered, start, self._weights, closeness)

    def _revisions_of(self, origin: Statement) -> list[Later]:
        statements, evidence = self.evidence(origin)
        chances = revisions.chances(evidence, self._sizes[_conversations(origin.said[0])])
        found = (
            Later(one.said[0], _in_brief(one), chance)
            for one, chance in zip(statements, chances[statements.index(origin)], strict=True)
            if chance >= _MIN_CHANCE and not one.only_asks
            if _is_after(one.said[-1], origin.said[-1])
            if all(map(self._reader.is_current, one.said))
        )
        best = heapq.nlargest(_MAX_REVISIONS, found, key=lambda one: one.score)
        return sorted(best, key=lambda one: one.record.created_at)

    def _told_changes(self, origin: Shown, passage: str, own: Set[str]) -> Iterator[Later]:
        """Later sentences that tell of a change to what was asked about."""
        subject, asked = subject_of([passage]), self._weights.of(self._asked)
        later = (one for one in self._matching(origin, subject) if _is_after(one, origin))
        others = (self._reader.gate.one(one) for one in later if one.id not in own)
        for record in islice(filter(self._reader.is_current, others), _CANDIDATES):
            for sentence in _changes(record.text):
                shared = subject_of([sentence]) & subject
                named = sum(asked.get(term, 0) for term in shared) / (sum(asked.values()) or 1)
                named = 1 if self._identifiers & shared else named * (len(shared) > 1)
                if named >= _COVERED and sentence not in passage:
                    similarity = self._weights.similarity(subject, subject_of([record.text]))
                    if similarity >= _SAME_SUBJECT:
                        yield Later(record, _clipped(sentence, _SHOWN), named + similarity)

    def _matching(self, origin: Shown, terms: Set[str]) -> Iterator[Record]:
        """The records that have most of the rarest terms, above all of those asked about."""
        weights = self._weights.of(self._weights.known(terms, _MAX_PASSAGES))
        weights |= {term: 3 * weights[term] for term in self._asked & weights.keys()}
        rarest = heapq.nlargest(_QUERY_TERMS, sorted(weights), key=weights.__getitem__)
        query, shard = {term: weights[term] for term in rarest}, _conversations(origin)
        return self._spoken(self._store.passages.matching(shard, query, _MATCHES, None))

    def _spoken(self, keys: Iterable[int]) -> Iterator[Record]:
        """The turns and commits that these passages are from."""
        for record in self._store.records.in_order(list(dict.fromkeys(map(record_of, keys)))):
            is_talk = record.kind in ("turn", "commit") and record.role != "narration"
            if is_talk and AUTOMATED not in record.tags:
                yield record

    def _statement_of_exchange(self, number: int) -> Statement:
        """With the proposal before it, if it only says yes to that. A chore states nothing."""
        exchange = Exchange(self._reader.timeline.exchanges([number]), self._reader.records)
        if is_chore(exchange):
            return Statement(())
        before = self._reader.exchange_before(exchange) if is_assent(exchange) else None
        thread = Thread([before, exchange] if before and not Thread([before]).work else [exchange])
        return Statement(tuple(thread.said), frozenset(p for w in thread.work for p in w.paths))

    def _vectors(self, statement: Statement) -> Vectors:
        keys = (key_of(self._store.records.number(record.id), 0) for record in statement.said)
        model = self._embedder.name if self._embedder else ""
        return decode(self._store.embeddings.load(model, keys))[1]


def _conversations(record: Shown) -> Shard:
    return Shard.of(record.project, captured=True)


def _is_after(record: Record, origin: Shown) -> bool:
    return record.created_at > origin.created_at + _CARRYING_OUT * (record.kind == "commit")


def _is_short(statement: Statement) -> bool:
    return 0 < len(statement.text) <= _SHORT and len(statement.files) <= _FILES


def _in_brief(statement: Statement) -> str:
    first, *replies = statement.said
    said = (f"{one.speaker}: {_clipped(one.text, _SHOWN // len(replies))}" for one in replies)
    return " → ".join([_clipped(first.text, _SHOWN), *said])


def _clipped(text: str, budget: int) -> str:
    return tokens.clip(" ".join(text.split()), budget)


@lru_cache(maxsize=256)
def _changes(text: str) -> list[str]:
    """Its sentences that tell of a change. A label, such as "Files changed:", does not."""
    lines = (line for line in text[:_READ].splitlines() if languages.has("reversal", line))
    said = (line[start:end] for line in lines for start, end in sentences.split(line))
    told = (sentence for sentence in said if languages.has("reversal", sentence))
    return [s for s in told if not (sentences.is_question(s) or s.rstrip("*").endswith(":"))]
