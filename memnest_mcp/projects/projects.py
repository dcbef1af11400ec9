"""Which project a folder or a name means."""

import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import InputError, StoreError, check_choice
from ..hosts.registry import PROJECT_VARIABLES
from ..records import (
    MAX_LABEL_LENGTH,
    SCOPES,
    SOURCES,
    WRITE_SCOPES,
    Alias,
    Project,
    Scopes,
    Shard,
    well_formed,
)
from ..store.store import Store
from ..system import git
from .identity import Identities, path_alias

_MAX_PATH_LENGTH = 4096


@dataclass(frozen=True, slots=True)
class Location:
    """Where a call comes from."""

    project: Project | None = None  # None outside any project, or in one with nothing stored yet.
    name: str | None = None  # None outside any project.
    folder: Path | None = None  # The top of the worktree; None for a project given by name.
    branch: str | None = None
    parents: tuple[Project, ...] = ()  # Also recalled here, as a submodule's superproject is.
    subfolder: str = ""  # The caller's folder, relative to `folder`, with "/".
    team: Shard | None = None  # Of its worktree's team memories, once they have been followed.
    agent: str | None = None  # The host that a briefing is for.

    @property
    def scopes(self) -> Scopes:
        """Whose records are recalled here. Conversations outside any project stay outside."""
        return Scopes.of(self.project, *self.parents)._replace(user_conversations=not self.name)

    def earlier_branches(self) -> set[str]:
        repository = git.find(self.folder) if self.folder else None
        return repository.earlier_branches() if repository else set()


class Projects:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._table = store.projects
        self._identities = Identities(store)

    def resolve(self, project: str | None = None, *, create: bool = False) -> Location:
        """Read a `project` argument: an absolute path, a known name, or None for "here"."""
        if not project:
            folder = working_folder()
            return self.at(folder, create=create) if folder else Location()
        if len(project) > _MAX_PATH_LENGTH or "\0" in project:
            raise InputError("project must be a folder's absolute path or a known project's name")
        path = Path(os.path.expanduser(project))
        if not path.is_absolute():
            here, found = self.resolve(), self.named(well_formed(project))
            if found:
                return here if here.project == found else Location(found, found.name)
            if here.name == project:  # Nothing is stored for it yet.
                return self.resolve(create=create)
            raise InputError(f"no project is named {project[:80]!r}; {self._choices()}")
        location = self.at(path, create=create and os.path.exists(path))
        if not location.project and not os.path.exists(path):
            raise InputError(f"there is no folder {project}; {self._choices()}")
        return location

    def at(self, folder: Path, *, create: bool = False, origin: str | None = None) -> Location:
        """The location of `folder`, which may be gone; `origin` is its remote's URL, if known."""
        folder = folder.resolve()
        if os.path.isfile(folder):
            folder = folder.parent
        if _is_no_project(folder):
            return Location()
        repository = git.find(folder)
        is_gone = not os.path.isdir(folder)
        if is_gone and (known := self._identities.remembered(folder, origin, repository)):
            return Location(known, known.name, folder)
        top = repository.top if repository else folder
        name = well_formed(repository.name if repository else folder.name)[:MAX_LABEL_LENGTH]
        project = self._identities.recognize(top, name, repository)
        if project:
            with suppress(StoreError):  # Reading goes on where the store cannot be written.
                self._identities.learn(project, top, repository)
        elif create:
            if repository:
                repository.root_commit()  # Runs git now rather than inside the transaction.
            with self._store.db.write():
                project = self._identities.recognize(top, name, repository)
                project = project or self._table.create(name)
                self._identities.learn(project, top, repository)
        location = self._location(project, name, folder, repository, self.at)
        return replace(location, branch=repository.branch()) if repository else location

    def here(self, folder: Path | None) -> Location:
        return self.at(folder) if folder else self.resolve()

    def last_seen_at(self, folder: Path | None) -> Location:
        """As `here` last found it. This runs no git and writes nothing."""
        folder = folder.resolve() if folder else working_folder()
        if not folder:
            return Location()
        repository = git.find(folder)
        top = repository.top if repository else folder
        aliases = [path_alias("path", top)]
        if repository:
            origin = Alias("origin", repository.origin() or "")
            aliases += path_alias("git", repository.common), origin
        project = next((p for alias in aliases for p in self._table.having(alias)), None)
        return self._location(project, top.name, folder, repository, self.last_seen_at)

    def folders(self, *projects: Project | None) -> list[str]:
        """The tops of the worktrees that they were seen in."""
        return [top for one in projects if one for top in self._identities.values(one, "path")]

    def repository(self, project: Project | None, location: Location) -> git.Repository | None:
        """The caller's own worktree of a project, or else one that the project was seen in."""
        folder = location.folder if project == location.project else None
        if project and not folder:
            seen = (Path(top) for top in self.folders(project) if os.path.isdir(top))
            folder = min(seen, key=lambda top: not os.path.isdir(top / ".git"), default=None)
        return git.find(folder) if folder else None

    def is_in_git(self, project: Project) -> bool:
        return "git" in self._table.alias_kinds(project)

    def add_workspace(self, project: Project, folder: Path) -> None:
        """Sessions in this folder above the project work on it, and so recall it."""
        self._table.add_aliases(project, [path_alias("workspace", folder.resolve())])

    def all(self) -> list[Project]:
        return self._table.all()

    def known(self, project: str) -> Project:
        """The stored project that a name or an absolute path means."""
        if project and (found := self.resolve(project).project):
            return found
        raise InputError(f"nothing is stored for {project!r}; {self._choices()}")

    def rename(self, project: Project, name: str) -> Project:
        name = well_formed(name).strip()
        if not 0 < len(name) <= MAX_LABEL_LENGTH or Path(name).is_absolute() or name[0] == "~":
            raise InputError(f"a name has 1 to {MAX_LABEL_LENGTH} characters and is not a path")
        if any(other != project for other in self._table.named(name)):
            raise InputError(f"another project is named {name!r}; choose another, or merge them")
        return self._table.rename(project, name)

    def owner(
        self, scope: str | None, project: str | None, current: Project | None = None
    ) -> Project | None:
        """The owner of a write. A record stays in its `current` project unless one is named."""
        check_choice("scope", scope or "project", WRITE_SCOPES)
        if scope == "user":
            return None
        if current and not project:
            return current
        if found := self.resolve(project, create=True).project:
            return found
        raise self.no_project_error()

    def overview(self) -> list[dict[str, Any]]:
        """Each project with its sizes and where it was seen."""
        counts = self._store.records.counts()
        return [
            {
                "name": project.name,
                "memories": counts.get(Shard.of(project, captured=False), 0),
                "turns": counts.get(Shard.of(project, captured=True), 0),
                "origins": self._identities.values(project, "origin"),
                "paths": self._identities.values(project, "path"),
            }
            for project in self._table.all()
        ]

    def owners(self, location: Location, scope: str = "both") -> list[Project | None]:
        """Whose records a read from `location` may see. None is the user."""
        check_choice("scope", scope, SCOPES)
        if scope == "project" and location.name is None:
            raise self.no_project_error()
        owners: list[Project | None] = [] if scope == "project" else [None]
        if scope == "all":
            owners += self._table.all()
        elif scope != "user":
            parents = location.parents if scope == "both" else ()
            owners += filter(None, (location.project, *parents))
        return owners

    def scopes(self, location: Location, scope: str = "both") -> Scopes:
        """What the tree shows. A search sees the user's conversations from a project too."""
        return location.scopes if scope == "both" else Scopes(self.owners(location, scope))

    def shards(
        self, location: Location, scope: str = "both", source: str = "all"
    ) -> tuple[Shard, ...]:
        check_choice("source", source, SOURCES)
        owners = self.owners(location, scope)
        sides = {"all": (False, True), "memories": (False,), "conversations": (True,)}[source]
        own = tuple(Shard.of(owner, captured=side) for owner in owners for side in sides)
        team = location.team if scope != "user" and source != "conversations" else None
        return (*own, team) if team else own

    def no_project_error(self) -> InputError:
        return InputError(
            "the home folder and the root are not projects; use the scope `user`, "
            f"or for `project` {self._choices()}"
        )

    def describe(self, project: Project) -> str:
        """A name for `project` that `resolve` takes, even if another has the same name."""
        if len(self._table.named(project.name)) == 1:
            return project.name
        aliases = dict(self._table.aliases(project))
        return aliases.get("path") or aliases.get("origin") or aliases["id"]

    def named(self, name: str) -> Project | None:
        """The project that `describe` gives this name."""
        found = (
            self._table.named(name)
            or self._table.having(Alias("origin", git.normalize_url(name) or name))
            or self._table.having(Alias("id", name))
        )
        if len(found) > 1:
            choices = ", ".join(map(self.describe, found))
            raise InputError(f"{len(found)} projects are named {name!r}; give one of: {choices}")
        return next(iter(found), None)

    def _choices(self) -> str:
        names = ", ".join(map(self.describe, self._table.all()[-40:]))
        return "give the project folder's absolute path" + (f" or one of: {names}" if names else "")

    def _location(
        self,
        project: Project | None,
        name: str,
        folder: Path,
        repository: git.Repository | None,
        locate: Callable[[Path], Location],
    ) -> Location:
        top = repository.top if repository else folder
        if repository:
            outer = locate(around.top) if (around := repository.superproject()) else Location()
            related = [outer.project, *outer.parents]
        else:
            # Outside git a subfolder looks like a project. So each has its own records, and
            # recalls those of the project around it and of those inside it, but no neighbour's.
            _, above = self._identities.enclosing(top)
            related = [above, *self._table.having(path_alias("workspace", top))]
        parents = tuple(dict.fromkeys(one for one in related if one and one != project))
        subfolder = well_formed("/".join(folder.parts[len(top.parts) :]))
        return Location(project, project.name if project else name, top, None, parents, subfolder)


def _is_no_project(folder: Path) -> bool:
    """Where a host starts servers when no folder is open: the root, the home, or System32."""
    windows = os.environ.get("SYSTEMROOT")
    in_windows = bool(windows and folder.is_relative_to(windows))
    return in_windows or folder in (Path(folder.anchor), Path.home().resolve())


def working_folder() -> Path | None:
    for variable in PROJECT_VARIABLES:
        folder = Path(os.environ.get(variable, ""))
        if folder.is_absolute() and os.path.isdir(folder):  # A host may leave "${...}" unexpanded.
            return folder
    try:
        return Path.cwd()
    except OSError:  # It was deleted under us.
        return None
