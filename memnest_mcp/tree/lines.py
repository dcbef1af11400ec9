"""The one-line entries by which a node names its children."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice

from ..records import Record
from ..store.timeline import Head
from ..system.times import from_millis, local_day
from ..text import frame
from ..text.calendar import Period
from . import extract, nodes
from .extract import Quote
from .page import Room, counted
from .reader import Reader, Topic, quoted
from .sessions import Session

_REQUESTS_TRIED = 4


def period_line(reader: Reader, period: Period, room: Room, *, quote: bool = True) -> str:
    """With an agent's summary, or else its topics, or else (if it may `quote`) its best remark."""
    tally = reader.tally(period.millis)
    line = f"- {period.name} ({tally.brief})"
    if written := next(nodes.summary(reader, period, tally.records, room, 0.06), None):
        return f"{line}\n  {written.text}"
    if topics := reader.topics_in(period.millis, 4):
        return f"{line}: {', '.join(topic.name for topic in topics)}"
    best = reader.chosen(reader.quotes_in(period.millis, 8, memories=False) if quote else ())
    return "\n  ".join([line, *map(quoted, islice(best, 1))])


def topic_line(reader: Reader, topic: Topic, keywords: int) -> str:
    line = f"- {topic.name} ({topic.size:,}, {reader.age(topic.last)})"
    words = reader.keywords(topic, keywords)
    return f"{line}: {', '.join(words)}" if words else line


def session_line(reader: Reader, session: Session) -> str:
    """With its day and how it began."""
    first = session.turns[0]
    line = _session(reader, session, first, str(local_day(from_millis(first.created))))
    began = request(reader, session.turns, _opening) or next(_opening_turns(reader, session), None)
    return f"{line}: {frame.inert(began.text)}" if began else line


def latest_line(reader: Reader, session: Session, asked: Quote | None) -> str:
    """With its age and its last request."""
    last = session.turns[-1]
    line = _session(reader, session, last, f"{reader.age(last.created)} ago")
    return f"{line}, last request:\n  {quoted(asked)}" if asked else line


def request(
    reader: Reader, turns: Sequence[Head], part: Callable[[Record], Quote] = extract.request
) -> Quote | None:
    """From the first of the user's turns among these that says more than "yes, go on"."""
    tried = list(islice((turn for turn in turns if turn.speaker != "assistant"), _REQUESTS_TRIED))
    quotes = [part(r) for r in reader.records(tried) if r.kind == "turn" and reader.holds(r)]
    return next((quote for quote in quotes if quote.words), quotes[0] if quotes else None)


def _opening_turns(reader: Reader, session: Session) -> Iterator[Quote]:
    return map(_opening, filter(reader.holds, reader.records(session.turns[:_REQUESTS_TRIED])))


def _opening(turn: Record) -> Quote:
    return Quote(turn, *extract.opening(turn.text, extract.REQUEST_LENGTH), 0)


def _session(reader: Reader, session: Session, turn: Head, when: str) -> str:
    record = next(reader.records([turn]))
    facts = filter(None, (record.agent, record.branch, when, counted(turns=len(session.turns))))
    return "- " + frame.inert(f"{session.node} ({', '.join(facts)})")


def moment(millis: int) -> str:
    return f"{from_millis(millis).astimezone():%Y-%m-%d %H:%M}"
