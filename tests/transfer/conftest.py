import io
import itertools
import json
from dataclasses import replace

import pytest

from memnest_mcp.nest import Nest
from memnest_mcp.system import times
from tests.transfer import first_release


class Machine(Nest):
    """A store of its own, with the two ends of a transfer as plain calls."""

    def export(self):
        file = io.BytesIO()
        super().export(file)
        return file.getvalue()

    def records(self):
        return [json.loads(line) for line in self.export().splitlines()]

    def record(self, record_id):
        return next(record for record in self.records() if record["id"] == record_id)

    def erase(self, record_id):
        return self.purge(self.plan_purge([record_id]))

    def texts(self, state="active"):
        return [record["text"] for record in self.records() if record["state"] == state]

    def take(self, content, name="incoming.jsonl", **options):
        """Import bytes, text, or a list of records."""
        if isinstance(content, list):
            content = "".join(json.dumps(record) + "\n" for record in content)
        path = self.settings.home.with_name(self.settings.home.name + "-in") / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return self.import_files([path], **options)


@pytest.fixture
def machine(settings, project, tmp_path_factory):
    """Makes empty stores. The working directory is the repository `shop`."""
    made = []

    def make(home=None):
        home = home or tmp_path_factory.mktemp("machine") / "home"
        made.append(Machine(replace(settings, home=home)))
        return made[-1]

    yield make
    for nest in made:
        nest.close()


@pytest.fixture
def old(settings, project, tmp_path):
    """A machine on release 0.1.0."""
    machine = first_release.OldMachine(tmp_path / "old", settings.cache)
    yield machine
    machine.close()


@pytest.fixture
def clock(monkeypatch):
    """One clock for both releases, which goes on by a second whenever it is read."""
    ticks = itertools.count(times.to_millis(times.now()), 1000)
    for module in (times, first_release.module("times")):
        monkeypatch.setattr(module, "now", lambda: times.from_millis(next(ticks)))


@pytest.fixture
def cloud(tmp_path):
    return tmp_path / "cloud"


@pytest.fixture
def here(machine, settings):
    """The store that commands and servers use too."""
    return machine(settings.home)
