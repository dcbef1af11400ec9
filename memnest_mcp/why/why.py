"""The requests, reasons and memories behind a file, line, symbol, commit or pull request."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path

from ..errors import InputError
from ..history.changes import PATIENT, CodeChanges
from ..history.commits import Commit, History
from ..history.messages import as_record
from ..history.names import names_in
from ..memories.read_gate import ReadGate
from ..projects.paths import ProjectPaths
from ..projects.projects import Location, Projects
from ..records import MAX_PATH_LENGTH, WITHHELD, Record, Shown, well_formed
from ..redaction import redact
from ..sessions.reader import SessionReader
from ..store.candidates import Candidates
from ..store.corrections import Corrections
from ..store.history import HistoryQueries
from ..store.selection import Selection
from ..store.store import Store
from ..system import git
from ..text import analyzer
from ..text.paths import is_prose, looks_like_file
from ..work import Change, Work
from .authorship import Authors, Authorship, Basis, newest_first
from .stories import Story, story

_HASH = re.compile(r"[0-9a-fA-F]{7,64}")
_PULL_REQUEST = re.compile(r"(?i)(?:PR|MR|pull request)? ?[#!]?(\d{1,6})")
_LINK = re.compile(r"^\S*/(?:pull|merge_requests|commits?)/([0-9a-f]+)(?:[/#?]\S*)?$")
_LABEL = re.compile(r"(?i)^(?:commit|function|method|class) ")
_SYMBOL = re.compile(r"(?:\w+(?:\.|::|#))*[A-Za-z_]\w{2,}(?:\(\))?", re.ASCII)
_FILE_OF_SYMBOL = re.compile(r"^\S+?\.\w+(?:::?|#)")  # As in src/app.py::main.
_MAX_FILES, _MAX_MEMORIES, _MAX_RANKED, _MAX_COMMITS = 50, 20, 30, 5
_MAX_READ = 200  # Records that mention a name.
_LINE_READ = 2000  # Characters.
_NOTES: dict[Basis, str] = {
    "hash": "",
    "uncommitted": "It is not committed yet. This work changed the file since its last commit.",
    "subject": "This is a guess: the commit was squashed or rebased, and is matched by subject.",
    "time": "This is a guess: no session made this commit, so it is matched by path and time.",
}


@dataclass
class Explanation:
    path: str | None = None
    line: int | None = None
    symbol: str | None = None
    code: str | None = None  # The line's text.
    commit: Commit | None = None
    hash: str | None = None  # Of a commit that only the store knows.
    earlier_names: list[str] = field(default_factory=list)
    basis: Basis | None = None  # None for the history of a file.
    note: str = ""  # How the work was found, or why none was.
    stories: list[Story] = field(default_factory=list)
    more: int = 0  # Exchanges after those in `stories`.
    memories: list[Shown] = field(default_factory=list)
    commits: list[Shown] = field(default_factory=list)  # Further ones, with their messages.
    code_changed: dict[str, str] = field(default_factory=dict)

    @property
    def guess(self) -> bool:
        return bool(self.stories) and self.basis in ("subject", "time")

    @property
    def title(self) -> str:
        if self.path:
            return f"{self.path}:{self.line}" if self.line else self.path
        commit = self.commit.hash if self.commit else self.hash or ""
        return self.symbol or f"commit {commit[:10]}"


# An explanation without its stories, and the work records that they will be made from.
Draft = tuple[Explanation, list[Record]]


class Why:
    """Answers for one location: a project and one of its worktrees."""

    def __init__(
        self,
        store: Store,
        projects: Projects,
        gate: ReadGate,
        changes: CodeChanges,
        location: Location,
    ) -> None:
        if location.name is None:
            raise InputError("this folder is in no project; run it in a repository, or name one")
        self._store = store
        self._changes = changes
        self._location = location
        self._paths = ProjectPaths(location, projects)
        self._shards = projects.shards(location, "project")
        self._gate = gate
        self._reader = SessionReader(store, gate)
        repository = git.find(self._paths.top) if self._paths.top else None
        self._history = History(repository, PATIENT) if repository else None
        self._authorship = Authorship(store, self._shards, self._history)

    def explain(self, target: str, limit: int, offset: int = 0) -> Explanation:
        """With `limit` exchanges, from `offset` on."""
        found, work = self._look_up(well_formed(target).strip())
        focus = analyzer.content_terms(found.code or (found.commit and found.commit.subject) or "")
        if found.basis and len(work) > 1:
            work = self._likeliest_first(work[:_MAX_RANKED], {*focus}) + work[_MAX_RANKED:]
        focus += analyzer.content_terms(posixpath.basename(found.path or found.symbol or ""))
        found.stories = [story(self._reader, one, focus) for one in work[offset : offset + limit]]
        found.more = len(work[offset + limit :])
        found.code = found.code and redact(self._gate.text(found.code)[:_LINE_READ], ())[0]
        if commit := found.commit:
            found.commit = commit._replace(message=self._message(commit))
            found.commits = [one for one in found.commits if commit.hash not in one.commits]
        shown = (*found.memories, *(one.work for one in found.stories))
        found.code_changed = self._changes.labels(shown, self._location)
        return found

    def _look_up(self, target: str) -> Draft:
        """A file that exists goes before a commit of the same name."""
        if not target or len(target) > MAX_PATH_LENGTH:
            raise InputError("give a path, a line as in src/app.py:12, a symbol, a commit or #12")
        if not self._paths.locate(target).whole:
            target = _LINK.sub(r"\1", _LABEL.sub("", target).strip("`"))
            if pull := _PULL_REQUEST.fullmatch(target):
                return self._of_pull_request(pull[1])
        (path, whole), line = self._paths.cited(target)
        if not whole and line is None:
            commit = self._history.commit(target) if self._history else None
            if commit or (_HASH.fullmatch(target) and not self._about([path], whole)):
                return self._of_commit(target, commit)
        if not whole and (files := self._paths.files_named([path])[path]):
            if line and files[1:]:
                choices = ", ".join(files[:20])
                raise InputError(f"several files end in {path}; give one of: {choices}")
            path, whole = (path, False) if files[1:] else (files[0], True)
        found, work = self._of_path(path, whole)
        target = _FILE_OF_SYMBOL.sub("", target)
        is_symbol = _SYMBOL.fullmatch(target) and not looks_like_file(target)
        if is_symbol and found.note == _unknown(path):
            # Of `RetryQueue.run`, only the first part is rare enough to look for.
            name = names_in(target)[-1:] or [max(re.findall(r"\w+", target), key=len)]
            return self._of_symbol(name[0]) or (found, work)
        return (found, work) if line is None else self._of_line(found, line, work)

    def _of_path(self, path: str, whole: bool) -> Draft:
        """The work that created the file comes first, and then the newest."""
        records = self._about([path], whole)
        names = self._changes.earlier_names(path, self._location, PATIENT)
        # A rename that is not committed, or that git cannot tell from a rewrite.
        changes = (c for r in records if r.kind == "work" for c in Work.parse(r.text).changes)
        names += (c.old_path for c in changes if c.old_path and c.path == path)
        names = [name for name in dict.fromkeys(names) if name != path]
        records = newest_first([*records, *self._about(names, whole=True)])
        found = Explanation(path, earlier_names=names, memories=self._memories(records))
        work = [record for record in records if record.kind == "work"]
        created = {Change("Created", name) for name in (path, *names)}
        work.sort(key=lambda one: created.isdisjoint(Work.parse(one.text).changes))
        with_a_body = [one for one in records if one.kind == "commit" and "\n" in one.text]
        found.commits = self._gate.show(with_a_body[:_MAX_COMMITS])
        exists = os.path.lexists((self._paths.top or Path()) / path)
        if not exists and self._history and (commit := self._history.removal(path)):
            new_name = self._history.new_name(commit.hash, path)
            found.commit = commit
            found.note = f"This commit {f'renamed it to {new_name}' if new_name else 'deleted it'}."
        elif not (work or found.memories or found.commits):
            known = whole or self._paths.files_named([path])[path]
            found.note = "Nothing stored is about it." if known else _unknown(path)
        return found, work

    def _of_line(self, found: Explanation, line: int, all_work: list[Record]) -> Draft:
        path, history = found.path or "", self._history
        found.line, found.code = line, _line_of((self._paths.top or Path()) / path, path, line)
        if not history or not history.repository.has_whole_history():
            shown = found.note or "This is the file's history."
            found.note = f"Tracing a line takes git and a full clone. {shown}"
            return found, all_work
        if not history.repository.is_readable():
            found.note = "Git cannot read this repository; `git status` says why."
            return found, all_work
        blame = history.blame(path, line)
        if blame and blame.hash and (commit := history.commit(blame.hash)):
            found.commit = commit
            authors = self._authorship.of_commit(commit, blame.path, found.code)
        elif blame or not history.last_change(path, "HEAD"):
            authors = self._authorship.of_uncommitted(path)
        else:
            found.note = "Git could not trace the line. This is the file's history."
            return found, all_work
        none = "No captured session wrote this line"
        none += "." if found.commit else ", and it is not committed yet."
        others = f" The file's history, without :{line}, has other work." if all_work else ""
        return _attributed(found, authors, none + others)

    def _of_commit(self, name: str, commit: Commit | None) -> Draft:
        authors = self._authorship.of_commit(commit) if commit else self._authorship.of_hash(name)
        if not commit and not authors.work:
            raise InputError(f"neither git nor a captured session knows a commit or file {name}")
        files = [change.path for change in commit.changes] if commit else []
        files = files or [path for work in authors.work for path in work.paths]
        memories = self._memories(newest_first(self._about(files[:_MAX_FILES], whole=True)))
        found = Explanation(commit=commit, hash=name, memories=memories)
        return _attributed(found, authors, "No captured session made this commit.")

    def _of_pull_request(self, number: str) -> Draft:
        if not self._history or not (commit := self._history.pull_request(number)):
            work, memories = self._mentioning(number, rf"(?:#|PR |/pull/){number}\b")
            if not (work or memories):
                raise InputError(f"no merge here and no session names #{number}; try `git pull`")
            note = "It is not merged here. These mention it."
            return Explanation(symbol=f"#{number}", note=note, memories=memories), work
        found, work = self._of_commit(commit.hash, commit)
        found.commits = self._stored(self._history.merged_by(commit.hash))
        return found, work

    def _of_symbol(self, name: str) -> Draft | None:
        """The commit that brought it in and the work on that, then other work that speaks of it."""
        commits = self._history.mentioning(name) if self._history else []
        # A plan may name it long before the code has it.
        commits = [c for c in commits if not all(is_prose(f.path) for f in c.changes)] or commits
        work, memories = self._mentioning(name, rf"\b{name}\b")
        found = Explanation(symbol=name, memories=memories)
        if not commits:
            found.note = "No commit here has it. These mention it."
            return (found, work) if work or memories else None
        found.commit, found.commits = commits[-1], self._stored([c.hash for c in commits[:-1]])
        authors = self._authorship.of_commit(found.commit)
        _attributed(found, authors, "No captured session made it.")
        found.note = f"This commit brought it in. {found.note}".strip()
        if self._history and not self._history.words_present([name]):
            found.note += f" It is gone: {commits[0].hash[:10]} was the last commit to touch it."
        return found, list({one.id: one for one in (*authors.work, *work)}.values())

    def _mentioning(self, word: str, pattern: str) -> tuple[list[Record], list[Shown]]:
        """The work of the exchanges that mention something, oldest first, and the memories."""
        term, containing = analyzer.terms(word)[:1], Corrections(self._store).containing
        numbers = [n for shard in self._shards for n in containing(term, shard)[:_MAX_READ]]
        shown = self._gate.show(self._store.records.in_order(numbers))
        records = [record for record in shown if re.search(pattern, record.text)]
        work = (one for record in records for one in self._reader.exchange(record).work[:1])
        return newest_first(work)[::-1], self._memories(records)

    def _stored(self, hashes: Sequence[str]) -> list[Shown]:
        project = self._location.project
        ids = HistoryQueries(self._store).commits(project) if project else {}
        records = self._store.records.by_id(ids[hash_] for hash_ in hashes if hash_ in ids)
        return self._gate.show(newest_first(records.values())[:_MAX_COMMITS])

    def _message(self, commit: Commit) -> str:
        """As its record would be shown, whether or not it has one."""
        record = as_record(self._store, commit, self._location.project)
        record = replace(record, text=redact(record.text, ())[0])
        deleted = self._store.records.inactive([record.id]) or self._store.purged.among([record])
        return WITHHELD if deleted else self._gate.one(record).text

    def _about(self, paths: Sequence[str], whole: bool) -> list[Record]:
        find = self._store.lookups.of_path
        numbers = (number for path in paths for number in find(path, self._shards, whole=whole))
        found = list(dict.fromkeys(numbers))
        shown = Candidates(self._store.db).selected(found, Selection(self._shards))
        return list(self._store.records.in_order([number for number in found if number in shown]))

    def _likeliest_first(self, work: list[Record], focus: set[str]) -> list[Record]:
        """By the terms that each exchange shares with the code. One that few share weighs more."""
        shared = {one.id: self._terms(one) & focus for one in work}
        counts = Counter(term for terms in shared.values() for term in terms)
        score = {id_: sum(1 / counts[term] for term in sorted(ts)) for id_, ts in shared.items()}
        return sorted(work, key=lambda one: (not one.paths, -score[one.id]))

    def _terms(self, work: Record) -> set[str]:
        """Of all that was said and done in its exchange."""
        records = self._reader.exchange(work).records
        return {term for record in records for term in analyzer.terms(record.text[:20_000])}

    def _memories(self, records: Sequence[Record]) -> list[Shown]:
        return self._gate.show([r for r in records if not r.captured][:_MAX_MEMORIES])


def _attributed(found: Explanation, authors: Authors, if_none: str) -> Draft:
    found.basis = authors.basis if authors.work else None
    found.note = _NOTES[authors.basis] if authors.work else if_none
    if found.line and authors.work[1:]:
        several = f"{len(authors.work)} exchanges may have written it; the likeliest comes first."
        found.note = f"{found.note} {several}".strip()
    return found, authors.work


def _line_of(file: Path, path: str, line: int) -> str:
    if not os.path.isfile(file):
        raise InputError(f"there is no file {path}; if it was deleted, leave out the line")
    with file.open("rb") as lines:
        text = next(islice(lines, line - 1, None), None) if line else None
    if text is None:
        raise InputError(f"{path} has no line {line}; give one that it has, counting from 1")
    return text.decode("utf-8-sig", "replace").strip()


def _unknown(path: str) -> str:
    return f"There is no file, symbol or commit {path} here, and nothing stored is about one."
