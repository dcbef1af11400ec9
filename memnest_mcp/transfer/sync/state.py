"""What this machine remembers between syncs. If it is lost, every file is read again."""

import json
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import msgspec

from ...records import derived_id, new_id
from ...store.changes import Position
from ...store.store import Store
from ...system.files import write_atomically
from ..owners import machine_name
from .folder import plain_files

_FILE = "sync.json"


class SyncedFile(NamedTuple):
    """A file as it was last read or written."""

    stamp: str
    digest: str = ""  # Of its content.
    problem: str | None = None


@dataclass(slots=True)
class SyncState:
    machine: str  # The random id in the names of our files.
    home: str  # A copy of the home folder must not write the same files.
    plain_name: str | None = None  # What an earlier release called this machine in its files.
    folders: list[str] = field(default_factory=list)  # All that were used; the current one last.
    key: str = ""  # The fingerprint of the key that `files` were opened with.
    files: dict[str, SyncedFile] = field(default_factory=dict)  # By name.
    position: tuple[int, int] = (0, 0)  # How far in the change log our files are up to date.
    context: str = ""  # See `Export.context`. Empty if all our files need checking.
    synced_at: str | None = None
    failure: str | None = None
    rest_until: float = 0

    @classmethod
    def load(cls, store: Store) -> Self:
        home, saved = str(store.home.resolve()), _read(store)
        if saved.get("home") != home:
            saved = {}
        with suppress(msgspec.ValidationError):
            return msgspec.convert(saved, cls)
        # The file is missing, damaged, or an earlier release's, which has a `name` and a `folder`.
        machine, file = (store.meta.get(_meta_key(n, home)) for n in ("sync_machine", "sync_file"))
        plain = re.fullmatch(r"memnest-([a-z0-9-]+)\.jsonl", str(saved.get("name", file)))
        folders = [str(saved["folder"])] if saved.get("folder") else []
        return cls(machine or new_id(), home, plain[1] if plain else None, folders)

    def save(self, store: Store) -> None:
        """The store keeps the machine's id too, or losing this file would orphan its parts."""
        if store.meta.get(key := _meta_key("sync_machine", self.home)) != self.machine:
            store.meta.set(key, self.machine)
        if (text := json.dumps(asdict(self))) != json.dumps(_read(store)):
            write_atomically(store.home / _FILE, text.encode())

    def own_plain_files(self, folder: Path) -> list[Path]:
        return plain_files(folder, f"{self.plain_name}*") if self.plain_name else []

    def is_ahead_of(self, store: Store) -> bool:
        """Whether the store has lost changes that were synced, as by a restore."""
        return not store.changes.contains(Position(*self.position))


def _read(store: Store) -> dict[str, Any]:
    with suppress(OSError, ValueError, TypeError):
        return dict(json.loads((store.home / _FILE).read_bytes()))
    return {}


def _meta_key(name: str, home: str) -> str:
    return f"{name}:{derived_id(machine_name(), home)}"
