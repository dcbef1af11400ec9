"""Release 0.1.0 itself, from this repository's history."""

import importlib
import importlib.util
import io
import json
import subprocess
import sys
import tarfile
from pathlib import Path

COMMIT = "2913658"
PACKAGE = "memnest_first_release"


def unpack(folder):
    """Its source. `python -m memnest_mcp` runs it with `folder` as PYTHONPATH."""
    archive = subprocess.run(
        ["git", "archive", COMMIT, "memnest_mcp"],
        cwd=Path(__file__).parents[2],
        capture_output=True,
    )
    assert archive.returncode == 0, "these tests need the history: git fetch --unshallow"
    with tarfile.open(fileobj=io.BytesIO(archive.stdout)) as source:
        source.extractall(folder, filter="data")
    return folder


def load(folder):
    """Import it beside this release, under another name."""
    spec = importlib.util.spec_from_file_location(PACKAGE, folder / "memnest_mcp/__init__.py")
    sys.modules[PACKAGE] = package = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(package)
    assert package.__version__ == "0.1.0"


def module(name):
    return importlib.import_module(f"{PACKAGE}.{name}")


class OldMachine:
    """A store of 0.1.0, with the same calls as a `Machine`."""

    def __init__(self, home, cache):
        self.settings = module("settings").Settings(home=home, cache=cache)
        nest = module("nest").Nest(self.settings)
        self.remember, self.update, self.close = nest.remember, nest.update, nest.close
        self.forget, self._transfer = nest.memories.forget, nest.transfer
        self.use_sync_folder, self.sync = nest.transfer.sync.use, nest.transfer.sync.run
        self.sync_status = nest.transfer.sync.status

    def erase(self, record_id):
        self._transfer.eraser.purge(self._transfer.eraser.plan([record_id]))

    def records(self):
        self._transfer.export(file := io.BytesIO())
        return [json.loads(line) for line in file.getvalue().splitlines()]

    def record(self, record_id):
        return next(record for record in self.records() if record["id"] == record_id)
