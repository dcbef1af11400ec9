"""Conversations into the store: all at once, or as they go on. One process at a time."""

import math
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, field
from datetime import timedelta
from functools import partial
from pathlib import Path

from ..errors import InputError, StoreError
from ..hosts.transcripts.messages import Cursor, Message
from ..memories.gate import Gate
from ..projects import Projects
from ..records import Entry, well_formed
from ..settings import Settings
from ..store.cursors import Progress
from ..store.store import Store
from ..system import times
from ..system.locks import locked
from ..vault import Vault
from . import reading
from .intake import PAUSED, Intake
from .watching import FOLLOWED_SECONDS, Stamp, Watcher, globs, stamp, under

SLICE_SECONDS = 2.0  # Of a server's round, so that its other chores get their turn.
LOCK_WAIT = 30.0

_FOREIGN = "is in no format that this version knows; check the path"

Stamps = dict[str, Stamp]


@dataclass(slots=True)
class Tally:
    transcripts: int = 0
    turns: int = 0
    summaries: int = 0
    redacted: int = 0
    left_out: int = 0  # Messages of excluded projects and of other people's chats.
    damaged: int = 0  # Lines or rows.
    problems: list[str] = field(default_factory=list)


class Capture:
    def __init__(
        self, store: Store, gate: Gate, vault: Vault, projects: Projects, settings: Settings
    ) -> None:
        self._store = store
        self._vault = vault
        self._settings = settings
        self._intake = partial(Intake, gate, vault, projects, settings)
        self._watcher = Watcher(globs())

    def backfill(
        self, paths: Sequence[Path] = (), progress: Callable[[int, int], None] | None = None
    ) -> Tally:
        """Read these files and folders, or every host's. `progress` gets bytes done and in all."""
        stamps = _given(paths) if paths else _in_order(self._watcher.everything())
        named = {str(path.resolve()) for path in paths}
        run = _Round(self._store, self._intake(), thorough=True, named=named)
        with locked(self._settings.home, "capture", wait=LOCK_WAIT) as held:
            if not held:
                raise StoreError("another process is capturing; try again when it has finished")
            run.read(stamps, progress)
        return run.tally

    def follow(self) -> bool:
        """A server's chore: read for a moment in what was written lately. True if more waits."""
        return self._catch_up(self._watcher.recent, SLICE_SECONDS)

    def now(self, agent: str, transcript: str | Path | None, seconds: float = 2.0) -> None:
        """For hooks: catch up with one transcript, or without one with all of that host's."""
        if transcript is None:
            self._catch_up(Watcher(globs(agent)).recent, seconds)
        elif Path(transcript).is_file():
            self._catch_up(lambda: _given([Path(transcript)]), seconds)

    def problems(self) -> list[str]:
        """What keeps conversations out of the store, each with its mend."""
        found = []
        if self._settings.reloaded().capture and (locked_out := self._vault.problem()):
            found.append(PAUSED + locked_out)
        since = times.now() - timedelta(seconds=FOLLOWED_SECONDS)
        troubles = [item for item in self._store.cursors.troubles(since).items() if stamp(item[0])]
        if troubles:
            others = f" ({len(troubles) - 1} more like it)" if troubles[1:] else ""
            found.append(_problem(*troubles[0]) + others)
        return found

    def _catch_up(self, find: Callable[[], Stamps], seconds: float) -> bool:
        if not self._settings.reloaded().capture:
            return False
        stamps = find()
        read = self._store.cursors.stamps(map(well_formed, stamps))
        changed = {p: s for p, s in stamps.items() if read.get(well_formed(p)) != _text(s)}
        if not changed or self._vault.problem():
            return False
        run = _Round(self._store, self._intake(), seconds=seconds)
        with locked(self._settings.home, "capture") as held:
            return held and not run.read(_in_order(changed))


class _Round:
    """One pass over some transcripts, by the holder of the lock.

    A `thorough` one goes back over what earlier ones left out or could not understand.
    """

    def __init__(
        self,
        store: Store,
        intake: Intake,
        *,
        seconds: float = math.inf,
        thorough: bool = False,
        named: Iterable[str] = (),
    ) -> None:
        self._store = store
        self._intake = intake
        self._deadline = time.monotonic() + seconds
        self._thorough = thorough
        self._named = set(named)
        self.tally = Tally()

    def read(self, stamps: Stamps, progress: Callable[[int, int], None] | None = None) -> bool:
        """Whether the time was enough."""
        self._intake.check_vault()
        done, total = 0, sum(found.size for found in stamps.values())
        for path, found in stamps.items():
            self.tally.transcripts += 1
            for offset in self._transcript(path, found):
                if progress:
                    progress(done + min(offset, found.size), total)
                if time.monotonic() > self._deadline:
                    return False
            done += found.size
        return True

    def _transcript(self, path: str, found: Stamp) -> Iterable[int]:
        """Yields after each commit, roughly how many bytes have been read."""
        key = well_formed(path)
        saved = self._store.cursors.get(key)
        cursor, left_out = Cursor(**saved.cursor), saved.left_out
        if self._thorough and (left_out or saved.trouble or cursor.unknown):
            cursor, left_out = Cursor(), 0
        elif saved.stamp == _text(found):
            return
        damaged, trouble = cursor.damaged, None
        committed = asdict(cursor)
        try:
            with closing(reading.batches(Path(path), cursor)) as batches:
                for batch in batches:
                    entries, refused = self._admit(batch, cursor, path)
                    left_out += refused
                    committed = asdict(cursor)
                    self._commit(key, entries, Progress(committed, left_out))
                    yield cursor.place.get("start", 0)
        except OSError as error:
            trouble = f"cannot be read ({error.strerror or error}); check the file"
        if trouble is None and cursor.lost:
            trouble = (
                f"is in no format that this version knows ({cursor.unknown + cursor.damaged:,} "
                "records not understood); if a host wrote it, get a newer version from where "
                "you got this one"
            )
        if path in self._named and found.size and cursor.agent is None and not cursor.unknown:
            # No transcript at all. The user hears of the slip now, and `doctor` need not.
            self.tally.problems.append(_problem(path, trouble or _FOREIGN))
            return
        self._commit(key, [], Progress(committed, left_out, _text(found), trouble))
        self.tally.damaged += max(cursor.damaged - damaged, 0)
        if trouble:
            self.tally.problems.append(_problem(path, trouble))
        yield found.size

    def _admit(self, batch: list[Message], cursor: Cursor, path: str) -> tuple[list[Entry], int]:
        """The entries of the new messages, and how many messages the settings keep out."""
        known = self._store.records.known(message.id for message in batch)
        agent, file, named = cursor.agent or "", Path(path), path in self._named
        entries: list[Entry] = []
        refused = 0
        for message in batch:
            if message.id in known:
                continue
            known.add(message.id)
            try:
                if self._intake.allows(message, agent, file, named=named):
                    entries += self._intake.entries(message, agent, file)
                else:
                    refused += 1
            except (InputError, OSError):  # Such as a folder name that no system allows.
                cursor.damaged += 1
        if entries:
            self._intake.check_vault()  # Had it failed meanwhile, the gate would have masked less.
        self.tally.left_out += refused
        return entries, refused

    def _commit(self, path: str, entries: list[Entry], progress: Progress) -> None:
        entries = self._store.save_captured(path, entries, progress)
        turns = sum(entry.record.kind == "turn" for entry in entries)
        self.tally.turns += turns
        self.tally.summaries += len(entries) - turns
        self.tally.redacted += sum(entry.redacted for entry in entries)


def _given(paths: Iterable[Path]) -> Stamps:
    stamps: Stamps = {}
    for path in map(Path.resolve, paths):
        if path.is_dir():
            stamps |= under(path)
        elif path.is_file() and (found := stamp(str(path))):
            stamps[str(path)] = found
        else:
            raise InputError(f"there is no file or folder {path}; give a transcript's path")
    return _in_order(stamps)


def _in_order(stamps: Stamps) -> Stamps:
    return {
        path: stamps[path] for path in sorted(stamps, key=lambda p: reading.precedence(Path(p)))
    }


def _text(found: Stamp) -> str:
    return f"{found.modified_ns} {found.size}"


def _problem(path: str, trouble: str) -> str:
    return f"the transcript {path} {trouble}, then run `memnest-mcp capture`"
