"""What a merged record means for others: its successors, its predecessor and its session."""

from dataclasses import replace

from ..memories import edits, off_record
from ..memories.gate import Gate
from ..records import Record
from ..store.store import Store
from ..system.times import MILLISECOND


class Successions:
    def __init__(self, store: Store, gate: Gate) -> None:
        self._store = store
        self._records = store.records
        self._gate = gate
        self._relabelled: list[tuple[Record, Record]] = []  # As it was replaced, and as merged.
        self._corrections: list[Record] = []
        self._sessions: set[str] = set()  # Those that got a new record.

    def note(self, merged: Record, ours: Record | None, theirs: Record) -> None:
        """Call for each record that the import writes, with the versions that it came from."""
        self._relabelled += [
            (version, merged)
            for version in filter(None, (ours, theirs))
            if version.state == "superseded" and _changed_labels(version, merged)
        ]
        if merged.session and not ours:
            self._sessions.add(merged.session)
        # A correction with saves comes from a store, which has itself marked what it replaced.
        if merged.supersedes and not merged.saves.seen:
            self._corrections.append(replace(merged, text=""))

    def pass_on_labels(self) -> None:
        """Give a correction the pin, tags, kind or project that its predecessor got elsewhere.

        Call it in the merge's transaction. If the correction is not here yet, a later call does it.
        """
        self._relabelled = [pair for pair in self._relabelled if not self._pass_on(*pair)]

    def _pass_on(self, replaced: Record, merged: Record) -> bool:
        successors = self._records.successors(merged.id)
        for successor in successors:
            new = successor
            for name in _changed_labels(replaced, merged):
                # The edit keeps its own time, so every machine passes it on alike, and only once.
                at = edits.changed_at(merged, name)
                inherited = getattr(successor, name) == getattr(replaced, name)
                if inherited and at > dict(successor.changed).get(name, at - MILLISECOND):
                    new = edits.changed(new, at, **{name: getattr(merged, name)})
            if new != successor and successor.state != "purged":
                self._records.put(self._gate.admit(new))
                self._pass_on(successor, new)
        return bool(successors)

    def finish(self) -> None:
        # An export marks what was replaced, but a file that a person wrote may not.
        for correction in self._corrections:
            old = self._records.get(correction.supersedes or "")
            if not old or old.captured or old.guard or old.state != "active":
                continue
            undeleted = correction.state in ("active", "superseded")
            if undeleted and old.updated_at <= correction.created_at:
                at = correction.created_at + MILLISECOND
                retired = edits.changed(old, at, state="superseded")
                self._records.put_unless_changed([(self._gate.admit(retired), old)])
        # A forgotten session may have gone on, on another machine or in a later export.
        for session in filter(self._records.is_off_record, self._sessions):
            off_record.forget(self._store, session)


def _changed_labels(before: Record, after: Record) -> list[str]:
    edited = dict(after.changed).keys() & edits.INHERITED
    return sorted(name for name in edited if getattr(before, name) != getattr(after, name))
