"""The tree as front ends use it. Reading it loads neither numpy nor a model."""

import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..errors import InputError, StoreError
from ..memories.outdated import Outdated
from ..projects.projects import Location
from ..records import Project, Record, Shard, well_formed
from ..store.selection import Selection
from ..store.store import Store
from ..store.timeline import Span
from ..store.tree import Episodes
from ..system import times
from ..system.locks import locked
from ..text import frame
from ..text.budget import UNLIMITED, Budget
from ..text.calendar import Period
from ..vault import Vault
from . import briefing, cards, handoff, lines, nodes, overviews, paths, sessions, todos
from .cards import Card
from .nodes import Caller, Node
from .overviews import Request
from .page import Page
from .reader import Reader, Topic
from .sessions import Session

if TYPE_CHECKING:
    from ..search.searcher import Searcher
    from .markdown import Exported
    from .topics.assigner import GetEmbedder

Owners = Sequence[Project | None]  # The scopes to read; None is the user's.

BUDGET = 3000
LEAST_BUDGET, MOST_BUDGET = 100, 1_000_000
MAX_BYTES = 15_500  # Leaves room for a notice inside a reply's 16 KB.

_CATCH_UP_SECONDS = 5.0  # How long opening a node may spend on a refresh.
_LOCK_SECONDS = 600.0
_HITS = 100
_LONGEST_FOCUS = 2000
_BEHIND = "(The tree is still being built, so extracts and topics are incomplete.)"


@dataclass
class Tree:
    _store: Store
    _outdated: Outdated
    _vault: Vault
    _embedder: "GetEmbedder"  # Gives the store's model if it is loaded, to help with naming topics.

    def briefing(
        self,
        owners: Owners,
        budget: Budget,
        *,
        session: str | None = None,
        place: Location | None = None,
        others: bool = True,
        offers: Sequence[str] = (),
    ) -> Page:
        """The root as it stands, without a refresh. Empty if nothing is stored.

        Each of `offers` is one line of our own, such as something that the user could save.
        """
        if (budget := budget.capped()).tokens <= 0:
            return Page()
        caller = Caller(session=session).at(place := place or Location())
        offers = (*offers, *place.notices)
        with self._reading(owners) as reader:
            return briefing.briefing(
                reader, budget, caller, others=others, offers=offers, lean=True
            )

    def handoff(self, session: str, owners: Owners, budget: Budget) -> Page:
        """The hand-off of this very session, without a refresh. Empty if it has no turns."""
        with self._reading(owners) as reader:
            found = sessions.find(reader.timeline, reader.scopes, session)
            if found is None or (budget := budget.capped()).tokens <= 0:
                return Page()
            # A host that has compacted a session holds its own summary of it already.
            turns = [turn for turn in found.heads if turn.kind != "summary"] or found.heads
            return handoff.handoff(reader, found._replace(heads=turns), budget)

    def cards(
        self, owners: Owners, caller: Caller, *, limit: int, span: Span | None = None
    ) -> list[Card]:
        """Of the user's latest sessions, those of the caller's branch and worktree first.

        With a `span`, of the sessions that were active in it, newest first. Needs no refresh.
        """
        with self._reading(owners) as reader:
            found = nodes.active_in(reader, span, caller) if span else nodes.latest(reader, caller)
            return [cards.card(reader, session) for session in islice(found, limit)]

    def open_items(self, owners: Owners) -> list[tuple[Record, str]]:
        """The saved todos, then the hosts' unfinished lists. Each has its line for the frame."""
        with self._reading(owners) as reader:
            saved = [(record, frame.line(record)) for record in todos.memories(reader)]
            lists = todos.recent_lists(reader)
            return saved + [(one.record, str(lines.todo_list_line(reader, one))) for one in lists]

    def titles(self, records: Iterable[Record]) -> dict[str, str]:
        """By the ids of these records' sessions. One that has no title is left out."""
        wanted = {record.session: record.project for record in records if record.session}
        with self._reading(list(set(wanted.values()))) as reader:
            return {name: t.text for name in wanted if (t := cards.title_of(reader, name))}

    def open(
        self,
        name: str,
        owners: Owners,
        *,
        focus: str | None = None,
        budget: int | None = None,
        cursor: str | None = None,
        max_bytes: int | None = MAX_BYTES,
        caller: Caller | None = None,
        searcher: "Callable[[], Searcher] | None" = None,
        code: paths.Code | None = None,
    ) -> str:
        """A node as Markdown. With a `searcher`, a focus is matched by meaning too."""
        budget = BUDGET if budget is None else budget
        if not LEAST_BUDGET <= budget <= MOST_BUDGET:
            raise InputError(f"budget must be from {LEAST_BUDGET} to {MOST_BUDGET:,} tokens")
        if cursor and not re.fullmatch(r"[0-9]{1,9}", cursor):
            raise InputError("unknown cursor; pass the one from the last page, or none to start")
        focus = well_formed((focus or "")[:_LONGEST_FOCUS]).strip() or None
        caller = caller or Caller()
        limit = Budget(budget, max_bytes or UNLIMITED.bytes).capped()
        room = code.room(limit) if code else limit
        if code and name.strip().lower().startswith("path:"):
            return code.mark(paths.page(code, name, room, int(cursor or 0)).text, limit)
        if derived := name.strip().lower() not in ("sessions", "open"):
            self.try_refresh(_CATCH_UP_SECONDS, wait=_CATCH_UP_SECONDS / 2)
        if behind := derived and not self.up_to_date:
            room = room._replace(tokens=room.tokens - int(room.cost(_BEHIND)) - 1)
        with self._reading(owners) as reader:
            node = nodes.resolve(reader, well_formed(name), caller)
        found = self._search(searcher(), focus, node, owners) if focus and searcher else []
        with self._reading(owners) as reader:
            hits = [hit for hit in map(reader.timeline.head, found) if hit]
            node = nodes.resolve(reader, nodes.name_of(node), caller)  # As it is after the search.
            text = _page(reader, node, Request(room, int(cursor or 0), focus, hits), caller).text
        text = f"{text}\n{_BEHIND}" if behind else text
        return code.mark(text, limit) if code else text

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
            for _ in steps(self._store, self._outdated, self._embedder) if held else ():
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
        with self._reading([project, None] if project else [None]) as reader:
            node = nodes.resolve(reader, well_formed(name), caller or Caller())
            if node in nodes.LISTS or not nodes.sources(reader, node):
                advice = "give a node that memory_tree shows records for"
                raise InputError(f"there is nothing to summarize under {name[:80]!r}; {advice}")
        return nodes.name_of(node)

    def attach(self, summary: Record) -> None:
        """Tie a summary to its sources. Call it in the transaction that stores the summary."""
        from .refresh import attach

        attach(self._store, self._outdated, summary)

    def outline(self, owners: Owners) -> dict[str, Any]:
        """The whole tree as data, for a page that draws it."""
        from .outline import outline

        self.try_refresh()
        with self._reading(owners) as reader:
            return outline(reader)

    def export_markdown(self, folder: Path, owners: Owners) -> "Exported":
        from . import markdown

        self.refresh()
        with self._reading(owners) as reader:
            return markdown.export(reader, folder)

    @contextmanager
    def _reading(self, owners: Owners) -> Iterator[Reader]:
        self._outdated.catch_up()
        with self._store.db.read():
            yield Reader(self._store, self._outdated, owners, self._vault.known())

    def _search(self, searcher: "Searcher", focus: str, node: Node, owners: Owners) -> list[str]:
        if isinstance(node, Session):
            return []
        shards = tuple(Shard.of(owner, captured=side) for owner in owners for side in (False, True))
        selection = Selection(shards)
        if isinstance(node, Period):
            since, until = map(times.from_millis, node.millis)
            selection = Selection(shards, since=since, until=until)
        found = searcher.search(focus, selection, limit=_HITS, min_confidence=0)
        return [hit.record.id for hit in found.hits]


def _page(reader: Reader, node: Node, request: Request, caller: Caller) -> Page:
    match node:
        case Session() if request.offset:
            return handoff.earlier_turns(reader, node, request.budget, request.offset)
        case Session():
            return handoff.handoff(reader, node, request.budget, request.focus)
        case Period():
            return overviews.period_page(reader, node, request)
        case Topic():
            return overviews.topic_page(reader, node, request)
        case "months":
            return overviews.months_page(reader, request)
        case "sessions":
            return overviews.sessions_page(reader, request)
        case "open":
            return overviews.open_page(reader, request)
        case "topics":
            return overviews.topics_page(reader, request)
    if request.focus:
        return overviews.focused_root(reader, request)
    root = briefing.briefing(reader, request.budget, caller)
    return root if root.blocks else Page([["Nothing is stored here yet."]])
