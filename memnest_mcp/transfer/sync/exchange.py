"""One round of sync: merge the files that changed, and rewrite those of ours that are behind.

Each machine keeps its whole store in the folder, in parts of consecutive records. No file has two
writers, so the sync service has no conflict to resolve. Each part can be merged by itself and any
number of times, so a folder that is half copied, or a round that is killed, only delays.

A part has the lines of an export. The first may end in a list of the fingerprints of purged texts.
"""

import hashlib
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path

from ...errors import InputError
from ...store.changes import Position
from ...store.store import Store
from ...system.files import remove_drafts, write_atomically
from .. import native
from ..drafts import Draft, Source
from ..exporting import Export
from ..importing import Import, Report
from .folder import Part, parts_in
from .keys import Keys
from .state import SyncedFile, SyncState

PART_RECORDS = 500  # Few enough for a small upload, and 100,000 records are only 200 files.


@dataclass
class FileExchange:
    store: Store
    folder: Path
    state: SyncState
    keys: Keys

    def __post_init__(self) -> None:
        state, folder, key = self.state, str(self.folder), self.keys.fingerprint
        if state.is_ahead_of(self.store) or state.folders[-1:] != [folder] or state.key != key:
            # Every file is read again, and all of ours are checked against the store.
            state.files, state.context, state.position, state.key = {}, "", (0, 0), key
            state.folders = [*(other for other in state.folders if other != folder), folder]

    def receive(self, new_import: Callable[[], Import]) -> list[Report]:
        """A report for each machine whose files changed."""
        state, parts = self.state, parts_in(self.folder)
        state.files = {n: state.files[n] for p in parts if (n := p.path.name) in state.files}
        reports = []
        for machine, changed in groupby(filter(self._has_changed, parts), lambda p: p.machine):
            if machine == state.machine:  # Not as we left them, as after a restore or a kill.
                state.context = ""
            read: dict[str, SyncedFile] = {}
            reports.append(new_import().merge(self._read(part, read) for part in changed))
            state.files |= read  # Only now, or a failed merge would not be tried again.
        return reports

    def send(self, export: Export) -> bool:
        """Returns whether any file was written."""
        state, position, context = self.state, self.store.changes.head(), export.context()
        count = self.store.records.last_number() // PART_RECORDS + 1
        parts = [Part.of(self.folder, state.machine, number) for number in range(count)]
        if state.context != context:
            behind = set(range(count))
        else:
            batch = self.store.changes.after(Position(*state.position), -1, vectors=False)
            behind = {0, *(number // PART_RECORDS for number in batch.records)} if batch else set()
        self.folder.stat()  # A drive that is not mounted must not become a plain folder.
        written = [
            self._write(part, export)
            for part in parts
            if part.number in behind or self._has_changed(part)
        ]
        remove_own_files(self.folder, state, keep=set(parts))
        if behind:
            state.position, state.context = position, context
        return any(written)

    def _has_changed(self, part: Part) -> bool:
        known = self.state.files.get(part.path.name)
        return not known or known.stamp != part.stamp

    def _read(self, part: Part, read: dict[str, SyncedFile]) -> tuple[Source, Iterator[Draft]]:
        """The file's records. `read` gets its new state, with whatever had to be skipped."""
        name, stamp = part.path.name, part.stamp

        def skip(line: int, error: Exception) -> None:
            problem = f"record {line} of {part.path} ({error}); fix or purge it on its machine"
            read[name] = read[name]._replace(problem=problem)

        def drafts() -> Iterator[Draft]:
            try:
                content = self.keys.open(part)
            except InputError as error:
                read[name] = SyncedFile(stamp, problem=str(error))
                return
            read[name] = SyncedFile(stamp, _digest(content))
            merged = {file.digest for file in self.state.files.values() if not file.problem}
            lines = [] if read[name].digest in merged else content.splitlines()
            for number, line in enumerate(lines, 1):
                try:
                    if isinstance(value := json.loads(line), list):
                        self.store.purged.insert(value, elsewhere=True)
                    else:
                        yield Draft(number, *native.load(value))
                except (InputError, ValueError) as error:
                    skip(number, error)

        return Source(str(part.path), skip=skip), drafts()

    def _write(self, part: Part, export: Export) -> bool:
        start, files = part.number * PART_RECORDS, self.state.files
        content = export.of_numbers(range(start, start + PART_RECORDS))
        if part.number == 0 and (fingerprints := self.store.purged.own()):
            content += f"{json.dumps(fingerprints)}\n".encode()
        digest = _digest(content)
        if outdated := self._has_changed(part) or files[part.path.name].digest != digest:
            write_atomically(part.path, self.keys.seal(part, content))
        files[part.path.name] = SyncedFile(part.stamp, digest)
        return outdated


def remove_own_files(folder: Path, state: SyncState, keep: set[Part]) -> None:
    """Delete this machine's parts, drafts, conflicted copies and plain files, except `keep`."""
    paths = [p.path for p in parts_in(folder) if p.machine == state.machine and p not in keep]
    for used in {folder, *map(Path, state.folders)}:
        paths += state.own_plain_files(used)
        remove_drafts(used, f"memnest*-{state.plain_name}.jsonl")
    remove_drafts(folder, f"memnest3-{state.machine}-*")
    for path in paths:
        path.unlink(missing_ok=True)
        state.files.pop(path.name, None)


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
