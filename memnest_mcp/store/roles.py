"""The part that an agent's turn plays in its exchange, which shows only from the turn after it."""

from collections.abc import Iterable

from ..records import ANSWER, PLAN, Record, Shard
from ..system.times import to_millis
from .database import Database

_NARRATION_LENGTH = 200  # Characters. A longer message has substance wherever it stands.

# Plans and answers pass through tools in the middle of an exchange, and end nothing.
_TURNS = f"""
    records INDEXED BY records_by_session
    WHERE session = :session AND shard = :shard AND kind = 'turn'
    AND speaker IN ('user', 'assistant')
    AND NOT EXISTS (SELECT 1 FROM json_each(tags) WHERE value IN ('{PLAN}', '{ANSWER}'))
"""
_UPDATE = f"""
    UPDATE records SET role = found.role FROM (
        SELECT number, CASE
            WHEN speaker = 'user' THEN NULL
            WHEN length(text) < {_NARRATION_LENGTH}
                AND (lead(speaker) OVER turns = 'assistant' OR text LIKE '%:') THEN 'narration'
            WHEN lead(speaker) OVER turns IS NOT 'assistant' THEN 'outcome' END AS role
        FROM {_TURNS} AND created_at >= coalesce(
            (SELECT created_at FROM {_TURNS} AND created_at < :since
             ORDER BY created_at DESC LIMIT 1), :since)
        WINDOW turns AS (ORDER BY created_at, number)
    ) AS found WHERE found.number = records.number AND found.role IS NOT records.role
    RETURNING number
"""


def assign(db: Database, written: Iterable[Record]) -> list[int]:
    """Give roles to these turns and to their neighbours. Returns the records whose role changed."""
    earliest: dict[tuple[str, Shard], int] = {}
    for turn in written:
        if turn.kind == "turn" and turn.session is not None:
            key, at = (turn.session, turn.shard), to_millis(turn.created_at)
            earliest[key] = min(at, earliest.get(key, at))
    return [
        number
        for (session, shard), since in earliest.items()
        for number in db.column(_UPDATE, {"session": session, "shard": shard, "since": since})
    ]
