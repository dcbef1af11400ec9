"""Turning sync on, running it, and reporting its status."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from ...errors import InputError, MemnestError
from ...memories.lifecycle import Memories
from ...settings import SYNC_KEY, Settings
from ...store.store import Store
from ...system import times
from ...system.locks import locked
from ...text.plurals import counted
from ..exporting import Export
from ..importing import Import, Report
from .exchange import FileExchange, remove_own_files
from .folder import parts_in, plain_files
from .keys import Keys
from .state import SyncState

PASSPHRASE_VARIABLE = "MEMNEST_SYNC_PASSPHRASE"
_LOCK_WAIT = 120.0  # Seconds.
_CHECK_EVERY = 5.0
_RETRY_PASSPHRASE_EVERY = 600.0
_REST_FACTOR = 20  # After a sync, a server waits this many times as long as it took.

# Asks for the passphrase. The argument says whether it is a new one, which no file can confirm.
Ask = Callable[[bool], str]


class Synced(NamedTuple):
    reports: list[Report]
    after_restore: bool  # It has brought back what was changed since the backup.


@dataclass
class Sync:
    _store: Store
    _settings: Settings
    _memories: Memories
    _new_import: Callable[[], Import]
    _export: Export
    _next_check: float = 0

    @property
    def folder(self) -> Path | None:
        folder = self._settings.reloaded().sync_dir
        return Path(folder).expanduser() if folder else None

    @property
    def key_file(self) -> Path:
        return self._store.home / SYNC_KEY

    def use(self, folder: Path | None, ask: Ask | None = None) -> None:
        """Sync through `folder` from now on, or stop."""
        if folder:
            folder = folder.expanduser().resolve()
            if self._store.home.resolve().is_relative_to(folder):
                raise InputError(
                    f"{folder} contains the store itself, which file syncing would damage; "
                    "give another folder"
                )
            keys = self._unlock(folder, ask, recheck=True)
            with _writing_to(folder):
                folder.mkdir(mode=0o700, exist_ok=True)
            with self._locked_state():
                keys.save(self.key_file)
        self._settings.save("sync_dir", folder and str(folder))

    def run(self, ask: Ask | None = None) -> Synced:
        """Sync now, also if that was paused."""
        if not (folder := self.folder):
            raise InputError("no folder is set; give one that you sync: `memnest-mcp sync DIR`")
        keys = self._unlock(folder, ask)
        with self._locked_state() as state:
            restored = state.is_ahead_of(self._store)
            state.files = {name: file for name, file in state.files.items() if not file.problem}
            return Synced(self._exchange(folder, state, keys), restored)

    def maintain(self) -> None:
        """For a running server: sync if that is due. A failure shows in `status`."""
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + _CHECK_EVERY
        with suppress(InputError):
            if not (folder := self.folder):
                return
            with self._locked_state(0) as state:
                if self.pause() or 0 < state.rest_until - time.time() < 3600:
                    return
                if not (keys := Keys.load(self.key_file)):
                    state.rest_until = time.time() + _RETRY_PASSPHRASE_EVERY
                    keys = self._unlock(folder)
                self._exchange(folder, state, keys)

    def publish(self) -> None:
        """After an erasure, leave none of the removed text in our files."""
        if folder := self.folder:
            with self._locked_state() as state, _writing_to(folder):
                if (keys := Keys.load(self.key_file)) and not self.pause():
                    FileExchange(self._store, folder, state, keys).send(self._export)
                else:  # They are written anew when sync goes on.
                    remove_own_files(folder, state, keep=set())

    def lock(self, wait: float = _LOCK_WAIT) -> AbstractContextManager[bool]:
        busy = InputError("another process is syncing; try again in a moment")
        return locked(self._store.home, "sync", wait=wait, or_raise=busy)

    def other_files(self) -> Iterator[tuple[str, bytes | None]]:
        """Each file that a purge cannot rewrite, with advice, and its content if it is readable."""
        state, current, keys = SyncState.load(self._store), self.folder, Keys.load(self.key_file)
        for folder in sorted({Path(folder) for folder in (*state.folders, current) if folder}):
            advice = "another machine's file; sync there" if folder == current else "delete it"
            for part in parts_in(folder):
                if (folder, part.machine) != (current, state.machine):
                    content = None
                    with suppress(InputError):
                        content = keys.open(part) if keys else None
                    yield f"{part.path} ({advice})", content
            for path in plain_files(folder):
                content = None
                with suppress(OSError):
                    content = path.read_bytes()
                yield f"{path} (an earlier release's; upgrade its machine, or delete it)", content

    def status(self) -> dict[str, Any] | None:
        if not (folder := self.folder):
            return None
        state = SyncState.load(self._store)
        skipped = [f"sync skipped {file.problem}" for file in state.files.values() if file.problem]
        if skipped[3:]:
            skipped[3:] = [f"sync skipped {counted(len(skipped) - 3, 'more file')}"]
        return {
            "folder": str(folder),
            "last_sync": state.synced_at,
            "other_machines": len({part.machine for part in parts_in(folder)} - {state.machine}),
            "conflicts": self._store.records.conflicts()[:20],
            "problems": list(filter(None, [self.pause(), state.failure, *skipped])),
            "old_files": [
                f"{path} is not sealed, and is not synced: upgrade memnest-mcp on its machine and "
                "run `sync` there. If that machine is gone, `import` the file and delete it"
                for path in plain_files(folder)
                if path not in state.own_plain_files(folder)
            ],
        }

    def pause(self) -> str | None:
        """Why servers do not sync though a folder is set, if so."""
        if not (Keys.load(self.key_file) or _given_passphrase()):
            return (
                "sync is paused until it has a passphrase, as its files are now sealed; "
                "run `memnest-mcp sync` in a terminal, with the same passphrase on each machine"
            )
        if SyncState.load(self._store).is_ahead_of(self._store):
            return (
                "sync is paused since a backup was restored; `memnest-mcp sync` brings the later "
                "changes back, and `memnest-mcp sync --off` keeps the store as it is"
            )
        return None

    def _unlock(self, folder: Path, ask: Ask | None = None, *, recheck: bool = False) -> Keys:
        """The keys of the passphrase in the environment, or else those stored, or else ask.

        With `recheck`, it also asks if the stored keys do not open every machine's files.
        """
        stored, parts = Keys.load(self.key_file), parts_in(folder)
        unverified = not stored or (recheck and not all(stored.fit(parts).values()))
        passphrase = _given_passphrase() or (ask(not parts).strip() if ask and unverified else "")
        if not parts and 0 < len(passphrase) < 8:
            raise InputError("a new passphrase needs at least 8 characters; use several words")
        keys = Keys.derive(passphrase) if passphrase else stored
        if not keys:
            raise InputError(
                f"sync needs a passphrase; run this in a terminal, or set {PASSPHRASE_VARIABLE}"
            )
        if stored and stored.fingerprint == keys.fingerprint and not unverified:
            return stored
        if (fits := keys.fit(parts)) and not any(fits.values()):
            raise InputError(
                f"this passphrase does not open the files in {folder}, so nothing was changed; "
                "give the one that the other machines use"
            )
        return keys

    def _exchange(self, folder: Path, state: SyncState, keys: Keys) -> list[Report]:
        started = time.monotonic()
        keys.save(self.key_file)
        exchange = FileExchange(self._store, folder, state, keys)
        reports = exchange.receive(self._new_import)
        if reports:
            self._memories.reconcile()
        with _writing_to(folder):
            sent = exchange.send(self._export)
        if sent or reports or state.failure:
            keys.save(self.key_file)
            state.synced_at, state.failure = times.iso(times.now()), None
            state.rest_until = time.time() + _REST_FACTOR * (time.monotonic() - started)
        return reports

    @contextmanager
    def _locked_state(self, wait: float = _LOCK_WAIT) -> Iterator[SyncState]:
        """The state, to change under the lock. It is saved afterwards."""
        with self.lock(wait):
            state = SyncState.load(self._store)
            state.save(self._store)  # This machine's id must be stored before a file uses it.
            try:
                yield state
            except MemnestError as error:
                state.failure = str(error)
                raise
            finally:
                state.save(self._store)


def _given_passphrase() -> str:
    return os.environ.get(PASSPHRASE_VARIABLE, "").strip()


@contextmanager
def _writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write in {folder} ({error.strerror}); is it in reach?") from None
