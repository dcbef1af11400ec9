"""Gemini CLI: a header and then messages, or both in one document.

Later lines rewind and patch the history that the model sees. What the user saw stays as it was.
"""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ...records import derived_id
from ...system import times
from ..transcripts import calls
from ..transcripts.messages import (
    CALLS,
    HOST,
    MISSHAPEN,
    Event,
    Json,
    Message,
    Title,
    UnknownRecord,
    instant,
    visible,
)
from . import folders, tools

AGENT = "gemini-cli"

_SPEAKERS = {"user": "user", "gemini": "assistant"}
_NOTICES = ("info", "warning", "error")
_ATTACHED_FILES = "--- Content from referenced files ---"
_FROM_HOST = (
    "Here is the user's editor context",
    "Here is a summary of changes in the user's editor context",
    "System: Please continue.",
)
# Compression writes its summary and then, at once, the messages it keeps, under new ids.
_REPLAY_MILLIS = 1000


def recognizes(record: Json, path: Path) -> bool:
    return "sessionId" in record and "projectHash" in record


def read(record: Json, context: Json, path: Path) -> Iterator[Event]:
    if "$patch" in record or "$rewindTo" in record:
        context["replay"] = None
        return
    fields = record.get("$set", record)
    if recognizes(record, path):
        folder = folders.project_root(path, record["projectHash"])
        context.update(session=record["sessionId"], cwd=folder)
        context.update(subagent=record.get("kind") == "subagent")
        entries = record.get("messages", [])
    elif "$set" in record:
        # It repeats the whole history, whose commands must not seem to run again.
        read_to = instant(context.get("latest", 0))
        entries = [e for e in fields.get("messages", []) if instant(e["timestamp"]) >= read_to]
    else:
        entries = [record]
    if context["subagent"]:
        return  # What it found reaches its parent's transcript as a report.
    for entry in entries:
        yield from _message(entry, context)
    if fields.get("summary") and "latest" in context:
        identity = derived_id(AGENT, context["session"], fields["summary"])
        where = _where(context["latest"], context)
        yield from calls.events(identity, [Title(fields["summary"])], where)


def _where(time: str | int, context: Json) -> Json:
    return {"at": instant(time), "session": context["session"], "cwd": context["cwd"]}


def _message(entry: Json, context: Json) -> Iterator[Event]:
    if entry.get("type") in _NOTICES:
        return
    if entry.get("type") not in _SPEAKERS:
        raise UnknownRecord
    speaker: str | None = _SPEAKERS[entry["type"]]
    at = instant(entry["timestamp"])
    context["latest"] = max(context.get("latest", 0), times.to_millis(at))
    text = visible(_texts(entry), "session_context", "hook_context")
    if speaker == "user":
        text = text.partition(_ATTACHED_FILES)[0].strip()
        speaker = HOST if text.startswith(_FROM_HOST) else speaker
    if speaker == "user" and "<state_snapshot>" in text and text.endswith("</state_snapshot>"):
        speaker, text = None, text[text.rindex("<state_snapshot>") :]
        context["replay"] = times.to_millis(at)
    elif context.get("replay") and 0 <= times.to_millis(at) - context["replay"] < _REPLAY_MILLIS:
        return
    identity = derived_id(AGENT, entry["id"], at.isoformat())
    if text:
        yield Message(
            id=identity, speaker=speaker, text=text, **_where(entry["timestamp"], context)
        )
    for call in entry.get("toolCalls") or ():
        with suppress(*MISSHAPEN):
            key = derived_id(identity, call["id"])
            where = _where(call.get("timestamp") or entry["timestamp"], context)
            yield from calls.events(
                key, tools.finished(key, call, context.setdefault(CALLS, {})), where
            )


def _texts(entry: Json) -> list[str]:
    content = entry.get("displayContent") or entry.get("content") or []
    parts = content if isinstance(content, list) else [content]
    return [
        part if isinstance(part, str) else part.get("text", "")
        for part in parts
        if isinstance(part, str) or not part.get("thought")
    ]
