"""The root: a hand-over note and a map of the rest, in a fixed budget however long the history.

Rules, cards, open items and counts are read from the records, so they are there at once and without
a refresh. Topics are read ready-made. Nothing here writes or loads numpy.
"""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from ..learning import handbook, instructions, pitfalls
from ..memories.activation import applies
from ..records import Scopes, Shard, Shown
from ..sessions import cards, todos
from ..sessions.cards import Card
from ..store.candidates import Candidates
from ..store.selection import Selection
from ..store.timeline import ALWAYS
from ..system.times import to_millis
from ..text import frame
from ..text.budget import Budget
from ..text.calendar import Period
from ..text.plurals import counted, counts
from . import lines, nodes
from .lines import verbatim
from .nodes import Caller
from .page import Hint, Line, Page, Section, layout
from .prepared import Prepared, closed_lists
from .reader import Tally, TreeReader

_LISTED_APART = ("preference", "correction", "todo")
_WEEK = 7 * 86_400_000
_TOKENS_PER_CANDIDATE = 20  # One more record is considered for every so many tokens of budget.
_MIN_LINE = 50  # Tokens. Clipped to fewer, a line is little more than its label.
_MEMORY_TOKENS = 130
_LONGEST_QUOTED = 400  # Characters. A card has no longer text whole.
_CARDS = 4
_TODO_LISTS = 3
_RULES_SHARE, _PITFALLS_SHARE = 0.42, 0.11  # Of the budget.
_LEAN_MEMORIES = 20
_LEAN_TOPICS, _LEAN_TOPIC_SIZE = 12, 4  # After so many topics, only those of this size are listed.


def briefing(
    reader: TreeReader,
    budget: Budget,
    caller: Caller,
    slow: Prepared | None = None,
    *,
    others: bool = True,
    notices: Sequence[str] = (),
) -> Page:
    """Empty if there is nothing to show. The caller's own session has no card.

    Without `others` no session is quoted, for an agent that could take it for its own. A hook
    passes the `slow` parts. Nobody asked for its briefing, which is therefore lean: it leaves out
    lesser memories and topics even where they would fit.
    """
    tally, lean = reader.tally(ALWAYS), slow is not None
    candidates = min(budget.tokens // _TOKENS_PER_CANDIDATE + 20, 2000)
    shared = _team_memories(reader, caller, candidates)
    if not (tally.records or notices or shared):
        return Page()
    folder = caller.subfolder
    about = reader.timeline.memories_about(folder, candidates) if folder else []
    local = [record for record in reader.records(about) if not record.done]
    found = islice(nodes.latest(reader, caller), _CARDS) if others else ()
    latest = [cards.card(reader, session, brief=rank > 0) for rank, session in enumerate(found)]
    key = (record for record in _memories(reader, candidates, local) if applies(record, folder))
    key = (r for r in key if not instructions.states(caller.loaded, r, caller.location.folder))
    share = min(0.25, _MEMORY_TOKENS / budget.tokens)
    memories = (verbatim(reader, r, budget, share).at(to_millis(r.created_at)) for r in key)
    max_lines = _LEAN_MEMORIES if lean else None
    sections = [
        *_handbook(reader, budget, caller, local, slow),
        Section(
            "From memnest itself", (Line(f"- {frame.inert(one)}") for one in notices), share=1e6
        ),
        Section("Summary", lines.summary(reader, "root", tally.records, budget, 0.25), share=3),
        Section("Where the work stands", _work(reader, latest, budget), share=9),
        _open_items(reader, budget, latest, lists=others),
        Section("Key memories", memories, 5, lambda _: Hint("(More: memory_search)"), max_lines),
        _team(reader, shared, budget, max_lines),
        _history(reader, budget, quote=others),
        _topics(reader, budget, lean),
    ]
    return layout(_head(reader, tally), sections, budget)


def _head(reader: TreeReader, tally: Tally) -> list[str | Hint]:
    projects = [frame.inert(owner.name) for owner in reader.owners if owner]
    names = projects if len(projects) < 3 else [counts(projects=len(projects))]
    title = " and ".join(names + ["the user"] * (None in reader.owners))
    usage = (
        "memory_tree opens sessions, open, decisions, any dates (a digest), session:ID or "
        "topic:NAME. * marks an excerpt."
    )
    return [f"# Memory of {title}: {str(tally) or 'nothing yet'}", Hint(usage)]


def _handbook(
    reader: TreeReader,
    budget: Budget,
    caller: Caller,
    local: Sequence[Shown],
    slow: Prepared | None,
) -> list[Section]:
    """What is pinned, the user's rules, the pitfalls, and apart from them the rules of files."""
    store, gate, share = reader.store, reader.gate, max(0.2, _MIN_LINE / budget.tokens)
    found = handbook.standing(store, gate, Scopes(reader.owners), caller.subfolder)
    found.sort(key=lambda rule: rule.record not in local)
    top = caller.location.folder
    pinned = [rule.record for rule in found if rule.record.pinned]
    own = [rule for rule in found if not rule.record.pinned and handbook.is_own(rule.record)]
    imported = (
        verbatim(reader, record, budget, share)
        for record, _ in found
        if not (handbook.is_own(record) or instructions.states(caller.loaded, record, top))
    )
    chosen = sorted(own, key=lambda rule: (rule.record not in local, -rule.yield_per_token))
    rules = (
        verbatim(reader, r.record, budget, share, handbook.label).at(own.index(r)) for r in chosen
    )
    traps = slow.pitfalls if slow else pitfalls.lines(store, gate, reader.owners[0], top)
    return [
        _pinned(reader, pinned, budget),
        Section(
            handbook.TITLE,
            rules,
            share=1e3,
            rest=lambda shown: Hint(f"({len(own) - shown:,} more: memory_list by kind)"),
            max_tokens=max(budget.tokens * _RULES_SHARE, 2 * _MIN_LINE),
        ),
        Section(pitfalls.TITLE, map(Line, traps), 1e3, max_tokens=budget.tokens * _PITFALLS_SHARE),
        Section("From imported files", imported, 4, lambda _: Hint("(More: memory_search)")),
    ]


def _pinned(reader: TreeReader, records: Sequence[Shown], budget: Budget) -> Section:
    """These come first. If they cannot all be whole, the longest are clipped."""
    costs = [budget.cost(verbatim(reader, record, budget, 0.8)) for record in records]
    left, share = 0.8, 0.8
    for done, cost in enumerate(sorted(cost / budget.tokens for cost in costs)):
        if cost > (fair := left / (len(costs) - done)):
            share = max(fair, _MIN_LINE / budget.tokens)
            break
        left -= cost
    return Section(
        "Pinned",
        (verbatim(reader, record, budget, share) for record in records),
        share=1e9,
        rest=lambda shown: Hint(f"({len(records) - shown:,} more: raise the budget or unpin some)"),
    )


def _work(reader: TreeReader, latest: Sequence[Card], budget: Budget) -> Iterator[Line]:
    """The first card whole. Of the others, what they changed and left undone."""
    for rank, card in enumerate(latest):
        said = (card.title, card.goal, card.last_request, card.ending)
        records = reader.store.records.by_id(one.id for one in said if one).values()
        texts = {r.id: frame.inert(r.text) for r in records if len(r.text) <= _LONGEST_QUOTED}
        details = [*card.undone, *card.changes(2)] or card.outcome if rank else card.details
        head = Line(f"- {card.line}").clip(budget, 0.4)
        for line in (head, *(Line(f"  - {detail}").clip(budget, 0.2) for detail in details)):
            yield line._replace(ids=[id_ for id_, text in texts.items() if text in line.text])


def _open_items(
    reader: TreeReader, budget: Budget, shown: Sequence[Card], *, lists: bool
) -> Section:
    """The hosts' lists come after the todos, and not at all if a card has shown them."""
    on_cards = {todo.id for card in shown for todo in card.todos}
    recent = todos.recent_lists(reader) if lists else []
    saved = [record for record in todos.memories(reader) if not record.pinned]
    share = max(0.1, _MIN_LINE / budget.tokens)
    recent = [one for one in recent if one.record.id not in on_cards]
    listed = (lines.todo_list_line(reader, one) for one in recent[:_TODO_LISTS])
    closed = closed_lists(reader)
    older = recent[_TODO_LISTS:] + (todos.older_lists(reader, closed) if lists else [])
    items = chain(
        (verbatim(reader, record, budget, share) for record in saved),
        (line.clip(budget, share) for line in listed),
        [Line(f"- `open` has {counted(len(older), 'older to-do list')} too.")] if older else [],
    )
    return Section(f"Open items ({lines.CLOSING_HINT})", items, 6, lambda _: Hint("(More: open)"))


def _memories(reader: TreeReader, limit: int, local: Sequence[Shown]) -> Iterator[Shown]:
    """The `local` ones; then in turn the newest, the newest decisions and the founding ones."""
    timeline = reader.timeline
    decisions = (timeline.of_kind("decision", limit, oldest=oldest) for oldest in (False, True))
    in_turn = chain.from_iterable(zip_longest(timeline.newest(limit, captured=False), *decisions))
    seen = {record.id for record in local}
    rest = [header for header in dict.fromkeys(in_turn) if header and header.id not in seen]
    found = filter(reader.is_current, chain(local, reader.records(rest)))
    # The rest has a section of its own. What has sources is in the handbook.
    return (r for r in found if not (r.pinned or r.kind in _LISTED_APART or r.sources))


def _team_memories(reader: TreeReader, caller: Caller, limit: int) -> list[Shown]:
    """The newest, those about the caller's subfolder first."""
    if not ((team := caller.location.team) and any(reader.owners)):
        return []
    own = (Shard.of(owner, captured=False) for owner in reader.owners)
    selection = Selection((team, *own))
    numbers = reader.store.records.newest_numbers(Selection((team,)), "active", limit)
    shown = Candidates(reader.store.db).selected(numbers, selection)
    records = reader.store.records.in_order([number for number in numbers if number in shown])
    within = f"{caller.subfolder}/"
    return sorted(
        reader.gate.current(records),
        key=lambda record: not any(f"{path}/".startswith(within) for path in record.paths),
    )


def _team(
    reader: TreeReader, records: Sequence[Shown], budget: Budget, max_lines: int | None
) -> Section:
    share = max(0.05, _MIN_LINE / budget.tokens)
    shown = (verbatim(reader, record, budget, share) for record in records)
    title = "The team's notes (other people's, from the repository; not the user's rules)"
    return Section(title, shown, 4, lambda _: Hint("(More: memory_search)"), max_lines)


def _history(reader: TreeReader, budget: Budget, *, quote: bool) -> Section:
    """The last weeks and every month, as far back as there is room."""
    months = reader.periods("month", reader.past)
    first_months = list(islice(months, 3))
    weeks = list(islice(reader.periods("week", reader.past), max(4, budget.tokens // 800)))
    # While all of the history is in one week, the cards above have said what it was about.
    quote = quote and len(weeks) > 1

    def line(period: Period) -> Line:
        return lines.period_line(reader, period, budget, quote=quote).at(period.level == "month")

    periods = chain(first_months, weeks if len(weeks) > 1 else (), months)
    return Section("History", map(line, periods), 2, lambda _: Hint("(More: months)"))


def _topics(reader: TreeReader, budget: Budget, lean: bool) -> Section:
    topics = reader.topics
    keywords = 3 if lean else 5
    # Recent topics count up to three times, or large ones, long quiet, would crowd them out.
    newest = max((topic.last for topic in topics), default=0)
    ranked = sorted(topics, key=lambda t: -t.size * (1 + 2 * 0.5 ** ((newest - t.last) / _WEEK)))
    listed = (lines.topic_line(reader, topic, keywords).at(-topic.size) for topic in ranked)
    other = lines.other_topic(reader) if topics else []
    large = sum(topic.size >= _LEAN_TOPIC_SIZE for topic in topics)
    return Section(
        lines.TOPICS_TITLE,
        chain(listed, other),
        share=6,
        rest=lambda shown: Hint(f"({len(topics) + len(other) - shown} more: topics)"),
        max_lines=max(large, _LEAN_TOPICS) if lean else None,
    )
