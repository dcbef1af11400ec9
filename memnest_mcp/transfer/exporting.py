"""Writes the store as JSON Lines: every record in every state, and never the vault."""

from collections.abc import Collection
from typing import BinaryIO

from ..errors import VaultError
from ..gate import Gate
from ..records import Project, Record
from ..redaction import mask_known
from ..store.exchange import every_record
from ..store.store import Store
from ..vault import Vault
from . import native
from .owners import portable


def export(
    store: Store,
    gate: Gate,
    vault: Vault,
    file: BinaryIO,
    scopes: Collection[Project | None] | None = None,
) -> int:
    """Write one consistent state of the store, or of some `scopes`. Returns the record count."""
    count = 0
    with store.db.read():
        try:
            secrets = vault.values()
        except VaultError:
            secrets = []
        aliases = {p: portable(store.projects.aliases(p)) for p in store.projects.all()}

        def line_of(record: Record) -> str:
            return native.dump(record, aliases[record.project] if record.project else ())

        for record in every_record(store):
            if scopes is None or record.project in scopes:
                # Text that was stored before its secret entered the vault still holds it.
                if secrets and holds(record, secrets):
                    record = gate.admit(record).record
                file.write(line_of(record).encode())
                count += 1
    return count


def holds(record: Record, secrets: list[str]) -> bool:
    return bool(mask_known(all_text(record), secrets)[1])


def all_text(record: Record) -> str:
    labels = (record.agent, record.branch, record.session, record.speaker, record.summarizes)
    parts = (record.text, *(old.text for old in record.history), *record.tags, *labels)
    return "\n".join(filter(None, parts))
