"""Following a session's failed commands until they pass."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from ..hosts.transcripts.messages import Event, Message, Step
from ..text import analyzer
from ..work import runs
from ..work.diagnostics import signature
from ..work.notes import Failure
from ..work.runs import Run
from ..work.shell import Simple

COMMAND_LENGTH = 200
_MOST_BETWEEN = 10
_RESPELLING_WINDOW = 2  # A slip is mended within so many commands, or not at all.
_EXPLANATION_READ = 2000


@dataclass
class Followed:
    first: Step
    last: Event  # The last that changed what its record says.
    command: Simple
    failure: Failure
    turns: list[str] = field(default_factory=list)  # Of the exchanges that its record draws on.
    steps: dict[str, str | None] = field(default_factory=dict)  # Since it failed, with their paths.
    commands_since: int = 0
    moved_on: bool = False  # The command still fails, but no longer with this error.
    explained: float = 0  # How well, by the best message so far.

    @property
    def paths(self) -> list[str]:
        return [path for step in self.failure.between if (path := self.steps.get(step))]


class Failures:
    def __init__(self) -> None:
        self._followed: list[Followed] = []

    def __iter__(self) -> Iterator[Followed]:
        return iter(self._followed)

    def end_exchange(self) -> None:
        self._followed = self._unresolved()

    def changed(self, step: str, path: str | None = None) -> None:
        for followed in self._unresolved():
            if not followed.moved_on:
                followed.steps.setdefault(step, path)

    def said(self, message: Message) -> None:
        """The explanation is the agent's message that has most words of the error, for its size."""
        terms = set(analyzer.terms(message.text[:_EXPLANATION_READ])) if self._followed else set()
        for followed in self._followed:
            shared = terms.intersection(analyzer.terms("\n".join(followed.failure.errors[:3])))
            first_words = not (followed.steps or followed.moved_on or followed.failure.passed)
            score = (len(shared) + 2 * first_words) * min(len(terms), 12) / (len(terms) + 30)
            if score > max(followed.explained, 0.2):
                followed.explained, followed.last = score, message
                followed.failure.explanation = message.id

    def ran(self, step: Step, run: Run, output: str) -> None:
        for command in run.passed:
            for followed in self._unresolved():
                if self._shows_passed(command, output, followed):
                    self._resolve(followed, command, step)
            if command.acts and not _only_reports(command):
                self.changed(f"Ran {one_line(command.text)}")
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
            if runs.covers(command, followed.command, "\n".join(followed.failure.errors)):
                followed.moved_on = followed.failure.signatures[0] not in signatures
        if not signatures <= known:
            failure = Failure(one_line(command.text), errors)
            self._followed.append(Followed(step, step, command, failure))

    def _shows_passed(self, command: Simple, output: str, followed: Followed) -> bool:
        failed = followed.command
        just_failed = followed.commands_since < _RESPELLING_WINDOW and not followed.steps
        comparable = failed.acts or command.words == failed.words
        if comparable and runs.covers(command, failed, "\n".join(followed.failure.errors)):
            return True
        return runs.runs_inside(command, output, failed) or (
            just_failed and runs.respells(command, failed)
        )

    def _resolve(self, followed: Followed, command: Simple, step: Step) -> None:
        failure, steps = followed.failure, list(followed.steps)
        failure.passed, followed.last = True, step
        failure.between = steps[:_MOST_BETWEEN]
        if more := len(steps[_MOST_BETWEEN:]):
            failure.between.append(f"and {more} more")
        if command.text != followed.command.text:
            failure.passed_as = one_line(command.text)


def one_line(text: str, length: int = COMMAND_LENGTH) -> str:
    line = " ".join(text.split())
    return line if len(line) <= length else f"{line[: length - 1]}…"


def _only_reports(command: Simple) -> bool:
    """Whether it is a test or a check, which mends nothing."""
    return command.checks and not any("install" in word for word in command.name)
