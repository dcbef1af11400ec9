"""Cursor's tool calls. Only its CLI records how they ended."""

import re
from collections.abc import Iterator
from pathlib import Path

from ..transcripts import calls, patches
from ..transcripts.messages import CALLS, Command, Edit, Json, TodoChange, TodoList, visible
from . import chats

_VERBS = {"Write": "Edited", "StrReplace": "Edited", "EditNotebook": "Edited", "Delete": "Deleted"}
_TOOLS = (*_VERBS, "Shell", "ApplyPatch", "TodoWrite", "CreatePlan", "Task")
_EXIT_CODE = re.compile(r"Exit code: (\d+)")
_NOT_DONE = re.compile(r"Error|Rejected|Aborted|Failed", re.I)


def finished(call: Json, context: Json, transcript: Path, *, ended: bool) -> Iterator[calls.Done]:
    """`ended` says that the agent went on. Where results are not recorded, that has to do."""
    tool, given, pending = call["name"], call["input"], context[CALLS]
    if tool not in _TOOLS:
        return
    key = chats.call_key(tool, given)
    earlier = pending[key] = pending.get(key, -1) + 1  # The same call may come several times.
    if len((pending.get("results") or {}).get(key, ())) <= earlier:
        pending["results"] = chats.results(transcript, context.get("request"))
    if pending["results"] is None:
        yield from _used(tool, given, None) if ended else ()
    elif results := pending["results"].get(key, [])[earlier:]:
        yield from () if _NOT_DONE.match(results[0]) else _used(tool, given, visible(results[:1]))


def _used(tool: str, given: Json, result: str | None) -> Iterator[calls.Done]:
    if tool in _VERBS:  # `Write` does not tell whether a file is new.
        yield Edit(_VERBS[tool], given.get("path") or given["target_notebook"])
    elif tool == "ApplyPatch":
        yield from patches.edits(given if isinstance(given, str) else given["patch"])
    elif tool == "Shell":
        folder = given.get("working_directory") or ""
        if result is None:
            yield Command(given["command"], "", None, folder)
        elif code := _EXIT_CODE.match(result):
            output, _, ending = result.partition("```\n")[2].rpartition("```")
            if "aborted" not in ending:
                yield Command(given["command"], output, int(code[1]), folder)
    elif tool == "TodoWrite":
        yield from () if given.get("merge") else [TodoList([])]
        yield from (
            TodoChange(str(t["id"]), t.get("content"), t.get("status")) for t in given["todos"]
        )
    elif tool == "CreatePlan":
        yield calls.plan(given["plan"])
    elif tool == "Task" and result and not given.get("run_in_background"):
        yield calls.report(result)
