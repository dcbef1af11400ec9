"""A host's own SQLite database, read without writing to it, a row at a time."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import apsw

from .messages import Cursor

PAGE_ROWS = 500


@contextmanager
def opened(path: Path) -> Iterator[apsw.Connection]:
    try:
        with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as db:
            db.set_busy_timeout(1000)
            yield db
    except apsw.Error as error:
        raise OSError(str(error)) from error


def query(db: apsw.Connection, sql: str, *values: str | int | None) -> list[Any]:
    return db.execute(sql, values).fetchall()


def tables(db: apsw.Connection) -> set[str]:
    return {name for (name,) in db.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}


def new_rows(db: apsw.Connection, table: str, created: str, cursor: Cursor) -> Iterator[int]:
    """The rowids past the cursor, which moves over each. `created` names the rows' time column.

    SQLite reuses the rowids of the newest rows once they are deleted, as by a host's undo, and
    VACUUM renumbers all. So the cursor marks a row by its time too, and falls back on that.
    Rows come in pages, so that no read stays open to hold up the host's checkpoints.
    """
    select = f"SELECT rowid, {created} FROM {table}"
    first = query(db, f"{select} ORDER BY rowid LIMIT 1")
    origin = first[0][1] if first else None
    marked_origin, last, time = cursor.place.get(table, (origin, 0, 0))
    if marked_origin != origin:
        last = 0
    elif last and query(db, f"{select} WHERE rowid = ?", last) != [(last, time)]:
        last = db.execute(
            f"SELECT coalesce(min(rowid) FILTER (WHERE {created} >= ?), max(rowid)) - 1 "
            f"FROM {table}",
            (time,),
        ).get
    page = f"{select} WHERE rowid > ? ORDER BY rowid LIMIT {PAGE_ROWS}"
    while rows := query(db, page, last):
        for last, time in rows:
            cursor.place[table] = [origin, last, time]
            yield last
