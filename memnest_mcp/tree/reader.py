"""Reads the tree for some scopes at one moment, leaving out records that no longer hold."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

from ..memories.outdated import Outdated, Verdict
from ..records import Project, Record
from ..redaction import mask_known
from ..store.store import Store
from ..store.timeline import ALWAYS, Head, Span, Timeline
from ..store.topics import TopicRow, TopicTable
from ..store.tree import Episodes, Summaries
from ..system import times
from ..text import frame
from ..text.calendar import Level, Period, age
from . import extract, sessions
from .extract import Quote
from .page import counted
from .topics.naming import Occurrence

_CLOCK_SKEW = 5 * 60_000  # A record dated later than so far from now is dated wrongly.


class Topic(NamedTuple):
    name: str
    places: list[Occurrence]  # Of its other keywords.
    rows: list[TopicRow]  # One for each scope that has a topic of this name.

    @property
    def node(self) -> str:
        return f"topic:{self.name}"

    @property
    def size(self) -> int:
        return sum(row.sessions + row.memories for row in self.rows)

    @property
    def last(self) -> int:
        return max(row.last for row in self.rows)


class Tally(NamedTuple):
    sessions: int
    memories: int
    records: int  # Of every kind.

    def __str__(self) -> str:
        return counted(sessions=self.sessions, memories=self.memories)


class Reader:
    """Use it inside one read transaction, so that offsets and texts agree.

    Records are masked as they are loaded: once a text is cut, a secret in it cannot be recognized.
    """

    def __init__(
        self,
        store: Store,
        outdated: Outdated,
        owners: Sequence[Project | None],
        secrets: Sequence[str] = (),
    ) -> None:
        self.store = store
        self.owners = owners
        self.scopes = [owner.number if owner else 0 for owner in owners]
        self.timeline = Timeline(store)
        self.episodes = Episodes(store)
        self.table = TopicTable(store)
        self.summaries = Summaries(store)
        self.now = times.now()
        self.past: Span = (ALWAYS[0], times.to_millis(self.now) + _CLOCK_SKEW)
        self._outdated = outdated
        self._secrets = secrets
        self._masked: set[int] = set()  # Stored offsets do not fit these records' masked texts.
        self._verdicts: dict[tuple[str, str], Verdict | None] = {}
        self._tallies: dict[Span, Tally] = {}

    def holds(self, record: Record) -> bool:
        """Whether the record may be quoted: it is active, not expired, and not taken back."""
        return self._stands(record) and not self._verdict(record)

    def load(self, numbers: Iterable[int]) -> dict[int, Record]:
        found = self.store.records.by_number(numbers)
        for number, record in found.items() if self._secrets else ():
            if (masked := self.masked(record)) != record:
                found[number] = masked
                self._masked.add(number)
        return found

    def mask(self, text: str) -> str:
        return mask_known(text, self._secrets)[0] if self._secrets else text

    def masked(self, record: Record) -> Record:
        if not self._secrets:
            return record
        tags, paths = (tuple(map(self.mask, items)) for items in (record.tags, record.paths))
        text, branch = self.mask(record.text), record.branch and self.mask(record.branch)
        return replace(record, text=text, tags=tags, paths=paths, branch=branch)

    def records(self, heads: Sequence[Head]) -> Iterator[Record]:
        """Loaded a few at a time, in order. A forgotten fact is cut out of one that says more."""
        for at in range(0, len(heads), 32):
            numbers = [head.number for head in heads[at : at + 32]]
            found = self.load(numbers)
            for record in (found[number] for number in numbers):
                verdict = self._verdict(record)
                rest = verdict.rest(record.text) if verdict and verdict.deleted else None
                yield replace(record, text=rest) if rest else record

    def periods(self, level: Level, span: Span = ALWAYS) -> Iterator[Period]:
        """Those that have records within `span`, newest first."""
        first, last = span
        while (moment := self.timeline.latest(self.scopes, (first, last))) is not None:
            period = Period.of(level, times.local_day(times.from_millis(moment)))
            yield period
            last = min(period.millis[0], moment) - 1

    def tally(self, span: Span) -> Tally:
        if span not in self._tallies:
            talks = self.episodes.count_sessions(self.scopes, span)
            if talks is None:
                talks = self.timeline.count_sessions(self.scopes, span, sessions.GAP)
            memories = self.timeline.count_memories(self.scopes, span)
            captured = self.timeline.count_captured(self.scopes, span)
            self._tallies[span] = Tally(talks, memories, captured + memories)
        return self._tallies[span]

    def size(self, span: Span) -> str:
        """The tally with the number of turns."""
        tally, turns = self.tally(span), self.timeline.count_captured(self.scopes, span, turns=True)
        return counted(sessions=tally.sessions, turns=turns, memories=tally.memories)

    def quotes(self, episodes: Iterable[int], limit: int) -> list[Quote]:
        """The best that were chosen for these episodes, yet to be checked with `holds`."""
        excerpts = self.episodes.excerpts(episodes, limit)
        records = self.load(excerpt.record for excerpt in excerpts)
        fitting = (e for e in excerpts if e.record not in self._masked)
        found = [Quote(records[e.record], e.start, e.end, e.weight) for e in fitting]
        return found + extract.quotes(records[n] for n in sorted(self._masked & records.keys()))

    def quotes_in(self, span: Span, limit: int, *, memories: bool = True) -> list[Quote]:
        episodes = self.episodes.weightiest(self.scopes, span, limit, spoken=True)
        if memories:
            episodes += self.episodes.weightiest(self.scopes, span, limit // 2, spoken=False)
        found = self.quotes(episodes, limit)
        return [q for q in found if span[0] <= times.to_millis(q.record.created_at) <= span[1]]

    def chosen(self, quotes: Iterable[Quote]) -> Iterator[Quote]:
        for quote in extract.varied(quotes):
            verdict = self._verdict(quote.record)
            if self._stands(quote.record) and (
                not verdict or (verdict.deleted and verdict.spares(quote.start, quote.end))
            ):
                yield quote

    @cached_property
    def topics(self) -> list[Topic]:
        """Largest first."""
        places = self.table.keywords(self.scopes)
        records = self.load({record for _, record, _, _ in places})
        by_topic: dict[int, list[Occurrence]] = {}
        for topic, record, start, end in places:
            if record not in self._masked:
                by_topic.setdefault(topic, []).append(Occurrence(records[record], start, end))
        found: dict[str, Topic] = {}
        for row in self.table.rows(self.scopes):
            words = iter(by_topic.get(row.number, ()))
            if name := next(self._texts(words), None):
                found.setdefault(name.lower(), Topic(name, list(words), [])).rows.append(row)
        return sorted(found.values(), key=lambda topic: (-topic.size, topic.name))

    def keywords(self, topic: Topic, limit: int | None = None) -> list[str]:
        return list(islice(self._texts(topic.places), limit))

    def topics_in(self, span: Span, limit: int) -> list[Topic]:
        """Those most typical of the period."""
        counts = Counter(self.episodes.topics(self.scopes, span))
        scores = [sum(counts[row.number] for row in t.rows) ** 1.7 / t.size for t in self.topics]
        ranked = sorted(zip(scores, self.topics, strict=True), key=lambda pair: -pair[0])
        return [topic for score, topic in ranked[:limit] if score]

    def age(self, millis: int) -> str:
        return age(times.from_millis(millis), self.now)

    def _stands(self, record: Record) -> bool:
        return record.state == "active" and not record.expired(self.now)

    def _verdict(self, record: Record) -> Verdict | None:
        if (key := (record.id, record.text)) not in self._verdicts:
            self._verdicts[key] = self._outdated.check([record]).get(record.id)
        return self._verdicts[key]

    def _texts(self, places: Iterable[Occurrence]) -> Iterator[str]:
        return (frame.inert(place.text) for place in places if self.holds(place.record))
