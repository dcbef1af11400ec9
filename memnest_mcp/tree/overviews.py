"""The page of any node. Here are those between the root and the sessions, and the lists."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

from ..sessions import cards, decisions
from ..sessions.session import Session
from ..store.timeline import ALWAYS, Header, Span
from ..text import analyzer, languages
from ..text.budget import Budget
from ..text.calendar import Period, covering
from ..text.plurals import counts
from . import briefing, digest, handoff, lines
from .lines import period_line, summary, topic_line, verbatim
from .nodes import Caller, Node
from .page import Hint, Line, Page, Section, fitting, layout
from .reader import Topic, TreeReader
from .settled import settled

T = TypeVar("T")

_MEMORY_SHARE = 0.2
_MIN_TOKENS_PER_RECORD = 15
_SHORT_FOCUS = 8  # Words.
_FOUND = 20
_OPEN_SESSIONS = 1000  # The latest.
_MAX_DAYS = 31  # A longer period lists its months.


class Request(NamedTuple):
    budget: Budget
    cursor: int | None = None  # Into the node's children. Only a page without one has the digest.
    focus: str | None = None
    hits: Sequence[Header] = ()  # What a search for the focus found, best first.

    @property
    def asks_for_decisions(self) -> bool:
        """In a longer focus, as in "help me decide which…", the word is incidental."""
        focus = self.focus or ""
        return len(focus.split()) <= _SHORT_FOCUS and languages.has("asks decision", focus)


def page(reader: TreeReader, node: Node, request: Request, caller: Caller) -> Page:
    budget = request.budget
    match node:
        case Session() if request.cursor:
            return handoff.earlier_turns(reader, node, budget, request.cursor)
        case Session():
            return handoff.handoff(reader, node, budget, request.focus)
        case Period():
            return period_page(reader, node, request)
        case Topic():
            return topic_page(reader, node, request)
        case "months":
            months = list(reader.periods("month"))
            return layout([f"# months: {len(months)}"], [_months(reader, months, request)], budget)
        case "sessions":
            return sessions_page(reader, request)
        case "open":
            return open_page(reader, request, caller)
        case "topics":
            return topics_page(reader, request)
    if node == "decisions" or request.asks_for_decisions:
        return decisions_page(reader, request)
    if request.focus:
        return focused_root(reader, request)
    root = briefing.briefing(reader, budget, caller)
    return root if root.blocks else Page([["Nothing is stored here yet."]])


def _months(reader: TreeReader, months: Sequence[Period], request: Request) -> Section:
    return _listing("Months", months, lambda one: period_line(reader, one, request.budget), request)


def topics_page(reader: TreeReader, request: Request) -> Page:
    topics = {t.name: t for t in (*_nearest_topics(reader, request.hits), *reader.topics)}
    every = [*(topic_line(reader, topic) for topic in topics.values()), *lines.other_topic(reader)]
    listed = _listing(lines.TOPICS_TITLE, every, lambda line: line, request)
    return layout(["# topics: open one as topic:NAME"], [listed], request.budget)


def sessions_page(reader: TreeReader, request: Request) -> Page:
    """Newest first. Those that are dated in the future come last."""
    spans = reader.past, (reader.past[1] + 1, ALWAYS[1])
    every = (end for span in spans for end in reader.timeline.session_ends(span))
    ends: dict[str, Header] = {}
    for end in (*(hit for hit in request.hits if hit.captured), *every):
        ends.setdefault(end.session, end)

    def line(end: Header) -> Line:
        return Line(cards.card(reader, next(reader.sessions_of([end]))).text)

    listed = _listing("Cards (session:ID opens one)", list(ends.values()), line, request)
    return layout([f"# sessions: {len(ends):,}"], [listed], request.budget)


def open_page(reader: TreeReader, request: Request, caller: Caller) -> Page:
    ends = reader.timeline.session_ends(ALWAYS, _OPEN_SESSIONS)
    items = list(digest.open_items(reader, reader.grouped(ends[::-1]), ALWAYS, request.budget))
    for session in reader.sessions_of(end for end in ends if end.session != caller.session):
        if (card := cards.card(reader, session, brief=True)).unfinished:
            items.append(Line(f"- {', '.join(card.unfinished).capitalize()}: {card.line}"))
    listed = _listing(f"Items ({lines.CLOSING_HINT})", items, lambda line: line, request)
    head = f"# open: {counts(items=len(items)) or 'nothing is open'}"
    return layout([head], [listed], request.budget)


def decisions_page(reader: TreeReader, request: Request) -> Page:
    found = decisions.among(reader, reader.timeline.deciding())
    ranks = {hit.id: rank for rank, hit in enumerate(request.hits)}
    found.sort(key=lambda one: ranks.get(one.record.id, len(ranks)))
    listed = _listing(
        "Newest first, answers to questions last (memory_get opens one)",
        found,
        lambda one: lines.decision_line(one, request.budget).at(),
        request,
    )
    more = Hint("memory_search finds further reasons, in conversations and in commit messages.")
    return layout([f"# decisions: {len(found):,}", more], [listed], request.budget)


def focused_root(reader: TreeReader, request: Request) -> Page:
    """The part of the map that a focus points at."""
    topics = (topic_line(reader, topic) for topic in _nearest_topics(reader, request.hits)[:5])
    nearest = Section("Nearest topics (open one as topic:NAME)", topics)
    head = [f"# root, with a focus: {reader.size(ALWAYS)}"]
    return layout(head, [nearest, _found(reader, request)], request.budget)


def _nearest_topics(reader: TreeReader, hits: Sequence[Header]) -> list[Topic]:
    """The topics that contain search hits, by the hits' reciprocal ranks."""
    episodes = reader.episodes.containing(hit.number for hit in hits)
    owners = (episodes.get(hit.number) or hit.session for hit in hits)
    nearness = Counter[int | str | None]()
    for rank, owner in enumerate(dict.fromkeys(filter(None, owners))):
        nearness[owner if isinstance(owner, str) else owner.topic] += 1000 // (2 + rank)
    scored = [
        (sum(nearness[r.number] for r in t.rows) + sum(nearness[s] for s in t.sessions), t)
        for t in reader.topics
    ]
    return [topic for score, topic in sorted(scored, key=lambda pair: -pair[0]) if score]


def period_page(reader: TreeReader, period: Period, request: Request) -> Page:
    """The digest, or with a focus what concerns it. A few short talks are given whole."""
    budget, span, tally = request.budget, period.millis, reader.tally(period.millis)
    days = f" ({period.first}..{period.last})" if period.level == "week" else ""
    title = f"# {period.name}{days}"
    head: list[str | Hint] = [f"{title}: {reader.size(span) or 'nothing is stored'}"]
    if not tally.records:
        last = digest.last_work(reader, span[0] - 1)
        head.append(Hint(f"The last work before is in {last.name}." if last else "See `months`."))
    elif period.level == "day":
        parents = (Period.of(level, period.first).name for level in ("week", "month"))
        head.append(Hint(f"Part of {' and '.join(parents)}."))
    children = _children(reader, period, request)
    if request.cursor is not None:
        return layout(head[:1], [children], budget)
    written = Section("Summary", summary(reader, period, tally.records, budget, 0.4), share=20)
    if request.focus:
        sections = [_found(reader, request)]
        if request.asks_for_decisions:
            choices = decisions.among(reader, reader.timeline.between(span))
            sections = digest.decided_and_planned(choices, budget)
        return layout(head, [written, *sections, children], budget)
    # A summary stands for both. A day's contents are its sessions already.
    asked = not written.lines and period.level != "day"
    sections, is_report = digest.of(reader, span, budget, asked=asked, decided=not written.lines)
    if is_report:  # A month leads on to its weeks and days. Fewer days are handed in as they are.
        is_long = period.level == "month" or (period.last - period.first).days > _MAX_DAYS
        return layout([title], sections + [children] * is_long, budget)
    if whole := _whole_talks(reader, span, budget):
        sections = digest.of(reader, span, budget, asked=False, decided=False).sections
        sections.append(Section("Records", whole, 20))
        children = _children(reader, period, request, memories=False)
    return layout(head, [written, *sections, children], budget)


def _whole_talks(reader: TreeReader, span: Span, budget: Budget) -> list[Line]:
    """Every record, if no code was worked on and they fit in half of the budget. Else none."""
    size = reader.tally(span).records
    if size * _MIN_TOKENS_PER_RECORD > budget.tokens or reader.timeline.work(span):
        return []
    every = (verbatim(reader, r, budget, 1) for r in reader.records(reader.timeline.between(span)))
    whole = list(fitting(every, budget, budget.tokens / 2))
    return whole if len(whole) == size else []


def _children(
    reader: TreeReader, period: Period, request: Request, memories: bool = True
) -> Section:
    budget = request.budget
    if period.level == "day":
        headers = reader.timeline.between(period.millis)
        saved = (header for header in headers if memories and not header.captured)
        return _contents(reader, [*reader.grouped(headers), *saved], request, period.millis)
    days = list(reader.periods("day", period.millis))[::-1]
    if (period.last - period.first).days > _MAX_DAYS:
        return _months(reader, covering("month", [day.first for day in days]), request)
    if period.level != "month":
        return _listing("Days", days, partial(lines.counted_period, reader), request)

    def line(week: Period) -> Line:
        its_days = lines.counted_period(reader, *(day for day in days if day.first in week))
        return period_line(reader, week, budget).above(its_days)

    weeks = covering("week", [day.first for day in days])
    return _listing("Weeks and days", weeks, line, request)._replace(share=6)


def topic_page(reader: TreeReader, topic: Topic, request: Request) -> Page:
    """What was settled there, and then its sessions and its memories, newest first."""
    budget, headers = request.budget, reader.members(topic)
    sessions = {session.name: session for session in reader.grouped(headers)}
    distinct = {header.session if header.captured else header.id: header for header in headers}
    entries = [sessions[h.session] if h.captured else h for h in distinct.values()]
    entries.sort(key=lambda entry: not isinstance(entry, Session))
    size = counts(sessions=len(sessions), memories=len(entries) - len(sessions))
    head = [budget.clip(f"# {topic.node}: {size or 'nothing is stored'}", 0.4)]
    head += [budget.clip(", ".join(topic.keywords), 0.15)] if topic.keywords else []
    if request.cursor is not None:
        return layout(head[:1], [_contents(reader, entries, request)], budget)
    written = Section("Summary", summary(reader, topic, len(headers), budget, 0.4), share=20)
    lead = Section("Settled", settled(reader, topic, headers, budget), share=6)
    if request.focus and not request.asks_for_decisions:
        own = set(headers)
        lead = _found(reader, request._replace(hits=[hit for hit in request.hits if hit in own]))
    elif not sessions or (written.lines and not request.focus):
        lead = lead._replace(lines=())
    return layout(head, [written, lead, _contents(reader, entries, request)], budget)


def _found(reader: TreeReader, request: Request) -> Section:
    """The search hits for a focus, best first."""
    wanted = set(analyzer.content_terms(request.focus or ""))
    found = (lines.quoted(hit, lines.matching(hit, wanted)) for hit in reader.current(request.hits))
    listed = (line.at().clip(request.budget, 0.4) for line in found)
    return Section("Found (* marks an excerpt)", listed, max_lines=_FOUND)


def _contents(
    reader: TreeReader, entries: Sequence[Session | Header], request: Request, span: Span = ALWAYS
) -> Section:
    """Sessions and memories, first those that the focus found."""
    ranks = {hit.number: rank for rank, hit in enumerate(request.hits)}

    def rank(entry: Session | Header) -> int:
        members = entry.headers if isinstance(entry, Session) else [entry]
        return min(ranks.get(member.number, len(ranks)) for member in members)

    def line(entry: Session | Header) -> Line:
        if isinstance(entry, Session):
            return lines.session_line(reader, entry, span)
        return verbatim(reader, next(reader.records([entry])), request.budget, _MEMORY_SHARE)

    return _listing("Contents", sorted(entries, key=rank), line, request)._replace(share=4)


def _listing(
    title: str, items: Sequence[T], line: Callable[[T], Line], request: Request
) -> Section:
    """Children from the request's cursor on, and a cursor for the rest. One always fits."""
    listed = (line(item).clip(request.budget, 0.4) for item in items[request.cursor :])

    def rest(shown: int) -> Hint:
        cursor = (request.cursor or 0) + shown
        return Hint(f"({len(items) - cursor:,} more: cursor={cursor})", cursor)

    return Section(title, listed, share=1.5, rest=rest)
