"""What a session changed, and what git says has become of it."""

from collections import Counter
from collections.abc import Iterator
from datetime import datetime
from functools import cached_property
from typing import TYPE_CHECKING

from ..records import Shown
from ..system.times import from_millis
from ..text import intent
from ..text.subjects import Merge
from ..work import Work
from . import titles
from .reader import SessionReader
from .session import Cited, Session

if TYPE_CHECKING:
    from ..history.commits import Commit
    from ..history.landed import Log

_SHARED_TERMS = 2


class SessionChanges:
    """Git is asked only when an answer needs it."""

    def __init__(self, reader: SessionReader, session: Session) -> None:
        self._reader = reader
        self.session, self._headers = session, session.headers
        (self._last_turn,) = reader.records([session.last_turn])
        records = reader.current([header for header in session.headers if header.kind == "work"])
        self.works = [(record, Work.parse(record.text)) for record in records]
        # Hash, subject and record, oldest first.
        self.commits = [(*commit, r.id) for r, work in self.works for commit in work.commits]

    @cached_property
    def files(self) -> list[Cited]:
        """The most often changed first."""
        changed = [(c.path, record.id) for record, work in self.works for c in work.changes]
        counts, last = Counter(path for path, _ in changed), dict(changed)
        return [Cited(path, last[path]) for path, _ in counts.most_common()]

    @cached_property
    def uncommitted(self) -> list[Cited]:
        """The files that nobody has committed since it changed them."""
        left = dict(self._left_by_session)
        for commit in self.later_commits if left else ():
            for path in {change.path for change in commit.changes} & left.keys():
                if commit.committed >= left[path].created_at.replace(microsecond=0):
                    del left[path]
        return [Cited(path, left[path].id) for path, _ in self.files if path in left]

    @property
    def awaiting_commit(self) -> list[str]:
        """Those of `uncommitted` that a worktree on this machine still has changes in."""
        log = self._log if self._left_by_session else None
        if not log or self.done or log.uncommitted.isdisjoint(self._left_by_session):
            return []
        return [path for path, _ in self.uncommitted if path in log.uncommitted]

    @property
    def names(self) -> list[str]:
        """What git would know its work by: its commits' subjects, and its branches' last parts."""
        last = self._headers[-1].branch or ""  # kim/search is a task's, and develop is not.
        tails = (name.rpartition("/")[2] for name in (*self._branches, last * ("/" in last)))
        return [*(subject for _, subject, _ in self.commits), *tails]

    @property
    def done(self) -> bool:
        """Whether the user has closed the session."""
        return self._last_turn.done

    @property
    def committed_since(self) -> bool:
        """Whether it left changes behind, and all of them have been committed by now."""
        return bool(self._left_by_session) and not self.uncommitted

    @property
    def last_change(self) -> datetime:
        changed = (record.created_at for record, work in self.works if work.changes)
        return max(changed, default=from_millis(self._headers[0].created))

    def merged_after(self, moment: datetime) -> str:
        """The number or the hash of the merge that has taken its work in since then."""
        for commit, merge in self._merges(moment):
            if self._branches and merge.branch:
                takes_it = titles.of_branch(merge.branch) in map(titles.of_branch, self._branches)
            else:
                quoted = any(subject in commit.message for _, subject, _ in self.commits if subject)
                takes_it = quoted or self._shares_files(commit)
            if takes_it:
                return merge.number or commit.hash[:7]
        return ""

    @property
    def moved_on(self) -> bool:
        """Whether a later merge took up its files, and no branch of its own still waits."""
        if self._branch_waits:
            return False
        created = {c.path for _, work in self.works for c in work.changes if c.verb == "Created"}
        return any(
            self._shares_files(commit) or created & {one.path for one in commit.changes}
            for commit, _ in self._merges(from_millis(self._headers[-1].created))
        )

    def carried_on(self, request: str) -> bool:
        """Whether it left nothing to commit, and a later commit has its files or its subject."""
        if self.uncommitted or self._branch_waits:
            return False
        terms, ended = intent.task_subject(request), from_millis(self._headers[-1].updated)
        return any(
            self.files or len(terms & intent.task_subject(commit.subject)) >= _SHARED_TERMS
            for commit in self.later_commits
            if commit.committed > ended
        )

    @property
    def _branch_waits(self) -> bool:
        return bool(self._log and any(map(self._log.repository.branch_tip, self._branches)))

    def _merges(self, moment: datetime) -> Iterator[tuple["Commit", Merge]]:
        for commit in self.later_commits if self._branches or self.files else ():
            merge = self._log and self._log.merge(commit)
            if merge and commit.committed >= moment.replace(microsecond=0):
                yield commit, merge

    def _shares_files(self, commit: "Commit") -> bool:
        """Whether it changed most of the session's files. One file in common may be chance."""
        shared = {path for path, _ in self.files} & {change.path for change in commit.changes}
        return len(shared) > max(len(self.files) / 2, 1)

    @cached_property
    def _branches(self) -> list[str]:
        """That of its task and the one that it ended on, unless that is a branch such as main."""
        ends = (titles.on_task_branch(self.session), self._headers[-1])
        return [end.branch for end in ends if end and end.branch and titles.of_branch(end.branch)]

    @cached_property
    def _log(self) -> "Log | None":
        return self._reader.git(self._last_turn.project)

    @cached_property
    def _left_by_session(self) -> dict[str, Shown]:
        """The files that it changed after its last commit, each with its last work record."""
        left: dict[str, Shown] = {}
        verbs: dict[str, list[str]] = {}
        for record, work in self.works:
            if work.commits:
                left, verbs = dict.fromkeys(work.uncommitted, record), {}
            for verb, path, _ in () if work.commits else work.changes:
                left[path], verbs[path] = record, [*verbs.get(path, ()), verb]
        undone = {p for p, own in verbs.items() if (own[0], own[-1]) == ("Created", "Deleted")}
        return {path: record for path, record in left.items() if path not in undone}

    @cached_property
    def later_commits(self) -> list["Commit"]:
        """The commits to its files since it began, but for its own. Without files, all."""
        if not self._log:
            return []
        found = self._log.after(
            from_millis(self._headers[0].created), {path for path, _ in self.files}
        )
        own = {subject for _, subject, _ in self.commits}
        ended = from_millis(self._headers[-1].updated)
        return [c for c in found if c.subject not in own or c.committed > ended]
