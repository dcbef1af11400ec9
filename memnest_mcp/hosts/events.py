"""Hosts' hook payloads, read into one shape, with the reply that the sender expects."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple, Self

from ..records import MAX_LABEL_LENGTH, well_formed
from . import edits
from .host import Host, Moment, Payload
from .registry import HOSTS

# The events that several hosts share, and then those of single hosts.
_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "UserPromptSubmit": "prompt",
    "PreCompact": "compaction",
    "PostCompact": "compaction",
    "SessionEnd": "end",
    "Stop": "end",
    "PreToolUse": "tool",
    "PostToolUse": "tool",
    "PostToolUseFailure": "tool",
    "SubagentStart": "subagent",
    **{event: moment for host in HOSTS.values() for event, moment in host.moments.items()},
}
# Who sent a prompt, where nobody asked for anything. With "sdk", somebody did, through a program.
MACHINE_SOURCES = ("system", "loop_wakeup", "schedule_wakeup", "poll_event")
_RESULTS = ("error", "tool_response", "tool_output", "tool_result")
_EXIT_CODES = ("exit_code", "exitCode", "exit")
_EXIT_LINE = r"(?mi)^(?:Error: )?(?:Exit code:?|\w+ exited with code) (\d{1,4})\s*$"
_PATCHES = r"""(?:cd ["']?(?P<folder>[^"'&\n]{1,500}?)["']? && )?apply_patch"""
_MAX_KEPT = 100_000  # Characters, at each end of a text.


class ToolCall(NamedTuple):
    command: str = ""  # A shell's command line.
    output: str = ""  # Of the command, once it has run.
    exit_code: int | None = None  # None if the host does not report it.
    paths: tuple[str, ...] = ()  # Absolute, or relative to the session's folder.
    edits: bool = False  # Otherwise it only reads the files.


class Event:
    """`host` is the one that the hook's command names. A field of another type is ignored."""

    def __init__(self, payload: Payload, host: str | None) -> None:
        def text(*names: str) -> str | None:
            values = (payload.get(name) for name in names)
            return next((value for value in values if value and isinstance(value, str)), None)

        # Some hosts also run the hooks that were registered for another.
        self.host = next((known.name for known in HOSTS.values() if known.sent(payload)), host)
        # An unknown host is taken to follow the usual conventions.
        self.sender = HOSTS.get(self.host or "") or Host()
        self.name = text("hook_event_name", "hookEventName") or ""
        self.moment = _MOMENTS.get(f"{self.name}:{text('trigger')}") or _MOMENTS.get(self.name)
        session = text("session_id", "conversation_id", "sessionId")
        if session and (subagent := text("agent_id")):  # It has a context of its own.
            session = f"{session}/{subagent}"
        self.session = session and well_formed(session)[:MAX_LABEL_LENGTH]
        self.chat = text("session_key")  # Whose it is, in a host that serves several people.
        self.folder = _path(text("cwd") or next(edits.strings(payload.get("workspace_roots")), ""))
        self.transcript = _path(text("transcript_path"))
        self.source = text("source")  # Why a session starts, or who sent a prompt.
        self.prompt = text("prompt") or ""
        self.call = _tool_call(payload, self.sender) if self.moment == "tool" else None
        self.precedes_call = self.name == self.sender.before_call
        prolonged = payload.get("stop_hook_active")  # A hook has continued this turn once already.
        self.may_continue = self.name == self.sender.turn_end and not prolonged

    @classmethod
    def read(cls, data: bytes, host: str | None) -> Self:
        """Raises ValueError unless `data` is a JSON object."""
        payload = json.loads(data)
        if not isinstance(payload, dict):
            raise ValueError("the payload is not a JSON object")
        return cls(payload, host)

    @property
    def may_be_briefed(self) -> bool:
        """Whether a session that starts for this reason may already have a briefing."""
        host = self.sender
        return host.briefed_if_resumed if self.source == "resume" else host.briefed_if_new

    def reply(self, context: str, notice: str = "") -> str:
        return self._encoded(self.sender.reply(self.name, context) if context else {}, notice)

    def denial(self, reason: str, notice: str) -> str:
        return self._encoded(self.sender.denial(self.name, reason), notice)

    def _encoded(self, reply: Payload, notice: str) -> str:
        """In ASCII, which no shell's code page can garble."""
        lines = self.sender.with_notice(reply, notice) if notice else [reply]
        return "\n".join(json.dumps(line) for line in lines if line)


def _path(text: str | None) -> Path | None:
    if not text or "\0" in text:
        return None
    # On Windows, Cursor gives its roots as /c:/Users/...
    path = Path(text[1:] if text[0] == "/" and text[2:4] == ":/" else text)
    return path if path.is_absolute() else None


def _tool_call(payload: Payload, host: Host) -> ToolCall | None:
    """None for a tool that neither runs a command nor touches a file."""
    name, given = payload.get("tool_name"), _decoded(payload.get("tool_input"))
    if not isinstance(given, dict):
        return None
    line = _text(given.get("command"), " ")
    patches_by_shell = re.match(_PATCHES, line) if name in host.shells else None
    if name in host.shells and not patches_by_shell:
        result = next((_decoded(payload[key]) for key in _RESULTS if payload.get(key)), None)
        return ToolCall(line, *_outcome(result, host))
    if name in host.readers:
        return ToolCall(paths=edits.paths(given))
    if name not in host.editors and not patches_by_shell:
        return None
    changes = edits.of_call(given, folder=(patches_by_shell and patches_by_shell["folder"]) or "")
    return ToolCall(paths=tuple(one.old_path or one.path for one in changes), edits=True)


def _outcome(result: Any, host: Host) -> tuple[str, int | None]:
    fields = result if isinstance(result, dict) else {}
    output = host.output(result) or _text(result)
    if codes := [fields[key] for key in _EXIT_CODES if type(fields.get(key)) is int]:
        return output, codes[0]
    if output and (said := re.search(_EXIT_LINE, output)):
        return output.replace(said[0], ""), int(said[1])
    return output, 0 if host.reports_exit_codes else None


def _decoded(value: Any) -> Any:
    """Some hosts give an object as JSON text."""
    with suppress(ValueError, RecursionError):
        return json.loads(value) if isinstance(value, str) and value.startswith("{") else value
    return value


def _text(value: Any, separator: str = "\n") -> str:
    text = separator.join(edits.strings(value))
    return text if len(text) <= 2 * _MAX_KEPT else f"{text[:_MAX_KEPT]}\n{text[-_MAX_KEPT:]}"
