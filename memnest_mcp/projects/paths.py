"""Which file or folder of a project a path means."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..records import MAX_PATH_LENGTH, well_formed
from ..system import git
from ..text.paths import normalized
from .projects import Location, Projects, working_folder

_ABSOLUTE = re.compile(r"/|[A-Za-z]:/")


class RepositoryPath(NamedTuple):
    path: str  # With "/". It is "." for the top itself.
    whole: bool  # Whether it is known to start at the top. Otherwise it may be a path's tail.


def locate(given: str, place: Location, projects: Projects) -> RepositoryPath:
    """Read a `path` argument: absolute, or relative to the working folder or to the top."""
    if not given.strip() or len(given) > MAX_PATH_LENGTH or "\0" in given:
        raise InputError(f"a path names a file or a folder in 1 to {MAX_PATH_LENGTH:,} characters")
    path = normalized(os.path.expanduser(well_formed(given).strip()))
    tops = _tops(place, projects)
    if _ABSOLUTE.match(path):
        inside = _inside(path, tops) or _in_another_worktree(Path(path), place, projects)
        if not inside:
            raise InputError(
                f"{path} is outside the project; give a path inside it, or name its project"
            )
        return RepositoryPath(inside, whole=True)
    starts = [folder for folder in (working_folder(), *tops[:1]) if folder]
    meant = {
        inside: os.path.lexists(start / path)
        for start in starts
        if _inside(start.as_posix(), tops)
        if (inside := _inside(normalized(str(start / path)), tops))
    }
    if existing := next(filter(meant.get, meant), None):
        return RepositoryPath(existing, whole=True)
    if path.partition("/")[0] == "..":
        if not meant:
            raise InputError(f"{path} is outside the project; give a path inside it")
        return RepositoryPath(next(iter(meant)), whole=True)
    return RepositoryPath(path, whole=False)


def _tops(place: Location, projects: Projects) -> list[Path]:
    """The project's worktrees, that of `place` first."""
    known = map(Path, projects.folders(place.project) if place.project else ())
    return [top for top in (place.folder, *known) if top]


def _inside(path: str, tops: list[Path]) -> str | None:
    """An absolute path from the nearest of `tops`, since a worktree may lie within another."""

    def spellings() -> Iterator[Path]:
        yield Path(path)
        yield Path(os.path.realpath(path))  # As /tmp on macOS.

    for spelled in spellings():
        if found := [spelled.relative_to(top) for top in tops if spelled.is_relative_to(top)]:
            return min(found, key=lambda relative: len(relative.parts)).as_posix()
    return None


def _in_another_worktree(path: Path, place: Location, projects: Projects) -> str | None:
    repository = git.find(path)
    if repository and place.project and projects.at(repository.top).project == place.project:
        return path.relative_to(repository.top).as_posix()
    return None
