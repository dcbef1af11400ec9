"""Taking a whole session off the record, and putting it back.

Its records go to the trash, together with a marker that tells capture to leave the session out.
The marker is a record too, so it is synced and backed up, and its tombstone outlasts the trash.
"""

from dataclasses import replace

from ..errors import InputError
from ..records import OFF_RECORD, REWOUND, Entry, Record, off_record_id
from ..store.erasure import Erasure
from ..store.store import Store
from ..system import times
from . import edits
from .gate import Gate
from .lifecycle import new_record


def forget(store: Store, session: str) -> int:
    """Returns how many records went to the trash."""
    with store.db.write():
        stored = [r for r in Erasure(store).find(session=session) if r.captured]
        kept = (r for r in stored if r.state != "trashed")
        said = [r for r in kept if r.state == "active" or REWOUND in r.tags]
        marker = store.records.get(off_record_id(session)) or replace(
            new_record(f"session:{session} is off the record.", kind="work", tags=(OFF_RECORD,)),
            id=off_record_id(session),
            session=session,
            project=stored[0].project if stored else None,
        )
        # `restore` recognizes these by their time, and leaves earlier deletions alone.
        at = times.after(max(record.updated_at for record in (marker, *stored)))
        for_trash = said if marker.state in ("trashed", "purged") else [marker, *said]
        store.records.put(*(Entry(edits.changed(r, at, state="trashed")) for r in for_trash))
    return len(said)


def restore(store: Store, gate: Gate, session: str) -> int:
    """Returns how many records came back. One that was deleted beforehand stays in the trash."""
    marker = store.records.get(off_record_id(session))
    if marker is None or marker.state != "trashed":
        raise InputError(f"session:{session} is not in the trash; `list --trash` shows what is")

    def restored(old: Record) -> Entry:
        hidden = old.id == marker.id or REWOUND in old.tags
        state = "superseded" if hidden else "active"
        return gate.admit(edits.saved(edits.changed(old, state=state)))

    trashed = [r for r in Erasure(store).find(session=session) if r.state == "trashed"]
    entries = [(restored(r), r) for r in trashed if r.updated_at >= marker.updated_at]
    return store.records.put_unless_changed(entries) - 1  # The marker is not counted.
