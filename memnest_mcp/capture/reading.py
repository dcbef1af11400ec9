"""Any host's transcript, recognized by its content and read in batches of bounded size."""

import json
import re
from collections.abc import Generator, Iterator
from importlib import import_module
from pathlib import Path

from ..hosts.registry import HOSTS
from ..hosts.transcripts import lines, rows
from ..hosts.transcripts.messages import Cursor, Message, UnknownRecord
from ..store.schema import SQLITE_MAGIC

BATCH_RECORDS = 200
BATCH_CHARACTERS = 1 << 18

# A reader of JSON lines has `recognizes` and `read`; one of SQLite, `SCHEMAS` and `read_database`.
_READERS = {
    name: import_module(f"{host.__module__}.transcript")
    for name, host in reversed(HOSTS.items())
    if host.transcripts()
}
_LINE_READERS = {name: reader for name, reader in _READERS.items() if hasattr(reader, "read")}
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')
_COMPARED_TIMES = 50
_FOLDER = re.compile(rb'"cwd": ?("[^"]+")')


def batches(path: Path, cursor: Cursor) -> Generator[list[Message], None, None]:
    """The messages past the cursor. At each batch, the cursor stands just after it.

    A batch may be empty. Raises OSError if the file cannot be read.
    """
    database = lines.head(path).startswith(SQLITE_MAGIC)
    batch: list[Message] = []
    records = characters = 0
    for messages in (_from_database if database else _from_lines)(path, cursor):
        batch += messages
        records += 1
        characters += sum(len(message.text) for message in messages)
        if records >= BATCH_RECORDS or characters >= BATCH_CHARACTERS:
            yield batch
            batch, records, characters = [], 0, 0
    yield batch


def precedence(path: Path) -> tuple[bool, list[bytes], float]:
    """The order to read transcripts in.

    A session goes before its forks, so that the turns they share are credited to it. One whose
    folder is gone goes last, when the repository that it was a worktree of is already known.
    """
    try:
        head = lines.head(path)
        folder = _FOLDER.search(head)
        gone = folder is not None and not Path(json.loads(folder[1])).is_dir()
        return gone, _TIMESTAMP.findall(head)[:_COMPARED_TIMES], path.stat().st_mtime
    except (OSError, ValueError):
        return False, [], 0


def _from_lines(path: Path, cursor: Cursor) -> Iterator[list[Message]]:
    for record in lines.records(path, cursor):
        found: list[Message] = []
        with cursor.counting():
            if cursor.agent is None:
                agents = (a for a, r in _LINE_READERS.items() if r.recognizes(record, path))
                cursor.agent = next(agents, None)
            if cursor.agent is None:
                raise UnknownRecord
            found.extend(_LINE_READERS[cursor.agent].read(record, cursor.context, path))
        yield found


def _from_database(path: Path, cursor: Cursor) -> Iterator[list[Message]]:
    with rows.opened(path) as db:
        tables = rows.tables(db)
        for agent, reader in _READERS.items():
            if any(needed <= tables for needed in getattr(reader, "SCHEMAS", ())):
                cursor.agent = agent
                yield from reader.read_database(db, cursor, path)
                return
        cursor.unknown = len(tables)
