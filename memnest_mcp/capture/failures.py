"""Following a session's failed commands until they pass."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field

from ..hosts.transcripts.messages import Event, Message, Step
from ..text import analyzer
from ..work import runs
from ..work.diagnostics import signature
from ..work.notes import Failure
from ..work.runs import Run
from ..work.shell import Simple

COMMAND_LENGTH = 200
_STEP_LENGTH = 120
_MOST_BETWEEN = 10
_RESPELLING_WINDOW = 2  # A slip is mended within so many commands, or not at all.
_EXPLANATION_READ = 2000
_LEAST_SCORE, _LEAST_SHARE = 0.15, 0.05  # A closing summary shares a few words with any error.


@dataclass
class Followed:
    first: Step
    last: Event  # The last that changed what its record says.
    command: Simple
    failure: Failure
    turns: list[str] = field(default_factory=list)  # Of the exchanges that its record draws on.
    steps: dict[str, str | None] = field(default_factory=dict)  # Since it failed, with their paths.
    last_check: str = ""  # Told if nothing else happened: a build can mend a stale artifact.
    commands_since: int = 0
    moved_on: bool = False  # The command still fails, but no longer with this error.
    terms: frozenset[str] = frozenset()  # Of its first error lines.
    explained: float = 0  # How well, by the best message so far.

    @property
    def paths(self) -> list[str]:
        return [path for step in self.failure.between if (path := self.steps.get(step))]


class Failures:
    def __init__(self) -> None:
        self._followed: list[Followed] = []
        self._stashed = False

    def __iter__(self) -> Iterator[Followed]:
        return iter(self._followed)

    def end_exchange(self) -> None:
        self._followed, self._stashed = self._unresolved(), False

    def changed(self, step: str, path: str | None = None) -> None:
        for followed in self._unresolved():
            if not followed.moved_on:
                followed.steps.setdefault(step, path)

    def said(self, message: Message) -> None:
        """The explanation is the agent's message that has most words of the error, for its size."""
        terms = set(analyzer.terms(message.text[:_EXPLANATION_READ])) if self._followed else set()
        substance = min(len(terms), 12) / (len(terms) + 30)  # Highest for a sentence or two.
        for followed in self._followed:
            late = followed.failure.passed or followed.moved_on
            shared = len(terms & followed.terms) + 2 * (not followed.steps and not late)
            score = shared * substance if shared >= _LEAST_SHARE * len(terms) else 0
            # What is said later is mostly about other things, so it must be twice as good.
            if score > max(followed.explained * (1 + late), _LEAST_SCORE):
                followed.explained, followed.last = score, message
                followed.failure.explanation = message.id

    def ran(self, step: Step, run: Run, output: str, own: Collection[Simple]) -> None:
        """`own` are the commands that ran inside the repository."""
        for command in run.passed:
            if command.name[:2] == ("git", "stash"):
                self._stashed = command.name[2:] not in (("pop",), ("apply",), ("list",))
            if self._stashed and command.checks:
                continue  # It shows how things were before the session's changes.
            for followed in self._unresolved():
                if self._shows_passed(command, output, followed):
                    self._resolve(followed, command, step)
            if command in own and _may_mend(command):
                self.changed(f"Ran {one_line(command.text, _STEP_LENGTH)}")
            elif command.checks:
                for followed in self._unresolved():
                    followed.last_check = f"Ran {one_line(command.text, _STEP_LENGTH)}"
        for followed in self._unresolved():
            followed.commands_since += 1
        if run.failed:
            self._failed(step, run.failed, list(run.errors))

    def _unresolved(self) -> list[Followed]:
        return [followed for followed in self._followed if not followed.failure.passed]

    def _failed(self, step: Step, command: Simple, errors: list[str]) -> None:
        signatures, known = set(map(signature, errors)), set[str]()
        for followed in self._unresolved():
            known.update(followed.failure.signatures)
            if runs.covers(command, followed.command, followed.failure.errors):
                gone = followed.failure.signatures[0] not in signatures
                followed.moved_on = gone and bool(followed.steps)
        if not signatures <= known:
            failure = Failure(one_line(command.text), errors)
            terms = frozenset(analyzer.terms(" ".join(failure.signatures[:3])))
            self._followed.append(Followed(step, step, command, failure, terms=terms))

    def _shows_passed(self, command: Simple, output: str, followed: Followed) -> bool:
        failed = followed.command
        just_failed = followed.commands_since < _RESPELLING_WINDOW and not followed.steps
        comparable = failed.acts or command.words == failed.words
        if comparable and runs.covers(command, failed, followed.failure.errors):
            return True
        return runs.runs_inside(command, output, failed) or (
            just_failed and runs.respells(command, failed)
        )

    def _resolve(self, followed: Followed, command: Simple, step: Step) -> None:
        failure = followed.failure
        steps = list(followed.steps or filter(None, [followed.last_check]))
        failure.passed, followed.last = True, step
        failure.between = steps[:_MOST_BETWEEN]
        if more := len(steps[_MOST_BETWEEN:]):
            failure.between.append(f"and {more} more")
        if command.text != followed.command.text:
            failure.passed_as = one_line(command.text)


def one_line(text: str, length: int = COMMAND_LENGTH) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def _may_mend(command: Simple) -> bool:
    """False for a test or a check that changes nothing, and for git's bookkeeping."""
    if command.checks:
        return any(re.search("install|^--(?:fix|write|update)", word) for word in command.words)
    return command.acts and command.name[:2] not in (("git", "add"), ("git", "commit"))
