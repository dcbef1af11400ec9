"""Names that were in a repository and are gone: identifiers, options and files.

Absence alone proves nothing, since many names in a conversation never were in the code. So the
names that each commit removed are noted once, and only those are looked for in the worktree.
"""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress

from ..errors import StoreError
from ..records import Project, Record, derived_id
from ..store.git_answers import Answers, GitAnswers
from ..store.history import HistoryQueries, Removal
from ..store.store import Store
from ..system import git, times
from ..text.paths import looks_like_file, possible_paths
from .commits import MAX_COMMITS, History

_WORD = re.compile(r"(?<![\w-])--[a-z][a-z\d-]{2,60}|\b[A-Za-z]\w{4,79}\b", re.ASCII)
_COMPOUND = re.compile(r"--|[a-z\d][A-Z][a-z]|[A-Za-z\d]_[A-Za-z\d]")
_QUICK = 20  # Commits. Reading more is left to a call that nobody waits for.
_MIN_GONE = 1 / 4  # Of a text's names. Fewer are mentioned in passing, unless one is its first.


def names_in(text: str) -> list[str]:
    files = filter(looks_like_file, possible_paths(text))
    return list(dict.fromkeys([*_identifiers(text), *map(posixpath.basename, files)]))


class RemovedNames:
    def __init__(
        self, store: Store, project: Project, repository: git.Repository, seconds: float
    ) -> None:
        self._store = store
        self._queries = HistoryQueries(store)
        self._project = project
        self._history = History(repository, seconds)
        self._key = f"names read:{derived_id(str(project.number), str(repository.own))}"

    def labels(self, records: Sequence[Record], seconds: float) -> dict[str, str]:
        """For each record, the main name in it that a later commit took out of the code."""
        named = {record.id: names_in(record.text) for record in records}
        if not any(named.values()) or not (head := self._history.repository.head()):
            return {}
        with suppress(StoreError):
            self.catch_up(quick=True)
        # A name that a commit took out of one file may still be in another.
        removals = self._queries.removals(self._project, set().union(*named.values()))
        suspects = {
            record.id: [name for name in named[record.id] if _is_after(removals.get(name), record)]
            for record in records
        }
        absent, labels = self._absent(set().union(*suspects.values()), head, seconds), {}
        for record in records:
            gone = [name for name in suspects[record.id] if name in absent]
            if name := _main(gone, named[record.id], record.text):
                when = f"{times.local_day(removals[name].at)} by {removals[name].hash[:7]}"
                labels[record.id] = f"`{name}` is no longer in the code (removed on {when})"
        return labels

    def catch_up(self, *, quick: bool) -> None:
        head, read = self._history.repository.head(), self._store.meta.get(self._key)
        if not head or head == read:
            return
        if quick and read is None and len(self._history.recent(head, _QUICK)) == _QUICK:
            return
        limit = _QUICK if quick else MAX_COMMITS
        patches = self._history.patches(head, read, limit)
        if patches is None:
            return
        removals = {
            name: Removal(hash_, at)
            for hash_, at, patch in reversed(patches)
            for name in _removed_by(patch)
        }
        with self._store.db.short_lock_wait(), self._store.db.write(durable=False):
            self._queries.add_removals(self._project, removals)
            if len(patches) < limit or not quick:
                self._store.meta.set(self._key, head)

    def _absent(self, names: set[str], head: str, seconds: float) -> set[str]:
        """Those that the worktree is known to have nowhere."""
        by_subject = {derived_id("name", name): name for name in names}

        def ask(subjects: list[str]) -> Answers:
            asked = {by_subject[subject] for subject in subjects}
            files = set(filter(looks_like_file, asked))
            present = self._history.words_present(asked - files)
            present.update(map(posixpath.basename, self._history.files_present(files)))
            answers = {one: "" if by_subject[one] in present else "gone" for one in subjects}
            return dict.fromkeys(subjects) if self._history.timed_out else answers

        gone = GitAnswers(self._store.db).get(dict.fromkeys(by_subject, head), seconds, ask)
        return {by_subject[subject] for subject in gone}


def _is_after(removal: Removal | None, record: Record) -> bool:
    return bool(removal and removal.at > record.updated_at and removal.hash not in record.commits)


def _main(gone: list[str], names: list[str], text: str) -> str | None:
    """The gone name that the text has most often, unless it has them all only in passing."""
    mentions = Counter({name: text.count(name) for name in names})
    share = sum(mentions[name] for name in gone) / (mentions.total() or 1)
    matter = gone and (share >= _MIN_GONE or names[0] in gone)
    return max(gone, key=mentions.__getitem__) if matter else None


def _identifiers(text: str) -> Iterable[str]:
    return filter(_COMPOUND.search, dict.fromkeys(_WORD.findall(text)))


def _removed_by(patch: str) -> set[str]:
    removed, added = ("\n".join(re.findall(rf"\n{sign}(.*)", patch)) for sign in ("-", r"\+"))
    deleted = re.findall(r"\n--- \"?a?/?(.+?)[\t\"]?\n\+\+\+ /dev/null", patch)
    return {*_identifiers(removed)}.difference(_identifiers(added)) | {
        posixpath.basename(path) for path in deleted
    }
