"""Writing the memories that a user names into the repository, and taking them back."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..memories.gate import Gate
from ..memories.lifecycle import Memories
from ..projects.projects import Location, Projects
from ..records import Record, derived_id, new_id, well_formed
from ..redaction import MASK
from ..store.store import Store
from ..store.team import TeamFiles
from . import document, folder
from .team import repository_of

_SLUG_LENGTH, _MARK_LENGTH = 48, 8


class Shared(NamedTuple):
    path: str  # From the top of the worktree.
    redacted: int
    replaced: bool  # Whether it replaced the file of an earlier version.
    ignored: bool  # By git.


class _SharedFile(NamedTuple):
    name: str
    data: bytes
    redacted: int
    earlier: list[str]  # The names of the files that it replaces.


class Sharing:
    """A file's name ends in a hash of its memory's id, by which it is found again, and a random
    part: two people who import the same notes have the same ids, and their files must not collide.
    """

    def __init__(self, store: Store, gate: Gate, memories: Memories, location: Location) -> None:
        self._store = store
        self._gate = gate
        self._memories = memories
        self._location = location
        self._repository = repository_of(location)
        self._folder = folder.Folder(self._repository.top)

    def share(self, ids: Sequence[str]) -> list[Shared]:
        """If one of them cannot be shared, none is."""
        author = (self._repository.run("config", "user.name") or "").strip() or None
        records = {record.id: record for record in map(self._shareable, ids)}
        shared = []
        for name, data, redacted, earlier in [self._render(r, author) for r in records.values()]:
            self._folder.write(name, data)
            for old in set(earlier) - {name}:
                (self._folder.path / old).unlink(missing_ok=True)
            ignored = self._repository.run("check-ignore", "--", folder.from_top(name))
            shared.append(Shared(folder.from_top(name), redacted, bool(earlier), bool(ignored)))
        return shared

    def remove(self, ids: Sequence[str]) -> list[str]:
        """Each id is that of the memory that was shared, or of the team's. Returns the paths."""
        names = dict.fromkeys(name for typed in ids for name in self._files_of(typed))
        for name in names:
            self._folder.remove(name)
        return [folder.from_top(name) for name in names]

    def _shareable(self, typed: str) -> Record:
        record = self._memories.get(typed)
        if record.team:
            raise InputError(f"{record.id} is the team's already; edit its file to change it")
        if record.captured:
            raise InputError(
                f"{record.id} is a {record.kind}, and only a saved memory can be shared; "
                "`remember` what matters in it, and share that"
            )
        if record.state != "active" or record.done:
            state = "done" if record.state == "active" else record.state
            raise InputError(f"{record.id} is {state}; share a current memory")
        if record.project and record.project != self._location.project:
            raise InputError(f"{record.id} belongs to {record.project.name}; share it from there")
        return record

    def _render(self, record: Record, author: str | None) -> _SharedFile:
        entry = self._gate.admit(replace(record, history=(), extra=(), speaker=author))
        data = document.render(entry.record)
        try:
            document.parse(data)
        except InputError as error:
            raise InputError(f"{record.id} cannot be shared: {error}") from None
        history = self._memories.history(record)
        earlier = _files_from(self._folder, [record.id, *(old_id for old_id, _ in history)])
        versions = (record.text, *(old.text for _, old in history))
        own = {document.plain(self._gate.masked(text)) for text in versions}
        for name in earlier:
            if self._text_of(name) not in own:
                raise InputError(
                    f"{folder.from_top(name)} was edited since it was shared; edit that file, or "
                    f"first discard it with `share --remove {record.id}`"
                )
        start = f"{_slug(entry.record.text)}-{_mark(record.id)}"
        name = next((n for n in earlier if n.startswith(start)), f"{start}{new_id()[:4]}.md")
        return _SharedFile(name, data, entry.redacted, earlier)

    def _text_of(self, name: str) -> str | None:
        try:
            return self._gate.masked(document.parse(self._folder.read(name)[0]).text)
        except InputError:
            return None

    def _files_of(self, typed: str) -> list[str]:
        record = self._store.records.named(typed)
        if record and (file := TeamFiles(self._store.db).get(record.id)):
            found = [name for name in self._folder.scan() if well_formed(name) == file.name]
            found = found if record.shard == self._location.team else []
        else:
            history = self._memories.history(record) if record else []
            ids = [record.id if record else typed, *(old_id for old_id, _ in history)]
            found = _files_from(self._folder, ids)
        if not found:
            raise InputError(
                f"{typed[:80]!r} has no file in this worktree's {folder.NAME}/; give the id that "
                "was shared, or the one that `list` shows for the team's memory"
            )
        return found


def copies_of(records: Sequence[Record], projects: Projects) -> list[str]:
    """The files in any known worktree that these records were shared as. A purge leaves them."""
    ids = [record.id for record in records if not record.captured]
    tops = set(projects.folders(*projects.all())) if ids else ()
    return [
        f"{Path(top, folder.from_top(name))} (shared with the team; delete it and commit)"
        for top in sorted(tops)
        for name in _files_from(folder.Folder(Path(top)), ids)
    ]


def _files_from(team_folder: folder.Folder, ids: Iterable[str]) -> list[str]:
    """The names of the files that these memories were shared as."""
    marks = set(map(_mark, ids))
    return [name for name in team_folder.scan() if name.rpartition("-")[2][:_MARK_LENGTH] in marks]


def _mark(record_id: str) -> str:
    return derived_id("shared", record_id)[:_MARK_LENGTH]


def _slug(text: str) -> str:
    """The first words of a text, in any script."""
    words = "-".join(re.findall(r"[^\W_]+", text[:500].replace(MASK, " ").lower()))
    cut = words[: _SLUG_LENGTH + 1].rpartition("-")[0] if words[_SLUG_LENGTH:] else words
    return cut or words[:_SLUG_LENGTH] or "memory"
