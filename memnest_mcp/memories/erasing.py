"""Purging: first the records become tombstones, then every other trace of their text goes."""

import time
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple, Protocol

from ..errors import InputError, MemnestError, RecordNotFoundError, TeamMemoryError
from ..records import TRASH_DAYS, Entry, Project, Record, well_formed
from ..redaction import worth_masking
from ..store import erasure_log
from ..store.erasure import Erasure
from ..store.records import BATCH
from ..store.store import Store
from ..system import times
from ..system.locks import locked
from ..text import dates
from ..vault import Vault
from . import edits, traces
from .gate import Gate
from .lifecycle import Memories
from .outdated import withhold_for_good

_LOG_WAIT = 10.0  # Seconds.
_TRASH_EVERY = 3600.0
_RETRY_EVERY = 3600.0  # Each try makes the indexes be rebuilt.
_NOT_MASKED = (
    "this value is too short or plain to tell from ordinary text, so it will not be masked in "
    "memories or conversations; choose a longer one if you can"
)


class SyncFolder(Protocol):
    def publish(self) -> None: ...
    def other_files(self) -> Iterator[tuple[str, bytes | None]]: ...


class PurgePlan(NamedTuple):
    """What a purge would erase, for a person to confirm."""

    records: list[Record]
    backups: list[Path]  # The automatic ones, which go too.
    project: Project | None = None  # If the whole of it goes.
    matching: str | None = None
    repeats: int = 0  # Other records that contain the same text, and stay.
    replaced: Sequence[str] = ()  # The ids of earlier versions, which stay.


class Exposure(NamedTuple):
    """Where a secret's value is, or will be, in plain text."""

    leaks: int  # How many records contain it.
    warning: str | None  # If it will not be masked.


@dataclass
class Eraser:
    _store: Store
    _gate: Gate
    _memories: Memories
    _vault: Vault
    _sync: SyncFolder
    _erase_indexes: Callable[[], list[str]]

    def __post_init__(self) -> None:
        self._erasure = Erasure(self._store)
        self._next_trash = self._next_try = 0.0

    @property
    def pending(self) -> bool:
        """Whether text that was removed from the records may remain in some file."""
        return self._erasure.pending_token() is not None

    def plan(
        self,
        ids: Sequence[str] = (),
        *,
        session: str | None = None,
        project: Project | None = None,
        matching: str | None = None,
        trash: bool = False,
        since: str | None = None,
        until: str | None = None,
    ) -> PurgePlan:
        """The records that meet every condition, with their summaries, lessons and twins."""
        narrowed = bool(ids or trash) or {session, matching, since, until} != {None}
        if not (narrowed or project):
            if self.pending:
                return PurgePlan([], [])
            raise InputError(
                "say what to purge: ids, --session, --project, --matching, --since, --until, "
                "--trash or --secret"
            )
        ids = [self._known_id(typed) for typed in ids]
        if any(text is not None and not text.strip() for text in (session, matching)):
            raise InputError("the session or the text to match is empty; say what to purge")
        if session:
            session = well_formed(session).removeprefix("session:")
            session = self._store.records.session_named(session) or session
        first = None if since is None else dates.bound(since, "since")
        last = None if until is None else dates.bound(until, "until", end=True)
        if first and last and first > last:
            raise InputError("--since is later than --until; swap them")
        found = self._erasure.find(
            ids=ids or None, session=session, project=project, since=first, until=last
        )
        records = [
            record
            for record in found
            if (record.state == "trashed" or not trash)
            and (not matching or traces.has_phrase(traces.all_text(record), matching))
        ]
        records += self._erasure.derived_from(record.id for record in records) if records else ()
        named = records if ids else []
        replaced = {old for record in named for old, _ in self._memories.history(record)}
        return PurgePlan(
            records,
            traces.automatic_backups(self._store),
            None if narrowed else project,
            matching if records or not (project or ids or first or last) else None,
            self._repeats(named),
            sorted(replaced - {record.id for record in records}),
        )

    def _known_id(self, typed: str) -> str:
        if not (record := self._store.records.named(typed)):
            raise RecordNotFoundError(typed)
        if record.team:
            raise TeamMemoryError(record.id)
        return self._memories.surviving_twin(record).id

    def plan_masking(self, key: str) -> PurgePlan:
        """The records that contain the secret `key`."""
        records, values = self.leaks(key), self._vault.values(key)
        if not any(map(worth_masking, values)):
            raise InputError(f"{key} is too short or plain to tell from other text; use --matching")
        return PurgePlan(records, traces.automatic_backups(self._store))

    def _repeats(self, records: Sequence[Record]) -> int:
        """How many other records have the whole text of one of the first few `records`."""
        texts = {record.text.strip() for record in records[:5] if len(record.text) >= 16}
        found = {other.id for text in texts for other in self._erasure.find(containing=text)}
        return len(found - {record.id for record in records})

    def exposure(self, key: str) -> Exposure:
        masked = worth_masking(self._vault.get(key))
        return Exposure(len(self.leaks(key)), None if masked else _NOT_MASKED)

    def leaks(self, key: str) -> list[Record]:
        """The records that were stored before the vault knew a value of `key`, and contain it."""
        values = self._vault.values(well_formed(key))
        if not values:
            raise InputError(f"no secret {key[:128]!r}; store it with `memnest-mcp secret set`")
        records = traces.leaks(self._store, values)
        # The read gate withholds these if the vault's key goes missing.
        self._store.secrets.set_exposed_in(key, (record.id for record in records))
        return records

    def purge(self, plan: PurgePlan) -> list[str]:
        """Returns what could not be erased."""
        records, project = plan.records, plan.project
        if not (records or project):
            return self.finish() + self._beyond_reach(plan)
        withhold_for_good(self._store, self._gate, records)
        self._rewrite(records, lambda old: Entry(old.tombstone(times.after(old.updated_at))))
        self._memories.spare_twins(records)
        with self._store.db.write():
            self._erasure.mark_pending()
            if project:
                self._erasure.remove_if_empty(project)
        return self.finish(thorough=True) + self._beyond_reach(plan)

    def mask(self, key: str) -> list[str]:
        """Mask the secret `key` in every record. Returns where it could not be erased."""
        self._rewrite(self.leaks(key), self._gate.admit)
        self._store.secrets.set_exposed_in(key, ())
        self._erasure.mark_pending()
        values = [value.strip() for value in self._vault.values(key) if worth_masking(value)]
        return self.finish(thorough=True) + self._files_containing(values)

    def finish(self, wait: float = 120, *, thorough: bool = False) -> list[str]:
        """Erase every trace of removed text. Returns what is left; a later call tries again.

        A `thorough` erasure, which a person has confirmed, also deletes all automatic backups.
        """
        # Sync or an import may have brought a tombstone, or something made from a purged record.
        self._empty(self._erasure.derived_from(()))
        if not (thorough or self.pending):
            return []
        home = self._store.home
        with locked(home, traces.LOCK, wait=wait) as acquired:
            if not acquired:
                return [f"{home} (another process is still erasing)"]
            token = self._erasure.pending_token()
            if not (thorough or token):
                return []
            left = []
            try:
                erasure_log.update(self._store.db)
            except OSError as error:
                left.append(f"a later restore (cannot write {erasure_log.FILE}: {error.strerror})")
            left += self._erase_indexes() + traces.remove_copies(self._store, thorough)
            try:
                self._erasure.rewrite(vacuum=thorough)
            except MemnestError as error:
                left.append(f"{self._store.db.path} ({error})")
            if not self._erasure.empty_log(_LOG_WAIT):
                left.append(f"{self._store.db.path} and its log (another process is reading them)")
            if token and not left:
                self._erasure.mark_finished(token)
        try:
            self._sync.publish()
        except MemnestError as error:  # Not left pending: the next sync rewrites it anyway.
            left.append(f"this machine's files in the sync folder ({error}; then `sync`)")
        return left

    def maintain(self) -> None:
        """For a running server: empty the trash, look for leaks, and finish a pending erasure."""
        if time.monotonic() >= self._next_trash:
            self._next_trash = time.monotonic() + _TRASH_EVERY
            self.empty_old_trash()
            for key in () if self._vault.problem() else self._store.secrets.unchecked():
                self.leaks(key)
            with locked(self._store.home, traces.LOCK) as acquired:
                if acquired:
                    traces.remove_leftovers(self._store)
        if time.monotonic() >= self._next_try and self.finish(wait=0):
            self._next_try = time.monotonic() + _RETRY_EVERY

    def empty_old_trash(self) -> None:
        old = list(self._erasure.find(trashed_before=times.now() - timedelta(days=TRASH_DAYS)))
        old += (r for r in self._erasure.derived_from(r.id for r in old) if r.state != "active")
        self._empty(old)

    def _empty(self, records: list[Record]) -> None:
        """Erase what nobody has asked to purge. One that is restored meanwhile stays."""
        if unchanged := set(records):
            withhold_for_good(self._store, self._gate, records)
            self._rewrite(records, lambda now: _emptied(now) if now in unchanged else None)

    def _rewrite(self, records: Sequence[Record], change: Callable[[Record], Entry | None]) -> None:
        """Store what `change` makes of each record's present version, in short transactions."""
        for start in range(0, len(records), BATCH):
            with self._store.db.write():
                found = self._erasure.find(ids=(r.id for r in records[start : start + BATCH]))
                self._store.records.put(*filter(None, map(change, found)))
                self._erasure.mark_pending()
            time.sleep(0.005)  # Lets a waiting writer in.

    def _beyond_reach(self, plan: PurgePlan) -> list[str]:
        """The files and names that contain the plan's text, and that only a person can clear."""
        texts = [*filter(None, [plan.matching]), *traces.search_strings(plan.records)]
        labels = traces.labels_containing(self._store, plan.matching) if plan.matching else []
        return self._files_containing(texts, {record.id for record in plan.records}) + labels

    def _files_containing(self, texts: list[str], ids: Collection[str] = ()) -> list[str]:
        synced = [
            described
            for described, content in self._sync.other_files()
            if content is None or traces.export_contains(content, ids, [] if ids else texts)
        ]
        at_home = traces.other_files_containing(self._store, texts)
        return synced + [f"{path} (delete it yourself)" for path in at_home]


def _emptied(record: Record) -> Entry:
    trashed_at = max(record.created_at, edits.changed_at(edits.dated(record), "state"))
    return Entry(record.tombstone(times.after(record.updated_at), trashed_at))
