"""The lines of a digest that come from git: the user's work, and what others landed."""

from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from functools import cached_property

from ..history.commits import Commit
from ..history.landed import Landing, founding, without_reverted
from ..history.messages import as_record
from ..redaction import redact
from ..store.timeline import Span
from ..system.times import from_millis, local_day, to_millis
from ..text import frame, paths, snippets, subjects
from ..text.calendar import DAY
from ..text.plurals import listed
from .page import Line
from .reader import TreeReader

_TITLE_LENGTH = 140  # Characters.
_NAMED = 3  # Of the changes or authors that share a line.
_MIN_CODE = 1 / 4  # Of the changed files.
_UPKEEP = {"refactor": "Refactoring", "test": "Tests", "docs": "Documentation", "chore": "Chores"}


class Landings:
    """Of one project in some days. Without a repository on this machine there are none."""

    def __init__(self, reader: TreeReader, span: Span) -> None:
        self._reader, self._project = reader, next(filter(None, reader.owners), None)
        first, last = self._first, self._last = [from_millis(end) for end in span]
        log = self.log = reader.git(self._project)
        landings = without_reverted(log.landings(first, last)) if log else []
        branches = log.on_branches(first, last) if log else {}
        self._since = log.landings(first, max(last, reader.now)) if log else []
        groups = (*(one.commits for one in self._since), *branches.values())
        self._user = log.user(commit for group in groups for commit in group) if log else set()
        self._branches = {name: own for name, own in branches.items() if self.is_own(own)}
        kept = [one for one in landings if not self._is_removed([one.commit, *one.commits])]
        self._own = [one for one in kept if self.is_own(one.commits)]
        self._others = [one for one in kept if not self.is_own(one.commits)]

    def by_user(self, worked_on: Collection[Landing | None]) -> dict[str, list[Line]]:
        """By the title of their section. `worked_on` has the landings of these days' sessions."""
        kinds = ((label, self._of_type(self._own, type_)) for type_, label in _UPKEEP.items())
        return {
            "Landed": [self._dated(one) for one in self._of_type(self._own, "feat")],
            "Fixed": [self._dated(one) for one in self._of_type(self._own, "fix")],
            "In progress": self._in_progress(worked_on),
            "Upkeep": [self._summed(label, own) for label, own in kinds if own],
        }

    def by_others(self) -> list[Line]:
        """Their changes to the product, by author."""
        found, ranks = [], dict[str, int]()
        types = ("feat", "fix", "refactor")  # What is called refactoring may change a format.
        for one in (one for type_ in types for one in self._of_type(self._others, type_)):
            author = self._safe(founding(one.commits).author, one.commit)
            order = ranks.setdefault(author, len(ranks)), to_millis(one.commit.committed)
            found.append(Line(f"- {author}: {self._title(one)}").at(*order))
        return found

    def moments(self) -> list[datetime]:
        """When the user's work landed, or was committed on a branch."""
        unmerged = (commit.authored for own in self._branches.values() for commit in own)
        return [*(one.commit.committed for one in self._own), *unmerged]

    def named(self, names: Iterable[str]) -> Landing | None:
        """The landing, in these days or since, that has one of these subjects or branches."""
        return next((self._by_name[name] for name in names if name and name in self._by_name), None)

    def is_own(self, commits: Sequence[Commit]) -> bool:
        """Whether the user began it. Where git does not know the user, all count as theirs."""
        return not self._user or self._is_by_user(founding(commits))

    def _in_progress(self, worked_on: Collection[Landing | None]) -> list[Line]:
        """What the user committed or `worked_on` in these days, and landed later or not yet."""
        found = [
            Line(f"- {self._title(one, f'landed on {local_day(one.commit.committed)}')}")
            for one in self._since
            if one.commit.committed > self._last and self.is_own(one.commits)
            if one in worked_on or any(self._first <= c.authored <= self._last for c in one.commits)
            if not self._is_removed([one.commit, *one.commits])
        ]
        # A squash leaves its branch behind, with commits that the main branch will never have.
        squashed = "\n".join(one.commit.message for one in self._since)
        for branch, commits in self._branches.items():
            kept = [commit for commit in commits if not self._is_removed([commit])]
            if kept and not any(commit.subject in squashed for commit in kept):
                kept.sort(key=lambda commit: subjects.parse(commit.subject).supporting)
                steps = [Landing(commit, None, [commit]) for commit in kept]
                found.append(self._summed(f"On branch {self._safe(branch, kept[0])}", steps))
        return found

    @cached_property
    def _by_name(self) -> dict[str, Landing]:
        """A squash lists its subjects in its message. The earliest landing keeps a name."""
        found: dict[str, Landing] = {}
        for one in reversed(self._since):
            said = (line.lstrip("*- ") for c in one.commits for line in c.message.splitlines())
            branch = one.merge.branch.rpartition("/")[2] if one.merge else ""
            found |= dict.fromkeys([one.title, *said, branch], one)
        return found

    def _of_type(self, landings: Sequence[Landing], type_: str) -> list[Landing]:
        """Those of the last two days, which a stand-up needs, and then the largest."""
        found = (one for one in landings if self._types[one.commit.hash] == type_)
        recent = landings[-1].commit.committed - 2 * DAY if landings else self._last
        return sorted(found, key=lambda one: (one.commit.committed <= recent, -len(one.commits)))

    @cached_property
    def _types(self) -> dict[str, str]:
        """By hash. Where few of the changed files are code, the others are the product."""
        landings = (*self._own, *self._others)
        files = self.log.files(landings) if self.log else {}
        code = [_is_code(path) for own in files.values() for path in own]
        mostly_text = _MIN_CODE * len(code) > sum(code)
        hashed = ((one.commit.hash, one) for one in landings)
        return {key: _type(one, files.get(key, ()), mostly_text) for key, one in hashed}

    def _dated(self, landing: Landing) -> Line:
        at = landing.commit.committed
        day = f"{local_day(at)} " * (local_day(self._first) != local_day(self._last))
        return Line(f"- {day}{self._title(landing)}").at(to_millis(at))

    def _summed(self, label: str, landings: Sequence[Landing]) -> Line:
        """The first few. Of version bumps and the like, the last stands for all."""
        routine = [one for one in landings if one.subject.upkeep]
        named = [one for one in landings if not one.subject.upkeep][: _NAMED - bool(routine)]
        named += sorted(routine, key=lambda one: one.commit.committed)[-1:]
        count = f" ({len(landings):,} changes), including" * (len(landings) > len(named))
        return Line(f"- {label}{count}: {'; '.join(map(self._title, named))}")

    def _title(self, landing: Landing, note: str = "") -> str:
        """ "feat(export): add CSV (#7)" becomes "Add CSV (export, #7)"."""
        subject, number = landing.subject, landing.merge.number if landing.merge else ""
        text = snippets.clipped(self._safe(subject.sentence, landing.commit), _TITLE_LENGTH)
        facts = ", ".join(filter(None, (subject.area, number, self._helpers(landing), note)))
        return f"{text} ({self._safe(facts, landing.commit)})" if facts else text

    def _helpers(self, landing: Landing) -> str:
        """The other people who committed to the user's landing, or the user to another's."""
        if not self.is_own(landing.commits):
            return "with me" * any(map(self._is_by_user, landing.commits))
        others = (c for c in landing.commits if self._user and not self._is_by_user(c))
        names = {commit.email: commit.author for commit in others if not commit.by_bot}
        return f"with {listed([*dict.fromkeys(names.values())], _NAMED)}" if names else ""

    def _is_by_user(self, commit: Commit) -> bool:
        return commit.author in self._user or commit.email in self._user

    def _is_removed(self, commits: Sequence[Commit]) -> bool:
        """Whether the user has deleted or purged the record of one of their messages."""
        ids = (as_record(self._reader.store, commit, self._project).id for commit in commits)
        return bool(self._reader.store.records.inactive(ids))

    def _safe(self, text: str, source: Commit) -> str:
        """Without secrets and forgotten values, as stored text is, and inert in the frame."""
        record = as_record(self._reader.store, source, self._project)
        return frame.inert(self._reader.gate.text(redact(text)[0], record))


def _type(landing: Landing, files: Collection[str], mostly_text: bool) -> str:
    """ "feat", "fix" or a key of _UPKEEP. Only a title that says "feat" outweighs the files."""
    stated = landing.subject.category if landing.commit.parents else "chore"
    if stated in ("feat", "refactor", "test", "chore") or (stated == "docs" and not mostly_text):
        return stated
    code = [path for path in files if mostly_text or _is_code(path)]
    if not files or not all(map(paths.is_test, code)):
        return "fix" if landing.subject.is_fix else "feat"
    return "test" if code else "chore" if any(map(paths.is_tooling, files)) else "docs"


def _is_code(path: str) -> bool:
    return not (paths.is_prose(path) or paths.is_tooling(path))
