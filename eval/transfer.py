"""How import, export and purge scale, and how long they hold up another writer.

Run `python -m eval.transfer` on Linux. The records are turns made from the coding set's sentences.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path

from memnest_mcp.nest import Nest
from memnest_mcp.settings import Settings
from memnest_mcp.system import times

from .datasets import coding
from .tables import print_table

SIZES = (10_000, 100_000)
# The command reports on itself, since a child's peak memory starts from its parent's.
_MEASURED = """
import pathlib, re, sys, time
from memnest_mcp.cli.main import commands
commands(standalone_mode=False)
peak = re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1]
print(time.process_time(), int(peak) / 1024, file=sys.stderr)
"""


def write_turns(path: Path, count: int) -> None:
    rng, sentences = random.Random(0), [record["text"] for record in coding().records]
    start = times.parse("2025-01-01T00:00Z", "start")
    with path.open("w", encoding="utf-8") as file:
        for n in range(count):
            turn = {
                "id": f"{rng.getrandbits(80):020x}",
                "text": f"{' '.join(rng.sample(sentences, 2))} ticket{n}x",
                "project": f"project-{n // 40 % 5}",
                "session": f"session-{n // 40}",
                "speaker": ("user", "assistant")[n % 2],
                "created_at": times.iso(start + timedelta(minutes=n)),
            }
            file.write(json.dumps(turn, ensure_ascii=False) + "\n")


def measure(nest: Nest, *arguments: str | Path) -> tuple[float, float, float]:
    """A command's processor seconds and peak MB, and the longest save that ran beside it."""
    command = [sys.executable, "-c", _MEASURED, *map(str, arguments)]
    environment = {**os.environ, "MEMNEST_HOME": str(nest.settings.home)}
    slowest = 0.0
    with subprocess.Popen(
        command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as process:
        while process.poll() is None:
            started = time.monotonic()
            nest.remember(f"Saved at {started}", scope="user")
            slowest = max(slowest, time.monotonic() - started)
            time.sleep(0.1)
        errors = process.communicate()[1]
    if process.returncode:
        raise SystemExit(errors)
    seconds, megabytes = map(float, errors.split()[-2:])
    return seconds, megabytes, slowest


def main() -> None:
    results: dict[str, list[tuple[float, float, float]]] = {}
    stored = []
    for size in SIZES:
        with tempfile.TemporaryDirectory() as scratch:
            folder = Path(scratch)
            write_turns(folder / "turns.jsonl", size)
            nest = Nest(Settings(home=folder / "home", cache=folder / "cache"))
            nest.remember("The store exists", scope="user")
            commands: dict[str, tuple[str | Path, ...]] = {
                "import": ("import", folder / "turns.jsonl"),
                "import again": ("import", folder / "turns.jsonl"),
                "export": ("export", folder / "export.jsonl"),
                "backup": ("backup", folder / "backup.db"),
                "purge --matching": ("purge", "--matching", "ticket77x", "--yes"),
            }
            for name, arguments in commands.items():
                results.setdefault(name, []).append(measure(nest, *arguments))
            nest.close()
            stored.append(nest.services.store.db.path.stat().st_size / 1e6)
    print(f"Each cell is for {SIZES[0]:,} / {SIZES[1]:,} records.\n")
    rows = [
        (
            name,
            f"{small[0]:.1f} / {large[0]:.1f}",
            f"{large[0] / small[0]:.1f}",
            f"{small[1]:.0f} / {large[1]:.0f}",
            f"{small[2]:.2f} / {large[2]:.2f}",
        )
        for name, (small, large) in results.items()
    ]
    print_table(("Command", "CPU seconds", "Ratio", "Peak MB", "Slowest save, s"), rows)
    print(f"The store, before embedding: {stored[0]:.0f} / {stored[1]:.0f} MB.")


if __name__ == "__main__":
    main()
