"""Finding active records by a file, a commit or an error, each in one indexed look-up."""

import posixpath
from collections.abc import Iterable, Iterator, Mapping

from ..records import Record
from ..work.notes import Failure
from .database import Table, array

HASH_PREFIX = 7  # Git's shortest abbreviation.


class Lookups(Table):
    def replace(self, records: Mapping[int, Record]) -> None:
        self._db.execute_many("DELETE FROM lookups WHERE record = ?", ((n,) for n in records))
        self._db.execute_many(
            "INSERT OR IGNORE INTO lookups VALUES (?, ?, ?)",
            ((*key, number) for number, record in records.items() for key in _keys(record)),
        )

    def find(self, kind: str, values: Iterable[str]) -> list[tuple[str, int]]:
        """Each value with the number of a record that has it, in any project."""
        return self._db.rows(
            "SELECT value, record FROM lookups "
            "WHERE kind = ? AND value IN (SELECT wanted.value FROM json_each(?) AS wanted)",
            (kind, array(values)),
        )


def _keys(record: Record) -> Iterator[tuple[str, str]]:
    if record.state != "active":
        return
    for path in record.paths:
        yield "path", path
        yield "name", posixpath.basename(path)
    yield from (("commit", commit[:HASH_PREFIX].lower()) for commit in record.commits)
    if record.kind == "failure":
        yield from (("error", signature) for signature in Failure.parse(record.text).signatures)
