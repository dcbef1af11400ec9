"""A memory's life: saved, corrected, replaced, trashed and restored."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from ..errors import InputError, RecordNotFoundError
from ..records import (
    MAX_LABEL_LENGTH,
    TRASH_DAYS,
    Entry,
    Project,
    Record,
    Revision,
    State,
    well_formed,
)
from ..store.store import Store
from ..system import times
from .gate import Gate

_MOVE_BATCH = 200
_STANDING = ("active", "superseded")


@dataclass(frozen=True, slots=True)
class Saved:
    record: Record
    redacted: int
    existed: bool = False  # The same text was already stored in this scope.


class Memories:
    def __init__(self, store: Store, gate: Gate) -> None:
        self._store = store
        self._records = store.records
        self._gate = gate

    def get(self, record_id: str) -> Record:
        """A record that is active, superseded or in the trash."""
        record = self._records.get(well_formed(record_id[: MAX_LABEL_LENGTH + 1]).strip())
        if record is None or record.state == "purged":
            raise RecordNotFoundError(record_id)
        return record

    def save(self, record: Record, *, also: Callable[[Record], None] | None = None) -> Saved:
        """Store a new memory, or fold it into its twin. `also` runs in the same transaction."""
        entry = self._gate.admit(record)
        with self._store.db.write():
            twin = self._records.twin(entry.record)
            saved = _folded(twin, entry.record) if twin else entry.record
            if twin is None:
                self._records.put(entry)
            elif saved != twin:
                saved = replace(saved, updated_at=times.after(twin.updated_at))
                self._records.put(self._gate.admit(saved))
            if record.supersedes and record.supersedes != saved.id:
                old = self.get(record.supersedes)
                if old.state == "active":
                    self._records.put(self._changed(old, state="superseded"))
            if also:
                also(saved)
        return Saved(saved, entry.redacted, existed=twin is not None)

    def edit(self, record_id: str, *, restore: bool = False, **fields: Any) -> Saved:
        """Change fields of an active memory, whose old text goes into its history.

        `restore` first takes it out of the trash, or brings it back if its replacement is gone.
        """

        def edited(old: Record) -> Entry:
            current = replace(old, state=self._restored_state(old)) if restore else old
            if fields:
                self._check_editable(current)
            entry = self._changed(current, **fields)
            if "text" not in fields or entry.record.text == old.text:
                return entry
            history = (*old.history, Revision(old.text, entry.record.updated_at))
            with_history = self._gate.admit(replace(entry.record, history=history))
            return replace(with_history, redacted=entry.redacted)

        return self._rewrite(record_id, edited)

    def forget(self, record_id: str) -> Record:
        return self._rewrite(record_id, lambda old: self._changed(old, state="trashed")).record

    def history(self, record: Record) -> list[tuple[str, Revision]]:
        """What `record` replaced, newest first, each with the id that it had."""
        found = [(record.id, revision) for revision in reversed(record.history)]
        seen = {record.id}
        while record.supersedes and record.supersedes not in seen:
            seen.add(record.supersedes)
            older = self._records.get(record.supersedes)
            if older is None:
                break
            if older.state in _STANDING:
                found.append((older.id, Revision(older.text, record.created_at)))
                found += [(older.id, revision) for revision in reversed(older.history)]
            record = older
        return found

    def neighbors(self, record: Record, count: int) -> tuple[list[Record], list[Record]]:
        """The turns before a turn and those after it. A memory has none."""
        return self._records.neighbors(record, count) if record.captured and count else ([], [])

    def merge_projects(self, source: Project, target: Project) -> int:
        """Give `target` the records and aliases of `source`. If interrupted, run it again."""
        if source == target:
            raise InputError(f"both names mean the project {source.name!r}; give two projects")
        moved = 0
        while True:
            batch = self._records.in_project(source, _MOVE_BATCH)
            # Not an edit: a later `updated_at` would undo what other machines did to these records.
            entries = [self._gate.admit(replace(record, project=target)) for record in batch]
            with self._store.db.write():
                if self._records.in_project(source, _MOVE_BATCH) != batch:
                    continue
                if not batch:
                    self._store.projects.add_aliases(target, self._store.projects.aliases(source))
                    self._store.projects.remove(source)
                    return moved
                self._records.put(*entries)
            moved += sum(record.state == "active" for record in batch)

    def _changed(self, old: Record, **fields: Any) -> Entry:
        return self._gate.admit(replace(old, **fields, updated_at=times.after(old.updated_at)))

    def _rewrite(self, record_id: str, change: Callable[[Record], Entry]) -> Saved:
        """Apply `change` outside the transaction, and again if another process came between."""
        while True:
            old = self.get(record_id)
            entry = change(old)
            if replace(entry.record, updated_at=old.updated_at) == old:
                return Saved(old, entry.redacted)
            with self._store.db.write():
                if self._records.get(old.id) == old:
                    self._records.put(entry)
                    return Saved(entry.record, entry.redacted)

    def _restored_state(self, record: Record) -> State:
        standing = [r for r in self._records.successors(record.id) if r.state in _STANDING]
        if record.state == "superseded" and standing:
            raise InputError(f"{record.id} was replaced by {standing[0].id}; delete that first")
        return "superseded" if standing and record.state == "trashed" else "active"

    def _check_editable(self, record: Record) -> None:
        if record.kind == "turn":
            raise InputError("a conversation turn cannot be edited; delete it or save a correction")
        if record.state == "trashed":
            raise InputError(f"{record.id} is in the trash for {TRASH_DAYS} days; restore it first")
        if record.state == "superseded":
            newer = ", ".join(r.id for r in self._records.successors(record.id)) or "another"
            raise InputError(f"{record.id} was replaced by {newer}; update that one instead")


def _folded(twin: Record, again: Record) -> Record:
    """`twin` with whatever saying it again adds."""
    return replace(
        twin,
        kind=twin.kind if again.kind == "fact" else again.kind,
        tags=_union(twin.tags, again.tags),
        pinned=twin.pinned or again.pinned,
        expires=_expiry(twin, again),
        supersedes=twin.supersedes if again.supersedes in (None, twin.id) else again.supersedes,
    )


def _union(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))


def _expiry(twin: Record, again: Record) -> datetime | None:
    return again.expires or (None if twin.expired(again.created_at) else twin.expires)
