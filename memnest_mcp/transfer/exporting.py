"""Writes the store as JSON Lines: every record in every state, and never the vault."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from ..memories.read_gate import ReadGate
from ..records import Alias, Project, Record, derived_id
from ..store.store import Store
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
    _gate: ReadGate

    def write(self, file: BinaryIO, project: Project | None, *, conversations: bool) -> Counts:
        """Write one project or, with None, the whole store."""
        count, sessions = 0, list[str | None]()
        with self._store.db.read():
            records = (r for r in self._store.records.every() if project in (None, r.project))
            for record, line in self._lines(r for r in records if conversations or not r.captured):
                file.write(line)
                count += 1
                if record.captured and record.state != "purged":
                    sessions.append(record.session)
        return Counts(count, len(sessions), len(set(filter(None, sessions))))

    def of_numbers(self, numbers: range) -> bytes:
        """The lines of the user's own records in this range of the store."""
        with self._store.db.read():
            records = (r for r in self._store.records.in_order(numbers) if not r.is_derived)
            return b"".join(line for _, line in self._lines(records))

    def context(self) -> str:
        """A digest of what the lines depend on besides the records: the projects and the vault."""
        projects = (repr((p.name, self._aliases(p))) for p in self._store.projects.all())
        return derived_id(*projects, str(len(self._store.secrets.ever())))

    def _lines(self, records: Iterable[Record]) -> Iterator[tuple[Record, bytes]]:
        aliases = cache(self._aliases)
        for record in self._gate.masked(records):
            yield record, native.dump(record, aliases(record.project))

    def _aliases(self, project: Project | None) -> list[Alias]:
        return portable(self._store.projects.aliases(project)) if project else []


def is_export(path: Path) -> bool:
    """Whether the file contains nothing but lines that an export wrote. An empty one does."""
    try:
        with path.open("rb") as file:
            lines = iter(lambda: file.readline(_LONGEST_LINE), b"")
            return all(_LINE.fullmatch(line) or line.isspace() for line in lines)
    except OSError:
        return False
