"""pi: a session header, then a tree of entries. Abandoned branches count: the user saw them."""

import json
import zlib
from collections.abc import Iterator
from pathlib import Path

from ...records import derived_id
from ..transcripts.messages import Json, Message, UnknownRecord, instant, text_blocks, visible

AGENT = "pi"

_BOOKKEEPING = frozenset({
    "context_edit", "custom", "custom_message", "label", "leaf", "model_change", "reset",
    "session_info", "thinking_level_change", "usage",
})  # fmt: skip


def recognizes(record: Json, path: Path) -> bool:
    return (record.get("type") == "session" and "id" in record) or (
        record.get("type") == "message" and "parentId" in record
    )


def read(record: Json, context: Json, path: Path) -> Iterator[Message]:
    speaker, text = None, ""
    match record.get("type"):
        case "session":
            context.update(session=record["id"], cwd=record.get("cwd"))
        case "compaction" | "branch_summary":
            text = visible([record["summary"]])
        case "message":
            if (speaker := record["message"]["role"]) in ("user", "assistant"):
                text = visible(text_blocks(record["message"]["content"]))
            if speaker == "user" and text.startswith("<skill "):
                text = text.partition("</skill>")[2].strip()
        case other if other not in _BOOKKEEPING:
            raise UnknownRecord
    if text:
        # An entry's id is only 32 bits, and version 1 has none. A fork keeps id and time.
        entry = record.get("id") or str(zlib.crc32(json.dumps(text).encode()))
        at = instant(record["timestamp"])
        yield Message(
            id=derived_id(AGENT, entry, at.isoformat()),
            speaker=speaker,
            text=text,
            at=at,
            # Without a header, the file's name tells: <time>_<id>.jsonl.
            session=context.get("session") or path.name.partition(".")[0].rpartition("_")[2],
            cwd=context.get("cwd"),
        )
