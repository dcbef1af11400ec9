"""Codex's own memory: one file for all projects, in groups that each name their folder."""

import os
import re
from collections.abc import Iterator
from pathlib import Path, PureWindowsPath

from ...hosts.registry import HOSTS
from ...records import ON_REQUEST
from ...system import git
from ..drafts import USER, Draft, Owner, Source
from .markdown import split
from .origins import Origin

_GROUP = "Task Group:"
_FOLDERS = r"(?m)^(?:applies_to: *cwd=|cwd: )([^;\n]*)"
_NO_NOTE = r"scope: |(?:v\d+)?$"  # A group's description, or the format's version.
_INDEXES = {"rollout_summary_files", "keywords", "What's in Memory"}  # They point into its files.


def recognizes(text: str, path: Path) -> bool:
    in_folder = path.is_relative_to(HOSTS["codex"].folder() / "memories")
    return in_folder or bool(re.search(f"(?m)^# {_GROUP}", text))


def read(text: str, origin: Origin, source: Source) -> Iterator[Draft]:
    """A note whose project is unknown goes to the user scope, but is never injected."""
    is_profile = origin.path.name == "memory_summary.md"  # It is about the user.
    group, owner = "", None
    for piece in split(text):
        if (title := "".join(piece.headings[:1])).startswith(_GROUP) and title != group:
            group, owner = title, None
        if folders := re.search(_FOLDERS, piece.body):
            owner = _owner(folders[1])
        elif _INDEXES.isdisjoint(piece.headings) and not re.match(_NO_NOTE, piece.body):
            tags = () if owner or is_profile else (ON_REQUEST,)
            yield Draft(piece.line + 1, source.memory(piece.text, tags=tags), None, owner or USER)


def _owner(listed: str) -> Owner | None:
    """A model writes the list freely: `/a`, `/a, /b` or `/a and cwd=/b`."""
    names = [name.strip("` ") for name in (listed, *re.split(", | and (?:cwd=)?| plus ", listed))]
    folders = [os.path.expanduser(name) for name in names if re.match(r"~|/|[A-Za-z]:|\\\\", name)]
    folders = [folder for folder in folders if not Path.home().is_relative_to(folder)]
    if existing := next(filter(os.path.isdir, folders), None):
        return Owner(existing)
    around = (git.find(folder) for folder in map(Path, folders) if folder.is_absolute())
    if repository := next(filter(None, around), None):
        return Owner(str(repository.top))
    # A removed worktree, or a folder on another machine, still has its project's name.
    return Owner(PureWindowsPath(folders[-1]).name[:100]) if folders else None
