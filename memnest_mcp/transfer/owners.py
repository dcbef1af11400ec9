"""Matching the projects in a file with this store's, and naming ours for other machines."""

import os
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..memories.lifecycle import Memories
from ..projects.projects import Projects
from ..records import MAX_LABEL_LENGTH, Alias, Project, derived_id, well_formed
from ..redaction import redact
from ..store.store import Store
from ..system import git
from .drafts import Owner


def machine_name() -> str:
    return platform.node().partition(".")[0].lower()


def portable(aliases: Iterable[Alias]) -> list[Alias]:
    """The aliases to export. A path says nothing about the same path on another machine.

    So a repository travels without its paths, and a plain folder's are marked with the machine.
    """
    aliases = list(aliases)
    shared = {alias for alias in aliases if alias.kind in ("id", "origin", "root")}
    if all(alias.kind == "id" for alias in shared):
        shared |= {alias for alias in aliases if alias.kind == "elsewhere"}
        shared |= {
            Alias("elsewhere", machine_prefix() + path) for kind, path in aliases if kind == "path"
        }
    return sorted(shared)


class Destination(NamedTuple):
    project: Project | None  # Numbered 0 if it has yet to be created.
    key: str  # Goes into the ids of records that bring none, so it is the same on every import.


class Owners:
    def __init__(self, store: Store, projects: Projects, memories: Memories) -> None:
        self._store = store
        self._table = store.projects
        self._projects = projects
        self._memories = memories
        self._claimed: set[Project] = set()  # Those that this import has matched by aliases.

    def here(self) -> Owner:
        if folder := self._projects.resolve().folder:
            return Owner(str(folder))
        raise InputError("this folder is not a project; give --project NAME, or --scope user")

    def default(self, project: str | None, scope: str | None) -> Owner | None:
        """Who gets the records that name no owner, by the options of `import`."""
        if project and scope == "user":
            raise InputError("the user scope has no project; give --project or --scope user")
        if scope == "project" and not project:
            return self.here()
        return Owner(project) if project or scope else None

    def plan(self, owner: Owner) -> Destination:
        """Where records would go. Creates nothing, and raises InputError if that is unclear."""
        if owner.project is None:
            return Destination(None, "")
        if folder := _folder(owner):
            location = self._projects.resolve(str(folder))
            if not location.name:
                raise self._projects.no_project_error()
            repository = git.find(location.folder or folder)
            key = (repository and repository.origin()) or str(location.folder)
            return Destination(location.project or Project(0, location.name), key)
        name = _name(owner)
        return Destination(next(iter(self._matches(owner)), Project(0, name)), name)

    def find_or_create(self, owners: Iterable[Owner]) -> dict[Owner, Project | None]:
        """Create the projects that are new, and give the others their new aliases."""
        # Those that an id identifies go first, so that no guess takes their project.
        ordered = sorted(owners, key=lambda o: not self._having(_local(o), "id"))
        found = {owner: self._find_or_create(owner) for owner in ordered}
        gone = set(found.values()) - {None, *self._table.all()}
        return {o: self._find_or_create(o) if p in gone else p for o, p in found.items()}

    def _find_or_create(self, owner: Owner) -> Project | None:
        if owner.project is None:
            return None
        if folder := _folder(owner):
            return self._projects.resolve(str(folder), create=True).project
        aliases = _local(owner)
        with self._store.db.write():
            project, *same = self._matches(owner) or [self._table.create(_name(owner), aliases)]
        for other in same:  # The other machine has merged them.
            self._memories.merge_projects(other, project)
        if new := set(aliases) - set(self._table.aliases(project)):
            self._table.add_aliases(project, new)
        if aliases:
            self._claimed.add(project)
        return project

    def _matches(self, owner: Owner) -> list[Project]:
        """The project that `owner` means, followed by any that its aliases show to be the same."""
        if not (aliases := _local(owner)):
            return list(filter(None, [self._projects.named(_name(owner))]))
        if certain := self._having(aliases, "id") + self._having(aliases, "origin"):
            certain.sort(key=lambda project: project.name != owner.project)
            known = set(self._table.aliases(certain[0]))
            has_new = any(alias not in known for alias in aliases if alias.kind in ("id", "origin"))
            return list(dict.fromkeys(certain)) if has_new else certain[:1]
        kinds = {alias.kind for alias in aliases}
        named = self._table.named(_name(owner))
        # The same first commit is a match unless the remotes differ. The same name is a match
        # only if one of the two projects has no other alias.
        same_root = self._having(aliases, "root")
        likely = [p for p in same_root if "origin" not in self._table.alias_kinds(p)]
        likely += same_root if len(same_root) == 1 and "origin" not in kinds else []
        likely += self._having(aliases, "path")
        likely += [p for p in named if self._table.alias_kinds(p) == {"id"}]
        likely += named if len(named) == 1 and kinds == {"id"} else []
        return [project for project in likely if project not in self._claimed][:1]

    def _having(self, aliases: list[Alias], kind: str) -> list[Project]:
        return [p for alias in aliases if alias.kind == kind for p in self._table.having(alias)]


def machine_prefix() -> str:
    """Marks a path as this machine's."""
    return derived_id("machine", machine_name())[:8] + ":"


def _local(owner: Owner) -> list[Alias]:
    """The reverse of `portable`."""
    aliases, here = [], machine_prefix()
    for kind, value in owner.aliases:
        value = well_formed(value)
        if kind == "elsewhere" and value.startswith(here):
            aliases.append(Alias("path", value.removeprefix(here)))
        elif kind == "origin" and ("://" in value or "@" in value):  # Typed with its credentials.
            aliases.append(Alias(kind, git.normalize_url(value) or redact(value)[0]))
        else:
            aliases.append(Alias(kind, value))
    return aliases


def _folder(owner: Owner) -> Path | None:
    path = Path(os.path.expanduser(owner.project or ""))
    return path if path.is_absolute() and not owner.aliases else None


def _name(owner: Owner) -> str:
    if len(owner.project or "") > MAX_LABEL_LENGTH:
        raise InputError(f"project is over {MAX_LABEL_LENGTH} characters; shorten it")
    return redact(well_formed(owner.project or ""))[0]
