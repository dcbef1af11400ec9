"""The turns that wait for a review, the batches that agents have, and what lessons rest on."""

from collections.abc import Iterable, Sequence
from datetime import timedelta

from ..records import AUTOMATED, REWOUND, Record, Shard, new_id
from ..system.times import now
from .database import AMONG, array
from .store import Queries

_LEASE = timedelta(minutes=15)  # For so long a batch goes to no second agent.
_KEPT = timedelta(days=7)  # For so long it can be answered.
# A turn without an agent was read from a file, which anyone may have written.
_UNREVIEWED = (
    f"FROM records INDEXED BY records_unreviewed WHERE shard {AMONG} AND speaker = 'user' "
    "AND state = 'active' AND NOT reviewed AND kind = 'turn' AND agent IS NOT NULL AND NOT EXISTS "
    f"(SELECT 1 FROM json_each(tags) WHERE value IN ('{AUTOMATED}', '{REWOUND}'))"
)
# A source that is not stored counts as present: sync may bring it later.
_NO_SOURCE = (
    "NOT EXISTS (SELECT 1 FROM json_each(records.sources) AS cited "
    "LEFT JOIN records AS source ON source.id = cited.value WHERE source.id IS NULL OR {})"
)
_ORPHANED = _NO_SOURCE.format(
    "source.state = 'active' OR source.state = 'superseded' AND source.shard % 2 = 0"
)
_LESSONS = "INDEXED BY records_with_sources WHERE sources IS NOT NULL"
# A lesson that the user has made a guard stays, or an agent could lift it by deleting a turn.
_DEPENDENT = f"SELECT id FROM records {_LESSONS} AND guard IS NULL"


class Reviews(Queries):
    def waiting(self, shards: Sequence[Shard]) -> list[tuple[int, bool]]:
        """The number of each unreviewed turn, and whether an agent is reviewing it.

        They come session by session, oldest first, and those under review come last.
        """
        return self._db.rows(
            "SELECT number, out IS NOT NULL FROM (SELECT number, session, created_at, "
            "(SELECT max(given_at) FROM batches WHERE record = number AND given_at > ?) AS out, "
            f"min(created_at) OVER (PARTITION BY session) AS started {_UNREVIEWED}) "
            "ORDER BY out, started, session, created_at, number",
            (now() - _LEASE, array(shards)),
        )

    def count(self, shards: Sequence[Shard]) -> int:
        return int(self._db.value(f"SELECT count(*) {_UNREVIEWED}", (array(shards),)))

    def is_attended(self, session: str) -> bool:
        """Whether the session is captured, and no part of it was run by a program."""
        sql = (
            f"SELECT min(instr(coalesce(tags, ''), '\"{AUTOMATED}\"') = 0) FROM records "
            "INDEXED BY records_by_session WHERE session = ? AND state = 'active'"
        )
        return bool(self._db.value(sql, (session,)))

    def lease(self, numbers: Iterable[int]) -> str:
        """Note that an agent is reviewing these turns, and return their batch's token."""
        token, at = new_id()[:8], now()
        self._db.execute("DELETE FROM batches WHERE given_at < ?", (at - _KEPT,))
        sql = "INSERT INTO batches SELECT value, ?, ? FROM json_each(?)"
        self._db.execute(sql, (token, at, array(numbers)))
        return token

    def batch(self, token: str) -> list[int]:
        return self._db.column("SELECT record FROM batches WHERE token = ?", (token,))

    def close(self, token: str) -> None:
        """Mark its turns as reviewed. That is no edit, but the change log takes it to sync."""
        sql = f"UPDATE records SET reviewed = 1 WHERE number {AMONG} AND state != 'purged'"
        numbers = self.batch(token)
        self._db.execute(sql, (array(numbers),))
        self._store.changes.append(numbers)
        self._db.execute("DELETE FROM batches WHERE token = ?", (token,))


class Sources(Queries):
    def orphans(self) -> set[str]:
        """The ids of the lessons whose every source was deleted or taken back."""
        return set(self._db.column(f"{_DEPENDENT} AND {_ORPHANED}"))

    def withdrawn(self, shards: Sequence[Shard] | None = None) -> list[Record]:
        """The lessons that are out of use, though nothing has replaced them."""
        found = self._records.select(f"{_LESSONS} AND state = 'superseded'")
        in_view = (one for one in found if shards is None or one.shard in shards)
        return [one for one in in_view if not self._records.successors(one.id)]

    def resting_on(self, ids: Iterable[str]) -> list[str]:
        """The ids of the lessons that will have no source once these records are purged."""
        unpurged = _NO_SOURCE.format(f"source.state != 'purged' AND source.id NOT {AMONG}")
        return self._db.column(f"{_DEPENDENT} AND {unpurged}", (array(ids),))

    def sessions(self, restatements: Iterable[Record]) -> int:
        """In how many a rule was said. Each memory that was saved outright counts as one."""
        ids = array(id_ for one in restatements for id_ in one.sources or [one.id])
        sql = "SELECT count(DISTINCT iif(kind = 'turn', session, id)) FROM records"
        return int(self._db.value(f"{sql} WHERE id {AMONG} AND state = 'active'", (ids,))) or 1
