"""Whole copies of the store: records, embeddings and sealed secrets, but not the vault's key."""

import shutil
import tempfile
from contextlib import closing, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError, StoreError
from ..memories import traces
from ..memories.gate import Gate
from ..memories.outdated import withhold_for_good
from ..records import Entry
from ..store import erasure_log
from ..store.erasure import Erasure
from ..store.schema import BACKUPS, SQLITE_MAGIC
from ..store.store import Store
from ..system import times
from ..system.files import private_folder, remove_drafts, replacing
from ..system.locks import locked
from ..vault import Vault

_LOCK_WAIT = 120.0  # Seconds.


class Restored(NamedTuple):
    records: int
    still_purged: int  # Records in the backup that were purged after it was made.
    previous: Path  # Where the store that it replaced is kept.
    in_place: bool  # Whether running servers have followed.


@dataclass
class Backups:
    _store: Store
    _vault: Vault

    def create(self, target: Path) -> Path:
        """Copy the store to a new file, or into a folder, while others go on writing."""
        if target.is_dir():
            target /= f"memnest-{_stamp()}.db"
        if target.exists():
            raise InputError(f"{target} exists; give a new file, or a folder")
        if not target.parent.is_dir():
            raise InputError(f"there is no folder {target.parent}; create it, or give another")
        remove_drafts(target.parent, "memnest-*.db")
        try:
            self._store.db.copy_to(target)
        except StoreError as error:
            self._store.db.check()  # Raises if the fault is the store's.
            cause = getattr(error.__cause__, "strerror", error.__cause__)
            raise InputError(f"cannot write {target} ({cause}); give another path") from None
        return target

    def restore(self, backup: Path) -> Restored:
        """Replace the store's content with the backup's. What was erased since stays so."""
        db, folder = self._store.db, private_folder(self._store.home / BACKUPS)
        previous = folder / f"before-restore-{_stamp()}.db"
        if backup.resolve() == db.path.resolve():
            raise InputError(f"{backup} is the store itself; give a file that `backup` wrote")
        busy = InputError("another process is erasing or restoring; try again in a moment")
        with locked(self._store.home, traces.LOCK, wait=_LOCK_WAIT, or_raise=busy):
            traces.remove_leftovers(self._store)
            with tempfile.TemporaryDirectory(dir=folder, prefix=traces.RESTORING) as scratch:
                staged = Store(Path(scratch))
                with closing(staged.db):
                    _stage(backup, staged)
                    sound = not db.is_damaged()
                    still_purged = self._erase_again(staged, sound)
                    records = sum(staged.records.counts().values())
                (db.overwrite if sound else db.replace_file)(staged.db.path, previous)
        return Restored(records, still_purged, previous, in_place=sound)

    def _erase_again(self, staged: Store, sound: bool) -> int:
        """Purge and mask in `staged` what the log names. Returns how many records go."""
        with nullcontext() if sound else suppress(StoreError):  # A damaged store may be readable.
            erasure_log.update(self._store.db)
        tombstones, fingerprints, sealed = erasure_log.read(self._store.home)
        secrets, erasure = self._vault.opened(sealed), Erasure(staged)
        gate = Gate(Vault(staged))  # Our own would read the live store, which may be damaged.
        revived, values = list(erasure.find(ids=tombstones)), list(secrets.values())
        revived += (derived := erasure.derived_from(tombstones))
        tombstones |= {r.id: r.tombstone(times.after(r.updated_at)) for r in derived}
        withhold_for_good(staged, gate, revived)
        masked = [gate.admit(record, values) for record in traces.leaks(staged, values)]
        with staged.db.write():
            staged.purged.insert(fingerprints)
            staged.records.put(*masked)
            staged.records.put(*map(Entry, tombstones.values()))
            for project in filter(None, {record.project for record in revived}):
                erasure.remove_if_empty(project)
            # Another machine's backup has a key of its own, and one vault cannot have two.
            if len(self._vault.opened(theirs := staged.secrets.ever())) == len(theirs):
                staged.secrets.add_retired(secrets)
            if sound and Erasure(self._store).pending_token():
                erasure.mark_pending()
        if revived or masked:
            erasure.rewrite(vacuum=True)
        return len(revived)


def _stage(backup: Path, staged: Store) -> None:
    """Copy `backup` into an empty store, and check and migrate the copy."""
    try:
        with backup.open("rb") as source:
            if source.read(len(SQLITE_MAGIC)) != SQLITE_MAGIC:
                raise InputError(f"{backup} is not a backup; for an export, use `import`")
            source.seek(0)
            with replacing(staged.db.path) as copy:
                shutil.copyfileobj(source, copy)
    except OSError as error:
        raise InputError(
            f"cannot copy {backup} ({error.strerror}); check its path and the free disk space. "
            "Nothing was changed"
        ) from None
    try:
        staged.db.check()
    except StoreError as error:
        cause = str(error).replace(str(staged.db.path), str(backup)).partition(";")[0]
        raise InputError(f"{cause}; give another backup. Nothing was changed") from None


def _stamp() -> str:
    return f"{times.now():%Y%m%d-%H%M%S-%f}"[:-3]
