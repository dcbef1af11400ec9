"""Sharing records with release 0.1.0.

It refuses a whole file for one kind that it lacks, and drops the fields that it lacks, the times
of edits among them. Of two versions it keeps the one with the later `updated_at`, whole.
"""

import hashlib
import json
from dataclasses import replace
from datetime import datetime

from ..memories import edits
from ..records import FIRST_FIELDS, FIRST_KINDS, REVISED_KINDS, Record
from ..redaction import MASK
from ..system.times import NEVER, iso
from .versions import hides, texts, with_history


def readable(record: Record) -> Record | None:
    """What 0.1.0 is given of `record`.

    A memory of a later kind may have reached it under an earlier one. A stand-in of the kind
    `fact` then brings it the edits, and the tombstone.
    """
    if record.kind in FIRST_KINDS:
        return record
    may_have_it = record.state == "purged" or "kind" in dict(record.changed)
    return replace(record, kind="fact") if may_have_it and not record.captured else None


def later(ours: Record, theirs: Record) -> Record:
    """For two versions that date no edit: the one that 0.1.0 keeps, with what 0.1.0 has dropped."""
    winner, loser = sorted((ours, theirs), key=_precedence, reverse=True)
    if winner.kind not in REVISED_KINDS:
        own = edits.values(winner)
        dropped = {
            n: v for n, v in edits.values(loser).items() if not (n in FIRST_FIELDS or own.get(n))
        }
        winner = edits.with_values(winner, dropped)
    return with_history(winner, *(texts(record, record.updated_at) for record in (ours, theirs)))


def _precedence(record: Record) -> tuple[datetime, int, bytes, str, str]:
    """It breaks a tie by the same hash as 0.1.0."""
    fields = edits.values(replace(record, project=None))
    text, *rest = (fields[name] for name in FIRST_FIELDS)
    content = json.dumps(
        [record.id, text, record.created_at, record.updated_at, *rest, ()], default=iso
    )
    return (
        record.updated_at,
        str(fields).count(MASK),  # An export masks a secret that its store has only learned since.
        hashlib.sha256(content.encode()).digest(),
        record.project.name if record.project else "",
        str(fields),
    )


def with_edits(known: Record, version: Record) -> Record:
    """`known` with the edits of `version`, which does not say what they were."""
    at, base = version.updated_at, edits.dated(known)
    theirs = edits.values(version)
    differing = _differing(base, version)
    masked = {n for n in differing if hides(str(theirs[n]), str(edits.values(base).get(n)))}
    edited = _edited(base, version, differing - masked)

    merged = edits.with_values(base, {name: theirs[name] for name in masked | edited})
    merged = edits.with_times(merged, dict.fromkeys(edited, at))
    if at > base.updated_at:
        merged = replace(merged, created_at=version.created_at, updated_at=at)
        merged = merged if edited else edits.with_times(merged, {edits.TOUCHED: at})
    if "text" in edited:
        merged = replace(merged, history=version.history)
    merged = _with_displaced_text(merged, base, version)
    merged = with_history(merged, texts(known, known.updated_at), texts(version, at))

    missing = {n for n in _differing(merged, version) if edits.changed_at(merged, n) <= at}
    if dict(base.changed).get(edits.TOUCHED) == at:
        # It has had our answer. Its own masks and projects are no reason to answer for ever.
        missing = {name for name in missing - {"project"} if MASK not in str(theirs[name])}
    if missing:  # Only a later time makes it take what it lacks.
        return edits.touch(merged) if merged.updated_at == at else merged
    echoed = dict(base.changed).get(edits.ECHOED, NEVER)
    return edits.with_times(merged, {edits.ECHOED: max(at, echoed)})


def _differing(known: Record, version: Record) -> set[str]:
    """The fields that differ, but for what `version` may only have lost on its way."""
    ours, theirs = edits.values(known), edits.values(version)
    names = {
        n for n, value in theirs.items() if value != ours.get(n) and (value or n in FIRST_FIELDS)
    }
    return names if known.kind in FIRST_KINDS else names - {"kind"}


def _edited(known: Record, version: Record, differing: set[str]) -> set[str]:
    """Which of the `differing` fields `version` has edited. In the others it is out of date."""
    at, times = version.updated_at, dict(known.changed)
    echoed = times.get(edits.ECHOED, NEVER)
    ours, theirs = edits.values(known), edits.values(version)
    possible = {
        name
        for name in differing
        if edits.changed_at(known, name) < at and not hides(str(ours.get(name)), str(theirs[name]))
    }
    rewritten = "text" in possible and _was_rewritten(known, version)
    edited = possible & {"text", "state"} if rewritten else set()  # It cannot edit in the trash.
    if at <= echoed:
        return edited & {"text"}
    # Where we made an edit that it may not have seen, a difference proves nothing.
    unclear = {name for name in possible - {"text"} if times.get(name, NEVER) > echoed}
    if version.state != "active":
        unclear.discard("state")
    edited |= possible - unclear - {"text"}
    if edited or at <= known.updated_at or hides(version.text, known.text):
        return edited
    return unclear - {"state"} or unclear  # Something was edited, and a label is the likelier.


def _was_rewritten(known: Record, version: Record) -> bool:
    """Whether the text of `version` is new, or was put back after it had ours."""
    had = texts(known, NEVER)
    if not any(text == version.text or hides(text, version.text) for text in had):
        return True
    # Its own merge also puts our text into its history, but with the time of one of our versions.
    replaced = texts(version, NEVER).get(known.text, NEVER)
    is_ours = replaced in dict(known.changed).values()
    return replaced > known.updated_at or (replaced == version.updated_at and not is_ours)


def _with_displaced_text(merged: Record, known: Record, version: Record) -> Record:
    """0.1.0 gives up its new text for a later version of ours, even one with only a new label.

    When that version comes back with the text in its history, the text takes its place again.
    """
    times, had = dict(known.changed), texts(known, NEVER)
    own = [at for name, at in times.items() if name not in (edits.OTHERS, edits.ECHOED)]
    if version.updated_at not in own or version.text != known.text:
        return merged
    displaced = [
        old
        for old in version.history
        if old.replaced_at > edits.changed_at(known, "text")
        and not any(old.text == t or hides(t, old.text) or hides(old.text, t) for t in had)
    ]
    if not displaced:
        return merged
    text, at = max(displaced, key=lambda old: old[::-1])
    return edits.with_times(replace(merged, text=text), {"text": at})
