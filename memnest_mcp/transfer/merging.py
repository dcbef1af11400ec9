"""What two versions of one record become. Pure.

Each field takes its latest edit, which gives the same result in any order and grouping. A version
that does not date its edits is first compared with the other one, in `first_release`.
"""

from dataclasses import replace
from datetime import datetime

from ..memories import edits
from ..records import FIRST_KINDS, REVISED_KINDS, Project, Record
from ..redaction import MASK
from . import first_release
from .versions import texts, with_history


def merge(ours: Record, theirs: Record) -> Record:
    """A tombstone, or else both versions' edits, with every text that lost in the history."""
    if ours == theirs:
        return ours
    if tombstones := [record for record in (ours, theirs) if record.state == "purged"]:
        return max(tombstones, key=lambda r: (r.updated_at, r.kind not in FIRST_KINDS, repr(r)))
    if not (ours.changed or theirs.changed):
        return first_release.later(ours, theirs)
    undated = [r for r in (ours, theirs) if not edits.is_dated(r) and r.kind not in REVISED_KINDS]
    if undated:
        version = max(undated, key=lambda record: (record.updated_at, _rank(record, "text")))
        return first_release.with_edits(theirs if version is ours else ours, version)
    first, second = edits.dated(ours), edits.dated(theirs)
    merged = _by_field(first, second)
    return ours if merged == first else theirs if merged == second else merged


def _by_field(*versions: Record) -> Record:
    names = {
        name for version in versions for name in (*edits.values(version), *dict(version.changed))
    }
    winners = {
        name: max(versions, key=lambda version: _rank(version, name))
        for name in names.difference(edits.NOT_FIELDS)
    }
    marks = sorted(mark for v in versions for mark in v.changed if mark[0] in edits.NOT_FIELDS)
    merged = replace(
        winners["text"],
        created_at=max(version.created_at for version in versions),
        updated_at=max(version.updated_at for version in versions),
        changed=tuple(dict(marks).items()),
    )
    merged = edits.with_values(merged, {n: edits.values(v).get(n) for n, v in winners.items()})
    times = {name: edits.changed_at(winner, name) for name, winner in winners.items()}
    own = {
        name: at
        for name, at in times.items()
        if at != edits.changed_at(merged, name) or name in dict(winners[name].changed)
    }
    if merged.state == "superseded" and times["text"] > times["state"]:
        merged = replace(merged, state="active")  # Edited since: it stays, as a conflict.
    known = (texts(version, edits.changed_at(version, "text")) for version in versions)
    return with_history(edits.with_times(merged, own), *known)


def _rank(record: Record, name: str) -> tuple[datetime, int, bool, str, bool, int]:
    """Orders the versions of one field: by time, and then alike on every machine."""
    value = edits.values(record).get(name)
    spelled = value.name if isinstance(value, Project) else str(value or "")
    return (
        edits.changed_at(record, name),
        spelled.count(MASK),  # An export masks a secret that its store has only learned since.
        name == "kind" and value not in FIRST_KINDS,  # The other may be its stand-in.
        spelled,
        name in dict(record.changed),
        len(record.history),
    )
