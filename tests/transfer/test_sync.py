import shutil

import pytest

from memnest_mcp.errors import InputError
from tests.support import agent, eventually, files_holding, run


@pytest.fixture
def pair(here, machine, cloud):
    other = machine()
    for nest in (here, other):
        nest.services.sync.use(cloud)
    return here, other


def sync(*nests):
    for nest in nests:
        nest.services.sync.run()


def test_each_machine_has_one_file_and_a_quiet_sync_writes_nothing(pair, cloud):
    a, b = pair
    a.remember("From a")
    b.remember("From b", scope="user")
    sync(a, b, a, b)
    assert a.export() == b.export()
    assert a.texts() == ["From a", "From b"]
    written = {path: path.stat().st_mtime_ns for path in cloud.iterdir()}
    sync(a, b)
    assert len(written) == 2
    assert {path: path.stat().st_mtime_ns for path in cloud.iterdir()} == written


def test_a_half_copied_file_is_reported_and_read_once_it_is_whole(pair, cloud):
    a, b = pair
    b.remember("From b")
    sync(b)
    (file,) = cloud.iterdir()
    whole = file.read_bytes()
    file.write_bytes(whole[:-20])
    assert f"{file}, line 1" in run("sync", status=1).stderr
    assert len(a.services.sync.status()["problems"]) == 1
    file.write_bytes(whole)
    sync(a)
    assert (a.texts(), a.services.sync.status()["problems"]) == (["From b"], [])


def test_a_folder_out_of_reach_is_reported_and_not_recreated(pair, cloud):
    a, _ = pair
    sync(a)
    shutil.rmtree(cloud)
    with pytest.raises(InputError, match="in reach"):
        sync(a)
    assert not cloud.exists()
    assert a.services.sync.status()["problems"]
    cloud.mkdir()
    sync(a)
    assert a.services.sync.status()["problems"] == []


def test_a_home_that_was_copied_to_a_new_machine_gets_a_file_of_its_own(
    pair, machine, cloud, tmp_path
):
    a, _ = pair
    sync(a)
    a.close()
    copy = machine(shutil.copytree(a.settings.home, tmp_path / "copy"))
    sync(copy)
    assert len(list(cloud.iterdir())) == 2


@pytest.mark.anyio
async def test_a_running_server_syncs_and_its_status_shows_a_conflict(pair, project, cloud):
    a, b = pair
    old = a.remember("The port is 80").record.id
    sync(a, b)
    rivals = [n.remember(f"It is 8{i}", supersedes=old).record.id for i, n in enumerate(pair)]
    sync(b)
    async with agent(project) as server:
        eventually(lambda: sum(b"It is 80" in f.read_bytes() for f in cloud.glob("*.jsonl")))
        status = (await server.call("memory_status"))["sync"]
    assert status["conflicts"] == [sorted(rivals)]
    assert status["last_sync"]


@pytest.mark.parametrize("left", [None, b"{cut"])
def test_a_machine_that_lost_its_sync_state_keeps_its_file(pair, cloud, left):
    a, _ = pair
    record = a.remember("The zyxquokka client pays late").record
    sync(a)
    before, state = list(cloud.iterdir()), a.settings.home / "sync.json"
    state.write_bytes(left) if left else state.unlink()
    assert a.erase(record.id) == []
    sync(a)
    assert list(cloud.iterdir()) == before
    assert files_holding(cloud, "zyxquokka") == []


@pytest.mark.parametrize("stale_file_changes", [False, True])
def test_a_purged_projects_name_leaves_every_machine(pair, cloud, stale_file_changes):
    a, b = pair
    a.take([{"text": "It pays late", "project": "zyxquokka"}, {"text": "Kept", "project": "blog"}])
    sync(a, b)
    a.purge(a.plan_purge(project="zyxquokka"))
    if stale_file_changes:
        for file in cloud.iterdir():
            file.touch()
        sync(a)
    sync(b, a)
    assert b.finish_erasure() == []
    for folder in (a.settings.home, b.settings.home, cloud):
        assert files_holding(folder, "zyxquokka") == []
    assert [project["name"] for project in b.projects()] == ["blog"]


def test_sync_says_how_to_start_and_can_be_stopped(here, cloud, user_home):
    assert "sync DIR" in run("sync", status=1).stderr
    assert "the store itself" in run("sync", user_home, status=1).stderr
    run("sync", cloud)
    run("sync", "--off")
    assert here.services.sync.status() is None


def test_masking_a_secret_does_not_undo_what_another_machine_did(machine):
    one, other = machine(), machine()
    one.take([{"id": "m", "text": "Use zyxquokka-7 on staging", "created_at": "2026-03-15"}])
    other.take(one.export())
    other.services.memories.forget("m")
    one.services.vault.set("STAGING", "zyxquokka-7")
    one.services.eraser.mask("STAGING")
    for giver, taker in ((one, other), (other, one), (one, other)):
        taker.take(giver.export())
    assert one.export() == other.export()
    assert other.texts("trashed") == ["Use [REDACTED] on staging"]
    assert b"zyxquokka" not in other.export()
