"""One transcript being read: its events through a recorder, and into the store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from pathlib import Path

from ..errors import InputError
from ..hosts.transcripts.cursors import Cursor
from ..hosts.transcripts.messages import HOST, Json, Message, Rewind, SessionEvent
from ..records import REVISED_KINDS, Entry, Record, well_formed
from ..store.cursors import Progress
from ..store.store import Store
from . import reading, revisions
from .intake import Intake
from .recorder import RecordDraft, Recorder
from .removals import Removals


@dataclass(slots=True)
class CaptureCounts:
    transcripts: int = 0
    turns: int = 0
    summaries: int = 0
    work: int = 0
    failures: int = 0
    redacted: int = 0
    left_out: int = 0  # Messages of excluded projects, other people's chats and pauses.
    damaged: int = 0  # Lines or rows.
    problems: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        name = {"turn": "turns", "summary": "summaries", "failure": "failures", "work": "work"}
        setattr(self, name[entry.record.kind], getattr(self, name[entry.record.kind]) + 1)
        self.redacted += entry.redacted


class Transcript:
    """The saved cursor contains no text, so it stays at the last point where the recorder was idle.

    The next round reads on from there, and so reads a little of the transcript again.
    """

    def __init__(
        self, path: str, saved: Progress, store: Store, intake: Intake, counts: CaptureCounts
    ) -> None:
        self.progress, self._file = saved, Path(path)
        self._store, self._stored = store, intake.scope.locator.stored
        self._intake, self._scope, self._counts = intake, intake.scope, counts
        # False once any part of it was read with `capture_work` off.
        self._with_work = saved.cursor.get("work", True) and self._scope.settings.capture_work
        self._rereading = saved.cursor.get("rereading", False)  # From its start, to correct it.
        self._home: str | None = saved.cursor.get("home")  # The session's first folder.
        self._restart: Json = saved.cursor.get("restart", {})
        self.cursor = Cursor(**deepcopy(self._restart))
        self._incomplete: set[str] = set()  # The sessions of which something was left out.
        self._removals = Removals(store)
        # Drafts that are older than their stored records, and that later lines may still extend.
        self._deferred: dict[str, RecordDraft] = {}

    def read(self, *, named: bool) -> Iterator[int]:
        """Yields about how many bytes are read, wherever stopping would leave some progress."""
        file, scope, start = self._file, self._scope, self._restart
        database, allowed = reading.is_database(file), True
        # Some hosts date nothing, so the file's own time counts too.
        paused = not database and any(p.covers(file.stat().st_mtime) for p in scope.pauses)
        recorders = defaultdict[str | None, Recorder](Recorder)  # A database has many sessions.
        drafts: list[RecordDraft] = []
        for batch in self._intake.read_ahead.batches(file, self.cursor):
            restart, scope.executions = None, self._intake.read_ahead.executions
            for event in batch:
                if isinstance(event, reading.Restart):
                    if not (restart := event.cursor):
                        recorders.clear()
                    continue
                recorder = recorders[event.session if database else None]
                try:
                    allowed = not paused and self._allows(event, named, database)
                    if not allowed:
                        self._leave_out(event)
                    elif isinstance(event, Rewind):
                        self._commit([*drafts, *recorder.feed(event, scope)])
                        self._rewind(event)
                        drafts = []
                    elif isinstance(event, Message):
                        drafts += recorder.feed(self._original(event), scope)
                    elif scope.settings.capture_work:
                        drafts += recorder.feed(event, scope)
                        if recorder.excluded:
                            self._leave_out(event)
                except (InputError, OSError, ValueError):  # Such as a name no system allows.
                    self.cursor.damaged += 1
                if restart is not None and recorder.idle:
                    self._restart = restart
                restart = None
            if database or batch.last:
                drafts += (draft for one in recorders.values() for draft in one.drafts())
                recorders.clear()
            # Only the `capture` command goes back over what was left out.
            if database or (batch.last and not allowed):
                self._restart = deepcopy(self.cursor.saved())
            self._commit(drafts, last=batch.last)
            drafts = []
            if not batch.last and self._restart != start and not self._deferred:
                yield self.cursor.position.get("start", 0)

    def _allows(self, event: SessionEvent, named: bool, database: bool) -> bool:
        homes = self._scope.locator.homes
        if self._home and event.session not in homes:
            homes[event.session] = Path(self._home)
        allowed = self._scope.allows(event, self.cursor.agent or "", self._file, named=named)
        if not (self._home or database) and event.session in homes:
            self._home = str(homes[event.session])
        if isinstance(event, Message) and event.speaker is None:
            # A summary repeats what was left out before it.
            withheld = self.progress.left_out and not database
            return allowed and not withheld and event.session not in self._incomplete
        return allowed

    def _leave_out(self, event: SessionEvent) -> None:
        is_talk = isinstance(event, Message) and event.speaker != HOST
        self._counts.left_out += is_talk
        self.progress = self.progress._replace(left_out=max(self.progress.left_out + is_talk, 1))
        self._incomplete.add(event.session)

    def _original(self, message: Message) -> Message:
        """A fork's copy of a message takes the id of the stored one, whose time and text it has."""
        text = message.text
        spellings = (well_formed(text), self._scope.masked(text)) if message.copied else ()
        ids = [found for one in spellings for found in self._stored.ids_of(one, message.at)]
        return replace(message, id=ids[0]) if ids and message.id not in ids else message

    def _rewind(self, rewind: Rewind) -> None:
        with self._store.db.write(durable=False):
            taken = self._stored.between(rewind.session, rewind.since, rewind.at)
            marked = (revisions.rewound(record, rewind.at) for record in taken)
            self._store.records.put(*(Entry(r) for r in marked if r.state != "active"))

    def _commit(self, drafts: list[RecordDraft], *, last: bool = False) -> None:
        self._scope.read_vault()
        if last:
            drafts = [*self._deferred.values(), *drafts]
        changes = list(self._changes(drafts, last=last))
        position = {
            "restart": self._restart,
            "damaged": self.cursor.damaged,
            "unknown": self.cursor.unknown,
            "work": self._with_work,
            "rereading": self._rereading and not last,
            "home": self._home,
        }
        self.progress = Progress(position, self.progress.left_out)
        self._store.save_captured(well_formed(str(self._file)), changes, self.progress)
        for entry, stored in changes:
            if stored is None:
                self._counts.add(entry)

    def _changes(
        self, drafts: list[RecordDraft], *, last: bool
    ) -> Iterator[tuple[Entry, Record | None]]:
        """The entries to write, each with the record that it replaces."""
        ids = {i for draft in drafts for i in (draft.record.id, *draft.other_ids)}
        stored = self._store.records.by_id(ids.union(*(draft.around for draft in drafts)))
        kept = self._removals.filter(drafts, stored, self._scope.masked, rereading=self._rereading)
        for draft in _last_versions(kept):
            known = [stored[i] for i in (draft.record.id, *draft.other_ids) if i in stored]
            self._deferred.pop(draft.record.id, None)
            try:
                if not known:
                    entries = self._intake.entries(draft, self.cursor.agent, self._file)
                    yield from [(entry, None) for entry in entries]
                    continue
                old = known[0]
                rereading = self._rereading and old.session == draft.origin.session
                older = old.kind in REVISED_KINDS and draft.record.updated_at < old.updated_at
                if rereading and older and not last:
                    self._deferred[draft.record.id] = draft
                elif entry := self._intake.revision(draft, old, self._file, rereading):
                    yield entry, old
            except (InputError, OSError):
                self.cursor.damaged += 1
            for part in known[1:]:  # An earlier release saw several exchanges in this one.
                if part.state == "active":
                    yield Entry(revisions.corrected(part, state="superseded")), part


def _last_versions(drafts: Iterable[RecordDraft]) -> Iterable[RecordDraft]:
    """One draft for each id: the last of a record that is revised, dated as the first."""
    found: dict[str, RecordDraft] = {}
    for draft in drafts:
        first = found.setdefault(draft.record.id, draft)
        if first is not draft and draft.record.kind in REVISED_KINDS:
            record = replace(draft.record, created_at=first.record.created_at)
            found[record.id] = draft._replace(record=record, origin=first.origin)
    return found.values()
