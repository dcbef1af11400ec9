"""A part that is slow to load, loaded in the background."""

import logging
import threading
import time
from collections.abc import Callable
from typing import Generic, TypeVar

from ..errors import MemnestError

T = TypeVar("T")

_RETRY_SECONDS = 120
_log = logging.getLogger(__name__)


class Engine(Generic[T]):
    def __init__(self, name: str) -> None:
        self._name = name
        self.loaded: T | None = None
        self._thread: threading.Thread | None = None
        self._ready = threading.Event()  # Set once there is no point in waiting.
        self._ready.set()
        self._deadline = 0.0
        self._failed_at: float | None = None
        self.absence: str | None = f"{name} is not started"  # None once loaded.

    @property
    def retry_due(self) -> bool:
        return self._failed_at is not None and time.monotonic() > self._failed_at + _RETRY_SECONDS

    def start(self, load: Callable[[], T], patience: float) -> None:
        """Call `load` in a thread, unless one is at it. `get` waits for `patience` seconds."""
        if self._thread and self._thread.is_alive():
            return
        self.loaded, self._failed_at, self.absence = None, None, f"{self._name} is starting"
        self._deadline = time.monotonic() + patience
        self._ready.clear()
        self._thread = threading.Thread(target=self._run, args=(load,), daemon=True)
        self._thread.start()

    def downloading(self) -> None:
        """Called by `load` before a download, which nobody should wait for."""
        self.absence = f"{self._name} is being downloaded"
        self._ready.set()

    def get(self) -> T | None:
        self._ready.wait(max(self._deadline - time.monotonic(), 0))
        return self.loaded

    def join(self) -> None:
        """Wait however long it takes."""
        if self._thread:
            self._thread.join()

    def _run(self, load: Callable[[], T]) -> None:
        try:
            self.loaded = load()
            self.absence = None
        except Exception as error:
            if not isinstance(error, MemnestError | OSError):
                _log.exception("%s did not start", self._name)
            self.absence = f"{self._name} did not start: {error}"
            self._failed_at = time.monotonic()
        self._ready.set()
