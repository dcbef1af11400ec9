"""The root: a map of everything remembered, in a fixed budget however long the history.

Memories and the latest sessions are read from the records, so they are there at once and without a
refresh. Extracts and topics are read ready-made. Nothing here writes or loads numpy.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import chain, islice

from ..records import Record
from ..store.timeline import ALWAYS
from ..system.times import from_millis, local_day, to_millis
from ..text import frame, words
from . import extract, nodes, sessions
from .extract import Quote
from .importance import by_assistant
from .lines import latest_line, period_line, request, topic_line
from .page import Line, Room, Section, counted, layout
from .reader import Reader, Tally, quoted

_STANDING_KINDS = ("preference", "correction")
_WEEK = timedelta(days=7)
_TOKENS_PER_CANDIDATE = 20  # So many tokens of budget earn one more record a look.
_UNREAD_TURNS = 24  # Of those that the tree may not have seen yet, the last are read on the spot.
_REMARKS = 80
_LEAST_LINE = 50  # Tokens. Clipped to fewer, a line is little more than its label.
_ERAS = 8
_PER_ERA = 10
_RECURRING = 3  # Sessions, or days.


def briefing(reader: Reader, room: Room, *, session: str | None = None, others: bool = True) -> str:
    """Empty if nothing is stored. The caller's own `session` is not among the latest.

    Without `others` no conversation is quoted, for an agent that could take it for its own.
    """
    tally = reader.tally(ALWAYS)
    if not tally.records:
        return ""
    candidates = min(room.tokens // _TOKENS_PER_CANDIDATE + 20, 2000)
    standing, standing_total = reader.timeline.standing(reader.scopes, candidates)
    pinned = [record for record in standing if record.pinned and reader.holds(record)]
    rules = [record for record in standing if not record.pinned and reader.holds(record)]
    unread = standing_total - len(standing)
    recent, older = _memories(reader, candidates)
    ordinary = counted(memories=tally.memories - standing_total)
    found = sessions.latest(reader.timeline, reader.episodes, reader.scopes) if others else ()
    latest = list(islice((s for s in found if s.name != session), max(3, room.tokens // 1000)))
    asked = [request(reader, one.turns[::-1]) for one in latest]
    least = _LEAST_LINE / room.tokens
    sections = [
        _pinned(reader, pinned, room),
        Section(
            "## Preferences and corrections",
            (Line(reader.verbatim(record, room, max(0.2, least))) for record in rules),
            share=6,
            rest=lambda shown: f"({len(rules) + unread - shown:,} more: memory_list by kind)",
        ),
        Section("## Summary", nodes.summary(reader, "root", tally.records, room, 0.25), share=3),
        Section(
            "## Latest sessions",
            map(Line, map(partial(latest_line, reader), latest, asked)),
            share=3,
        ),
        _last_days(reader, recent, room, candidates if others else 0, asked),
        Section(
            "## Key memories",
            reader.extract(older, room),
            share=3,
            rest=lambda _: f"(Chosen from {ordinary}: memory_search finds the rest)",
        ),
        Section("## Recurring", _recurring(reader, room) if others else (), share=1),
        Section(
            "## History",
            _history(reader, room, quote=others),
            share=2,
            rest=lambda _: "(More: months)",
        ),
        _topics(reader, room),
    ]
    return layout(_head(reader, tally), sections, room)


def _head(reader: Reader, tally: Tally) -> list[str]:
    projects = [frame.inert(owner.name) for owner in reader.owners if owner]
    names = projects if len(projects) < 3 else [counted(projects=len(projects))]
    title = " and ".join(names + ["the user"] * (None in reader.owners))
    return [
        f"# Memory of {title}: {tally}",
        "memory_tree opens any date, week, month, session:ID or topic:NAME. * marks an excerpt.",
    ]


def _pinned(reader: Reader, records: Sequence[Record], room: Room) -> Section:
    """Served before all else. If they cannot all be whole, the long ones give way."""
    lines = [reader.verbatim(record, room, 0.8) for record in records]
    left, share = 0.8, 0.8
    for done, cost in enumerate(sorted(room.cost(line) / room.tokens for line in lines)):
        if cost > (fair := left / (len(lines) - done)):
            share = max(fair, _LEAST_LINE / room.tokens)
            break
        left -= cost
    return Section(
        "## Pinned",
        (Line(reader.verbatim(record, room, share)) for record in records),
        share=1e9,
        rest=lambda shown: f"({len(records) - shown:,} more: raise the budget or unpin some)",
    )


def _memories(reader: Reader, limit: int) -> tuple[list[Quote], list[Quote]]:
    """Memories that are not standing ones: those of the last week, and a choice of those before."""
    heads = reader.timeline.newest(reader.scopes, limit, captured=False)
    quotes = _favoured(map(extract.of_memory, reader.records(heads)), 2)  # What was just saved.
    if len(heads) == limit:
        for era in reader.episodes.eras(reader.scopes, heads[-1].created - 1, _ERAS):
            episodes = reader.episodes.weightiest(reader.scopes, era, _PER_ERA, spoken=False)
            quotes += _favoured(reader.quotes(episodes, _PER_ERA), 0.5)
    since = reader.now - _WEEK
    return (
        [quote for quote in quotes if quote.record.created_at >= since],
        [quote for quote in quotes if quote.record.created_at < since],
    )


def _favoured(memories: Iterable[Quote], bonus: float) -> list[Quote]:
    """Those that are not standing ones, the first few with more weight."""
    kept = (q for q in memories if not q.record.pinned and q.record.kind not in _STANDING_KINDS)
    return [replace(q, weight=q.weight + bonus / (1 + rank)) for rank, q in enumerate(kept)]


def _last_days(
    reader: Reader, memories: list[Quote], room: Room, limit: int, shown: Sequence[Quote | None]
) -> Section:
    """The last seven days; after a longer break, the seven before it."""
    turns = reader.timeline.newest(reader.scopes, min(limit, _UNREAD_TURNS), captured=True)
    title, last = "## Last 7 days", reader.now
    if turns and not memories and (ended := from_millis(turns[0].created)) < last - _WEEK:
        title, last = f"## The 7 days to {local_day(ended)}", ended
    span = to_millis(last - _WEEK), to_millis(last)
    said = reader.quotes_in(span, limit, memories=False)
    known = reader.episodes.holding(turn.number for turn in turns)
    unread = [turn for turn in turns if turn.number not in known and turn.created >= span[0]]
    said += extract.quotes(reader.records(unread))
    said = [q for q in said if not any(other and q.text in other.text for other in shown)]
    return Section(
        title,
        reader.extract([*memories, *said], room),
        share=5 if memories else 3,
        rest=lambda _: f"(Chosen from {reader.tally(span).brief}: open a day for the rest)",
    )


def _recurring(reader: Reader, room: Room) -> Iterator[Line]:
    """What the user has said again and again, then the topics that came up on the most days."""
    most = max(3, room.tokens // 1000)
    remarks = reader.quotes_in(ALWAYS, _REMARKS, memories=False)
    for group in extract.repeated(q for q in remarks if not by_assistant(q.record))[:most]:
        if len(group) < _RECURRING:
            break
        current = [quote for quote in group if reader.holds(quote.record)]
        if len(current) >= _RECURRING:
            yield Line(f"- Said in {len(current)} sessions:\n  {quoted(current[0])}")
    rows = [(row, topic) for topic in reader.topics for row in topic.rows]
    rows = sorted(rows, key=lambda pair: -pair[0].days)[:most]
    for row, topic in rows:
        if row.days >= _RECURRING and row.typical:
            line = f"- {topic.name}: on {row.days} days since {local_day(from_millis(row.first))}"
            named = (q for q in reader.quotes([row.typical], 6) if words.keys(topic.name) & q.words)
            yield Line("\n  ".join([line, *map(quoted, islice(reader.chosen(named), 1))]))


def _history(reader: Reader, room: Room, *, quote: bool) -> Iterator[Line]:
    """The last weeks and every month, as far back as there is room."""
    months = reader.periods("month")
    first_months = list(islice(months, 3))
    weeks = list(islice(reader.periods("week"), max(4, room.tokens // 800)))
    since = local_day(reader.now - _WEEK)  # What came after it is quoted further up.
    for period in chain(first_months, weeks if len(weeks) > 1 else (), months):
        is_month = period.level == "month"
        line = period_line(reader, period, room, quote=quote and is_month and period.last < since)
        yield Line(line, (is_month,))


def _topics(reader: Reader, room: Room) -> Section:
    topics = reader.topics
    keywords = 3 if len(topics) * 50 > room.tokens else 5
    # A topic of this week must not lose its place to large ones that have gone quiet.
    newest = max((topic.last for topic in topics), default=0)
    week = _WEEK // timedelta(milliseconds=1)
    ranked = sorted(topics, key=lambda t: -t.size * (1 + 2 * 0.5 ** ((newest - t.last) / week)))
    lines = (Line(topic_line(reader, topic, keywords), (-topic.size,)) for topic in ranked)
    strays = reader.table.strays(reader.scopes) if topics else 0
    other = [Line(f"- other ({strays:,})", (0,))] if strays else []
    return Section(
        "## Topics (sessions and memories, last seen)",
        chain(lines, other),
        share=6,
        rest=lambda shown: f"({len(topics) + len(other) - shown} more: topics)",
    )
