"""Sync through a folder that something else copies between machines.

Each machine writes one file, its whole export, and merges the others'. No file has two writers,
so the copying tool never has a conflict to resolve.
"""

import json
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, BinaryIO

from ..errors import InputError, MemnestError
from ..records import derived_id, new_id
from ..settings import Settings
from ..store.changes import Position
from ..store.store import Store
from ..system import times
from ..system.files import replacing, write_atomically
from ..system.locks import locked
from .importing import Report
from .owners import machine_name

_STATE = "sync.json"
_LOCK_WAIT = 120.0
_CHECK_EVERY = 5.0  # Seconds.
_REST = 20  # A server spends at most one part in this many of its time on syncing.


@dataclass(slots=True)
class _State:
    name: str  # Of this machine's file.
    home: str  # A copy of the home folder must not write the same file.
    folder: str = ""
    synced_at: str | None = None
    position: tuple[int, int] = (0, 0)  # What of the change log our file holds.
    projects: str = ""  # And a digest of the projects in it.
    seen: dict[str, str] = field(default_factory=dict)  # Each file's stamp when it was last read.
    broken: dict[str, str] = field(default_factory=dict)
    failure: str | None = None
    rest_until: float = 0


@dataclass
class Sync:
    _store: Store
    _settings: Settings
    _merge: Callable[[Path], Report]
    _export: Callable[[BinaryIO], object]
    _next_check: float = 0

    @property
    def folder(self) -> Path | None:
        folder = self._settings.reloaded().sync_dir
        return Path(folder).expanduser() if folder else None

    def use(self, folder: Path | None) -> None:
        """Sync through `folder` from now on, or stop."""
        if folder:
            folder = folder.expanduser().resolve()
            if self._store.home.resolve().is_relative_to(folder):
                raise InputError(
                    f"{folder} holds the store itself, which file syncing would damage; "
                    "give another folder"
                )
            try:
                folder.mkdir(mode=0o700, exist_ok=True)
            except OSError as error:
                raise InputError(
                    f"cannot make the folder {folder} ({error.strerror}); "
                    "give one inside a folder that you sync"
                ) from None
        self._settings.save("sync_dir", folder and str(folder))

    def run(self) -> list[Report]:
        """Merge the files that changed, and rewrite ours if the store did."""
        if not (folder := self.folder):
            raise InputError("no folder is set; give one that you sync: `memnest-mcp sync DIR`")
        with self._locked_state(_LOCK_WAIT, "; try again in a moment") as state:
            state.seen = {name: s for name, s in state.seen.items() if name not in state.broken}
            return self._exchange(folder, state)

    def maintain(self) -> None:
        """A running server's chore. What goes wrong shows in `status`."""
        if time.monotonic() < self._next_check:
            return
        self._next_check = time.monotonic() + _CHECK_EVERY
        with suppress(InputError):
            if folder := self.folder:
                with self._locked_state(0) as state:
                    if not 0 < state.rest_until - time.time() < 3600:
                        self._exchange(folder, state)

    def publish(self) -> None:
        """Rewrite our file now, if we ever wrote one that is still in use."""
        if folder := self.folder:
            with self._locked_state(_LOCK_WAIT) as state:
                self._write(folder, state)

    def other_files(self) -> list[Path]:
        """The other machines' files, and ours in a folder that is no longer synced."""
        state, folder = self._state(), self.folder
        if folder:
            return [path for path in _files(folder) if path.name != state.name]
        return _files(Path(state.folder)) if state.folder else []

    def status(self) -> dict[str, Any] | None:
        if not (folder := self.folder):
            return None
        state = self._state()
        return {
            "folder": str(folder),
            "last_sync": state.synced_at,
            "other_machines": len(state.seen.keys() - {state.name}),
            "conflicts": self._store.records.conflicts()[:20],
            "problems": [*filter(None, [state.failure]), *state.broken.values()][:5],
        }

    def _exchange(self, folder: Path, state: _State) -> list[Report]:
        started = time.monotonic()
        if state.folder != str(folder) or not self._store.changes.holds(Position(*state.position)):
            state.folder, state.seen, state.position = str(folder), {}, (0, 0)
        stamps = {path.name: _stamp(path) for path in _files(folder)}
        # Ours is among them only if it is not as we left it, as after a restore.
        news = [name for name, stamp in stamps.items() if state.seen.get(name) != stamp]
        state.broken = {n: why for n, why in state.broken.items() if n in stamps and n not in news}
        reports = []
        for name in news:
            try:
                reports.append(self._merge(folder / name))
            except InputError as error:  # Perhaps half copied. It is read again when it changes.
                state.broken[name] = str(error)
        state.seen = stamps
        edited = self._store.changes.after(Position(*state.position), 1, vectors=False)
        ours_differs = state.name in news or state.name not in stamps
        if edited or ours_differs or state.projects != self._projects():
            self._write(folder, state)
        elif not news and not state.failure:
            return reports
        state.synced_at, state.failure = times.iso(times.now()), None
        state.rest_until = time.time() + _REST * (time.monotonic() - started)
        return reports

    def _write(self, folder: Path, state: _State) -> None:
        position, projects, path = self._store.changes.head(), self._projects(), folder / state.name
        try:
            folder.stat()  # A drive that is not mounted must not be made a plain folder.
            for draft in folder.glob(f".{state.name}.*.tmp"):  # Left by a killed process.
                draft.unlink()
            with replacing(path) as file:
                self._export(file)
        except OSError as error:
            state.failure = f"cannot write {path} ({error.strerror}); is the folder in reach?"
            raise InputError(state.failure) from None
        state.position, state.projects, state.seen[state.name] = position, projects, _stamp(path)
        state.broken.pop(state.name, None)

    def _projects(self) -> str:
        table = self._store.projects
        return derived_id(*(repr((p.name, table.aliases(p))) for p in table.all()))

    @contextmanager
    def _locked_state(self, wait: float, advice: str = "") -> Iterator[_State]:
        """The state, to change under the lock. It is saved afterwards."""
        busy = InputError(f"another process is syncing{advice}")
        with locked(self._store.home, "sync", wait=wait, or_raise=busy):
            state = self._state()
            before = json.dumps(asdict(state))
            try:
                yield state
            except MemnestError as error:
                state.failure = str(error)
                raise
            finally:
                if (after := json.dumps(asdict(state))) != before:
                    write_atomically(self._store.home / _STATE, after.encode())

    def _state(self) -> _State:
        home = str(self._store.home.resolve())
        with suppress(OSError, ValueError, TypeError):
            state = _State(**json.loads((self._store.home / _STATE).read_bytes()))
            if state.home == home:
                return state
        machine = re.sub("[^a-z0-9]+", "-", machine_name())[:40].strip("-") or "machine"
        return _State(f"memnest-{machine}-{new_id()[:6]}.jsonl", home)


def _files(folder: Path) -> list[Path]:
    return sorted(folder.glob("memnest-*.jsonl"))


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"
