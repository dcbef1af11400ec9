"""A running server's one background thread, which gives each chore a turn every few seconds."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping

from ..errors import MemnestError

Chore = Callable[[], object]  # Returns something true if it has more to do right away.

_PAUSE = 3.0  # Seconds.
_MAX_BACKOFF = 12.0  # While nothing happens, the pause grows by a second a round, up to this.
_FULL_ROUND_EVERY = 60.0
_PAUSE_AFTER_FAILURE = 30.0
_log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self, chores: Mapping[str, Chore]) -> None:
        self._failures: dict[str, tuple[float, str]] = {}
        self._woken = threading.Event()
        threading.Thread(target=self._run, args=(chores,), name="upkeep", daemon=True).start()

    def wake(self) -> None:
        """The session is active, so there may soon be work."""
        self._woken.set()

    def problems(self) -> list[str]:
        return [message for _, message in list(self._failures.values())]

    def _run(self, chores: Mapping[str, Chore]) -> None:
        time.sleep(_PAUSE / 2)  # The first calls of a session come first.
        backoff, full_round_at = 0.0, 0.0
        while True:
            # A round ends at the first busy chore, to leave time for calls. Once a minute all run.
            attempts: Iterable[bool] = (self._attempt(*chore) for chore in chores.items())
            if time.monotonic() >= full_round_at:
                attempts, full_round_at = list(attempts), time.monotonic() + _FULL_ROUND_EVERY
            if any(attempts):
                backoff = 0
                continue
            backoff = 0 if self._woken.wait(backoff) else min(backoff + 1, _MAX_BACKOFF)
            self._woken.clear()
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
