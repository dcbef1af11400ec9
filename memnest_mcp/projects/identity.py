"""Recognizing a folder's project by its aliases, and learning new ones."""

import os
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Literal

from ..errors import StoreError
from ..records import Alias, Project, derived_id, well_formed
from ..store.store import Store
from ..system import git
from . import remotes

_MAX_ENTRIES = 200  # That are looked at for a folder's fingerprint.


class Identities:
    def __init__(self, store: Store) -> None:
        self._db = store.db
        self._table = store.projects

    def values(self, project: Project, kind: str) -> list[str]:
        return [alias.value for alias in self._table.aliases(project) if alias.kind == kind]

    def recognize(self, top: Path, name: str, repository: git.Repository | None) -> Project | None:
        """By the clone or folder, else by the remote, the first commit, or the name."""
        seen_here = self._at(top)
        if repository is None:
            return next(iter(seen_here), None) or self._renamed(top) or self._without_folder(name)
        origin = repository.origin()
        same_origin = self._of_remote(origin) if origin else []
        same_clone = self._table.having(path_alias("git", repository.common))
        for project in dict.fromkeys(same_clone + seen_here):
            if origin and self._has_diverged(project, repository, origin):
                self._detach(project, repository, origin)
                same_origin = [other for other in same_origin if other != project]
            elif project in same_origin or not self._was_replaced(project, repository):
                return project
        return (
            next(iter(same_origin), None) or self._of_root(repository) or self._without_folder(name)
        )

    def remembered(
        self, gone: Path, origin: str | None, around: git.Repository | None
    ) -> Project | None:
        """The project of a folder that no longer exists, such as a removed worktree."""
        for folder in (gone, *gone.parents):
            if os.path.isdir(folder):
                break
            if found := self._at(folder):
                return found[0]
        if origin and not around and (url := git.normalize_url(origin)):
            return next(iter(self._of_remote(url)), None)
        return None

    def enclosing(self, folder: Path) -> tuple[Path, Project | None]:
        """The nearest folder above this one that is a project."""
        found = ((up, one) for up in folder.parents for one in self._at(up))
        return next(found, (folder, None))

    def learn(self, project: Project, top: Path, repository: git.Repository | None) -> None:
        """Store the folder's aliases. A local one has a single project; others may be shared."""
        known = set(self._table.aliases(project))
        local, shared = {path_alias("path", top)}, set()
        if repository:
            local.add(path_alias("git", repository.common))
            local.update(path_alias("path", worktree) for worktree in repository.worktrees())
            if origin := repository.origin():
                shared.add(Alias("origin", well_formed(origin)))
                if not shared <= known:  # Other machines do not know this one's host aliases.
                    common = Alias("origin", remotes.canonical(well_formed(origin)))
                    shared.update([] if self._table.having(common) else [common])
            complete = shared and shared <= known and self.values(project, "root")
            if not complete and (root := repository.root_commit(self.values(project, "root"))):
                shared.add(Alias("root", root))
        else:
            local.update(filter(None, [_content_alias(top)]))
            above, outer = self.enclosing(top)
            shared.update([path_alias("workspace", above)] if outer else [])
        if not local | shared <= known:
            with self._db.write():
                for outdated in (alias for alias in known - local if alias.kind == "content"):
                    self._table.remove_alias(outdated)
                self._table.add_aliases(project, local, sole=True)
                self._table.add_aliases(project, shared)

    def _at(self, folder: Path) -> list[Project]:
        return self._table.having(path_alias("path", folder))

    def _of_remote(self, origin: str) -> list[Project]:
        """The projects with this remote, in this spelling or else in any other."""
        if found := self._table.having(Alias("origin", origin)):
            return found
        wanted, name = remotes.canonical(origin), origin.rpartition("/")[2]
        return [
            project
            for project in self._table.all()
            for known in self.values(project, "origin")
            if known.endswith(name) and remotes.canonical(known) == wanted
        ][:1]

    def _of_root(self, repository: git.Repository) -> Project | None:
        """A project with the same first commit, if this is its repository moved, or its clone.

        Unrelated projects that began from one template share that commit too.
        """
        root, source = repository.root_commit(), repository.local_source()
        related = self._table.having(Alias("root", root)) if root else []
        possible = [
            project
            for project in related
            if not (others := self._repositories(project))
            or any(source and other.common == source.common for other in others)
        ]
        without_remote = (project for project in possible if not self.values(project, "origin"))
        only = possible[0] if possible and len(related) == 1 and not repository.origin() else None
        return next(without_remote, only)

    def _repositories(self, project: Project) -> list[git.Repository]:
        """Those of its repositories that are still on this machine."""
        commons, tops = self.values(project, "git"), map(Path, self.values(project, "path"))
        found = {one.common: one for top in tops if (one := git.at(top))}
        return [one for path, one in found.items() if path_alias("git", path).value in commons]

    def _has_diverged(self, project: Project, repository: git.Repository, origin: str) -> bool:
        """Whether it now has another remote and history than the project's original clone."""

        def claim(one: git.Repository) -> tuple[bool, Path]:  # The highest is the original.
            return one.name == project.name, one.common

        if len(self.values(project, "git")) < 2:
            return False
        return any(
            claim(other) > claim(repository)
            and (theirs := other.origin())
            and remotes.canonical(theirs) != remotes.canonical(origin)
            and not (_contains(other, repository) or _contains(repository, other))
            for other in self._repositories(project)
        )

    def _detach(self, project: Project, repository: git.Repository, origin: str) -> None:
        tops = (repository.top, repository.common.parent, *repository.worktrees())
        aliases = [path_alias("git", repository.common), *(path_alias("path", t) for t in tops)]
        aliases += Alias("origin", origin), Alias("origin", remotes.canonical(origin))
        with suppress(StoreError), self._db.write():
            for alias in set(aliases).intersection(self._table.aliases(project)):
                self._table.remove_alias(alias)

    def _was_replaced(self, project: Project, repository: git.Repository) -> bool:
        """Whether another repository has replaced `project` in its folder."""
        root = repository.root_commit(roots := self.values(project, "root"))
        if roots and root:
            # An amended first commit or an orphan branch gives the same repository another root.
            return root not in roots and not any(map(repository.has_commit, roots))
        return bool(repository.origin() and self.values(project, "origin"))

    def _renamed(self, folder: Path) -> Project | None:
        alias = _content_alias(folder)
        return next(iter(self._table.having(alias)), None) if alias else None

    def _without_folder(self, name: str) -> Project | None:
        """A project that an import created by name alone, and that no folder has claimed."""
        named = self._table.named(name)
        return next((p for p in named if self._table.alias_kinds(p) <= {"id"}), None)


def path_alias(kind: Literal["git", "path", "workspace"], path: Path) -> Alias:
    return Alias(kind, well_formed(os.path.normcase(path)))


def _contains(repository: git.Repository, other: git.Repository) -> bool:
    """Whether it has the other's latest commit, or the latest that the other has fetched."""
    fetched = (other.tip(f"refs/remotes/origin/{name}") for name in other.main_branches())
    return any(map(repository.has_commit, filter(None, (other.head(), *fetched))))


def _content_alias(folder: Path) -> Alias | None:
    """A rename keeps a folder's inode, but a new folder may reuse it. So its oldest entry, which
    is the least likely to change, has to be the same too."""
    try:
        with os.scandir(folder) as found:
            entries = list(islice(found, _MAX_ENTRIES))
        oldest = min((one.stat(follow_symlinks=False).st_mtime_ns, one.name) for one in entries)
        return Alias("content", derived_id(str(folder.stat().st_ino), str(oldest)))
    except (OSError, ValueError):  # It is gone, or empty.
        return None
