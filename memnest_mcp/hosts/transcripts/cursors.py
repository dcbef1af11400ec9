"""How far a transcript has been read, so that reading can stop and resume."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .messages import Json
from .reader import MISSHAPEN, Reader, UnknownRecord


class Cursor:
    """The keys that it is saved under are part of the store's format."""

    def __init__(self, **saved: Any) -> None:
        self.restore(saved)

    def restore(self, saved: Json) -> None:
        self.agent: str | None = saved.get("agent")  # None until the format is recognized.
        self.position: Json = dict(saved.get("place", {}))
        self.state: Json = dict(saved.get("context", {}))
        self.reader: Reader | None = None  # Of the present exchange. It is not saved.
        self.known: int = saved.get("known", 0)
        self.unknown: int = saved.get("unknown", 0)
        self.damaged: int = saved.get("damaged", 0)

    def saved(self) -> Json:
        counts = {"known": self.known, "unknown": self.unknown, "damaged": self.damaged}
        return {"agent": self.agent, "place": {**self.position}, "context": {**self.state}} | counts

    @property
    def lost(self) -> bool:
        """Whether so little made sense that the host has probably changed its format."""
        strange = self.unknown + self.damaged
        return strange > 2 * self.known and (self.agent is None or strange >= 3)

    @contextmanager
    def counting(self) -> Iterator[None]:
        """Read one record. Readers assume its shape, and one with another counts as damaged."""
        try:
            yield
        except UnknownRecord:
            self.unknown += 1
        except MISSHAPEN:
            self.damaged += 1
        else:
            self.known += 1
