"""From drafts to entries: which may be kept, in which project, and at what size."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from ..errors import VaultError
from ..hosts.registry import HOSTS
from ..hosts.transcripts.messages import HOST, Event
from ..memories.gate import Gate
from ..projects.patterns import ProjectPatterns, Switch
from ..projects.projects import Projects
from ..records import MAX_LABEL_LENGTH, Entry, Project, Record, derived_id, well_formed
from ..redaction import redact
from ..settings import Settings
from ..system import git, times
from ..vault import Vault
from .repository import Checkout
from .sessions import Draft

# At four bytes a character, this leaves a record room for masks longer than what they hide.
PIECE_CHARACTERS = 200_000
PAUSED = "capture is paused, because it could not mask your secrets: "


class Intake:
    """Lasts for one round of capture, since it remembers what it found out about folders."""

    def __init__(self, gate: Gate, vault: Vault, projects: Projects, settings: Settings) -> None:
        self.settings = settings.reloaded()
        self._gate = gate
        self._vault = vault
        self._secrets = vault.known()
        self._projects = projects
        self._excluded = ProjectPatterns(self.settings.capture_exclude, projects)
        self._switch = Switch(self.settings, projects)
        self._owners: dict[tuple[Path, str | None], Project | None] = {}
        self._checkouts: dict[str | None, Checkout] = {}
        self._heads: dict[Path, tuple[str | None, float]] = {}

    def check_vault(self) -> None:
        if problem := self._vault.problem():
            raise VaultError(PAUSED + problem)

    def allows(self, event: Event, agent: str, path: Path, *, named: bool) -> bool:
        """A user who has `named` a file vouches for it, unless it is known to be another's chat."""
        vouched = named and event.chat is None
        if not vouched and not HOSTS[agent].allows(self.settings, event.chat, event.session):
            return False
        where = _folder(event, path), event.remote
        return not (self._excluded.cover(*where) or self._switch.off_in(*where))

    def excludes(self, folder: str) -> bool:
        """For a file or a command in a session that is allowed."""
        return self._excluded.cover(Path(folder)) or self._switch.disabled.cover(Path(folder))

    def masked(self, text: str) -> str:
        return redact(well_formed(text), self._secrets)[0]

    def checkout(self, event: Event) -> Checkout:
        if event.cwd not in self._checkouts:
            project = self._projects.at(_folder(event, Path("/-")), origin=event.remote).project
            tops = self._projects.folders(project) if project else []
            self._checkouts[event.cwd] = Checkout(event.cwd or "", tops)
        return self._checkouts[event.cwd]

    def entries(self, draft: Draft, agent: str, path: Path) -> Iterator[Entry]:
        """For a new record: one entry, or several in a row for a text that no record could hold."""
        origin = draft.origin
        if draft.record.speaker == HOST:
            return
        where = folder, remote = _folder(origin, path), origin.remote
        if where not in self._owners:
            self._owners[where] = self._projects.at(folder, create=True, origin=remote).project
        branch = origin.branch or self._branch(folder, origin) or ""
        record = replace(
            draft.record,
            project=self._owners[where],
            agent=agent,
            branch=branch[:MAX_LABEL_LENGTH] or None,
            session=origin.session[:MAX_LABEL_LENGTH],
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

    def revision(self, new: Record, stored: Record) -> Entry | None:
        """What becomes of a stored record that is read again. One that the user changed stays."""
        if stored.state != "active":
            return None
        if new.kind in ("work", "failure"):
            if new.updated_at < stored.updated_at:
                return None
            fields = {name: getattr(new, name) for name in ("text", "paths", "commits")}
            done = stored.done and new.text == stored.text  # A to-do list that changes is open.
            revised = replace(stored, updated_at=new.updated_at, done=done, **fields)
        else:
            # Release 0.1.0 took some of a host's words for the user's, and marked no program's.
            text = new.text if new.text in stored.text else stored.text
            revised = replace(stored, speaker=new.speaker, tags=new.tags, text=text)
            if revised == stored or stored.updated_at != stored.created_at:
                return None
            revised = replace(revised, updated_at=stored.updated_at + times.MILLISECOND)
        entry = None if revised == stored else self._gate.admit(revised)
        return entry if entry and entry.record != stored else None

    def _branch(self, folder: Path, event: Event) -> str | None:
        """For a host that notes none: the folder's, if it has not switched since the event."""
        if folder not in self._heads:
            self._heads[folder] = _head(folder)
        branch, since = self._heads[folder]
        return branch if event.at.timestamp() >= since else None


def _head(folder: Path) -> tuple[str | None, float]:
    """The branch that is checked out there, and since when."""
    with suppress(OSError):
        if folder.is_dir() and (repository := git.find(folder)):
            return repository.branch(), (repository.own / "HEAD").stat().st_mtime
    return None, 0


def _folder(event: Event, transcript: Path) -> Path:
    """Where it was said. If the host does not tell, the transcript's own folder stands in:
    the user scope would show the conversation to every project."""
    if not event.cwd or "\0" in event.cwd:
        return transcript.parent
    folder = Path(well_formed(event.cwd))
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
