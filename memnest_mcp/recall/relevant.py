"""What bears on a prompt."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ..errors import StoreError
from ..index.indexes import Indexes
from ..memories.outdated import Outdated
from ..projects.projects import Location
from ..records import Record, Shard
from ..search import query
from ..store.recalled import Known
from ..store.selection import Selection
from ..store.store import Store
from ..system import times
from ..text import intent, sentences, tokens
from . import items
from .items import LEAST_LINE_TOKENS, LINE_TOKENS, Item

if TYPE_CHECKING:
    from ..search.searcher import Searcher

_MEMORIES, _EXCERPTS = 5, 3
_DEPTH = 30  # A session's own turns match its prompts best, and must not crowd out the rest.
# Stricter than a search, as nobody asked. `python -m eval.automatic_recall` shows the effect.
_MEMORY_CONFIDENCE, _EXCERPT_CONFIDENCE, _KEYWORD_CONFIDENCE = 0.15, 0.1, 0.15
_ANSWERED = 0.6  # The chance that anything stored bears on the prompt.
_COMPANION_CONFIDENCE = 0.05  # A task that one memory bears on usually touches other rules too.
_NEW_TERMS = 3  # An earlier question with fewer is the prompt over again.
_RESTATED = 0.9  # A turn with this share of a memory's terms is where the memory came from.
_LINE_CHARACTERS = 1000


@dataclass
class Relevance:
    _store: Store
    _indexes: Indexes
    _outdated: Outdated
    _searcher: Callable[[], "Searcher"]

    def find(self, request: str, place: Location, known: Known) -> list[Item]:
        """Records with the text to show of each: memories first, then stretches of conversation."""
        subject = intent.subject(request)
        if not subject:
            return []
        with suppress(StoreError):
            self._indexes.embed_small_backlog()
        found = self._search(request, place, _MEMORIES, _MEMORY_CONFIDENCE, captured=False)
        found += self._excerpts(request, subject, place, known, [text for _, text in found])
        # What is known drops out last, or each repeat of a prompt would dig up weaker matches.
        now = times.now()
        fresh = ((r, text) for r, text in found if not (known.covers(r) or r.expired(now)))
        return [items.of_record(record, _skip_to_match(text, subject)) for record, text in fresh]

    def _excerpts(
        self, request: str, subject: set[str], place: Location, known: Known, memories: list[str]
    ) -> list[tuple[Record, str]]:
        """Stretches of other conversations that add something to the prompt and the `memories`."""
        remembered = [terms for terms in map(intent.subject, memories) if terms]
        distinct: dict[str, tuple[Record, str]] = {}
        hits = self._search(request, place, _DEPTH, _EXCERPT_CONFIDENCE, captured=True)
        for record, text in self._with_answers(hits):
            terms = intent.subject(text)
            adds = len(terms - subject) >= (_NEW_TERMS if sentences.is_question(text) else 1)
            restates = any(len(terms & memory) >= _RESTATED * len(memory) for memory in remembered)
            if adds and not (restates or known.said(record) or record.summarizes):
                distinct.setdefault(" ".join(text.split()), (record, text))
            if len(distinct) == 3 * _EXCERPTS:
                break
        outdated = self._outdated.check([record for record, _ in distinct.values()])
        return [found for found in distinct.values() if found[0].id not in outdated][:_EXCERPTS]

    def _with_answers(self, hits: Iterable[tuple[Record, str]]) -> Iterator[tuple[Record, str]]:
        """A prompt is most like an earlier question, but it is the answer that helps."""
        for record, text in hits:
            yield record, text
            if record.speaker == "user" and sentences.is_question(record.text):
                for reply in self._store.records.neighbors(record, 1)[1]:
                    if reply.speaker == "assistant":
                        yield reply, _passage(reply.text, 0, _LINE_CHARACTERS)

    def _search(
        self, request: str, place: Location, limit: int, confidence: float, *, captured: bool
    ) -> list[tuple[Record, str]]:
        shards = tuple(Shard.of(scope, captured=captured) for scope in place.scopes)
        shards += (place.team,) if place.team and not captured else ()
        searcher = self._searcher()
        wanted = confidence if self._indexes.embedder() else _KEYWORD_CONFIDENCE
        bar = max(wanted, searcher.threshold)
        lenient = not captured and bar == _MEMORY_CONFIDENCE and query.whole(request).instructs
        least = _COMPANION_CONFIDENCE if lenient else bar
        hits = searcher.search(request, Selection(shards), limit=limit, min_confidence=least).hits
        if not any(hit.confidence >= bar and hit.answered >= _ANSWERED for hit in hits):
            return []
        return [(hit.record, _passage(hit.record.text, hit.start, hit.end)) for hit in hits]


def _passage(text: str, start: int, end: int) -> str:
    return ("…" if start else "") + text[start:end].strip() + ("…" if text[end:].strip() else "")


def _skip_to_match(text: str, subject: set[str]) -> str:
    """`text`, less its opening if a line would end before the sentence that matches best."""
    starts = [0, *(start for start, _ in sentences.split(text)[1:]), len(text)]
    start, end = max(pairwise(starts), key=lambda s: len(intent.subject(text[slice(*s)]) & subject))
    in_reach = not start or tokens.fits(text[:end], LINE_TOKENS - LEAST_LINE_TOKENS)
    return text if in_reach else f"…{text[start:]}"
