"""The one-line entries by which a node names its children."""

from collections.abc import Sequence
from itertools import islice

from ..recall import frame
from ..records import Record
from ..store.timeline import Head
from ..times import from_millis, local_day
from . import extract, nodes, words
from .page import Room, counted
from .periods import Period
from .reader import Reader, Topic, quoted
from .sessions import Session

_REQUEST_LENGTH = 200  # Characters.
_REQUESTS_TRIED = 4


def period_line(reader: Reader, period: Period, room: Room) -> str:
    tally = reader.tally(period.millis)
    line = f"- {period.name} ({tally.brief})"
    if written := next(nodes.summary(reader, period, tally.records, room, 0.06), None):
        return f"{line}\n  {written.text}"
    if topics := reader.topics_in(period.millis, 4):
        return f"{line}: {', '.join(topic.name for topic in topics)}"
    best = reader.chosen(q for q in reader.quotes_in(period.millis, 8) if q.record.captured)
    return "\n  ".join([line, *map(quoted, islice(best, 1))])


def topic_line(reader: Reader, topic: Topic, keywords: int) -> str:
    line = f"- {topic.name} ({topic.size:,}, {reader.age(topic.last)})"
    return f"{line}: {', '.join(topic.keywords[:keywords])}" if topic.keywords else line


def session_line(reader: Reader, session: Session, *, latest: bool = False) -> str:
    """With its first request and its day; or, for the `latest`, its last request and its age."""
    turns = session.turns[::-1] if latest else session.turns
    edge = next(reader.records(turns[:1]))
    when = f"{reader.age(turns[0].created)} ago" if latest else str(local_day(edge.created_at))
    facts = filter(None, (edge.agent, edge.branch, when, counted(turns=len(turns))))
    line = f"- {session.node} ({', '.join(facts)})"
    if request := _request(
        reader, [turn for turn in turns if turn.speaker != "assistant"] or turns
    ):
        line += f"{' last request' * latest}: {request_text(request)}"
    return "- " + frame.inert(line[2:])


def request_text(turn: Record) -> str:
    start, end = extract.opening(turn.text, _REQUEST_LENGTH)
    return turn.text[start:end]


def _request(reader: Reader, turns: Sequence[Head]) -> Record | None:
    """The first of these turns that says more than "yes, go on"."""
    tried = reader.records(turns[:_REQUESTS_TRIED])
    current = sorted(filter(reader.holds, tried), key=lambda turn: turn.kind != "turn")
    telling = (turn for turn in current if words.keys(request_text(turn)))
    return next(telling, None) or next(iter(current), None)


def moment(millis: int) -> str:
    return f"{from_millis(millis).astimezone():%Y-%m-%d %H:%M}"
