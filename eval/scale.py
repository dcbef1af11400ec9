"""How the costs grow from 10,000 to 100,000 records in one project. Linux only.

python -m eval.scale [--memories SHARE]
"""

import argparse
import os
import subprocess
import tempfile
import time
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from statistics import mean, median, quantiles

import numpy as np

from memnest_mcp.index.vectors import decode
from memnest_mcp.nest import Nest
from memnest_mcp.settings import Settings
from memnest_mcp.store.selection import Selection

from . import datasets, peers, synthetic
from .stdio import EMPTY_SERVER, MEMNEST, Server, milliseconds
from .tables import print_table

SIZES = (10_000, 100_000)
BACKFILL = 10_000
QUERIES = [question.text for question in datasets.coding().questions]
PRODUCT = peers.memnest()


def bulk_import(folder: Path, count: int, memories: float, seed: int = 0) -> dict[str, float]:
    """`import` as a command. Its records are searchable by keyword when it ends."""
    (project := folder / "project").mkdir(parents=True, exist_ok=True)
    source = synthetic.write(folder / "in.jsonl", count, str(project), memories=memories, seed=seed)
    env = os.environ | {"HOME": str(folder), "MEMNEST_HOME": str(folder / "store")}
    start = time.perf_counter()
    with subprocess.Popen([*MEMNEST, "import", source], env=env, stdout=subprocess.DEVNULL) as job:
        peak = 0
        while job.poll() is None:  # `wait4` would count what this process held before the exec.
            status = Path(f"/proc/{job.pid}/status").read_text().partition("VmHWM:")[2]
            peak = max(peak, int(status.split()[0]) if status else 0)
            time.sleep(0.05)
    assert job.returncode == 0
    return {
        "Import, s": time.perf_counter() - start,
        "Import, peak MB": peak / 1024,
        "Import, MB on disk": _megabytes(folder / "store"),
    }


def index(folder: Path) -> dict[str, float]:
    nest = Nest(replace(Settings.load(), home=folder / "store"))
    synthetic.embed(nest)
    seconds = milliseconds(nest.warm) / 1000
    model, embedder = nest.services.store.embeddings.model, nest.services.indexes.embedder()
    sizes = nest.services.store.passages.sizes()
    shard = max(sizes, key=sizes.__getitem__)
    selection = Selection((shard,))
    keys, matrix = decode(
        nest.services.store.embeddings.load(model, nest.services.store.passages.selected(selection))
    )
    shares = []
    for vector in map(embedder.embed_query, QUERIES):
        exact = keys[np.argsort(-matrix @ vector)[:10]].tolist()
        shares.append(
            len({*exact} & {*nest.services.indexes.vector_hits(selection, vector, 10)}) / 10
        )
    nest.close()
    return {
        "Building both indexes and the tree, s": seconds,
        "With vectors and indexes, MB on disk": _megabytes(folder / "store"),
        "Vector recall@10 against exact search": mean(shares),
    }


def starts(folder: Path) -> dict[str, float]:
    ratios, answers = [], []
    for query in QUERIES[20:29]:
        with Server(EMPTY_SERVER, {}) as empty:
            baseline = empty.connect()
        with PRODUCT.spawn(folder) as server:
            ratios.append(server.connect() / baseline)
            PRODUCT.search(server, query, 5)
            answers.append(time.perf_counter() - server.spawned)
    return {
        "Spawn to tools/list, times an empty server": median(ratios),
        "Spawn to first answer, s": median(answers),
    }


def searches(folders: list[Path]) -> list[dict[str, float]]:
    """The servers take turns, so that the machine's moods hit them alike."""
    with ExitStack() as stack:
        servers = [stack.enter_context(PRODUCT.spawn(folder)) for folder in folders]
        for server in servers:
            server.connect()
            _search_times(server)
        timed = [[milliseconds(PRODUCT.search, s, q, 5) for s in servers] for q in QUERIES * 3]
        return [
            {
                "Search, median ms": median(samples),
                "Search, p95 ms": quantiles(samples, n=20)[-1],
                "Private memory, MB": server.private_megabytes(),
            }
            for server, samples in zip(servers, zip(*timed, strict=True), strict=True)
        ]


def backfill(folder: Path) -> tuple[list[float], list[float]]:
    """Search times while the server embeds new turns for real, and afterwards."""
    with PRODUCT.spawn(folder) as server:
        server.connect()
        _search_times(server)
        bulk_import(folder, BACKFILL, memories=0, seed=1)
        busy: list[float] = []
        while server.call("memory_status")["pending"] > BACKFILL // 20:
            busy += _search_times(server, QUERIES[len(busy) % len(QUERIES) :][:20], pause=0.05)
        while server.call("memory_status")["pending"]:
            time.sleep(1)
        used = 0.0
        while -used + (used := server.cpu_seconds()) > 0.1:  # Until its chores are done.
            time.sleep(8)
        return busy, _search_times(server, QUERIES * 2, pause=0.05)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=float, default=0.02, help="the share that is not turns")
    share = parser.parse_args().memories
    with tempfile.TemporaryDirectory() as scratch:
        folders = [Path(scratch, str(size)) for size in SIZES]
        columns = [
            bulk_import(folder, size, share) | index(folder) | starts(folder)
            for folder, size in zip(folders, SIZES, strict=True)
        ]
        small, large = (a | b for a, b in zip(columns, searches(folders), strict=True))
        rows = [
            [m, f"{small[m]:.3g}", f"{large[m]:.3g}", f"{large[m] / small[m]:.2f}"] for m in small
        ]
        print_table(["Records", *(f"{size:,}" for size in SIZES), "Ratio"], rows)
        busy, idle = backfill(folders[0])
    rows = [
        [name, f"{of(idle):.1f}", f"{of(busy):.1f}", f"{of(busy) / of(idle):.2f}"]
        for name, of in (("Median", median), ("p95", lambda times: quantiles(times, n=20)[-1]))
    ]
    print_table(["Search, ms", "Idle", f"Embedding {BACKFILL:,} turns", "Ratio"], rows)


def _search_times(server: Server, queries: list[str] = QUERIES, pause: float = 0) -> list[float]:
    samples = []
    for query in queries:
        time.sleep(pause)
        samples.append(milliseconds(server.call, "memory_search", query=query))
    return samples


def _megabytes(folder: Path) -> float:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()) / 2**20


if __name__ == "__main__":
    main()
