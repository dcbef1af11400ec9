"""`code_changed`: what has become of the code that a record is about. Hooks import this module."""

import re
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache
from itertools import islice, takewhile

from ..memories.read_gate import ReadGate
from ..projects.projects import Location, Projects
from ..records import Project, Record, Shard, derived_id
from ..store.git_answers import Answers, GitAnswers
from ..store.selection import Selection
from ..store.store import Store
from ..system import git
from ..text import frame
from ..text.budget import Budget

# Seconds that git gets for one call.
IN_A_HOOK, IN_A_REPLY, PATIENT = 0.5, 1.0, 30.0
_MIN_SHARE, _MAX_SHARE = 0.04, 0.18  # Of a text's budget, held back for its labels.
_MIN_DIVIDED = 150  # Tokens. A smaller budget is all needed for its one line.
_ITEM, _FLAG = r" *[-*] \[([^\]]+)\]", " (code_changed)"
_RULES = ("preference", "correction")  # These apply whichever branch they were said on.
_BATCH = 500  # Records.


class CodeChanges:
    def __init__(self, store: Store, projects: Projects, gate: ReadGate) -> None:
        self._store = store
        self._gate = gate
        self._projects = projects
        self._answers = GitAnswers(store.db)
        self._prepared: tuple[Project, str | None, str | None] | None = None

    def labels(
        self,
        records: Iterable[Record],
        location: Location | None = None,
        seconds: float = IN_A_REPLY,
    ) -> dict[str, str]:
        """A short sentence, by id, for each record whose code is known to have changed.

        Pass all that you will show in one call, each with only the part of its text that you will
        show. It writes, so not inside a read transaction.
        """
        texts = {record.id: record.text for record in records if record.project}
        stored = self._store.records.by_id(texts)  # A masked path or branch would mislead git.
        by_project: dict[Project | None, list[Record]] = {}
        for record in filter(_is_about_code, stored.values()):
            by_project.setdefault(record.project, []).append(record)
        labels: dict[str, str] = {}
        deadline = time.monotonic() + seconds
        for project, own in by_project.items():
            location = location or self._projects.last_seen_at(None)
            if project and (repository := self._repository(project, location)):
                labels |= self._changed_files(own, repository, seconds, deadline)
                rest = [r for r in own if r.id not in labels and r.kind != "work"]
                if rest and (left := deadline - time.monotonic()) > 0:
                    from .names import RemovedNames

                    names = RemovedNames(self._store, project, repository, left)
                    labels |= names.labels([r.updated(text=texts[r.id]) for r in rest], seconds)
        return {id_: self._gate.text(label, stored[id_]) for id_, label in labels.items()}

    def room(self, limit: Budget, location: Location) -> Budget:
        """The part of a budget that a text may fill, going by how many labels there have been."""
        if limit.tokens < _MIN_DIVIDED:
            return limit
        size = self._answers.label_bytes(Shard.of(location.project, captured=False))
        share = max(size / 2 / limit.tokens, 1.5 * size / max(limit.bytes, 1))
        return limit.part(1 - min(max(share, _MIN_SHARE), _MAX_SHARE))

    def mark(self, text: str, limit: Budget, location: Location, seconds: float = IN_A_HOOK) -> str:
        """A text for an agent, with the labels at the ends of its `- [id]` lines.

        Lay the text out in `room(limit, location)`. Where room runs out, a line gets only a flag.
        """
        lines = text.split("\n")
        items = ((at, re.match(_ITEM, line)) for at, line in enumerate(lines))
        records = {
            at: r for at, item in items if item and (r := self._store.records.named(item[1]))
        }
        shown = (replace(record, text=_item_at(lines, at)) for at, record in records.items())
        labels = self.labels(shown, location, seconds)
        waiting = [at for at, record in records.items() if record.id in labels]
        if not waiting:
            return text
        left = limit.tokens - limit.cost(text)
        flag = limit.cost(_FLAG)
        for done, at in enumerate(waiting, start=1):
            mark = f" (code_changed: {frame.inert(labels[records[at].id])})"
            if (cost := limit.cost(mark)) + flag * (len(waiting) - done) > left:
                mark, cost = _FLAG, flag
            if cost <= left:
                lines[at] += mark
                left -= cost
        return "\n".join(lines)

    def changed(self, records: Iterable[Record], location: Location) -> Iterator[Record]:
        """Those that have a label. It reads them a batch at a time."""
        waiting = iter(records)
        while batch := list(islice(waiting, _BATCH)):
            labels = self.labels(batch, location, PATIENT)
            yield from (record for record in batch if record.id in labels)

    def earlier_names(self, path: str, location: Location, seconds: float = IN_A_HOOK) -> list[str]:
        """The paths that a file had before it was renamed, the latest first."""
        repository = self._repository(location.project, location)
        if not repository or not (head := repository.head()):
            return []

        def ask(subjects: list[str]) -> Answers:
            from .commits import History

            history = History(repository, seconds)
            names = "\0".join(history.earlier_names(path))
            return {subjects[0]: None if history.timed_out else names}

        answers = self._answers.get({derived_id("names", path): head}, seconds, ask)
        return [name for names in answers.values() for name in names.split("\0")]

    def prepare(self, location: Location) -> None:
        """After each commit: note the names that it removed, and label the memories in advance."""
        project = location.project
        if not project or not (repository := self._repository(project, location)):
            return
        if (state := (project, repository.head(), repository.branch())) != self._prepared:
            from .names import RemovedNames

            self._prepared = state
            RemovedNames(self._store, project, repository, PATIENT).catch_up(quick=False)
            memories = Selection((Shard.of(project, captured=False),))
            self.labels(self._store.records.newest(memories, "active", _BATCH), location, 5)

    def _changed_files(
        self, records: list[Record], repository: git.Repository, seconds: float, deadline: float
    ) -> dict[str, str]:
        """Labels on the files that memories and work are about, and on any record's branch."""
        mentions = self._store.lookups.mentions([r.id for r in records if not r.captured])
        records = [r for r in records if r.kind != "commit"]
        records = [r for r in records if r.paths or r.id in mentions or _is_tied_to_branch(r)]
        if not records or not (head := repository.head()):
            return {}
        here, tip = repository.branch() or "", cache(repository.branch_tip)
        stamps = {
            r.id: derived_id(head, here, (r.branch and tip(r.branch)) or "", str(r.updated_at))
            for r in records
        }

        def ask(ids: list[str]) -> Answers:
            from .drift import Drift

            missing, left = [r for r in records if r.id in ids], deadline - time.monotonic()
            return Drift(repository, left).labels(missing, mentions) if left > 0 else {}

        return self._answers.get(stamps, seconds, ask)

    def _repository(self, project: Project | None, location: Location) -> git.Repository | None:
        repository = self._projects.repository(project, location)
        return repository if repository and repository.has_whole_history() else None


def _item_at(lines: list[str], at: int) -> str:
    """A line, with the indented ones below it that have no id of their own."""
    below = takewhile(lambda line: line[:1] == " " and not re.match(_ITEM, line), lines[at + 1 :])
    return " ".join([lines[at], *below])


def _is_about_code(record: Record) -> bool:
    did_work = record.kind == "work" and bool(record.paths or record.commits)
    return did_work or record.kind in ("turn", "commit") or not record.captured


def _is_tied_to_branch(record: Record) -> bool:
    return record.branch not in (None, "main", "master") and record.kind not in _RULES
