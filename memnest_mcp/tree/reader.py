"""Reads the tree of some scopes at one moment: counts and topics."""

import os
import posixpath
from collections.abc import Iterator, Sequence, Set
from functools import cache, cached_property
from typing import NamedTuple

from ..memories.read_gate import ReadGate
from ..records import Project, Scopes
from ..sessions.reader import GitLogs, SessionReader
from ..store.store import Store
from ..store.timeline import ALWAYS, Header, Span, Trace
from ..store.topics import OTHER, TopicRow, TopicTable
from ..store.tree import Episodes, Summaries
from ..system import times
from ..text import frame, snippets, subjects
from ..text.calendar import Level, Period, age
from ..text.plurals import counts
from ..work import Work
from .topics import keywords, parts

_NAME_LENGTH = 40
_MEMORIES = 50  # Of one part.


class Topic(NamedTuple):
    """A part of the product, the clusters of that name, or both."""

    name: str
    key: str  # What its summaries are kept under, which outlasts a change of its name.
    keywords: Sequence[str] = ()
    rows: Sequence[TopicRow] = ()  # One for each scope that has such a cluster.
    sessions: Set[str] = frozenset()  # Those that worked on the part.
    last: int = 0
    stem: str = ""  # What the paths of the part's files start with.

    @property
    def node(self) -> str:
        return f"topic:{self.name}"

    @property
    def size(self) -> int:
        return len(self.sessions) + sum(row.sessions + row.memories for row in self.rows)


class Tally(NamedTuple):
    sessions: int
    memories: int
    records: int  # Of every kind.

    def __str__(self) -> str:
        return counts(sessions=self.sessions, memories=self.memories)


class TreeReader(SessionReader):
    """Use it inside one read transaction, so that stored offsets and texts agree."""

    def __init__(self, store: Store, gate: ReadGate, scopes: Scopes, git: GitLogs) -> None:
        super().__init__(store, gate, scopes.shards, git)
        self.owners = scopes.owners
        # Topics and summaries draw on conversations, so they are in view only where those are.
        self.scopes = [shard.scope for shard in scopes.conversations]
        self.episodes = Episodes(store)
        self.table = TopicTable(store)
        self.summaries = Summaries(store)
        self.tally = cache(self._tally)

    def of(self, owner: Project | None) -> "TreeReader":
        """For one of its scopes alone."""
        return TreeReader(self.store, self.gate, Scopes([owner], 0 in self.scopes), self.git)

    def periods(self, level: Level, span: Span = ALWAYS) -> Iterator[Period]:
        """Those that have records within `span`, newest first."""
        first, last = span
        while (moment := self.timeline.latest((first, last))) is not None:
            period = Period.of(level, times.local_day(times.from_millis(moment)))
            yield period
            last = min(period.millis[0], moment) - 1

    def _tally(self, span: Span) -> Tally:
        memories = self.timeline.count_memories(span)
        records = memories + self.timeline.count_captured(span)
        return Tally(self.timeline.count_sessions(span), memories, records)

    def size(self, span: Span) -> str:
        """The tally with the number of turns."""
        tally, turns = self.tally(span), self.timeline.count_captured(span, turns=True)
        return counts(sessions=tally.sessions, turns=turns, memories=tally.memories)

    @cached_property
    def topics(self) -> list[Topic]:
        """Largest first, under the names that agents have given them."""
        found = {}
        for name, path, sessions, last in self.parts:
            stem = path if path.endswith("/") else posixpath.join(posixpath.dirname(path), name)
            name, where = frame.inert(name), [frame.inert(path)] * (path.strip("/") != name)
            found[name.lower()] = Topic(name, f"topic:{name}", where, (), set(sessions), last, stem)
        for topic in self._clusters():
            if same := found.get(topic.name.lower()):
                rows, last = [*same.rows, *topic.rows], max(same.last, topic.last)
                topic = same._replace(rows=rows, last=last)
            found[topic.name.lower()] = topic
        for key, summary in self.summaries.naming(self.scopes):
            heading = self.gate.one(summary).text.partition("\n")[0].removeprefix("# ")
            for old, topic in found.items():
                if topic.key == key:
                    name = frame.inert(snippets.clipped(heading, _NAME_LENGTH))
                    found[old] = topic._replace(name=name, keywords=[old, *topic.keywords])
        return sorted(found.values(), key=lambda topic: (-topic.size, topic.name))

    @cached_property
    def other(self) -> Topic:
        """What fits no topic."""
        rows = [TopicRow(OTHER, scope, 0, 0, 0, 0) for scope in self.scopes]
        named = {row.number for topic in self.topics for row in topic.rows}
        rows += (row for row in self.table.rows(self.scopes) if row.number not in named)
        filed = (topic.sessions for topic in self.topics)
        sessions = frozenset(self.table.sessions_without_episodes(self.scopes)).difference(*filed)
        return Topic("other", f"topic#{OTHER}", rows=rows, sessions=sessions)

    def members(self, topic: Topic) -> list[Header]:
        """The records under it, newest first. A part has the memories that name it, too."""
        episodes = (e for row in topic.rows for e in self.table.episodes(row.scope, row.number))
        found = self.timeline.headers(self.episodes.members(one.number for one in episodes))
        found += (header for name in topic.sessions for header in self.timeline.session(name))
        if topic.key.startswith("topic:"):
            found += self.timeline.memories_naming(topic.key.removeprefix("topic:"), _MEMORIES)
        return sorted(set(found), key=lambda header: header.order, reverse=True)

    def age(self, millis: int) -> str:
        return age(times.from_millis(millis), self.now)

    @cached_property
    def parts(self) -> list[tuple[str, str, list[str], int]]:
        """Each with the end of its last session. Where there is a checkout, those in it."""
        traces, mask = self.timeline.traces(), self.gate.text
        masked = {path: mask(path) for path in {p for trace in traces for p in trace.paths}}
        ended = {trace.session: trace.ended for trace in traces}
        tops = [log.repository.top for log in map(self.git, self.owners) if log]
        found = parts.find(
            {one.session: [masked[path] for path in one.paths] for one in traces if one.paths},
            {one.session: _label(one) for one in traces},
            lambda path: not tops or any(os.path.lexists(top / path) for top in tops),
        )
        return [(*part, max(ended[one] for one in part.sessions)) for part in found]

    def _clusters(self) -> Iterator[Topic]:
        words = keywords.read(self.store, self.gate, self.scopes)
        for row in sorted(self.table.rows(self.scopes), key=lambda row: -row.scope):
            if row.number in words:
                name, *others = map(frame.inert, words[row.number])
                yield Topic(name, f"topic#{row.number}", others, [row], last=row.last)


def _label(trace: Trace) -> str:
    scopes = (subjects.parse(one.subject).scope for one in Work.parse(trace.commits or "").commits)
    return " ".join([(trace.branch or "").rpartition("/")[2], *scopes])
