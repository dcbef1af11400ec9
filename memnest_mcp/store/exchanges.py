"""Exchanges: a request with all that was said and done until the next one in its session."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from ..records import ANSWER, PLAN, TITLE, TODOS, Record, Shard
from ..system.times import to_millis
from .database import AMONG, array
from .store import Queries

_REQUESTS = f"""
    SELECT created_at FROM records INDEXED BY records_by_session
    WHERE session = seed.session AND shard = seed.shard AND kind = 'turn'
    AND speaker IN ('user', 'teammate')
    AND NOT EXISTS (SELECT 1 FROM json_each(records.tags) WHERE value = '{ANSWER}')
"""
# The active records of the exchanges that some records, the seeds, belong to.
_MEMBERS = f"""
    WITH spans AS MATERIALIZED (
        SELECT DISTINCT session, shard,
            ({_REQUESTS} AND created_at <= seed.created_at ORDER BY created_at DESC) AS first,
            ({_REQUESTS} AND created_at > seed.created_at ORDER BY created_at) AS next
        FROM records AS seed WHERE number {AMONG} AND session IS NOT NULL AND shard % 2)
    SELECT number FROM spans CROSS JOIN records INDEXED BY records_by_session USING (session, shard)
    WHERE created_at >= coalesce(first, -1 << 62) AND created_at < coalesce(next, 1 << 62)
    AND state = 'active' ORDER BY created_at, number
"""


class Exchange(NamedTuple):
    records: list[Record]  # Oldest first.

    @property
    def request(self) -> Record | None:
        """None where the session starts with a plan, or the user has deleted the request."""
        asked = (r for r in self.records if r.speaker in ("user", "teammate"))
        return next((r for r in asked if ANSWER not in r.tags), None)

    @property
    def plan(self) -> Record | None:
        return next((r for r in reversed(self.records) if r.captured and PLAN in r.tags), None)

    @property
    def work(self) -> Record | None:
        done = (r for r in self.records if r.kind == "work")
        return next((r for r in done if not {TITLE, TODOS} & {*r.tags}), None)

    @property
    def failures(self) -> list[Record]:
        return [r for r in self.records if r.kind == "failure"]

    @property
    def outcome(self) -> Record | None:
        return next((r for r in reversed(self.records) if r.role == "outcome"), None)


class Exchanges(Queries):
    def around(self, record: Record) -> Exchange:
        """The exchange that a captured record belongs to. That of any other record is empty."""
        return Exchange(
            list(self._records.in_order(self.members([self._records.number(record.id)])))
        )

    def before(self, exchange: Exchange) -> Exchange | None:
        """The previous one in its session."""
        earlier = exchange.records and self._records.neighbors(exchange.records[0], 1)[0]
        return self.around(earlier[0]) if earlier else None

    def work_in_session(self, record: Record) -> list[Record]:
        """All the work that changed files or made commits in a record's session, oldest first."""
        return self._records.select(
            "INDEXED BY records_by_session WHERE session = ? AND shard = ? AND kind = 'work' "
            "AND state = 'active' AND (paths IS NOT NULL OR instr(text, 'Committed') = 1) "
            "ORDER BY created_at, number",
            (record.session, record.shard),
        )

    def committing(
        self, subjects: Iterable[str], shards: Iterable[Shard], until: datetime
    ) -> list[Record]:
        """The work that made commits and holds one of these subjects, newest first."""
        return self._records.select(
            f"WHERE shard {AMONG} AND state = 'active' AND created_at <= ? AND kind = 'work' "
            "AND instr(text, 'Committed') = 1 AND EXISTS (SELECT 1 FROM json_each(?) "
            "WHERE instr(text || char(10), ': ' || value || char(10))) ORDER BY created_at DESC",
            (array(shards), to_millis(until), array(subjects)),
        )

    def members(self, records: Iterable[int]) -> list[int]:
        """The numbers of all records in the exchanges that these belong to."""
        return self._db.column(_MEMBERS, (array(records),))
