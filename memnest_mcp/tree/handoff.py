"""A session, for whoever takes it up: its last turns verbatim, and one block for all before."""

from collections.abc import Sequence

from ..records import Record
from ..store.timeline import Head
from ..text import frame, tokens
from ..text.budget import Budget
from . import extract
from .extract import Quote
from .lines import extract_lines, moment, session_name, summary, verbatim
from .page import Hint, Line, Page, Section, counted, fitting, layout
from .reader import Reader
from .sessions import Session

_VERBATIM_SHARE = 0.55
_TURN_SHARE = 0.3  # No turn takes more, unless the whole session fits.
_CLOSING_TOKENS = 30
# So many characters of the earlier turns are read directly; the tree has quotes for the rest.
# The start hook has a fraction of a second, while a focus is worth a closer look.
_READ = 40_000
_READ_FOR_FOCUS = 1_500_000
_CANDIDATES = 300


def handoff(reader: Reader, session: Session, budget: Budget, focus: str | None = None) -> Page:
    turns = session.heads
    began, ended = turns[0].created, turns[-1].created
    when = f"{moment(began)} to {moment(ended)}, {reader.age(ended)} ago."
    head: list[str | Hint] = [f"# {session_name(reader, session, turns[-1])}", when]
    written = summary(reader, session, len(turns), budget, 0.35)
    free = budget.tokens - sum(map(budget.cost, [*head, *written]))

    def last(left: float, share: float) -> list[Line]:
        records = enumerate(reader.records(turns[::-1]))
        lines = (_both_ends(reader, record, budget, share).at(-back) for back, record in records)
        return list(fitting(lines, budget, left))

    if len(recent := last(free - _CLOSING_TOKENS, 1)) < len(turns):
        recent = last(free * _VERBATIM_SHARE, _TURN_SHARE)
    earlier = turns[: len(turns) - len(recent)]
    sections = [Section("## Summary", written or _host_summary(reader, earlier, budget), share=1e3)]
    if earlier:
        head.append(Hint(f"The earlier turns verbatim: cursor={len(earlier)}", len(earlier)))
    if earlier and (focus or not written):
        quotes = _quotes(reader, earlier, focus)
        title = f"## From the {counted(turns=len(earlier))} before (* marks an excerpt)"
        sections.append(Section(title, extract_lines(reader, quotes, budget, _label)))
    title = "## Latest turns" if earlier else "## Turns"
    return layout(head, [*sections, Section(title, recent, share=1e9)], budget)


def earlier_turns(reader: Reader, session: Session, budget: Budget, before: int) -> Page:
    """A page of turns verbatim, counting back from the one at `before`."""
    turns = session.heads[:before][::-1]
    records = enumerate(reader.records(turns))
    lines = (verbatim(reader, record, budget, 0.4).at(-back) for back, record in records)

    def rest(shown: int) -> Hint:
        return Hint(f"(Earlier: cursor={len(turns) - shown})", len(turns) - shown)

    title = budget.clip(f"# {session_name(reader, session, session.heads[-1])}", 0.4)
    return layout([title], [Section("## Turns", lines, rest=rest)], budget)


def _label(turn: Record) -> str:
    """The page's head has the date and the agent, so a turn need not repeat them."""
    return f"[{turn.id}] {turn.speaker or turn.kind}"


def _both_ends(reader: Reader, turn: Record, budget: Budget, share: float) -> Line:
    """A turn too long for its share loses its middle, as the end says what is to happen next."""
    line = verbatim(reader, turn, budget, share, _label)
    if line.ids or not reader.holds(turn):
        return line
    start = verbatim(reader, turn, budget, share / 2, _label)
    if len(str(start)) <= len(f"* {_label(turn)}: "):  # Half the share holds only the label.
        return line
    ending = frame.inert(tokens.tail(turn.text, budget.tokens))
    return Line(*start.spans, " ", budget.clip(ending, share / 2, keep_end=True))


def _host_summary(reader: Reader, turns: Sequence[Head], budget: Budget) -> list[Line]:
    """The last one that the host wrote when it compacted the session."""
    found = reader.records([turn for turn in turns if turn.kind == "summary"][-1:])
    return [verbatim(reader, record, budget, 0.2) for record in found if reader.holds(record)]


def _quotes(reader: Reader, turns: Sequence[Head], focus: str | None) -> list[Quote]:
    allowance = _READ_FOR_FOCUS if focus else _READ
    read = []
    # The user's words come first, if not everything can be read.
    by_priority = sorted(turns, key=lambda turn: (turn.speaker == "assistant", -turn.created))
    for record in reader.records(by_priority):
        read.append(record)
        if (allowance := allowance - min(len(record.text), 2 * extract.EDGE)) < 0:
            break
    unread = {turn.id for turn in turns} - {record.id for record in read}
    episodes = reader.episodes.holding(turn.number for turn in turns if turn.id in unread)
    stored = reader.quotes({episode.number for episode in episodes.values()}, _CANDIDATES)
    quotes = extract.quotes(read) + [quote for quote in stored if quote.record.id in unread]
    if focus:
        return extract.focused(quotes, focus)
    # What the session set out to do always belongs in it.
    asked = [t for t in turns if t.kind == "turn" and t.speaker != "assistant"][:1]
    for record in reader.records(asked):
        goal = extract.beginning(record, 10)
        quotes = [q for q in quotes if q.record.id != record.id or q.start >= goal.end]
        quotes.append(goal)
    return quotes
