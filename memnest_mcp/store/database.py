"""Connections and transactions, with SQLite's failures turned into advice."""

import json
import os
import threading
import time
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

import apsw

from ..errors import StoreError
from ..records import Project
from ..system.files import move
from ..system.times import to_millis
from . import schema

Parameters = Sequence[Any] | Mapping[str, Any]  # Besides SQLite's types: datetime and Project.
Row = tuple[Any, ...]

LOCK_WAIT = 25.0  # Seconds; under the shortest call time-out that a client has.
_BRIEF_WAIT = 0.5
AMONG = "IN (SELECT value FROM json_each(?))"  # Its parameter is an `array`.


def array(values: Iterable[object]) -> str:
    """Any number of values as one parameter, for AMONG or `json_each`."""
    return json.dumps(list(values), ensure_ascii=False)


def connected(path: Path, flags: int = apsw.SQLITE_OPEN_READWRITE) -> closing[apsw.Connection]:
    """A bare connection to an existing file: it neither migrates it nor waits for locks."""
    return closing(apsw.Connection(str(path), flags=flags))


def _bound(_cursor: apsw.Cursor, _position: int, value: datetime | Project) -> int:
    return value.number if isinstance(value, Project) else to_millis(value)


def _caseless(*values: Any) -> str:
    """For comparing without regard to case. SQLite's own `lower` knows only ASCII."""
    return unicodedata.normalize("NFD", values[0]).casefold()


class _ThreadState(threading.local):
    connection: apsw.Connection | None = None
    frozen_at: list[int] | None = None  # For a read-only connection: the files' times at opening.
    short_wait = False
    deadline = 0.0  # Of the present wait for the write lock.


class Database:
    """Opens on first use, with a connection for each thread."""

    def __init__(
        self, path: Path, lock_wait: float, after_migration: Callable[["Database"], None]
    ) -> None:
        self.path = path
        self.lock_wait = lock_wait
        self._after_migration = after_migration
        self._thread = _ThreadState()
        self._used = False

    def rows(self, sql: str, parameters: Parameters = ()) -> list[Row]:
        with self._translating_errors():
            return self._connection.execute(sql, parameters).fetchall()

    def column(self, sql: str, parameters: Parameters = ()) -> list[Any]:
        return [row[0] for row in self.rows(sql, parameters)]

    def value(self, sql: str, parameters: Parameters = ()) -> Any:
        """The first value of the first row, or None."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def execute(self, sql: str, parameters: Parameters = ()) -> int:
        """Run a statement as a `write`, and count the rows that it changed."""
        with self.write():
            self.rows(sql, parameters)
            return self._connection.changes()

    def execute_many(self, sql: str, parameters: Iterable[Parameters]) -> None:
        with self.write(), self._translating_errors():
            self._connection.executemany(sql, parameters).fetchall()

    def read(self) -> AbstractContextManager[None]:
        """Let the block see one state of the store. It must not write."""
        return self._transaction("BEGIN")

    @contextmanager
    def write(self, *, durable: bool = True) -> Iterator[None]:
        """Commit the block whole or not at all; inside another block, join it.

        Every process waits meanwhile, so do nothing slow here. Data that can be derived again
        need not be `durable`: it then survives a kill, but maybe not a power cut.
        """
        with self._translating_errors():
            if outermost := not self._connection.in_transaction:
                if self._thread.frozen_at:
                    self._thread.connection = self._thread.frozen_at = None
                self._connection.pragma("synchronous", "full" if durable else "normal")
        with self._transaction("BEGIN IMMEDIATE"):
            if outermost:
                schema.version(self._connection, self.path)  # We may have outlived a migration.
            yield

    @contextmanager
    def short_lock_wait(self) -> Iterator[None]:
        """For a read that also writes what it can do without: wait only briefly for the lock."""
        before, self._thread.short_wait = self._thread.short_wait, True
        try:
            yield
        finally:
            self._thread.short_wait = before

    def copy_to(self, target: Path) -> None:
        with self._translating_errors():
            schema.copy(self._connection, target)

    def check(self) -> None:
        """Raise StoreError unless the file passes SQLite's own check and can be written."""
        with self._translating_errors():
            if (verdict := self.value("PRAGMA quick_check(1)")) != "ok":
                raise apsw.CorruptError(" ".join(verdict.split()))
        with self.write():
            pass

    def is_damaged(self) -> bool:
        """As `check`, but corruption is an answer and not an error."""
        try:
            self.check()
        except StoreError as error:
            if isinstance(error.__cause__, apsw.CorruptError | apsw.NotADBError):
                return True
            raise
        return False

    def overwrite(self, copy: Path, previous: Path) -> None:
        """Take the content of `copy` in one transaction, and keep the old content at `previous`."""
        try:
            with connected(copy) as source, connected(self.path) as target:
                target.set_busy_timeout(int(LOCK_WAIT * 1000))
                with target.backup("main", source, "main") as backup:
                    backup.step(1)  # Writers are now shut out, and readers see the old content.
                    self.copy_to(previous)
                    backup.step()
        except apsw.Error as error:
            raise StoreError(
                f"cannot write {self.path} ({error}), so it was left as it is; free some disk "
                "space, or end the process that holds it, then try again"
            ) from error

    def replace_file(self, copy: Path, previous: Path) -> None:
        """As `overwrite`, for a damaged file. Running servers do not follow."""
        self.close()
        for end in ("", "-wal", "-shm"):
            if (part := Path(f"{self.path}{end}")).exists():
                move(part, Path(f"{previous}{end}"))
        move(copy, self.path)

    def close(self) -> None:
        """Close this thread's connection, and empty the log unless someone is using it."""
        if self._used:
            with suppress(apsw.Error, StoreError, OSError), closing(self._connection) as connection:
                connection.set_busy_timeout(50)
                connection.wal_checkpoint(mode=apsw.SQLITE_CHECKPOINT_TRUNCATE)
            vars(self._thread).clear()

    @property
    def _connection(self) -> apsw.Connection:
        thread = self._thread
        idle = thread.frozen_at and thread.connection and not thread.connection.in_transaction
        if idle and thread.frozen_at != self._last_change():
            thread.connection = thread.frozen_at = None
        return thread.connection or self._connect()

    def _connect(self) -> apsw.Connection:
        if not self.path.exists():
            schema.create(self.path, self.lock_wait)
        try:
            return self._open(str(self.path))
        except (apsw.ReadOnlyError, apsw.CantOpenError, apsw.FullError, apsw.IOError):
            # In a read-only folder or on a full disk SQLite cannot create the index of its log. It
            # then keeps the index in memory or, with nothing in the log, reads the file alone. The
            # connection lasts until something changes or this thread tries to write.
            frozen_at, log = self._last_change(), Path(f"{self.path}-wal")
            how = "readonly_shm" if log.exists() and log.stat().st_size else "immutable"
            connection = self._open(f"{self.path.as_uri()}?mode=ro&{how}=1")
            self._thread.frozen_at = frozen_at
            return connection

    def _last_change(self) -> list[int]:
        paths = (self.path.parent, self.path, Path(f"{self.path}-wal"))
        return [path.stat().st_ctime_ns for path in paths if path.exists()]

    def _open(self, name: str) -> apsw.Connection:
        flags = apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI
        self._thread.connection = connection = apsw.Connection(name, flags=flags)
        connection.set_busy_handler(self._wait_for_lock)
        connection.convert_binding = _bound
        connection.create_scalar_function("caseless", _caseless, 1, deterministic=True)
        try:
            schema.prepare(
                connection, self.path, self.lock_wait, lambda: self._after_migration(self)
            )
            connection.execute(
                "PRAGMA secure_delete = on; PRAGMA foreign_keys = on; PRAGMA temp_store = memory;"
                "PRAGMA journal_size_limit = 16777216; PRAGMA fullfsync = on"
            ).fetchall()
        except BaseException:
            self._thread.connection = None
            connection.close()
            raise
        self._used = True
        return connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[None]:
        with self._translating_errors():
            connection = self._connection
        if connection.in_transaction:
            yield
            return
        self.rows(begin)
        try:
            yield
            self.rows("COMMIT")
        finally:
            if connection.in_transaction:
                self.rows("ROLLBACK")

    @contextmanager
    def _translating_errors(self) -> Iterator[None]:
        try:
            yield
        except (apsw.BusyError, apsw.ProtocolError) as error:
            raise StoreError(
                f"another process has held {self.path} for too long and may be suspended; "
                "resume or end it, then try again"
            ) from error
        except (apsw.CorruptError, apsw.NotADBError) as error:
            raise StoreError(
                f"{self.path} is damaged ({error}) and was left as it is; bring back a copy with "
                "`memnest-mcp backup --restore FILE`, or move it away to start anew"
            ) from error
        except (
            apsw.FullError,
            apsw.IOError,
            apsw.ReadOnlyError,
            apsw.CantOpenError,
            apsw.PermissionsError,
            OSError,
        ) as error:
            raise StoreError(
                f"cannot use {self.path} ({error}); free some disk space, make the folder "
                "writable, or set MEMNEST_HOME to another, then try again"
            ) from error

    def _wait_for_lock(self, attempts: int) -> bool:
        # SQLite's own handler backs off to 100 ms, and misses the gaps that a bulk writer leaves.
        if attempts == 0:
            wait = min(self.lock_wait, _BRIEF_WAIT) if self._thread.short_wait else self.lock_wait
            self._thread.deadline = time.monotonic() + wait
        time.sleep(0.001 + os.urandom(1)[0] / 128_000)
        return time.monotonic() < self._thread.deadline


class Table:
    """The queries on one part of the database. It keeps no state, so one is cheap to make."""

    def __init__(self, db: Database) -> None:
        self._db = db
