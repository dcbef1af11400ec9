"""What was made from a record goes with it, however its removal reaches the store."""

from datetime import timedelta

import pytest

from memnest_mcp.system import times
from memnest_mcp.transfer.sync import keys
from memnest_mcp.tree.nodes import Caller
from tests.capture.scripts import Claude
from tests.learning.conftest import ref, teach, token
from tests.support import files_holding, run

WORD = "zyxquokka"  # In the source, and in all that is made from it.


def lesson(nest):
    teach(nest, f"Lint with {WORD}.", WORD)


def summary(nest):
    nest.summarize("session:monday", f"We linted with {WORD}.", Caller())


def advice(nest):
    batch = nest.learn()
    nest.learn(token(batch), [f"Ask {WORD} first. {ref(batch, 'make')}"])


@pytest.fixture
def stores(machine, here, project, tmp_path, monkeypatch):
    """Two stores with the same three sessions. The second is also the commands'."""
    monkeypatch.setattr(keys, "MACHINE_COST", 2)
    there = machine()
    for day, name in enumerate(("monday", "tuesday", "friday")):
        script = Claude(project, name, at=times.now() - timedelta(days=9 - 3 * day))
        if name == "friday":
            script.user("Ship the invoices.")
        else:
            script.user(f"Always lint with {WORD} first." if name == "monday" else "Build it.")
            script.runs(f"make {WORD}", f"make: *** No rule to make target '{WORD}'.  Stop.", 2)
        there.capture([script.says("That is all.").write(tmp_path / f"{name}.jsonl")])
    here.take(there.export())
    return there, here


def purge(nest):
    for session in ("monday", "tuesday"):
        nest.purge(nest.plan_purge(session=session))


def forget(nest):
    for session in ("monday", "tuesday"):
        nest.forget_session(session)


def sync(cloud, *order):
    for nest in order:
        nest.use_sync_folder(cloud)
        nest.sync()
        assert nest.finish_erasure() == []


def carry(sender, receiver):
    receiver.take(sender.export())
    assert receiver.finish_erasure() == []


def is_shown(nest):
    found = [hit.record.text for hit in nest.search(WORD, min_confidence=0).hits]
    handbook = [article.text for article in nest.handbook()]
    texts = [*found, *handbook, nest.context(session="next"), *nest.texts()]
    return [text for text in texts if WORD in text]


def is_erased(nest):
    return not is_shown(nest) and files_holding(nest.settings.home, WORD) == []


@pytest.mark.parametrize("derive", [lesson, summary, advice])
@pytest.mark.parametrize("remove", [purge, forget])
@pytest.mark.parametrize("way", ["sync", "sync, ours first", "import"])
def test_a_removal_from_elsewhere_takes_what_only_this_store_made(
    stores, cloud, derive, remove, way
):
    there, here = stores
    derive(here)
    here.warm()
    assert is_shown(here)
    remove(there)
    if way == "import":
        carry(there, here)
    else:
        sync(cloud, *([here] if "first" in way else []), there, here, there)
    gone = is_erased if remove is purge else lambda nest: not is_shown(nest)
    assert gone(here) and gone(there)
    if remove is purge and way != "import":
        assert WORD.encode() not in here.synced()


@pytest.mark.parametrize("derive", [lesson, summary, advice])
def test_what_was_made_from_a_purged_record_is_not_imported(stores, derive):
    there, here = stores
    derive(there)
    there.summarize("session:friday", "The invoices went out.", Caller())
    purge(here)
    carry(there, here)
    assert is_erased(here) and "The invoices went out." in here.texts()


@pytest.mark.parametrize("remove", [purge, forget])
def test_a_summary_that_has_just_arrived_goes_with_its_source(stores, remove):
    there, here = stores
    summary(there)
    carry(there, here)
    remove(here)
    assert is_erased(here) if remove is purge else not is_shown(here)


@pytest.mark.parametrize("remove", [purge, forget])
def test_a_summary_of_a_lesson_goes_with_the_lessons_source(stores, remove):
    _, here = stores
    lesson(here)
    here.summarize("today", f"We now lint with {WORD}.", Caller())
    remove(here)
    assert is_erased(here) if remove is purge else not is_shown(here)


@pytest.mark.parametrize("derive", [lesson, summary, advice])
def test_a_backup_brings_back_nothing_that_was_made_from_a_purged_record(stores, tmp_path, derive):
    _, here = stores
    earlier = here.back_up(tmp_path / "earlier.db")
    derive(here)
    later = here.back_up(tmp_path / "later.db")
    here.restore_backup(earlier)
    purge(here)
    assert "The store as it was is in" in run("backup", "--restore", later).stdout
    assert is_erased(here)


def test_a_lesson_returns_when_its_source_is_restored_elsewhere(stores, cloud):
    there, here = stores
    lesson(here)
    sync(cloud, here, there)
    forget(here)
    sync(cloud, here, there)
    there.restore_session("monday")
    sync(cloud, there, here)
    assert f"Lint with {WORD}." in here.texts()


@pytest.mark.parametrize("guard", ["", "git commit -n"])
def test_a_lesson_leaves_with_the_trash_of_another_machine_unless_it_guards(
    stores, monkeypatch, guard
):
    there, here = stores
    lesson(here)
    (made,) = (record["id"] for record in here.records() if record.get("sources"))
    here.update(made, guard=guard)
    later = times.now() + timedelta(days=31)
    for nest in (there, here)[: 1 + bool(guard)]:
        forget(nest)
        with monkeypatch.context() as patch:
            patch.setattr(times, "now", lambda: later)
            nest.services.eraser.empty_old_trash()
    carry(there, here)
    assert here.record(made)["state"] == ("active" if guard else "purged")
