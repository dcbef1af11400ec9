"""The corrections that users have spoken, and which of them a briefing has offered for saving."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..records import Shard
from .database import AMONG, array
from .store import Queries


class Said(NamedTuple):
    record: int
    session: str
    offered: bool
    terms: frozenset[str]


class Offers(Queries):
    def corrections(self, shards: Sequence[Shard], limit: int) -> list[Said]:
        """The latest first."""
        rows = self._db.rows(
            "SELECT number, session, number IN offered, value "
            "FROM lookups CROSS JOIN records ON number = record "
            f"WHERE lookups.kind = 'correction' AND +shard {AMONG} AND session IS NOT NULL "
            "ORDER BY created_at DESC LIMIT ?",
            (array(shards), limit),
        )
        return [Said(n, session, done, frozenset(key.split())) for n, session, done, key in rows]

    def add(self, records: Iterable[int]) -> None:
        with self._db.write(durable=False):
            sql = "INSERT OR IGNORE INTO offered SELECT value FROM json_each(?)"
            self._db.execute(sql, (array(records),))
