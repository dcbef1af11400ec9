"""Embeddings, kept with their model's name, and the backlog of records that lack one."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..records import Shard
from .changes import Changes, Position
from .database import Database, array
from .meta import Meta
from .passages import OF_RECORD, ORDINAL_BITS, key_of

Vectors = list[tuple[int, bytes]]  # Passage keys with little-endian float16 vectors.

_EMBEDDED = (
    "EXISTS (SELECT 1 FROM embeddings "
    f"WHERE key = records.number << {ORDINAL_BITS} AND model = {{model}})"
)
_ENQUEUE = (
    "INSERT OR REPLACE INTO backlog SELECT number, shard % 2, created_at FROM records "
    "WHERE state = 'active' AND NOT "
    + _EMBEDDED.format(model="(SELECT value FROM meta WHERE meta.key = 'model')")
)


class Unembedded(NamedTuple):
    record: int
    text: str
    passages: list[str]


class Embeddings:
    def __init__(self, db: Database, changes: Changes, meta: Meta) -> None:
        self._db = db
        self._changes = changes
        self._meta = meta

    @property
    def model(self) -> str | None:
        """The store's model, which wins over any process's setting."""
        return self._meta.get("model")

    def adopt_model(self, model: str) -> str:
        """Record `model` unless the store has one, and return the store's."""
        with self._db.write():
            if not (current := self.model):
                self._meta.set("model", model)
        return current or model

    def switch_model(self, model: str) -> None:
        with self._db.write():
            self._meta.set("model", model)
            self._db.execute("DELETE FROM backlog")
            self._db.execute(_ENQUEUE)
        sweep = (
            "DELETE FROM embeddings WHERE rowid IN (SELECT rowid FROM embeddings "
            "WHERE model != (SELECT value FROM meta WHERE meta.key = 'model') LIMIT 5000)"
        )
        swept = 1
        while swept:
            with self._db.write(durable=False):
                swept = self._db.execute(sweep)

    def requeue(self, records: Sequence[int], *, outdated: Iterable[int]) -> None:
        """After `records` changed: drop the vectors of the `outdated`, and queue what lacks any."""
        self._db.execute_many(
            f"DELETE FROM embeddings WHERE key {OF_RECORD.format('?1')}", ((r,) for r in outdated)
        )
        among = "IN (SELECT value FROM json_each(?))"
        self._db.execute(f"DELETE FROM backlog WHERE record {among}", (array(records),))
        self._db.execute(f"{_ENQUEUE} AND number {among}", (array(records),))

    def pending(self, at_most: int = -1) -> int:
        sql = "SELECT count(*) FROM (SELECT 1 FROM backlog LIMIT ?)"
        return int(self._db.value(sql, (at_most,)))

    def backlog(self, limit: int) -> list[int]:
        """The records to embed next: deliberate memories first, newest first."""
        sql = "SELECT record FROM backlog ORDER BY captured, created_at DESC LIMIT ?"
        return self._db.column(sql, (limit,))

    def lacking(self, model: str) -> list[int]:
        return self._db.column(
            "SELECT number FROM records WHERE state = 'active' AND NOT "
            + _EMBEDDED.format(model="?"),
            (model,),
        )

    def unembedded(self, record: int, model: str) -> Unembedded | None:
        with self._db.read():
            text = self._db.value(
                "SELECT text FROM records WHERE number = ? AND state = 'active' AND NOT "
                + _EMBEDDED.format(model="?"),
                (record, model),
            )
            spans = self._db.rows(
                f"SELECT start, end FROM passages WHERE key {OF_RECORD.format('?1')} ORDER BY key",
                (record,),
            )
        return None if text is None else Unembedded(record, text, [text[a:b] for a, b in spans])

    def put(self, model: str, embedded: Iterable[tuple[Unembedded, Sequence[bytes]]]) -> None:
        """Store vectors for the records that are still as they were when read."""
        unchanged = "SELECT 1 FROM records WHERE number = ? AND state = 'active' AND text = ?"
        with self._db.write(durable=False):
            current = model == self.model
            for (record, text, _), vectors in embedded:
                if not self._db.value(unchanged, (record, text)):
                    continue
                self._db.execute_many(
                    "INSERT OR REPLACE INTO embeddings VALUES (?, ?, ?)",
                    ((key_of(record, i), model, vector) for i, vector in enumerate(vectors)),
                )
                if current:
                    self._db.execute("DELETE FROM backlog WHERE record = ?", (record,))
                    self._changes.append([record], vector=True)

    def load(self, model: str, keys: Iterable[int]) -> Vectors:
        return self._db.rows(
            "SELECT key, vector FROM embeddings "
            "WHERE key IN (SELECT value FROM json_each(?)) AND model = ?",
            (array(keys), model),
        )

    def of_records(self, model: str, records: Iterable[int]) -> list[tuple[Shard, int, bytes]]:
        rows = self._db.rows(
            "SELECT shard, passages.key, vector FROM json_each(?) AS wanted CROSS JOIN passages "
            f"ON passages.key {OF_RECORD.format('wanted.value')} CROSS JOIN embeddings "
            "ON embeddings.key = passages.key AND model = ?",
            (array(records), model),
        )
        return [(Shard(shard), key, vector) for shard, key, vector in rows]

    def changed_after(self, model: str, position: Position, shard: Shard, limit: int) -> Vectors:
        """The newest vectors in `shard` that an index at `position` may lack."""
        return self._db.rows(
            "SELECT passages.key, vector FROM "
            "(SELECT DISTINCT record FROM changes WHERE number > ? ORDER BY record DESC) "
            f"CROSS JOIN passages ON passages.key {OF_RECORD.format('record')} AND +shard = ? "
            "CROSS JOIN embeddings ON embeddings.key = passages.key AND model = ? LIMIT ?",
            (position.number, shard, model, limit),
        )
