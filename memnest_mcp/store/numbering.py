"""Assigns each captured record to its session and its exchange, and gives turns their roles.

All three follow from the neighbouring records, so they are derived again around every write.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..records import ASIDE, AUTOMATED, PLAN, SESSION_GAP, opens_exchange
from .database import AMONG, Database, array

_NARRATION_LENGTH = 200  # Characters. A longer message has substance even in mid-exchange.
_CAPTURED = "shard % 2 = 1 AND summarizes IS NULL AND state != 'purged' AND kind != 'commit'"
# The index and condition that find a stretch's neighbours, and the condition for one that begins
# an exchange or, without a session id, a session.
_NAMED = "records_by_session WHERE session = :session", "exchange = number"
_UNNAMED = "records_unnamed WHERE unnamed AND agent IS :agent", "session = id"
# Nothing that is written after such a record changes the roles or the numbers before it.
_SETTLED = f"""
    exchange IS NOT NULL AND (exchange = number OR kind = 'turn' AND speaker = 'assistant'
        AND NOT EXISTS (SELECT 1 FROM json_each(tags) WHERE value IN ('{PLAN}', '{ASIDE}')))
"""
_ACTIVE = f"""
    FROM records INDEXED BY records_by_session
    WHERE session = :session AND shard = :shard AND state = 'active' AND {_CAPTURED}
"""


class Stretch(NamedTuple):
    """Some records of one session, by the times of the first and the last."""

    shard: int
    session: str | None
    unnamed: bool
    agent: str | None
    first: int
    last: int


class _Row(NamedTuple):
    number: int
    id: str
    kind: str
    speaker: str | None
    tags: list[str]
    created: int
    short: bool
    ends_in_colon: bool
    stored: tuple[str | None, int | None, str | None]  # Its session, exchange and role so far.


def stretches(db: Database, ids: Iterable[str] | None = None) -> set[Stretch]:
    """The stretches that these records are now in; without `ids`, all records."""
    among = "TRUE" if ids is None else f"id {AMONG}"
    found = db.rows(
        "SELECT shard, session, unnamed, iif(unnamed, agent, NULL), min(created_at), "
        f"max(created_at) FROM records WHERE {among} AND {_CAPTURED} GROUP BY 1, 2, 3, 4",
        () if ids is None else (array(ids),),
    )
    return set(map(Stretch._make, found))


def renumber(db: Database, changed: Iterable[Stretch]) -> set[int]:
    """Returns the numbers of the records whose session or role has changed."""
    affected: set[int] = set()
    sessions: set[tuple[int, str | None]] = set()
    for stretch in changed:
        sessions.add((stretch.shard, stretch.session))
        updates = []
        for row, derived in _derive(_neighbourhood(db, stretch), stretch):
            sessions.update((stretch.shard, name) for name in (row.stored[0], derived[0]))
            if derived != row.stored:
                updates.append((row.number, *derived))
            if derived[::2] != row.stored[::2]:
                affected.add(row.number)
        db.execute(
            "UPDATE records SET (session, exchange, role) = (value ->> 1, value ->> 2, "
            "value ->> 3) FROM json_each(?) WHERE number = value ->> 0",
            (array(updates),),
        )
    for shard, session in sessions:
        _update_session(db, {"shard": shard, "session": session})
    return affected


def renumber_all(db: Database) -> None:
    """After a migration. Narration is not embedded, so the backlog follows the new roles."""
    renumber(db, stretches(db))
    db.execute(
        "DELETE FROM backlog WHERE record IN (SELECT number FROM records WHERE role = 'narration');"
        "INSERT OR IGNORE INTO backlog SELECT number, 1, created_at FROM records WHERE "
        "role = 'outcome' AND state = 'active' AND number << 12 NOT IN (SELECT key FROM embeddings)"
    )


def _neighbourhood(db: Database, stretch: Stretch) -> list[_Row]:
    """The stretch's records, from the last settled one before them to the end of their exchange.

    Those without a session id run on to the end of their session.
    """
    index, begins = _UNNAMED if stretch.unnamed else _NAMED
    source = f"FROM records INDEXED BY {index} AND shard = :shard AND {_CAPTURED}"
    select, given = f"SELECT created_at, number {source}", stretch._asdict()
    settled, starts = f"{select} AND {_SETTLED}", f"{select} AND {begins}"
    before = db.rows(f"{settled} AND created_at < :first ORDER BY 1 DESC, 2 DESC LIMIT 1", given)
    # The next such beginning may be one only because nothing came before it, so go on past it.
    after = db.rows(f"{starts} AND created_at > :last ORDER BY 1, 2 LIMIT 1 OFFSET 1", given)
    edges = *(before or [(-1 << 62, 0)])[0], *(after or [(1 << 62, 0)])[0]
    found = db.rows(
        f"SELECT number, id, kind, speaker, tags, created_at, length(text) < {_NARRATION_LENGTH}, "
        f"substr(text, -1) = ':', session, exchange, role {source} "
        "AND (created_at, number) >= (:a, :b) AND (created_at, number) < (:c, :d) "
        "ORDER BY created_at, number",
        given | dict(zip("abcd", edges, strict=True)),
    )
    return [
        _Row(number, id_, kind, speaker, json.loads(tags or "[]"), at, short, colon, (s, e, role))
        for number, id_, kind, speaker, tags, at, short, colon, s, e, role in found
    ]


def _derive(
    records: Sequence[_Row], stretch: Stretch
) -> Iterator[tuple[_Row, tuple[str | None, int, str | None]]]:
    """Each record with its session, exchange and role."""
    exchanges: list[tuple[str | None, int, list[_Row]]] = []
    session, previous = stretch.session, None
    if records and records[0].created < stretch.first and (number := records[0].stored[1]):
        session, previous = records[0].stored[0], records[0].created  # It is settled.
        exchanges.append((session, number, []))
    for row in records:
        begins = previous is None or (stretch.unnamed and row.created - previous >= SESSION_GAP)
        if begins and stretch.unnamed:
            session = row.id
        if begins or (row.kind == "turn" and opens_exchange(row.speaker, row.tags)):
            exchanges.append((session, row.number, []))
        exchanges[-1][2].append(row)
        previous = row.created
    for session, number, members in exchanges:
        roles = _roles(members)
        yield from ((row, (session, number, roles.get(row.number))) for row in members)


def _roles(exchange: Sequence[_Row]) -> dict[int, str]:
    """The agent's last turn is the outcome, and its other short turns are narration."""
    turns = [row for row in exchange if row.speaker == "assistant" and PLAN not in row.tags]
    turns = [row for row in turns if row.kind == "turn"]
    roles = {row.number: "narration" for row in turns if row.short}
    for last in ([row for row in turns if ASIDE not in row.tags] or turns)[-1:]:
        if not (last.short and last.ends_in_colon):  # It was cut off while announcing a step.
            roles[last.number] = "outcome"
    return roles


def _update_session(db: Database, key: dict[str, object]) -> None:
    db.execute("DELETE FROM sessions WHERE shard = :shard AND id = :session", key)
    db.execute(
        f"INSERT INTO sessions SELECT shard, session, (SELECT created_at {_ACTIVE} "
        f"ORDER BY created_at), created_at, '{AUTOMATED}' IN (SELECT value FROM json_each(tags)) "
        f"{_ACTIVE} ORDER BY created_at DESC LIMIT 1",
        key,
    )
