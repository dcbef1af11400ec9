"""The pages between the root and the sessions: periods, topics, and the lists of each."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import TypeVar

from ..store.timeline import ALWAYS, Head
from ..text.calendar import Period, covering
from . import extract, nodes, sessions
from .extract import Quote
from .lines import period_line, session_line, topic_line
from .page import Line, Room, Section, counted, layout
from .reader import Reader, Topic
from .sessions import Session

T = TypeVar("T")

_CANDIDATES = 300
_MEMORY_SHARE = 0.2
_LEAST_TOKENS_PER_RECORD = 15


@dataclass(frozen=True, slots=True)
class Request:
    room: Room
    offset: int = 0  # Into the node's children. Only the first page has the extract.
    focus: str | None = None
    hits: Sequence[Head] = ()  # What a search for the focus found, best first.


def months_page(reader: Reader, request: Request) -> str:
    months = list(reader.periods("month"))
    listed = _listing("## Months", months, lambda m: period_line(reader, m, request.room), request)
    return layout([f"# months: {len(months)}"], [listed], request.room)


def topics_page(reader: Reader, request: Request) -> str:
    lines = [topic_line(reader, topic, 5) for topic in nearest_topics(reader, request.hits)]
    lines = list(dict.fromkeys([*lines, *(topic_line(reader, t, 5) for t in reader.topics)]))
    if strays := reader.table.strays(reader.scopes):
        lines.append(f"- other ({strays:,})")
    listed = _listing("## Topics (sessions and memories, last seen)", lines, str, request)
    return layout(["# topics: open one as topic:NAME"], [listed], request.room)


def focused_root(reader: Reader, request: Request) -> str:
    """The part of the map that a focus points at."""
    topics = (Line(topic_line(reader, topic, 5)) for topic in nearest_topics(reader, request.hits))
    digest = _extract(reader, reader.quotes_in(ALWAYS, _CANDIDATES), request)
    digest.lines = (Line(line.text) for line in digest.lines)  # Best first, as in a search.
    nearest = Section("## Nearest topics (open one as topic:NAME)", islice(topics, 5))
    head = [f"# root, with a focus: {reader.tally(ALWAYS)}"]
    return layout(head, [nearest, digest], request.room)


def nearest_topics(reader: Reader, hits: Sequence[Head]) -> list[Topic]:
    """The topics that hold search hits, by the hits' reciprocal ranks."""
    episodes = reader.episodes.holding(hit.number for hit in hits)
    found = dict.fromkeys(episodes[hit.number] for hit in hits if hit.number in episodes)
    nearness = Counter[int | None]()
    for rank, episode in enumerate(found):
        nearness[episode.topic] += 1000 // (2 + rank)
    scored = [(sum(nearness[row.number] for row in t.rows), t) for t in reader.topics]
    return [topic for score, topic in sorted(scored, key=lambda pair: -pair[0]) if score]


def period_page(reader: Reader, period: Period, request: Request) -> str:
    room, tally = request.room, reader.tally(period.millis)
    if not tally.records:
        return layout([f"# {period.name}: nothing is stored; `months` lists what is"], [], room)
    head = [f"# {period.name}: {tally}"]
    if period.level == "day":
        parents = (Period.of(level, period.first).name for level in ("week", "month"))
        head.append(f"Part of {' and '.join(parents)}.")
    if request.offset:
        return layout(head[:1], [_children(reader, period, request)], room)
    written = Section("## Summary", list(nodes.summary(reader, period, tally.records, room, 0.4)))
    if whole := _whole(reader, period, tally.records, room):
        children = _children(reader, period, request, memories=False)
        page = layout(head, [written, whole, children], Room(1 << 30))
        if room.cost(page) <= room.tokens:
            return page
    digest = _digest(reader, written, reader.quotes_in(period.millis, _CANDIDATES), request)
    return layout(head, [digest, _children(reader, period, request)], room)


def _children(
    reader: Reader, period: Period, request: Request, *, memories: bool = True
) -> Section:
    room = request.room
    if period.level == "day":
        heads = reader.timeline.between(reader.scopes, period.millis)
        entries = _entries([head for head in heads if memories or head.captured], request.hits)
        return _listing("## Contents", entries, lambda entry: _entry(reader, entry, room), request)
    days = list(reader.periods("day", period.millis))[::-1]
    if period.level == "week":
        return _listing("## Days", days, lambda day: period_line(reader, day, room), request)

    def line(week: Period) -> str:
        own = (
            f"{day.name} ({reader.tally(day.millis).brief})" for day in days if day.first in week
        )
        return f"{period_line(reader, week, room)}\n  - {', '.join(own)}"

    return _listing(
        "## Weeks and days", covering("week", [day.first for day in days]), line, request
    )


def topic_page(reader: Reader, topic: Topic, request: Request) -> str:
    room = request.room
    episodes = nodes.episodes_of(reader, topic)
    members = reader.episodes.members(episode.number for episode in episodes)
    ranks = {hit.number: rank for rank, hit in enumerate(request.hits)}
    by_entry: dict[object, list[int]] = {}  # A session's episodes make one entry.
    for episode in episodes:
        if episode.number in members:
            by_entry.setdefault(episode.session or episode.number, []).extend(
                members[episode.number]
            )
    entries = sorted(by_entry.items(), key=lambda e: min(ranks.get(r, len(ranks)) for r in e[1]))

    def line(entry: tuple[object, list[int]]) -> str:
        name, numbers = entry
        heads = sorted(reader.timeline.heads(numbers), key=lambda head: head.order)
        return _entry(reader, Session(name, heads) if isinstance(name, str) else heads[0], room)

    talks = sum(isinstance(name, str) for name in by_entry)
    size = counted(sessions=talks, memories=len(entries) - talks) or "nothing is stored"
    head = [room.clip(f"# {topic.node}: {size}", 0.4)]
    if keywords := reader.keywords(topic):
        head.append(room.clip(f"Keywords: {', '.join(keywords)}", 0.15))
    children = _listing("## Contents", entries, line, request)
    if request.offset:
        return layout(head[:1], [children], room)
    records = sum(map(len, members.values()))
    written = Section("## Summary", list(nodes.summary(reader, topic, records, room, 0.4)))
    # Memories stand whole among the contents, so the extract is of conversations.
    spoken = [episode.number for episode in episodes if episode.session is not None]
    mine = {record for numbers in members.values() for record in numbers}
    within = Request(room, 0, request.focus, [hit for hit in request.hits if hit.number in mine])
    digest = _digest(reader, written, reader.quotes(spoken, _CANDIDATES), within)
    return layout(head, [digest, children], room)


def _digest(reader: Reader, written: Section, quotes: list[Quote], request: Request) -> Section:
    """An agent's summary if there is one and no focus asks for more; else an extract."""
    return written if written.lines and not request.focus else _extract(reader, quotes, request)


def _extract(reader: Reader, quotes: list[Quote], request: Request) -> Section:
    if request.focus:
        found = list(reader.records(request.hits[:20]))
        ids = [record.id for record in found]
        quotes = [quote for quote in quotes if quote.record.id not in ids] + extract.quotes(found)
        quotes = extract.focused(quotes, request.focus, ids)
    return Section("## Extract (* marks an excerpt)", reader.extract(quotes, request.room))


def _whole(reader: Reader, period: Period, size: int, room: Room) -> Section | None:
    """All of a small period's records."""
    if size * _LEAST_TOKENS_PER_RECORD > room.tokens:
        return None
    lines: list[Line] = []
    left: float = room.tokens
    for record in reader.records(reader.timeline.between(reader.scopes, period.millis)):
        lines.append(Line(reader.verbatim(record, room, 1)))
        if (left := left - room.cost(lines[-1].text)) < 0:
            return None
    return Section("## Records", lines)


def _entries(heads: Sequence[Head], hits: Sequence[Head]) -> list[Session | Head]:
    """Sessions, then memories; but first those that the focus found."""
    ranks = {hit.number: rank for rank, hit in enumerate(hits)}

    def rank(entry: Session | Head) -> int:
        members = entry.turns if isinstance(entry, Session) else [entry]
        return min(ranks.get(member.number, len(ranks)) for member in members)

    talks = sessions.grouped(head for head in heads if head.captured)
    entries: list[Session | Head] = [*talks, *(head for head in heads if not head.captured)]
    return sorted(entries, key=rank)


def _entry(reader: Reader, entry: Session | Head, room: Room) -> str:
    if isinstance(entry, Session):
        return session_line(reader, entry)
    return reader.verbatim(next(reader.records([entry])), room, _MEMORY_SHARE)


def _listing(title: str, items: Sequence[T], line: Callable[[T], str], request: Request) -> Section:
    """Children from the request's offset on, and a cursor for the rest. One always fits."""

    def lines() -> Iterator[Line]:
        return (
            Line(request.room.clip(line(item), 0.4)) for item in islice(items, request.offset, None)
        )

    def rest(shown: int) -> str:
        return f"({len(items) - request.offset - shown:,} more: cursor={request.offset + shown})"

    return Section(title, lines(), share=1.5, rest=rest)
