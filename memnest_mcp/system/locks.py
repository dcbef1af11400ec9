"""Locks between processes. The system releases one when its holder dies, so none goes stale."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from .files import private_folder


@contextmanager
def locked(
    home: Path, name: str, *, wait: float = 0, or_raise: Exception | None = None
) -> Iterator[bool]:
    """Try for `wait` seconds to take the lock `name`, and yield whether it is held."""
    import filelock  # Slow to import, and hooks seldom need it.

    lock = filelock.FileLock(private_folder(home / "locks") / f"{name}.lock", mode=0o600)
    with suppress(filelock.Timeout):
        lock.acquire(timeout=wait, poll_interval=0.02)
    if or_raise and not lock.is_locked:
        raise or_raise
    try:
        yield lock.is_locked
    finally:
        lock.release()  # Does nothing unless it is held.
