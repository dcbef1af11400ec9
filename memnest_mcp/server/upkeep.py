"""A running server's one background thread, which gives each chore a turn every few seconds."""

import logging
import threading
import time
from collections.abc import Callable, Iterable, Mapping

from ..errors import MemnestError

Chore = Callable[[], object]  # Returns something true if it has more to do right away.

_PAUSE = 3.0
_MOST_DOZE = 12.0  # Added to the pause, a second more each round, while nothing happens.
_LONGEST_WAIT = 60.0
_PAUSE_AFTER_FAILURE = 30.0
_log = logging.getLogger(__name__)


class Upkeep:
    def __init__(self) -> None:
        self._failures: dict[str, tuple[float, str]] = {}
        self._woken = threading.Event()

    def start(self, chores: Mapping[str, Chore]) -> None:
        threading.Thread(target=self._run, args=(chores,), name="upkeep", daemon=True).start()

    def wake(self) -> None:
        """The session is active, so there may soon be work."""
        self._woken.set()

    def problems(self) -> list[str]:
        return [message for _, message in list(self._failures.values())]

    def _run(self, chores: Mapping[str, Chore]) -> None:
        time.sleep(_PAUSE / 2)  # The first calls of a session come first.
        doze, full_round_at = 0.0, 0.0
        while True:
            # Busy chores together would crowd out calls, so later ones mostly wait for earlier.
            attempts: Iterable[bool] = (self._attempt(*chore) for chore in chores.items())
            if time.monotonic() >= full_round_at:
                attempts, full_round_at = list(attempts), time.monotonic() + _LONGEST_WAIT
            if any(attempts):
                doze = 0
                continue
            doze = 0 if self._woken.wait(doze) else min(doze + 1, _MOST_DOZE)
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
