"""Commit messages as records. They are derived from git, and follow each worktree's HEAD."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from ..projects.patterns import ProjectPatterns, Switch
from ..projects.projects import Location, Projects
from ..records import MAX_PATH_LENGTH, Project, Record, derived_id
from ..settings import Settings
from ..store.history import INDEXED, HistoryQueries
from ..store.records import BATCH
from ..store.store import Store
from ..system import git
from ..system.locks import locked
from .commits import Commit, History

if TYPE_CHECKING:
    from ..memories.gate import Gate

_MIN_WORDS = 3  # "wip" and "fix typo" say nothing.
_MAX_LENGTH, _MAX_AUTHOR, _MAX_PATHS = 4000, 80, 50
# Such as Signed-off-by and Change-Id. A sentence after "Trade-off:" is a reason, and stays.
_TRAILER = r"(?m)\n+[A-Z][A-Za-z]*(?:-[A-Za-z]+)+:(?:(?: \S+){1,3}| .*>)$"


@dataclass
class CommitMessages:
    _store: Store
    _gate: Callable[[], "Gate"]  # Slow to import, and most calls find nothing new.
    _projects: Projects
    _settings: Settings

    def catch_up(self, location: Location, seconds: float) -> bool:
        """Returns whether git was read. If its time runs out, the next call goes on."""
        settings, stored = self._settings.reloaded(), HistoryQueries(self._store)
        if not settings.git_history:
            stored.drop_commits(None)
            return False
        excluded = ProjectPatterns(settings.capture_exclude, self._projects)
        if excluded.cover_location(location) or Switch(settings, self._projects).why_off(location):
            if location.project:
                stored.drop_commits(location.project)
            return False
        repository = git.at(location.folder) if location.folder else None
        if not repository or not (head := repository.head()):
            return False
        key = INDEXED + derived_id(str(repository.own))
        if self._store.meta.get(key) == head:
            return False
        with locked(self._store.home, "commits", wait=seconds) as held:
            if held and self._read(History(repository, seconds), head):
                self._store.meta.set(key, head)
        return True

    def _read(self, history: History, head: str) -> bool:
        """Returns whether git has answered every question."""
        top, store, records = history.repository.top, self._store, self._store.records
        project = self._projects.at(top).project
        known = HistoryQueries(store).commits(project) if project else {}
        recent = history.recent(head)
        if rewritten := history.unreachable(known.keys() - set(recent)):
            records.delete_derived(known[hash_] for hash_ in rewritten if hash_ in known)
        new = [hash_ for hash_ in recent if hash_ not in known]
        for at in range(0, len(new), BATCH):
            drafts = (as_record(store, c, project) for c in history.commits(new[at : at + BATCH]))
            entries = [self._gate().admit(r) for r in drafts if len(r.text.split()) >= _MIN_WORDS]
            purged = store.purged.among(entry.record for entry in entries)
            if not (entries := [entry for entry in entries if entry.record.id not in purged]):
                continue
            project = project or self._projects.at(top, create=True).project
            entries = [replace(e, record=_in_project(store, e.record, project)) for e in entries]
            with store.db.write(durable=False):
                deleted = records.inactive(entry.record.id for entry in entries)
                records.put(*(entry for entry in entries if entry.record.id not in deleted))
        return not history.timed_out and (bool(recent) or history.repository.is_readable())


def as_record(store: Store, commit: Commit, project: Project | None) -> Record:
    """Not yet masked. Anybody can sign as "user", so the speaker says where the name is from."""
    text = re.sub(_TRAILER, "", commit.message)
    record = Record(
        id="",
        text=text if len(text) <= _MAX_LENGTH else text[:_MAX_LENGTH].rpartition("\n")[0] + "\n…",
        kind="commit",
        created_at=commit.authored,
        updated_at=commit.authored,
        speaker=f"{commit.author[:_MAX_AUTHOR]} in git",
        paths=tuple(c.path for c in commit.changes[:_MAX_PATHS] if len(c.path) < MAX_PATH_LENGTH),
        commits=(commit.hash,),
    )
    return _in_project(store, record, project)


def _in_project(store: Store, record: Record, project: Project | None) -> Record:
    """Forks share commits, so the id is the project's own. A deleted record keeps its id."""
    owners = store.projects.ids(project) if project else [""]
    ids = [derived_id("commit", record.commits[0], owner) for owner in owners]
    stored = store.records.inactive(ids) or store.records.by_id(ids)
    return replace(record, id=min(stored or ids), project=project)
