"""Cursor: one message a line, with no id, folder or tool result. Only requests have a time."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field

from ...records import derived_id
from ...system import times
from ...work import Change, Todo
from .. import edits
from ..transcripts import calls
from ..transcripts.markup import element, text_blocks, visible
from ..transcripts.messages import Command, Json, Message, Title, TodoUpdate, checksum
from ..transcripts.reader import MISSHAPEN, Events, Reader, UnknownRecord
from . import chats

_HIDDEN_REASONING = "[REDACTED]"
_EDITORS = ("Write", "StrReplace", "EditNotebook", "ApplyPatch")
_TOOLS = (*_EDITORS, "Delete", "Shell", "TodoWrite", "CreatePlan", "Task")
_EXIT_CODE = re.compile(r"Exit code: (\d+)")
_NOT_DONE = re.compile(r"Error|Rejected|Aborted|Failed", re.I)


@dataclass
class CursorEditorReader(Reader):
    _repeats: Counter[str] = field(default_factory=Counter)  # The same call may come several times.
    _results: dict[str, list[str]] | None = None  # Of this request's calls, if they are recorded.

    def recognizes(self, record: Json) -> bool:
        return record.keys() >= {"role", "message"} and "type" not in record

    def read(self, record: Json) -> Events:
        if "role" not in record and "type" not in record:
            raise UnknownRecord
        if self.path.parent.name == "subagents":
            return
        if "cwd" not in (state := self.state):
            state.update(cwd=chats.folder(self.path), line=0, at=0)
        state["line"] += "role" in record  # The mark at a turn's end may be gone when it goes on.
        line = f"cursor {self.path.stem} {state['line']}"
        # The calls of one line have ended when the next is written.
        went_on = record.get("role") == "assistant" or record.get("status") == "success"
        ended, self.tools.pending = self.tools.pending, {}
        for key, call in ended.items():
            yield from self.events(key, self._finished(call, went_on), self._where())
        if record.get("type") == "turn_ended" and (title := chats.title(self.path)):
            yield from self.events(f"{line} title", [Title(title)], self._where())
        if (speaker := record.get("role")) not in ("user", "assistant"):
            return
        content = record["message"]["content"]
        text = visible(text_blocks(content))
        if speaker == "user":
            state["at"] = max(state["at"], _time(element(text, "timestamp")))
            state["request"], self._repeats, self._results = chats.request(text), Counter(), None
            text = _typed(text)
        else:
            text = text.removesuffix(_HIDDEN_REASONING).strip()
            uses = [b for b in content if isinstance(b, dict) and b.get("type") == "tool_use"]
            self.tools.pending = {f"{line} {number}": use for number, use in enumerate(uses)}
        if text:
            identity = derived_id(line, str(checksum(text)))
            yield Message(id=identity, speaker=speaker, text=text, **self._where())

    def _where(self) -> Json:
        """Events follow their request a millisecond apart. With no time, the file's is used."""
        self.state["at"] = (self.state["at"] or int(self.path.stat().st_mtime * 1000)) + 1
        return self.where(self.state["at"], session=self.path.stem)

    def _finished(self, call: Json, went_on: bool) -> calls.Effects:
        """Only the CLI records results. Elsewhere a call counts as done if the agent `went_on`."""
        tool, given = call["name"], call["input"]
        if tool not in _TOOLS:
            return
        earlier = self._repeats[key := chats.call_key(tool, given)]
        self._repeats[key] += 1
        if len((self._results or {}).get(key, ())) <= earlier:
            self._results = chats.results(self.path, self.state.get("request"))
        if self._results is None:
            yield from _effects(tool, given, None) if went_on else ()
        elif (found := self._results.get(key, [])[earlier:]) and not _NOT_DONE.match(found[0]):
            yield from _effects(tool, given, visible(found[:1]))


def _effects(tool: str, given: Json, result: str | None) -> calls.Effects:
    if tool in _EDITORS:  # `Write` does not say whether a file is new.
        yield from edits.of_call(given)
    elif tool == "Delete":
        yield Change("Deleted", given["path"])
    elif tool == "Shell":
        folder = given.get("working_directory") or ""
        if result is None:
            yield Command(given["command"], "", None, folder)
        elif code := _EXIT_CODE.match(result):
            output, _, ending = result.partition("```\n")[2].rpartition("```")
            if "aborted" not in ending:
                yield Command(given["command"], output, int(code[1]), folder)
    elif tool == "TodoWrite":
        todos = given["todos"]
        items = {str(t["id"]): Todo(t.get("content") or "", t.get("status") or "") for t in todos}
        yield TodoUpdate(items, replaces=not given.get("merge"))
    elif tool == "CreatePlan":
        yield calls.plan(given["plan"])
    elif tool == "Task" and result and not given.get("run_in_background"):
        yield calls.report(result)


def _typed(text: str) -> str:
    """The request comes after any attached files, which may contain its tag."""
    request = element(text[text.rfind("\n<user_query>") + 1 :], "user_query")
    return request or ("" if text.startswith("<") and text.endswith(">") else text)


def _time(stamp: str) -> int:
    """In milliseconds since the epoch, or 0. From "Sunday, Jul 26, 2026, 1:06 PM (UTC+5:30)"."""
    from dateutil.parser import parse  # Slow to import. `strptime` would follow the user's locale.

    with suppress(*MISSHAPEN):
        # The parser would take "UTC+5" as POSIX does, for five hours behind.
        return times.to_millis(parse(stamp.replace("(UTC)", "Z").replace("(UTC", "").strip(")")))
    return 0
