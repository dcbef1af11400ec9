"""Claude Code's tool calls, once their results have come."""

import re
from collections.abc import Iterator

from ...work import Todo
from .. import edits
from ..transcripts import calls
from ..transcripts.markup import Content, element, text_blocks, visible
from ..transcripts.messages import Command, Json, TodoUpdate
from . import ClaudeCode

_EDITORS, _SHELLS = ClaudeCode.editors, ClaudeCode.shells
_EXIT_CODE = re.compile(r"(?:Error: )?Exit code (\d+)\n?")
_USER_SAID = re.compile(r"The user doesn't want to proceed.{0,300}?the user said:\n", re.DOTALL)
_CLARIFY = "The user wants to clarify these questions"  # The host words this refusal itself.
_NOT_RUN = re.compile(
    r"The user doesn't want to |\[Request interrupted|Sibling tool call errored"
    r"|Cancelled: parallel|Permission (?:to use|for this)"
)
_UNFINISHED = ("interrupted", "backgroundTaskId", "isAsync")  # Flags in a result.
_TRAILER = re.compile(r"agentId: |<usage>")


class ClaudeCodeTools(calls.ToolCalls):
    _users_command: str | None = None

    def finished(self, record: Json, content: Content) -> Iterator[tuple[str, calls.Effect]]:
        """By the call's id: what it did, or the fields of a message that it carried."""
        for block in content if isinstance(content, list) else ():
            key = block.get("tool_use_id", "")
            if block.get("type") == "tool_use":
                self.pending[block["id"]] = block["name"], block.get("input") or {}
            elif block.get("type") == "tool_result" and key in self.pending:
                name, given = self.pending.pop(key)
                blocks, data = text_blocks(block.get("content")), record.get("toolUseResult")
                if block.get("is_error"):
                    found = [*self._error(name, given, "\n".join(blocks), record)]
                else:
                    data = data if isinstance(data, dict) else {}
                    found = [*_succeeded(name, given, blocks, data), *self.worked(name, given, key)]
                yield from ((key, effect) for effect in found[:1])

    def run_by_user(self, text: str) -> Command | None:
        """A command typed after "!". The next record has its output, but no exit code."""
        if text.startswith("<bash-input>"):
            self._users_command = element(text, "bash-input")
        elif text.startswith(("<bash-stdout>", "<bash-stderr>")) and self._users_command:
            line, self._users_command = self._users_command, None
            output = f"{element(text, 'bash-stdout')}\n{element(text, 'bash-stderr')}"
            return Command(line, output.strip(), None)
        return None

    def _error(self, name: str, given: Json, text: str, record: Json) -> calls.Effects:
        denial = record.get("toolDenialKind")  # Only newer versions note it.
        error = element(text, "tool_use_error") or text
        if name in _SHELLS and (code := _EXIT_CODE.match(text)):
            if "[Request interrupted" not in text[:200] + text[-200:]:
                yield Command(given["command"], text[code.end() :], int(code[1]))
        elif (refusal := _USER_SAID.match(text)) and _CLARIFY not in text:
            # An MCP server words its own errors, and older versions record them like a refusal.
            verified = denial == "user-rejected" or "mcp" not in name.lower()
            words = visible([text[refusal.end() :]], "system-reminder")
            yield calls.reply(words, verified=verified)
        elif not (denial or name in (*_SHELLS, *_EDITORS) or _NOT_RUN.match(error)):
            yield from self.failed(name, given, error)


def _succeeded(name: str, given: Json, blocks: list[str], data: Json) -> calls.Effects:
    text = "\n".join(blocks)
    match name:
        case _ if name in _EDITORS:
            created = data.get("type") == "create" or text.startswith("File created")
            yield from edits.of_call(given, created=created)
        case _ if given.get("run_in_background") or any(map(data.get, _UNFINISHED)):
            pass
        case _ if name in _SHELLS:
            sha = ((data.get("gitOperation") or {}).get("commit") or {}).get("sha")
            yield Command(given["command"], f"{text}\n{sha}" if sha else text, 0)
        case "TodoWrite":
            yield calls.todos(given["todos"])
        case "TaskCreate":
            key = (data.get("task") or {}).get("id") or re.findall(r"#(\w+)", text)[0]
            yield TodoUpdate({str(key): Todo(given["subject"], "pending")})
        case "TaskUpdate":
            todo = Todo(given.get("subject") or "", given.get("status") or "")
            yield TodoUpdate({str(given["taskId"]): todo})
        case "ExitPlanMode":
            plan = data.get("plan") or given.get("plan") or text.partition("Approved Plan:")[2]
            yield calls.plan(plan)
        case "AskUserQuestion":
            yield _answers(given, data, text)
        case "Task" | "Agent":
            report = visible((b for b in blocks if not _TRAILER.match(b)), "system-reminder")
            yield calls.report(report)
        case "TaskOutput" if element(text, "task_type") == "local_agent":
            yield calls.report((data.get("task") or {}).get("result") or "")


def _answers(given: Json, data: Json, text: str) -> Json:
    """Each question with its answer, and with what the agent had said of the option chosen."""
    answers = data.get("answers") or dict(re.findall(r'"([^"]+)"="([^"]*)"', text))
    described = {
        (asked["question"], option["label"]): f" ({option['description']})"
        for asked in given.get("questions", ())
        for option in asked.get("options", ())
        if option.get("description")
    }
    return calls.answers(
        (question, f"{answer}{described.get((question, str(answer)), '')}")
        for question, answer in answers.items()
    )
