"""Servers that write, edit, delete and search on one store while they are killed at random.

python -m eval.chaos [--kills 200] [--servers 8] [--seed 0]

Exits with status 1 if a promise was broken. Process scheduling is not seeded; all choices are.
"""

import argparse
import random
import shutil
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from dataclasses import replace
from pathlib import Path
from unittest import mock

from memnest_mcp.nest import Nest
from memnest_mcp.settings import Settings
from memnest_mcp.store import schema

from . import synthetic
from .ledger import Ledger
from .stdio import MEMNEST, Server, ServerGoneError
from .tables import print_table

_KILLED = 1 if sys.platform == "win32" else -9


class Trial:
    """One store, and everything that its servers have acknowledged."""

    def __init__(self, folder: Path, seed: int, servers: int) -> None:
        folder.mkdir()
        self.settings = Settings(home=folder / "store", cache=Settings.load().cache)
        self.ledger = Ledger()
        self.kills = Counter[str]()
        self._chance = random.Random(seed)
        self._servers = servers

    def fill(self, count: int, *, version: int = schema.VERSION) -> None:
        """Start from `count` turns, in a store of the given format version."""
        older = {"MIGRATIONS": schema.MIGRATIONS[:version], "VERSION": version}
        with mock.patch.multiple(schema, **older):
            nest = Nest(self.settings)
            for entries in synthetic.entries(nest, count):
                nest.services.store.records.put(*entries)
            nest.close()

    def ambush(self, moment: str, underway: Callable[[], object], within: float) -> bool:
        """Kill two new servers up to `within` seconds after `underway` first holds, if it does."""
        with ExitStack() as stack, ThreadPoolExecutor() as pool:
            servers = [stack.enter_context(self._spawn()) for _ in range(2)]
            over = threading.Event()
            work = [pool.submit(self._use, s, self._chance.random(), over) for s in servers]
            deadline = time.monotonic() + 30
            while not (caught := underway()) and time.monotonic() < deadline:
                time.sleep(0.001)
            time.sleep(self._chance.uniform(0, within))
            for server in servers:
                server.process.kill()
            for job in work:
                job.result()
        self.kills[moment if caught else "at work"] += len(servers)
        return bool(caught)

    def storm(self, kills: int) -> None:
        """Keep the servers busy. Kill one at a time, and now and then delete the indexes."""
        running: dict[int, Server] = {}
        over = threading.Event()

        def session(seat: int, seed: float) -> None:
            chance = random.Random(seed)
            while not over.is_set():
                with self._spawn() as running[seat]:
                    self._use(running[seat], chance.random(), over)

        with ThreadPoolExecutor(self._servers) as pool:
            work = [pool.submit(session, n, self._chance.random()) for n in range(self._servers)]
            try:
                while kills and not any(job.done() for job in work):
                    # Paced by progress, so that a slow machine does not only kill starting servers.
                    goal, limit = (
                        self.ledger.calls + self._chance.randint(1, 80),
                        time.monotonic() + 60,
                    )
                    while self.ledger.calls < goal and time.monotonic() < limit:
                        time.sleep(0.003)
                    if self._chance.random() < 0.1:
                        shutil.rmtree(self.settings.home / "index", ignore_errors=True)
                    victim = running.get(self._chance.randrange(self._servers))
                    if victim and victim.process.poll() is None:
                        victim.process.kill()
                        self.kills["at work" if victim.connected else "while starting"] += 1
                        kills -= 1
            finally:
                over.set()
            for job in work:
                job.result()

    def audit(self) -> None:
        """Check every record through a new server, once the indexes have caught up."""
        nest = Nest(self.settings)
        nest.warm()
        nest.services.store.db.check()
        self.ledger.broken += nest.services.indexes.inspect() + nest.notices()
        nest.close()
        with self._spawn() as server:
            server.connect()
            self.ledger.audit(server)

    def _spawn(self) -> Server:
        home, cache = self.settings.home, self.settings.cache
        env = {"HOME": str(home.parent), "MEMNEST_HOME": str(home), "MEMNEST_CACHE": str(cache)}
        return Server(MEMNEST, env, home.parent)

    def _use(self, server: Server, seed: float, over: threading.Event) -> None:
        chance = random.Random(seed)
        try:
            server.connect()
            while not over.is_set():
                self.ledger.step(server, chance)
        except ServerGoneError:
            if (status := server.process.wait()) != _KILLED:
                self.ledger.broken.append(f"a server ended by itself, with status {status}")


def first_start(trial: Trial, times: int) -> None:
    home = trial.settings.home
    for _ in range(times):
        if trial.ledger.calls == 0:  # Nothing was acknowledged, so it may start afresh.
            shutil.rmtree(home, ignore_errors=True)
        trial.ambush("during the first start", home.exists, within=0.02)


def migration(trial: Trial, times: int, records: int) -> None:
    backups = trial.settings.home / schema.BACKUPS
    trial.fill(records, version=1)
    for _ in range(times):
        shutil.rmtree(backups, ignore_errors=True)
        if not trial.ambush("during a migration", backups.exists, within=records / 200_000):
            break


def rebuild(trial: Trial, times: int) -> None:
    index = trial.settings.home / "index"
    for turn in range(times):
        shutil.rmtree(index, ignore_errors=True)
        name = ("lucene*", "faiss")[turn % 2]
        trial.ambush("during a rebuild", lambda name=name: any(index.glob(name)), within=0.05)


def download(trial: Trial, times: int) -> None:
    cache = trial.settings.cache

    def arriving() -> bool:
        with suppress(OSError):
            return any(path.stat().st_size > 2**20 for path in cache.rglob("*"))
        return False

    for _ in range(times):
        trial.ambush("during a download", arriving, within=1.5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200, help="besides the aimed ones")
    parser.add_argument("--servers", type=int, default=8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        new, old, cold = trials = [
            Trial(Path(scratch, name), options.seed, options.servers) for name in ("a", "b", "c")
        ]
        cold.settings = replace(cold.settings, cache=Path(scratch, "cache"))
        first_start(new, 6)
        migration(old, 6, records=10_000)
        rebuild(old, 6)
        download(cold, 4)
        for trial, share in zip(trials, (0.5, 0.4, 0.1), strict=True):
            trial.storm(round(options.kills * share))
            trial.audit()
    kills = sum((trial.kills for trial in trials), Counter[str]())
    counts = sum((trial.ledger.counts for trial in trials), Counter[str]())
    broken = [promise for trial in trials for promise in trial.ledger.broken]
    rows = [[f"Kills {moment}", str(count)] for moment, count in kills.items()]
    rows += [[name, str(count)] for name, count in sorted(counts.items())]
    print_table(["", "Count"], [*rows, ["Broken promises", str(len(broken))]])
    sys.exit("\n".join(broken) or None)


if __name__ == "__main__":
    main()
