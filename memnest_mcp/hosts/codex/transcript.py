"""Codex: events that lean on earlier lines, in the paginated dialect or the legacy one."""

import zlib
from collections.abc import Iterator
from pathlib import Path

from ...records import derived_id
from ..transcripts.messages import (
    CALLS,
    HOST,
    Event,
    Json,
    Message,
    Step,
    UnknownRecord,
    instant,
    text_blocks,
    visible,
)
from . import tools

AGENT = "codex"

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted", "world_state")
_BOOKKEEPING = (
    *("token_usage_record", "dynamic_tools_updated", "security_risk_score", "realtime_item"),
    *("inter_agent_communication", "inter_agent_communication_metadata"),
)
# The IDE extension puts its open tabs and the attached files before the request.
_IDE_PREAMBLES = ("# Context from my IDE setup", "# Files mentioned by the user")
_REQUEST = "## My request for Codex:"
_FROM_HOST = ("<hook_prompt", "<subagent_notification>", "<turn_aborted>", "<environment_context>")
_SPEAKERS = {
    "UserMessage": "user",
    "AgentMessage": "assistant",
    "user_message": "user",
    "agent_message": "assistant",
}
_UUID_LENGTH = 32  # Early versions numbered turns from 0 in every run, which identifies nothing.


def recognizes(record: Json, path: Path) -> bool:
    return record.get("type") in _TYPES and "payload" in record


def read(record: Json, context: Json, path: Path) -> Iterator[Event]:
    if record.get("type") in _BOOKKEEPING:
        return
    if record.get("type") not in _TYPES:
        raise UnknownRecord
    payload = record["payload"]
    kind = payload.get("type") if record["type"] == "event_msg" else record["type"]
    if kind == "session_meta":
        _open(payload, context)
    elif kind in ("task_started", "turn_context"):
        context["cwd"] = payload.get("cwd") or context.get("cwd")
        if len(turn := payload.get("turn_id") or "") >= _UUID_LENGTH:
            _start(turn, context)
    elif context.get("subagent"):
        return  # What it found reaches its parent's transcript as a report.
    elif said := _said(kind, payload, context):
        speaker, text, identity = said
        fields = _message(speaker, text)
        if fields["text"]:
            identity = derived_id(AGENT, context.get("turn", ""), identity)
            yield Message(id=identity, **fields, **_where(record, context, path))
    else:
        for key, done in tools.finished(payload, context.setdefault(CALLS, {})):
            where = _where(record, context, path)
            if isinstance(done, dict):
                yield Message(id=derived_id(AGENT, key), **done, **where)
            else:
                yield Step(id=derived_id(AGENT, key), action=done, **where)


def _where(record: Json, context: Json, path: Path) -> Json:
    return {
        "at": instant(record["timestamp"]),
        "session": context.get("session") or _session_in_name(path),
        "automated": bool(context.get("automated")),
        **{name: context.get(name) for name in ("cwd", "branch", "remote")},
    }


def _message(speaker: str | None, text: str) -> Json:
    """Who really said it, and what."""
    if speaker == "user" and text.startswith(_IDE_PREAMBLES):
        request = text.partition(_REQUEST)[2].strip()
        return {"speaker": "user", "text": request} if request else {"speaker": HOST, "text": text}
    if speaker == "user" and text.startswith(_FROM_HOST):
        return {"speaker": HOST, "text": text}
    return {"speaker": speaker, "text": text}


def _open(meta: Json, context: Json) -> None:
    # A fork replays its parent's session_meta after its own, and then the parent's turns.
    _start(meta["id"], context)
    if "session" not in context:
        git, source = meta.get("git") or {}, meta.get("source")
        context.update(
            session=meta["id"],
            cwd=meta.get("cwd"),
            branch=git.get("branch"),
            remote=_without_credentials(git.get("repository_url") or "") or None,
            subagent=isinstance(source, dict) and "subagent" in source,
            automated=source == "exec",
        )


def _start(turn: str, context: Json) -> None:
    if turn != context.get("turn"):
        context.update(turn=turn, count=0, dialect=None)


def _said(kind: str, payload: Json, context: Json) -> tuple[str | None, str, str] | None:
    """The speaker, the text, and what tells the message from the others of its turn."""
    if kind == "item_completed" and payload["item"]["type"] in _SPEAKERS:
        item = payload["item"]
        if _speaks("paginated", context):
            return _SPEAKERS[item["type"]], visible(text_blocks(item["content"])), item["id"]
    elif kind == "compacted" or (kind in _SPEAKERS and _speaks("legacy", context)):
        # These have no id, and a fork gives them new times. The checksum parts a fork's own
        # message from the one that its parent went on to put in the same place.
        text = visible([payload.get("message") or ""])
        context["count"] = context.get("count", 0) + 1
        checksum = zlib.crc32(text.encode(errors="replace"))
        return _SPEAKERS.get(kind), text, f"{context['count']}:{checksum}"
    return None


def _speaks(dialect: str, context: Json) -> bool:
    """A turn that is written in both dialects is read in the one that comes first."""
    context["dialect"] = context.get("dialect") or dialect
    return bool(context["dialect"] == dialect)


def _without_credentials(url: str) -> str:
    scheme, separator, rest = url.rpartition("://")
    return scheme + separator + rest.rpartition("@")[2] if separator else url


def _session_in_name(path: Path) -> str:
    """For a file whose first line is damaged: rollout-<time>-<id>.jsonl."""
    return path.name.partition(".")[0][-36:]
