"""Release 0.1.0 in this process, beside the present one."""

import importlib
import importlib.util
import io
import json
import sys
from functools import cache

from eval.first_release import source

PACKAGE = "memnest_first_release"


@cache
def _load():
    spec = importlib.util.spec_from_file_location(PACKAGE, source() / "memnest_mcp/__init__.py")
    sys.modules[PACKAGE] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[PACKAGE])


def module(name):
    _load()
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
