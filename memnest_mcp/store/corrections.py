"""The facts that were taken back: by superseding, editing or deleting a memory, or a turn."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import NamedTuple

from ..records import Project, Record, Shard
from ..system.times import from_millis
from .passages import record_of
from .store import Queries

_NO_LIMIT = -1


class Correction(NamedTuple):
    old: str
    new: str | None  # None if the fact was deleted.
    at: datetime
    memory: str  # The id of the memory's latest version.


class ForgottenValue(NamedTuple):
    value: str
    memory: str  # The id of the memory that had it.
    project: Project | None
    at: datetime  # When that was put in the trash.


class Corrections(Queries):
    def forgotten_values(self) -> list[ForgottenValue]:
        rows = self._db.rows(
            "SELECT value, id, project, name, updated_at FROM lookups CROSS JOIN records "
            "ON records.number = record LEFT JOIN projects ON projects.number = project "
            "WHERE lookups.kind = 'forgotten'"
        )
        return [
            ForgottenValue(value, id_, project and Project(project, name), from_millis(at))
            for value, id_, project, name, at in rows
        ]

    def version(self) -> int:
        """Differs whenever any memory does."""
        return int(self._db.value("SELECT version FROM memories_version"))

    def any_retracted(self) -> bool:
        return bool(self._db.value("SELECT 1 FROM lookups WHERE kind = 'retracted' LIMIT 1"))

    def corrected_turns(self) -> Iterator[tuple[Record, Record]]:
        """Each turn that a memory supersedes, with the present version of that memory."""
        for turn in self._records.select(
            "WHERE +kind = 'turn' AND id IN (SELECT supersedes FROM records "
            "WHERE supersedes IS NOT NULL UNION SELECT id FROM records "
            "INDEXED BY records_merged WHERE merged_into IS NOT NULL)"
        ):
            latest = map(self.latest_version, self._records.successors(turn.id))
            if active := [newer for newer in latest if newer.state == "active"]:
                yield turn, active[-1]

    def of(self, memory: Record) -> Iterator[Correction]:
        """Each old text is compared with the latest, so a fact that came back is not outdated."""
        last = self.latest_version(memory)
        if memory.is_lesson and memory.state != "trashed" and {*memory.sources} <= {*last.sources}:
            return  # A lesson was reworded or withdrawn. That does not correct what the user said.
        yield from (Correction(text, last.text, at, last.id) for text, at in memory.history)
        if memory.state == "superseded":
            # An import may bring the old memory without the time of its replacement.
            times = [newer.created_at for newer in self._records.successors(memory.id)]
            new = "" if last.id == memory.id else last.text
            yield Correction(memory.text, new, max([memory.updated_at, *times]), last.id)
        elif memory.state == "trashed":
            yield Correction(memory.text, None, memory.updated_at, memory.id)

    def containing(self, terms: Iterable[str], shard: Shard) -> list[int]:
        """The numbers of the active records that have any of the terms."""
        keys = self._store.passages.matching(shard, dict.fromkeys(terms, 1.0), _NO_LIMIT, None)
        return sorted(set(map(record_of, keys)))

    def conversations(self, project: Project | None) -> list[Shard]:
        """The shards that a correction reaches: its project's, or for one of the user's, all."""
        if project:
            return [Shard.of(project, captured=True)]
        return [shard for shard in self._store.passages.sizes() if shard.captured]

    def latest_version(self, memory: Record) -> Record:
        seen = set()
        while memory.state == "superseded" and memory.id not in seen:
            seen.add(memory.id)
            successors = self._records.successors(memory.id)
            memory = max(
                successors, key=lambda r: (r.state == "active", r.created_at), default=memory
            )
        return memory
