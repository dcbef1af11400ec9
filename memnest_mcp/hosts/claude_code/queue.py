"""What the user types while Claude Code works. Many versions record it only in the queue's log.

`enqueue` has the text. After `dequeue` it arrives as an ordinary prompt, `remove` hands it to the
running turn, and `popAll` puts it back into the editor.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..transcripts import lines
from ..transcripts.cursors import ReaderState
from ..transcripts.markup import text_blocks
from ..transcripts.messages import Json, checksum

# Notifications, teammates' messages and slash commands wait in the same queue. "/data full" looks
# like a command, so one with an argument counts only if it is among the host's own.
_NO_PROMPT = re.compile(
    r'<(?:\w+-notification|teammate-message)\b|\{"task_id"'
    r"|/[A-Za-z][\w:-]*\Z|/(?:add-dir|compact|effort|model|rename|resume) \S+\Z",
    re.ASCII,
)


class Queued(NamedTuple):
    """An entry as the cursor saves it, which is without its text."""

    timestamp: str
    checksum: int
    is_prompt: bool


def follow(record: Json, state: ReaderState) -> None:
    waiting = _entries(state, "queued")
    match record["operation"]:
        case "enqueue":
            text = _text(record.get("content"))
            entry = Queued(record["timestamp"], checksum(text), not _NO_PROMPT.match(text))
            state.pending[f"queued {entry.checksum}"] = text
            state["queued"] = [*waiting, entry]
        case "dequeue":
            state["queued"] = waiting[1:]
        case "remove":  # The turn takes all waiting prompts at once.
            handed = [entry for entry in waiting if entry.is_prompt]
            state["handed"] = [*_entries(state, "handed"), *handed]
            state.update(queued=[], handed_at=record["timestamp"])
        case "popAll":
            state["queued"] = []


def discard(content: str | list[Json] | None, state: Json) -> None:
    """Drop a prompt that turned out to have a record of its own."""
    for name in ("handed", "queued"):
        entries = _entries(state, name)
        if same := [entry for entry in entries if entry.checksum == checksum(_text(content))]:
            entries.remove(same[0])
            state[name] = entries
            return


def delivered(timestamp: str, state: ReaderState, path: Path) -> Iterator[tuple[Queued, str]]:
    """The prompts that were handed over before this time, and so will get no record any more."""
    if timestamp >= state["handed_at"]:
        entries, state["handed"] = _entries(state, "handed"), []
        for entry in entries:
            text = state.pending.get(f"queued {entry.checksum}")
            yield entry, _read_again(entry, path) if text is None else text


def _read_again(entry: Queued, path: Path) -> str:
    """For a prompt that was queued before the present exchange began."""
    records = lines.containing(path, json.dumps(entry.timestamp).encode())
    texts = (_text(one.get("content")) for one in records if one.get("operation") == "enqueue")
    return next((text for text in texts if checksum(text) == entry.checksum), "")


def _entries(state: Json, name: str) -> list[Queued]:
    return [Queued(*entry) for entry in state.get(name, ())]


def _text(content: str | list[Json] | None) -> str:
    return "\n\n".join(text_blocks(content)).strip()
