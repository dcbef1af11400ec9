"""The tree as front ends use it. Reading it loads neither numpy nor a model."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import InputError, StoreError
from ..history.changes import IN_A_REPLY, CodeChanges
from ..learning import instructions
from ..memories.read_gate import ReadGate
from ..projects.projects import Location, Projects
from ..records import Project, Record, Scopes, well_formed
from ..sessions import titles
from ..sessions.session import Session
from ..store.selection import Selection
from ..store.store import Store
from ..store.tree import Episodes
from ..system import times
from ..system.locks import locked
from ..text.budget import UNLIMITED, Budget
from ..text.calendar import Period
from . import briefing, nodes, prepared
from .nodes import Caller, Node
from .page import Page
from .reader import TreeReader

if TYPE_CHECKING:
    from ..history.landed import Log
    from ..search.searcher import Searcher
    from ..why.why import Why
    from .markdown import Exported
    from .topics.assigner import GetEmbedder

BUDGET = 3000
MIN_BUDGET, MAX_BUDGET = 100, 1_000_000
MAX_BYTES = 15_500  # Leaves room for a notice inside a reply's 16 KB.

_CATCH_UP_SECONDS = 5.0  # How long opening a node may spend on a refresh.
_LOCK_SECONDS = 600.0
_GIT_IN_A_HOOK, _GIT_IN_A_REPLY = 0.5, 10.0  # Seconds.
_HITS = 100
_LONGEST_FOCUS = 2000
_BEHIND = "(The tree is still being built, so topics are incomplete.)"


@dataclass
class Tree:
    _store: Store
    _gate: ReadGate
    _projects: Projects
    _changes: CodeChanges
    _why: Callable[[Location], "Why"]
    _embedder: "GetEmbedder"  # Gives the store's model if it is loaded, to help with naming topics.

    def briefing(
        self,
        scopes: Scopes,
        budget: Budget,
        *,
        session: str | None = None,
        location: Location | None = None,
        others: bool = True,
        notices: Sequence[str] = (),
    ) -> Page:
        """The root as it stands, without a refresh. Empty if nothing is stored.

        Each of `notices` is one line of our own.
        """
        if (budget := budget.capped()).tokens <= 0:
            return Page()
        caller = Caller(session=session).at(location := location or Location())
        caller = replace(caller, loaded=instructions.loaded(location))
        with self.reading(scopes, caller, _GIT_IN_A_HOOK) as reader:
            slow = prepared.get(reader, scopes, location)
            reader.parts, notices = slow.parts, [*notices, *slow.dead_paths]
            return briefing.briefing(reader, budget, caller, slow, others=others, notices=notices)

    def prepare(self, location: Location) -> None:
        """Work out the slow parts of the next briefing there, unless that is done."""
        if not location.project:
            return
        with self.reading(location.scopes, Caller(location=location)) as reader:
            version, values = prepared.renewed(reader, location)
        if values:
            prepared.save(self._store, version, values)

    def handoff(self, session: str, scopes: Scopes, budget: Budget) -> Page:
        """The hand-off of this very session, without a refresh. Empty if it has no turns."""
        from . import handoff

        with self.reading(scopes, seconds=_GIT_IN_A_HOOK) as reader:
            found = reader.session(session)
            if found is None or (budget := budget.capped()).tokens <= 0:
                return Page()
            # A host that has compacted a session holds its own summary of it already.
            turns = [turn for turn in found.headers if turn.kind != "summary"] or found.headers
            return handoff.handoff(reader, found.part(turns), budget)

    def titles(self, records: Iterable[Record]) -> dict[str, str]:
        """By the ids of these records' sessions. One that has no title is left out."""
        wanted = {record.session: record.project for record in records if record.session}
        with self.reading(Scopes(list(set(wanted.values())))) as reader:
            return {name: t.text for name in wanted if (t := titles.title_of(reader, name))}

    def open(
        self,
        name: str,
        scopes: Scopes,
        *,
        focus: str | None = None,
        budget: int | None = None,
        cursor: str | None = None,
        max_bytes: int | None = MAX_BYTES,
        caller: Caller | None = None,
        searcher: "Callable[[], Searcher] | None" = None,
    ) -> str:
        """A node as Markdown. With a `searcher`, a focus is matched by meaning too."""
        from . import overviews, paths  # A start hook does not need them.

        budget = BUDGET if budget is None else budget
        if not MIN_BUDGET <= budget <= MAX_BUDGET:
            raise InputError(f"budget must be from {MIN_BUDGET} to {MAX_BUDGET:,} tokens")
        if cursor and not re.fullmatch(r"[0-9]{1,9}", cursor):
            raise InputError("unknown cursor; pass the one from the last page, or none to start")
        focus = well_formed((focus or "")[:_LONGEST_FOCUS]).strip() or None
        caller = caller or Caller()
        limit = Budget(budget, max_bytes or UNLIMITED.bytes).capped()
        room = self._changes.room(limit, here := caller.location)
        if name.strip().lower().startswith("path:"):
            text = paths.page(self._why(here), name.partition(":")[2], room, int(cursor or 0)).text
            return self._changes.mark(text, limit, here, IN_A_REPLY)
        if derived := name.strip().lower() not in ("sessions", "open", "decisions"):
            self.try_refresh(_CATCH_UP_SECONDS, wait=_CATCH_UP_SECONDS / 2)
        if behind := derived and not self.up_to_date:
            room = room.less(_BEHIND)
        with self.reading(scopes) as reader:
            node = nodes.resolve(reader, well_formed(name), caller)
        found = self._search(searcher(), focus, node, scopes) if focus and searcher else []
        with self.reading(scopes, caller) as reader:
            hits = [hit for hit in map(reader.timeline.header, found) if hit]
            node = nodes.resolve(reader, nodes.name_of(node), caller)  # As it is after the search.
            request = overviews.Request(room, int(cursor) if cursor else None, focus, hits)
            text = overviews.page(reader, node, request, caller).text
        text = f"{text}\n{_BEHIND}" if behind else text
        return self._changes.mark(text, limit, here, IN_A_REPLY)

    @property
    def up_to_date(self) -> bool:
        """Whether a refresh would have nothing to do."""
        return Episodes(self._store).up_to_date

    def refresh(self, seconds: float | None = None, *, wait: float = 0) -> bool:
        """Catch up, for about `seconds` if given. Returns whether this process has more to do.

        One process refreshes at a time. Without `seconds` this waits for its turn and finishes.
        """
        if self.up_to_date:
            return False
        from .refresh import steps

        started = time.monotonic()
        with locked(self._store.home, "tree", wait=wait if seconds else _LOCK_SECONDS) as held:
            for _ in steps(self._store, self._gate, self._embedder) if held else ():
                if seconds and time.monotonic() - started > seconds:
                    return True
        return False

    def try_refresh(self, seconds: float | None = None, *, wait: float = 0) -> None:
        """Before a read, which goes on where the home folder cannot be written."""
        with suppress(StoreError, OSError):
            self.refresh(seconds, wait=wait)

    def rebuild(self) -> None:
        """Make everything again from the records. Agents' summaries stay."""
        with locked(self._store.home, "tree", wait=_LOCK_SECONDS):
            Episodes(self._store).clear()
        self.refresh()

    def check(self, name: str, project: Project | None, caller: Caller | None = None) -> str:
        """The lasting name of a node that `project`, or the user, is about to get a summary of."""
        with self.reading(Scopes.of(project)) as reader:
            node = nodes.resolve(reader, well_formed(name), caller or Caller())
            if node in nodes.LISTS or not nodes.sources(reader, node):
                advice = "give a node that memory_tree shows records for"
                raise InputError(f"there is nothing to summarize under {name[:80]!r}; {advice}")
        return nodes.name_of(node)

    def attach(self, summary: Record) -> None:
        """Tie a summary to its sources. Call it in the transaction that stores the summary."""
        from .refresh import attach

        attach(self._store, self._gate, summary)

    def export_markdown(self, folder: Path, scopes: Scopes) -> "Exported":
        from . import markdown

        self.refresh()
        with self.reading(scopes) as reader:
            return markdown.export(reader, folder)

    @contextmanager
    def reading(
        self, scopes: Scopes, caller: Caller | None = None, seconds: float = _GIT_IN_A_REPLY
    ) -> Iterator[TreeReader]:
        """Git gets so many `seconds` for each project, and is started only if it is asked."""

        @cache
        def git(project: Project | None) -> "Log | None":
            if repository := self._projects.repository(project, (caller or Caller()).location):
                from ..history.landed import Log

                return Log(repository, seconds)
            return None

        with self._store.db.read():
            yield TreeReader(self._store, self._gate, scopes, git)

    def _search(self, searcher: "Searcher", focus: str, node: Node, scopes: Scopes) -> list[str]:
        if isinstance(node, Session):
            return []
        selection = Selection(scopes.shards)
        if isinstance(node, Period):
            since, until = map(times.from_millis, node.millis)
            selection = Selection(scopes.shards, since=since, until=until)
        found = searcher.search(focus, selection, limit=_HITS, min_confidence=0)
        return [hit.record.id for hit in found.hits]
