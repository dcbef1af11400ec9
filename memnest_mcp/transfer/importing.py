"""One import: everything is read and checked first, and then merged in short transactions.

Between the two, records wait in a nameless temporary file, already redacted. Merging is
idempotent, so an import that is killed while it writes is finished by running it again.
"""

import pickle
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from pathlib import Path
from typing import IO, NamedTuple

from ..errors import InputError, StoreError
from ..memories import edits
from ..memories.gate import Gate
from ..memories.outdated import withhold_for_good
from ..records import UNVERIFIED, Entry, Project, Record, derived_id, well_formed
from ..store.erasure import Erasure
from ..store.store import Store
from ..system import times
from ..system.files import private_folder
from .drafts import UNDATED, USER, Draft, Owner, Source
from .merging import Merged, loses_text, merge
from .owners import Destination, Owners
from .readers.folders import files_at
from .readers.reading import read
from .successions import Successions
from .tracking import Tracker

_BATCH_RECORDS = 250
_BATCH_CHARACTERS = 200_000
_PAUSE = 0.005  # Seconds between transactions. Waiting writers ask for the lock every 2 ms.
_GUARDS = "guards are not imported; `memnest-mcp edit ID --guard COMMAND` sets one"


class _Staged(NamedTuple):
    """A record that has been checked, and waits to be merged."""

    entry: Entry
    owner: Owner
    identified: bool  # Whether the file gave its id.
    dated: bool

    def within(self, project: Project | None) -> "_Staged":
        record = replace(self.entry.record, project=project)
        return self._replace(entry=replace(self.entry, record=record))


class _Outcome(NamedTuple):
    before: Record | None
    incoming: Entry
    entry: Entry | None = None  # What to write, if anything.
    rival: Record | None = None  # The other text, if both versions have a new one.


@dataclass(slots=True)
class Report:
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    combined: int = 0  # Of the updated ones: each side had something that the other lacked.
    retired: int = 0  # Their text has left its file.
    purged: int = 0  # Erased here, by a tombstone in the file.
    kept_out: int = 0  # Not imported, since they were purged here.
    redacted: int = 0
    added_to: Counter[str | None] = field(default_factory=Counter)  # By project; None is the user.
    notes: list[str] = field(default_factory=list)
    conflicts: list[list[str]] = field(default_factory=list)  # In the whole store, afterwards.

    def note(self, text: str) -> None:
        if text not in self.notes:
            self.notes.append(text)

    def count(self, outcome: _Outcome) -> None:
        before, incoming, entry, _ = outcome
        after = (entry or incoming).record
        if before and before.state == "purged" and incoming.record.state != "purged" and not entry:
            self.kept_out += 1
            return
        if not entry or (before and not _differs(before, after)):
            self.unchanged += 1
            return
        self.redacted += incoming.redacted
        if before is None:
            if after.state != "purged":
                self.added += 1
                self.added_to[after.project.name if after.project else None] += 1
        elif after.state == "purged" and before.state != "purged":
            self.purged += 1
        else:
            self.updated += 1
            self.combined += after != incoming.record

    def count_tracked(self, old: Record, new: Record) -> None:
        if new.state != "active":
            self.retired += 1
        elif (old.state, old.paths, old.tags) != (new.state, new.paths, new.tags):
            self.updated += 1
            self.unchanged -= 1


@dataclass
class Import:
    _store: Store
    _gate: Gate
    _owners: Owners
    project: str | None = None  # This and the scope are for the records that name none.
    scope: str | None = None
    encoding: str | None = None
    dry_run: bool = False
    progress: Callable[[str, int, int | None], object] = lambda *_: None  # Stage, done, total.
    preview: Callable[[Record], object] = lambda _: None  # Sees each record that is written.

    def __post_init__(self) -> None:
        self.report = Report()
        self._now = times.now()
        self._default = self._owners.default(self.project, self.scope)
        self._planned: dict[Owner, Destination] = {}
        self._successions = Successions(self._store, self._gate)
        self._tracker = Tracker(self._store, self._gate, self._owners)
        # A file neither sets nor lifts a guard. Sync, between the user's own machines, does.
        self._from_files = False
        self._with_removals: set[Owner | str] = set()  # Owners and sessions, in the lines so far.
        self._read = self._staged = 0

    def run(self, paths: Sequence[Path]) -> Report:
        self._from_files = True
        files = files_at(paths, self.report.note)
        sources = [
            (origin, Source(str(path), self._tracker.watch(origin, self._default), files))
            for path, origin in files.items()
        ]
        return self.merge((one, read(origin, one, self.encoding)) for origin, one in sources)

    def merge(self, sources: Iterable[tuple[Source, Iterator[Draft]]]) -> Report:
        try:
            with tempfile.TemporaryFile(dir=private_folder(self._store.home)) as spool:
                for source, drafts in sources:
                    for batch in _batches(self._stage(source, drafts)):
                        pickle.dump(batch, spool)
                        self._staged += len(batch)
                spool.seek(0)
                self._apply(spool)
        except OSError as error:
            raise StoreError(
                f"cannot write in {self._store.home} ({error.strerror}); "
                "free some disk space or make the folder writable, then import again"
            ) from error
        self.report.conflicts = [] if self.dry_run else self._store.records.conflicts()
        return self.report

    def _stage(self, source: Source, drafts: Iterator[Draft]) -> Iterator[_Staged]:
        repeats, here = Counter[str](), cache(self._owners.here)
        for (line, record, stated, likely, copy_of), stored in self._with_stored(drafts):
            if copy_of and stored and self._is_copy(record, stored):
                continue
            try:
                owner = stated or self._default or likely or here()
                if staged := self._checked(record, owner, None if copy_of else stored, repeats):
                    yield staged
            except InputError as error:
                if not source.skip:
                    raise source.error(str(error), line) from None
                source.skip(line, error)
        self.report.notes += sorted(source.notes)
        self.report.redacted += source.masked

    def _with_stored(self, drafts: Iterator[Draft]) -> Iterator[tuple[Draft, Record | None]]:
        """Each with the stored record that it names. Many are faster to look up at once."""
        while chunk := list(islice(drafts, 50)):
            ids = [well_formed(draft.record.id or draft.copy_of) for draft in chunk]
            yield from zip(chunk, map(self._store.records.by_id(ids).get, ids), strict=True)
            self._read += len(chunk)
            self.progress("checking", self._read, None)

    def _is_copy(self, record: Record, original: Record) -> bool:
        """Whether the original makes it needless to import. If so, it is counted."""
        same = original.text.split() == record.text.split()
        self.report.kept_out += (purged := original.state == "purged")
        self.report.unchanged += same and not purged
        return same or purged

    def _checked(
        self, record: Record, owner: Owner, stored: Record | None, repeats: Counter[str]
    ) -> _Staged | None:
        """The record as it would be stored, or None if it plainly brings nothing new."""
        if record.is_derived or (stored and stored.kind == "commit"):
            raise InputError("a commit is read from git, and cannot be imported; give another kind")
        if record.state == "purged":
            record = record.tombstone(record.updated_at, record.emptied_since)
        elif self._stays_out(record, owner, stored):
            self.report.kept_out += 1  # Early, or a purged project would be created again.
            return None
        if self._from_files and record.guard != (kept := stored.guard if stored else None):
            if record.guard:
                self.report.note(_GUARDS)
            record = replace(record, guard=kept)
        if owner not in self._planned:
            self._planned[owner] = self._owners.plan(owner)
        project, key = self._planned[owner]
        if stored and stored == replace(record, project=project):
            self.report.unchanged += 1
            return None
        if record.id and record.id == record.supersedes:
            raise InputError("a record cannot supersede itself")
        if not record.id.isprintable() or not (record.supersedes or "").isprintable():
            raise InputError("an id contains a control character; use letters, digits and signs")
        entry = self._gate.admit(record)
        record, identified = entry.record, bool(record.id)
        if identified and not stored and self._repeats_purged(replace(record, project=project)):
            self.report.kept_out += 1
            if record.created_at == UNDATED:
                return None
            # Another store has this copy, and erases it when the tombstone gets there.
            return _Staged(Entry(record.tombstone(record.updated_at)), USER, True, True)
        dated = record.created_at != UNDATED
        if not identified:
            self._tracker.add_line(record)
            # Saying "yes" twice makes two turns, but a memory is one however often it is given.
            identity = _identity(record, key)
            repeats[identity] += 1
            if repeats[identity] > 1 and not record.captured:
                self.report.unchanged += 1
                return None
            record = replace(record, id=derived_id(identity, str(repeats[identity])))
        if not dated:
            record = replace(record, created_at=self._now, updated_at=self._now)
        return _Staged(replace(entry, record=record), owner, identified, dated)

    def _stays_out(self, record: Record, owner: Owner, stored: Record | None) -> bool:
        """Whether it was purged here, or is a summary that may cover a line removed here."""
        if node := not stored and self._from_files and record.summarizes:
            return (node if node.startswith("session:") else owner) in self._with_removals
        if stored and stored.state in ("trashed", "purged") and record.state == "active":
            self._with_removals |= {owner, f"session:{record.session}"}
        return bool(stored and stored.state == "purged" and merge(stored, record).record == stored)

    def _repeats_purged(self, record: Record) -> bool:
        """Whether it is a copy of a record that this store had, and that was purged."""
        saved_anew = edits.AFTER_PURGE in dict(record.changed)
        # Only its whole present text counts: not the text without headings, nor a former one.
        whole = replace(record, imported_from=(), history=())
        return not saved_anew and bool(self._store.purged.among([whole], only_here=True))

    def _apply(self, spool: IO[bytes]) -> None:
        projects = {USER: None} | {owner: plan.project for owner, plan in self._planned.items()}
        if not self.dry_run:
            projects = self._owners.find_or_create(projects)
        done = 0
        while done < self._staged:
            batch = [staged.within(projects[staged.owner]) for staged in pickle.load(spool)]
            for staged, outcome in zip(batch, self._write(batch, projects.values()), strict=True):
                self.report.count(outcome)
                if not staged.identified:
                    self._tracker.match(outcome.incoming.record, outcome.before)
                if outcome.entry:
                    self.preview(outcome.entry.record)
            done += len(batch)
            self.progress("importing", done, self._staged)
        for old, new in self._tracker.finish(dry_run=self.dry_run):
            self.report.count_tracked(old, new)
        self._successions.finish()

    def _write(self, batch: list[_Staged], in_use: Iterable[Project | None]) -> list[_Outcome]:
        """Merge outside the transaction, and again if another process came between."""
        erasure = Erasure(self._store)
        while True:
            stored = self._stored(batch)
            outcomes = self._outcomes(batch, stored)
            changes = [(o.before, o.entry) for o in outcomes if o.entry]
            if self.dry_run or not changes:
                return outcomes
            lost = [(old, new) for old, new in changes if old and loses_text(old, new.record)]
            purged = [old for old, new in lost if new.record.state == "purged"]
            withhold_for_good(self._store, self._gate, purged)
            with self._store.db.write():
                if self._stored(batch) != stored:
                    continue
                self._store.records.put(*{entry.record.id: entry for _, entry in changes}.values())
                if lost:
                    erasure.mark_pending()
                for project in filter(None, {old.project for old in purged}.difference(in_use)):
                    erasure.remove_if_empty(project)
                for before, incoming, entry, rival in outcomes:
                    if rival and not self._store.records.get(rival.id):
                        self._store.records.put(self._gate.admit(rival))
                    if entry:
                        self._successions.note(entry.record, before, incoming.record)
                self._successions.pass_on_labels()
            time.sleep(_PAUSE)
            return outcomes

    def _stored(self, batch: list[_Staged]) -> dict[str, Record]:
        """By the id of each record in `batch`: its version here, under that id or another."""
        stored = self._store.records.by_id(staged.entry.record.id for staged in batch)
        for record in (staged.entry.record for staged in batch if not staged.identified):
            same = stored.get(record.id)
            if not same and not record.captured:
                same = self._store.records.twin(record) or self._tracker.former_version(record)
            if same or self._store.purged.among([record]):
                stored[record.id] = same or record.tombstone(record.updated_at)
        return stored

    def _outcomes(self, batch: list[_Staged], stored: dict[str, Record]) -> list[_Outcome]:
        outcomes, latest = [], dict(stored)
        for staged in batch:
            incoming, theirs = staged.entry, staged.entry.record
            ours = latest.get(theirs.id)
            merged, rival = _merged(ours, staged) if ours else Merged(theirs)
            if self._from_files and ours and _changes_guard(ours, merged, rival):
                self.report.note(f"left {ours.id} as it is, since a file cannot change a guard")
                merged = ours
            latest[theirs.id] = merged
            if merged == ours:
                outcomes.append(_Outcome(ours, incoming))
            else:
                entry = incoming if merged == theirs else self._gate.admit(merged)
                outcomes.append(_Outcome(ours, incoming, entry, rival))
        return outcomes


def _identity(record: Record, scope: str) -> str:
    """What the id of a record without one derives from. It is the same on every import."""
    if not record.captured:
        return derived_id("import", scope, record.state, record.text.strip())
    speaker = "user" if record.speaker == UNVERIFIED else record.speaker  # As the file has it.
    circumstances = (record.session or "", speaker or "", record.created_at.isoformat())
    return derived_id("import", scope, record.kind, *circumstances, record.text)


def _merged(ours: Record, staged: _Staged) -> Merged:
    theirs = staged.entry.record
    if not staged.identified:
        return Merged(ours)
    if staged.dated:
        return merge(ours, theirs)
    # Without a time, only a text or a deletion that this record has never had counts as newer.
    at = times.after(ours.updated_at)
    if theirs.state == "purged":
        return Merged(ours if ours.is_final else ours.tombstone(at))
    if ours.state != "active" or theirs.text in ours.texts:
        return Merged(ours)
    return merge(ours, replace(theirs, created_at=ours.created_at, updated_at=at))


def _changes_guard(ours: Record, merged: Record, rival: Record | None) -> bool:
    in_force = ours.guard and "active" in (ours.state, merged.state)
    return bool(in_force and (rival or _differs(ours, merged)))


def _differs(old: Record, new: Record) -> bool:
    """Whether they differ in more than the bookkeeping of merging."""
    return old != replace(new, changed=old.changed, saves=old.saves)


def _batches(staged: Iterable[_Staged]) -> Iterator[list[_Staged]]:
    batch: list[_Staged] = []
    characters = 0
    for item in staged:
        batch.append(item)
        characters += len(item.entry.record.text)
        if len(batch) == _BATCH_RECORDS or characters >= _BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
