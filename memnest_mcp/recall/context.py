"""Automatic recall: what an agent is told without asking, at a session's start and at a prompt."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import pairwise
from typing import TYPE_CHECKING

from ..errors import InputError, StoreError
from ..index.indexes import Indexes
from ..memories.outdated import Outdated
from ..projects.projects import Location
from ..provenance.changes import CodeChanges
from ..records import Project, Record, Shard, well_formed
from ..search import query
from ..store.recalled import Known, Recalled, Told
from ..store.selection import Selection
from ..store.store import Store
from ..system import times
from ..text import frame, intent, sentences, tokens
from ..text.budget import Budget

if TYPE_CHECKING:
    from ..search.searcher import Searcher
    from ..tree.tree import Tree

BRIEFING_BUDGET = 3000
PROMPT_BUDGET = 700
LEAST_BUDGET = 100  # The frame and one short line.
MAX_BYTES = 15_000

_HOOK_BYTES = 9_500  # Claude Code takes 10,000 characters, and Codex about 10,000 bytes.
_MODEL_WAIT = 2.0  # Seconds. After this, a hook matches by keywords alone.
_HANDOFF_SHARE = 0.6
_MEMORIES, _EXCERPTS = 5, 3
_DEPTH = 30  # A session's own turns match its prompts best, and must not crowd out the rest.
# Stricter than a search, as nobody asked. `python -m eval.automatic_recall` shows the effect.
_MEMORY_CONFIDENCE, _EXCERPT_CONFIDENCE, _KEYWORD_CONFIDENCE = 0.25, 0.4, 0.5
_COMPANION_CONFIDENCE = 0.1  # A task that one memory bears on usually touches other rules too.
_NEW_TERMS = 3  # An earlier question with fewer is the prompt over again.
_RESTATED = 0.9  # A turn with this share of a memory's terms is where the memory came from.
_LINE_TOKENS, _LEAST_LINE_TOKENS = 220, 36
_LINE_CHARACTERS = 1000

_NUDGE = (
    "From memnest itself: the user seems to want something kept. If it should outlast this "
    "session, save it with memory_remember."
)
_KEYWORDS_ONLY = "These were matched by keywords alone, as the embedding model was not ready."


@dataclass
class Context:
    """`searcher` and `tree` are fetched on use, since a hook has no time to import both."""

    _store: Store
    _indexes: Indexes
    _outdated: Outdated
    _changes: CodeChanges
    _searcher: Callable[[], "Searcher"]
    _tree: Callable[[], "Tree"]

    def __post_init__(self) -> None:
        self._log = Recalled(self._store)
        self._last_session: str | None = None

    def answer(
        self,
        prompt: str | None,
        place: Location,
        *,
        session: str | None = None,
        budget: int | None = None,
    ) -> str:
        """What bears on `prompt`, which may be nothing; without a prompt, the briefing."""
        if budget is not None and budget < LEAST_BUDGET:
            raise InputError(f"budget must be at least {LEAST_BUDGET} tokens")
        session = self._last_session = well_formed(session) if session else None
        if prompt is None:
            return self.briefing(place, session, Budget(budget or BRIEFING_BUDGET, MAX_BYTES))
        return self.for_prompt(prompt, place, session, Budget(budget or PROMPT_BUDGET, MAX_BYTES))

    def at_start(self, place: Location, session: str | None, *, once: bool) -> str:
        return self.briefing(place, session, Budget(BRIEFING_BUDGET, _HOOK_BYTES), once=once)

    def at_prompt(self, prompt: str, place: Location, session: str | None, *, kept: bool) -> str:
        briefing = ""
        if self._log.briefing(session) == "owed":  # The host has no hook after a compaction.
            briefing = self.briefing(place, session, Budget(BRIEFING_BUDGET, 6_500))
        self._indexes.start_model(_MODEL_WAIT)
        limit = Budget(PROMPT_BUDGET, Budget(0, _HOOK_BYTES).less(briefing).bytes)
        return f"{briefing}\n{self.for_prompt(prompt, place, session, limit, kept=kept)}".strip()

    def briefing(
        self, place: Location, session: str | None, limit: Budget, *, once: bool = False
    ) -> str:
        """The tree's root and, after a compaction, the session's own hand-off.

        With `once`, a session that has had it gets nothing, even if two hooks ask at one time.
        """
        state = self._log.briefing(session)
        if once and state == "given":
            return ""
        tree, scopes, room = (
            self._tree(),
            _scopes(place),
            self._changes.room(limit, place).less(frame.wrap(".")),
        )
        pages = []
        if session and state == "owed":
            pages.append(tree.handoff(session, scopes, room.part(_HANDOFF_SHARE)))
            room = room.less(pages[0].text)
        # An agent that has just lost its context must not take up a parallel session's task.
        pages.insert(0, tree.briefing(scopes, room, session=session, place=place, others=not pages))
        text = frame.wrap("\n\n".join(page.text.strip() for page in pages if page.text))
        text = self._changes.mark(text, limit, place)
        if text or state:
            with suppress(StoreError), self._store.db.write(durable=False):
                if once and self._log.briefing(session) == "given":
                    return ""
                self._log.briefed(session, [id_ for page in pages for id_ in page.ids])
        return text

    def for_prompt(
        self, prompt: str, place: Location, session: str | None, limit: Budget, *, kept: bool = True
    ) -> str:
        """What bears on `prompt`. If the host keeps it in context (`kept`), it is told once."""
        request = intent.request(well_formed(prompt))
        notes = [_NUDGE] if intent.asks_to_save(request) else []
        found = self._relevant(request, place, self._log.known(session))
        room = self._changes.room(limit, place).less(frame.wrap(".")).less("".join(notes))
        lines = dict(_fitted(found, room))
        if lines:
            with suppress(StoreError):  # Better told twice than not at all.
                self._log.add(session, lines, kept=kept)
            fits = min(room.less("\n".join([*lines.values(), _KEYWORDS_ONLY]))) >= 0
            notes += [_KEYWORDS_ONLY] if fits and not self._indexes.embedder() else []
        return self._changes.mark(frame.wrap("\n".join([*lines.values(), *notes])), limit, place)

    def compacted(self, session: str) -> None:
        with suppress(StoreError):
            self._log.compacted(session)

    def saved(self, record: Record) -> None:
        """A server serves one session, which need not be told what it has just saved."""
        if self._last_session:
            with suppress(StoreError):
                self._log.add(self._last_session, [record.id], shown=False)

    def recalled(self, shards: Iterable[Shard], limit: int) -> list[Told]:
        return self._log.latest(tuple(shards), limit)

    def _relevant(self, request: str, place: Location, known: Known) -> list[tuple[Record, str]]:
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
        return [(record, _skip_to_match(text, subject)) for record, text in fresh]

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
        shards = tuple(Shard.of(scope, captured=captured) for scope in _scopes(place))
        searcher = self._searcher()
        wanted = confidence if self._indexes.embedder() else _KEYWORD_CONFIDENCE
        bar = max(wanted, searcher.threshold)
        lenient = not captured and bar == _MEMORY_CONFIDENCE and query.whole(request).instructs
        least = _COMPANION_CONFIDENCE if lenient else bar
        hits = searcher.search(request, Selection(shards), limit=limit, min_confidence=least).hits
        if not any(hit.confidence >= bar for hit in hits):
            return []
        return [(hit.record, _passage(hit.record.text, hit.start, hit.end)) for hit in hits]


def _scopes(place: Location) -> list[Project | None]:
    return [*filter(None, (place.project, *place.parents)), None]


def _passage(text: str, start: int, end: int) -> str:
    return ("…" if start else "") + text[start:end].strip() + ("…" if text[end:].strip() else "")


def _skip_to_match(text: str, subject: set[str]) -> str:
    """`text`, less its opening if a line would end before the sentence that matches best."""
    starts = [0, *(start for start, _ in sentences.split(text)[1:]), len(text)]
    start, end = max(pairwise(starts), key=lambda s: len(intent.subject(text[slice(*s)]) & subject))
    in_reach = not start or tokens.fits(text[:end], _LINE_TOKENS - _LEAST_LINE_TOKENS)
    return text if in_reach else f"…{text[start:]}"


def _fitted(found: Iterable[tuple[Record, str]], room: Budget) -> Iterator[tuple[str, str]]:
    """Ids and lines, for as many as there is room."""
    for record, text in found:
        whole = frame.line(record, text)
        line = tokens.clip(whole, max(0, min(room.tokens, _LINE_TOKENS)))
        if (line == whole or room.tokens >= _LEAST_LINE_TOKENS) and room.less(line).bytes >= 0:
            room = room.less(line)
            yield record.id, line
