"""Switching team memory on and off in a clone, and keeping the store in step with its files.

Each worktree's records have a shard of their own. Only a caller that `follow` has given that shard
sees them, so whatever works on the user's own shards (rules, twins, corrections, the tree) cannot.
Hooks import this module. The parser is loaded only once a file has changed.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError, StoreError
from ..projects.projects import Location, Projects
from ..records import Alias, Project, Shard, derived_id, well_formed
from ..store.meta import Notice
from ..store.store import Store
from ..store.team import TeamFile, TeamFiles
from ..system import git
from ..text.plurals import counted
from . import folder

if TYPE_CHECKING:
    from ..memories.gate import Gate

_READING_SECONDS = 1.0  # For one call. The files that it leaves are read by the next.
_READING_ALL_SECONDS = 600.0  # For a command, which waits for all of them.
_OFFER = (
    f"This repository has team memories in {folder.NAME}/, which are not read. Tell the user that "
    "they can run `memnest-mcp team on` if they trust its authors; do not run it yourself."
)


class State(NamedTuple):
    on: bool
    files: int  # While it is on, only those that gave a memory.
    skipped: list[str]  # Each names a file, and says how to fix it.

    def __str__(self) -> str:
        if self.on:
            return f"on, with {counted(self.files, 'memory')} from {folder.NAME}/"
        unread = f"{folder.NAME}/ has {counted(self.files, 'file')}; `memnest-mcp team on` reads it"
        return f"off. {unread}" if self.files else "off"


@dataclass
class Team:
    _store: Store
    _projects: Projects
    _gate: Callable[[], "Gate"]

    def __post_init__(self) -> None:
        self._files = TeamFiles(self._store.db)

    def switch(self, location: Location, *, on: bool) -> State:
        """For all worktrees of a clone. The choice is in the store, where no commit reaches it."""
        repository = repository_of(location)
        if project := self._projects.at(repository.top, create=on).project:
            with self._store.db.write():
                if on:
                    self._store.projects.add_aliases(project, [_consent(repository)], sole=True)
                else:
                    self._store.projects.remove_alias(_consent(repository))
                    self._files.drop_all(project)
        self._store.meta.set(_offered_key(repository), "")
        return self.state(replace(location, project=project))

    def follow(self, location: Location, seconds: float = _READING_SECONDS) -> Location:
        """`location` with its team's shard, brought up to date. While off, this touches no file."""
        repository = location.project and self._trusted(location.project, location.folder)
        if not (location.project and repository):
            return location
        with suppress(StoreError):  # A store that cannot be written gives what it last read.
            self._catch_up(repository, location.project, seconds)
        return replace(location, team=Shard.of_worktree(_key(repository.top)))

    def refresh(self, record_id: str) -> None:
        """If this is a team record, follow the worktree that it came from."""
        record = self._store.records.named(record_id)
        file = record and self._files.get(record.id)
        if file and not self.follow(self._projects.at(Path(file.top))).team:
            with suppress(StoreError), self._store.db.write(durable=False):
                self._files.drop([file.id])

    def unload(self) -> None:
        """Drop every team record. Where team memory is on, the next use reads them again."""
        self._files.drop_all()

    def state(self, location: Location) -> State:
        if not (location.folder and self.follow(location, _READING_ALL_SECONDS).team):
            unread = folder.Folder(location.folder).scan() if location.folder else {}
            return State(False, len(unread), [])
        files = self._files.in_worktree(_key(location.folder))
        skipped = [f"{folder.from_top(f.name)} is skipped: {f.problem}" for f in files if f.problem]
        return State(True, len(files) - len(skipped), skipped)

    def notices(self, location: Location) -> Iterator[Notice]:
        """That team memory exists here, or that some of its files were skipped."""
        if not (location.folder and (repository := git.find(location.folder))):
            return
        if not location.team:
            offer = Notice(_OFFER, once=_offered_key(repository))
            if self._store.meta.is_due(offer) and folder.Folder(location.folder).scan():
                yield offer
        elif skipped := [f for f in self._files.in_worktree(_key(location.folder)) if f.problem]:
            files = counted(len(skipped), "file")  # Not their names, which anyone may have chosen.
            yield Notice(f"Skipped {files} of the team's; `memnest-mcp team` says why.")

    def _trusted(self, project: Project, top: Path | None) -> git.Repository | None:
        """The caller's worktree if team memory is on there. For a project's name, its main one."""
        clones = {a for a in self._store.projects.aliases(project) if a.kind == "team"}
        if not clones:
            return None
        tops = [top] if top else map(Path, self._projects.folders(project))
        found = (r for one in tops if (r := git.find(one)) and r.top == one)
        trusted = [repository for repository in found if _consent(repository) in clones]
        return min(trusted, key=lambda r: r.own != r.common, default=None)

    def _catch_up(self, repository: git.Repository, project: Project, seconds: float) -> None:
        top = _key(repository.top)
        known = {file.id: file.stamp for file in self._files.in_worktree(top)}
        context = f"{project.number} {len(self._store.secrets.ever())}"  # A new secret is masked.
        changed = []
        for name, seen in folder.Folder(repository.top).scan().items():
            record_id, stamp = f"team-{derived_id(top, name)[:12]}", f"{seen} {context}"
            if known.get(record_id) == stamp:
                del known[record_id]
            else:
                file = TeamFile(record_id, top, well_formed(name), project.number, stamp)
                changed.append((name, file))
        if not (changed or known):
            return
        from .loading import load

        loaded = list(load(changed, self._gate(), repository, project, seconds))
        stale = set(known)  # Changed or deleted files, and then those of removed worktrees.
        for other in self._files.tops():
            if other != top and not os.path.isdir(other):
                stale.update(file.id for file in self._files.in_worktree(other))
        with self._store.db.write(durable=False):
            if not self._store.projects.having(_consent(repository)):  # Switched off meanwhile.
                return
            stored = self._store.records.by_id(file.id for file, _ in loaded)
            entries = [entry for _, entry in loaded if entry]
            # A file that was only touched keeps its record, and so its vectors.
            same = {e.record.id for e in entries if stored.get(e.record.id) == e.record}
            self._files.drop((stale | stored.keys()) - same)
            self._store.records.put(*(entry for entry in entries if entry.record.id not in same))
            self._files.put(file for file, _ in loaded)


def repository_of(location: Location) -> git.Repository:
    if repository := location.folder and git.find(location.folder):
        return repository
    raise InputError("team memory is kept in a git repository; run this inside a clone")


def _key(path: Path) -> str:
    return well_formed(os.path.normcase(path))


def _consent(repository: git.Repository) -> Alias:
    return Alias("team", _key(repository.common))


def _offered_key(repository: git.Repository) -> str:
    return f"team offered {derived_id(_key(repository.common))}"
