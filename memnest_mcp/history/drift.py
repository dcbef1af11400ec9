"""How the files that records mention have changed since. An unclear case gets no label."""

import os
import stat
from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from functools import cache
from pathlib import Path
from typing import NamedTuple

from ..records import Record
from ..system import git, times
from ..text.globs import is_glob
from ..text.paths import means
from ..text.plurals import counted
from ..work import Work
from .commits import Commit, History, carries, literal

# The first commit to a file within this time of a memory implements it, and does not outdate it.
_IMPLEMENTATION_WINDOW = timedelta(days=1)
_SQUASH_WINDOW = timedelta(days=14)  # The same, if the branch was squashed or rebased.
_MAX_RENAMES = 10


class FileState(NamedTuple):
    """What has happened to one file since a record was made."""

    path: str
    now: str | None  # Its present path, or None if it was deleted.
    edits: list[Commit]  # Newest first.


class Drift:
    def __init__(self, repository: git.Repository, seconds: float) -> None:
        self._repository = repository
        self._history = History(repository, seconds)
        self._own_branches = {None, "HEAD", repository.branch(), *repository.main_branches()}
        self._new_name = cache(self._history.new_name)
        self._unmerged = cache(self._history.unmerged)
        self._waits = cache(self._waits_to_be_merged)

    def labels(
        self, records: Sequence[Record], mentions: Mapping[str, list[str]]
    ) -> dict[str, str | None]:
        """By id: a sentence, "" if nothing is known to have changed, or None if time ran out."""
        files = {r.id: self._files_to_check(r, mentions.get(r.id, ())) for r in records}
        written = {path for paths in files.values() for path in paths}
        earliest = min((_since(r) for r in records if files[r.id]), default=None)
        log = self._log(written, earliest) if earliest else {}
        resolved = self._resolve_paths(written, log)
        labels: dict[str, str | None] = {}
        for record in records:
            if self._is_unmerged(record):
                label = f"its branch {record.branch} is not merged here"
            else:
                paths = dict.fromkeys(filter(None, map(resolved.get, files[record.id])))
                states = [self._file_state(record, path, log[path]) for path in paths]
                others = [p for p in files[record.id] if p not in resolved and not record.captured]
                label = _sentence(states + [self._folder_state(record, p, log) for p in others])
            labels[record.id] = None if self._history.timed_out else label
        return labels

    def _log(self, paths: set[str], since: datetime) -> dict[str, list[Commit]]:
        """By file, its commits, newest first. A missing path is looked for in any folder."""
        missing = (path for path in paths if not self._exists(path))
        pathspecs = [*map(literal, paths), *map(git.any_folder, missing)]
        log: dict[str, list[Commit]] = {}
        for commit in self._history.touching(pathspecs, since, "HEAD"):
            for change in commit.changes:
                log.setdefault(change.path, []).append(commit)
        return log

    def _files_to_check(self, record: Record, mentions: Sequence[str]) -> list[str]:
        """Its paths, except files that it removed itself or that were last written before it."""
        changes = Work.parse(record.text).changes if record.kind == "work" else ()
        removed = {c.path if c.verb == "Deleted" else c.old_path for c in changes}
        top = self._repository.top
        named = (word.removeprefix(f"{top.as_posix()}/") for word in mentions)
        paths = (path for path in dict.fromkeys((*record.paths, *named)) if path not in removed)
        inside = (path for path in paths if not path.startswith(("/", "../")))
        inside = (path for path in inside if not is_glob(path))
        return [path for path in inside if _may_have_changed(top / path, _since(record))]

    def _resolve_paths(self, written: set[str], log: Mapping[str, list[Commit]]) -> dict[str, str]:
        """Each path that is in the log, and each bare name or tail that only one file has."""
        resolved = {path: path for path in written if path in log}
        tails = [path for path in written - resolved.keys() if not self._exists(path)]
        changed = {tail: found for tail in tails if (found := {p for p in log if means(tail, p)})}
        present = self._repository.files_ending_in(changed) if changed else []
        for tail, found in changed.items():
            if len(found | {path for path in present if means(tail, path)}) == 1:
                resolved[tail] = found.pop()
        return resolved

    def _file_state(self, record: Record, path: str, commits: list[Commit]) -> FileState:
        since, now, edits = _since(record), path, list[Commit]()
        for _ in range(_MAX_RENAMES):
            edits = commits + edits
            last = commits[0] if commits else None
            removed = last and ("D", now, None) in last.changes and not self._exists(now)
            if not (last and removed and last.committed >= since.replace(microsecond=0)):
                break
            if not (renamed := self._new_name(last.hash, now)):
                return FileState(path, None, [])
            later = self._history.touching([literal(renamed)], since, f"{last.hash}..HEAD")
            now, commits, edits = renamed, later, [c for c in edits if c != last]
        return FileState(path, now, self._later_edits(record, path, edits))

    def _folder_state(
        self, record: Record, folder: str, log: Mapping[str, list[Commit]]
    ) -> FileState:
        """A folder that is gone is taken to have moved with the last file that left it."""
        inside = [path for path in log if path.startswith(f"{folder}/")]
        if not inside or self._exists(folder):
            return FileState(folder, folder, [])
        file = max(inside, key=lambda path: log[path][0].committed)
        now, below = self._file_state(record, file, log[file]).now, file.removeprefix(folder)
        return FileState(
            folder, now.removesuffix(below) if now and now.endswith(below) else None, []
        )

    def _later_edits(self, record: Record, path: str, edits: list[Commit]) -> list[Commit]:
        """The commits after a record, except those that it made or that implement it."""
        later = [commit for commit in edits if commit.authored > _since(record)]
        if not later:
            return []
        if record.captured:
            work = Work.parse(record.text)
            subjects = {commit.subject for commit in work.commits}
            own = [c for c in edits if c.hash.startswith(record.commits) or c.subject in subjects]
            others = [commit for commit in later if commit not in own]
            committed = work.commits and path not in work.uncommitted
            arrived = committed and (own or not self._was_rewritten(record))
            return others if arrived else others[:-1]
        window = _SQUASH_WINDOW if self._was_rewritten(record) else _IMPLEMENTATION_WINDOW
        return later[:-1] if later[-1].authored - _since(record) <= window else later

    def _was_rewritten(self, record: Record) -> bool:
        """Whether its branch may have come here by a squash, which has a later date."""
        if record.branch in self._own_branches:
            return False
        tip = self._tip(record)
        return not (tip and self._history.contains("HEAD", tip))

    def _is_unmerged(self, record: Record) -> bool:
        if record.branch in self._own_branches or not (tip := self._tip(record)):
            return False
        # A branch that was merged and then taken up again has only later commits waiting.
        first = min((commit.authored for commit in self._unmerged(tip)), default=None)
        return bool(first and first <= _since(record) + _IMPLEMENTATION_WINDOW and self._waits(tip))

    def _tip(self, record: Record) -> str | None:
        """Where its branch is or, once that is deleted, the record's own last commit."""
        last = next((commit for commit in reversed(record.commits) if commit.isalnum()), None)
        return self._repository.branch_tip(record.branch or "") or last

    def _waits_to_be_merged(self, tip: str) -> bool:
        """False if its commits or their lines came here by a rebase or a squash."""
        commits = self._unmerged(tip)
        paths = {change.path for commit in commits for change in commit.changes}
        arrived = self._history.touching(map(literal, paths), commits[-1].authored, f"{tip}..HEAD")
        if not arrived:
            return True
        theirs = self._history.lines_differing(f"HEAD...{tip}")
        ours = self._history.lines_changed(f"{tip}..HEAD", paths)
        return bool(theirs and ours is not None and not carries(theirs, ours))

    def _exists(self, path: str) -> bool:
        return os.path.lexists(self._repository.top / path)


def _may_have_changed(file: Path, since: datetime) -> bool:
    try:
        status = file.lstat()
    except (OSError, ValueError):
        return True
    return not stat.S_ISDIR(status.st_mode) and status.st_mtime > since.timestamp()


def _since(record: Record) -> datetime:
    """When its text was last written. A new tag or pin does not vouch for a memory."""
    if record.captured:
        return record.updated_at
    return record.history[-1].replaced_at if record.history else record.created_at


def _sentence(states: list[FileState]) -> str:
    """Describe one file, preferring a deleted or renamed one, and count the others."""
    changed = [state for state in states if state.now != state.path or state.edits]
    if not changed:
        return ""
    path, now, edits = min(changed, key=lambda state: state.now == state.path)
    facts = [] if now == path else [f"was renamed to {now}" if now else "was deleted"]
    if edits:
        day = times.local_day(edits[0].authored)
        facts.append(f"has changed since ({counted(len(edits), 'commit')}, last on {day})")
    others = f"; {counted(len(changed) - 1, 'other file')} changed too" if changed[1:] else ""
    return f"{path} {' and '.join(facts)}{others}"
