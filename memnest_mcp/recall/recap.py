"""Answers to "continue", "what is still open?" and "what did we do last week?".

Such words match nothing of use, so these are answered from the tree instead of by a search.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import TYPE_CHECKING, NamedTuple

from ..projects.projects import Location
from ..records import MAX_RESULTS, Scopes, Shown
from ..sessions import cards, todos
from ..sessions.cards import Card
from ..store.selection import Selection
from ..system import times
from ..text import frame
from ..text.budget import Budget
from ..text.calendar import DAY, Period
from ..tree import digest, lines, nodes
from ..tree.nodes import Caller
from ..tree.page import Page, layout
from ..tree.reader import TreeReader
from .delivery import Item
from .questions import Question

if TYPE_CHECKING:
    from ..search.hits import Found
    from ..tree.tree import Tree

_GIT_SECONDS = 2.0
_SESSIONS = 20  # Of a period, in a search.
_CONFIDENCE, _NEXT = 0.9, 0.98  # Set by rule. Each hit gets this share of the one before.
_PASSAGE = 1000


class Ranked(NamedTuple):
    records: list[Shown]

    def found(self, selection: Selection, limit: int, min_confidence: float) -> "Found | None":
        from ..search.hits import Found, Hit

        records = [record for record in self.records if record.shard in selection.shards]
        hits = [
            Hit(record, _CONFIDENCE * _NEXT**rank, 0, min(len(record.text), _PASSAGE))
            for rank, record in enumerate(records[:limit])
        ]
        shown = [hit for hit in hits if hit.confidence >= min_confidence]
        return Found(shown, len(hits) - len(shown)) if hits else None


@dataclass
class Recaps:
    _tree: "Tree"

    def for_prompt(
        self, question: Question, location: Location, session: str | None, room: Budget
    ) -> list[Item]:
        caller = Caller(session=session).at(location)
        with self._tree.reading(location.scopes, caller, _GIT_SECONDS) as reader:
            if period := _period(reader, question):
                page = _digest(reader, period, room)
                shown = list(filter(None, page.text.split("\n")))
                return [Item(_records(reader, page.ids), shown, None)]
            items = [_card_item(reader, card) for card in _latest(reader, question, caller)]
            if question.kind == "status":
                items += (Item([r], [frame.line(r)], None) for r in todos.memories(reader))
                for one in todos.recent_lists(reader):
                    if not (items and one.record.id in "".join(items[0].lines)):
                        items.append(
                            Item([one.record], [str(lines.todo_list_line(reader, one))], None)
                        )
            return items

    def for_search(
        self, asked: Question | str, scopes: Scopes, location: Location, caller: Caller | None
    ) -> Ranked:
        """The records that tell most, for a question or for a session's id."""
        caller = (caller or Caller()).at(location)
        with self._tree.reading(scopes, caller) as reader:
            ids = dict.fromkeys(filter(None, _best_first(reader, asked, caller)))
            return Ranked(_records(reader, list(ids)[:MAX_RESULTS]))


def _digest(reader: TreeReader, period: Period, room: Budget) -> Page:
    """Of the last days with any work, if the period has none."""
    found, note = digest.of(reader, period.millis, room), ""
    earlier = None if found.is_report else digest.last_work(reader, period.millis[1])
    if earlier and earlier.last < period.first:
        note, period = f"{period.name} has no work, and the last days with any are ", earlier
        found = digest.of(reader, period.millis, room)
    size = reader.size(period.millis) or "no session"
    head = f"From memnest itself: {note}{period.name} ({size}); memory_tree opens it in full."
    return layout([head], found.sections, room.part(0.9))


def _period(reader: TreeReader, question: Question) -> Period | None:
    """The days to digest, if any. A report of no named days covers the last week of work."""
    if question.kind == "resume" or (question.agent and not question.period):
        return None
    today = times.local_day(reader.now)
    week = digest.last_work(reader, reader.past[1]) or Period.between(today - 6 * DAY, today)
    before_work = question.period == Period.of("day", today) and week.last < today  # A stand-up.
    if question.kind == "report" and (before_work or not question.period):
        return Period.between(week.first, today)
    return question.period


def _latest(reader: TreeReader, question: Question, caller: Caller) -> list[Card]:
    found = (s for s in nodes.latest(reader, caller) if question.agent in (None, s.last_turn.agent))
    return [cards.card(reader, session) for session in islice(found, 1)]


def _card_item(reader: TreeReader, card: Card) -> Item:
    """Under the id of its main work if it has any, since that is what `code_changed` labels."""
    ids = [one.id for one in card.files[:1]] or card.ids[:1]
    head = f"- [{frame.inert(''.join(ids))}] {card.line}"
    return Item(_records(reader, ids), [head, *(f"  - {d}" for d in card.details)] * len(ids), None)


def _best_first(
    reader: TreeReader, question: Question | str, caller: Caller
) -> Iterator[str | None]:
    """The best record of each session, then the next best, and so on."""
    if isinstance(question, str):
        named = reader.session(question)
        found = [cards.card(reader, named)] if named else []
    elif period := _period(reader, question):
        ends = reader.timeline.session_ends(period.millis, _SESSIONS, automated=False)
        found = [cards.card(reader, one.within(period.millis)) for one in reader.sessions_of(ends)]
    else:
        yield from (record.id for record in todos.memories(reader))
        yield from (one.record.id for one in todos.recent_lists(reader))
        found = _latest(reader, question, caller)
    ranked = ([*([card.ending.id] if card.ending else []), *card.ids] for card in found)
    yield from chain.from_iterable(zip_longest(*ranked))


def _records(reader: TreeReader, ids: list[str]) -> list[Shown]:
    return list(reader.records([header for header in map(reader.timeline.header, ids) if header]))
