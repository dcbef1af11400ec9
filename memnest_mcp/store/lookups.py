"""Finding active records by a file, a commit or an error, each in one indexed look-up."""

import json
import posixpath
from collections.abc import Iterable, Iterator, Mapping

from ..records import Record, Shard
from ..shell.diagnostics import signature
from ..text import globs
from ..text.paths import folders, mentions, tails
from ..work import Failure
from .database import AMONG, Table, array

HASH_PREFIX = 7  # Git's shortest abbreviation.

_FROM_TOP = "value >= :path AND value < :path || '0' AND (value = :path OR value > :path || '/')"
_ANYWHERE = "instr('/' || value || '/', '/' || :path || '/')"
# "0" is the character after "/". Besides the paths that match, this finds the mentions of a tail of
# the path, absolute mentions of it, the memories about a folder that it is in, and the rules whose
# pattern it matches.
_OF_PATH = f"""
    SELECT number FROM records WHERE number IN (
        SELECT record FROM lookups WHERE kind IN ('path', 'mention') AND {{}}
        UNION SELECT record FROM lookups
        WHERE kind = 'mention' AND value IN (SELECT tail.value FROM json_each(:tails) AS tail)
        UNION SELECT record FROM lookups
        WHERE kind = 'mention' AND value > '/' AND value < '0' AND {_ANYWHERE}
        UNION SELECT record FROM lookups
        WHERE kind = 'glob' AND value IN (SELECT pattern.value FROM json_each(:globs) AS pattern)
        UNION SELECT record FROM lookups CROSS JOIN records ON number = record
        WHERE lookups.kind = 'path' AND shard % 2 = 0
        AND value IN (SELECT folder.value FROM json_each(:folders) AS folder))
    AND +shard IN (SELECT value FROM json_each(:shards)) ORDER BY created_at DESC, number DESC
"""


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

    def same_subject(self, ids: Iterable[str]) -> dict[str, list[int]]:
        """By id, the numbers of the latest other memories in its shard that may disagree."""
        rows = self._db.rows(
            "SELECT id, (SELECT json_group_array(record) FROM (SELECT record FROM lookups AS other "
            " CROSS JOIN records ON number = record WHERE other.kind = 'subject' "
            " AND value = own.value AND record != own.record AND shard = memory.shard "
            " ORDER BY record DESC LIMIT 8)) "
            "FROM records AS memory CROSS JOIN lookups AS own INDEXED BY lookups_by_record "
            f"ON record = number WHERE id {AMONG} AND own.kind = 'subject'",
            (array(ids),),
        )
        return {record_id: json.loads(numbers) for record_id, numbers in rows if numbers != "[]"}

    def of_commit(self, abbreviated: str) -> list[int]:
        """The numbers of the records with a hash that starts alike, as far as git abbreviates."""
        sql = "SELECT record FROM lookups WHERE kind = 'commit' AND value BETWEEN ?1 AND ?1 || 'g'"
        return self._db.column(sql, (abbreviated[:HASH_PREFIX].lower(),))

    def mentions(self, ids: Iterable[str]) -> dict[str, list[str]]:
        """By id, the files that these memories name but have no exact path for."""
        rows = self._db.rows(
            "SELECT id, json_group_array(lookups.value) FROM records CROSS JOIN lookups "
            f"INDEXED BY lookups_by_record ON record = number WHERE id {AMONG} "
            "AND lookups.kind = 'mention' GROUP BY id",
            (array(ids),),
        )
        return {record_id: json.loads(mentions) for record_id, mentions in rows}

    def of_path(self, path: str, shards: Iterable[Shard], *, whole: bool = False) -> list[int]:
        """The numbers of the records about a file, or about any in a folder, newest first.

        A `whole` path starts at the top of the repository, and is one indexed look-up. Any other
        may also be a bare name or a path's tail, and takes a scan of the paths.
        """
        patterns = self._db.column("SELECT DISTINCT value FROM lookups WHERE kind = 'glob'")
        return self._db.column(
            _OF_PATH.format("TRUE" if path == "." else _FROM_TOP if whole else _ANYWHERE),
            {
                "path": path,
                "tails": array(tails(path)),
                "folders": array(folders(path)),
                "globs": array(glob for glob in patterns if globs.matches(glob, path)),
                "shards": array(shards),
            },
        )


def _keys(record: Record) -> Iterator[tuple[str, str]]:
    """The kind and value of each of its look-ups. The text modules are slow to import."""
    if record.state == "trashed" and not record.captured:
        from ..text import identifiers

        yield from (("forgotten", value) for value in identifiers.find(record.text))
    if not record.captured and (record.history or record.state in ("superseded", "trashed")):
        from ..text import claims

        old = [text for text, _ in record.history] + [record.text] * (record.state != "active")
        yield from (("retracted", term) for text in old for term in claims.anchors(text))
    if record.state != "active":
        return
    for path in record.paths:
        yield "path", path
        is_pattern = not record.captured and globs.is_glob(path)
        yield ("glob", path) if is_pattern else ("name", posixpath.basename(path))
    for mention in () if record.captured else mentions(record.text, record.paths):
        yield "mention", mention
        yield "name", posixpath.basename(mention)
    if not record.captured and record.kind not in ("todo", "fix"):  # These never disagree.
        from ..text import likeness

        yield from (("subject", subject) for subject in [likeness.subject(record.text)] if subject)
    yield from (("commit", commit[:HASH_PREFIX].lower()) for commit in record.commits)
    if record.kind == "failure":
        yield from (("error", signature(line)) for line in Failure.parse(record.text).errors)
