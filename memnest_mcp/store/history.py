"""What is derived from git's history: the records of commits, and the names that they removed."""

from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from ..records import Project, Shard, derived_id
from ..system.times import from_millis
from .database import AMONG, array
from .records import COMMITS
from .store import Queries

INDEXED = "commits indexed:"  # Starts the keys in `meta` that say how far each worktree was read.


class Removal(NamedTuple):
    hash: str
    at: datetime


class HistoryQueries(Queries):
    def commits(self, project: Project) -> dict[str, str]:
        """The ids of its active commit records, by hash."""
        sql = f"SELECT commits ->> 0, id {COMMITS} AND shard = ?"
        return dict(self._db.rows(sql, (Shard.of(project, captured=True),)))

    def drop_commits(self, project: Project | None) -> None:
        """Of one project, or of all. Those that the user deleted stay deleted."""
        shard = project and Shard.of(project, captured=True)
        if ids := self._db.column(f"SELECT id {COMMITS} AND shard = coalesce(?, shard)", (shard,)):
            with self._db.write():
                self._records.delete_derived(ids)
                self._db.execute("DELETE FROM meta WHERE key GLOB ?", (f"{INDEXED}*",))

    def add_removals(self, project: Project, removals: Mapping[str, Removal]) -> None:
        self._db.execute_many(
            "INSERT INTO removed_names VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO UPDATE "
            "SET hash = ?3, committed_at = ?4 WHERE ?4 > committed_at",
            ((project, derived_id(n), r.hash, r.at) for n, r in removals.items()),
        )

    def removals(self, project: Project, names: Iterable[str]) -> dict[str, Removal]:
        hashed = {derived_id(name): name for name in names}
        sql = "SELECT name, hash, committed_at FROM removed_names WHERE project = ?"
        rows = self._db.rows(f"{sql} AND name {AMONG}", (project, array(hashed)))
        return {hashed[name]: Removal(hash_, from_millis(at)) for name, hash_, at in rows}
