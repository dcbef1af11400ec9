"""The team's folder in a worktree. Anyone may have written it, so no link in it is followed."""

import os
import stat
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from ..errors import InputError

NAME = ".memnest"
MAX_FILES = 1000
MAX_FILE_BYTES = 16_384
_MAX_ENTRIES = 5 * MAX_FILES  # Of any type.
_LINK = "it is a link, and links are not followed; put the real one here"
_NO_FOLLOW = getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0)


class Folder:
    def __init__(self, top: Path) -> None:
        self.path = top / NAME

    def scan(self) -> dict[str, str]:
        """By name, a stamp that changes with the file, for one `lstat` each.

        The name "" is the folder itself. It is listed, like links, only so that `read` refuses it.
        """
        with suppress(OSError):
            if self.path.is_symlink():
                return {"": "link"}
        entries = list(islice(self._walk(), _MAX_ENTRIES))
        wanted = sorted((name, entry) for name, entry in entries if _may_be_memory(entry))
        stamps = {"": "full"} if wanted[MAX_FILES:] or len(entries) == _MAX_ENTRIES else {}
        for name, entry in wanted[:MAX_FILES]:
            with suppress(OSError):  # Git has just removed it.
                seen = entry.stat(follow_symlinks=False)
                stamps[name] = f"{seen.st_mtime_ns} {seen.st_ctime_ns} {seen.st_size}"
        return stamps

    def read(self, name: str) -> tuple[bytes, float]:
        """A file's content and time. Raises InputError if it is not to be read."""
        path = self.path / name
        try:
            seen = path.lstat()
            if stat.S_ISLNK(seen.st_mode):
                raise InputError(_LINK)
            if not name:
                raise InputError(f"it is too full, and {MAX_FILES:,} files at most are read")
            if not stat.S_ISREG(seen.st_mode):
                raise InputError("it is not an ordinary file; remove it")
            with open(path, "rb", opener=lambda p, flags: os.open(p, flags | _NO_FOLLOW)) as file:
                return file.read(MAX_FILE_BYTES + 1), seen.st_mtime
        except OSError as error:
            raise InputError(f"it cannot be read ({error.strerror}); check its rights") from None

    def write(self, name: str, data: bytes) -> None:
        """Whole or not at all, with the rights of any other file in the worktree."""
        if self.path.is_symlink():
            raise InputError(f"{self.path}: {_LINK}")
        self.path.mkdir(exist_ok=True)
        draft = self.path / f".{os.urandom(8).hex()}.tmp"
        try:
            with draft.open("xb") as file:
                file.write(data)
            draft.replace(self.path / name)
        finally:
            draft.unlink(missing_ok=True)

    def remove(self, name: str) -> None:
        (self.path / name).unlink()
        with suppress(OSError):  # Unless it has other files.
            self.path.rmdir()

    def _walk(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        prefixes = [""]
        for prefix in prefixes:
            with suppress(OSError), os.scandir(self.path / prefix) as entries:
                for entry in entries:
                    yield prefix + entry.name, entry
                    if entry.is_dir(follow_symlinks=False) and not entry.name.startswith("."):
                        prefixes.append(f"{prefix}{entry.name}/")


def from_top(name: str) -> str:
    """A file's path from the top of the worktree."""
    return f"{NAME}/{name}"


def _may_be_memory(entry: os.DirEntry[str]) -> bool:
    name = entry.name.lower()
    if name.startswith(".") or name == "readme.md" or entry.is_dir(follow_symlinks=False):
        return False
    return name.endswith((".md", ".markdown")) or entry.is_symlink()
