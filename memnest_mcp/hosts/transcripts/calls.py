"""From what a tool call did to the events of a session."""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from ...records import ANSWER, PLAN, REPORT, derived_id
from .messages import MISSHAPEN, Action, Event, Json, Message, Step, question_and_answer, visible

Done = Action | Json  # An action, or the fields of a message that the call carried.

_MOST_OUTPUT = 1 << 20


def events(call: str, done: Iterable[Done], where: Json) -> Iterator[Event]:
    """`call` identifies the call. If it has an unexpected shape, only its own events are lost."""
    with suppress(*MISSHAPEN):
        for number, one in enumerate(done):
            identity = derived_id(call, str(number))
            if not isinstance(one, dict):
                yield Step(id=identity, action=one, **where)
            elif one["text"]:
                yield Message(id=identity, **one, **where)


def answers(questions: Iterable[tuple[str, str]]) -> Json:
    """From each question with its answer, which may be empty."""
    return reply("\n\n".join(question_and_answer(*pair) for pair in questions if pair[1]))


def reply(text: str) -> Json:
    """What the user said to a tool call."""
    return {"speaker": "user", "text": visible([text]), "form": ANSWER}


def plan(text: str) -> Json:
    return {"speaker": "assistant", "text": visible([text]), "form": PLAN}


def report(text: str) -> Json:
    return {"speaker": "subagent", "text": visible([text]), "form": REPORT}


def keep_running(pending: Json, process: str, given: Json, output: str) -> None:
    """Note a command that outlasts its call, with its output so far. Later calls poll it."""
    pending[f"process {process}"] = given, output[-_MOST_OUTPUT:]


def polled(pending: Json, process: str, output: str) -> tuple[Json, str]:
    """The arguments of the command that started this process, if known, and all its output."""
    given, before = pending.pop(f"process {process}", ({}, ""))
    return given, f"{before}\n{output}"


def unknown_folder(key: str) -> str:
    """Stands in for a folder that a host knows only by `key`, and so names its project."""
    return f"/unknown-folder-{derived_id(key)[:8]}"
