"""Gemini CLI: a header and then messages, or both in one document."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import PureWindowsPath

from ...records import derived_id
from ...system import times
from .. import edits
from ..transcripts import calls
from ..transcripts.markup import element, visible
from ..transcripts.messages import HOST, Command, Json, Message, Title, instant
from ..transcripts.reader import MISSHAPEN, Events, Reader, UnknownRecord
from . import GeminiCli, folders

_ATTACHED_FILES = "--- Content from referenced files ---"
_FROM_HOST = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
)
_STEERING = "User steering update:\n<user_input>"
# Compression writes its summary and then, at once, the messages it keeps, under new ids.
_REPLAY_MILLIS = 1000
_USERS_COMMAND = re.compile(
    r"I ran the following shell command:\n```sh\n(.*?)\n```\n\n[^\n]+\n```\n(.*?)\n?(?:```)?\Z",
    re.DOTALL,
)
_EXIT_CODE = re.compile(r"Command exited with code (\d+)\.\n?")
_OUTPUT = re.compile(r"^(?:Output|Stdout): ", re.M)
_TRAILER = re.compile(r"(Exit Code|Signal|Background PIDs|Process Group PGID): (.*)")
_SUBAGENT_SUCCEEDED = "\nTermination Reason: GOAL\nResult:\n"  # Other results are the host's words.
_FEEDBACK = "Plan rejected. User feedback: "


@dataclass
class GeminiCliReader(Reader):
    namespace = "gemini-cli"
    _ended: set[str] = field(default_factory=set)  # A message is written again as each call ends.
    _plans: dict[str, str] = field(default_factory=dict)  # Markdown files, by their names.

    def recognizes(self, record: Json) -> bool:
        return "sessionId" in record and "projectHash" in record

    def read(self, record: Json) -> Events:
        fields, entries, state = record.get("$set", record), [record], self.state
        if "$patch" in record or "$rewindTo" in record:
            state["replay"], entries = None, []
            if "latest" in state:  # It has no time of its own.
                yield from self.rewind_to(record.get("$rewindTo"), self.where(state["latest"] + 1))
        elif self.recognizes(record):
            # A subagent's file is chats/SESSION/ID.jsonl, and its work is that session's.
            subagent = record["sessionId"] if record.get("kind") == "subagent" else None
            nested = subagent and self.path.parent.parent.name == "chats"
            chat = self.path.parent if nested else self.path
            folder = folders.project_root(chat, record["projectHash"])
            session = chat.name if nested else record["sessionId"]
            state.update(session=session, cwd=folder, subagent=subagent)
            entries = record.get("messages", [])
        elif "$set" in record:
            # It repeats the whole history, whose commands must not seem to run again.
            read_to = instant(state.get("latest", 0))
            entries = [e for e in fields.get("messages", []) if instant(e["timestamp"]) >= read_to]
        for entry in entries:
            if entry.get("type") in ("user", "gemini"):
                yield from self._message(entry)
            elif entry.get("type") not in ("info", "warning", "error"):
                raise UnknownRecord
        if (title := fields.get("summary")) and "latest" in state:
            identity = self.id(state["session"], title)
            yield from self.events(identity, [Title(title)], self.where(state["latest"]))

    def _message(self, entry: Json) -> Events:
        where, state = self.where(entry["timestamp"]), self.state
        identity, at = self.id(entry["id"], where["at"].isoformat()), times.to_millis(where["at"])
        state["latest"] = max(state.get("latest", 0), at)
        text = visible(_texts(entry), "session_context", "hook_context")
        from_user = entry["type"] == "user"
        fields = _prompt(text) if from_user else {"speaker": "assistant", "text": text}
        if fields["speaker"] is None:
            state["replay"] = at
        elif state.get("replay") and 0 <= at - state["replay"] < _REPLAY_MILLIS:
            return
        if fields["text"] and (fields["speaker"] == "user" or fields.get("prompts")):
            self.note_prompt(entry["id"], where)
        yield Message(id=identity, **fields, **where)
        if fields["speaker"] == HOST:
            yield from self.events(identity, _run_by_user(text), where)
        for call in entry.get("toolCalls") or ():
            with suppress(*MISSHAPEN):
                key = derived_id(identity, call["id"])
                where = self.where(call.get("timestamp") or entry["timestamp"])
                has_ended = call.get("status") in ("success", "error") and call.get("result")
                if has_ended and key not in self._ended:
                    self._ended.add(key)
                    yield from self.events(key, self._effects(call["name"], call), where)

    def _effects(self, tool: str, call: Json) -> calls.Effects:
        given, text, shown = call["args"], _result(call["result"]), call.get("resultDisplay")
        if tool in GeminiCli.shells:
            yield from _ran(given, text)
        elif call["status"] == "error":
            yield from () if tool in GeminiCli.editors else self.tools.failed(tool, given, text)
        elif tool in GeminiCli.editors:
            created = text.startswith(("Successfully created", "Created new file"))
            yield from edits.of_call(given, created=created)
            self._note_plan(given)
        elif tool == "write_todos" or tool.startswith("tracker_"):
            yield calls.todos((shown if isinstance(shown, dict) else given)["todos"])
        elif tool == "ask_user":
            answers, questions = json.loads(text)["answers"], enumerate(given["questions"])
            yield calls.answers((one["question"], answers.get(str(n), "")) for n, one in questions)
        elif tool == "exit_plan_mode" and text.startswith(_FEEDBACK):
            yield calls.reply(text[len(_FEEDBACK) :].partition("\n\nThe plan is stored at")[0])
        elif tool == "exit_plan_mode" and "The approved implementation plan" in text:
            path = given.get("plan_filename") or given["plan_path"]
            yield calls.plan(self._plans[PureWindowsPath(path).name])
        elif (tool.endswith("_agent") or call.get("agentId")) and text.startswith("Subagent '"):
            yield calls.report(text.partition(_SUBAGENT_SUCCEEDED)[2])
        else:
            yield from self.tools.worked(tool, given)

    def _note_plan(self, given: Json) -> None:
        """A plan is a Markdown file that the agent writes, and names when it asks for approval."""
        name = PureWindowsPath(given["file_path"]).name  # It splits at either kind of slash.
        if name.endswith(".md") and "content" in given:
            self._plans[name] = given["content"]
        elif name in self._plans:
            self._plans[name] = self._plans[name].replace(given["old_string"], given["new_string"])


def _prompt(text: str) -> Json:
    """The fields of a message in the user's name."""
    text = text.partition(_ATTACHED_FILES)[0].strip()
    if text.startswith(_FROM_HOST):
        return {"speaker": HOST, "text": text}
    if "<state_snapshot>" in text and text.endswith("</state_snapshot>"):
        return {"speaker": None, "text": text[text.rindex("<state_snapshot>") :]}
    if _USERS_COMMAND.match(text):
        return {"speaker": HOST, "text": text, "prompts": True}
    if text.startswith(_STEERING):
        return {"speaker": "user", "text": element(text, "user_input"), **calls.INTERRUPTS}
    return {"speaker": "user", "text": text}


def _texts(entry: Json) -> list[str]:
    content = entry.get("displayContent") or entry.get("content") or []
    parts = content if isinstance(content, list) else [content]
    parts = [{"text": part} if isinstance(part, str) else part for part in parts]
    return [part.get("text", "") for part in parts if not part.get("thought")]


def _result(result: str | Json | list[Json]) -> str:
    if isinstance(result, str):
        return visible([result], "hook_context")
    parts = result if isinstance(result, list) else [result]
    responses = (part.get("functionResponse", {}).get("response", part) for part in parts)
    texts = (one.get("output") or one.get("error") or one.get("text") or "" for one in responses)
    return visible(texts, "hook_context")


def _run_by_user(text: str) -> calls.Effects:
    """A command typed after "!", from the message that reports it to the model."""
    ran = _USERS_COMMAND.match(text)
    if ran and not ran[2].startswith(("Command was cancelled", "Command terminated by signal")):
        code = _EXIT_CODE.match(ran[2])
        yield Command(ran[1], ran[2][code.end() if code else 0 :], int(code[1]) if code else None)


def _ran(given: Json, text: str) -> calls.Effects:
    """The output comes first, then labelled lines. Newer versions omit an exit code of 0."""
    text = text.removeprefix("<untrusted_context>\n").removesuffix("\n</untrusted_context>")
    start = _OUTPUT.search(text)
    if not start or (text.startswith("Command ") and start.start()):
        return  # It was refused, cancelled or moved to the background.
    lines, ending = text[start.end() :].split("\n"), dict[str, str]()
    while lines and (label := _TRAILER.fullmatch(lines[-1])) and label[1] not in ending:
        ending[label[1]] = label[2]
        lines.pop()
    if lines[-1:] == ["Error: (none)"]:
        lines.pop()
    if ending.get("Signal", "0") in ("0", "(none)"):
        folder = given.get("dir_path") or given.get("directory") or ""
        yield Command(given["command"], "\n".join(lines), int(ending.get("Exit Code", 0)), folder)
