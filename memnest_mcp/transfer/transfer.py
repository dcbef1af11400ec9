"""What front ends call to move memory in and out of the store."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import BinaryIO

from ..memories.erasing import Eraser
from ..memories.gate import Gate
from ..memories.lifecycle import Memories
from ..projects import Projects
from ..records import Project, Record
from ..settings import Settings
from ..store import exports
from ..store.store import Store
from ..vault import Vault
from .backups import Backups
from .drafts import Owner, Source
from .exporting import export
from .importing import Import, Progress, Report
from .owners import Owners
from .sync import Sync


class Transfer:
    def __init__(
        self,
        store: Store,
        settings: Settings,
        gate: Gate,
        vault: Vault,
        projects: Projects,
        memories: Memories,
        *,
        erase_indexes: Callable[[], list[str]],
        before_purge: Callable[[Sequence[Record]], object],
    ) -> None:
        self._store = store
        self._gate = gate
        self._vault = vault
        self._projects = projects
        self._memories = memories
        self._before_purge = before_purge
        self.sync = Sync(store, settings, lambda path: self.import_files([path]), self.export)
        self.eraser = Eraser(store, gate, vault, self.sync, erase_indexes, before_purge)
        self.backups = Backups(store, gate, vault)

    def import_files(
        self,
        paths: Sequence[Path],
        default: Owner | None = None,
        *,
        encoding: str | None = None,
        dry_run: bool = False,
        progress: Progress = lambda *_: None,
        preview: Callable[[Record], object] = lambda _: None,
    ) -> Report:
        """Merge files and folders into the store. If one is broken, nothing is written.

        Text that a tombstone removes is out of reach at once; `eraser.finish` then erases it.
        """
        from .reading import files_at, read  # The Markdown parser is slow to import.

        files = files_at(paths)
        others, sources = set(files), [Source(str(path)) for path in files]
        drafts = ((s, read(p, s, encoding, others)) for p, s in zip(files, sources, strict=True))
        owners = Owners(self._store, self._projects, self._memories)
        job = Import(self._store, self._gate, owners, self._before_purge, progress)
        return job.run(drafts, default, dry_run=dry_run, preview=preview)

    def export(self, file: BinaryIO, scopes: Collection[Project | None] | None = None) -> int:
        return export(self._store, self._gate, self._vault, file, scopes)

    def conflicts(self) -> list[list[str]]:
        return exports.conflicts(self._store)

    def maintain(self) -> bool:
        """A running server's chore: syncs, empties old trash, and finishes an erasure."""
        self.sync.maintain()
        self.eraser.maintain()
        return False
