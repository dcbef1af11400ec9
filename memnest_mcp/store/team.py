"""The team's files as they were last read, and the records that came from them."""

from collections.abc import Iterable
from typing import NamedTuple

from ..records import Project
from .database import AMONG, Table, array
from .records import Records


class TeamFile(NamedTuple):
    id: str  # Of its record, whether or not it gave one.
    top: str  # Of the worktree.
    name: str  # Relative to the team's folder, with "/".
    project: int
    stamp: str  # Differs whenever the file would be read differently.
    problem: str | None = None  # Why it was skipped.


class TeamFiles(Table):
    def in_worktree(self, top: str) -> list[TeamFile]:
        return self._select("WHERE top = ? ORDER BY name", top)

    def get(self, record_id: str) -> TeamFile | None:
        return next(iter(self._select("WHERE id = ?", record_id)), None)

    def tops(self) -> list[str]:
        return self._db.column("SELECT DISTINCT top FROM team_files")

    def put(self, files: Iterable[TeamFile]) -> None:
        self._db.execute_many("REPLACE INTO team_files VALUES (?, ?, ?, ?, ?, ?)", files)

    def drop_all(self, project: Project | None = None) -> None:
        """Of one project, or of every one. Where team memory is on, the next use reads them."""
        with self._db.write():
            files = self._select("WHERE project = coalesce(?, project)", project)
            self.drop(file.id for file in files)

    def drop(self, ids: Iterable[str]) -> None:
        """Forget these files and their records, leaving no tombstone. Call it within a write."""
        ids = list(ids)
        Records(self._db).delete_derived(ids)
        self._db.execute(f"DELETE FROM team_files WHERE id {AMONG}", (array(ids),))

    def _select(self, clauses: str, parameter: object) -> list[TeamFile]:
        rows = self._db.rows(f"SELECT * FROM team_files {clauses}", (parameter,))
        return list(map(TeamFile._make, rows))
