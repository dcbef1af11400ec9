"""The instruction files that hosts load by themselves, and the paths in them that lead nowhere."""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from ..history.commits import History, literal
from ..hosts.host import Host
from ..hosts.registry import HOSTS
from ..projects.projects import Location
from ..records import Record, derived_id
from ..system import git
from ..system.times import NEVER
from ..text import languages, paths

_READ = 100_000  # Bytes of a file.
_MAX_FILES = 30
_GIT_SECONDS = 0.3  # For all renames.
_PATH = r"`((?:\./)?[\w.-]+(?:/[\w.-]+)*/?)(?::[\w-]+)?`"  # Alone in backticks, or with its line.
_INCLUDE = r"(?<!\S)@([\w.~/-]*\w)"
_NOT_A_PATH = r"\.\.|([A-Z])\1\1"  # Outside the project, or with a placeholder such as YYYY.


class DeadPath(NamedTuple):
    sentence: str
    path: str  # From the top of the project.


def loaded(location: Location) -> set[Path]:
    """The files that the caller's host has put into its context."""
    host = HOSTS.get(location.agent or "")
    files = list(_files([host], [host.folder(), *_folders(location)])) if host else []
    for file in files[:_MAX_FILES] if host and host.includes_files else ():
        named = map(os.path.expanduser, re.findall(_INCLUDE, _text(file)))
        files += filter(os.path.isfile, (file.parent / name for name in named))
    return {file.resolve() for file in files}


def states(files: Collection[Path], memory: Record, top: Path | None) -> bool:
    """Whether the memory was imported from one of these files."""
    names = (os.path.expanduser(name.split(":", 1)[-1]) for name in memory.imported_from)
    return any(Path(top or "", name).resolve() in files for name in names)


def fingerprint(location: Location) -> str:
    """The same for every checkout and subfolder whose instruction files read the same."""
    files = islice(_files(HOSTS.values(), _folders(location)), _MAX_FILES)
    return derived_id(*(f"{f.relative_to(location.folder or '')}\n{_text(f)}" for f in files))


def dead_paths(location: Location) -> list[DeadPath]:
    """Each path that a project's instruction files give, and that is not there."""
    if not (location.folder and (repository := git.at(top := location.folder))):
        return []
    hosts = sorted(HOSTS.values(), key=lambda host: host.name != location.agent)
    absent = {  # Each with the first file that has it, and the line.
        posixpath.normpath(path): (file.relative_to(top).as_posix(), line)
        for file in list(_files(hosts, _folders(location)))[:_MAX_FILES][::-1]
        for line in _text(file).splitlines()
        for path in re.findall(_PATH, line)
        if ("/" in path.rstrip("/") or paths.looks_like_file(path))
        and not re.search(_NOT_A_PATH, path)
        if not any(os.path.lexists(folder / path) for folder in (top, file.parent))
    }
    if not (absent and (listed := repository.run("ls-files", "-z", timeout=1))):
        return []
    files = listed.rstrip("\0").split("\0")
    known = sorted({*files, *(folder for file in files for folder in paths.folders(file))})
    located = {path: _located(path, known) for path in absent}
    # What a build or a user makes is ignored by git. A folder is matched only with its slash.
    asked = "\0".join(path + end for path in filter(None, located.values()) for end in ("", "/"))
    ignored = (repository.run("check-ignore", "-z", "--stdin", stdin=asked) or "").split("\0")
    found, history = [], History(repository, _GIT_SECONDS)
    for path, full in located.items():
        if not full or os.path.lexists(top / full):  # It may not be committed yet.
            continue
        if full in ignored or f"{full}/" in ignored or repository.branch_tip(path):
            continue
        anchored = full.partition("/")[0] in known  # Or it may be an example, or another project's.
        successor, (source, line) = _successor(full, known, anchored, history), absent[path]
        if successor or (anchored and not _is_forbidden(path, line)):
            guess = f"; it is probably `{successor}`" if successor else ""
            sentence = f"{source} names `{path}`, which does not exist{guess}"
            found.append(DeadPath(sentence, full))
    return found


def _is_forbidden(path: str, line: str) -> bool:
    """As in "Never create `x`", where the path is meant to be absent."""
    negations = languages.pattern("rejected").finditer(line.lower())
    return any(path.lower() in negation[0] for negation in negations)


def _located(path: str, known: list[str]) -> str | None:
    """From the top, since a text may give only a path's tail. None if it is there after all."""
    parent, name = posixpath.split(path)
    ends = (name, posixpath.basename(parent))
    alike = [other for other in known if other.endswith(ends)] if parent else known
    if any(other.endswith(name) and paths.means(path, other) for other in alike):
        return None
    return next(
        (f"{other}/{name}" for other in alike if parent and paths.means(parent, other)), path
    )


def _successor(path: str, known: list[str], anchored: bool, history: History) -> str | None:
    """The one path that differs only in its extension or its folder, or else its new name."""
    stem, name = posixpath.splitext(path)[0], posixpath.basename(path)
    retyped = [other for other in known if posixpath.splitext(other)[0] == stem]
    moved = [other for other in known if anchored and "." in name and paths.means(name, other)]
    found = next((one[0] for one in (retyped, moved) if len(one) == 1), None)
    if anchored and not found and (commits := history.touching([literal(path)], NEVER, "HEAD")):
        found = history.new_name(commits[0].hash, path)
    return found if found in known and re.fullmatch(_PATH, f"`{found}`") else None


def _folders(location: Location) -> list[Path]:
    """From the top of the project down to the caller's."""
    below = ["", *paths.folders(f"{location.subfolder}/")]
    return [location.folder / part for part in below] if location.folder else []


def _files(hosts: Iterable[Host], folders: list[Path]) -> Iterator[Path]:
    patterns = dict.fromkeys(pattern for host in hosts for pattern in host.instruction_files)
    found = (file for folder in folders for pattern in patterns for file in folder.glob(pattern))
    return filter(os.path.isfile, dict.fromkeys(found))


def _text(file: Path) -> str:
    try:
        with file.open("rb") as opened:
            data = opened.read(_READ)
    except OSError:
        return ""
    return data.replace(b"\0", b"").decode(errors="replace")  # Which also reads ASCII in UTF-16.
