"""The interface behind which everything particular to one host lies."""

import os
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, Literal

from ..settings import Settings

if TYPE_CHECKING:
    from .setup.plan import Plan as Plan
else:
    Plan = Any  # Hosts only annotate with it, and a hook has no time to import setup's code.

Moment = Literal["start", "prompt", "compaction", "end", "tool", "subagent"]
Moments = Mapping[str, Moment]
Glob = tuple[Path, str]  # A folder, and a pattern for the files under it.
Payload = dict[str, Any]


class Host:
    """A program that runs an agent. The defaults are the conventions that most hosts follow.

    Every hook imports every host's module, so that module must import nothing slow.
    """

    name: str  # In commands, and as the agent of its records.
    title: str
    aliases: tuple[str, ...] = ()
    program: str | None = None
    default_folder = ""  # Of its configuration, in the user's home.
    folder_variable = ""  # Names another folder.
    after_setup = "restart it"  # What the user must still do.
    project_variable: str | None = None  # Gives a server or a hook the project's folder.
    session_variable: str | None = None  # Gives a server its session.
    transcript_files: tuple[tuple[str, str], ...] = ()  # Subfolders of its own, with a pattern.
    file_names = r"\.jsonl"  # Finds its transcripts in a folder that the user names.
    skills = False  # Whether it reads the folder `skills` in its own.
    instruction_files: tuple[str, ...] = ()  # That it loads, in a project and in its own folder.
    includes_files = False  # Whether it also loads what those name as `@path`.
    # The event at which a reply can prolong a turn. Only for a host whose transcripts show
    # whether a program runs the session, since a script would get the wrong final answer.
    turn_end: str | None = None
    keeps_context = True  # Whether what a hook adds is still there in later turns.
    waits_for_briefing = True  # Whether its first request waits for the hook at the start.
    # Whether a session may have a briefing already, as from a hook that was set for another host.
    briefed_if_resumed, briefed_if_new = True, False
    moments: ClassVar[Moments] = {}  # Its own events, by name or by NAME:TRIGGER.
    context_key: str | None = None  # Of a hook's answer, if that is a flat object.
    before_call = "PreToolUse"  # The event at which a tool call can be stopped.
    informs_before_calls = True  # Whether text for the agent is taken then too.
    # The names of its tools. Readers are only for a host that is asked after a call alone.
    shells: tuple[str, ...] = ("Bash", "PowerShell")
    editors: tuple[str, ...] = ("Edit", "MultiEdit", "Write", "NotebookEdit", "apply_patch")
    readers: tuple[str, ...] = ()
    reports_exit_codes = False  # Whether a command's result without one means that it was 0.

    def folder(self) -> Path:
        """Where its configuration is."""
        return env_path(self.folder_variable, self.default_folder)

    def setup(self, plan: Plan) -> None:
        """Say what goes into which of its files."""
        raise NotImplementedError

    def transcripts(self) -> list[Glob]:
        """A host that has any is a package, with the class NAMEReader in `transcript`."""
        return [(self.folder() / name, pattern) for name, pattern in self.transcript_files]

    def allows(self, settings: Settings, chat: str | None, session: str | None) -> bool:
        """Whether this conversation is the user's own, and so may be captured and get memories."""
        return True

    def sent(self, payload: Payload) -> bool:
        """Whether a hook's payload is plainly its own, whichever host the command names."""
        return False

    def output(self, result: object) -> str | None:
        """A command's output, if that is not simply all the text in its result."""
        return None

    def reply(self, event: str, context: str) -> Payload:
        """A hook's answer. Some hosts refuse one with any further key."""
        if self.context_key:
            return {self.context_key: context}
        return {"hookSpecificOutput": {"hookEventName": event, "additionalContext": context}}

    def denial(self, event: str, reason: str) -> Payload:
        """A hook's answer that stops a tool call."""
        decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
        return {"hookSpecificOutput": {"hookEventName": event, **decision}}

    def with_notice(self, reply: Payload, notice: str) -> list[Payload]:
        """The lines of an answer that also shows the user, and not the model, a notice."""
        return [reply | {"systemMessage": notice}]


def env_path(variable: str, default: str | Path = "") -> Path:
    """The path that a variable names, or else `default` in the user's home."""
    return Path(os.environ.get(variable) or Path.home() / default).expanduser().absolute()


def app_data() -> Path:
    if sys.platform == "win32":
        return env_path("APPDATA", "AppData/Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return env_path("XDG_CONFIG_HOME", ".config")
