"""Writes the store as JSON Lines: every record in every state, and never the vault."""

import re
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..memories.gate import Gate
from ..memories.traces import holds_secret
from ..records import Alias, Project, Record
from ..store.store import Store
from ..vault import Vault
from . import native
from .owners import portable

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_LINE = re.compile(rb'\{"id":%b,"text":%b,"kind":%b,"scope":.*\}\s*' % (_STRING, _STRING, _STRING))
_LONGEST_LINE = 64 << 20


class Counts(NamedTuple):
    records: int
    captured: int  # Of those, how many come from conversations, tombstones aside.
    conversations: int


@dataclass
class Export:
    _store: Store
    _gate: Gate
    _vault: Vault

    def write(
        self,
        file: BinaryIO,
        projects: Collection[Project] | None = None,
        *,
        conversations: bool = True,
    ) -> Counts:
        """Write the whole store, or some `projects`."""
        sessions: list[str | None] = []
        count = 0

        def write(record: Record, aliases: list[Alias]) -> None:
            nonlocal count
            chosen = projects is None or record.project in projects
            if chosen and (conversations or not record.captured):
                file.write(native.dump(record, aliases).encode())
                count += 1
                if record.captured and record.state != "purged":
                    sessions.append(record.session)

        self.each(write)
        return Counts(count, len(sessions), len(set(filter(None, sessions))))

    def each(self, visit: Callable[[Record, list[Alias]], object]) -> None:
        """Visit each record of one consistent state of the store, with its project's aliases."""
        table = self._store.projects
        with self._store.db.read():
            secrets = self._vault.known()
            aliases = {project: portable(table.aliases(project)) for project in table.all()}
            for record in self._store.records.every():
                # Text that was stored before its secret entered the vault still holds it.
                if secrets and holds_secret(record, secrets):
                    record = self._gate.admit(record).record
                visit(record, aliases[record.project] if record.project else [])


def is_export(path: Path) -> bool:
    """Whether the file holds nothing but lines that an export wrote. An empty one does."""
    try:
        with path.open("rb") as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
            return all(_LINE.fullmatch(line) or line.isspace() for line in lines)
    except OSError:
        return False
