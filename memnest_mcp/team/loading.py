"""Turning a worktree's team files into records."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache

from ..errors import InputError
from ..memories.gate import Gate
from ..records import Entry, Project, Record, Shard
from ..store.team import TeamFile
from ..system import git, times
from ..transfer.drafts import UNDATED
from . import document, folder

_GIT_SECONDS = 1.0
_AUTHOR_LENGTH = 60

Additions = dict[str, tuple[str, datetime]]  # By path, who last added the file to git, and when.


def load(
    files: Sequence[tuple[str, TeamFile]],
    gate: Gate,
    repository: git.Repository,
    project: Project,
    seconds: float,
) -> Iterator[tuple[TeamFile, Entry | None]]:
    """Each named file with its entry or its problem, as far as there is time."""
    deadline, additions = time.monotonic() + seconds, cache(lambda: _additions(repository))
    for name, file in files:
        try:
            memory = _read(folder.Folder(repository.top), name, additions)
            author = memory.speaker and gate.masked(memory.speaker)[:_AUTHOR_LENGTH]
            worktree = Shard.of_worktree(file.top).worktree
            memory = replace(memory, id=file.id, project=project, speaker=author, worktree=worktree)
            yield file, gate.admit(memory)
        except InputError as error:
            yield file._replace(problem=gate.masked(str(error))), None
        if time.monotonic() > deadline:
            return


def _read(team_folder: folder.Folder, name: str, additions: Callable[[], Additions]) -> Record:
    """An author or a date that the file does not state comes from git."""
    data, modified = team_folder.read(name)
    memory, saved = document.parse(data), times.from_millis(int(modified * 1000))
    author, date = memory.speaker, memory.created_at
    if not author or date == UNDATED:
        adder, added_at = additions().get(folder.from_top(name), (None, saved))
        author, date = author or adder, added_at if date == UNDATED else date
    at = min(date, saved)  # Or a date in the future would keep it the newest.
    return replace(memory, speaker=author, created_at=at, updated_at=at)


def _additions(repository: git.Repository) -> Additions:
    options = ("--no-renames", "--diff-filter=A", "--name-only", "--format=%x00%ct %aN")
    log = repository.run("log", *options, "--", folder.NAME, timeout=_GIT_SECONDS)
    found: Additions = {}
    for commit in reversed((log or "").split("\0")[1:]):
        head, *paths = commit.split("\n")
        seconds, _, author = head.partition(" ")
        if seconds.isdecimal():
            at = min(int(seconds) * 1000, times.to_millis(times.now()))
            found |= dict.fromkeys(map(git.unquote, paths), (author, times.from_millis(at)))
    return found
