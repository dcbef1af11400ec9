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
from ..transcripts.markup import Content, text_blocks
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


class PromptQueue:
    """Its entries are in the reader's state: "queued", and "handed" to the running turn."""

    def __init__(self, path: Path, state: Json) -> None:
        self._path, self._state = path, state
        self._texts: dict[int, str] = {}  # By checksum, those queued in this exchange.

    def follow(self, record: Json) -> None:
        state, waiting = self._state, self._entries("queued")
        match record["operation"]:
            case "enqueue":
                text = _text(record.get("content"))
                entry = Queued(record["timestamp"], checksum(text), not _NO_PROMPT.match(text))
                self._texts[entry.checksum] = text
                state["queued"] = [*waiting, entry]
            case "dequeue":
                state["queued"] = waiting[1:]
            case "remove":  # The turn takes all waiting prompts at once.
                handed = [*self._entries("handed"), *(one for one in waiting if one.is_prompt)]
                state.update(queued=[], handed=handed, handed_at=record["timestamp"])
            case "popAll":
                state["queued"] = []

    def discard(self, content: Content) -> None:
        """Drop a prompt that turned out to have a record of its own."""
        for name in ("handed", "queued"):
            entries = self._entries(name)
            if same := [entry for entry in entries if entry.checksum == checksum(_text(content))]:
                entries.remove(same[0])
                self._state[name] = entries
                return

    def delivered(self, timestamp: str) -> Iterator[tuple[Queued, str]]:
        """The prompts that were handed over before this time, and so will get no record."""
        if (entries := self._entries("handed")) and timestamp >= self._state["handed_at"]:
            self._state["handed"] = []
            for entry in entries:
                known = entry.checksum in self._texts
                yield entry, self._texts[entry.checksum] if known else self._read_again(entry)

    def _read_again(self, entry: Queued) -> str:
        records = lines.containing(self._path, json.dumps(entry.timestamp).encode())
        texts = (_text(one.get("content")) for one in records if one.get("operation") == "enqueue")
        return next((text for text in texts if checksum(text) == entry.checksum), "")

    def _entries(self, name: str) -> list[Queued]:
        return [Queued(*entry) for entry in self._state.get(name, ())]


def _text(content: Content) -> str:
    return "\n\n".join(text_blocks(content)).strip()
