"""What a record notes about its own edits, so that two machines' versions can be merged.

`Record.changed` has the time of each field's last edit. An edit is always dated later than the
version that it changed, whatever the clock says. `Record.saves` tells which acts of saving a
version has seen, which no time can. Sync can move a save to a twin or a rival, so a version that a
person has removed or replaced also lists a revocation of each save, which applies in any record.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from ..records import REVISED_KINDS, Record, Saves, derived_id, new_id
from ..system.times import NEVER, after

# The fields that a correction takes over from the memory that it replaces.
INHERITED = ("kind", "tags", "pinned", "project", "guard")
# Every writer of exports has known these fields, so an empty one was emptied on purpose. Any
# other field may be empty only because the writer left it out.
ALWAYS_STATED = ("text", "kind", "project", "state", "tags", "pinned", "expires")

# Entries of `Record.changed` that are not fields.
_UNSPECIFIED = "others"  # An edit that did not say which fields it changed.
_TOUCHED = "updated_at"  # The record got a later time, though no field changed.
AFTER_PURGE = "after_purge"  # The text was saved or kept by a store that knew of its purge.

ORIGIN = 16  # So many characters of a save's id stay the same when it is moved.
_BOOKKEEPING = {"id", "created_at", "updated_at", "history", "changed", "saves", "extra"}
_COMPARED = (field.name for field in Record.__dataclass_fields__.values() if field.compare)
_FIELDS = tuple(name for name in _COMPARED if name not in {*_BOOKKEEPING, "worktree"})


def values(record: Record) -> dict[str, Any]:
    """The fields that an edit can change, with those that only a later release knows."""
    return dict(record.extra) | {name: getattr(record, name) for name in _FIELDS}


def with_values(record: Record, fields: Mapping[str, Any]) -> Record:
    """`record` with some of its `values` replaced."""
    fields = values(record) | dict(fields)
    known = {name: fields.pop(name) for name in _FIELDS}
    return replace(record, **known, extra=tuple(sorted(f for f in fields.items() if f[1])))


def with_times(record: Record, times: Mapping[str, datetime]) -> Record:
    return replace(record, changed=tuple(sorted((dict(record.changed) | dict(times)).items())))


def changed_at(record: Record, name: str) -> datetime:
    """When the field was last edited, or NEVER. The record must be `dated`."""
    times = dict(record.changed)
    if name not in times and (name in ALWAYS_STATED or values(record).get(name)):
        name = _UNSPECIFIED
    return times.get(name, NEVER)


def is_dated(record: Record) -> bool:
    """Whether the record notes what its last edit changed. One edited by hand does not."""
    return record.updated_at <= max([record.created_at, *dict(record.changed).values()])


def dated(record: Record) -> Record:
    """`record`, with a time for all that its last edit may have changed."""
    at = record.updated_at
    if is_dated(record):
        return record
    if record.kind in REVISED_KINDS:
        revised = ["text", "paths", "commits", *dict(record.changed).keys() & {"done"}]
        return with_times(
            record, dict.fromkeys(revised if record.state == "active" else ["state"], at)
        )
    written = {"text": min(at, record.history[-1].replaced_at)} if record.history else {}
    return with_times(record, written | {_UNSPECIFIED: at})


def edit(old: Record, new: Record, names: Iterable[str], at: datetime) -> Record:
    """`new` as the version after `old`. Those of `names` that differ were edited `at` that time."""
    old_values, new_values = values(old), values(new)
    edited = [name for name in names if old_values.get(name) != new_values.get(name)]
    new = replace(new, updated_at=max(at, old.updated_at), changed=dated(old).changed)
    return with_times(new, dict.fromkeys(edited or [_TOUCHED], at))


def changed(old: Record, at: datetime | None = None, **fields: Any) -> Record:
    """`old` with these fields edited now or `at` that time, unless they are so already."""
    new = old.updated(**fields)
    return old if new is old else edit(old, new, fields, at or after(old.updated_at))


def saved(record: Record, save_id: str | None = None) -> Record:
    """`record` with a new save, as when someone has saved, rewritten or restored it."""
    return replace(record, saves=Saves.of([save_id or new_id()], record.saves.seen))


def current_saves(record: Record) -> tuple[str, ...]:
    """A record does not list the save that created it, whose id derives from its own."""
    return record.saves.current or (derived_id(record.id, *record.saves.earlier),)


def revocations(record: Record) -> set[str]:
    return {derived_id("revoked", save[:ORIGIN]) for save in current_saves(record)}


def revoked(record: Record) -> Record:
    """`record`, ready for a person to remove it, or to replace it by a new save."""
    if record.captured or record.state != "active":
        return record
    earlier = {*record.saves.earlier, *revocations(record)}
    return replace(record, saves=Saves.of(record.saves.current, earlier))
