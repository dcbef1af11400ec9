"""Which file or folder of a project a path means."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..records import MAX_PATH_LENGTH, well_formed
from ..system import git
from ..text.paths import is_absolute, looks_like_file, means, normalized
from .projects import Location, Projects, working_folder

# A path, perhaps with a line or with "/**". Of a range of lines, the first counts.
_CITED = r"(?s)(?:file://)?(.+?)(?:/\*+|(?:[:#]L?|\(|,? lines? )(\d{1,9})(?:[-:,].*)?)?"


class RepositoryPath(NamedTuple):
    path: str  # With "/". It is "." for the top itself.
    whole: bool  # Whether it is known to start at the top. Otherwise it may be a path's tail.


class ProjectPaths:
    def __init__(self, location: Location, projects: Projects) -> None:
        self._location = location
        self._projects = projects
        known = map(Path, projects.folders(location.project))
        self._tops = [top for top in (location.folder, *known) if top]  # Of its worktrees.
        self.top = next(filter(os.path.isdir, self._tops), None)

    def locate(self, given: str) -> RepositoryPath:
        """Read a `path` argument: absolute, or relative to the working folder or to the top."""
        if not given.strip() or len(given) > MAX_PATH_LENGTH or "\0" in given:
            raise InputError(f"a path has 1 to {MAX_PATH_LENGTH:,} characters, and no NUL")
        if found := self._find(normalized(well_formed(given))):
            return found
        raise InputError(f"{given} is outside the project; give a path inside it, or its project")

    def cited(self, given: str) -> tuple[RepositoryPath, int | None]:
        """A path and its line, as editors, compilers and diffs write them: `@app.py#3-9`."""
        literal, match = self.locate(given), re.fullmatch(_CITED, given.strip(" `"))
        if not match or (self.top and os.path.lexists(self.top / literal.path)):
            return literal, None
        found, unmarked = map(self.locate, (match[1], re.sub(r"^(?:@|[ab]/)(?=.)", "", match[1])))
        line = int(match[2]) if match[2] else None
        return unmarked if unmarked.whole and not found.whole else found, line

    def resolve(self, given: Sequence[str]) -> tuple[str, ...]:
        """Each path from the top if the repository shows which file it is, and else as given."""
        located = [self.locate(path) for path in given]
        files = self.files_named([path for path, whole in located if not whole])
        unique = {path: found[0] for path, found in files.items() if len(found) == 1}
        return tuple(unique.get(path, path) for path, _ in located)

    def among(self, words: Sequence[str]) -> list[str]:
        """The words of a text that are paths. A name that several files have is left out."""
        located = {word: found for word in words if (found := self._find(word))}
        files = self.files_named([path for path, whole in located.values() if not whole])
        paths = []
        for word, (path, whole) in located.items():
            if whole and self.top and os.path.lexists(self.top / path):
                # Nearly everything is in a top-level folder, so that says nothing.
                paths += [path] if "/" in path or not os.path.isdir(self.top / path) else []
            elif matches := files.get(path):
                paths += matches if len(matches) == 1 else []
            elif looks_like_file(word):
                paths.append(path)
        return paths

    def files_named(self, tails: Sequence[str]) -> dict[str, list[str]]:
        """For each bare name or tail of a path, the repository's files that end in it."""
        repository = git.find(self.top) if tails and self.top else None
        files = repository.files_ending_in(tails) if repository else []
        return {tail: [file for file in files if means(tail, file)] for tail in tails}

    def _find(self, path: str) -> RepositoryPath | None:
        """None for a path outside the project."""
        if is_absolute(path):
            path = normalized(os.path.expanduser(path))
            inside = self._inside(path) or self._in_another_worktree(Path(path))
            return RepositoryPath(inside, whole=True) if inside else None
        readings = {
            inside: os.path.lexists(start / path)
            for start in (working_folder(), self.top)
            if start and (self._inside(start.as_posix()) or os.path.lexists(start / path))
            if (inside := self._inside(normalized(str(start / path))))
        }
        if existing := next(filter(readings.get, readings), None):
            return RepositoryPath(existing, whole=True)
        if path.partition("/")[0] == "..":
            return RepositoryPath(next(iter(readings)), whole=True) if readings else None
        return RepositoryPath(path, whole=False)

    def _inside(self, path: str) -> str | None:
        """An absolute path from the nearest top, since one worktree may be inside another."""
        for spelled in (Path(path), Path(os.path.realpath(path))):  # As /tmp on macOS.
            if found := [spelled.relative_to(t) for t in self._tops if spelled.is_relative_to(t)]:
                return min(found, key=lambda relative: len(relative.parts)).as_posix()
        return None

    def _in_another_worktree(self, path: Path) -> str | None:
        repository, project = path.is_absolute() and git.find(path), self._location.project
        if repository and project and self._projects.at(repository.top).project == project:
            return path.relative_to(repository.top).as_posix()
        return None


def location_of(path: str, projects: Projects) -> Location:
    """The repository that contains a path, such as a submodule; failing that, "here"."""
    folder = Path(os.path.expanduser(path)).parent
    in_repository = folder.parts and os.path.isdir(folder) and git.find(folder.resolve())
    return projects.at(folder) if in_repository else projects.resolve()
