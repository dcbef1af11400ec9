"""The slow parts of a briefing, which a server or a command works out ahead of the start hook.

They are kept in the store until one of its triggers drops them, and used only while the files
that they rest on are as they were.
"""

import json
import os
import re
from pathlib import Path
from typing import NamedTuple

from ..learning import instructions, pitfalls
from ..projects.projects import Location
from ..records import Scopes, derived_id
from ..sessions import todos
from ..store.store import Store
from .reader import TreeReader

_MAX_DEAD_PATHS = 4  # `doctor` names them all.
_MISSING_FILE = r"`([^`]+)` does not exist"  # In a pitfall.


class Prepared(NamedTuple):
    pitfalls: list[str]
    dead_paths: list[str]
    parts: list[tuple[str, str, list[str], int]]
    exists: dict[str, bool]  # For each path that they name, from the top of the checkout.
    version: list[int]  # Of the store.


def get(reader: TreeReader, scopes: Scopes, location: Location) -> Prepared:
    """As prepared for this checkout or another of the project, or else worked out now."""
    stored = (_load(reader.store, key, location.folder) for key in _keys(scopes, location))
    return next(filter(None, stored), None) or _work_out(reader, location)


def closed_lists(reader: TreeReader) -> set[str]:
    """The ids of the older to-do lists that git had closed. They quote nothing, so they stay."""
    return set((reader.store.meta.get(_lists_key(reader)) or "").split())


def renewed(reader: TreeReader, location: Location) -> tuple[list[int], dict[str, str]]:
    """The store's version, and what to save for it by key. Nothing if all is current."""
    keys = _keys(location.scopes, location)
    stored = _load(reader.store, keys[0], location.folder)
    if stored and stored.version == _version(reader.store):
        return stored.version, {}
    found, closed = _work_out(reader, location), " ".join(todos.closed_lists(reader))
    return found.version, dict.fromkeys(keys, json.dumps(found)) | {_lists_key(reader): closed}


def save(store: Store, version: list[int], values: dict[str, str]) -> None:
    with store.db.write(durable=False):
        if _version(store) == version:  # Or they may quote what has just been deleted.
            for key, value in values.items():
                store.meta.set(key, value)


def _load(store: Store, key: str, top: Path | None) -> Prepared | None:
    found = Prepared(*json.loads(stored)) if (stored := store.meta.get(key)) else None
    return found if found and found.exists == _exist(top, [*found.exists]) else None


def _work_out(reader: TreeReader, location: Location) -> Prepared:
    dead = instructions.dead_paths(location)[:_MAX_DEAD_PATHS]
    traps = pitfalls.lines(reader.store, reader.gate, reader.owners[0], location.folder)
    named = [
        *(one.path for one in dead),
        *re.findall(_MISSING_FILE, "\n".join(traps)),
        *(path for _, path, _, _ in reader.parts),
    ]
    exists, version = _exist(location.folder, named), _version(reader.store)
    return Prepared(traps, [f"{one.sentence}." for one in dead], reader.parts, exists, version)


def _exist(top: Path | None, paths: list[str]) -> dict[str, bool]:
    return {path: os.path.lexists(top / path) for path in paths} if top else {}


def _version(store: Store) -> list[int]:
    return [*store.changes.head(), len(store.secrets.ever())]


def _keys(scopes: Scopes, here: Location) -> list[str]:
    """For this checkout, and for any that has the same instruction files."""
    shared = "prepared:" + derived_id(str(scopes.shards), instructions.fingerprint(here))
    return [f"{shared}:{derived_id(str(here.folder))}", shared]


def _lists_key(reader: TreeReader) -> str:
    return f"closed lists:{reader.scopes}"
