"""Codex's tool calls, once their results have come."""

import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from ...records import derived_id
from .. import edits
from ..transcripts import calls
from ..transcripts.messages import Command, Json

_Effects = Iterator[tuple[str, calls.Effect]]  # Each with an id.

_SHELLS = ("exec_command", "shell", "shell_command", "container.exec")
_STATUS = re.compile(r"^(?:Process exited with code|Exit code:) (-?\d+)|session ID (\d+)", re.M)
_STRING = r"""("(?:[^"\\]|\\.)*+"|'[^'\\]*+'|`[^`\\$]*+`)"""  # A literal in JavaScript.
_SCRIPTED = re.compile(rf"""\b(cmd|workdir)["']?\s*:\s*{_STRING}\s*[,}}]""")
_USERS_COMMAND = re.compile(
    r"<user_shell_command>\n<command>\n(.*?)\n</command>\n<result>\n(.*)</result>", re.DOTALL
)


class CodexTools(calls.ToolCalls):
    _script_itemized = False  # Whether a script's commands have come as items of their own.

    def finished(self, payload: Json) -> _Effects:
        """A call may be recorded twice, as an item and as a response. Both have the same id."""
        match payload:
            case {"type": "function_call", "name": name, "arguments": arguments}:
                with suppress(ValueError):  # A model may write broken JSON.
                    self.pending[payload["call_id"]] = name, json.loads(arguments)
            case {"type": "custom_tool_call", "name": name}:
                self.pending[payload["call_id"]] = name, {"input": payload["input"]}
            case {"type": "function_call_output" | "custom_tool_call_output", "call_id": key}:
                if call := self.pending.pop(key, None):
                    yield from self._result(key, call[0], call[1], _text(payload["output"]))
            case {"type": "item_completed", "item": item}:
                yield from self._item(item)
            case {"type": "patch_apply_end", "success": True, "call_id": key}:
                if key not in self.pending:  # A patch that a script applied has no call of its own.
                    yield from _changes(key, payload.get("changes") or {})
            case {"type": "mcp_tool_call_end", "invocation": call, "result": result}:
                ended = {"id": payload["call_id"], "result": result.get("Ok")}
                yield from self._mcp(call | ended, result.get("Err"))

    def _item(self, item: Json) -> _Effects:
        match item:
            case {"type": "Plan", "text": text}:
                yield item["id"], calls.plan(text)
            case {"source": "user_shell"} | {"status": "declined"}:
                pass  # The user's own commands are read by `run_by_user`.
            case {"type": "CommandExecution", "exit_code": int(code)}:
                self._script_itemized = True
                output, folder = item.get("aggregated_output") or "", item.get("cwd") or ""
                folder = folder.removeprefix("file://")
                yield item["id"], Command(_line(item["command"]), output, code, folder)
            case {"type": "FileChange", "status": "completed"}:
                yield from _changes(item["id"], item["changes"])
            case {"type": "McpToolCall"}:
                yield from self._mcp(item, (item.get("error") or {}).get("message"))

    def _mcp(self, call: Json, error: str | None) -> _Effects:
        tool, given = f"mcp__{call['server']}__{call['tool']}", call.get("arguments") or {}
        result = call.get("result") or {}
        if result.get("isError") or call.get("status") == "failed":
            error = error or _text(result.get("content") or "")
        if error is None:
            yield from ((call["id"], use) for use in self.worked(tool, given, call["id"]))
        elif not error.startswith(("user rejected", "user cancelled")):
            yield from ((call["id"], use) for use in self.failed(tool, given, error))

    def _result(self, key: str, name: str, given: Json, output: str) -> _Effects:
        if name in _SHELLS or name in ("write_stdin", "apply_patch"):
            yield from self._ran(key, name, given, output)
        elif name == "exec" and not self._script_itemized:
            commands = _scripted(given["input"], output)
            yield from ((f"{key} {number}", command) for number, command in enumerate(commands))
        elif name == "update_plan":
            yield key, calls.todos(given["plan"])
        elif name == "request_user_input" and output.startswith("{"):
            answers = json.loads(output)["answers"]
            pairs = (
                (asked["question"], "; ".join(answers.get(asked["id"], {}).get("answers") or ()))
                for asked in given["questions"]
            )
            yield key, calls.answers(pairs)
        elif name in ("wait", "wait_agent") and output.startswith("{"):
            for agent, status in (json.loads(output).get("status") or {}).items():
                if isinstance(status, dict):
                    report = calls.report(status.get("completed") or "")
                    yield derived_id(agent, report["text"]), report

    def _ran(self, key: str, name: str, given: Json, output: str) -> _Effects:
        """A command that outlasts its call goes on as a process that later calls poll."""
        code, process, output = _status(output)
        if name == "write_stdin":
            given, output = self.polled(given["session_id"], output, "")
            key = given.get("call_id", key)
        line = _line(given.get("cmd") or given.get("command") or given.get("input") or "")
        folder = given.get("workdir") or ""
        if process:
            self.keep_running(process, given | {"call_id": key}, output)
        elif edits.PATCH_START in line:
            succeeded = code == 0 or output.startswith("Success")
            for edit in edits.of_patch(line, folder) if succeeded else ():
                yield f"{key} {edit.path}", edit
        elif line and code is not None and code >= 0:
            yield key, Command(line, output, code, folder)


def run_by_user(payload: Json) -> Command | None:
    """A command typed after "!", from the message that reports it to the model."""
    if payload.get("role") == "user" and (ran := _USERS_COMMAND.match(_text(payload["content"]))):
        code, _, output = _status(ran[2])
        return Command(ran[1], output, code) if code is not None and code >= 0 else None
    return None


def _changes(key: str, changes: Json) -> _Effects:
    for path, change in changes.items():
        edit = edits.patched(change["type"], path, change.get("move_path"))
        yield f"{key} {edit.path}", edit


def _scripted(script: str, output: str) -> Iterator[Command]:
    """The commands that a script spells out. Legacy files keep only what the script printed."""
    given = []
    for call in script.split("tools.exec_command(")[1:]:
        literals = reversed(_SCRIPTED.findall(call.partition("tools.")[0]))
        given.append({name: _unquoted(literal) for name, literal in literals})
    printed = output.partition("Output:\n")[2].strip()
    results = []
    for line in printed.splitlines():
        with suppress(ValueError):
            results += [json.loads(line)] if line.startswith("{") and '"output"' in line else []
    if len(results) != len(given):
        results = [{"output": printed if len(given) == 1 else ""}] * len(given)
    for one, result in zip(given, results, strict=True):
        if output.startswith("Script completed") and "cmd" in one and not result.get("session_id"):
            code, folder = result.get("exit_code"), one.get("workdir", "")
            yield Command(one["cmd"], result.get("output", ""), code, folder)


def _unquoted(literal: str) -> str:
    with suppress(ValueError):
        return str(json.loads(literal))
    return literal[1:-1]


def _status(output: str) -> tuple[int | None, str | None, str]:
    """The exit code or the number of the running process, and the output without its preamble."""
    if output.startswith('{"output"'):
        wrapped = json.loads(output)
        return wrapped["metadata"]["exit_code"], None, wrapped["output"]
    preamble, found, rest = output.partition("Output:\n")
    if not (status := _STATUS.search(preamble[:1000])):
        return None, None, output
    return int(status[1]) if status[1] else None, status[2], rest if found else ""


def _line(command: str | list[str]) -> str:
    if isinstance(command, str):
        return command
    in_shell = len(command) >= 3 and command[-2].lower() in ("-c", "-lc", "-command")
    return command[-1] if in_shell else shlex.join(command)


def _text(output: str | list[Json] | Json) -> str:
    if isinstance(output, list):
        return "\n".join(part.get("text", "") for part in output)
    return output if isinstance(output, str) else str(output.get("content", ""))
