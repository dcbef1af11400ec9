"""Sync through a folder that something else copies between machines.

Each machine writes its whole export there, and merges the others'. No file has two writers, so the
copying tool never has a conflict to resolve.

An export is split in two. `memnest-NAME.jsonl` has the kinds that release 0.1.0 can read, and
`memnest2-NAME.jsonl`, at which 0.1.0 does not look, has all others, if there are any.
"""

import json
import re
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from ..errors import InputError, MemnestError
from ..memories import traces
from ..records import Alias, Record, derived_id, new_id
from ..settings import Settings
from ..store.changes import Position
from ..store.store import Store
from ..system import times
from ..system.files import remove_drafts, replacing, write_atomically
from ..system.locks import locked
from . import first_release, native
from .exporting import Export
from .importing import Report
from .owners import machine_name

_STATE = "sync.json"
_FORMAT = 2  # Of `_State`. Release 0.1.0 has left out part of the files that it has `seen`.
_DATED = '"changed":{'
_LOCK_WAIT = 120.0
_CHECK_EVERY = 5.0  # Seconds.
_REST = 20  # A server spends at most one part in this many of its time on syncing.


@dataclass(slots=True)
class _State:
    name: str  # Of this machine's first file.
    home: str  # A copy of the home folder must not write the same file.
    folder: str = ""
    synced_at: str | None = None
    position: tuple[int, int] = (0, 0)  # What of the change log our file holds.
    projects: str = ""  # And a digest of the projects in it.
    seen: dict[str, str] = field(default_factory=dict)  # Each file's stamp when it was last read.
    broken: dict[str, str] = field(default_factory=dict)
    failure: str | None = None
    rest_until: float = 0
    format: int = 1

    @property
    def names(self) -> tuple[str, str]:
        return self.name, self.name.replace("memnest-", "memnest2-", 1)


@dataclass
class Sync:
    _store: Store
    _settings: Settings
    _merge: Callable[[Path], Report]
    _export: Export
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
        """Rewrite our files now, if sync is on."""
        if folder := self.folder:
            with self._locked_state(_LOCK_WAIT) as state:
                self._write(folder, state)

    def other_files(self) -> list[Path]:
        """The other machines' files, and ours in a folder that is no longer synced."""
        state, folder = self._state(), self.folder
        if folder:
            return [path for path in _files(folder) if path.name not in state.names]
        return _files(Path(state.folder)) if state.folder else []

    def status(self) -> dict[str, Any] | None:
        if not (folder := self.folder):
            return None
        state = self._state()
        return {
            "folder": str(folder),
            "last_sync": state.synced_at,
            "other_machines": sum(n.startswith("memnest-") and n != state.name for n in state.seen),
            "conflicts": self._store.records.conflicts()[:20],
            "problems": [*filter(None, [state.failure]), *state.broken.values()][:5],
        }

    def _exchange(self, folder: Path, state: _State) -> list[Report]:
        started = time.monotonic()
        restored = not self._store.changes.holds(Position(*state.position))
        if restored or (state.folder, state.format) != (str(folder), _FORMAT):
            state.folder, state.format, state.seen, state.position = (
                str(folder),
                _FORMAT,
                {},
                (0, 0),
            )
        stamps = {path.name: _stamp(path) for path in _files(folder)}
        # Ours are among them only if they are not as we left them, as after a restore.
        news = [name for name, stamp in stamps.items() if state.seen.get(name) != stamp]
        ours_differ = state.name not in stamps or any(
            stamps.get(name) != state.seen.get(name) for name in state.names
        )
        state.broken = {n: why for n, why in state.broken.items() if n in stamps and n not in news}
        reports = self._read(folder, news, state)
        if any(report.combined for report in reports):
            # A machine on 0.1.0 may now lack an edit that is older than its version.
            reports += self._read(folder, stamps.keys() - {*news, *state.names}, state)
        state.seen = stamps
        edited = self._store.changes.after(Position(*state.position), 1, vectors=False)
        if edited or ours_differ or state.projects != self._projects():
            self._write(folder, state)
        elif not news and not state.failure:
            return reports
        state.synced_at, state.failure = times.iso(times.now()), None
        state.rest_until = time.time() + _REST * (time.monotonic() - started)
        return reports

    def _read(self, folder: Path, names: Iterable[str], state: _State) -> list[Report]:
        """Those that date their edits go first: 0.1.0 may pass the same edits on, undated."""
        reports = []
        for name in sorted(names, key=lambda n: (not traces.holds(folder / n, [_DATED]), n)):
            try:
                reports.append(self._merge(folder / name))
            except InputError as error:  # Perhaps half copied. It is read again when it changes.
                state.broken[name] = str(error)
        return reports

    def _write(self, folder: Path, state: _State) -> None:
        position, projects = self._store.changes.head(), self._projects()
        first, second = (folder / name for name in state.names)
        try:
            folder.stat()  # A drive that is not mounted must not be made a plain folder.
            remove_drafts(folder, second.name)  # Even if it is no longer needed.
            self._write_files(first, second)
        except OSError as error:
            state.failure = f"cannot write {first} ({error.strerror}); is the folder in reach?"
            raise InputError(state.failure) from None
        state.position, state.projects = position, projects
        state.seen |= {path.name: _stamp(path) for path in (first, second) if path.exists()}
        if not second.exists():
            state.seen.pop(second.name, None)
        state.broken = {n: why for n, why in state.broken.items() if n not in state.names}

    def _write_files(self, first: Path, second: Path) -> None:
        with ExitStack() as stack:
            opened = cache(lambda path: stack.enter_context(replacing(path)))
            opened(first)
            if second.exists():
                opened(second)

            def write(record: Record, aliases: list[Alias]) -> None:
                if readable := first_release.readable(record):
                    opened(first).write(native.dump(readable, aliases).encode())
                if readable is not record:
                    opened(second).write(native.dump(record, aliases).encode())

            self._export.each(write)

    def _projects(self) -> str:
        table = self._store.projects
        return derived_id(*(repr((p.name, table.aliases(p))) for p in table.all()))

    @contextmanager
    def _locked_state(self, wait: float, advice: str = "") -> Iterator[_State]:
        """The state, to change under the lock. It is saved afterwards."""
        busy = InputError(f"another process is syncing{advice}")
        with locked(self._store.home, "sync", wait=wait, or_raise=busy):
            state = self._state()
            if self._store.meta.get(key := _name_key(state.home)) != state.name:
                self._store.meta.set(key, state.name)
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
        name = self._store.meta.get(_name_key(home))
        return _State(name or f"memnest-{machine}-{new_id()[:6]}.jsonl", home)


def _name_key(home: str) -> str:
    """The store keeps our file's name too, in case the state is lost."""
    return f"sync_file:{derived_id(machine_name(), home)}"


def _files(folder: Path) -> list[Path]:
    return sorted([*folder.glob("memnest-*.jsonl"), *folder.glob("memnest2-*.jsonl")])


def _stamp(path: Path) -> str:
    try:
        status = path.stat()
    except OSError:
        return ""
    return f"{status.st_size}:{status.st_mtime_ns}"
