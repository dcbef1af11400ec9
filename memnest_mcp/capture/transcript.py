"""One transcript being read: its events through their sessions, and into the store."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import closing
from copy import deepcopy
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import InputError
from ..hosts.transcripts.messages import HOST, Cursor, Json, Message
from ..records import Entry, Record, well_formed
from ..store.cursors import Progress
from ..store.store import Store
from . import reading
from .intake import Intake
from .reading import Restart
from .sessions import Draft, Session


@dataclass(slots=True)
class Tally:
    transcripts: int = 0
    turns: int = 0
    summaries: int = 0
    work: int = 0
    failures: int = 0
    redacted: int = 0
    left_out: int = 0  # Messages of excluded projects and of other people's chats.
    damaged: int = 0  # Lines or rows.
    problems: list[str] = field(default_factory=list)

    def add(self, entry: Entry) -> None:
        name = {"turn": "turns", "summary": "summaries", "failure": "failures", "work": "work"}
        setattr(self, name[entry.record.kind], getattr(self, name[entry.record.kind]) + 1)
        self.redacted += entry.redacted


class Transcript:
    """The saved cursor holds no text, so it stays at the last point where the session was idle.

    A process that has read further goes on from there; any other reads that stretch again.
    """

    def __init__(self, path: str, saved: Progress) -> None:
        self.progress = saved
        self._path = path
        self._with_work = saved.cursor.get("work", True)  # Whether no step was ever passed over.
        self._restart: Json = saved.cursor.get("restart", {})
        self.cursor = Cursor(**deepcopy(self._restart))
        self._session = Session()

    def read(self, store: Store, intake: Intake, tally: Tally, *, named: bool) -> Iterator[int]:
        """Yields after each commit that got further than before, about how many bytes are read."""
        file, reached = Path(self._path), self.progress.cursor.get("reached", 0)
        self._with_work &= intake.settings.capture_work
        database = reading.is_database(file)
        with closing(reading.batches(file, self.cursor)) as batches:
            for batch in batches:
                sessions = defaultdict[str, Session](Session)  # A database holds many.
                drafts: list[Draft] = []
                restart, left_out = None, 0
                for event in batch:
                    if isinstance(event, Restart):
                        restart = event.cursor
                        self._session = self._session if restart else Session()
                        continue
                    session = sessions[event.session] if database else self._session
                    try:
                        if not intake.allows(event, self.cursor.agent or "", file, named=named):
                            left_out += isinstance(event, Message) and event.speaker != HOST
                        elif isinstance(event, Message) or intake.settings.capture_work:
                            drafts += session.feed(event, intake)
                    except (InputError, OSError, ValueError):  # Such as a name no system allows.
                        self.cursor.damaged += 1
                    if restart is not None and session.idle:
                        self._restart = restart
                    restart = None
                if database:
                    drafts += (draft for session in sessions.values() for draft in session.drafts())
                    self._restart = deepcopy(self.cursor.saved())
                tally.left_out += left_out
                self._commit(store, intake, tally, drafts, self.progress.left_out + left_out)
                if (offset := self.cursor.place.get("start", 0)) >= reached:
                    yield offset
        self._commit(store, intake, tally, self._session.drafts(), self.progress.left_out)

    def _commit(
        self, store: Store, intake: Intake, tally: Tally, drafts: Iterable[Draft], left_out: int
    ) -> None:
        changes = self._changes(store, intake, list(drafts))
        if changes:
            intake.check_vault()  # Had it failed meanwhile, the gate would have masked less.
        position = {
            "restart": self._restart,
            "reached": self.cursor.place.get("start", 0),
            "damaged": self.cursor.damaged,
            "unknown": self.cursor.unknown,
            "work": self._with_work,
        }
        self.progress = Progress(position, left_out)
        store.save_captured(well_formed(self._path), changes, self.progress)
        for entry, stored in changes:
            if stored is None:
                tally.add(entry)

    def _changes(
        self, store: Store, intake: Intake, drafts: list[Draft]
    ) -> list[tuple[Entry, Record | None]]:
        """The entries to write, each with the record that it replaces."""
        stored = store.records.by_id(draft.record.id for draft in drafts)
        removed = store.records.inactive({turn for draft in drafts for turn in draft.around})
        latest = dict(stored)
        entries: dict[str, Entry] = {}
        for draft in drafts:
            if not removed.isdisjoint(draft.around):
                continue
            try:
                if old := latest.get(draft.record.id):
                    found = [*filter(None, [intake.revision(draft.record, old)])]
                else:
                    found = [*intake.entries(draft, self.cursor.agent or "", Path(self._path))]
            except (InputError, OSError):
                self.cursor.damaged += 1
                continue
            for entry in found:
                entries[entry.record.id], latest[entry.record.id] = entry, entry.record
        return [(entry, stored.get(record_id)) for record_id, entry in entries.items()]
