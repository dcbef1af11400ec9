"""Any host's transcript, recognized by its content and read in batches of bounded size."""

import json
import re
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

from ..hosts.registry import HOSTS
from ..hosts.transcripts import lines, rows
from ..hosts.transcripts.authors import attributed
from ..hosts.transcripts.cursors import Cursor
from ..hosts.transcripts.messages import Command, Json, Message, Rewind, SessionEvent, Step
from ..hosts.transcripts.reader import Reader, UnknownRecord
from ..records import INTERJECTION
from ..store.schema import SQLITE_MAGIC

# A batch is stored in one transaction, and ends at the first of these limits.
BATCH_RECORDS = 2000
BATCH_MESSAGES = 200
BATCH_CHARACTERS = 1 << 20
_MESSAGE_COST = 4  # A message is indexed, while a command's output is only read.

_READERS: dict[str, type[Reader]] = {
    name: getattr(import_module(f"{host.__module__}.transcript"), f"{type(host).__name__}Reader")
    for name, host in reversed(HOSTS.items())
    if host.transcripts()
}
_TIMESTAMP = re.compile(rb'"timestamp": ?"([^"]+)"')
_COMPARED_TIMES = 50
_FOLDER = re.compile(rb'"cwd": ?("[^"]+")')


class Restart(NamedTuple):
    """Stands before the events that open an exchange: a saved cursor from which they are read.

    An empty one says that the transcript is being read again from its start.
    """

    cursor: Json


class Batch(list[SessionEvent | Restart]):
    last = False  # Whether it ends at the transcript's end.


def is_database(path: Path) -> bool:
    return lines.head(path).startswith(SQLITE_MAGIC)


def batches(path: Path, cursor: Cursor) -> Iterator[Batch]:
    """The events past the cursor. At each batch, the cursor stands just after it.

    A batch may be empty. Raises OSError if the file cannot be read.
    """
    batch = Batch()
    records = messages = characters = 0
    for events in (_from_database if is_database(path) else _from_lines)(path, cursor):
        batch += events
        records += 1
        for event in events:
            if isinstance(event, Message):
                messages += 1
                characters += len(event.text) * _MESSAGE_COST
            elif isinstance(event, Step) and isinstance(event.action, Command):
                characters += len(event.action.output)
        if records >= BATCH_RECORDS or messages >= BATCH_MESSAGES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, records, messages, characters = Batch(), 0, 0, 0
    batch.last = True
    yield batch


def precedence(path: str) -> tuple[bool, list[bytes], float]:
    """The order to read transcripts in.

    A session goes before its forks, so that the turns they share are credited to it. One whose
    folder is gone goes last, when the repository that it was a worktree of is already known.
    """
    try:
        head = lines.head(Path(path))
        folder = _FOLDER.search(head)
        gone = folder is not None and not Path(json.loads(folder[1])).is_dir()
        return gone, _TIMESTAMP.findall(head)[:_COMPARED_TIMES], Path(path).stat().st_mtime
    except (OSError, ValueError):
        return False, [], 0


def _from_lines(path: Path, cursor: Cursor) -> Iterator[Sequence[SessionEvent | Restart]]:
    before = cursor.saved()
    for record in lines.records(path, cursor):
        if before.get("agent") and cursor.agent is None:  # The file was rewritten.
            before = {}
            yield [Restart(before)]
        found: list[SessionEvent | Restart] = []
        with cursor.counting():
            cursor.agent = cursor.agent or _recognized(record, path)
            cursor.reader = cursor.reader or _READERS[cursor.agent](path, cursor.state)
            found.extend(attributed(cursor.reader.read(record)))
        first = next((event for event in found if not isinstance(event, Rewind)), None)
        # At an interjection, calls that began before it still await their results.
        if isinstance(first, Message) and first.starts_work and first.form != INTERJECTION:
            found.insert(0, Restart(before))
            cursor.reader = None
        before = cursor.saved()
        yield found


def _recognized(record: Json, path: Path) -> str:
    for agent, reader in _READERS.items():
        if reader(path, {}).recognizes(record):
            return agent
    raise UnknownRecord


def _from_database(path: Path, cursor: Cursor) -> Iterator[Sequence[SessionEvent]]:
    with rows.opened(path) as db:
        for agent, reader in _READERS.items():
            if issubclass(reader, rows.DatabaseReader) and reader.message_tables(db):
                cursor.agent = agent
                yield from (list(attributed(one)) for one in reader.sessions(db, cursor, path))
                return
        cursor.unknown = len(db.tables)
