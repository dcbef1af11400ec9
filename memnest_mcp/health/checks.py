"""What `doctor` looks at. It downloads nothing and repairs nothing."""

import os
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from ..cli.common import counted
from ..errors import EngineError, MemnestError, StoreError
from ..hosts import registrations
from ..index import java
from ..models import fetching
from ..nest import Nest
from .status import model_note

_LEAST_FREE_BYTES = 20 << 20  # Room for the log and a saved index.
_WARM = "run `memnest-mcp warm`"


@dataclass(frozen=True, slots=True)
class Finding:
    state: str
    problems: list[str] = field(default_factory=list)  # Each ends with its mend.


def examine(nest: Nest) -> Iterator[tuple[str, Finding]]:
    store_failed = False
    for name, check in _CHECKS.items():
        try:
            finding = check(nest)
        except (MemnestError, OSError) as error:
            if store_failed and isinstance(error, StoreError):
                continue  # Said once is enough.
            finding = Finding("", [str(error)])
        store_failed |= name == "store" and bool(finding.problems)
        yield name, finding


def _store(nest: Nest) -> Finding:
    nest.store.db.check()
    problems = []
    if shutil.disk_usage(nest.settings.home).free < _LEAST_FREE_BYTES:
        problems.append(f"the disk of {nest.settings.home} is nearly full; free some space")
    if nest.transfer.eraser.pending:
        problems.append("purged text may still lie in some file; run `memnest-mcp purge`")
    return Finding(counted(sum(nest.store.records.counts().values()), "record"), problems)


def _permissions(nest: Nest) -> Finding:
    home = nest.settings.home
    if sys.platform == "win32":
        return Finding(f"{home} has the access rights of its parent folder")
    problems = [
        f"other users can read {path}; run `chmod go= {path}`"
        for path in (home, nest.store.db.path, nest.vault.key_file)
        if os.path.exists(path) and path.stat().st_mode & 0o077
    ]
    return Finding(f"{home} is yours alone", problems)


def _java(nest: Nest) -> Finding:
    if home := java.find(nest.settings):
        return Finding(str(home))
    return Finding("", [f"there is no Java {java.required_version()} or newer; {_WARM}"])


def _model(nest: Nest) -> Finding:
    model, cache = nest.store.embeddings.model, nest.settings.cache
    if model is None:
        return Finding("", [f"the store has no embedding model yet; {_WARM}"])
    if not fetching.cached(model, cache, thorough=True):
        return Finding("", [f"{model} is not downloaded, or is damaged; {_WARM}"])
    note, default = model_note(nest), fetching.DEFAULT_MODELS[0]
    if note and not nest.settings.model:
        note = None
        with suppress(EngineError):
            if fetching.offered(default):
                note = f"the default is available: `memnest-mcp reindex --model {default}`"
    return Finding(f"{model} ({note})" if note else model)


def _indexes(nest: Nest) -> Finding:
    if not nest.store.passages.sizes():
        return Finding("nothing to index yet")
    problems = [f"{damage}; {_WARM}" for damage in nest.indexes.inspect()]
    return Finding(f"{counted(nest.store.embeddings.pending(), 'record')} to embed", problems)


def _vault(nest: Nest) -> Finding:
    problem = nest.vault.problem()
    return Finding(counted(len(nest.vault.all()), "secret"), [problem] if problem else [])


def _hosts(nest: Nest) -> Finding:
    names = ", ".join(registrations.registered(nest.settings))
    problems = registrations.problems(nest.settings)
    return Finding(names or "none registered; `memnest-mcp setup` does that", problems)


def _capture(nest: Nest) -> Finding:
    return Finding("on" if nest.settings.capture else "off", nest.capture.problems())


def _sync(nest: Nest) -> Finding:
    if state := nest.transfer.sync.status():
        return Finding(f"{state['folder']}, last at {state['last_sync']}", state["problems"])
    return Finding("off")


_CHECKS: dict[str, Callable[[Nest], Finding]] = {
    "store": _store,
    "permissions": _permissions,
    "java": _java,
    "model": _model,
    "indexes": _indexes,
    "vault": _vault,
    "hosts": _hosts,
    "capture": _capture,
    "sync": _sync,
}
