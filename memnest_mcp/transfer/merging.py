"""What two versions of one record become. Pure, and the same whichever machine does it.

A record is active while one of its saves stands. Forgetting, replacing or rewriting it withdraws
only the saves that were seen, as in an observed-remove set (Shapiro et al. 2011), so no clock
decides whether a text is kept. Each other field takes its latest edit.
"""

from dataclasses import replace
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

from ..memories import edits
from ..memories.traces import all_text
from ..records import REVISED_KINDS, Project, Record, Revision, Saves, derived_id
from ..redaction import MASK
from ..system.times import NEVER

_DEFAULTS = Record(id="", text="", created_at=NEVER, updated_at=NEVER)


class Merged(NamedTuple):
    record: Record
    rival: Record | None = None  # If both versions saved a text: the other one, as a new memory.


def merge(ours: Record, theirs: Record) -> Merged:
    if ours == theirs:
        return Merged(ours)
    if "purged" in (ours.state, theirs.state):
        return Merged(_merge_tombstone(ours, theirs))
    if undated := [pair for pair in ((ours, theirs), (theirs, ours)) if _is_undated(*pair)]:
        version, base = max(undated, key=lambda pair: _recency(pair[0]))
        return Merged(_apply_undated(version, base))
    first, second = edits.dated(ours), edits.dated(theirs)
    record, rival = _merge_dated(first, second)
    return Merged(ours if record == first else theirs if record == second else record, rival)


def loses_text(before: Record, after: Record) -> bool:
    """Whether a merge removed text for good, by a tombstone or by a mask."""
    if "purged" in (before.state, after.state):
        return before.state != "purged"
    if before.kind not in REVISED_KINDS and not before.texts <= after.texts:
        return True
    old, new = (set(all_text(record).splitlines()) for record in (before, after))
    gone, masked = old - new, [line for line in new - old if MASK in line]
    return any(line == MASK or _hides(line, other) for line in masked for other in gone)


def _merge_dated(first: Record, second: Record) -> Merged:
    standing = {first: _standing_saves(first, second), second: _standing_saves(second, first)}
    same_text = _is_same_text(first, second)

    def text_rank(version: Record) -> tuple[object, ...]:
        other = second if version is first else first
        overtaken = other.saves.current and version.saves.seen <= set(other.saves.earlier)
        causal = () if same_text else (bool(standing[version]), not overtaken)
        return *causal, _rank(version, "text")

    loser, winner = sorted((first, second), key=text_rank)
    fields = {
        name: edits.values(max(first, second, key=lambda v: _rank(v, name))).get(name)
        for name in edits.values(first) | edits.values(second)
    }
    if first.sources != second.sources:  # Each machine may have found repeats of its own.
        fields["sources"] = tuple(sorted({*first.sources, *second.sources}))
    record = replace(
        edits.with_values(winner, fields | {"text": winner.text}),
        created_at=max(first.created_at, second.created_at),
        updated_at=max(first.updated_at, second.updated_at),
        changed=tuple(dict(sorted(first.changed + second.changed)).items()),
    )
    current, rival = standing[winner] | standing[loser], None
    if standing[loser] and not (same_text or loser.captured or standing[loser] & standing[winner]):
        current, rival = standing[winner], _rival(loser, standing[loser])
    if current:
        record = replace(record, state="active", merged_into=None)
    elif removed := [version for version in (first, second) if version.state != "active"]:
        record = replace(record, state=max(removed, key=lambda v: _rank(v, "state")).state)
    elif first.saves.current and second.saves.current:  # Each has withdrawn the other's.
        record = replace(record, state="trashed")
    saves = _union(first.saves, second.saves)
    if current and saves.seen:
        saves = Saves.of(current, saves.seen)
    return Merged(_with_history(replace(record, saves=saves), first, second), rival)


def _standing_saves(version: Record, other: Record) -> set[str]:
    """The saves that keep `version` active, and that `other` has not withdrawn."""
    if version.state != "active":
        return set()
    withdrawn = other.saves.earlier if other.state == "active" else other.saves.seen
    return set(version.saves.current or _inferred_saves(version, other)).difference(withdrawn)


def _inferred_saves(version: Record, other: Record) -> list[str]:
    """An older store lists no saves. A later restore, or a text that `other` lacks, is one."""
    restored = other.state != "active" and _rank(version, "state") > _rank(other, "state")
    rewritten = "text" in dict(version.changed) and not version.captured
    if restored or (rewritten and not _has_had(other, version.text)):
        at = max(edits.changed_at(version, name) for name in ("text", "state"))
        return [derived_id(version.id, at.isoformat())]
    return []


def _union(first: Saves, second: Saves) -> Saves:
    earlier = {*first.earlier, *second.earlier}
    return Saves.of({*first.current, *second.current} - earlier, earlier)


def _is_same_text(first: Record, second: Record) -> bool:
    """Equal, or the result of one edit with more masked on one side."""
    one_edit = edits.changed_at(first, "text") == edits.changed_at(second, "text")
    masked = _hides(first.text, second.text) or _hides(second.text, first.text)
    return first.text == second.text or (one_edit and masked)


def _rival(version: Record, saves: set[str]) -> Record:
    """`version` as a memory of its own. It links to the original, which makes them a conflict."""
    at = max(version.created_at, edits.changed_at(version, "text"))
    return replace(
        version,
        id=derived_id(version.id, *sorted(saves)),
        supersedes=version.id,
        created_at=at,
        updated_at=at,
        history=(),
        changed=tuple((name, at) for name, _ in version.changed if name == edits.AFTER_PURGE),
        saves=Saves.of(saves),
    )


def _rank(record: Record, name: str) -> tuple[bool, datetime, datetime, int, str, int]:
    """The sort key of one field's versions. An edit beats an initial value, even a later one."""
    at, text = edits.changed_at(record, name), _as_text(edits.values(record).get(name))
    return (
        name in dict(record.changed),
        at,
        record.created_at if at == NEVER else NEVER,
        text.count(MASK),  # An export masks a secret that its store has only learned since.
        text,
        len(record.history),
    )


def _as_text(value: object) -> str:
    """A field's value as text that is the same on every machine, unlike a project's number."""
    return value.name if isinstance(value, Project) else str(value or "")


def _merge_tombstone(*versions: Record) -> Record:
    """A purge beats everything. The emptying of the trash beats only the saves that it saw."""
    other, tombstone = sorted(
        versions, key=lambda r: (r.state == "purged", r.is_final, r.updated_at, repr(r))
    )
    if not (trashed_at := tombstone.emptied_since):
        return tombstone
    merged = replace(tombstone, saves=_union(tombstone.saves, other.saves))
    if other.state == "purged":
        return merged
    if unseen := set(other.saves.current) - tombstone.saves.seen:
        return replace(other, saves=Saves.of(unseen, other.saves.seen | tombstone.saves.seen))
    # An older store lists no saves, so the times must tell.
    saved_since = any(at > trashed_at for name, at in other.changed if name in ("state", "text"))
    return other if saved_since and other.state == "active" and not other.saves.seen else merged


def _is_undated(version: Record, other: Record) -> bool:
    """Whether `version` has an edit that `changed` does not list: by hand, or by release 0.1.0."""
    if version.kind in REVISED_KINDS:
        return False
    # Equal `created_at` and `updated_at` suggest no edit, but a new text or state shows one.
    rewritten = (
        not (version.changed or version.saves.seen)
        and version.updated_at > other.updated_at
        and (version.state != "active" or not _has_had(other, version.text))
    )
    return rewritten or not edits.is_dated(version)


def _recency(version: Record) -> tuple[datetime, int, str]:
    """The sort key of undated versions. In a tie, the more masked one ranks lower and is kept."""
    text = "\n".join(map(_as_text, edits.values(version).values()))
    return version.updated_at, -text.count(MASK), text


def _apply_undated(version: Record, base: Record) -> Record:
    """`base`, with the fields that `version` overrides."""
    at, fields = version.updated_at, edits.values(version)
    names = {name for name in edits.values(base) | fields if _overrides(version, base, name)}
    record = edits.with_values(base, {name: fields.get(name) for name in names})
    if not (base.changed or version.changed) and at > base.updated_at:
        record = replace(record, updated_at=at)  # Still undated, so the next such version wins too.
    elif names:
        record = edits.edit(base, record, names, at)
    record = replace(record, saves=_union(base.saves, version.saves))
    if record.saves.seen and record.state == "active" and names & {"text", "state"}:
        record = edits.saved(record, derived_id(record.id, at.isoformat()))
    return _with_history(record, edits.dated(base), edits.dated(version))


def _overrides(version: Record, base: Record, name: str) -> bool:
    """Whether the field was edited later. A default or a former text may be merely stale."""
    old, new = edits.values(base).get(name), edits.values(version).get(name)
    if new == old or _hides(_as_text(old), _as_text(new)):
        return False
    if edits.changed_at(edits.dated(base), name) >= version.updated_at:
        return False
    if name == "text":
        is_new = not _has_had(base, version.text)
    else:
        is_new = bool(new) and new != getattr(_DEFAULTS, name, None)
    unopposed = name in edits.ALWAYS_STATED and name not in dict(base.changed)
    return is_new or unopposed or name in dict(version.changed)


def _has_had(record: Record, text: str) -> bool:
    """Whether `text`, more or less masked, is or was the record's."""
    return any(text == own or _hides(own, text) or _hides(text, own) for own in record.texts)


def _with_history(record: Record, *versions: Record) -> Record:
    """`record`, with every other text of `versions` in its history."""
    if record.kind in REVISED_KINDS:
        return replace(record, history=())
    chronological = attrgetter("replaced_at", "text")
    written = {v.text: max(v.created_at, edits.changed_at(v, "text")) for v in versions}
    revisions = sorted((old for v in versions for old in v.history), key=chronological)
    every = written | dict(revisions)
    # A secret that one machine has masked must not live on in the other's history.
    masked = [text for text in every if MASK in text]
    history = {
        Revision(text, at)
        for text, at in every.items()
        if text != record.text and not any(_hides(mask, text) for mask in masked)
    }
    if dict(history) == {text: at for text, at in record.history if text != record.text}:
        return record
    return replace(record, history=tuple(sorted(history, key=chronological)))


def _hides(masked: str, text: str) -> bool:
    """Whether `masked` is `text` with more of it masked."""
    if masked.count(MASK) <= text.count(MASK):
        return False
    first, *middle, last = masked.split(MASK)
    if not (first or last or any(middle)):
        return False
    position = len(first)
    for piece in middle:
        if (position := text.find(piece, position + 1)) < 0:
            return False
        position += len(piece)
    return text.startswith(first) and text.endswith(last) and position < len(text) - len(last)
