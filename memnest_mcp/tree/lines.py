"""The lines that pages are made of: records, decisions, summaries, periods, topics and sessions."""

from collections import Counter
from collections.abc import Callable, Set
from itertools import islice, takewhile

from ..records import Shown
from ..sessions import cards, titles
from ..sessions.decisions import Decision
from ..sessions.session import Session
from ..sessions.todos import OpenList
from ..store.timeline import Span
from ..system.times import from_millis, local_day, to_millis
from ..text import analyzer, frame, snippets, tokens
from ..text.budget import Budget
from ..text.calendar import Period
from ..text.plurals import counts
from . import nodes
from .page import Line, Link
from .reader import Topic, TreeReader

Label = Callable[[Shown], str]  # What stands before a record's text.

TOPICS_TITLE = "Topics (sessions and memories filed there, last seen)"
CLOSING_HINT = "memory_update(id, done=true) closes one; session:ID closes a session's"
QUOTE_LENGTH = 260  # Characters.
_SESSIONS_SAMPLED, _TITLES_SAMPLED = 40, 10
_DECISION_TOKENS = 200


def verbatim(
    reader: TreeReader, record: Shown, budget: Budget, share: float, label: Label = frame.label
) -> Line:
    """The record whole if it takes no more than this share of the budget; else its start."""
    if record.expired(reader.now):
        return Line(f"* [{frame.inert(record.id)}] (expired; memory_get still opens it)")
    if not reader.is_current(record):
        return Line("* (A turn is left out: what it states was later corrected or deleted.)")
    text = tokens.clip(record.text, 2 * budget.tokens)
    whole = _item(record, text, label, whole=True)
    if text == record.text and budget.cost(whole) <= budget.tokens * share:
        return whole
    return _item(record, text, label).clip(budget, share)


def quoted(record: Shown, text: str, label: Label = frame.label) -> Line:
    """Some of a record's words. Such lines are shown in the order in which they were said."""
    item = _item(record, text, label, whole=text.split() == record.text.split())
    return item.at(to_millis(record.created_at))


def matching(record: Shown, terms: Set[str]) -> str:
    """The sentences of a record that have the most of these terms."""
    span = snippets.verbatim(record.text, QUOTE_LENGTH, lambda text: shared(text, terms))
    return snippets.marked(record.text, *span)


def shared(text: str, terms: Set[str]) -> int:
    return len(terms & set(analyzer.content_terms(text)))


def decision_line(decision: Decision, budget: Budget) -> Line:
    text = tokens.clip(decision.text, _DECISION_TOKENS)
    label = f"[{decision.record.id}] {local_day(decision.record.created_at)}"
    return quoted(decision.record, text, lambda _: label).clip(budget, 0.4)


def summary(
    reader: TreeReader, node: nodes.Node, size: int, budget: Budget, share: float
) -> list[Line]:
    """The summary that an agent wrote for a node that now has `size` records, if it is current.

    A project's summary covers the user's records too, as the agent saw both.
    """
    scopes = [scope for scope in reader.scopes if scope] or reader.scopes
    found = len(scopes) == 1 and reader.summaries.current(scopes[0], nodes.summary_key(node))
    if not (found and reader.is_current(record := reader.gate.one(found[0]))):
        return []
    covered = found[1]
    newer = counts(records=max(0, size - covered))
    mark = "agent-written" + (f", stale: {newer} came after it" if newer else "")
    text = f"({mark}) {tokens.clip(record.text, budget.tokens)}"
    return [_item(record, text, frame.label).clip(budget, share)]


def period_line(reader: TreeReader, period: Period, budget: Budget, *, quote: bool = True) -> Line:
    """With an agent's summary, or else with names for what was done, unless `quote` is off.

    A day is named by its sessions. A week or a month is named by its branches, if it has any.
    """
    line, span = counted_period(reader, period), period.millis
    if written := summary(reader, period, reader.tally(span).records, budget, 0.06):
        return line.above(written[0])
    if not quote:
        return line
    names = (period.level != "day" and _branch_names(reader, span)) or _session_titles(reader, span)
    return line._replace(text=f"{line}: {frame.inert(names)}") if names else line


def counted_period(reader: TreeReader, *periods: Period) -> Line:
    text = ", ".join(f"{one.name} ({reader.tally(one.millis)})" for one in periods)
    return Line(f"- {text}", links=[Link(one.name, one.level) for one in periods])


def _branch_names(reader: TreeReader, span: Span) -> str:
    ends = reader.timeline.session_ends(span, _SESSIONS_SAMPLED)
    last = {end.branch: end for end in ends}
    ranked = Counter(end.branch for end in ends).most_common()
    shown = reader.records([last[branch] for branch, _ in ranked if titles.of_branch(branch)][:3])
    return ", ".join(filter(None, (titles.of_branch(end.branch) for end in shown)))


def _session_titles(reader: TreeReader, span: Span) -> str:
    """Those of the two longest of the last sessions."""
    found = reader.sessions_of(reader.timeline.session_ends(span, _TITLES_SAMPLED, automated=False))
    parts = sorted((one.within(span) for one in found), key=lambda part: -len(part.headers))
    named = (titles.title(reader, part) for part in parts)
    return "; ".join(snippets.clipped(one.text, 80) for one in islice(filter(None, named), 2))


def topic_line(reader: TreeReader, topic: Topic, keywords: int = 5) -> Line:
    text = f"- {topic.name} ({topic.size:,}, {reader.age(topic.last)})"
    words = ", ".join(topic.keywords[:keywords])
    return Line(f"{text}: {words}" if words else text, links=[Link(topic.name, "topic")])


def other_topic(reader: TreeReader) -> list[Line]:
    """The line for what fits no topic, if there is any."""
    strays = reader.table.strays(reader.scopes) + len(reader.other.sessions)
    return [Line(f"- other ({strays:,})", links=[Link("other", "topic")]).at(0)] if strays else []


def session_line(reader: TreeReader, part: Session, span: Span) -> Line:
    """What a session did in `span`, under the day of its `part`. If coding ended there, how."""
    whole = reader.session(part.name) or part
    card = cards.card(reader, whole.within(span))
    day = str(local_day(from_millis(part.headers[0].created)))
    ended = (card.files or card.commits or card.branch) and whole.headers[-1].created <= span[1]
    details = [*card.outcome, *card.changes(1)] if ended else []
    return Line("\n  - ".join([f"- {card.dated(day)}", *details]), links=[Link(day, "log")])


def todo_list_line(reader: TreeReader, todo_list: OpenList) -> Line:
    record, items = todo_list
    title = titles.title_of(reader, record.id)
    facts = (record.agent, record.branch, f"{reader.age(to_millis(record.updated_at))} ago")
    named = snippets.clipped(titles.without_branch(title.text, record.branch), 80) if title else ""
    origin = f"“{named}”" if named else "a session"
    text = f"[{record.id}] Unfinished in {origin} ({', '.join(filter(None, facts))})"
    return Line(frame.inert(f"- {text}: {'; '.join(items)}"))


def moment(millis: int) -> str:
    return f"{from_millis(millis).astimezone():%Y-%m-%d %H:%M}"


def _item(record: Shown, text: str, label: Label, *, whole: bool = False) -> Line:
    return stored(record, f"{label(record)}: {text}{_marks(record)}", whole=whole)


def stored(record: Shown, text: str, *, whole: bool = False) -> Line:
    """A list item, which starts with `-` if `text` has the record whole and with `*` if not."""
    return Line(f"{'-' if whole else '*'} {frame.inert(text)}", [record.id] * whole)


def _marks(record: Shown) -> str:
    """The tags and the folder that tell a memory from others like it, unless its text has them."""
    if record.captured:
        return ""
    said = record.text[:1000].lower()
    marks = [f"#{tag}" for tag in record.tags if tag.lower() not in said][:3]
    paths = () if record.imported_from else record.paths  # A rule's globs are in its label.
    levels = zip(*(path.split("/") for path in paths), strict=False)
    folder = "/".join(names[0] for names in takewhile(lambda names: len(set(names)) == 1, levels))
    marks += [folder] if folder.lower() not in said else []
    return f" ({', '.join(marks)})" if marks else ""
