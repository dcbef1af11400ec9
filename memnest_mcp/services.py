"""The parts of the product, wired together. Those that a hook may not need load on first use."""

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, Unpack

from .memories.read_gate import ReadGate
from .projects.projects import Location, Projects
from .settings import SYNC_KEY, Settings
from .store.meta import Notice
from .store.store import Store

if TYPE_CHECKING:
    from .arguments import ImportOptions
    from .capture.capture import Capture
    from .history.changes import CodeChanges
    from .history.messages import CommitMessages
    from .index.indexes import Indexes
    from .learning.review import Review
    from .memories.erasing import Eraser
    from .memories.gate import Gate
    from .memories.lifecycle import Memories
    from .recall.context import Context
    from .recall.guards import Guards
    from .recall.prompts import Prompts
    from .recall.recap import Recaps
    from .recall.tool_calls import ToolCalls
    from .search.searcher import Searcher
    from .team.sharing import Sharing
    from .team.team import Team
    from .transfer.backups import Backups
    from .transfer.exporting import Export
    from .transfer.importing import Import
    from .transfer.sync.sync import Sync
    from .tree.tree import Tree
    from .vault import Vault
    from .why.why import Why


class Services:
    def __init__(self, settings: Settings, lock_wait: float, *, by_agent: bool) -> None:
        self._by_agent = by_agent
        self.settings = settings
        self.store = Store(settings.home, lock_wait)
        self.projects = Projects(self.store)
        self.read_gate = ReadGate(self.store, lambda: self.vault)

    def why_off(self, location: Location) -> str | None:
        """Why nothing is captured or recalled there, if so. A running server follows the file."""
        settings = self.settings.reloaded()
        if not (settings.disabled_projects or settings.enabled_projects):
            return None
        from .projects.patterns import Switch

        return Switch(settings, self.projects).why_off(location)

    def sync_pause(self) -> str | None:
        """Why servers do not sync though a folder is set, if so."""
        return self.sync.pause() if self.settings.reloaded().sync_dir else None

    def notices(self, location: Location) -> Iterator[Notice]:
        """What a briefing is to say besides the memories."""
        from .learning import reminders

        if not (self.settings.home / SYNC_KEY).exists() and (pause := self.sync_pause()):
            yield Notice(f"Tell the user that memnest's {pause}.", once="sync_pause_announced")
        yield from self.team.notices(location)
        if self.settings.reloaded().learn != "off":
            yield from reminders.notices(self.store, location)

    @cached_property
    def vault(self) -> "Vault":
        from .vault import Vault

        return Vault(self.store)

    @cached_property
    def gate(self) -> "Gate":
        from .memories.gate import Gate

        return Gate(self.vault)

    @cached_property
    def memories(self) -> "Memories":
        from .memories.lifecycle import Memories

        return Memories(self.store, self.gate, self.projects, by_agent=self._by_agent)

    @cached_property
    def indexes(self) -> "Indexes":
        from .index.indexes import Indexes

        return Indexes(self.store, self.settings)

    @cached_property
    def searcher(self) -> "Searcher":
        from .search.searcher import Searcher

        return Searcher(self.store, self.indexes, self.settings, self.read_gate)

    @cached_property
    def context(self) -> "Context":
        from .recall.context import Context

        parts = self.store, self.code_changes, self.notices
        return Context(*parts, lambda: self.indexes, lambda: self.tree, lambda: self.prompts)

    @cached_property
    def prompts(self) -> "Prompts":
        from .recall.prompts import Prompts
        from .recall.relevant import Relevance

        relevance = Relevance(self.store, self.indexes, self.read_gate, lambda: self.searcher)
        return Prompts(self.store, self.indexes, self.code_changes, lambda: self.recaps, relevance)

    @cached_property
    def recaps(self) -> "Recaps":
        from .recall.recap import Recaps

        return Recaps(self.tree)

    @cached_property
    def guards(self) -> "Guards":
        from .recall.guards import Guards

        return Guards(self.store, self.projects, self.read_gate, self.why_off)

    @cached_property
    def tool_calls(self) -> "ToolCalls":
        from .recall.notes import NoteFinder
        from .recall.tool_calls import ToolCalls

        finder = NoteFinder(self.store, self.projects, self.read_gate, lambda: self.code_changes)
        return ToolCalls(self.store, self.projects, finder, lambda: self.code_changes, self.why_off)

    @cached_property
    def review(self) -> "Review":
        from .learning.review import Review

        return Review(self.store, self.read_gate, self.memories)

    @cached_property
    def tree(self) -> "Tree":
        from .tree.tree import Tree

        changes, embedder = self.code_changes, lambda: self.indexes.embedder()
        return Tree(self.store, self.read_gate, self.projects, changes, self.why, embedder)

    @cached_property
    def code_changes(self) -> "CodeChanges":
        from .history.changes import CodeChanges

        return CodeChanges(self.store, self.projects, self.read_gate)

    @cached_property
    def commit_messages(self) -> "CommitMessages":
        from .history.messages import CommitMessages

        return CommitMessages(self.store, lambda: self.gate, self.projects, self.settings)

    def why(self, location: Location) -> "Why":
        from .why.why import Why

        return Why(self.store, self.projects, self.read_gate, self.code_changes, location)

    @cached_property
    def team(self) -> "Team":
        from .team.team import Team

        return Team(self.store, self.projects, lambda: self.gate)

    def sharing(self) -> "Sharing":
        from .team.sharing import Sharing

        here = self.team.follow(self.projects.resolve())
        return Sharing(self.store, self.gate, self.memories, here)

    @cached_property
    def capture(self) -> "Capture":
        from .capture.capture import Capture

        return Capture(self.store, self.gate, self.vault, self.projects, self.settings)

    @cached_property
    def sync(self) -> "Sync":
        from .transfer.sync.sync import Sync

        return Sync(self.store, self.settings, self.memories, self.new_import, self.export)

    @cached_property
    def eraser(self) -> "Eraser":
        from .memories.erasing import Eraser

        parts = self.store, self.gate, self.memories, self.vault, self.sync
        return Eraser(*parts, self.indexes.erase)

    @cached_property
    def backups(self) -> "Backups":
        from .transfer.backups import Backups

        return Backups(self.store, self.vault)

    def new_import(self, **options: Unpack["ImportOptions"]) -> "Import":
        from .transfer.importing import Import
        from .transfer.owners import Owners

        owners = Owners(self.store, self.projects, self.memories)
        return Import(self.store, self.gate, owners, **options)

    @cached_property
    def export(self) -> "Export":
        from .transfer.exporting import Export

        return Export(self.store, self.read_gate)
