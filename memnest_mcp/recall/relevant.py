"""What is relevant to a prompt: memories first, then earlier sessions."""

import math
from collections.abc import Callable, Set
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, partial
from typing import TYPE_CHECKING

from ..errors import StoreError
from ..index.indexes import Indexes
from ..memories.activation import applies
from ..memories.overlaps import distinct
from ..memories.read_gate import ReadGate
from ..projects.projects import Location
from ..records import AUTOMATED, Record, Shard, Shown
from ..search.query import MAX_WHOLE
from ..store.candidates import Candidate
from ..store.injections import InContext
from ..store.passages import record_of
from ..store.selection import Selection
from ..store.store import Store
from ..system import times
from ..text import analyzer, intent, languages, sentences
from ..text.budget import Budget
from . import activities
from .delivery import TEXT_TOKENS, Item
from .earlier import Earlier, passage

if TYPE_CHECKING:
    from ..search.hits import Hit
    from ..search.searcher import Searcher

_MEMORIES, _RULES = 5, 3
_DEPTH = 30
# The chance that some memory is relevant to the prompt, and what each of them then needs. Nobody
# asked for these, so they need more than in a search. See `python -m eval.automatic_recall`.
_MIN_ANSWERED, _MIN_CONFIDENCE = 0.45, 0.02
_LIKELY = 0.3  # With this confidence, two terms in common are enough.
_SHORT = 40  # Characters of a request.
_RULE_READ, _SUBJECT_LINE = 1000, 72  # Characters.


@dataclass
class Relevance:
    _store: Store
    _indexes: Indexes
    _gate: ReadGate
    _searcher: Callable[[], "Searcher"]

    def find(
        self, request: str, location: Location, context: InContext, room: Budget, *, first: bool
    ) -> list[Item]:
        if not intent.subject(request):
            return []
        with suppress(StoreError):
            self._indexes.embed_small_backlog()
        routine = intent.is_routine(request) and not intent.asks(request)
        search = cache(partial(self._search, request, location, context))
        hits = [] if routine else _memories(search(), request)
        texts = {h.record: passage(h, request, TEXT_TOKENS) for h in hits}
        texts |= {rule: rule.text for rule in self._rules(request, location) if rule not in texts}

        def turns() -> list["Hit"]:
            return _turns(search())

        texts = {m: text for m, text in texts.items() if applies(m, location.subfolder, request)}
        current = distinct(memory for memory in texts if memory.is_current(times.now()))
        earlier = Earlier(self._store, self._indexes, self._gate, request, location)
        items, found = [], {hit.record: hit for hit in hits}
        for memory in current:
            item, hit = Item.of(memory, texts[memory]), found.get(memory)
            items.append(earlier.with_later(item, hit) if hit else item)
        room = room.less("\n".join(line for item in items for line in item.lines))
        return items + earlier.find(turns, context, [*texts], room, first=first)

    def _rules(self, request: str, location: Location) -> list[Shown]:
        """Those for a routine step that it asks for, which may share no word with it."""
        terms = dict.fromkeys(activities.terms(request), 1.0)
        numbers = (
            record_of(key)
            for shard in (_memory_shards(location) if terms else ())
            for key in self._store.passages.matching(shard, terms, _DEPTH, None)
        )
        found = self._gate.current(self._store.records.in_order(list(dict.fromkeys(numbers))))
        return distinct((m for m in found if _lays_down(m, terms.keys())), _RULES)

    def _search(self, request: str, location: Location, context: InContext) -> list["Hit"]:
        """Without the session's own turns, nor bare subjects of commits: both only echo it."""
        since = times.to_millis(context.since) if context.since else 0

        def is_echo(found: Candidate) -> bool:
            if found.kind == "commit":
                return found.end <= _SUBJECT_LINE
            own = context.session is not None and found.session == context.session
            return own and found.captured and found.created_at >= since

        searcher = self._searcher()
        selection = Selection((*_memory_shards(location), *location.scopes.conversations))
        return searcher.search(
            request,
            selection,
            limit=_DEPTH,
            min_confidence=searcher.threshold,
            is_prompt=True,
            skip=is_echo,
        ).hits


def _memories(hits: list["Hit"], request: str) -> list["Hit"]:
    likely = (h for h in hits if h.answered >= _MIN_ANSWERED and h.confidence >= _MIN_CONFIDENCE)
    memories = {hit.record: hit for hit in likely if not hit.record.captured}
    best = (memories[memory] for memory in distinct(memories)[:_MEMORIES])
    terms = set(analyzer.content_terms(request))
    # The longer a request, the more of it matches by chance, until it is searched in parts.
    needed = math.log(min(len(request), MAX_WHOLE) / _SHORT)

    def is_close(hit: "Hit") -> bool:
        shared = terms.intersection(analyzer.content_terms(hit.text))
        is_likely = len(shared) > 1 and hit.confidence >= _LIKELY
        return is_likely or hit.strength + hit.confidence >= needed

    return list(filter(is_close, best))


def _turns(hits: list["Hit"]) -> list["Hit"]:
    """Sessions that a program ran count only where there are no others."""
    turns = [hit for hit in hits if hit.record.captured]
    return [hit for hit in turns if AUTOMATED not in hit.record.tags] or turns


def _memory_shards(location: Location) -> tuple[Shard, ...]:
    own = location.scopes.memories
    return (*own, location.team) if location.team else own


def _lays_down(memory: Record, terms: Set[str]) -> bool:
    """Whether one of its sentences is a rule that has one of the terms."""
    text = memory.text[:_RULE_READ]
    return not memory.done and any(
        (memory.is_rule or memory.pinned or languages.has("rule", text[start:end]))
        and not terms.isdisjoint(analyzer.content_terms(text[start:end]))
        for start, end in sentences.split(text)
    )
