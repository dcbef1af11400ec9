"""The facts that memories used to state: superseded, edited away or deleted."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from ..records import Entry, Project, Record, Shard
from ..system.times import after
from .passages import record_of
from .records import BATCH
from .store import Queries

_NO_LIMIT = -1


class Correction(NamedTuple):
    old: str
    new: str | None  # None if the fact was deleted.
    saved_at: datetime  # When the old text was written.
    at: datetime
    memory: str  # The id of the memory that has the last word.


class Corrections(Queries):
    def version(self) -> int:
        """Differs whenever any memory does."""
        return int(self._db.value("SELECT version FROM memories_version"))

    def in_shard(self, shard: Shard) -> list[Correction]:
        corrected = self._records.select(
            "INDEXED BY records_corrected WHERE shard = ? AND shard % 2 = 0 "
            "AND (state IN ('superseded', 'trashed') OR history IS NOT NULL)",
            (shard,),
        )
        heirs: dict[str, Record] = {}
        return [found for memory in corrected for found in self.of(memory, heirs)]

    def of(self, memory: Record, heirs: dict[str, Record]) -> Iterator[Correction]:
        """Each old text is set against the latest, so a fact that came back is not outdated."""
        last = self._last_heir(memory, heirs)
        saved_at = memory.created_at
        for text, replaced_at in memory.history:
            yield Correction(text, last.text, saved_at, replaced_at, last.id)
            saved_at = replaced_at
        if memory.state == "superseded":
            # An import may bring the old memory without the time of its replacement.
            times = [heir.created_at for heir in self._records.successors(memory.id)]
            new = "" if last.id == memory.id else last.text
            yield Correction(memory.text, new, saved_at, max([memory.updated_at, *times]), last.id)
        elif memory.state == "trashed" and not self._records.twin(replace(memory, state="active")):
            yield Correction(memory.text, None, saved_at, memory.updated_at, memory.id)

    def turns_with(self, terms: Iterable[str], project: Project | None) -> Iterator[list[Record]]:
        """Batches of the captured records that hold any of the terms, in one project or in all."""
        weights = dict.fromkeys(terms, 1.0)
        for shard in self._store.passages.sizes():
            if shard.captured and (project is None or shard == Shard.of(project, captured=True)):
                keys = self._store.passages.matching(shard, weights, _NO_LIMIT, None)
                numbers = sorted(set(map(record_of, keys)))
                for start in range(0, len(numbers), BATCH):
                    yield list(self._records.by_number(numbers[start : start + BATCH]).values())

    def retire(self, turns: Iterable[Record]) -> None:
        """Take turns out of search, and keep their text."""
        with self._db.write():
            for turn in turns:
                retired = replace(turn, state="superseded", updated_at=after(turn.updated_at))
                self._records.put_unless_changed(Entry(retired), turn)

    def _last_heir(self, memory: Record, heirs: dict[str, Record]) -> Record:
        """`heirs` keeps the answers, so that a long line is walked once."""
        line = set()
        while memory.state == "superseded" and memory.id not in line and memory.id not in heirs:
            line.add(memory.id)
            successors = self._records.successors(memory.id)
            memory = max(
                successors, key=lambda r: (r.state == "active", r.created_at), default=memory
            )
        last = heirs.get(memory.id, memory)
        heirs.update(dict.fromkeys(line, last))
        return last
