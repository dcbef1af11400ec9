"""Two machines act before either has heard from the other."""

from datetime import timedelta
from itertools import permutations

import pytest

from memnest_mcp.store import erasure_log
from memnest_mcp.system import times
from memnest_mcp.transfer.sync import keys
from tests.support import files_holding

OLD, NEW, THIRD = (f"The zyxquokka queue has {count} workers" for count in (4, 8, 16))


@pytest.fixture(params=["first", "second"])
def pair(machine, cloud, monkeypatch, request):
    """Each test runs with either machine syncing first."""
    monkeypatch.setattr(keys, "MACHINE_COST", 2)
    a, b = machine(), machine()
    order = (a, b) if request.param == "first" else (b, a)
    for nest in order:
        nest.use_sync_folder(cloud)

    def sync():
        for nest in order * 2:
            nest.sync()
        assert a.export() == b.export()
        return sorted(a.texts())

    return a, b, sync


@pytest.fixture
def shared(pair):
    """The id of a memory that both machines have."""
    a, _, sync = pair
    record = a.remember(OLD).record
    sync()
    return record.id


def remove(nest, record_id, how):
    {
        "forget": lambda: nest.forget(record_id),
        "edit": lambda: nest.update(record_id, text=NEW),
        "correct": lambda: nest.remember(NEW, supersedes=record_id),
        "purge": lambda: nest.erase(record_id),
    }[how]()


def empty_trash(nest, records=1):
    with pytest.MonkeyPatch.context() as patch:
        later = times.now() + timedelta(days=31)
        patch.setattr(times, "now", lambda: later)
        nest.services.eraser.empty_old_trash()
    assert (nest.finish_erasure(), nest.texts("purged")) == ([], [""] * records)


def test_saving_again_outlives_a_forget_but_not_the_next_one(pair, shared):
    a, b, sync = pair
    b.remember(OLD)
    a.forget(shared)
    assert sync() == [OLD]
    a.forget(shared)
    assert sync() == []


def test_an_edit_outlives_a_forget(pair, shared):
    a, b, sync = pair
    b.update(shared, text=NEW)
    a.forget(shared)
    assert sync() == [NEW]


def test_two_edits_both_stay_as_a_conflict(pair, shared):
    a, b, sync = pair
    a.update(shared, text=NEW)
    b.update(shared, text=THIRD)
    assert sync() == [THIRD, NEW]
    ((one, other),) = a.sync_status()["conflicts"]
    assert [a.conflicts(a.get(shown).record) for shown in (one, other)] == [[other], [one]]
    a.forget(one)
    assert len(sync()) == 1 and b.sync_status()["conflicts"] == []


def test_crossed_merges_leave_both_wordings(pair, shared):
    a, b, sync = pair
    other = a.remember(NEW).record.id
    sync()
    a.remember(NEW, supersedes=shared)
    b.remember(OLD, supersedes=other)
    assert sync() == [OLD, NEW]
    assert a.sync_status()["conflicts"] == [sorted([shared, other])]


def test_a_late_import_undoes_no_correction(pair):
    a, b, sync = pair
    rules = f"- {OLD}\n- Deploys are on Friday\n"
    a.take(rules, "rules.md", scope="user")
    ids = {record["text"]: record["id"] for record in a.records()}
    a.update(ids[OLD], text=NEW)
    a.forget(ids["Deploys are on Friday"])
    b.take(rules, "rules.md", scope="user")
    assert sync() == [NEW]


def test_the_same_text_becomes_one_memory_with_both_labels(pair):
    a, b, sync = pair
    first = a.remember(OLD, tags=["queue"]).record.id
    b.remember(OLD, pinned=True)
    assert sync() == [OLD]
    (kept,) = (record for record in a.records() if record["state"] == "active")
    assert (kept["tags"], kept["pinned"]) == (["queue"], True)
    assert {record.id for record in a.plan_purge([kept["id"]]).records} > {first}
    a.remember(NEW, supersedes=kept["id"])
    assert sync() == [NEW]


@pytest.mark.parametrize("removed", [(0,), (1,), (0, 1)])
@pytest.mark.parametrize("how", ["forget", "edit", "correct"])
def test_a_removal_follows_a_text_that_a_third_machine_has_folded(pair, machine, how, removed):
    *savers, sync = pair
    ids = [nest.remember(OLD).record.id for nest in savers]
    third = machine()
    third.use_sync_folder(savers[0].services.sync.folder)
    for nest in savers:
        nest.services.sync.publish()
    third.sync()
    for nest, record_id in ((savers[n], ids[n]) for n in removed):
        remove(nest, record_id, how)
    assert sync() == [OLD] * (len(removed) < 2) + [NEW] * (how != "forget")


@pytest.mark.parametrize("order", list(permutations(range(3), 2)))
def test_a_removal_follows_a_text_that_a_third_machine_has_made_a_conflict(
    pair, shared, machine, clock, order
):
    a, b, sync = pair
    a.update(shared, text=NEW)
    b.update(shared, text=THIRD)
    third = machine()
    third.take(a.export() + b.export())
    assert len(third.texts()) == 2
    exports = [nest.export() for nest in (a, b, third)]
    for nest in (a, b):
        nest.forget(shared)
        for number in order:
            nest.take(exports[number])
    assert sync() == []


@pytest.mark.parametrize("how", ["forget", "edit", "correct", "purge"])
@pytest.mark.parametrize("whose", [0, 1])
def test_either_id_of_a_folded_memory_serves_to_remove_it(pair, how, whose):
    *savers, sync = pair
    ids = [nest.remember(OLD).record.id for nest in savers]
    sync()
    remove(savers[whose], ids[whose], how)
    assert sync() == [NEW] * (how in ("edit", "correct"))
    assert (OLD.encode() in savers[0].synced()) == (how != "purge")


@pytest.mark.parametrize("how", ["trash", "purge after an edit"])
def test_a_folded_copy_is_erased_with_the_memory(pair, how):
    a, b, sync = pair
    a.remember(OLD)
    b.remember(OLD)
    sync()
    (kept,) = (record["id"] for record in a.records() if record["state"] == "active")
    if how == "trash":
        a.forget(kept)
        empty_trash(a, records=2)
    else:
        a.erase(a.update(kept, text=NEW).record.id)
    assert sync() == [] and b"zyxquokka" not in a.synced()


def test_a_pin_passes_to_the_correction_and_can_be_taken_off_it(pair, shared):
    a, b, sync = pair
    b.update(shared, pinned=True)
    correction = a.remember(NEW, supersedes=shared).record.id
    assert sync() == [NEW] and a.record(correction)["pinned"]
    a.update(correction, pinned=False)
    assert sync() == [NEW] and "pinned" not in b.record(correction)


@pytest.mark.parametrize("restored", [True, False])
def test_emptying_the_trash_yields_only_to_a_restore(pair, shared, restored):
    a, b, sync = pair
    a.forget(shared)
    sync()
    if restored:
        b.update(shared, restore=True)
    empty_trash(a)
    assert sync() == [OLD] * restored
    assert (OLD.encode() in a.synced()) == restored


def test_emptying_the_trash_is_no_purge(pair, shared, tmp_path):
    a, b, sync = pair
    backup = a.back_up(tmp_path / "before.db")
    a.forget(shared)
    b.forget(shared)
    b.remember(OLD)
    empty_trash(a)
    assert erasure_log.read(a.settings.home) == ({}, [], [])
    assert sync() == [OLD]
    assert a.restore_backup(backup).still_purged == 0


def test_what_is_said_meanwhile_in_a_forgotten_session_goes_to_the_trash(pair):
    a, b, sync = pair
    turn = {"session": "monday", "speaker": "user"}
    b.take([turn | {"text": OLD}])
    sync()
    a.forget_session("monday")
    b.take([turn | {"text": NEW}])
    assert sync() == []
    a.take([turn | {"text": THIRD}])
    assert sync() == []
    a.restore_session("monday")
    assert sync() == [THIRD, OLD, NEW]


def test_a_purge_beats_an_edit_and_a_restore(pair, shared):
    a, b, sync = pair
    b.forget(shared)
    b.update(shared, restore=True, text=NEW)
    a.erase(shared)
    assert sync() == []


def test_a_purge_reaches_the_same_text_under_another_id(pair):
    a, b, sync = pair
    b.remember(OLD, scope="user")
    a.erase(a.remember(OLD, scope="user").record.id)
    assert sync() == []
    assert b.finish_erasure() == [] and b"zyxquokka" not in b.synced()
    assert files_holding(a.settings.home, "zyx") == files_holding(b.settings.home, "zyx") == []


def test_a_purge_spares_another_memory_that_only_used_to_have_its_text(pair):
    a, b, sync = pair
    b.update(b.remember(OLD, scope="user").record.id, text=NEW)
    a.erase(a.remember(OLD, scope="user").record.id)
    assert sync() == [NEW]


def test_a_machine_that_never_had_a_purged_text_can_save_it_but_imports_no_copy(pair):
    a, b, sync = pair
    a.remember("The project stays")
    a.erase(a.remember(OLD).record.id)
    sync()
    assert b.take(f"- {OLD}", "notes.md").kept_out == 1
    b.remember(OLD)
    assert sync() == ["The project stays", OLD]


def test_purging_one_record_spares_the_memory_that_still_has_its_text(pair, shared, tmp_path):
    a, _, sync = pair
    a.remember(NEW)
    a.forget(shared)
    sync()
    backup = a.back_up(tmp_path)
    a.remember(OLD)
    a.purge(a.plan_purge(trash=True))
    assert sync() == [OLD, NEW]
    a.restore_backup(backup)
    assert sync() == [OLD, NEW]


@pytest.mark.parametrize("by_edit", [False, True])
def test_a_purged_text_can_be_saved_anew(pair, shared, by_edit):
    a, b, sync = pair
    a.remember("The project stays")
    a.erase(shared)
    sync()
    b.update(b.remember(NEW).record.id, text=OLD) if by_edit else b.remember(OLD)
    assert sync() == ["The project stays", OLD]
