"""The files, commands and commits of one exchange, for its `work` record."""

import re
from itertools import pairwise

from ..hosts.transcripts.messages import Step
from ..records import MAX_REFERENCES
from ..shell.commands import HEREDOC, SimpleCommand
from ..shell.runs import Run
from ..system.git import Repository
from ..work import Change, CommitRef, Work
from .failures import one_line

_MAX_COMMANDS = 10
# Git announces each commit that it makes, unless it is run with --quiet.
_ANNOUNCED = re.compile(r"^\[[^\]\n]{1,300}? ([\da-f]{7,40})\] (.+)$", re.MULTILINE)


class WorkLog:
    def __init__(self) -> None:
        self.span: tuple[Step, Step] | None = None  # The first and last step that did something.
        self._changes: dict[str, Change] = {}
        self._commands: dict[str, tuple[SimpleCommand, str]] = {}  # With how each ended.
        self._commits: list[CommitRef] = []
        self._uncommitted: dict[str, None] = {}

    @property
    def work(self) -> Work:
        changes = list(self._changes.values())[:MAX_REFERENCES]
        commands = {one_line(text): ending for text, (_, ending) in self._commands.items()}
        return Work(self._commits, changes, commands, list(self._uncommitted)[:MAX_REFERENCES])

    def changed(self, step: Step, change: Change) -> None:
        if change.path not in self._changes or change.verb != "Edited":
            self._changes[change.path] = change
        if self._commits:
            self._uncommitted[change.path] = None
        self._note(step)

    def ran(self, step: Step, own: list[SimpleCommand], run: Run, *, exit_known: bool) -> None:
        """The last few commands are kept, builds and tests before any others."""
        endings = dict.fromkeys(run.passed, "Passed" if exit_known else "Ran")
        endings |= {run.failed: "Failed"} if run.failed else {}
        listed = self._commands
        for command, ending in endings.items():
            if command in own and _is_worth_listing(command):
                listed.pop(command.text, None)
                listed[command.text] = command, ending
                if len(listed) > _MAX_COMMANDS:
                    del listed[min(listed, key=lambda text: listed[text][0].checks)]
                self._note(step)

    def committed(self, step: Step, made: list[CommitRef]) -> None:
        if made:
            self._commits += made
            self._uncommitted.clear()
            self._note(step)

    def _note(self, step: Step) -> None:
        self.span = self.span[0] if self.span else step, step


def commits_made(
    step: Step, own: list[SimpleCommand], run: Run, output: str, repository: Repository | None
) -> list[CommitRef]:
    """`own` are the commands that ran inside the repository."""
    announced = _ANNOUNCED.findall(output) if any(c.acts for c in own) else []
    made = [CommitRef(hash_, subject.strip()) for hash_, subject in announced]
    if made and not any(c.program == "git" and c.acts for c in own):
        # A script or a test may have committed in a repository of its own.
        made = [commit for commit in made if repository and repository.has_commit(commit.hash)]
    return made or [
        CommitRef((repository and repository.commit_named(subject, step.at)) or "", subject)
        for command in own
        if command in run.passed and (subject := _subject(command))  # With --quiet.
    ]


def _subject(command: SimpleCommand) -> str | None:
    """The subject of the message in a `git commit`."""
    words = command.words
    if command.program != "git" or "commit" not in words[:6] or "--dry-run" in words:
        return None
    for flag, word in pairwise(words):
        if word.startswith(HEREDOC):
            return word.removeprefix(HEREDOC)
        if re.fullmatch(r"-[a-z]*m|--message", flag) or word.startswith("--message="):
            return word.removeprefix("--message=").strip().partition("\n")[0]
    return None


def _is_worth_listing(command: SimpleCommand) -> bool:
    """Commits and changed files have lines of their own, and most of git is bookkeeping."""
    if command.program == "git":
        return command.name[1:2] in (("push",), ("merge",), ("rebase",), ("revert",), ("tag",))
    return command.acts and command.program not in ("rm", "mv", "cp", "kill", "pkill", "open")
