"""Which records a search or a listing may see."""

from dataclasses import dataclass
from datetime import datetime

from ..records import Shard
from ..system.times import to_millis
from .database import AMONG, array


@dataclass(frozen=True, slots=True)
class Selection:
    shards: tuple[Shard, ...]
    kind: str | None = None
    tags: tuple[str, ...] = ()  # A record must have them all, in any letter case.
    since: datetime | None = None
    until: datetime | None = None
    branch: str | None = None
    among: tuple[int, ...] | None = None  # The numbers of the only records allowed.

    @property
    def filtered(self) -> bool:
        """Whether this may be less than the whole of its shards."""
        return self != Selection(self.shards)

    def condition(self) -> tuple[str, list[object]]:
        """SQL on the table `records`, and its parameters."""
        tests: list[tuple[str, object]] = [
            (f"records.shard {AMONG}", array(self.shards)),
            ("records.kind = ?", self.kind),
            ("records.created_at >= ?", self.since and to_millis(self.since)),
            ("records.created_at <= ?", self.until and to_millis(self.until)),
            ("records.branch = ?", self.branch),
            (f"records.number {AMONG}", None if self.among is None else array(self.among)),
            *(
                ("caseless(?) IN (SELECT caseless(value) FROM json_each(records.tags))", tag)
                for tag in self.tags
            ),
        ]
        given = [(sql, value) for sql, value in tests if value is not None]
        return " AND ".join(sql for sql, _ in given), [value for _, value in given]
