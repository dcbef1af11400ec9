"""What tool calls did, in the shapes that several hosts share."""

from collections.abc import Iterable, Iterator

from ...records import ANSWER, INTERJECTION, PLAN, REPORT, UNVERIFIED, derived_id
from ...work import Todo
from .markup import visible
from .messages import Action, Json, TodoUpdate, ToolUse

Effect = Action | Json  # An action, or the fields of a message that the call carried.
Effects = Iterator[Effect]

# The fields of an interjection that earlier releases began a work record at, whose id must stay.
INTERRUPTS = {"form": INTERJECTION, "prompts": True}
_MAX_OUTPUT = 1 << 20
# The names that hosts give to an argument, in order of preference.
_TARGETS = ("file_path", "filePath", "path", "dir_path", "skill", "name", "url", "pattern")
_TODO_TEXTS = ("content", "description", "step", "title")


class ToolCalls:
    """The calls of one exchange that later records may refer to."""

    def __init__(self) -> None:
        self.pending: Json = {}  # By id, those that await their results.
        self._failed: dict[str, set[str]] = {}  # By tool, the calls pending at its last failure.
        self._running: dict[str, tuple[Json, str]] = {}  # By process, its arguments and output.

    def failed(self, tool: str, given: Json, error: str) -> Effects:
        """A failed call of a tool that is neither a shell nor an editor."""
        if (line := error.strip().partition("\n")[0].strip()) and "memnest" not in tool:
            self._failed[tool] = set(self.pending)
            yield ToolUse(tool, _target(given), line)

    def worked(self, tool: str, given: Json, call: str = "") -> Effects:
        """Only the first call after a failure matters. One that had already begun is no retry."""
        if tool in self._failed and call not in self._failed[tool]:
            del self._failed[tool]
            yield ToolUse(tool, _target(given), None)

    def keep_running(self, process: str, given: Json, output: str) -> None:
        """Note a command that outlasts its call, with its output so far. Later calls poll it."""
        self._running[process] = given, output[-_MAX_OUTPUT:]

    def polled(self, process: object, output: str, joint: str = "\n") -> tuple[Json, str]:
        """The arguments of the command that started this process, if known, and all its output."""
        given, before = self._running.pop(str(process), ({}, ""))
        return given, before + joint + output


def todos(items: Iterable[Json]) -> TodoUpdate:
    """From a whole list."""
    listed = (Todo(_argument(one, _TODO_TEXTS), one["status"].replace("-", "_")) for one in items)
    return TodoUpdate({f"#{number}": todo for number, todo in enumerate(listed)}, replaces=True)


def answers(questions: Iterable[tuple[str, str]]) -> Json:
    """From each question with its answer, which may be empty."""
    asked = (f"Asked: {q.strip()}\nAnswered: {answer.strip()}" for q, answer in questions if answer)
    return reply("\n\n".join(asked))


def reply(text: str, *, verified: bool = True) -> Json:
    """What the user said to a tool call. It is not `verified` if the tool could have forged it."""
    return {"speaker": "user" if verified else UNVERIFIED, "text": visible([text]), "form": ANSWER}


def plan(text: str) -> Json:
    return {"speaker": "assistant", "text": visible([text]), "form": PLAN}


def report(text: str) -> Json:
    return {"speaker": "subagent", "text": visible([text]), "form": REPORT}


def unknown_folder(key: str) -> str:
    """Stands in for a folder that a host knows only by `key`, and so names its project."""
    return f"/unknown-folder-{derived_id(key)[:8]}"


def _argument(given: Json, names: Iterable[str]) -> str:
    values = map(given.get, names) if isinstance(given, dict) else ()
    return next((value for value in values if value and isinstance(value, str)), "")


def _target(given: Json) -> str:
    """What a call asks for. Text of several lines is content, and is not kept."""
    return "" if "\n" in (target := _argument(given, _TARGETS)) else target
