"""Which captured work went into a commit, or into the changes that are not committed yet.

The store has no file contents. It goes by the commits that sessions made, by paths and by time.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import partial
from typing import Literal, NamedTuple

from ..history.commits import Commit, History, carries
from ..records import Record, Shard
from ..sessions.titles import of_branch
from ..store.lookups import HASH_PREFIX
from ..store.store import Store
from ..store.work import WorkQueries
from ..system import times
from ..text import subjects
from ..work import Work

# What tied the work to the code. A match by subject or by time is a guess.
Basis = Literal["hash", "uncommitted", "subject", "time"]

_LONGEST_WAIT = timedelta(days=30)  # From an edit to its commit.
_SECOND = timedelta(seconds=1)  # Git's times are rounded down to it.
_MAX_FILES, _MAX_CHECKED, _MESSAGE_LINES = 50, 20, 100


class Authors(NamedTuple):
    work: list[Record]  # Newest first.
    basis: Basis


class Authorship:
    def __init__(self, store: Store, shards: Sequence[Shard], history: History | None) -> None:
        self._store = store
        self._shards = shards
        self._history = history
        self._work = WorkQueries(store)

    def of_hash(self, hash_: str) -> Authors:
        """For a commit that git does not know here."""
        return Authors(self._leading_to(self._committers(hash_), ()), "hash")

    def of_uncommitted(self, path: str) -> Authors:
        if not (history := self._history):
            return Authors([], "uncommitted")
        since = history.last_change(path, "HEAD")
        recent = [w for w in self._work_on([path]) if not since or w.updated_at > since]
        pending = [
            work
            for work in recent[:_MAX_CHECKED]
            if _left_uncommitted(work, path)
            # Its session may have committed it on another branch.
            and not any(
                history.lines_changed(f"{hash_}^!", [path])
                for hash_ in self._next_commits(work, times.now())
            )
        ]
        # Other worktrees have their own changes, but the user may also have switched branches.
        here = [work for work in pending if work.branch in (None, history.repository.branch())]
        return Authors(here or pending, "uncommitted")

    def of_commit(
        self, commit: Commit, path: str | None = None, line: str | None = None
    ) -> Authors:
        """With `path` and `line`, only the work that may have written that line of the file."""
        paths = [path] if path else [change.path for change in commit.changes][:_MAX_FILES]
        merged = self._history.merged_by(commit.hash) if self._history else []
        committers = self._committers(commit.hash, *merged)
        if work := [w for w in self._leading_to(committers, paths) if w.paths]:
            # The user may have committed some of it by hand in between.
            latest = work if merged else self._since_last_commit(work, commit, paths)
            return Authors(latest or work, "hash")
        evidence = self._evidence(commit, paths, line)
        verdict = partial(self._went_into, commit=commit, paths=paths, evidence=evidence)
        rewritten = [] if committers else self._leading_to(self._rewritten_into(commit), paths)
        if work := [one for one in rewritten if verdict(one) is not False]:
            return Authors(work, "subject")
        # The commit was made by hand, or squashed under a new message.
        verdicts = {one: verdict(one) for one in self._shortly_before(commit, paths)}
        possible = [one for one in verdicts if verdicts[one] is None]
        work = (
            [one for one in verdicts if verdicts[one]]
            or self._since_last_commit(possible, commit, paths)
            # A squashed branch is older than what reached its files from elsewhere in the meantime.
            or [one for one in possible if self._was_squashed(one, commit)]
        )
        return Authors(work, "time") if work or not committers else Authors(committers, "hash")

    def _committers(self, *hashes: str) -> list[Record]:
        """The work that recorded one of these commits."""
        found = self._store.lookups.find("commit", (h[:HASH_PREFIX].lower() for h in hashes))
        return [
            work
            for work in self._store.records.by_number(number for _, number in found).values()
            if work.shard in self._shards and work.kind == "work"
            if any(_same(a, b) for a in work.commits for b in hashes)
        ]

    def _rewritten_into(self, commit: Commit) -> list[Record]:
        """The work that made a commit whose subject is in this one's message, as after a squash."""
        lines = commit.message.splitlines()[:_MESSAGE_LINES]
        listed = {re.sub(r"^[\s*-]+| \([#!]\d+\)$", "", line) for line in lines} - {""}
        found = self._work.committing(listed, self._shards, commit.committed + _SECOND)
        return found[:_MAX_CHECKED]

    def _leading_to(self, committers: Sequence[Record], paths: Collection[str]) -> list[Record]:
        """In each committer's session, the work on `paths` since the commit before its own."""
        found = []
        for committer in committers:
            session = self._work.in_session(committer.session, committer.shard)
            for work in reversed([w for w in session if w.created_at <= committer.created_at]):
                own = work.id == committer.id
                files = [p for p in work.paths if own or _left_uncommitted(work, p)]
                if any(p in paths for p in files) if paths else own or files:
                    found.append(work)
                if not own and Work.parse(work.text).commits:
                    break
        return newest_first(found)

    def _shortly_before(self, commit: Commit, paths: Sequence[str]) -> list[Record]:
        """The latest work on its files, but for that on the branch of another task."""
        first, last = commit.authored - _LONGEST_WAIT, commit.committed + _SECOND
        earlier = [work for work in self._work_on(paths) if first <= work.created_at <= last]
        merge = subjects.merge(commit.message)
        if task := of_branch(merge.branch if merge else None):
            earlier = [work for work in earlier if of_branch(work.branch) in ("", task)]
        before_writing = [w for w in earlier if w.created_at <= commit.authored + _SECOND]
        # The two times differ after a rebase, which adds no work, and after an amend, which may.
        return (before_writing or earlier)[:_MAX_CHECKED]

    def _was_squashed(self, work: Record, commit: Commit) -> bool:
        """A guess: git no longer has the work's commits, and this one changed all of its files."""
        lost = self._history and work.commits and not self._history.commit(work.commits[-1])
        return bool(lost) and {*work.paths} <= {change.path for change in commit.changes}

    def _since_last_commit(
        self, work: list[Record], commit: Commit, paths: Sequence[str]
    ) -> list[Record]:
        """The work that no earlier commit to its files can have taken."""
        last: dict[str, datetime | None] = {}

        def is_new(one: Record, path: str) -> bool:
            if path not in last and self._history:
                last[path] = self._history.last_change(path, f"{commit.hash}^", commit.authored)
            return not (since := last.get(path)) or one.updated_at > since

        return [w for w in work if any(is_new(w, path) for path in w.paths if path in paths)]

    def _evidence(self, commit: Commit, paths: Sequence[str], line: str | None) -> set[str]:
        """The changed lines that are in question."""
        if line is not None:
            return {f"+{line.strip()}"} if line.strip() else set()
        return (self._history and self._history.lines_changed(f"{commit.hash}^!", paths)) or set()

    def _went_into(
        self, work: Record, commit: Commit, paths: Sequence[str], evidence: set[str]
    ) -> bool | None:
        """Whether the session's own commit of the work has the evidence. None if git lacks it."""
        if not self._history or not evidence:
            return None
        verdict = None
        for hash_ in self._commits_of(work, paths, commit.committed + _SECOND):
            if lines := self._history.lines_changed(f"{hash_}^!", paths):
                alike = carries(lines, evidence) or carries(evidence, lines)
                if alike and not self._history.contains(commit.hash, hash_):
                    return True
                verdict = False
        return verdict

    def _commits_of(self, work: Record, paths: Sequence[str], until: datetime) -> Iterator[str]:
        """Its own and, if it left one of the files uncommitted, the next ones in its session."""
        yield from filter(str.isalnum, work.commits)
        if any(_left_uncommitted(work, path) for path in work.paths if path in paths):
            yield from self._next_commits(work, until)

    def _next_commits(self, work: Record, until: datetime) -> Iterator[str]:
        session = self._work.in_session(work.session, work.shard)
        later = (w.commits for w in session if work.created_at < w.created_at <= until)
        return filter(str.isalnum, next(filter(None, later), ()))

    def _work_on(self, paths: Sequence[str]) -> list[Record]:
        find = self._store.lookups.of_path
        numbers = {number for path in paths for number in find(path, self._shards, whole=True)}
        found = self._store.records.by_number(numbers).values()
        return newest_first(record for record in found if record.kind == "work")


def newest_first(records: Iterable[Record]) -> list[Record]:
    return sorted({r.id: r for r in records}.values(), key=lambda r: r.created_at, reverse=True)


def _left_uncommitted(record: Record, path: str) -> bool:
    """Whether the work changed a file and did not commit that."""
    work = Work.parse(record.text)
    return not work.commits or path in work.uncommitted


def _same(one: str, other: str) -> bool:
    """Either hash may be abbreviated."""
    return one.lower().startswith(other.lower()[: len(one)])
