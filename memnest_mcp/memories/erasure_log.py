"""What was erased, kept outside the database, so that a restore knows even if that is lost.

It holds tombstones, and the sealed values of the secrets that were masked: no text.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ..records import Record
from ..store.secrets import Secret
from ..system.files import write_atomically
from ..system.times import EPOCH, from_millis, to_millis

FILE = "erased.json"


class Erased(NamedTuple):
    tombstones: dict[str, Record]
    secrets: list[Secret]


def read(home: Path) -> Erased:
    with suppress(OSError, ValueError, TypeError, KeyError):
        log = json.loads((home / FILE).read_bytes())
        return Erased(
            {row[0]: _tombstone(*row) for row in log["tombstones"]},
            [
                Secret(key, bytes.fromhex(sealed), "", EPOCH, EPOCH)
                for key, sealed in log["secrets"]
            ],
        )
    return Erased({}, [])


def extend(home: Path, tombstones: Iterable[Record], secrets: Iterable[Secret]) -> None:
    """For the holder of the erasure's lock."""
    known = read(home)
    log = {
        "tombstones": [
            (r.id, r.kind, r.supersedes, to_millis(r.created_at), to_millis(r.updated_at))
            for r in (known.tombstones | {record.id: record for record in tombstones}).values()
        ],
        "secrets": sorted({(s.key, s.sealed.hex()) for s in (*known.secrets, *secrets)}),
    }
    write_atomically(home / FILE, json.dumps(log).encode())


def _tombstone(id: str, kind: str, supersedes: str | None, created: int, purged: int) -> Record:
    at = from_millis(created)
    record = Record(id=id, text="", kind=kind, supersedes=supersedes, created_at=at, updated_at=at)
    return record.tombstone(from_millis(purged))
