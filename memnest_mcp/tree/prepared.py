"""The slow parts of a briefing, which a server or a command works out ahead of the start hook.

They are kept in the store until one of its triggers drops them, and used only while the files
that they rest on are as they were.
"""

import json
import os
import re
import time
from collections.abc import Collection
from pathlib import Path
from typing import NamedTuple

from ..learning import instructions, pitfalls
from ..projects.projects import Location
from ..records import Scopes, derived_id
from ..store.store import Store
from .reader import TreeReader

_MAX_DEAD_PATHS = 4  # `doctor` names them all.
_MISSING_FILE = r"`([^`]+)` does not exist"  # In a pitfall.


class Prepared(NamedTuple):
    pitfalls: list[str]
    dead_paths: list[str]
    parts: list[tuple[str, str, list[str], int]]
    exists: dict[str, bool]  # For each path that they name.
    sources: list[str]  # The instruction files that name the dead paths.
    made: float
    version: list[int]  # Of the store.
    older_lists: list[str] | None = None  # The ids of the older to-do lists that were open.

    def is_current(self, loaded: Collection[Path] = ()) -> bool:
        """`loaded` has further instruction files, which may have gained a dead path."""
        files = (*map(Path, self.sources), *loaded)
        try:
            edited = any(file.stat().st_mtime > self.made for file in files)
        except OSError:
            return False
        return not edited and all(os.path.lexists(path) == was for path, was in self.exists.items())


def load(store: Store, scopes: Scopes, location: Location) -> Prepared | None:
    stored = store.meta.get(_key(scopes, location))
    return Prepared(*json.loads(stored)) if stored else None


def save(store: Store, location: Location, prepared: Prepared) -> None:
    with store.db.write(durable=False):
        if version(store) == prepared.version:  # Or it may quote what has just been deleted.
            store.meta.set(_key(location.scopes, location), json.dumps(prepared))


def work_out(reader: TreeReader, location: Location) -> Prepared:
    made, top = time.time(), location.folder
    dead = instructions.dead_paths(location)[:_MAX_DEAD_PATHS]
    traps = pitfalls.lines(reader.store, reader.gate, reader.owners[0], top)
    named = [
        *(one.path for one in dead),
        *re.findall(_MISSING_FILE, "\n".join(traps)),
        *(path for _, path, _, _ in reader.parts),
    ]
    return Prepared(
        pitfalls=traps,
        dead_paths=[f"{one.sentence}." for one in dead],
        parts=reader.parts,
        exists={str(top / path): os.path.lexists(top / path) for path in named} if top else {},
        sources=[str(one.source) for one in dead],
        made=made,
        version=version(reader.store),
    )


def version(store: Store) -> list[int]:
    return [*store.changes.head(), len(store.secrets.ever())]


def _key(scopes: Scopes, here: Location) -> str:
    return "prepared:" + derived_id(str(scopes.shards), str(here.folder), here.subfolder)
