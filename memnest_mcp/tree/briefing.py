"""The root: a map of everything remembered, in a fixed budget however long the history.

Memories and the latest sessions are read from the records, so they are there at once and without a
refresh. Extracts and topics are read ready-made. Nothing here writes or loads numpy.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from itertools import chain, islice

from ..records import Record
from ..store.timeline import ALWAYS
from ..system.times import from_millis, local_day, to_millis
from ..text import frame, words
from ..text.budget import Budget
from ..text.calendar import Period
from . import extract, lines, nodes
from .extract import Quote
from .importance import by_assistant
from .lines import extract_lines, verbatim
from .page import Hint, Line, Link, Page, Section, counted, layout
from .reader import Reader, Tally

_STANDING_KINDS = ("preference", "correction")
_WEEK = timedelta(days=7)
_TOKENS_PER_CANDIDATE = 20  # One more record is considered for every so many tokens of budget.
_UNREAD_TURNS = 24  # So many of the newest turns are read directly if the tree lacks them.
_REMARKS = 80
_LEAST_LINE = 50  # Tokens. Clipped to fewer, a line is little more than its label.
_ERAS = 8
_PER_ERA = 10
_RECURRING = 3  # Sessions, or days.


def briefing(reader: Reader, budget: Budget, *, session: str | None, others: bool = True) -> Page:
    """Empty if nothing is stored. The caller's own `session` is not among the latest.

    Without `others` no conversation is quoted, for an agent that could take it for its own.
    """
    tally = reader.tally(ALWAYS)
    if not tally.records:
        return Page()
    candidates = min(budget.tokens // _TOKENS_PER_CANDIDATE + 20, 2000)
    standing, standing_total = reader.timeline.standing(reader.scopes, candidates)
    standing = list(map(reader.masked, standing))
    pinned = [record for record in standing if record.pinned and reader.holds(record)]
    rules = [record for record in standing if not record.pinned and reader.holds(record)]
    unread = standing_total - len(standing)
    recent, older = _memories(reader, candidates)
    ordinary = counted(memories=tally.memories - standing_total)
    found = nodes.latest(reader, nodes.Caller(session=session)) if others else ()
    latest = list(islice(found, max(3, budget.tokens // 1000)))
    asked = [lines.request(reader, one.heads[::-1]) for one in latest]
    recap = [lines.latest_line(reader, *pair) for pair in zip(latest, asked, strict=True)]
    least = _LEAST_LINE / budget.tokens
    sections = [
        _pinned(reader, pinned, budget),
        Section(
            "## Preferences and corrections",
            (verbatim(reader, record, budget, max(0.2, least)) for record in rules),
            share=6,
            rest=lambda shown: Hint(f"({len(rules) + unread - shown:,} more: memory_list by kind)"),
        ),
        Section("## Summary", lines.summary(reader, "root", tally.records, budget, 0.25), share=3),
        Section("## Latest sessions", recap, share=3),
        _last_days(reader, recent, budget, candidates if others else 0, asked),
        Section(
            "## Key memories",
            extract_lines(reader, older, budget),
            share=3,
            rest=lambda _: Hint(f"(Chosen from {ordinary}: memory_search finds the rest)"),
        ),
        Section("## Recurring", _recurring(reader, budget) if others else ()),
        _history(reader, budget, quote=others),
        _topics(reader, budget),
    ]
    return layout(_head(reader, tally), sections, budget)


def _head(reader: Reader, tally: Tally) -> list[str | Hint]:
    projects = [frame.inert(owner.name) for owner in reader.owners if owner]
    names = projects if len(projects) < 3 else [counted(projects=len(projects))]
    title = " and ".join(names + ["the user"] * (None in reader.owners))
    usage = "memory_tree opens any date, week, month, session:ID or topic:NAME. * marks an excerpt."
    return [f"# Memory of {title}: {tally}", Hint(usage)]


def _pinned(reader: Reader, records: Sequence[Record], budget: Budget) -> Section:
    """These come first. If they cannot all be whole, the longest are clipped."""
    costs = [budget.cost(verbatim(reader, record, budget, 0.8)) for record in records]
    left, share = 0.8, 0.8
    for done, cost in enumerate(sorted(cost / budget.tokens for cost in costs)):
        if cost > (fair := left / (len(costs) - done)):
            share = max(fair, _LEAST_LINE / budget.tokens)
            break
        left -= cost
    return Section(
        "## Pinned",
        (verbatim(reader, record, budget, share) for record in records),
        share=1e9,
        rest=lambda shown: Hint(f"({len(records) - shown:,} more: raise the budget or unpin some)"),
    )


def _memories(reader: Reader, limit: int) -> tuple[list[Quote], list[Quote]]:
    """Memories other than rules and pinned ones: the last week's, and a choice of older ones."""
    heads = reader.timeline.newest(reader.scopes, limit, captured=False)
    quotes = _boosted(map(extract.of_memory, reader.records(heads)), 2)  # What was just saved.
    if len(heads) == limit:
        for era in reader.episodes.eras(reader.scopes, heads[-1].created - 1, _ERAS):
            episodes = reader.episodes.weightiest(reader.scopes, era, _PER_ERA, spoken=False)
            quotes += _boosted(reader.quotes(episodes, _PER_ERA), 0.5)
    since = reader.now - _WEEK
    recent = [quote for quote in quotes if quote.record.created_at >= since]
    return recent, [quote for quote in quotes if quote.record.created_at < since]


def _boosted(memories: Iterable[Quote], bonus: float) -> list[Quote]:
    """Without rules and pinned ones, and with more weight for the first few."""
    kept = (q for q in memories if not q.record.pinned and q.record.kind not in _STANDING_KINDS)
    return [replace(q, weight=q.weight + bonus / (1 + rank)) for rank, q in enumerate(kept)]


def _last_days(
    reader: Reader, memories: list[Quote], budget: Budget, limit: int, shown: Sequence[Quote | None]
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
        extract_lines(reader, [*memories, *said], budget),
        share=5 if memories else 3,
        rest=lambda _: Hint(f"(Chosen from {reader.tally(span).brief}: open a day for the rest)"),
    )


def _recurring(reader: Reader, budget: Budget) -> Iterator[Line]:
    """What the user has said again and again, then the topics that came up on the most days."""
    most = max(3, budget.tokens // 1000)
    remarks = reader.quotes_in(ALWAYS, _REMARKS, memories=False)
    for group in extract.repeated(q for q in remarks if not by_assistant(q.record))[:most]:
        current = [quote for quote in group if reader.holds(quote.record)]
        if len(current) >= _RECURRING:
            yield Line(f"- Said in {len(current)} sessions:").above(lines.quoted(current[0]))
    rows = [(row, topic) for topic in reader.topics for row in topic.rows]
    for row, topic in sorted(rows, key=lambda pair: -pair[0].days)[:most]:
        if row.days >= _RECURRING and row.typical:
            days = f": on {row.days} days since {local_day(from_millis(row.first))}"
            named = (q for q in reader.quotes([row.typical], 6) if words.keys(topic.name) & q.words)
            yield Line("- ", Link(topic.name, "topic"), days).above(lines.best_quote(reader, named))


def _history(reader: Reader, budget: Budget, *, quote: bool) -> Section:
    """The last weeks and every month, as far back as there is room."""
    months = reader.periods("month")
    first_months = list(islice(months, 3))
    weeks = list(islice(reader.periods("week"), max(4, budget.tokens // 800)))
    since = local_day(reader.now - _WEEK)  # What came after it is quoted further up.

    def line(period: Period) -> Line:
        is_month = period.level == "month"
        quoting = quote and is_month and period.last < since
        return lines.period_line(reader, period, budget, quote=quoting).at(is_month)

    periods = chain(first_months, weeks if len(weeks) > 1 else (), months)
    return Section("## History", map(line, periods), 2, lambda _: Hint("(More: months)"))


def _topics(reader: Reader, budget: Budget) -> Section:
    topics = reader.topics
    keywords = 3 if len(topics) * 50 > budget.tokens else 5
    # A topic of this week must not lose its place to large ones that have gone quiet.
    newest = max((topic.last for topic in topics), default=0)
    week = _WEEK // timedelta(milliseconds=1)
    ranked = sorted(topics, key=lambda t: -t.size * (1 + 2 * 0.5 ** ((newest - t.last) / week)))
    listed = (lines.topic_line(reader, topic, keywords).at(-topic.size) for topic in ranked)
    other = lines.other_topic(reader) if topics else []
    return Section(
        lines.TOPICS_TITLE,
        chain(listed, other),
        share=6,
        rest=lambda shown: Hint(f"({len(topics) + len(other) - shown} more: topics)"),
    )
