"""OpenCode 1 and 2: rows in SQLite, which keep changing while a reply streams in."""

import json
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import apsw

from ...records import derived_id
from ...system import times
from ..transcripts import rows
from ..transcripts.messages import (
    Cursor,
    Json,
    Message,
    UnknownRecord,
    instant,
    text_blocks,
    visible,
)

AGENT = "opencode"
TABLES_1 = frozenset({"session", "message", "part"})
TABLES_2 = frozenset({"session_v2", "session_message"})
SCHEMAS = (TABLES_1, TABLES_2)

_ABANDONED_AFTER = timedelta(days=1)  # A reply that the host died in is never marked complete.
_BOOKKEEPING = frozenset({
    "agent-switched", "idle", "location-switched", "model-switched", "shell", "skill",
    "synthetic", "system",
})  # fmt: skip

# A subagent's session has a parent. A fork's copies are older than their session.
_MESSAGE = """
    SELECT m.id, m.session_id, s.directory, m.time_created, {type}, m.data
    FROM {messages} AS m JOIN {sessions} AS s ON s.id = m.session_id
    WHERE m.rowid = ? AND s.parent_id IS NULL AND m.time_created >= s.time_created
"""
_MESSAGES = {
    "message": _MESSAGE.format(type="NULL", messages="message", sessions="session"),
    "session_message": _MESSAGE.format(
        type="m.type", messages="session_message", sessions="session_v2"
    ),
}
_PARTS_1 = "SELECT data FROM part WHERE message_id = ? ORDER BY id"
_PARTS_2 = "SELECT data FROM session_part WHERE message_id = ? AND type = 'text' ORDER BY ordinal"
_COPIED_FROM_1 = "SELECT 1 FROM message WHERE session_id = ? AND time_created = ?"


def read_database(db: apsw.Connection, cursor: Cursor, path: Path) -> Iterator[list[Message]]:
    tables = rows.tables(db)
    for table, needed in (("message", TABLES_1), ("session_message", TABLES_2)):
        if not needed <= tables:
            continue
        # The cursor passes over unfinished messages, and comes back to them by id.
        waiting: list[str] = cursor.context.setdefault(table, [])
        for message_id in list(waiting):
            waiting.remove(message_id)
            rowid = db.execute(f"SELECT rowid FROM {table} WHERE id = ?", (message_id,)).get
            yield _row(db, tables, table, rowid, cursor)
        for rowid in rows.new_rows(db, table, "time_created", cursor):
            yield _row(db, tables, table, rowid, cursor)


def _row(
    db: apsw.Connection, tables: set[str], table: str, rowid: int | None, cursor: Cursor
) -> list[Message]:
    with cursor.counting():
        for row in rows.query(db, _MESSAGES[table], rowid):
            message_id, session, cwd, created, kind, data = row
            if kind is None:
                speaker, blocks, finished = _first_version(db, message_id, json.loads(data))
            elif tables >= TABLES_1 and rows.query(db, _COPIED_FROM_1, session, created):
                break
            else:
                parts = _parts(db, _PARTS_2, message_id) if "session_part" in tables else []
                speaker, blocks, finished = _second_version(kind, parts, json.loads(data))
            at = instant(created)
            if not finished and times.now() - at < _ABANDONED_AFTER:
                cursor.context[table].append(message_id)
            elif text := visible(blocks):
                identity = derived_id(AGENT, message_id)
                return [
                    Message(
                        id=identity, speaker=speaker, text=text, at=at, session=session, cwd=cwd
                    )
                ]
    return []


def _first_version(
    db: apsw.Connection, message_id: str, data: Json
) -> tuple[str | None, list[str], bool]:
    """The speaker, the text, and whether the host has finished writing it."""
    parts = _parts(db, _PARTS_1, message_id)
    blocks = text_blocks([p for p in parts if not p.get("synthetic") and not p.get("ignored")])
    match data["role"]:
        case "user":
            return "user", blocks, bool(visible(blocks))  # Its parts are written one by one.
        case "assistant":
            speaker = None if data.get("summary") is True else "assistant"
            return speaker, blocks, bool(data["time"].get("completed"))
    raise UnknownRecord


def _second_version(kind: str, parts: list[Json], data: Json) -> tuple[str | None, list[str], bool]:
    match kind:
        case "user":
            return "user", [data["text"]], True
        case "assistant":
            blocks = text_blocks(parts or data.get("content"))
            return "assistant", blocks, bool(data["time"].get("completed"))
        case "compaction":
            return None, [data.get("summary") or ""], data.get("status") != "running"
    if kind not in _BOOKKEEPING:
        raise UnknownRecord
    return None, [], True


def _parts(db: apsw.Connection, sql: str, message_id: str) -> list[Json]:
    return [json.loads(data) for (data,) in rows.query(db, sql, message_id)]
