"""What every reader gives: records that are not yet checked or assigned to a project."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ..errors import InputError
from ..records import Alias, Record, well_formed
from ..redaction import redact
from ..system.times import NEVER

UNDATED = NEVER  # Stands for a time that the file does not give.
CLAUDE_AI = "claude.ai:"  # Starts the `imported_from` of an account's or a project's memory.


class Owner(NamedTuple):
    """Whose records these are, as a file says it: a project's name or folder, or the user's."""

    project: str | None
    aliases: tuple[Alias, ...] = ()


USER = Owner(None)


class Draft(NamedTuple):
    line: int
    record: Record  # Its id is empty if the file gives none.
    owner: Owner | None = None  # What the file states.
    likely_owner: Owner | None = None  # What its location or format suggests.
    copy_of: str = ""  # The id of the stored record that it may be a copy of.


@dataclass(slots=True)
class Source:
    """The file that is being read, and what its reader wants the user to know."""

    name: str
    imported_from: tuple[str, ...] = ()  # For the memories that are lines of this file.
    imported_with: Collection[Path] = ()  # All the files of this import.
    notes: set[str] = field(default_factory=set)
    masked: int = 0
    # If set, a record that is refused is reported here by its line, and the import goes on.
    skip: Callable[[int, Exception], object] | None = None

    def note(self, text: str) -> None:
        self.notes.add(f"{self.name}: {text}")

    def error(self, cause: str, line: int | None = None) -> InputError:
        where = f"{self.name}, line {line}" if line else self.name
        return InputError(f"{where}: {cause}. Nothing was imported")

    def unreadable(self, error: OSError) -> InputError:
        return self.error(f"cannot read it ({error.strerror}); check its path and rights")

    def mask(self, text: str) -> str:
        """For a text that is about to be cut, since a secret is only recognized whole."""
        text, masked = redact(well_formed(text))
        self.masked += masked
        return text

    def memory(self, text: str, at: datetime = UNDATED, **fields: Any) -> Record:
        """A memory that is retired when its text leaves this file."""
        return draft_record(text, at, imported_from=self.imported_from, **fields)


def draft_record(text: str, at: datetime = UNDATED, *, id: str = "", **fields: Any) -> Record:
    return Record(id=id, text=text, created_at=at, updated_at=at, **fields)
