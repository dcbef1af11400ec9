"""How soon a real history can be searched, and how fast, side by side with another release."""

import os
import resource
import subprocess
import tempfile
import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import median
from typing import NamedTuple

from .stdio import Server, milliseconds
from .tables import print_table


class Release(NamedTuple):
    name: str
    command: Sequence[str | Path]
    cache: Path  # Its own, since a release runs a model as it has converted it.


def compare(ours: Release, other: Release, sessions: Path, queries: Sequence[str]) -> None:
    figures: dict[str, dict[str, float]] = defaultdict(dict)
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        places = {release: _variables(release, Path(scratch)) for release in (ours, other)}
        for release, variables in places.items():
            for measure, value in _backfill(release, variables, sessions).items():
                figures[measure][release.name] = value
        servers = {}
        for release, variables in places.items():
            server = Server(release.command, variables, Path(variables["HOME"]))
            servers[release.name] = stack.enter_context(server)
            server.connect()
            _search(server, queries[-1])  # Waits for the engines.
        times = defaultdict(list)
        for query in queries:
            for name, server in servers.items():
                times[name].append(milliseconds(_search, server, query))
    figures["Search, median ms"] = {name: median(each) for name, each in times.items()}
    rows = [
        [measure, *(f"{by[name]:.4g}" for name in times), f"{by[ours.name] / by[other.name]:.2f}"]
        for measure, by in figures.items()
    ]
    print_table([sessions.name, *times, "Ratio"], rows)


def _variables(release: Release, scratch: Path) -> dict[str, str]:
    home = Path(tempfile.mkdtemp(dir=scratch))
    places = {"HOME": home, "MEMNEST_HOME": home / "store", "MEMNEST_CACHE": release.cache}
    return {name: str(path) for name, path in places.items()}


def _backfill(release: Release, variables: dict[str, str], sessions: Path) -> dict[str, float]:
    """Both stages are timed from the start of the capture."""

    def run(*arguments: str | Path) -> None:
        command = [*release.command, *arguments]
        subprocess.run(command, env=os.environ | variables, stdout=subprocess.DEVNULL, check=True)

    run("warm")  # Downloads are not timed.
    figures, started, used = {}, time.perf_counter(), _cpu_seconds()
    for stage, arguments in {"keyword": ("capture", sessions), "meaning": ("warm",)}.items():
        run(*arguments)
        figures[f"Until searchable by {stage}, s"] = time.perf_counter() - started
        figures[f"Until searchable by {stage}, s of CPU"] = _cpu_seconds() - used
    return figures


def _cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def _search(server: Server, query: str) -> None:
    reply = server.call("memory_search", query=query, scope="all")
    if "notice" in reply:
        raise RuntimeError(f"not a full-quality answer: {reply['notice']}")
