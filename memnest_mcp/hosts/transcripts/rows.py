"""A host's own SQLite database, read without writing to it, a session at a time."""

from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar

import apsw

from .cursors import Cursor
from .messages import Command, SessionEvent, Step
from .reader import Events, Reader

PAGE_ROWS = 500
# A whole session is kept in memory, so a command's output keeps this many characters at each end.
OUTPUT_KEPT = 10_000


class HostDatabase(apsw.Connection):
    def query(self, sql: str, *values: str | int | None) -> list[Any]:
        return self.execute(sql, values).fetchall()

    @cached_property
    def tables(self) -> set[str]:
        return {row[0] for row in self.query("SELECT name FROM sqlite_schema WHERE type = 'table'")}


@contextmanager
def opened(path: Path) -> Iterator[HostDatabase]:
    try:
        with closing(HostDatabase(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(1000)
            yield db
    except apsw.Error as error:
        raise OSError(str(error)) from error


class DatabaseReader(Reader):
    """Each session that has new rows gets a new reader, and is read whole."""

    schemas: ClassVar[Mapping[str, set[str]]]  # By a table of messages, the tables that it needs.
    time_column: ClassVar[str]

    def read_session(self, db: HostDatabase, session: str, cursor: Cursor) -> Events:
        raise NotImplementedError

    @classmethod
    def message_tables(cls, db: HostDatabase) -> list[str]:
        """Empty if the database is another host's."""
        return [table for table, others in cls.schemas.items() if {table, *others} <= db.tables]

    @classmethod
    def sessions(cls, db: HostDatabase, cursor: Cursor, path: Path) -> Iterator[Events]:
        """Oldest first. The cursor moves past all new rows, and lists the sessions still due."""
        # Finishing a message adds no row, so a session that had an unfinished one is due again.
        found = dict.fromkeys(cursor.state.get("due", []) + cursor.state.pop("waiting", []))
        for table in cls.message_tables(db):
            found |= dict.fromkeys(_of_new_rows(db, table, cls.time_column, cursor))
        due = cursor.state["due"] = [session for session in found if isinstance(session, str)]
        while due:
            yield map(_shortened, cls(path, {}).read_session(db, due.pop(0), cursor))


def _shortened(event: SessionEvent) -> SessionEvent:
    if isinstance(event, Step) and isinstance(event.action, Command):
        return replace(event, action=event.action.shortened(OUTPUT_KEPT))
    return event


def _of_new_rows(db: HostDatabase, table: str, created: str, cursor: Cursor) -> Iterator[str]:
    """The session of each row past the cursor, which moves over it.

    SQLite reuses the rowids of the newest rows once they are deleted, as by a host's undo, and
    VACUUM renumbers all. So the cursor marks a row by its time too, and falls back on that.
    Rows come in pages, so that no read stays open to block the host's checkpoints.
    """
    select = f"SELECT rowid, {created}, session_id FROM {table}"
    first = db.query(f"{select} ORDER BY rowid LIMIT 1")
    origin = first[0][1] if first else None
    marked_origin, last, time = cursor.position.get(table, (origin, 0, 0))
    if marked_origin != origin:
        last = 0
    elif last and db.query(f"SELECT {created} FROM {table} WHERE rowid = ?", last) != [(time,)]:
        since = f"coalesce(min(rowid) FILTER (WHERE {created} >= ?), max(rowid))"
        last = db.query(f"SELECT {since} - 1 FROM {table}", time)[0][0]
    page = f"{select} WHERE rowid > ? ORDER BY rowid LIMIT {PAGE_ROWS}"
    while rows := db.query(page, last):
        for last, time, session in rows:
            cursor.position[table] = [origin, last, time]
            yield session
