import random
import shutil
from dataclasses import replace
from functools import reduce
from itertools import permutations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnest_mcp.errors import InputError
from memnest_mcp.records import STATES, Record, Revision
from memnest_mcp.system import times
from memnest_mcp.transfer import owners
from memnest_mcp.transfer.merging import merge
from tests.support import git, git_repository


@st.composite
def versions(draw):
    """Few texts and few instants, so that ties and shared history are common."""
    texts = draw(st.lists(st.sampled_from("abcd"), min_size=1, max_size=3, unique=True))
    *earlier, last = sorted(times.from_millis(draw(st.integers(0, 3))) for _ in texts)
    history = sorted(map(Revision, texts[:-1], earlier), key=lambda old: old[::-1])
    record = Record(id="x", text=texts[-1], created_at=times.EPOCH, updated_at=last)
    state = draw(st.sampled_from(STATES))
    if state == "purged":
        return record.tombstone(last)
    return replace(record, state=state, pinned=draw(st.booleans()), history=tuple(history))


@given(st.lists(versions(), min_size=2, max_size=4))
def test_merging_ignores_order_and_repeats_and_loses_no_text(records):
    (result,) = {reduce(merge, order) for order in permutations(records)}
    assert reduce(merge, records, result) == result

    def texts(record):
        return {record.text, *(old.text for old in record.history)}

    purged = any(record.state == "purged" for record in records)
    assert texts(result) == ({""} if purged else set().union(*map(texts, records)))


def act(nest, rng, folders):
    """One thing that a person or an agent might do."""
    records = [record for record in nest.records() if record["state"] != "purged"]
    target = rng.choice(records)["id"] if records else "none"
    text, folder = f"fact {rng.randrange(10**6)}", str(rng.choice(folders))
    rng.choice(
        [
            lambda: nest.remember(text, project=folder),
            lambda: nest.remember(text, scope="user"),
            lambda: nest.remember(text, supersedes=target),
            lambda: nest.update(target, text=text),
            lambda: nest.update(target, pinned=True, tags=[text]),
            lambda: nest.update(target, project=folder),
            lambda: nest.services.memories.forget(target),
            lambda: nest.update(target, restore=True),
            lambda: nest.take([{"id": target, "state": "purged"}]),
        ]
    )()


@pytest.mark.parametrize("seed", range(8))
def test_machines_that_exchange_exports_in_any_order_end_up_the_same(machine, user_home, seed):
    rng, machines, exports = random.Random(seed), [machine(), machine(), machine()], []
    origins = [git_repository(user_home / n, f"https://example.com/{n}") for n in ("api", "web")]
    clones = {
        nest: [shutil.copytree(origin, user_home / str(n) / origin.name) for origin in origins]
        for n, nest in enumerate(machines)
    }
    for _ in range(70):
        nest = rng.choice(machines)
        if exports and rng.random() < 0.3:
            nest.take(rng.choice(exports[-6:]))
        else:
            try:
                act(nest, rng, clones[nest])
            except InputError:  # Such as editing what is in the trash.
                continue
        exports.append(nest.export())

    def exchange_all():
        last = [nest.export() for nest in machines]
        for nest in machines:
            for export in rng.sample(last, 3) + rng.sample(exports, 2):
                nest.take(export)

    exchange_all()
    a, b, c = ([record | {"aliases": None} for record in nest.records()] for nest in machines)
    assert a == b == c
    exchange_all()  # A project's aliases only travel with a record, which it may just have got.
    assert len({nest.export() for nest in machines}) == 1
    empty = machine()
    empty.take(machines[0].export())
    assert empty.export() == machines[0].export()


def exchange(first, second):
    ours, theirs = first.export(), second.export()
    first.take(theirs)
    second.take(ours)


def test_two_corrections_of_one_memory_both_stay_as_a_conflict(machine):
    a, b = machine(), machine()
    old = a.remember("The port is 80").record.id
    exchange(a, b)
    rivals = [
        nest.remember(f"It is 8{n}", supersedes=old).record.id for n, nest in enumerate((a, b))
    ]
    exchange(a, b)
    assert (
        a.services.store.records.conflicts()
        == b.services.store.records.conflicts()
        == [sorted(rivals)]
    )
    a.services.memories.forget(rivals[0])
    exchange(a, b)
    assert (b.services.store.records.conflicts(), b.texts()) == ([], ["It is 81"])


def test_a_tombstone_beats_a_later_edit_and_an_old_export(machine):
    a, b = machine(), machine()
    record = a.remember("The port is 80").record
    before = a.export()
    b.take(before)
    a.purge(a.plan_purge([record.id]))
    b.update(record.id, text="The port is 81")
    exchange(a, b)
    assert b.take(before).kept_out == 1
    assert b"port" not in a.export() + b.export()


def test_a_local_edit_beats_a_record_from_a_clock_that_runs_ahead(machine):
    a = machine()
    future = [{"id": "x", "text": "Old", "created_at": "2999-01-01"}]
    a.take(future)
    a.update("x", text="New")
    a.take(future)
    assert a.texts() == ["New"]


def test_an_export_never_holds_a_secret_and_masking_travels(machine):
    a, b = machine(), machine()
    a.remember("Log in with blue-fish-7 on staging")
    exchange(a, b)
    a.services.vault.set("STAGING", "blue-fish-7")
    assert b"blue-fish-7" not in a.export()
    a.services.eraser.mask("STAGING")
    exchange(a, b)
    assert b"blue-fish-7" not in b.export()
    assert b.services.eraser.pending


def seen_from(nest, folder):
    return [record.text for record in nest.newest(project=str(folder)).records]


@pytest.mark.parametrize("origin", ["git@example.com:team/api.git", None])
def test_a_clone_at_another_path_finds_its_memories(machine, user_home, origin):
    a, b = machine(), machine()
    first = git_repository(user_home / "a" / "api", origin)
    a.remember("Uses gRPC", project=str(first))
    b.take(a.export())
    assert seen_from(b, shutil.copytree(first, user_home / "b" / "renamed")) == ["Uses gRPC"]
    assert seen_from(b, git_repository(user_home / "c" / "api")) == []


def test_forks_and_namesakes_stay_apart(machine, user_home):
    a, b = machine(), machine()
    first = git_repository(user_home / "a" / "api", "https://example.com/team/api")
    fork = shutil.copytree(first, user_home / "b" / "api")
    git(fork, "remote", "set-url", "origin", "https://example.com/other/api")
    plain = [user_home / side / "notes" for side in "ab"]
    for folder in (first, fork, *plain):
        folder.mkdir(exist_ok=True)
        a.remember(str(folder), project=str(folder))
    b.take(a.export())
    for folder in (first, fork, *plain):
        assert seen_from(b, folder) == [str(folder)]


def test_another_machines_path_does_not_capture_the_folder_here(machine, user_home, monkeypatch):
    a, b = machine(), machine()
    (folder := user_home / "workspace").mkdir()
    a.remember("Belongs to the other machine's workspace", project=str(folder))
    export = a.export()
    monkeypatch.setattr(owners, "machine_name", lambda: "another")
    b.take(export)
    assert seen_from(b, folder) == []
    assert b.export() == export


def test_merging_projects_travels_and_keeps_the_other_sides_deletions(machine):
    a, b = machine(), machine()
    a.take([{"id": name, "text": name, "project": name} for name in ("old", "new")])
    exchange(a, b)
    b.remember("only here", project="old")
    b.services.memories.forget("old")
    a.services.memories.merge_projects(
        *(a.services.projects.resolve(name).project for name in ("old", "new"))
    )
    exchange(a, b)
    for nest in (a, b):
        assert [project.name for project in nest.services.store.projects.all()] == ["new"]
        assert sorted(nest.texts()) == ["new", "only here"]
