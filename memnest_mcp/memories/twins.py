"""Twins are active memories with one text and one scope. They are made into one. Pure."""

from dataclasses import replace

from ..errors import InputError
from ..records import MAX_REFERENCES, MAX_TAGS, Record, Saves, derived_id
from . import edits


def folded(twin: Record, again: Record) -> Record:
    """`twin` with whatever saying it again adds."""
    if twin.guard and again.guard not in (None, twin.guard):
        raise InputError(f"{twin.id} has this text with another guard; word this one its own way")
    sources = (*(twin.sources or [twin.id]), *(again.sources or [twin.id]))
    replaced = None if again.supersedes == twin.id else again.supersedes
    expires = None if twin.expired(again.created_at) else twin.expires
    record = edits.changed(
        edits.revoked(twin),
        kind=twin.kind if again.kind == "fact" else again.kind,
        tags=tuple(dict.fromkeys(twin.tags + again.tags)),
        paths=tuple(dict.fromkeys(twin.paths + again.paths))[:MAX_REFERENCES],
        imported_from=twin.imported_from and again.imported_from,  # Else the user has saved it.
        sources=tuple(dict.fromkeys(sources)) if twin.sources or again.sources else (),
        pinned=twin.pinned or again.pinned,
        guard=twin.guard or again.guard,
        done=twin.done and (again.done or again.kind == "fact"),
        expires=expires if twin.guard else again.expires or expires,  # Expiry would lift it.
        supersedes=twin.supersedes or replaced,
    )
    # The save counts even if it adds nothing, since the memory may be forgotten elsewhere.
    return edits.saved(record)


def merged(twin: Record, old: Record, new: Record) -> list[Record]:
    """`twin` with the labels of `new`, and `old`, which was to become `new`, replaced by it."""
    tags = tuple(tag for tag in new.tags if tag not in twin.tags)[: MAX_TAGS - len(twin.tags)]
    kept = folded(twin, replace(new, tags=tags, supersedes=None, expires=None))
    return [kept, edits.changed(edits.revoked(old), state="superseded", merged_into=twin.id)]


def joined(*twins: Record) -> list[Record]:
    """As `merged`, where no person has acted: no save is made, and none is revoked."""
    older, newer = sorted(twins, key=lambda r: (r.created_at, r.id))
    kept, gone = merged(older, newer, newer)
    # A moved save gets a new id, since `older` may have withdrawn the same one for a rival.
    moved = [s[: edits.ORIGIN] + derived_id(newer.id, s)[:12] for s in edits.current_saves(newer)]
    saves = Saves.of([*edits.current_saves(older), *moved], older.saves.earlier)
    return [replace(kept, saves=saves), replace(gone, saves=newer.saves)]
