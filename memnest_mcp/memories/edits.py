"""When each field of a record was last edited, so that machines can merge the fields apart.

The times are in `Record.changed`. A field that has none there is as old as the record.
"""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any

from ..records import FIRST_FIELDS, REVISED_KINDS, Record
from ..system.times import MILLISECOND, NEVER

# Times in `Record.changed` that belong to no single field.
OTHERS = "others"  # For the fields without one, after an edit that did not say what it changed.
TOUCHED = "updated_at"  # The record got a later time without an edit.
ECHOED = "echoed"  # A machine on release 0.1.0 has shown that it has every edit until then.
NOT_FIELDS = (OTHERS, TOUCHED, ECHOED)

_NOT_EDITED = {"id", "worktree", "created_at", "updated_at", "history", "role", "changed", "extra"}
_EDITED = tuple(name for name in Record.__slots__ if name not in _NOT_EDITED)


def values(record: Record) -> dict[str, Any]:
    """The fields that an edit can change, with those that only a later release knows."""
    return dict(record.extra) | {name: getattr(record, name) for name in _EDITED}


def with_values(record: Record, fields: Mapping[str, Any]) -> Record:
    """`record` with some of its `values` replaced."""
    fields = values(record) | dict(fields)
    known = {name: fields.pop(name) for name in _EDITED}
    return replace(record, **known, extra=tuple(sorted(f for f in fields.items() if f[1])))


def with_times(record: Record, times: Mapping[str, datetime]) -> Record:
    return replace(record, changed=tuple(sorted((dict(record.changed) | dict(times)).items())))


def changed_at(record: Record, name: str) -> datetime:
    """For a record that `is_dated`."""
    times = dict(record.changed)
    if name not in times and name not in FIRST_FIELDS and not values(record).get(name):
        return NEVER  # It was never set, or release 0.1.0 has dropped it.
    return times.get(name) or max(times.get(OTHERS, NEVER), record.created_at)


def is_dated(record: Record) -> bool:
    """Whether the record tells what its last edit changed. Release 0.1.0's do not."""
    return record.updated_at <= max([record.created_at, *dict(record.changed).values()])


def dated(record: Record) -> Record:
    """`record`, with times for all that its last edit may have changed."""
    at = record.updated_at
    if is_dated(record):
        return record
    if record.kind in REVISED_KINDS:
        names = ("text", "paths", "commits") if record.state == "active" else ("state",)
        return with_times(record, dict.fromkeys(names, at))
    written = max([record.created_at, *(old.replaced_at for old in record.history)])
    kept = {name: time for name, time in record.changed if name not in FIRST_FIELDS}
    times = kept | {OTHERS: at, "text": min(at, written + MILLISECOND)}
    return with_times(replace(record, changed=()), times)


def edit(old: Record, new: Record, names: Iterable[str], at: datetime) -> Record:
    """`new` as the version after `old`. Those of `names` that differ were edited `at` that time."""
    edited = [name for name in names if getattr(old, name) != getattr(new, name)]
    new = replace(new, updated_at=at, changed=dated(old).changed)
    return with_times(new, dict.fromkeys(edited or [TOUCHED], at))


def touch(record: Record) -> Record:
    """`record` as a version that is later by so little that it undoes no other machine's edit."""
    return edit(record, record, (), record.updated_at + MILLISECOND)
