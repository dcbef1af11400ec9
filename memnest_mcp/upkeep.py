"""A running server's one background thread, which gives each chore a turn every few seconds."""

import logging
import threading
import time
from collections.abc import Callable, Mapping

from .errors import MemnestError

Chore = Callable[[], object]  # Returns something true if it has more to do right away.

_PAUSE = 3.0
_PAUSE_AFTER_FAILURE = 30.0
_log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self) -> None:
        self._failures: dict[str, tuple[float, str]] = {}

    def start(self, chores: Mapping[str, Chore]) -> None:
        threading.Thread(target=self._run, args=(chores,), name="upkeep", daemon=True).start()

    def problems(self) -> list[str]:
        return [message for _, message in list(self._failures.values())]

    def _run(self, chores: Mapping[str, Chore]) -> None:
        time.sleep(_PAUSE / 2)  # The first calls of a session come first.
        while True:
            busy = [self._attempt(name, chore) for name, chore in chores.items()]
            if not any(busy):
                time.sleep(_PAUSE)

    def _attempt(self, name: str, chore: Chore) -> bool:
        if name in self._failures and time.monotonic() < self._failures[name][0]:
            return False
        try:
            busy = bool(chore())
        except Exception as error:
            if not isinstance(error, MemnestError | OSError):
                _log.exception("%s failed", name)
            retry = time.monotonic() + _PAUSE_AFTER_FAILURE
            self._failures[name] = (retry, f"{name} failed and will be tried again: {error}")
            return False
        self._failures.pop(name, None)
        return busy
