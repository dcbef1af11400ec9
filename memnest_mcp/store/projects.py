"""Projects and the aliases that they are recognized by."""

from collections.abc import Iterable

from ..records import Alias, Project, new_id
from .database import Table
from .team import TeamFiles


class ProjectTable(Table):
    def all(self) -> list[Project]:
        return self._select("")

    def named(self, name: str) -> list[Project]:
        """The projects of exactly this name, or else those that differ in letter case."""
        exact = self._select("WHERE name = ?", name)
        return exact or self._select("WHERE name = ? COLLATE NOCASE", name)

    def having(self, alias: Alias) -> list[Project]:
        return self._select(
            "WHERE number IN (SELECT project FROM aliases WHERE kind = ? AND value = ?)", *alias
        )

    def aliases(self, project: Project) -> list[Alias]:
        sql = "SELECT kind, value FROM aliases WHERE project = ? ORDER BY kind, value"
        return [Alias(*row) for row in self._db.rows(sql, (project,))]

    def ids(self, project: Project) -> list[str]:
        """Unlike its name and number, these last. A merge or a sync adds the other project's."""
        return [value for kind, value in self.aliases(project) if kind == "id"]

    def alias_kinds(self, project: Project) -> set[str]:
        return {alias.kind for alias in self.aliases(project)}

    def create(self, name: str, aliases: Iterable[Alias] = ()) -> Project:
        """Add a project. It gets an `id` alias unless it brings one from another store."""
        aliases = list(aliases)
        if all(alias.kind != "id" for alias in aliases):
            aliases.append(Alias("id", new_id()))
        with self._db.write():
            sql = "INSERT INTO projects (name) VALUES (?) RETURNING number"
            project = Project(self._db.value(sql, (name,)), name)
            self.add_aliases(project, aliases)
        return project

    def add_aliases(
        self, project: Project, aliases: Iterable[Alias], *, sole: bool = False
    ) -> None:
        """With `sole`, other projects lose these aliases."""
        sql = "INSERT OR IGNORE INTO aliases VALUES (?, ?, ?)"
        with self._db.write():
            for alias in aliases:
                if sole:
                    self.remove_alias(alias)
                self._db.execute(sql, (*alias, project))

    def remove_alias(self, alias: Alias) -> None:
        self._db.execute("DELETE FROM aliases WHERE kind = ? AND value = ?", alias)

    def rename(self, project: Project, name: str) -> Project:
        self._db.execute("UPDATE projects SET name = ? WHERE number = ?", (name, project))
        return Project(project.number, name)

    def remove(self, project: Project) -> None:
        """Remove a project that none of the user's records belongs to."""
        with self._db.write():
            TeamFiles(self._db).drop_all(project)
            self._db.execute("DELETE FROM projects WHERE number = ?", (project,))

    def _select(self, condition: str, *parameters: object) -> list[Project]:
        sql = f"SELECT number, name FROM projects {condition} ORDER BY number"
        return [Project(*row) for row in self._db.rows(sql, parameters)]
