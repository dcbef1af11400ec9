"""From a host's messages to entries: which may be kept, in which project, and at what size."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import VaultError
from ..hosts.registry import HOSTS
from ..hosts.transcripts.messages import Message
from ..memories.gate import Gate
from ..projects import Location, Projects
from ..records import MAX_LABEL_LENGTH, Entry, Project, Record, derived_id, well_formed
from ..redaction import redact
from ..settings import Settings
from ..system import git
from ..vault import Vault

# At four bytes a character, this leaves a record room for masks longer than what they hide.
PIECE_CHARACTERS = 200_000
PAUSED = "capture is paused, because it could not mask your secrets: "


class Intake:
    """Lasts for one round of capture, since it remembers what it found out about folders."""

    def __init__(self, gate: Gate, vault: Vault, projects: Projects, settings: Settings) -> None:
        self._gate = gate
        self._vault = vault
        self._projects = projects
        self._settings = settings.reloaded()
        self._excluded: dict[tuple[Path, str | None], bool] = {}
        self._owners: dict[tuple[Path, str | None], Project | None] = {}
        self._heads: dict[Path, tuple[str | None, float]] = {}

    def check_vault(self) -> None:
        if problem := self._vault.problem():
            raise VaultError(PAUSED + problem)

    def allows(self, message: Message, agent: str, path: Path, *, named: bool) -> bool:
        """A user who has `named` a file vouches for it, unless it is known to be another's chat."""
        vouched = named and message.chat is None
        if not vouched and not HOSTS[agent].allows(self._settings, message.chat, message.session):
            return False
        where = (_folder(message, path), message.remote)
        if where not in self._excluded:
            self._excluded[where] = any(
                self._covers(entry, *where) for entry in self._settings.capture_exclude
            )
        return not self._excluded[where]

    def entries(self, message: Message, agent: str, path: Path) -> Iterator[Entry]:
        """One entry, or several in a row for a text that no record could hold."""
        where = folder, remote = _folder(message, path), message.remote
        if where not in self._owners:
            self._owners[where] = self._projects.at(folder, create=True, origin=remote).project
        record = Record(
            id=message.id,
            text=message.text,
            kind="turn" if message.speaker else "summary",
            created_at=message.at,
            updated_at=message.at,
            project=self._owners[where],
            agent=agent,
            branch=(message.branch or self._branch(folder, message) or "")[:MAX_LABEL_LENGTH]
            or None,
            session=message.session[:MAX_LABEL_LENGTH],
            speaker=message.speaker,
        )
        if len(record.text) <= PIECE_CHARACTERS:
            yield self._gate.admit(record)
            return
        # Masked before it is cut, or a credential could slip through in two halves.
        text, masked = redact(well_formed(record.text), self._vault.values())
        for number, piece in enumerate(_pieces(text)):
            identity = derived_id(record.id, str(number)) if number else record.id
            entry = self._gate.admit(replace(record, id=identity, text=piece))
            yield entry if number else replace(entry, redacted=masked)

    def _branch(self, folder: Path, message: Message) -> str | None:
        """For a host that notes none: the folder's, if it has not switched since the message."""
        if folder not in self._heads:
            self._heads[folder] = _head(folder)
        branch, since = self._heads[folder]
        return branch if message.at.timestamp() >= since else None

    def _covers(self, exclusion: str, folder: Path, remote: str | None) -> bool:
        """An exclusion is a project's name, or a folder with its worktrees and clones."""
        place = self._projects.at(folder, origin=remote)
        path = Path(os.path.expanduser(exclusion))
        if not path.is_absolute():
            return exclusion.casefold() == (place.name or "").casefold()
        if folder.resolve().is_relative_to(path.resolve()):
            return True
        excluded = self._projects.at(path)
        if excluded.project and excluded.project == place.project:
            return True
        return bool(_repository(excluded, None) & _repository(place, remote))


def _repository(place: Location, remote: str | None) -> set[object]:
    """What identifies a repository that the store does not know, as it never will if excluded."""
    found = git.find(place.folder) if place.folder else None
    marks = {found.common, found.origin()} if found else {remote and git.normalize_url(remote)}
    return {mark for mark in marks if mark}


def _head(folder: Path) -> tuple[str | None, float]:
    """The branch that is checked out there, and since when."""
    with suppress(OSError):
        if folder.is_dir() and (repository := git.find(folder)):
            return repository.branch(), (repository.own / "HEAD").stat().st_mtime
    return None, 0


def _folder(message: Message, transcript: Path) -> Path:
    """Where it was said. If the host does not tell, the transcript's own folder stands in:
    the user scope would show the conversation to every project."""
    if not message.cwd or "\0" in message.cwd:
        return transcript.parents[transcript.parent.name == "chats"]
    folder = Path(well_formed(message.cwd))
    # A path from another system must not be taken as relative to our own working folder.
    return folder if folder.is_absolute() else Path("/", str(folder).replace("\\", "/"))


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + PIECE_CHARACTERS
        if end < len(text):
            end = text.rfind("\n", (start + end) // 2, end) + 1 or end
        if text[start:end].strip():
            yield text[start:end]
        start = end
