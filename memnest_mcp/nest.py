"""The facade that every front end calls. Making one is cheap: its parts load on first use."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from .errors import InputError, StoreError, check_choice
from .index.indexes import Indexes
from .memories.gate import Gate, check, check_tags
from .memories.lifecycle import Memories, Saved
from .projects import Projects
from .records import (
    CAPTURED_KINDS,
    KINDS,
    MEMORY_KINDS,
    WRITE_SCOPES,
    Project,
    Record,
    State,
    new_id,
    well_formed,
)
from .settings import Settings
from .store.selection import Selection
from .store.store import Store
from .system import times
from .vault import Vault

if TYPE_CHECKING:
    from .capture.capture import Capture
    from .memories.outdated import Outdated
    from .recall.context import Context
    from .search.searcher import Found, Searcher
    from .transfer.transfer import Transfer
    from .tree.nodes import Caller
    from .tree.tree import Tree

MAX_QUERY_LENGTH = 100_000


@dataclass(frozen=True, slots=True)
class Listing:
    records: list[Record]
    more: bool


class Nest:
    """Methods take their arguments as the tools do: names, paths and dates are text."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.store = Store(settings.home)
        self.vault = Vault(self.store)
        self.gate = Gate(self.vault)
        self.projects = Projects(self.store)
        self.memories = Memories(self.store, self.gate)
        self.indexes = Indexes(self.store, settings)

    @cached_property
    def searcher(self) -> "Searcher":
        from .search.searcher import Searcher

        return Searcher(self.store, self.indexes, self.settings, self.outdated)

    @cached_property
    def outdated(self) -> "Outdated":
        from .memories.outdated import Outdated

        return Outdated(self.store)

    @cached_property
    def context(self) -> "Context":
        from .recall.context import Context

        return Context(
            self.store, self.indexes, self.outdated, lambda: self.searcher, lambda: self.tree
        )

    @cached_property
    def tree(self) -> "Tree":
        from .tree.tree import Tree

        return Tree(self.store, self.outdated, self.indexes.embedder)

    @cached_property
    def capture(self) -> "Capture":
        from .capture.capture import Capture

        return Capture(self.store, self.gate, self.vault, self.projects, self.settings)

    @cached_property
    def transfer(self) -> "Transfer":
        from .transfer.transfer import Transfer

        return Transfer(
            *(self.store, self.settings, self.gate, self.vault, self.projects, self.memories),
            erase_indexes=self.indexes.erase,
            before_purge=self.outdated.retire_outdated_turns,
        )

    def remember(
        self,
        text: str,
        *,
        kind: str | None = None,
        scope: str | None = None,
        project: str | None = None,
        tags: Sequence[str] | None = None,
        supersedes: str | None = None,
        pinned: bool | None = None,
        expires: str | None = None,
        agent: str | None = None,
    ) -> Saved:
        """Save a memory. A correction takes whatever it does not say from the one it replaces."""
        now = times.now()
        record = Record(id=new_id(), text=text, created_at=now, updated_at=now, agent=agent)
        if supersedes:
            old = self.memories.get(supersedes)
            if old.captured:
                raise InputError(f"{old.id} is a {old.kind}; only a memory can be superseded")
            inherited = {name: getattr(old, name) for name in ("kind", "tags", "pinned", "project")}
            record = replace(record, supersedes=old.id, **inherited)
        record = replace(record, **_fields(kind=kind, tags=tags, pinned=pinned, expires=expires))
        check(record)  # Before a project is created for it.
        if scope or project or not supersedes:
            record = replace(record, project=self._owner(scope, project, record.project))
        place = self.projects.resolve(project)
        if record.project and record.project == place.project:
            record = replace(record, branch=place.branch)
        return self._embedded(self.memories.save(record))

    def summarize(
        self,
        node: str,
        text: str,
        caller: "Caller",
        *,
        scope: str | None = None,
        project: str | None = None,
        tags: Sequence[str] = (),
        **others: object,
    ) -> Saved:
        """Save an agent's summary, to be shown in place of the tree's extract for `node`."""
        if refused := [name for name, value in others.items() if value and name != "kind"]:
            raise InputError(f"a summary lasts as long as its sources; leave out {refused[0]}")
        now, owner = times.now(), self._owner(scope, project, None)
        record = Record(
            id=new_id(),
            text=text,
            created_at=now,
            updated_at=now,
            kind="summary",
            project=owner,
            tags=tuple(tags),
            agent=caller.agent,
            summarizes=self.tree.check(node, owner, caller),
        )
        return self._embedded(self.memories.save(record, also=self.tree.attach))

    def update(
        self,
        record_id: str,
        *,
        text: str | None = None,
        kind: str | None = None,
        tags: Sequence[str] | None = None,
        scope: str | None = None,
        project: str | None = None,
        pinned: bool | None = None,
        expires: str | None = None,
        restore: bool = False,
    ) -> Saved:
        record = self.memories.get(record_id)
        fields = _fields(text=text, kind=kind, tags=tags, pinned=pinned, expires=expires)
        check(replace(record, **fields))
        if scope or project:
            fields["project"] = self._owner(scope, project, record.project)
        if not fields and not restore:
            raise InputError(
                "nothing to change; give a field such as text, tags or pinned, or restore"
            )
        return self._embedded(self.memories.edit(record.id, restore=restore, **fields))

    def search(
        self,
        query: str,
        *,
        n_results: int = 5,
        min_confidence: float | None = None,
        scope: str = "both",
        project: str | None = None,
        source: str = "all",
        kind: str | None = None,
        tags: Sequence[str] = (),
        since: str | None = None,
        until: str | None = None,
    ) -> "Found":
        if not query.strip():
            raise InputError("the query is empty; give some words, or list the memories instead")
        if len(query) > MAX_QUERY_LENGTH:
            raise InputError(f"the query is over {MAX_QUERY_LENGTH:,} characters; shorten it")
        selection = replace(
            self._selection(scope, project, source, kind, tags),
            since=times.parse(since, "since") if since else None,
            until=times.parse(until, "until", end_of_day=True) if until else None,
        )
        if selection.since and selection.until and selection.since > selection.until:
            raise InputError("since is later than until; swap them")
        with suppress(StoreError):  # A store that cannot be written can still be searched.
            self.indexes.embed_small_backlog()
        return self.searcher.search(
            well_formed(query),
            selection,
            limit=n_results,
            min_confidence=min_confidence,
            look_elsewhere=scope in ("both", "project"),
        )

    def newest(
        self,
        *,
        scope: str = "both",
        project: str | None = None,
        kind: str | None = None,
        tags: Sequence[str] = (),
        trash: bool = False,
        limit: int = 20,
        cursor: str | None = None,
    ) -> Listing:
        """A page of records. The cursor is the id of the last one on the page before."""
        source = "all" if trash or kind in CAPTURED_KINDS else "memories"
        selection = self._selection(scope, project, source, kind, tags)
        before = self.store.records.get(well_formed(cursor)) if cursor else None
        if cursor and not before:
            raise InputError("unknown cursor; pass the one from the last page, or none to start")
        state: State = "trashed" if trash else "active"
        records = self.store.records.newest(selection, state, limit + 1, before)
        return Listing(records[:limit], more=len(records) > limit)

    def warm(
        self, progress: Callable[[int], object] = lambda _: None, *, rebuild: bool = False
    ) -> None:
        """Download, embed and index everything now. What could not be done is in `notices`."""
        self.indexes.start(foreground=True)
        self.indexes.finish(progress, rebuild=rebuild)
        if rebuild:
            self.tree.rebuild()
        self.tree.refresh()

    def notices(self) -> list[str]:
        """What is not at its best right now."""
        return self.indexes.notices() + self.vault_notices()

    def vault_notices(self) -> list[str]:
        problem = self.vault.problem()
        return [f"stored secrets are not being masked, as {problem}"] if problem else []

    def close(self) -> None:
        self.store.db.close()

    def _owner(
        self, scope: str | None, project: str | None, held: Project | None
    ) -> Project | None:
        """Whose a write is. A record that a project has `held` stays there unless one is named."""
        check_choice("scope", scope or "project", WRITE_SCOPES)
        if scope == "user":
            return None
        if held and not project:
            return held
        place = self.projects.resolve(project, create=True)
        if place.project is None:
            raise self.projects.no_project_error()
        return place.project

    def _selection(
        self, scope: str, project: str | None, source: str, kind: str | None, tags: Sequence[str]
    ) -> Selection:
        if kind:
            check_choice("kind", kind, KINDS)
        if kind and source == ("memories" if kind in CAPTURED_KINDS else "conversations"):
            raise InputError(f"{source} hold no {kind}; leave out source or kind")
        check_tags(tags)
        shards = self.projects.shards(self.projects.resolve(project), scope, source)
        return Selection(shards, kind, tuple(well_formed(t).strip() for t in tags if t.strip()))

    def _embedded(self, saved: Saved) -> Saved:
        with suppress(StoreError):  # The memory is saved, and waits in the backlog.
            self.indexes.embed(saved.record)
        return saved


def _fields(**given: Any) -> dict[str, Any]:
    """The record's fields for the arguments that were given. An empty `expires` means never."""
    fields = {name: value for name, value in given.items() if value is not None}
    if "kind" in fields:
        check_choice("kind", fields["kind"], MEMORY_KINDS)
    if "tags" in fields:
        fields["tags"] = tuple(fields["tags"])
    if "expires" in fields:
        never = fields["expires"] in ("", "never")
        fields["expires"] = (
            None if never else times.parse(fields["expires"], "expires", end_of_day=True)
        )
    return fields
