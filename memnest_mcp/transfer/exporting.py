"""Writes the store as JSON Lines: every record in every state, and never the vault."""

from collections.abc import Collection
from typing import BinaryIO

from ..memories.gate import Gate
from ..memories.traces import holds_secret
from ..records import Project
from ..store.store import Store
from ..vault import Vault
from . import native
from .owners import portable


def export(
    store: Store, gate: Gate, vault: Vault, file: BinaryIO, projects: Collection[Project] | None
) -> int:
    """Write one consistent state of the store, or of some `projects`. Returns the record count."""
    count = 0
    with store.db.read():
        secrets = vault.known()
        aliases = {p: portable(store.projects.aliases(p)) for p in store.projects.all()}
        for record in store.records.every():
            if projects is None or record.project in projects:
                # Text that was stored before its secret entered the vault still holds it.
                if secrets and holds_secret(record, secrets):
                    record = gate.admit(record).record
                line = native.dump(record, aliases[record.project] if record.project else ())
                file.write(line.encode())
                count += 1
    return count
