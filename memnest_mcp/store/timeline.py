"""Active records by time and by session, read from the records themselves and so never behind."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..records import CAPTURED_KINDS, TODOS, Record
from .database import AMONG, array
from .store import Queries

Scopes = Sequence[int]  # Projects' numbers, and 0 for the user.
Span = tuple[int, int]  # The first and the last millisecond.

ALWAYS: Span = (-(1 << 62), 1 << 62)

# An agent's summary of a node is shown with that node, and is a source of none. Nor is a team
# memory, whose shard is negative.
_SOURCE = "state = 'active' AND summarizes IS NULL AND shard >= 0"
_WITHIN = f"shard {AMONG} AND created_at BETWEEN ? AND ?"
_IN_SPAN = f"INDEXED BY records_by_time WHERE {_WITHIN}"
_CAPTURED = f"FROM records INDEXED BY records_captured WHERE {_SOURCE} AND shard % 2 = 1"
_HEAD = (
    "SELECT number, id, shard / 2, kind, session, speaker, created_at, updated_at, role, agent, "
    "branch, tags FROM records"
)
_UNDER = "EXISTS (SELECT 1 FROM json_each(paths) WHERE instr(value || '/', ?) = 1)"
_RECORDS_PER_LOOK = 1000
_MEMORIES_SEARCHED = 5000  # The newest. A hook has no time to read the text of more.


class Head(NamedTuple):
    """A record without its text."""

    number: int
    id: str
    scope: int
    kind: str
    session: str | None
    speaker: str | None
    created: int
    updated: int
    role: str | None
    agent: str | None
    branch: str | None
    tags: str | None  # As JSON.

    @property
    def captured(self) -> bool:
        return self.kind in CAPTURED_KINDS

    @property
    def order(self) -> tuple[int, int]:
        return self.created, self.number

    def tagged(self, tag: str) -> bool:
        return f'"{tag}"' in (self.tags or "")


def shards(scopes: Scopes, *sides: bool) -> str:
    """The scopes' memories (False), conversations (True) or both, as a parameter for AMONG."""
    return array(scope * 2 + side for scope in scopes for side in sides or (False, True))


class Timeline(Queries):
    def heads(self, numbers: Iterable[int]) -> list[Head]:
        return self._heads(f"WHERE number {AMONG} AND {_SOURCE}", array(numbers))

    def head(self, record_id: str) -> Head | None:
        return next(iter(self._heads(f"WHERE id = ? AND {_SOURCE}", record_id)), None)

    def session(self, scopes: Scopes, session: str) -> list[Head]:
        return self._heads(
            f"INDEXED BY records_by_session WHERE session = ? AND shard {AMONG} AND {_SOURCE} "
            "ORDER BY created_at, number",
            session,
            shards(scopes, True),
        )

    def between(self, scopes: Scopes, span: Span, *sides: bool) -> list[Head]:
        """Oldest first."""
        clauses = f"{_IN_SPAN} AND {_SOURCE} ORDER BY created_at, number"
        return self._heads(clauses, shards(scopes, *sides), *span)

    def newest(self, scopes: Scopes, limit: int, *, captured: bool) -> list[Head]:
        found = [
            head
            for scope in scopes
            for head in self._heads(
                f"WHERE shard = ? AND {_SOURCE} ORDER BY created_at DESC, number DESC LIMIT ?",
                scope * 2 + captured,
                limit,
            )
        ]
        return sorted(found, key=lambda head: head.order, reverse=True)[:limit]

    def unnamed(self, scope: int, span: Span, gap: int) -> tuple[Span, list[Head]]:
        """The turns without a session id, in `span` widened until it has a `gap` at each end."""
        turns = f"{_IN_SPAN} AND {_SOURCE} AND session IS NULL"
        where = shards([scope], True)
        first, last = span
        reach = f"SELECT created_at FROM records {turns} ORDER BY created_at"
        while found := self._db.column(f"{reach} LIMIT 1", (where, first - gap + 1, first - 1)):
            first = found[0]
        while found := self._db.column(f"{reach} DESC LIMIT 1", (where, last + 1, last + gap - 1)):
            last = found[0]
        clauses = f"{turns} ORDER BY created_at, number"
        return (first, last), self._heads(clauses, where, first, last)

    def session_ends(self, scopes: Scopes, span: Span) -> Iterator[Head]:
        """Newest first: each session's last record in `span`, and every record without a session.

        Reads back only as far as it is consumed.
        """
        where, (first, last), seen = shards(scopes, True), span, set()
        while last >= first:
            start = self._db.value(
                f"SELECT max((SELECT created_at {_CAPTURED} AND shard = value AND created_at "
                "BETWEEN ?2 AND ?3 ORDER BY created_at DESC LIMIT 1 OFFSET ?4)) FROM json_each(?1)",
                (where, first, last, _RECORDS_PER_LOOK),
            )
            start = first if start is None else start
            ends = f"SELECT number, max(created_at) {_CAPTURED} AND {_WITHIN}"
            numbers = f"SELECT number FROM ({ends} GROUP BY coalesce(session, number))"
            clauses = f"WHERE number IN ({numbers}) ORDER BY created_at DESC, number DESC"
            for head in self._heads(clauses, where, start, last):
                if head.session is None or head.session not in seen:
                    seen.add(head.session)
                    yield head
            last = start - 1

    def count_sessions(self, scopes: Scopes, span: Span, gap: int) -> int:
        """A `gap` ends a session that has no id."""
        source, where = f"{_CAPTURED} AND {_WITHIN}", (shards(scopes, True), *span)
        pause = "created_at - lag(created_at) OVER (PARTITION BY shard ORDER BY created_at)"
        unnamed = f"SELECT {pause} AS pause {source} AND session IS NULL"
        sql = (
            f"SELECT (SELECT count(DISTINCT session) {source}) + "
            f"(SELECT count(*) FROM ({unnamed}) WHERE pause IS NULL OR pause >= ?)"
        )
        return int(self._db.value(sql, (*where, *where, gap)))

    def count_captured(self, scopes: Scopes, span: Span, *, turns: bool = False) -> int:
        sql = f"SELECT count(*) {_CAPTURED} AND {_WITHIN}" + " AND kind = 'turn'" * turns
        return int(self._db.value(sql, (shards(scopes, True), *span)))

    def count_memories(self, scopes: Scopes, span: Span) -> int:
        sql = f"SELECT count(*) FROM records {_IN_SPAN} AND state = 'active'"
        return int(self._db.value(sql, (shards(scopes, False), *span)))

    def todos(self, scopes: Scopes) -> list[Head]:
        """The memories of that kind that are not done, newest first."""
        return self._heads(
            f"INDEXED BY records_todos WHERE shard {AMONG} AND state = 'active' AND kind = 'todo' "
            "AND NOT done ORDER BY created_at DESC, number DESC",
            shards(scopes, False),
        )

    def todo_lists(self, scopes: Scopes, span: Span) -> list[Head]:
        """The to-do lists of the user's sessions that last changed in `span`, newest first."""
        return self._heads(
            f"INDEXED BY records_todos WHERE shard {AMONG} AND state = 'active' AND tags = "
            f"'{array([TODOS])}' AND updated_at BETWEEN ? AND ? ORDER BY updated_at DESC",
            shards(scopes, True),
            *span,
        )

    def work(self, scopes: Scopes, span: Span, *, committing: bool = False) -> list[Head]:
        """The work records in `span`, or only those that name a commit. Oldest first."""
        work = f"SELECT number {_CAPTURED} AND {_WITHIN} AND kind = 'work'"
        return self._heads(
            f"WHERE number IN ({work}) AND (commits IS NOT NULL) >= ? ORDER BY created_at",
            *(shards(scopes, True), *span, committing),
        )

    def changed_under(self, session: str, folder: str) -> bool:
        sql = "SELECT 1 FROM records INDEXED BY records_by_session WHERE session = ? AND "
        sql += f"kind = 'work' AND {_SOURCE} AND {_UNDER} LIMIT 1"
        return bool(self._db.value(sql, (session, f"{folder}/")))

    def memories_about(self, scopes: Scopes, folder: str, limit: int) -> list[Head]:
        """Those that have a path in the folder, name it, or are tagged with a part of its path."""
        newest = f"SELECT number FROM records {_IN_SPAN} AND state = 'active' "
        newest += f"ORDER BY created_at DESC LIMIT {_MEMORIES_SEARCHED}"
        tagged = f"EXISTS (SELECT 1 FROM json_each(tags) WHERE lower(value) {AMONG})"
        return self._heads(
            f"WHERE number IN ({newest}) AND ({_UNDER} OR {tagged} OR instr(text, ?)) "
            "ORDER BY created_at DESC LIMIT ?",
            *(shards(scopes, False), *ALWAYS, f"{folder}/", array(folder.lower().split("/"))),
            *(folder if "/" in folder else f"{folder}/", limit),
        )

    def latest(self, scopes: Scopes, span: Span) -> int | None:
        """When the last record in `span` was made."""
        moment: int | None = self._db.value(
            "SELECT max((SELECT created_at FROM records INDEXED BY records_by_time "
            f"WHERE shard = value AND {_SOURCE} AND created_at BETWEEN ?2 AND ?3 "
            "ORDER BY created_at DESC LIMIT 1)) FROM json_each(?1)",
            (shards(scopes), *span),
        )
        return moment

    def standing(self, scopes: Scopes, limit: int) -> tuple[list[Record], int]:
        """Pinned records, then preferences and corrections, newest first; and their number."""
        source = (
            f"FROM records INDEXED BY records_standing WHERE shard {AMONG} AND state = 'active' "
            "AND (pinned OR kind IN ('preference', 'correction')) AND NOT done"
        )
        numbers = self._db.column(
            f"SELECT number {source} ORDER BY pinned DESC, created_at DESC, number DESC LIMIT ?",
            (shards(scopes), limit),
        )
        total = self._db.value(f"SELECT count(*) {source}", (shards(scopes),))
        return list(self._records.in_order(numbers)), int(total)

    def _heads(self, clauses: str, *parameters: object) -> list[Head]:
        return list(map(Head._make, self._db.rows(f"{_HEAD} {clauses}", parameters)))
