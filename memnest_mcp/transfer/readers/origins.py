"""Who owns a file, judged by its location, and what it may therefore bring into the store.

Anyone may have written a file in a repository. Such a file is confined: it adds plain notes to its
own project, and can do nothing else.
"""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ...hosts.registry import HOSTS
from ...records import MEMORY_KINDS, UNVERIFIED
from ...system import git, times
from ..drafts import USER, Draft, Owner, Source, draft_record
from . import chats
from .rule_files import RULE_FILE

STDIN = Path("-")
MARKDOWN = (".md", ".markdown", ".mdc")
JSON = (".json", ".jsonl", ".ndjson")
_MEMORY_FILE = r"(?i)/(?:(?:memory|user)\.md|memory\.jsonl?|memory/[^/]+\.md|memory-bank/.+\.mdc?)$"
# In a host's folder: the repositories that it makes for the user, and other people's add-ons.
_HOST_REPOSITORY = r"workspace[^/]*|memories|rules"
_ADD_ONS = {"plugins", "extensions", "skills", "worktrees"}


class Origin(NamedTuple):
    path: Path  # As the user gave it.
    owner: Owner | None = None  # Who gets its records, unless they or the options say otherwise.
    top: Path | None = None  # The folder of the project that contains it.
    confined: bool = False

    @property
    def location(self) -> Path:
        """Absolute, with its links as they are."""
        return Path(os.path.normpath(self.path.absolute()))

    @property
    def relative(self) -> Path:
        """From the top of its project, or else its name alone."""
        real = _real(self.path)
        if self.top and self.top in real.parents:
            return real.relative_to(self.top)
        return Path(real.name)

    @property
    def links_out(self) -> bool:
        """Whether a confined file is a link to anything but notes in its own project."""
        if not (self.top and self.confined):
            return False
        target = self.path.resolve()
        is_notes = target.suffix.lower() in MARKDOWN or is_agent_file(target)
        return not target.is_relative_to(self.top) or (self.path.is_symlink() and not is_notes)


def is_agent_file(path: Path) -> bool:
    """Whether an agent keeps its rules or its memory under this name."""
    return any(re.search(pattern, path.as_posix()) for pattern in (RULE_FILE, _MEMORY_FILE))


def locate(path: Path, found_in: Path | None = None, *, among_code: bool = False) -> Origin:
    """`found_in` is the folder whose search found the file, unless the user named it."""
    if path == STDIN:
        return Origin(path)
    location = Origin(path).location
    repository = git.find(location.parent) or git.find(_real(path).parent)
    top = repository.top.resolve() if repository else None
    if _is_users_own(location, top) or _is_users_own(_real(path), top):
        return Origin(path, _auto_memory_owner(location) or USER)
    if repository and top:
        # An export that the user names, or has only put here, must come back whole.
        is_data = path.suffix.lower() in (*JSON, ".zip")
        trusted = is_data and not found_in and not _is_tracked_agent_data(repository, location)
        return Origin(path, Owner(str(top)), top, confined=not trusted)
    if found_in and not Path.home().is_relative_to(folder := found_in.resolve()):
        # It may be a repository's source, unpacked without git.
        if folder == Path.cwd():
            return Origin(path, Owner(str(folder)), folder, confined=True)
        if among_code:
            return Origin(path, None, folder, confined=True)
    return Origin(path, _auto_memory_owner(location))


def confine(drafts: Iterable[Draft], origin: Origin, source: Source) -> Iterator[Draft]:
    """The drafts without any field that reaches another record or speaks for the user."""
    now = times.now()
    repository = origin.top and git.find(origin.top)
    name = repository.name if repository else origin.top and origin.top.name
    for line, given, owner, _, copy_of in drafts:
        is_note = given.state == "active" and given.kind in (*MEMORY_KINDS, "turn")
        if not is_note or (owner and owner.project != name):
            source.note(
                "left out all but its project's current notes, since anyone may have written a "
                "project's files; if it is your own export, import a copy from another folder"
            )
            continue
        kind = "fact" if given.is_rule else given.kind
        record = draft_record(given.text, min(given.created_at, now), kind=kind)
        record = replace(record, paths=given.paths, done=given.done, expires=given.expires)
        if given.captured:
            speaker = "assistant" if given.speaker == "assistant" else UNVERIFIED
            record = replace(record, session=given.session, speaker=speaker)
        else:
            record = replace(record, tags=given.tags, imported_from=source.imported_from)
        yield Draft(line, record, None, origin.owner, copy_of or given.id)


def _real(path: Path) -> Path:
    """`path` with the links in its folder resolved, but not the file itself if it is one."""
    return path.parent.resolve() / path.name


def _is_users_own(path: Path, repository: Path | None) -> bool:
    """Whether `path` is among an agent's global files, and not in a clone or add-on there."""
    folders = [host.folder() for host in HOSTS.values()]
    for folder in filter(path.is_relative_to, [*folders, *map(Path.resolve, folders)]):
        if repository and (real := folder.resolve()) in repository.parents:
            return bool(re.fullmatch(_HOST_REPOSITORY, repository.relative_to(real).as_posix()))
        return _ADD_ONS.isdisjoint(path.relative_to(folder).parts)
    if repository or not path.is_relative_to(Path.home()):
        return False
    parts = path.relative_to(Path.home()).parts
    return parts[0].startswith(".") and len(parts) <= 3  # Such as ~/.config/AGENT/AGENTS.md.


def _is_tracked_agent_data(repository: git.Repository, path: Path) -> bool:
    """Whether git tracks the file under a name that the user would take for an agent's data."""
    is_chat = re.search(chats.FILES, path.as_posix()) or re.fullmatch(chats.PART, path.stem)
    if not (is_chat or is_agent_file(path)):
        return False
    return repository.run("ls-files", "--", str(path)) != ""


def _auto_memory_owner(path: Path) -> Owner | None:
    """Claude Code keeps a project's memory in projects/SLUG/memory/."""
    if path.parts[-4:-3] != ("projects",) or path.parent.name != "memory":
        return None
    slug = path.parts[-3]
    if folder := _folder_of_slug(slug, Path(path.anchor)):
        return USER if folder == Path.home() else Owner(str(folder))
    return Owner(slug.strip("-")[-100:])  # The folder is gone, so the slug names a project.


def _folder_of_slug(slug: str, start: Path) -> Path | None:
    """A slug is a folder's path, with a dash for each character that is not a letter or digit."""
    own = re.sub("[^A-Za-z0-9]", "-", str(start))
    if own == slug:
        return start
    if slug.startswith(own):
        with suppress(OSError):
            for child in sorted(start.iterdir()):
                if os.path.isdir(child) and (found := _folder_of_slug(slug, child)):
                    return found
    return None
