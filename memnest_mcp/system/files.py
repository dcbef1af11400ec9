"""Files that are private to their owner, and whole or absent after a crash."""

import glob
import os
import re
import sys
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

_MOVE_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1, 1)  # Seconds.


def private_folder(path: Path) -> Path:
    """Create `path` and any missing parents for their owner alone."""
    if not path.is_dir():
        if path.parent != path:
            private_folder(path.parent)
        path.mkdir(mode=0o700, exist_ok=True)
    return path


def create_private(path: Path) -> BinaryIO:
    """Open a new file that only its owner may read. Raises FileExistsError if there is one."""
    return open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600))


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A private file that replaces `path`, durably, if the block succeeds."""
    private_folder(path.parent)
    remove_drafts(path.parent, glob.escape(path.name))
    draft = path.with_name(f".{path.name}.{os.getpid()}-{os.urandom(4).hex()}.tmp")
    try:
        with create_private(draft) as file:
            yield file
            file.flush()
            _flush(file.fileno())
        move(draft, path)
        _flush_folder(path.parent)
    finally:
        draft.unlink(missing_ok=True)


def remove_drafts(folder: Path, pattern: str) -> None:
    """Delete what killed processes left when `replacing` the files that match `pattern`."""
    with suppress(OSError):
        for draft in folder.glob(f".{pattern}.*.tmp*"):
            ours = re.search(r"\.(?:(\d{1,9})-)?[0-9a-f]{8}\.tmp(?:-journal)?$", draft.name)
            if ours and not (ours[1] and _is_running(int(ours[1]))):
                with suppress(OSError):
                    draft.unlink()


def _is_running(process: int) -> bool:
    if sys.platform == "win32":
        return process == os.getpid()  # It refuses to delete a file that another has open.
    try:
        os.kill(process, 0)
    except OSError as error:
        return isinstance(error, PermissionError)  # It is another user's.
    return True


def write_atomically(path: Path, data: bytes) -> None:
    with replacing(path) as file:
        file.write(data)


def move(source: Path, target: Path) -> None:
    """Rename over `target`. Windows refuses while a reader or a virus scanner has either open."""
    for pause in _MOVE_PAUSES if sys.platform == "win32" else ():
        with suppress(PermissionError):
            source.replace(target)
            return
        time.sleep(pause)
    source.replace(target)


def take_stdin() -> int:
    """Move standard input to a descriptor of its own, and leave the null device in its place.

    On Windows, a pending read of descriptor 0 hangs any thread that loads a library such as numpy.
    """
    taken, null = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(null, 0)
    os.close(null)
    return taken


def _flush(descriptor: int) -> None:
    if sys.platform == "darwin":  # Its fsync leaves the data in the drive's cache.
        import fcntl

        with suppress(OSError):  # Network volumes have only fsync.
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)


def _flush_folder(path: Path) -> None:
    """Make a rename survive a power cut. Windows cannot open a folder, and journals it anyway."""
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            _flush(descriptor)
        finally:
            os.close(descriptor)


def checksum(path: Path) -> int:
    crc = 0
    with path.open("rb") as file:
        while block := file.read(1 << 20):  # Each block waits twice for the interpreter's lock.
            crc = zlib.crc32(block, crc)
    return crc
