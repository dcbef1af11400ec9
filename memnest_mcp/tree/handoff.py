"""A session, for whoever takes it up: its last turns verbatim, and one block for all before."""

from collections.abc import Sequence

from ..records import Record
from ..store.timeline import Head
from ..text import frame, tokens
from . import extract, nodes
from .extract import Quote
from .lines import moment
from .page import Line, Room, Section, counted, layout
from .reader import Reader
from .sessions import Session

_VERBATIM_SHARE = 0.55
_TURN_SHARE = 0.3  # No turn takes more, unless the whole session fits.
_CLOSING_TOKENS = 30
# So many characters of the earlier turns are read on the spot; the tree has quotes for the rest.
# The start hook has a fraction of a second, while a focus is worth a closer look.
_READ = 40_000
_READ_FOR_FOCUS = 1_500_000
_CANDIDATES = 300


def handoff(reader: Reader, session: Session, room: Room, focus: str | None = None) -> str:
    head = _head(reader, session)
    turns = session.turns
    written = list(nodes.summary(reader, session, len(turns), room, 0.35))
    free = room.tokens - sum(map(room.cost, [*head, *(line.text for line in written)]))
    recent = _last(reader, turns, room, free - _CLOSING_TOKENS, 1)
    if len(recent) < len(turns):
        recent = _last(reader, turns, room, free * _VERBATIM_SHARE, _TURN_SHARE)
    earlier = turns[: len(turns) - len(recent)]
    summaries = [] if written else _host_summary(reader, earlier, room)
    sections = [Section("## Summary", written + summaries, share=1e3)]
    if earlier:
        head.append(f"The earlier turns verbatim: cursor={len(earlier)}")
    if earlier and (focus or not written):
        quotes = _quotes(reader, earlier, focus)
        title = f"## From the {counted(turns=len(earlier))} before (* marks an excerpt)"
        sections.append(Section(title, reader.extract(quotes, room, _said)))
    title = "## Latest turns" if earlier else "## Turns"
    return layout(head, [*sections, Section(title, recent, share=1e9)], room)


def earlier_turns(reader: Reader, session: Session, room: Room, before: int) -> str:
    """A page of turns verbatim, counting back from the one at `before`."""
    turns = session.turns[:before][::-1]
    lines = (
        Line(reader.verbatim(record, room, 0.4), (-back,))
        for back, record in enumerate(reader.records(turns))
    )
    section = Section(
        "## Turns", lines, rest=lambda shown: f"(Earlier: cursor={len(turns) - shown})"
    )
    return layout([room.clip(_head(reader, session)[0], 0.4)], [section], room)


def _said(turn: Record, text: str) -> str:
    """The page's head has the date and the agent, so a turn need not repeat them."""
    return "- " + frame.inert(f"[{turn.id}] {turn.speaker or turn.kind}: {text}")


def _head(reader: Reader, session: Session) -> list[str]:
    first, last = session.turns[0], session.turns[-1]
    turn = next(reader.records([last]))
    facts = (turn.agent, turn.branch, counted(turns=len(session.turns)))
    return [
        "# " + frame.inert(f"{session.node} ({', '.join(filter(None, facts))})"),
        f"{moment(first.created)} to {moment(last.created)}, {reader.age(last.created)} ago.",
    ]


def _last(
    reader: Reader, turns: Sequence[Head], room: Room, left: float, share: float
) -> list[Line]:
    """As many of the last turns as fit in `left` tokens, newest first."""
    lines: list[Line] = []
    for back, record in enumerate(reader.records(turns[::-1])):
        line = _both_ends(reader, record, room, share)
        if (left := left - room.cost(line)) < 0:
            break
        lines.append(Line(line, (-back,)))
    return lines


def _both_ends(reader: Reader, turn: Record, room: Room, share: float) -> str:
    """A turn too long for its share loses its middle, as the end says what is to happen next."""
    line = reader.verbatim(turn, room, share, _said)
    if line.startswith("-") or not reader.holds(turn):
        return line
    start = reader.verbatim(turn, room, share / 2, _said)
    if not start.partition(": ")[2]:  # Half the share holds no more than the label.
        return line
    ending = frame.inert(tokens.tail(turn.text, room.tokens))
    return f"{start} {room.clip(ending, share / 2, keep_end=True)}"


def _host_summary(reader: Reader, turns: Sequence[Head], room: Room) -> list[Line]:
    """The last one that the host wrote when it compacted the session."""
    found = reader.records([turn for turn in turns if turn.kind == "summary"][-1:])
    return [Line(reader.verbatim(record, room, 0.2)) for record in found if reader.holds(record)]


def _quotes(reader: Reader, turns: Sequence[Head], focus: str | None) -> list[Quote]:
    allowance = _READ_FOR_FOCUS if focus else _READ
    read = []
    # The user's words come first, if not everything can be read.
    for record in reader.records(
        sorted(turns, key=lambda t: (t.speaker == "assistant", -t.created))
    ):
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
        goal = Quote(record, *extract.opening(record.text, extract.REQUEST_LENGTH), 10)
        quotes = [q for q in quotes if q.record.id != record.id or q.start >= goal.end]
        quotes.append(goal)
    return quotes
