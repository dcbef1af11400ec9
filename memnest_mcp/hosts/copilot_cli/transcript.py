"""GitHub Copilot CLI: one event a line, with its fields under `data`."""

import re
from contextlib import suppress

from ...records import derived_id
from ...work import Change
from .. import edits
from ..transcripts import calls, rows
from ..transcripts.markup import visible
from ..transcripts.messages import HOST, Command, Json, Message
from ..transcripts.reader import Events, Reader, UnknownRecord

_SPOKEN = {  # The speaker, and the field that contains the text.
    "user.message": ("user", "content"),
    "assistant.message": ("assistant", "content"),
    "session.task_complete": ("assistant", "summary"),
    "session.compaction_complete": (None, "summaryContent"),
}
_SHELLS = ("bash", "powershell", "read_bash", "read_powershell", "write_bash", "write_powershell")
_EXIT_CODE = re.compile(r"<[^<>\n]{0,200} with exit code (-?\d+)>\Z")
_RUNNING = re.compile(r"<command [^<>\n]{0,50}with (?:shellId|sessionId|id): ([^\s>]+)[^<>]*>\Z")
_ANSWER = re.compile(r"User (?:selected|responded): ?")
_FEEDBACK = "Plan not approved. User feedback:"
_CHECKBOX = re.compile(r"^\s*[-*] \[([ xX])\] (.+)", re.M)
_STATUSES = {" ": "pending", "x": "completed", "X": "completed"}
_VERBS = {"create": "Created", "edit": "Edited", "delete": "Deleted"}


class CopilotCliReader(Reader):
    namespace = "copilot-cli"

    def recognizes(self, record: Json) -> bool:
        return record.get("type") in ("session.start", *_SPOKEN) and "data" in record

    def read(self, record: Json) -> Events:
        kind, data, state = record.get("type"), record.get("data"), self.state
        if not isinstance(kind, str) or not isinstance(data, dict):
            raise UnknownRecord  # It has over a hundred types of event, and adds more all the time.
        subagent = record.get("agentId") or data.get("parentToolCallId")
        if subagent and not kind.startswith("tool."):
            return
        if kind in ("session.start", "session.resume", "session.context_changed"):
            state.setdefault("session", data.get("sessionId"))
            if (context := data.get("context") or data).get("cwd"):
                host, repository = context.get("repositoryHost"), context.get("repository")
                remote = f"https://{host}/{repository}" if host and repository else None
                state.update(cwd=context["cwd"], branch=context.get("branch"), remote=remote)
        elif kind == "hook.end" and (reason := (data.get("output") or {}).get("reason")):
            state["feedback"] = derived_id(reason)  # It comes back as a message from the user.
        elif kind == "tool.execution_start":
            self.tools.pending[data["toolCallId"]] = data
        elif kind == "tool.execution_complete":
            if call := self.tools.pending.pop(data["toolCallId"], None):
                where = self._where(record) | {"subagent": subagent}
                yield from self.events(self.id(record["id"]), self.effects(call, data), where)
        elif kind in _SPOKEN:
            speaker, field = _SPOKEN[kind]
            by_host = data.get("source", "user") != "user" or data.get("isAutopilotContinuation")
            by_host = by_host or derived_id(data.get(field) or "") == state.get("feedback")
            if text := visible([data.get(field) or ""], "system_reminder", "system_notification"):
                speaker = HOST if speaker == "user" and by_host else speaker
                where = self._where(record)
                yield Message(id=self.id(record["id"]), speaker=speaker, text=text, **where)

    def _where(self, record: Json) -> Json:
        # Without its first line, the path has the id: SESSION/events.jsonl or SESSION.jsonl.
        named = self.path.parent.name if self.path.stem == "events" else self.path.stem
        session = self.state.get("session") or named
        return self.where(record["timestamp"], session=session, cwd=calls.unknown_folder(session))

    def effects(self, call: Json, ended: Json) -> calls.Effects:
        tool, given = call["toolName"], call.get("arguments") or {}
        if not ended["success"]:  # A command that exits with an error still counts as a success.
            error = ended.get("error") or {}
            acts = tool in _VERBS or tool.endswith(("bash", "powershell", "apply_patch", "_editor"))
            if not acts and error.get("code") not in ("rejected", "denied"):
                yield from self.tools.failed(tool, given, error.get("message") or "")
            return
        text = visible([(ended.get("result") or {}).get("content") or ""])
        if tool in _SHELLS:
            yield from self._ran(tool, given, text)
        elif tool == "apply_patch":
            yield from edits.of_call(given)
        elif changes := ended.get("fileEdits"):
            yield from (Change(_VERBS.get(one["kind"], "Edited"), one["path"]) for one in changes)
        elif tool in ("create", "edit", "str_replace_editor") and given.get("command") != "view":
            yield from edits.of_call(given, created=given.get("command", tool) == "create")
        elif tool == "ask_user" and (answer := _ANSWER.match(text)):
            yield calls.answers([(given.get("question") or given["message"], text[answer.end() :])])
        elif tool == "exit_plan_mode" and text.startswith("Plan approved"):
            yield calls.plan(given["summary"])
        elif tool == "exit_plan_mode" and text.startswith(_FEEDBACK):
            yield calls.reply(text.removeprefix(_FEEDBACK).strip().partition("\n\n")[0])
        elif tool == "task" and given.get("mode") != "background":
            yield calls.report(text)
        elif tool == "update_todo":
            items = _CHECKBOX.findall(given["todos"])
            yield calls.todos({"title": text, "status": _STATUSES[mark]} for mark, text in items)
        elif tool == "sql" and "todos" in given["query"]:
            # The agent edits its list with SQL, in a database that keeps the list's last state.
            with suppress(OSError), rows.opened(self.path.with_name("session.db")) as db:
                items = db.query("SELECT title, replace(status, 'done', 'completed') FROM todos")
                yield calls.todos({"title": title, "status": status} for title, status in items)
        else:
            yield from self.tools.worked(tool, given)

    def _ran(self, tool: str, given: Json, text: str) -> calls.Effects:
        if tool not in ("bash", "powershell"):
            given, text = self.tools.polled(given.get("shellId") or given["sessionId"], text)
        if code := _EXIT_CODE.search(text):
            yield Command(given["command"], text[: code.start()], int(code[1]))
        elif running := _RUNNING.search(text):
            self.tools.keep_running(running[1], given, text[: running.start()])
