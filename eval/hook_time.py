"""How long the hooks take on a large store, side by side with importing the MCP SDK.

python -m eval.hook_time [RECORDS]         # Builds a synthetic store. Default: 100,000.
python -m eval.hook_time HOME PROJECT      # Uses the store in HOME, from the folder PROJECT.
"""

import json
import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from itertools import islice
from pathlib import Path
from statistics import median

from memnest_mcp.nest import Nest
from memnest_mcp.settings import Settings

from . import datasets, synthetic
from .stdio import MEMNEST, milliseconds
from .tables import print_table

ROUNDS = 20


def hook(home: Path, **payload: str) -> None:
    command = [*MEMNEST, "hook", "codex", "--home", str(home)]
    done = subprocess.run(command, input=json.dumps(payload), capture_output=True, text=True)
    briefed = done.stdout or "prompt" in payload
    if done.stderr or not briefed or "keywords alone" in done.stdout:
        raise SystemExit(f"the hook did not do its whole work: {done.stdout}{done.stderr}")


def measure(home: Path, project: Path) -> None:
    """Runs take turns, so that the machine's moods touch all three alike."""
    tasks = (question.text for question in datasets.coding().questions if question.type == "task")
    rounds = []
    for prompt in islice(tasks, ROUNDS):
        session = {"session_id": os.urandom(8).hex(), "cwd": str(project)}
        sdk = milliseconds(subprocess.check_call, [sys.executable, "-c", "import mcp.server"])
        start = milliseconds(hook, home, hook_event_name="SessionStart", **session)
        asked = milliseconds(
            hook, home, hook_event_name="UserPromptSubmit", prompt=prompt, **session
        )
        rounds.append((sdk, start, asked))
    medians = [median(times) for times in zip(*rounds, strict=True)]
    names = ('`python -c "import mcp.server"`', "Session-start hook", "Prompt hook")
    print_table(
        ("Process", "Median", "Ratio"),
        (
            (name, f"{time:.0f} ms", f"{time / medians[0]:.2f}")
            for name, time in zip(names, medians, strict=True)
        ),
    )


def main() -> None:
    if len(sys.argv) == 3:
        measure(Path(sys.argv[1]).absolute(), Path(sys.argv[2]).absolute())
        return
    with tempfile.TemporaryDirectory() as folder:
        home, project = Path(folder, "nest"), Path(folder, "project")
        project.mkdir()
        nest = Nest(replace(Settings.load(), home=home))
        synthetic.build(nest, project, int(sys.argv[1]) if sys.argv[1:] else 100_000)
        nest.close()
        measure(home, project)


if __name__ == "__main__":
    main()
