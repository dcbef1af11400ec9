"""Speed and recall through stdio, side by side with two other memory servers or another release.

python -m eval.speed --peers FOLDER [--python PYTHON] [--locomo PATH]
python -m eval.speed --sessions FOLDER --release EXECUTABLE [--queries FILE]
"""

import argparse
import compileall
import os
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

import memnest_mcp
from memnest_mcp.settings import Settings

from . import datasets, history, peers, synthetic
from .peers import Product
from .stdio import EMPTY_SERVER, MEMNEST, Server, milliseconds
from .tables import print_table

MEMORIES = 500
STARTS = 21
IDLE_SECONDS = 30

Figures = dict[str, dict[str, list[float]]]  # Measure -> product -> samples.


def speed(products: list[Product], scratch: Path) -> Figures:
    """Calls take turns among the products, so that the machine's moods hit them all alike."""
    figures: Figures = defaultdict(lambda: defaultdict(list))
    folders = {product.name: Path(tempfile.mkdtemp(dir=scratch)) for product in products}
    queries = [question.text for question in datasets.coding().questions]
    with ExitStack() as stack:
        running = [(p, stack.enter_context(p.spawn(folders[p.name]))) for p in products]
        for _, server in running:
            server.connect()
        for number, text in enumerate(synthetic.texts(MEMORIES + 100)):
            for product, server in running:
                elapsed = milliseconds(product.remember, server, text)
                if number >= MEMORIES:
                    figures["Warm remember, ms"][product.name].append(elapsed)
        for query in queries:
            for product, server in running:
                elapsed = milliseconds(product.search, server, query, 5)
                figures["Warm search, ms"][product.name].append(elapsed)
        time.sleep(IDLE_SECONDS)
        before = [server.cpu_seconds() for _, server in running]
        time.sleep(IDLE_SECONDS)
        for (product, server), used in zip(running, before, strict=True):
            share = (server.cpu_seconds() - used) / IDLE_SECONDS
            figures["Idle CPU, % of a core"][product.name].append(100 * share)
            figures["Private memory, MB"][product.name].append(server.private_megabytes())
    for query in queries[20 : 20 + STARTS]:
        with Server(EMPTY_SERVER, {}) as empty:
            figures["Spawn to tools/list, ms"]["empty server"].append(1000 * empty.connect())
        for product in products:
            with product.spawn(folders[product.name]) as server:
                figures["Spawn to tools/list, ms"][product.name].append(1000 * server.connect())
                product.search(server, query, 5)
                elapsed = time.perf_counter() - server.spawned
                figures["Spawn to first answer, ms"][product.name].append(1000 * elapsed)
    return figures


def ranks(product: Product, data: datasets.DataSet, scratch: Path) -> list[tuple[str, float]]:
    """For each answerable question, its language and the rank of the first relevant text.

    Each project gets a store of its own and plain text, which is all that every product takes.
    """
    found = []
    for project in sorted({question.project for question in data.questions}):
        texts = {
            record["id"]: ": ".join(filter(None, [record.get("speaker"), record["text"]])).strip()
            for record in data.records
            if record.get("project") in (project, None)
        }
        with product.spawn(Path(tempfile.mkdtemp(dir=scratch))) as server:
            server.connect()
            for text in dict.fromkeys(texts.values()):
                product.remember(server, text)
            for question in data.questions:
                if question.project == project and question.relevant:
                    wanted = {texts[record] for record in question.relevant}
                    hits = product.search(server, question.text, 10)
                    places = [n for n, hit in enumerate(hits, 1) if hit.strip() in wanted]
                    found.append((question.language, min(places, default=float("inf"))))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peers", type=Path, help="where to install the peers")
    parser.add_argument("--python", default=sys.executable, help="one with SQLite extensions")
    parser.add_argument("--locomo", type=Path, help="also compare recall on LoCoMo")
    parser.add_argument("--only", choices=("speed", "recall"))
    parser.add_argument("--sessions", type=Path, help="a folder of real transcripts")
    parser.add_argument("--release", type=Path, help="the executable to compare with on them")
    parser.add_argument("--release-cache", type=Path, help="default: it downloads its model anew")
    parser.add_argument("--queries", type=Path, help="one a line; default: the coding set's")
    options = parser.parse_args()
    if bool(options.sessions) != bool(options.release) or not (options.peers or options.sessions):
        parser.error("give --peers, or --sessions with --release, or all three")
    compileall.compile_dir(memnest_mcp.__path__[0], quiet=1)  # As an install does.
    if options.peers:
        _beside_peers(options)
    if options.sessions:
        _beside_release(options)


def _beside_release(options: argparse.Namespace) -> None:
    queries = [question.text for question in datasets.coding().questions]
    if options.queries:
        queries = list(filter(str.strip, options.queries.read_text("utf-8").splitlines()))
    with tempfile.TemporaryDirectory() as folder:
        cache = (options.release_cache or Path(folder)).absolute()
        ours = history.Release("This checkout", MEMNEST, Settings.load().cache)
        other = history.Release("The other release", (options.release.absolute(),), cache)
        history.compare(ours, other, options.sessions.absolute(), queries)


def _beside_peers(options: argparse.Namespace) -> None:
    others = [peers.mempalace(options.peers), peers.memory_service(options.peers, options.python)]
    with tempfile.TemporaryDirectory() as folder:
        variables = os.environ | {"MEMNEST_HOME": str(Path(folder, "warm"))}
        subprocess.run([*MEMNEST, "warm"], env=variables, stdout=subprocess.DEVNULL, check=True)
        if options.only != "recall":
            _print_speed(speed([peers.memnest(), *others], Path(folder)), others)
        if options.only != "speed":
            products = [peers.memnest(min_confidence=0), *others]
            _print_recall(products, datasets.coding(), (1, 3), Path(folder))
            if options.locomo:
                _print_recall(products, datasets.locomo(options.locomo), (1, 5, 10), Path(folder))


def _print_speed(figures: Figures, others: list[Product]) -> None:
    names = ["memnest-mcp", *(product.name for product in others), "empty server"]
    rows = []
    for measure, samples in figures.items():
        medians = {name: median(values) for name, values in samples.items()}
        against = medians.get("empty server") or min(medians[product.name] for product in others)
        cells = [f"{medians[name]:.4g}" if name in medians else "" for name in names]
        rows.append([measure, *cells, f"{medians[names[0]] / against:.2f}" if against else ""])
    print_table(["Median", *names, "Ratio to the empty server, else the better peer"], rows)


def _print_recall(
    products: list[Product], data: datasets.DataSet, depths: tuple[int, ...], scratch: Path
) -> None:
    rows = []
    for product in products:
        found = ranks(product, data, scratch)
        for language in sorted({language for language, _ in found}):
            places = [place for asked_in, place in found if asked_in == language]
            recalls = [f"{mean(place <= k for place in places):.2f}" for k in depths]
            rows.append([product.name, language, *recalls])
    print_table([data.name, "Query", *(f"R@{k}" for k in depths)], rows)


if __name__ == "__main__":
    main()
