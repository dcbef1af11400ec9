"""Syncing with a machine that still runs release 0.1.0."""

import json
import random
from contextlib import suppress
from dataclasses import replace

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.records import FIRST_FIELDS, FIRST_KINDS, KINDS, Record
from memnest_mcp.system import times
from memnest_mcp.transfer import first_release, native
from memnest_mcp.transfer.merging import merge
from tests.support import files_holding, run, run_release
from tests.transfer.first_release import module
from tests.transfer.test_merging import EDITS, edited

SHARED = ("id", "updated_at", *FIRST_FIELDS)


@pytest.fixture
def new(here, old, cloud, clock):
    for machine in (here, old):
        machine.use_sync_folder(cloud)
    return here


def settle(cloud, *machines):
    """Sync in turn until no file is rewritten."""
    for _ in range(6):
        before = {path: path.stat().st_mtime_ns for path in cloud.iterdir()}
        for machine in machines:
            machine.sync()
            assert machine.sync_status()["problems"] == []
        if before == {path: path.stat().st_mtime_ns for path in cloud.iterdir()}:
            return
    raise AssertionError("the machines keep rewriting their files")


def shared(record):
    return {name: record.get(name) for name in SHARED}


def test_what_the_first_release_knows_is_listed_rightly():
    assert module("records").KINDS == FIRST_KINDS
    fields = ["id", FIRST_FIELDS[0], "created_at", "updated_at", *FIRST_FIELDS[1:], "history"]
    assert list(module("records").Record.__slots__) == fields


def test_its_command_syncs_beside_every_later_kind_and_tombstone(here, cloud, tmp_path):
    later = [*(kind for kind in KINDS if kind not in FIRST_KINDS), "goal"]
    here.take(
        [
            {"id": f"{kind}-{state}", "text": kind, "kind": kind, "state": state}
            | {"created_at": "2026-03-15", "paths": ["src/a.py"]}
            for kind in ("fact", *later)
            for state in ("active", "purged")
        ]
    )
    before = here.export()
    old = {"MEMNEST_HOME": str(tmp_path / "old")}
    run("sync", cloud)
    assert "Synced with 1 other machine" in run_release("sync", cloud, env=old).stdout
    theirs = [json.loads(line) for line in run_release("export", env=old).stdout.splitlines()]
    assert [(r["text"], r.get("paths")) for r in theirs if r["text"]] == [("fact", None)]
    assert "Synced with 1 other machine" in run("sync").stdout
    assert here.export() == before


def test_another_new_machine_gets_every_kind(new, old, machine, cloud):
    other = machine()
    other.use_sync_folder(cloud)
    new.take([{"text": kind, "kind": kind, "commits": ["1a2b3c4"]} for kind in KINDS])
    settle(cloud, new, old, other)
    assert other.export() == new.export()
    assert other.sync_status()["other_machines"] == 2


ACTS = {
    "edit": (lambda m, i: m.update(i, text="The port is 9090"), {"text": "The port is 9090"}),
    "pin": (lambda m, i: m.update(i, pinned=True), {"pinned": True}),
    "tag": (lambda m, i: m.update(i, tags=["api"]), {"tags": ["api"]}),
    "forget": (lambda m, i: m.forget(i), {"state": "trashed"}),
    "correct": (lambda m, i: m.remember("It is 81", supersedes=i), {"state": "superseded"}),
}


@pytest.mark.parametrize(
    ("first", "second", "order"),
    [
        *((f"new {act}", "old pin", "new old") for act in ("edit", "forget", "correct", "tag")),
        *((f"new {act}", "old tag", "old new") for act in ("edit", "forget")),
        *((f"old {act}", "new pin", "old new") for act in ("edit", "forget", "tag")),
        ("old edit", "new pin", "new old"),
        ("new edit", "old forget", "new old"),
    ],
)
def test_edits_on_both_sides_are_both_kept(new, old, cloud, first, second, order):
    machines = {"new": new, "old": old}
    record_id = new.remember("The port is 8080", paths=["api.py"]).record.id
    settle(cloud, new, old)
    expected = {}
    for name, act in (first.split(), second.split()):
        ACTS[act][0](machines[name], record_id)
        expected |= ACTS[act][1]
    settle(cloud, *map(machines.get, order.split()))
    assert shared(old.record(record_id)) == shared(new.record(record_id))
    expected["paths"] = ["api.py"]
    assert {name: new.record(record_id).get(name) for name in expected} == expected


def test_it_can_undo_what_this_release_did(new, old, cloud):
    record_id = new.remember("The port is 8080").record.id
    new.update(record_id, text="The port is 9090", pinned=True)
    new.forget(record_id)
    settle(cloud, new, old)
    old.update(record_id, restore=True, pinned=False, tags=["api"])
    old.update(record_id, text="The port is 8080")
    wanted = shared(old.record(record_id))
    settle(cloud, old, new)
    assert shared(new.record(record_id)) == shared(old.record(record_id)) == wanted


def test_a_memory_that_becomes_a_todo_is_still_edited_and_purged_there(new, old, cloud):
    record_id = new.remember("Call zyxquokka").record.id
    settle(cloud, new, old)
    new.update(record_id, kind="todo", done=True)
    old.update(record_id, tags=["phone"])
    settle(cloud, new, old)
    new.update(record_id, text="Call zyxquokka twice")
    settle(cloud, new, old)
    ours = new.record(record_id)
    assert (ours["kind"], ours["done"], ours["tags"]) == ("todo", True, ["phone"])
    assert shared(old.record(record_id)) == shared(ours) | {"kind": "fact"}
    new.erase(record_id)
    settle(cloud, old, new)
    assert files_holding(cloud, "zyxquokka") == []


def test_a_todo_that_becomes_a_fact_reaches_it(new, old, cloud):
    record_id = new.remember("Call the bank", kind="todo").record.id
    settle(cloud, new, old)
    assert old.records() == []
    new.update(record_id, kind="decision")
    settle(cloud, new, old)
    assert shared(old.record(record_id)) == shared(new.record(record_id))


def test_its_wider_masks_start_no_endless_exchange(new, old, cloud):
    record_id = new.remember('Count with token: "cl100k_base"').record.id
    new.update(record_id, text='Always count with token: "cl100k_base"')
    settle(cloud, new, old)
    old.update(record_id, pinned=True)
    settle(cloud, new, old)
    assert new.record(record_id)["pinned"]


def test_after_its_upgrade_a_machine_keeps_its_file_and_gets_what_it_had_dropped(
    new, old, machine, cloud
):
    new.remember("The port is 8080", paths=["api.py"])
    new.remember("Call the bank", kind="todo")
    settle(cloud, new, old)
    old.close()
    upgraded = machine(old.settings.home)
    settle(cloud, upgraded, new)
    assert upgraded.export() == new.export()
    assert len(list(cloud.glob("memnest-*"))) == 2


@pytest.mark.parametrize("seed", range(3))
def test_three_machines_that_act_at_random_agree_and_fall_quiet(new, old, machine, cloud, seed):
    rng, other, texts = random.Random(seed), machine(), set()
    other.use_sync_folder(cloud)
    machines = [new, old, other]
    ids = [m.remember(f"fact {n}", scope="user").record.id for n, m in enumerate(machines)]
    settle(cloud, *machines)
    for step in range(40):
        one, target, text = rng.choice(machines), rng.choice(ids), f"text {step}"
        with suppress(InputError, module("errors").InputError):
            match rng.randrange(8):
                case 0:
                    texts.add(one.update(target, text=text).record.text)
                case 1:
                    one.update(target, **rng.choice([{"tags": [text]}, {"pinned": step % 2 == 0}]))
                case 2:
                    one.forget(target)
                case 3:
                    one.update(target, restore=True)
                case 4:
                    texts.add(one.remember(text, supersedes=target).record.text)
                case _:
                    one.sync()
    settle(cloud, *rng.sample(machines, 3))
    assert other.export() == new.export()
    assert list(map(shared, old.records())) == list(map(shared, new.records()))
    assert texts <= {t["text"] for r in old.records() for t in (r, *r.get("history", ()))}


@pytest.mark.parametrize("seed", range(5))
def test_versions_converge_whichever_release_merges_them(seed):
    """The same without stores, which allows many more cases, and edits in the same millisecond."""
    old_native, old_merge = module("transfer.native"), module("transfer.merging").merge
    rng = random.Random(seed)

    def as_old(record):
        return old_native.load(json.loads(native.dump(first_release.readable(record), ())))[0]

    def as_new(record):
        return native.load(json.loads(old_native.dump(record, ())))[0]

    def receive(taker, giver):
        ours, theirs = machines[taker], machines[giver]
        machines[taker] = (
            as_new(old_merge(as_old(ours), as_old(theirs))) if taker < olds else merge(ours, theirs)
        )

    for _ in range(20):
        start = Record(id="x", text="a", created_at=times.EPOCH, updated_at=times.EPOCH)
        machines, olds, had = [start] * 4, rng.randint(1, 2), {"a"}
        for _ in range(rng.randrange(16)):
            one, other = rng.sample(range(4), 2)
            at = machines[one].updated_at + rng.randint(1, 4) * times.MILLISECOND
            change = rng.choice(EDITS) if machines[one].state == "active" else {"state": "active"}
            if rng.random() < 0.4:
                receive(one, other)
            elif one >= olds:
                machines[one] = edited(machines[one], at, **change)
            elif change.keys().isdisjoint({"kind", "paths"}):
                machines[one] = replace(edited(machines[one], at, **change), changed=())
            had.add(machines[one].text)
        pairs = [(taker, giver) for taker in range(4) for giver in range(4) if taker != giver]
        for _ in range(8):
            before = list(machines)
            for pair in rng.sample(pairs, len(pairs)):
                receive(*pair)
            if machines == before:
                break
        assert machines == before
        assert machines[2] == machines[3]
        assert len({replace(as_old(record), history=()) for record in machines}) == 1
        assert had == {machines[3].text, *(old.text for old in machines[3].history)}
