"""The tree's episodes, and the summaries that agents wrote for its nodes."""

import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..records import Record
from .changes import Position
from .database import AMONG, array
from .store import Queries
from .timeline import Header

ScopeNumbers = Sequence[int]  # Projects' numbers, and 0 for the user.

_PROGRESS = "tree"
_EPISODE = "SELECT number, scope, session, ended, fingerprint, topic"


class Episode(NamedTuple):
    number: int
    scope: int
    session: str | None
    ended: int
    fingerprint: int  # A hash of its first record's id, which gives a fixed, arbitrary order.
    topic: int | None


class Episodes(Queries):
    @property
    def position(self) -> Position:
        """How far along the change log the episodes are."""
        return Position(*self._progress()[1:])

    @property
    def up_to_date(self) -> bool:
        """Whether the whole tree, topics included, is up to date."""
        up_to_date, *position = self._progress()
        return bool(up_to_date) and Position(*position) == self._store.changes.head()

    def advance(self, position: Position, *, up_to_date: bool) -> None:
        with self._db.write(durable=False):
            self._store.meta.set(_PROGRESS, json.dumps([up_to_date, *position]))

    def clear(self) -> None:
        """Drop all that a refresh can make again."""
        with self._db.write():
            for table in ("members", "episodes", "spaces"):
                self._db.execute(f"DELETE FROM tree_{table}")
            self._db.execute("UPDATE tree_topics SET stale = 1")
            self.advance(Position(), up_to_date=False)

    def replace(self, records: Iterable[int], episodes: Iterable[Sequence[Header]]) -> None:
        """Put these episodes in place of those that contain any of the records."""
        old = f"number IN (SELECT episode FROM tree_members WHERE record {AMONG})"
        numbers = array(records)
        with self._db.write(durable=False):
            self.mark_topics_stale(old, numbers)
            self._db.execute(f"DELETE FROM tree_episodes WHERE {old}", (numbers,))
            for members in episodes:
                self._insert(members)

    def containing(self, records: Iterable[int]) -> dict[int, Episode]:
        """By the numbers of the records."""
        rows = self._db.rows(
            f"{_EPISODE}, record FROM tree_members JOIN tree_episodes ON number = episode "
            f"WHERE record {AMONG}",
            (array(records),),
        )
        return {row[-1]: Episode._make(row[:-1]) for row in rows}

    def members(self, episodes: Iterable[int]) -> list[int]:
        """Their active records, oldest first."""
        return self._db.column(
            "SELECT record FROM tree_members "
            "CROSS JOIN tree_episodes ON tree_episodes.number = episode "
            f"CROSS JOIN records ON records.number = record WHERE episode {AMONG} "
            "AND state = 'active' AND shard / 2 = scope ORDER BY created_at, record",
            (array(episodes),),
        )

    def select(self, clauses: str, *parameters: object) -> list[Episode]:
        """For the store's other modules: `clauses` follow `FROM tree_episodes`."""
        rows = self._db.rows(f"{_EPISODE} FROM tree_episodes {clauses}", parameters)
        return list(map(Episode._make, rows))

    def mark_topics_stale(self, condition: str, parameter: object) -> None:
        """For the store's other modules: the topics of the episodes that meet `condition`."""
        topics = f"SELECT topic FROM tree_episodes WHERE {condition}"
        sql = f"UPDATE tree_topics SET stale = 1 WHERE number IN ({topics})"
        self._db.execute(sql, (parameter,))

    def _progress(self) -> list[int]:
        return list(json.loads(self._store.meta.get(_PROGRESS) or "[true]"))

    def _insert(self, members: Sequence[Header]) -> None:
        first, last = members[0], members[-1]
        session = first.session if first.captured else None
        number = self._db.value(
            "INSERT INTO tree_episodes (scope, session, started, ended, fingerprint) "
            "VALUES (?, ?, ?, ?, ?) RETURNING number",
            (first.scope, session, first.created, last.created, zlib.crc32(first.id.encode())),
        )
        rows = ((member.number, number) for member in members)
        self._db.execute_many("INSERT OR REPLACE INTO tree_members VALUES (?, ?)", rows)


class Summaries(Queries):
    def attach(self, record: int, node: str, sources: Sequence[int]) -> None:
        with self._db.write():
            self._db.execute(
                "INSERT OR REPLACE INTO tree_summaries (record, node, sources) VALUES (?, ?, ?)",
                (record, node, len(sources)),
            )
            self._db.execute(
                "INSERT OR IGNORE INTO tree_sources SELECT value, ? FROM json_each(?)",
                (record, array(sources)),
            )

    def current(self, scope: int, node: str) -> tuple[Record, int] | None:
        """The newest summary of a node that still holds, and how many sources it had."""
        rows = self._db.rows(
            "SELECT record, tree_summaries.sources FROM tree_summaries "
            "CROSS JOIN records ON number = record "
            "WHERE node = ? AND standing = 'current' AND state = 'active' AND shard / 2 = ? "
            "ORDER BY created_at DESC, number DESC LIMIT 1",
            (node, scope),
        )
        return next(((self._records.by_number([n])[n], sources) for n, sources in rows), None)

    def naming(self, scopes: ScopeNumbers) -> list[tuple[str, Record]]:
        """Those that start with a heading, each after its node. Oldest first."""
        rows = self._db.rows(
            "SELECT node, record FROM tree_summaries CROSS JOIN records ON number = record "
            f"WHERE standing != 'doomed' AND state = 'active' AND shard / 2 {AMONG} "
            "AND text LIKE '# %' ORDER BY created_at",
            (array(scopes),),
        )
        return [(node, self._records.by_number([number])[number]) for node, number in rows]

    def unattached(self) -> list[Record]:
        """Those that came by import."""
        return self._records.select(
            "INDEXED BY records_summarizing WHERE summarizes IS NOT NULL AND state = 'active' "
            "AND number NOT IN (SELECT record FROM tree_summaries)"
        )

    def to_trash(self) -> list[Record]:
        marked = "SELECT record FROM tree_summaries WHERE standing = 'doomed'"
        return self._records.select(f"WHERE number IN ({marked})")

    def mark_withdrawn(self, record_id: str) -> None:
        """Note that a summary has been put in the trash, so that the user may restore it."""
        sql = "UPDATE tree_summaries SET standing = 'withdrawn' WHERE record = ?"
        self._db.execute(sql, (self._records.number(record_id),))
