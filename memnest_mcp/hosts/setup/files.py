"""The files that setup writes: hosts' configuration, which it shares, and extensions, its own."""

import codecs
import glob
import os
from contextlib import suppress
from copy import deepcopy
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from ...system.files import create_private, remove_drafts, write_atomically
from . import json_text, toml_text
from .entries import NAME, Data, Entry

MARK = "memnest-mcp setup"  # In every file that is wholly ours.
_BOM = "\ufeff"
_ENCODINGS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass(frozen=True)
class Config:
    """A host's own file, in which we keep some entries."""

    path: Path
    entries: list[Entry]

    def read(self) -> Data:
        return self._parse(_decoded(self.path.read_bytes())[0]) if self.path.is_file() else {}

    def edited(self, text: str = "", *, remove: bool = False) -> str:
        data = self._parse(text)
        wanted = deepcopy(data)
        for entry in self.entries:
            (entry.remove if remove else entry.add)(wanted)
        if wanted == data:
            return text
        edited: str = self._format.rewrite(text, wanted)
        if _filled(self._parse(edited)) != _filled(wanted):
            raise ValueError("its layout cannot be edited safely")
        return edited

    @property
    def _format(self) -> ModuleType:
        return toml_text if self.path.suffix == ".toml" else json_text

    def _parse(self, text: str) -> Data:
        data = self._format.parse(text.removeprefix(_BOM))
        if not isinstance(data, dict):
            raise ValueError("it does not hold an object")
        return data


@dataclass(frozen=True)
class Extension:
    """A file that is wholly ours."""

    path: Path
    text: str

    def edited(self, text: str = "", *, remove: bool = False) -> str | None:
        """None if the file is to be deleted."""
        if remove:
            return None if MARK in text else text
        if text and MARK not in text:
            raise ValueError("it is not a file that setup wrote")
        return self.text


File = Config | Extension


class Outcome(NamedTuple):
    path: Path
    action: Literal["unchanged", "create", "update", "delete", "skip"]
    backup: Path | None = None
    reason: str = ""  # Why the file was skipped.


def apply(file: File, *, remove: bool = False, dry_run: bool = False) -> Outcome:
    """Put our part into `file`, or take it out. A file that is skipped is left as it was."""
    try:
        target = file.path.resolve()  # A link into a dotfiles repository stays a link.
        if not dry_run:
            remove_drafts(target.parent, glob.escape(target.name))
        old = file.path.read_bytes() if file.path.exists() else None
        new = None if old is None and remove else _edited(file, old or b"", remove)
        if new == old:
            return Outcome(file.path, "unchanged")
        if old is not None and not _writable(target):
            return Outcome(file.path, "skip", reason="it is read-only")
        backup = None
        if not dry_run:
            backup = _back_up(file.path, old) if old and isinstance(file, Config) else None
            _write(target, new)
    except (ValueError, RecursionError) as error:
        return Outcome(file.path, "skip", reason=str(error))
    except OSError as error:
        return Outcome(file.path, "skip", reason=error.strerror or str(error))
    if new is None:
        return Outcome(file.path, "delete", backup)
    return Outcome(file.path, "create" if old is None else "update", backup)


def _edited(file: File, old: bytes, remove: bool) -> bytes | None:
    """Saved with the encoding, the byte order mark and the line ends that it had."""
    whole, encoding = _decoded(old)
    bom = _BOM if whole.startswith(_BOM) else ""
    newline = "\r\n" if whole.count("\r\n") == whole.count("\n") > 0 else "\n"
    text = file.edited(whole.removeprefix(bom).replace(newline, "\n"), remove=remove)
    if text is None:
        return None
    return (bom + text.replace("\n", newline)).encode(encoding, "surrogateescape")


def _decoded(data: bytes) -> tuple[str, str]:
    """The text and its encoding. Bytes that are not UTF-8, as in a comment, pass through."""
    encoding = _ENCODINGS.get(data[:2], "utf-8")
    return data.decode(encoding, "surrogateescape"), encoding


def _filled(data: Data) -> Data:
    """TOML does not write out an empty parent table."""
    return {key: value for key, value in data.items() if value != {}}


def _writable(path: Path) -> bool:
    return os.access(path, os.W_OK) and bool(path.stat().st_mode & 0o222)


def _back_up(path: Path, data: bytes) -> Path:
    """Private, since hosts keep API keys in these files."""
    stem = f"{path.name}.{NAME}-{datetime.now():%Y%m%d-%H%M%S}"
    names = (f"{stem}-{number}.bak" if number else f"{stem}.bak" for number in count())
    backup = next(new for new in map(path.with_name, names) if not new.exists())
    with create_private(backup) as file:
        file.write(data)
    return backup


def _write(path: Path, data: bytes | None) -> None:
    if data is None:
        path.unlink()
        if path.parent.name.startswith(NAME):
            with suppress(OSError):  # Not yet empty.
                path.parent.rmdir()
        return
    mode = path.stat().st_mode if path.exists() else None
    write_atomically(path, data)
    if mode is not None:
        path.chmod(mode)
