"""Three machines that act and sync at random, against a plain model of what their users meant."""

import itertools
import random
import shutil
from contextlib import suppress
from datetime import timedelta

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.system import times
from memnest_mcp.transfer.sync import exchange, keys

TEXTS = [f"The port is 80{n}" for n in range(7)]
SKEWS = [timedelta(hours=hours) for hours in (0, 7, -5)]


class World:
    """Each machine has its own copy of the folder. The model knows of no record, id or time."""

    def __init__(self, machines, rng, monkeypatch):
        self.machines, self.rng = machines, rng
        self.saves, self.removed = [], set()  # The text of each save; the numbers of removed ones.
        self.seen = {nest: set() for nest in machines}
        self.skew, ticks = SKEWS[0], itertools.count(times.to_millis(times.now()), 1000)
        monkeypatch.setattr(times, "now", lambda: times.from_millis(next(ticks)) + self.skew)
        for nest in machines:
            nest.use_sync_folder(nest.settings.home.with_name("cloud"))

    def turn_to(self, nest):
        self.skew = SKEWS[self.machines.index(nest)]
        return nest.records()

    def saved(self, nest, result):
        if result.record.state == "active":
            self.seen[nest].add(len(self.saves))
            self.saves.append(result.record.text)

    def remove(self, nest, record):
        self.removed |= {n for n in self.seen[nest] if self.saves[n] == record["text"]}

    def act(self, nest):
        records, text = self.turn_to(nest), self.rng.choice(TEXTS)
        active = [record for record in records if record["state"] == "active"]
        gone = [record for record in records if record["state"] in ("trashed", "superseded")]
        target = active and self.rng.choice(active)
        match self.rng.choice(["save", "edit", "correct", "forget", "restore", "pin", "empty"]):
            case "edit" if target:
                self.remove(nest, target)
                self.saved(nest, nest.update(target["id"], text=text))
            case "correct" if target:
                self.remove(nest, target)
                self.saved(nest, nest.remember(text, supersedes=target["id"]))
            case "forget" if target:
                self.remove(nest, target)
                nest.forget(target["id"])
            case "restore" if gone:
                with suppress(InputError):  # What replaced it still stands.
                    self.saved(nest, nest.update(self.rng.choice(gone)["id"], restore=True))
            case "pin" if target:
                nest.update(target["id"], pinned=not target.get("pinned"))
            case "empty":
                self.skew += timedelta(days=31)
                nest.services.eraser.empty_old_trash()
            case _:
                self.saved(nest, nest.remember(text, scope="user"))

    def deliver(self, sender, receiver, share=1.0):
        """Returns whether any file was news. Below a `share` of 1, some files do not arrive."""
        self.turn_to(sender)
        sender.sync()
        source, target = (nest.services.sync.folder for nest in (sender, receiver))
        own = exchange.SyncState.load(sender.services.store).machine
        news = [
            file
            for file in sorted(source.glob(f"memnest3-{own}-*"))
            if not (copy := target / file.name).exists() or copy.read_bytes() != file.read_bytes()
        ]
        for file in news:
            if self.rng.random() < share:
                shutil.copy(file, target)
        self.seen[receiver] |= self.seen[sender]
        self.turn_to(receiver)
        receiver.sync()
        return bool(news)

    def play(self, steps, share=1.0):
        for _ in range(steps):
            if self.rng.random() < 0.25:
                self.deliver(*self.rng.sample(self.machines, 2), share)
            else:
                self.act(self.rng.choice(self.machines))

    def meant(self):
        return {text for n, text in enumerate(self.saves) if n not in self.removed}

    def settle(self):
        for _ in range(6):
            if not sum(self.deliver(*pair) for pair in itertools.permutations(self.machines, 2)):
                return
        raise AssertionError("the machines keep rewriting their files")


@pytest.mark.parametrize("seed", range(12))
def test_what_was_saved_and_not_removed_after_being_seen_is_active(machine, monkeypatch, seed):
    monkeypatch.setattr(exchange, "PART_RECORDS", 4)
    monkeypatch.setattr(keys, "MACHINE_COST", 2)
    rng, share = random.Random(seed), (1.0, 0.6)[seed % 2]
    world = World([machine(), machine(), machine()], rng, monkeypatch)
    for _ in range(3):
        world.play(25, share)
        world.settle()
        meant = world.meant()
        assert len({nest.export() for nest in world.machines}) == 1
        active = world.machines[0].texts()
        assert meant <= set(active)
        assert len(active) == len(set(active))
        if share == 1:  # Otherwise the model cannot tell what a machine has seen.
            assert set(active) == meant


@pytest.mark.parametrize("seed", range(4))
def test_what_is_saved_once_a_purge_has_arrived_is_active(machine, monkeypatch, seed):
    monkeypatch.setattr(keys, "MACHINE_COST", 2)
    rng = random.Random(seed)
    world = World([machine(), machine(), machine()], rng, monkeypatch)
    world.play(15)
    purger = rng.choice(world.machines)
    world.turn_to(purger)
    for text in rng.sample(TEXTS, 4):
        purger.erase(purger.remember(text, scope="user").record.id)
    world.settle()
    world.removed.update(range(len(world.saves)))
    world.play(20)
    world.settle()
    assert world.meant() <= set(purger.texts())
    assert len({nest.export() for nest in world.machines}) == 1
