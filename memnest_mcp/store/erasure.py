"""Finding what is to be purged, and leaving no trace of it in the database's files."""

import time
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import apsw

from ..records import LABELS, LISTS, Project, Record, new_id
from ..redaction import MASK
from .database import AMONG, array, connected
from .learning import Sources
from .store import Queries

_PENDING = "erasure_owed"  # The name that released stores have.


class Erasure(Queries):
    def find(
        self,
        *,
        ids: Iterable[str] | None = None,
        session: str | None = None,
        project: Project | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        trashed_before: datetime | None = None,
        containing: str | None = None,
    ) -> Iterator[Record]:
        """The records that meet every given condition, tombstones and the team's aside."""
        conditions = {
            f"id {AMONG}": None if ids is None else array(ids),
            "session = ?": session,
            "project = ?": project,
            "created_at >= ?": since,
            "created_at <= ?": until,
            "state = 'trashed' AND updated_at < ?": trashed_before,
            f"instr(concat(text, history, extra, {', '.join(LISTS + LABELS)}), ?)": containing,
        }
        given = {sql: value for sql, value in conditions.items() if value is not None}
        where = " AND ".join(["state != 'purged' AND worktree IS NULL", *given])
        numbers = self._db.column(f"SELECT number FROM records WHERE {where}", [*given.values()])
        yield from self._records.in_order(sorted(numbers))

    def derived_from(self, ids: Iterable[str]) -> list[Record]:
        """The summaries, lessons and twins that go with these records, or with purged ones."""
        given, going = set(ids), set[str]()
        finders = self.summaries_of, self._twins_of, Sources(self._store).resting_on
        while more := {id_ for find in finders for id_ in find(given | going)} - given - going:
            going |= more
        return list(self.find(ids=going))

    def summaries_of(self, ids: Iterable[str]) -> list[str]:
        """The ids of agents' summaries that were written from these records, or a purged one."""
        return self._db.column(
            "SELECT DISTINCT written.id FROM tree_sources "
            "CROSS JOIN records AS written ON written.number = summary "
            "JOIN records AS source ON source.number = record WHERE written.state != 'purged' "
            f"AND (source.id {AMONG} OR source.state = 'purged' AND source.changed IS NULL)",
            (array(ids),),
        )

    def _twins_of(self, ids: Iterable[str]) -> list[str]:
        """The ids of memories that were folded into these, and have one of their texts."""
        return self._db.column(
            "SELECT twin.id FROM records AS twin, records AS kept "
            f"WHERE kept.id {AMONG} AND twin.merged_into = kept.id AND twin.state = 'superseded' "
            "AND twin.text IN (SELECT kept.text UNION SELECT atom FROM json_tree(kept.history))",
            (array(ids),),
        )

    def remove_if_empty(self, project: Project) -> None:
        """Delete a project that has no records left, since its name and paths are text too."""
        with self._db.write():
            if not self._records.in_project(project, 1):
                self._store.projects.remove(project)

    def mark_pending(self) -> None:
        """Call in the transaction that removes text, so that a crash cannot skip the rest."""
        self._store.meta.set(_PENDING, new_id())

    def pending_token(self) -> str | None:
        return self._store.meta.get(_PENDING)

    def mark_finished(self, token: str) -> None:
        """Mark the erasure as done, unless more text was removed since `token` was read."""
        self._db.execute("DELETE FROM meta WHERE key = ? AND value = ?", (_PENDING, token))

    def rewrite(self, *, vacuum: bool) -> None:
        """Rewrite the database without what was removed from it. Writers wait meanwhile."""
        with self._db.write():
            # A summary's node may be a topic, which is named with the records' own words.
            self._db.execute(
                "DELETE FROM tree_summaries "
                "WHERE (SELECT state FROM records WHERE number = record) = 'purged'"
            )
            # FTS5 keeps a deleted row's terms until their segments are merged.
            self._db.execute("INSERT INTO postings (postings) VALUES ('optimize')")
        if vacuum:
            # Our connections zero what they free, but another program's may not have.
            self._db.rows("PRAGMA temp_store = file; VACUUM; PRAGMA temp_store = memory")

    def has_leftovers_in(self, copy: Path) -> bool:
        """Whether a copy of the store has text that was purged or masked since, or may have."""
        sql = "SELECT id, text FROM records WHERE state = 'purged' OR instr(text, ?)"
        now: dict[object, str] = dict(self._db.rows(sql, (MASK,)))
        try:
            with connected(copy, apsw.SQLITE_OPEN_READONLY) as connection:
                sql = f"SELECT id, text FROM records WHERE state != 'purged' AND id {AMONG}"
                then = connection.execute(sql, (array(now),)).fetchall()
        except apsw.Error:
            return True
        return any(not now[key] or now[key].count(MASK) > str(old).count(MASK) for key, old in then)

    def empty_log(self, wait: float) -> bool:
        """Whether the write-ahead log could be emptied. A reader in mid-transaction prevents it."""
        deadline = time.monotonic() + wait
        # A connection of its own, which never waits: a waiting checkpoint shuts out all writers.
        with connected(self._db.path) as db:
            while time.monotonic() < deadline:
                with suppress(apsw.Error):
                    if not db.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()[0][0]:
                        return True
                time.sleep(0.02)
        return False
