"""The change log, which derived data follows. It has record numbers, never text."""

from collections.abc import Iterable
from typing import NamedTuple

from .database import Table


class Position(NamedTuple):
    """A change's number and its random mark, which differs in a restored history."""

    number: int = 0
    mark: int = 0


class Batch(NamedTuple):
    records: list[int]
    end: Position


class Changes(Table):
    """With `vectors`, a call also counts the changes that only stored an embedding."""

    def append(self, records: Iterable[int], *, vector: bool = False) -> None:
        self._db.execute_many(
            "INSERT INTO changes (record, vector) VALUES (?, ?)", ((r, vector) for r in records)
        )

    def head(self) -> Position:
        rows = self._db.rows("SELECT number, mark FROM changes ORDER BY number DESC LIMIT 1")
        return Position(*rows[0]) if rows else Position()

    def contains(self, position: Position) -> bool:
        """Whether `position` is part of this store's history."""
        mark = self._db.value("SELECT mark FROM changes WHERE number = ?", (position.number,))
        return position == Position() or mark == position.mark

    def count_after(self, position: Position, *, vectors: bool) -> int:
        if vectors:
            return self.head().number - position.number
        sql = "SELECT count(*) FROM changes WHERE number > ? AND NOT vector"
        return int(self._db.value(sql, (position.number,)))

    def after(self, position: Position, limit: int, *, vectors: bool) -> Batch | None:
        """The records that the next `limit` changes touched, or None if there are no more."""
        rows = self._db.rows(
            "SELECT record, number, mark FROM changes WHERE number > ? "
            f"{'' if vectors else 'AND NOT vector'} ORDER BY number LIMIT ?",
            (position.number, limit),
        )
        return Batch(sorted({row[0] for row in rows}), Position(*rows[-1][1:])) if rows else None
