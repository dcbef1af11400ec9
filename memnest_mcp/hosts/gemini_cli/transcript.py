"""Gemini CLI: a header and then messages, or both in one document.

Later lines rewind and patch the history that the model sees. What the user saw stays as it was.
"""

from collections.abc import Iterator
from pathlib import Path

from ...records import derived_id
from ...system import times
from ..transcripts.messages import Json, Message, UnknownRecord, instant, visible

AGENT = "gemini-cli"

_SPEAKERS = {"user": "user", "gemini": "assistant"}
_NOTICES = ("info", "warning", "error")
_ATTACHED_FILES = "--- Content from referenced files ---"
# Compression writes its summary and then, at once, the messages it keeps, under new ids.
_REPLAY_MILLIS = 1000


def recognizes(record: Json, path: Path) -> bool:
    return "sessionId" in record and "projectHash" in record


def read(record: Json, context: Json, path: Path) -> Iterator[Message]:
    if "$patch" in record or "$rewindTo" in record:
        context["replay"] = None
        return
    if recognizes(record, path):
        subagent = record.get("kind") == "subagent"
        context.update(session=record["sessionId"], cwd=_project_root(path), subagent=subagent)
        entries = record.get("messages", [])
    else:
        entries = record["$set"].get("messages", []) if "$set" in record else [record]
    if not context["subagent"]:
        for entry in entries:
            yield from _message(entry, context)


def _message(entry: Json, context: Json) -> Iterator[Message]:
    if entry.get("type") in _NOTICES:
        return
    if entry.get("type") not in _SPEAKERS:
        raise UnknownRecord
    speaker: str | None = _SPEAKERS[entry["type"]]
    at = instant(entry["timestamp"])
    text = visible(_texts(entry), "session_context", "hook_context")
    if speaker == "user":
        text = text.partition(_ATTACHED_FILES)[0].strip()
    if speaker == "user" and "<state_snapshot>" in text and text.endswith("</state_snapshot>"):
        speaker, text = None, text[text.rindex("<state_snapshot>") :]
        context["replay"] = times.to_millis(at)
    elif context.get("replay") and 0 <= times.to_millis(at) - context["replay"] < _REPLAY_MILLIS:
        return
    if text:
        yield Message(
            id=derived_id(AGENT, entry["id"], at.isoformat()),
            speaker=speaker,
            text=text,
            at=at,
            session=context["session"],
            cwd=context["cwd"],
        )


def _texts(entry: Json) -> list[str]:
    content = entry.get("displayContent") or entry.get("content") or []
    parts = content if isinstance(content, list) else [content]
    return [
        part if isinstance(part, str) else part.get("text", "")
        for part in parts
        if isinstance(part, str) or not part.get("thought")
    ]


def _project_root(path: Path) -> str | None:
    try:
        return (path.parent.parent / ".project_root").read_text("utf-8-sig").strip() or None
    except (OSError, ValueError):
        return None
