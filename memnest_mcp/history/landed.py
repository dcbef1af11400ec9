"""What has landed on a repository's main branch, and what has been committed since some work."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import NamedTuple

from ..system import git, times
from ..text import subjects
from ..text.subjects import Merge, Subject
from .commits import MAX_LOG, Commit, History

_BRANCH_LIFE = timedelta(days=45)  # So long before a merge, its commits are still looked for.
_NARROW_QUERIES = 6  # After so many, reading the whole log once is quicker.
_LOCAL = ("--branches", "HEAD")


class Landing(NamedTuple):
    """A pull request, a merged branch or a single commit."""

    commit: Commit  # The one on the main branch.
    merge: Merge | None
    commits: list[Commit]  # Those that did the work, oldest first.

    @property
    def title(self) -> str:
        """A merge without one is known by its first commit that changes the product."""
        if self.merge and self.merge.title:
            return self.merge.title
        return min(self.commits, key=lambda one: subjects.parse(one.subject).supporting).subject

    @property
    def subject(self) -> Subject:
        return subjects.parse(self.title)


def founding(commits: Sequence[Commit]) -> Commit:
    """The first of a branch's commits that a person wrote. An agent's are on someone's behalf."""
    return min(commits, key=lambda one: one.by_bot)


def without_reverted(landings: Sequence[Landing]) -> list[Landing]:
    """Without each revert and the landing that it undoes, by the subject that git gives it."""
    kept = list(landings)
    reverts = [one for one in landings if one.title.startswith('Revert "')]
    for revert in reversed(reverts):  # Newest first, since a revert can itself be reverted.
        quoted = revert.title.removeprefix('Revert "').removesuffix('"')
        earlier = reversed(kept[: kept.index(revert)]) if revert in kept else ()
        if undone := next((x for x in earlier if quoted in (x.title, x.commit.subject)), None):
            kept = [one for one in kept if one not in (revert, undone)]
    return kept


class Log:
    """Serves one request, in which git gets `seconds` in all."""

    def __init__(self, repository: git.Repository, seconds: float) -> None:
        self.repository = repository
        self._history = History(repository, seconds)
        self._main_branches = repository.main_branches()
        self._queries = 0
        self._seconds = seconds
        self._landings: list[Landing] = []
        self._read_from: datetime | None = None
        self._truncated = False

    @property
    def incomplete(self) -> bool:
        return self._truncated or self._history.timed_out

    @cached_property
    def uncommitted(self) -> set[str]:
        """The files that are waiting to be committed, in any worktree."""
        tops = {self.repository.top, self.repository.common.parent, *self.repository.worktrees()}
        worktrees = filter(None, map(git.at, tops))
        return {path for one in worktrees for path in History(one, self._seconds).uncommitted()}

    def after(self, moment: datetime, paths: Collection[str]) -> list[Commit]:
        """The commits and merges on any local branch that changed these files, oldest first.

        Without `paths`, all of them.
        """
        self._queries += 1
        if self._queries > _NARROW_QUERIES:
            commits = self._whole_log
        else:
            commits = self._history.since(moment, _LOCAL, paths or None)
        return [
            commit
            for commit in reversed(commits)
            if commit.committed >= moment.replace(microsecond=0)
            if not paths or any(change.path in paths for change in commit.changes)
        ]

    def merge(self, commit: Commit) -> Merge | None:
        """None also for a commit that only brings the main branch in, as `git pull` makes."""
        found = subjects.merge(commit.message)
        return found if found and (found.number or self._is_side(found.branch)) else None

    def landings(self, first: datetime, last: datetime) -> list[Landing]:
        """Oldest first."""
        if self._read_from is None or first < self._read_from:
            log = self._history.since(max(first, times.EPOCH) - _BRANCH_LIFE, self._main_tips)
            self._truncated = len(log) == MAX_LOG and log[-1].committed > first
            self._landings, self._read_from = list(self._group(log)), first
        return [one for one in self._landings if first <= one.commit.committed <= last]

    def files(self, landings: Sequence[Landing]) -> dict[str, list[str]]:
        """By the hash of each, the paths that it changed."""
        commits = self._history.commits([one.commit.hash for one in landings])
        return {commit.hash: [change.path for change in commit.changes] for commit in commits}

    def on_branches(self, first: datetime, last: datetime) -> dict[str, list[Commit]]:
        """By local branch, the commits that the main one does not have, oldest first."""
        found: dict[str, list[Commit]] = {}
        excluded = (f"^{tip}" for tip in self._main_tips)
        for commit in reversed(self._history.since(first, ["--branches", *excluded])):
            if first <= commit.authored <= last and len(commit.parents) < 2:
                found.setdefault(commit.source, []).append(commit)
        return found

    def user(self, commits: Iterable[Commit]) -> set[str]:
        """The user's names and addresses, with those that these commits pair them with.

        One person often has two addresses under one name, and a host's account name besides.
        """
        known = self._configured_user
        own = (commit for commit in commits if known & {commit.author, commit.email})
        return known | {name for commit in own for name in (commit.author, commit.email)}

    @cached_property
    def _configured_user(self) -> set[str]:
        """With a time limit of its own, or after a slow log everyone's work would be the user's."""
        return History(self.repository, self._seconds).user()

    @cached_property
    def _whole_log(self) -> list[Commit]:
        return self._history.since(times.EPOCH, _LOCAL, [])

    @cached_property
    def _main_tips(self) -> list[str]:
        folders = ("refs/heads", "refs/remotes/origin")
        names = (f"{folder}/{name}" for folder in folders for name in self._main_branches if name)
        tips = set(filter(None, map(self.repository.tip, names)))
        return sorted(tips) or [self.repository.head() or "HEAD"]

    def _group(self, log: list[Commit]) -> Iterator[Landing]:
        """Give each merge on the main branch the commits that it was the first to bring in."""
        side = {commit.hash: commit for commit in log}
        mainline = {commit.hash for commit in self._take(side, self._main_tips, mainline=True)}
        for commit in (commit for commit in reversed(log) if commit.hash in mainline):
            brought = (c for c in self._take(side, commit.parents[1:]) if len(c.parents) < 2)
            members = sorted(brought, key=lambda one: one.authored) or [commit]
            if (merge := self.merge(commit)) or len(commit.parents) < 2:
                yield Landing(commit, merge, members)

    def _is_side(self, branch: str) -> bool:
        return branch.removeprefix("upstream/") not in self._main_branches

    def _take(
        self, commits: dict[str, Commit], starts: Iterable[str], *, mainline: bool = False
    ) -> Iterator[Commit]:
        """Remove and yield `starts` and their ancestors; as `mainline`, not merged branches."""
        waiting = list(starts)
        while waiting:
            if commit := commits.pop(waiting.pop(), None):
                waiting += commit.parents[:1] if mainline and self.merge(commit) else commit.parents
                yield commit
