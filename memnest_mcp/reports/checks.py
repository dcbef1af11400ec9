"""What `doctor` looks at. It downloads nothing and repairs nothing."""

import os
import shutil
import sys
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import MemnestError, StoreError
from ..hosts import registrations
from ..index import java
from ..learning import instructions
from ..memories import overlaps
from ..models import fetching
from ..services import Services
from ..settings import SYNC_KEY, VAULT_KEY
from ..store.selection import Selection
from ..text.plurals import counted
from .status import model_note, off_note

_MIN_FREE_BYTES = 20 << 20  # Room for the log and a saved index.
_WARM = "run `memnest-mcp warm`"


class Finding(NamedTuple):
    state: str
    problems: Sequence[str] = ()  # Each ends with how to fix it.


def examine(services: Services) -> Iterator[tuple[str, Finding]]:
    checks, store_failed = _Checks(services), False
    for name in (name for name in vars(_Checks) if not name.startswith("_")):
        try:
            finding = getattr(checks, name)()
        except (MemnestError, OSError) as error:
            if store_failed and isinstance(error, StoreError):
                continue  # Said once is enough.
            finding = Finding("", [str(error)])
        store_failed |= name == "store" and bool(finding.problems)
        yield name, finding


class _Checks:
    """A method for each line of the report, in its order and with its name."""

    def __init__(self, services: Services) -> None:
        self._services, self._store, self._settings = services, services.store, services.settings

    def store(self) -> Finding:
        self._store.db.check()
        problems = []
        if shutil.disk_usage(self._settings.home).free < _MIN_FREE_BYTES:
            problems.append(f"the disk of {self._settings.home} is nearly full; free some space")
        if self._services.eraser.pending:
            problems.append("purged text may still lie in some file; run `memnest-mcp purge`")
        return Finding(counted(sum(self._store.records.counts().values()), "record"), problems)

    def memories(self) -> Finding:
        """Of this project and the user. None of this is a fault of the installation."""
        here = self._services.projects.resolve()
        stored = self._store.records.newest(Selection(here.scopes.memories), "active", -1)
        memories = self._services.read_gate.show(stored)
        pairs = overlaps.conflicting_pairs(self._store, memories)
        examples = "".join(f" ({newer.id} and {older.id})" for newer, older in pairs[:3])
        conflicts = counted(len(pairs), "conflict") + examples
        restatements = counted(len(memories) - len(overlaps.distinct(memories)), "restatement")
        labels = self._services.code_changes.labels(memories, here, seconds=10).values()
        gone = sum("was deleted" in label or "no longer in the code" in label for label in labels)
        return Finding(f"{conflicts}, {restatements}, {gone} whose code is gone")

    def permissions(self) -> Finding:
        home = self._settings.home
        if sys.platform == "win32":
            return Finding(f"{home} has the access rights of its parent folder")
        problems = [
            f"other users can read {path}; run `chmod go= {path}`"
            for path in (home, self._store.db.path, home / VAULT_KEY, home / SYNC_KEY)
            if os.path.exists(path) and path.stat().st_mode & 0o077
        ]
        return Finding(f"{home} is yours alone", problems)

    def java(self) -> Finding:
        if home := java.find(self._settings):
            return Finding(str(home))
        return Finding("", [f"there is no Java {java.required_version()} or newer; {_WARM}"])

    def model(self) -> Finding:
        if (model := self._store.embeddings.model) is None:
            return Finding("", [f"the store has no embedding model yet; {_WARM}"])
        if not fetching.cached(model, self._settings.cache, thorough=True):
            return Finding("", [f"{model} is not downloaded, or is damaged; {_WARM}"])
        note, default = model_note(self._services), fetching.DEFAULT_MODELS[0]
        if note and not self._settings.model:
            from ..models import hub  # Slow to import.

            offer = f"the default is available: `memnest-mcp reindex --model {default}`"
            note = offer if hub.offered(default) else None
        return Finding(f"{model} ({note})" if note else model)

    def indexes(self) -> Finding:
        if not self._store.passages.sizes():
            return Finding("nothing to index yet")
        problems = [f"{damage}; {_WARM}" for damage in self._services.indexes.inspect()]
        return Finding(f"{counted(self._store.embeddings.pending(), 'record')} to embed", problems)

    def vault(self) -> Finding:
        vault = self._services.vault
        problem = vault.problem()
        return Finding(counted(len(vault.all()), "secret"), [problem] if problem else [])

    def hosts(self) -> Finding:
        names = ", ".join(registrations.registered(self._settings))
        problems = registrations.problems(self._settings)
        return Finding(names or "none registered; `memnest-mcp setup` does that", problems)

    def project(self) -> Finding:
        here = self._services.projects.resolve()
        name, off = here.name or "none", off_note(self._services, here)
        return Finding(f"{name}, which is off: {off}" if off else name)

    def instructions(self) -> Finding:
        dead = instructions.dead_paths(self._services.projects.resolve())
        return Finding("no dead paths", [f"{one.sentence}; correct that file" for one in dead])

    def team(self) -> Finding:
        state = self._services.team.state(self._services.projects.resolve())
        return Finding(str(state), state.skipped)

    def capture(self) -> Finding:
        return Finding("on" if self._settings.capture else "off", self._services.capture.problems())

    def sync(self) -> Finding:
        if state := self._services.sync.status():
            summary = f"{state['folder']}, last at {state['last_sync'] or 'no time yet'}"
            return Finding(summary, state["problems"] + state["old_files"])
        return Finding("off")
