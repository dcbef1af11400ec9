"""What every reader yields, and the cursor that lets it stop and go on later."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from ...system import times

Json = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Message:
    """Something that the user saw said, or a summary that the host made of it."""

    id: str  # The same in every fork and copy of the transcript, on every machine.
    speaker: str | None  # "user", "assistant", or None for a summary.
    text: str
    at: datetime
    session: str
    cwd: str | None
    branch: str | None = None
    remote: str | None = None  # The repository's URL, where the host notes it.
    chat: str | None = None  # Whose conversation it is, in a host that serves several people.

    def __post_init__(self) -> None:
        labels = (self.cwd, self.branch, self.remote, self.chat)
        if not isinstance(self.session, str) or any(not isinstance(v, str | None) for v in labels):
            raise TypeError("a session, folder or branch is not text")


class UnknownRecord(Exception):
    """A well-formed record of a type that its reader has never heard of."""


@dataclass(slots=True, kw_only=True)
class Cursor:
    """How far a transcript has been read, and what was met. It never holds what was said."""

    agent: str | None = None  # None until the format is recognized.
    place: Json = field(default_factory=dict)
    context: Json = field(default_factory=dict)  # What a reader carries from record to record.
    known: int = 0
    unknown: int = 0
    damaged: int = 0

    def rewind(self) -> None:
        self.agent, self.place, self.context = None, {}, {}
        self.known = self.unknown = self.damaged = 0

    @property
    def lost(self) -> bool:
        """Whether so little made sense that the host has probably changed its format."""
        strange = self.unknown + self.damaged
        return strange > 2 * self.known and (self.agent is None or strange >= 3)

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Read one record. Readers trust its shape; one that has another is damaged."""
        try:
            yield
        except UnknownRecord:
            self.unknown += 1
        except (
            ArithmeticError,
            AttributeError,
            LookupError,
            RecursionError,
            TypeError,
            ValueError,
        ):
            self.damaged += 1
        else:
            self.known += 1


def instant(value: str | float) -> datetime:
    """A host's time: ISO 8601, or milliseconds since the epoch."""
    if isinstance(value, str):
        moment = datetime.fromisoformat(value)
        value = times.to_millis(moment if moment.tzinfo else moment.replace(tzinfo=UTC))
    return times.from_millis(int(value))


def text_blocks(content: str | list[Json] | None) -> list[str]:
    """The text of a message's content, without its reasoning, tool calls and images."""
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content or () if block.get("type") in ("text", "Text")]


def visible(blocks: Iterable[str], *elements: str) -> str:
    """The blocks as one text, without those elements, nor any context that we injected."""
    kept = []
    for block in blocks:
        for name in ("memnest-context", *elements):
            block = cut(block, f"<{name}", f"</{name}>")
        kept.append(block.strip())
    return "\n\n".join(filter(None, kept))


def cut(text: str, opening: str, closing: str) -> str:
    """Remove each stretch from `opening` through `closing`, in linear time.

    Hosts clip what they inject, so an opening that starts a line and is never closed takes the
    rest with it. One inside a line is just somebody talking about it.
    """
    kept: list[str] = []
    done = 0
    while (start := text.find(opening, done)) >= 0:
        end = text.find(closing, start)
        if end < 0:
            clipped = f"\n{text[done:]}".find(f"\n{opening}")
            return "".join([*kept, text[done : done + clipped] if clipped >= 0 else text[done:]])
        if start > 0 and text[start - 1] != "\n":
            # A mention, if the real element starts a line before the close.
            start = max(start, text.find(f"\n{opening}", start, end) + 1)
        kept.append(text[done:start])
        done = end + len(closing)
    return "".join([*kept, text[done:]])
