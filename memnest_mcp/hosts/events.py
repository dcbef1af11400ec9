"""Hosts' hook payloads, read into one shape, and the reply that each host expects."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, Self

from ..records import MAX_LABEL_LENGTH, well_formed

Moment = Literal["start", "prompt", "compaction", "end"]

# Cursor's beforeSubmitPrompt is missing because its reply has no field for context.
_MOMENTS: dict[str, Moment] = {
    "SessionStart": "start",
    "sessionStart": "start",
    "UserPromptSubmit": "prompt",
    "BeforeAgent": "prompt",
    "PreCompact": "compaction",
    "PostCompact": "compaction",
    "PreCompress": "compaction",
    "SessionEnd": "end",
    "Stop": "end",
    "AfterAgent": "end",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class Event:
    host: str | None
    name: str
    session: str | None
    session_key: str | None  # OpenClaw's name for a chat.
    folder: Path | None
    transcript: Path | None
    source: str | None  # Why a session starts.
    trigger: str | None  # Why it is compacted.
    prompt: str

    @classmethod
    def read(cls, data: bytes, host: str | None) -> Self:
        """Raises ValueError unless `data` is a JSON object. A field of another type is ignored."""
        payload = json.loads(data)
        if not isinstance(payload, dict):
            raise ValueError("the payload is not a JSON object")

        def text(*names: str) -> str | None:
            values = (payload.get(name) for name in names)
            return next((value for value in values if value and isinstance(value, str)), None)

        # Cursor and VS Code also run the hooks that were registered for Claude Code.
        if "cursor_version" in payload:
            host = "cursor"
        elif text("source") == "new":
            host = "vscode"
        elif "session_key" in payload:
            host = "openclaw"
        roots = payload.get("workspace_roots")
        if isinstance(roots, list) and roots:
            payload["workspace"] = roots[0]
        session = text("session_id", "conversation_id", "sessionId")
        return cls(
            host=host,
            name=text("hook_event_name", "hookEventName") or "",
            session=session and well_formed(session)[:MAX_LABEL_LENGTH],
            session_key=text("session_key"),
            folder=_path(text("cwd", "workspace")),
            transcript=_path(text("transcript_path")),
            source=text("source"),
            trigger=text("trigger"),
            prompt=text("prompt") or "",
        )

    @property
    def moment(self) -> Moment | None:
        if self.name == "PreCompress" and self.trigger != "manual":
            return None  # Gemini CLI sends this before every turn, whether or not it compresses.
        return _MOMENTS.get(self.name)

    @property
    def may_be_briefed(self) -> bool:
        """Whether this start may not be the session's first."""
        # Gemini CLI resumes a session without the text that hooks gave it.
        resumed = self.source == "resume" and self.host != "gemini-cli"
        return resumed or self.host in ("cursor", "vscode")

    def reply(self, context: str) -> str:
        """ASCII, which no shell's code page can garble, with no key that Codex would refuse."""
        if self.host == "cursor":
            return json.dumps({"additional_context": context})
        output = {"hookEventName": self.name, "additionalContext": context}
        return json.dumps({"hookSpecificOutput": output})


def _path(text: str | None) -> Path | None:
    if not text or "\0" in text:
        return None
    # On Windows, Cursor gives its roots as /c:/Users/...
    path = Path(text[1:] if text[0] == "/" and text[2:4] == ":/" else text)
    return path if path.is_absolute() else None
