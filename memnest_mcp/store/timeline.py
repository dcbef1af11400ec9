"""The active records of some shards, by time, by session and by exchange."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from ..records import CAPTURED_KINDS, PLAN, TODOS, Shard
from .database import Row, array
from .store import Queries, Store

Span = tuple[int, int]  # The first and the last millisecond.

ALWAYS: Span = (-(1 << 62), 1 << 62)

# An agent's summary of a node is shown with that node, and is a source of none. Nor is a commit,
# or a team memory, whose shard is negative.
_SOURCE = "state = 'active' AND summarizes IS NULL AND shard >= 0 AND kind != 'commit'"
_IN = "IN (SELECT value FROM json_each(:{}))"
# Every query is given the parameters of these four.
_SHARDS = f"shard {_IN.format('shards')}"
_MEMORIES = f"shard {_IN.format('memories')}"
_CONVERSATIONS = f"shard {_IN.format('conversations')}"
_DURING = "created_at BETWEEN :first AND :last"

_BY_TIME = f"INDEXED BY records_by_time WHERE {_SOURCE} AND {_DURING}"
_BY_SESSION = f"INDEXED BY records_by_session WHERE {_SOURCE}"
_CAPTURED = f"INDEXED BY records_captured WHERE {_SOURCE} AND shard % 2 = 1 AND {_CONVERSATIONS}"
_OLDEST = "ORDER BY created_at, number"
_NEWEST = "ORDER BY created_at DESC, number DESC"
_HEADER = (
    "SELECT number, id, shard / 2, kind, session, exchange, speaker, created_at, updated_at, "
    "role, agent, branch, tags FROM records"
)
_UNDER = "EXISTS (SELECT 1 FROM json_each(paths) WHERE instr(value || '/', :folder || '/') = 1)"
_OVERLAPPING = f"FROM sessions WHERE {_CONVERSATIONS} AND ended >= :first AND started <= :last"
_LAST_OF_SESSION = (
    f"SELECT number FROM records {_BY_SESSION} AND session = sessions.id "
    f"AND shard = sessions.shard AND {_DURING} {_NEWEST}"
)
_SESSIONS_TRACED = 400  # The latest.
_SEARCHED = 5000  # The newest memories. A hook has no time to read the text of more.


class Header(NamedTuple):
    """A record without its text."""

    number: int
    id: str
    scope: int  # Its project's number, or 0 for the user.
    kind: str
    session: str  # Every captured record has one.
    exchange: int
    speaker: str | None
    created: int
    updated: int
    role: str | None
    agent: str | None
    branch: str | None
    tags: tuple[str, ...]

    @property
    def captured(self) -> bool:
        return self.kind in CAPTURED_KINDS

    @property
    def order(self) -> tuple[int, int]:
        return self.created, self.number


class Trace(NamedTuple):
    """What one session left in its repository. None of it has passed the read gate."""

    session: str
    ended: int
    branch: str | None  # Its last.
    paths: list[str]
    commits: str | None  # The texts of its work records that name any.


class Timeline(Queries):
    """Look-ups by id, number or exchange need no `shards`."""

    def __init__(self, store: Store, shards: Sequence[Shard] = ()) -> None:
        super().__init__(store)
        self._shards = shards
        self._parameters = {
            "shards": array(shards),
            "memories": array(shard for shard in shards if not shard.captured),
            "conversations": array(shard for shard in shards if shard.captured),
        }

    def headers(self, numbers: Iterable[int]) -> list[Header]:
        return self._select(f"WHERE number {_IN.format('of')} AND {_SOURCE}", of=array(numbers))

    def header(self, record_id: str) -> Header | None:
        return next(iter(self._select(f"WHERE id = :id AND {_SOURCE}", id=record_id)), None)

    def exchanges(self, numbers: Iterable[int]) -> list[Header]:
        """All records of the exchanges that these records belong to, oldest first."""
        wanted = f"exchange IN (SELECT exchange FROM records WHERE number {_IN.format('of')})"
        return self._select(f"WHERE {wanted} AND {_SOURCE} {_OLDEST}", of=array(numbers))

    def session(self, session: str) -> list[Header]:
        """Oldest first. A session is found by its id in any scope of the shards."""
        clauses = f"{_BY_SESSION} AND session = :session AND {_SHARDS} {_OLDEST}"
        return self._select(clauses, session=session, shards=array(s | 1 for s in self._shards))

    def on_file(self, path: str, limit: int) -> list[Header]:
        """The latest work that changed a file."""
        changing = "SELECT record FROM lookups WHERE kind = 'path' AND value = :path"
        clauses = f"WHERE number IN ({changing}) AND +{_CONVERSATIONS} AND kind = 'work'"
        return self._select(f"{clauses} {_NEWEST}", limit=limit, path=path)

    def between(self, span: Span) -> list[Header]:
        """Oldest first."""
        return self._select(f"{_BY_TIME} AND {_SHARDS} {_OLDEST}", span)

    def newest(self, limit: int, *, captured: bool) -> list[Header]:
        clauses = f"WHERE shard = :shard AND {_SOURCE} {_NEWEST}"
        shards = (shard for shard in self._shards if shard.captured == captured)
        found = [header for s in shards for header in self._select(clauses, limit=limit, shard=s)]
        return sorted(found, key=lambda header: header.order, reverse=True)[:limit]

    def session_ends(self, span: Span, limit: int = -1, *, automated: bool = True) -> list[Header]:
        """Each session's last record in `span`, newest first."""
        latest = f"{_OVERLAPPING} AND automated <= :automated ORDER BY min(ended, :last) DESC"
        lasts = f"SELECT ({_LAST_OF_SESSION}) FROM (SELECT shard, id {latest} LIMIT :n) AS sessions"
        clauses = f"WHERE number IN ({lasts}) {_NEWEST}"
        ends: dict[str, Header] = {}
        for end in self._select(clauses, span, automated=automated, n=limit):
            ends.setdefault(end.session, end)
        return list(ends.values())

    def count_sessions(self, span: Span) -> int:
        active = f"started >= :first OR ended <= :last OR EXISTS ({_LAST_OF_SESSION})"
        return self._count(f"SELECT count(DISTINCT id) {_OVERLAPPING} AND ({active})", span)

    def count_captured(self, span: Span, *, turns: bool = False) -> int:
        kind = "AND kind = 'turn'" if turns else ""
        return self._count(f"SELECT count(*) FROM records {_CAPTURED} AND {_DURING} {kind}", span)

    def count_memories(self, span: Span) -> int:
        active = f"INDEXED BY records_by_time WHERE {_MEMORIES} AND state = 'active' AND {_DURING}"
        return self._count(f"SELECT count(*) FROM records {active}", span)

    def todos(self) -> list[Header]:
        """The memories of that kind that are not done, newest first."""
        is_open = "state = 'active' AND kind = 'todo' AND NOT done"
        return self._select(f"INDEXED BY records_todos WHERE {_MEMORIES} AND {is_open} {_NEWEST}")

    def todo_lists(self, span: Span) -> list[Header]:
        """The to-do lists of the user's sessions that last changed in `span`, newest first."""
        lists = f"{_CONVERSATIONS} AND state = 'active' AND tags = '{array([TODOS])}'"
        changed = "updated_at BETWEEN :first AND :last ORDER BY updated_at DESC"
        return self._select(f"INDEXED BY records_todos WHERE {lists} AND {changed}", span)

    def work(self, span: Span, *, committing: bool = False) -> list[Header]:
        """The work records in `span`, or only those that name a commit. Oldest first."""
        commits = "AND commits IS NOT NULL" if committing else ""
        work = f"SELECT number FROM records {_CAPTURED} AND {_DURING} AND kind = 'work'"
        return self._select(f"WHERE number IN ({work}) {commits} {_OLDEST}", span)

    def traces(self) -> list[Trace]:
        """Of the user's latest sessions."""
        rows = self._rows(
            f"SELECT latest.id, ended, (SELECT branch FROM records {_BY_SESSION} "
            "AND session = latest.id ORDER BY created_at DESC), "
            "json_group_array(json(paths)) FILTER (WHERE paths IS NOT NULL), "
            "group_concat(text, char(10)) FILTER (WHERE commits IS NOT NULL) "
            f"FROM (SELECT id, ended FROM sessions WHERE {_CONVERSATIONS} AND NOT automated "
            f"ORDER BY ended DESC LIMIT {_SESSIONS_TRACED}) AS latest "
            "LEFT JOIN (SELECT * FROM records WHERE number IN (SELECT number FROM records "
            f"{_CAPTURED} AND kind = 'work')) ON session = latest.id GROUP BY latest.id"
        )
        return [
            Trace(session, ended, branch, [p for own in json.loads(paths) for p in own], commits)
            for session, ended, branch, paths, commits in rows
        ]

    def deciding(self) -> list[Header]:
        """Saved decisions, approved plans, and the user's turns."""
        kinds = f"kind = 'decision' OR speaker = 'user' OR instr(tags, '\"{PLAN}\"')"
        return self._select(f"{_BY_TIME} AND {_SHARDS} AND ({kinds})")

    def of_kind(self, kind: str, limit: int, *, oldest: bool = False) -> list[Header]:
        """The newest memories of a kind, or the oldest."""
        clauses = f"{_BY_TIME} AND {_MEMORIES} AND kind = :kind {_OLDEST if oldest else _NEWEST}"
        return self._select(clauses, limit=limit, kind=kind)

    def memories_naming(self, name: str, limit: int) -> list[Header]:
        """Those that have the name as a word of their text, paths or tags. Newest first."""
        words = "lower(' ' || text || coalesce(paths, '') || coalesce(tags, '') || ' ')"
        clauses = f"{_BY_TIME} AND {_MEMORIES} AND {words} GLOB '*[^a-z]' || :word || '[^a-z]*'"
        word = re.sub("[][*?]", "?", name.lower())
        return self._select(f"{clauses} {_NEWEST}", limit=limit, word=word)

    def changed_under(self, session: str, folder: str) -> bool:
        clauses = f"{_BY_SESSION} AND session = :session AND kind = 'work' AND {_UNDER}"
        return bool(self._select(clauses, limit=1, session=session, folder=folder))

    def memories_about(self, folder: str, limit: int) -> list[Header]:
        """Those that have a path in the folder, name it, or are tagged with a part of its path."""
        newest = f"SELECT number FROM records WHERE {_MEMORIES} AND state = 'active' {_NEWEST}"
        tagged = f"EXISTS (SELECT 1 FROM json_each(tags) WHERE lower(value) {_IN.format('parts')})"
        named = "instr(text, iif(instr(:folder, '/'), :folder, :folder || '/'))"
        about = f"number IN ({newest} LIMIT {_SEARCHED}) AND ({_UNDER} OR {tagged} OR {named})"
        parts = array(folder.lower().split("/"))
        return self._select(f"WHERE {about} {_NEWEST}", limit=limit, folder=folder, parts=parts)

    def latest(self, span: Span) -> int | None:
        """When the last record in `span` was made."""
        last = f"SELECT created_at FROM records {_BY_TIME} AND shard = value {_NEWEST} LIMIT 1"
        moment: int | None = self._rows(f"SELECT max(({last})) FROM json_each(:shards)", span)[0][0]
        return moment

    def standing(self, limit: int) -> list[int]:
        """The numbers of pinned memories, then of lessons, corrections and preferences."""
        clauses = (
            f"INDEXED BY records_standing WHERE {_MEMORIES} AND state = 'active' AND NOT done "
            "AND (pinned OR kind IN ('preference', 'correction')) "
            "ORDER BY pinned DESC, json_array_length(sources) DESC, kind = 'correction' DESC, "
            "created_at DESC, number DESC"
        )
        return [header.number for header in self._select(clauses, limit=limit)]

    def _select(
        self, clauses: str, span: Span = ALWAYS, limit: int = -1, **parameters: object
    ) -> list[Header]:
        rows = self._rows(f"{_HEADER} {clauses} LIMIT {limit:d}", span, **parameters)
        return [
            Header._make((*row, tuple(json.loads(tags)) if tags else ())) for *row, tags in rows
        ]

    def _count(self, sql: str, span: Span) -> int:
        return int(self._rows(sql, span)[0][0])

    def _rows(self, sql: str, span: Span = ALWAYS, **parameters: object) -> list[Row]:
        during = {"first": span[0], "last": span[1]}
        return self._db.rows(sql, self._parameters | during | parameters)
