"""What a prompt brings of earlier sessions: the thread on its subject, and what came later."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..index.indexes import Indexes
from ..memories.read_gate import ReadGate
from ..projects.projects import Location
from ..records import Record
from ..sessions.later import Later, LaterFinder
from ..sessions.reader import SessionReader
from ..sessions.threads import TermWeights, subject_of
from ..store.injections import InContext
from ..store.store import Store
from ..text import claims, frame, intent, languages, snippets, tokens
from ..text.budget import Budget
from . import related
from .delivery import HISTORY_BUDGET, Item
from .excerpts import Excerpt, Line, fits
from .related import Seed

if TYPE_CHECKING:
    from ..search.hits import Hit

_MIN_SCORE = 0.07  # See eval/README.md for what a lower one brings.
_MID_SESSION = 4  # Times as much, since a later prompt is mostly about the session's own work.
_MIN_TOKENS = 40  # No thread is shorter.
_MIN_WORDS = 3
_QUOTE_TOKENS = 110
_LATER, _LATER_SHARE = " (later, and may change the above)", 0.55


@dataclass
class Earlier:
    """Serves one prompt."""

    _store: Store
    _indexes: Indexes
    _gate: ReadGate
    _request: str
    _location: Location

    def __post_init__(self) -> None:
        shards = self._location.scopes.conversations
        self._subject = subject_of([self._request])
        self._reader = SessionReader(self._store, self._gate, shards)
        self._weights = TermWeights(self._store, shards)
        self._finder = LaterFinder(self._reader, self._weights, self._indexes, self._request)

    def with_later(self, item: Item, hit: "Hit") -> Item:
        """A memory's item, with a line for each thing said since that may change it."""
        later = map(_later_line, self._finder.after(hit.record, hit.text))
        return item._replace(lines=[*item.lines, *(f"  {line.text}" for line in later)])

    def find(
        self,
        search: Callable[[], Sequence["Hit"]],
        context: InContext,
        memories: Sequence[Record],
        room: Budget,
        *,
        first: bool,
    ) -> list[Item]:
        """The most related thread, if it adds to the `memories` and is worth its tokens."""
        request = self._request
        left = HISTORY_BUDGET - context.spent - tokens.count(frame.wrap(".")) - 1
        if left < _MIN_TOKENS or not self._subject or _has_its_context(request, first):
            return []
        hits = (h for h in search() if h.record.kind != "summary" and not context.said(h.record))
        seed = related.best_seed(self._reader, self._weights, request, hits)
        if not seed or seed.score < _MIN_SCORE * (1 if first else _MID_SESSION):
            return []
        if not (first or intent.asks(request)) and self._subject == subject_of([seed.hit.text]):
            return []  # A stock phrase, such as "limits are reset, go on", is about other work now.
        lines = self._with_sequel(seed, room._replace(tokens=min(room.tokens, left)))
        records = [line.record for line in lines]
        known = _content([request, *(memory.text for memory in memories)])
        if any(map(context.has, records)) or not _adds(records, request, known):
            return []
        return [Item(records, [line.text for line in lines], HISTORY_BUDGET)]

    def _with_sequel(self, seed: Seed, room: Budget) -> list[Line]:
        """Its thread, with the other discussion of that matter, or else what may change it."""
        if other := self._finder.same_matter(seed.thread):
            old, new = sorted((seed.thread, other), key=lambda one: one.said[0].created_at)
            sequel = Excerpt(new, self._subject, {}, _LATER).lines(room.part(_LATER_SHARE))
            if sequel and (lines := Excerpt(old, self._subject, {}).lines(_less(room, sequel))):
                return lines + sequel
        found = self._finder.after(seed.hit.record, seed.hit.text, seed.thread)
        sequel = list(map(_later_line, found))
        while sequel[1:] and not fits(sequel, room.part(_LATER_SHARE)):
            del sequel[0]
        lines = self._lines(seed, _less(room, sequel))
        return lines and lines + sequel

    def _lines(self, seed: Seed, room: Budget) -> list[Line]:
        record, quote = seed.hit.record, passage(seed.hit, self._request, _QUOTE_TOKENS)
        if record.kind == "commit":
            return [Line(record, frame.line(record, quote))]
        answers = record.speaker in ("assistant", "subagent") and intent.asks(self._request)
        quotes = {record.id: quote} if answers else {}
        return Excerpt(seed.thread, self._subject, quotes).lines(room)


def passage(hit: "Hit", request: str, budget: int) -> str:
    """The text around a hit's match, in so many tokens."""
    subject = intent.subject(request)
    text = snippets.marked(hit.record.text, *snippets.window(hit.record.text, hit.start, hit.end))
    return snippets.excerpt(text, budget, lambda said: len(intent.subject(said) & subject))


def _has_its_context(request: str, first: bool) -> bool:
    """A plan does, and so does a reply within a session, such as "approved" or "but why…"."""
    is_bare = len(request.split()) < _MIN_WORDS and not intent.asks(request)
    replies = not first and (is_bare or languages.has("dependent", request))
    return replies or intent.is_document(request)


def _later_line(later: Later) -> Line:
    text = frame.inert(f"{frame.label(later.record)}{_LATER}: {later.text}")
    return Line(later.record, f"- {text}")


def _less(room: Budget, lines: Iterable[Line]) -> Budget:
    return room.less("\n".join(line.text for line in lines))


def _adds(records: Sequence[Record], request: str, known: set[str]) -> bool:
    """The same question as before has an answer. The same instruction is about other work now."""
    if len(records) == 2 and not intent.asks(request) and records[0].speaker == "user":
        records = records[:1]  # A request and its reply, with no work done.
    return bool(_content(record.text for record in records if record.kind != "work") - known)


def _content(texts: Iterable[str]) -> set[str]:
    return {term for text in texts for term in subject_of([text]) | claims.values(text[:300])}
