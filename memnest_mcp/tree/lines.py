"""The lines that pages are made of: records, quotes, summaries, periods, topics and sessions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from ..records import Record
from ..store.timeline import Head
from ..system.times import from_millis, local_day, to_millis
from ..text import frame, tokens
from ..text.budget import Budget
from ..text.calendar import Period
from . import extract, nodes
from .extract import Quote
from .page import Line, Link, Stored, counted
from .reader import Reader, Topic
from .sessions import Session

Label = Callable[[Record], str]  # What stands before a record's text.

TOPICS_TITLE = "## Topics (sessions and memories, last seen)"
_REQUESTS_TRIED = 4


def verbatim(
    reader: Reader, record: Record, budget: Budget, share: float, label: Label = frame.label
) -> Line:
    """The record whole if it takes no more than this share of the budget; else its start."""
    if record.expired(reader.now):
        return Line(f"* [{frame.inert(record.id)}] (expired; memory_get still opens it)")
    if not reader.holds(record):
        return Line("* (A turn is left out: what it states was later corrected or deleted.)")
    item = _stored(record, text := tokens.clip(record.text, 2 * budget.tokens), label)
    if text == record.text and budget.cost(item) <= budget.tokens * share:
        return Line(item._replace(whole=True))
    return Line(item).clip(budget, share)


def quoted(quote: Quote, label: Label = frame.label) -> Line:
    return Line(_stored(quote.record, quote.text, label, whole=quote.whole))


def best_quote(reader: Reader, quotes: Iterable[Quote]) -> Line | None:
    return next(map(quoted, reader.chosen(quotes)), None)


def extract_lines(
    reader: Reader, quotes: Iterable[Quote], budget: Budget, label: Label = frame.label
) -> Iterator[Line]:
    """Chosen best first, and shown in the order in which they were said."""
    for quote in reader.chosen(quotes):
        if budget.cost(line := quoted(quote, label)) <= max(budget.tokens / 4, 80):
            number = reader.store.records.number(quote.record.id)
            yield line.at(to_millis(quote.record.created_at), number, quote.start)


def summary(
    reader: Reader, node: nodes.Node, size: int, budget: Budget, share: float
) -> list[Line]:
    """The summary that an agent wrote for a node that now has `size` records, if one holds.

    A project's summary covers the user's records too, as the agent saw both.
    """
    scopes = [scope for scope in reader.scopes if scope] or reader.scopes
    found = len(scopes) == 1 and reader.summaries.current(scopes[0], nodes.summary_key(node))
    if not (found and reader.holds(found[0])):
        return []
    record, covered = reader.masked(found[0]), found[1]
    newer = counted(records=max(0, size - covered))
    mark = "agent-written" + (f", stale: {newer} came after it" if newer else "")
    text = f"({mark}) {tokens.clip(record.text, budget.tokens)}"
    return [Line(_stored(record, text, frame.label)).clip(budget, share)]


def period_line(reader: Reader, period: Period, budget: Budget, *, quote: bool = True) -> Line:
    """With an agent's summary, or else its topics, or else (if it may `quote`) its best remark."""
    tally = reader.tally(period.millis)
    line = Line("- ", Link(period.name, period.level), f" ({tally.brief})")
    if written := summary(reader, period, tally.records, budget, 0.06):
        return line.above(written[0])
    if topics := reader.topics_in(period.millis, 4):
        return Line(*line.spans, f": {', '.join(topic.name for topic in topics)}")
    quotes = reader.quotes_in(period.millis, 8, memories=False) if quote else ()
    return line.above(best_quote(reader, quotes))


def topic_line(reader: Reader, topic: Topic, keywords: int = 5) -> Line:
    facts = f" ({topic.size:,}, {reader.age(topic.last)})"
    words = ", ".join(reader.keywords(topic, keywords))
    return Line("- ", Link(topic.name, "topic"), facts, words and f": {words}")


def other_topic(reader: Reader) -> list[Line]:
    """The line for what fits no topic, if there is any."""
    strays = reader.table.strays(reader.scopes)
    return [Line("- ", Link("other", "topic"), f" ({strays:,})", order=(0,))] if strays else []


def session_line(reader: Reader, session: Session) -> Line:
    """With its day and how it began."""
    first = session.heads[0]
    day = Link(str(local_day(from_millis(first.created))), "log")
    held = filter(reader.holds, reader.records(session.heads[:_REQUESTS_TRIED]))
    began = request(reader, session.heads, extract.beginning)
    began = began or next(map(extract.beginning, held), None)
    text = f": {frame.inert(began.text)}" if began else ""
    return Line("- ", *session_name(reader, session, first, day).spans, text)


def latest_line(reader: Reader, session: Session, asked: Quote | None) -> Line:
    """With its age and its last request."""
    last = session.heads[-1]
    name = session_name(reader, session, last, f"{reader.age(last.created)} ago").spans
    return Line("- ", *name, ", last request:").above(quoted(asked)) if asked else Line("- ", *name)


def session_name(reader: Reader, session: Session, turn: Head, when: str | Link = "") -> Line:
    """As in `session:ID (agent, branch, when, 3 turns)`, with the agent and branch of `turn`."""
    record = next(reader.records([turn]))
    origin = "".join(f"{frame.inert(fact)}, " for fact in (record.agent, record.branch) if fact)
    size = counted(turns=sum(head.kind == "turn" for head in session.heads))
    opening = f"{frame.inert(session.node)} ({origin}"
    return Line(opening, when, f", {size})" if when else f"{size})")


def request(
    reader: Reader, turns: Sequence[Head], part: Callable[[Record], Quote] = extract.request
) -> Quote | None:
    """From the first of the user's turns among these that says more than "yes, go on"."""
    tried = list(
        islice((turn for turn in turns if turn.speaker not in ("assistant", None)), _REQUESTS_TRIED)
    )
    quotes = [part(r) for r in reader.records(tried) if r.kind == "turn" and reader.holds(r)]
    return next((quote for quote in quotes if quote.words), quotes[0] if quotes else None)


def moment(millis: int) -> str:
    return f"{from_millis(millis).astimezone():%Y-%m-%d %H:%M}"


def _stored(record: Record, text: str, label: Label, *, whole: bool = False) -> Stored:
    return Stored(record.id, frame.inert(f"{label(record)}: {text}"), whole)
