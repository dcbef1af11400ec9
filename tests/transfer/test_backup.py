import subprocess
import sys
import threading
from datetime import timedelta

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.system import times
from memnest_mcp.system.files import replacing
from tests.support import agent, files_holding, put, run


def test_a_backup_is_consistent_while_another_connection_writes(here, machine, tmp_path):
    stop, started = threading.Event(), threading.Event()

    def correct_again_and_again():
        last = None
        while not stop.is_set():
            last = here.remember(f"It follows {last}", supersedes=last).record.id
            started.set()
        here.close()

    writer = threading.Thread(target=correct_again_and_again)
    writer.start()
    try:
        assert started.wait(30)
        out = run("backup", tmp_path / "copy.db").stdout
    finally:
        stop.set()
        writer.join()
    assert "vault.key" in out
    other = machine()
    other.services.backups.restore(tmp_path / "copy.db")
    assert len(other.texts()) == 1
    assert other.texts("superseded")


@pytest.mark.anyio
async def test_a_running_server_follows_a_restore(here, project, machine, tmp_path):
    async with agent(project) as server:

        async def found(query):
            reply = await server.call("memory_search", query=query, min_confidence=0)
            return {hit["text"] for hit in reply["results"]}

        await server.call("memory_remember", text="Deploys need a review")
        await server.call("secret_set", key="DB", value="blue-fish-7")
        backup = here.services.backups.create(tmp_path)
        await server.call("memory_remember", text="Deploys run on Friday")
        assert len(await found("deploys")) == 2
        run("backup", "--restore", backup)
        await server.call("memory_remember", text="Deploys are announced")
        assert await found("deploys") == {"Deploys need a review", "Deploys are announced"}
        assert (await server.call("secret_get", key="DB"))["value"] == "blue-fish-7"
    (previous,) = (here.settings.home / "backups").iterdir()
    other = machine()
    other.services.backups.restore(previous)
    assert "Deploys run on Friday" in other.texts()


def test_what_was_purged_stays_purged_and_the_rest_can_be_undone(here, tmp_path):
    record = here.remember("The zyxquokka client pays late").record
    backup = here.services.backups.create(tmp_path)
    here.purge(here.plan_purge([record.id]))
    out = run("backup", "--restore", backup).stdout
    assert "Left out 1 record" in out
    assert "before-restore" in out
    assert files_holding(here.settings.home, "zyxquokka") == []


def test_a_forgotten_fact_stays_withheld_if_its_memory_was_purged_since(here, tmp_path):
    earlier = times.now() - timedelta(hours=1)
    turn = put(here, "Reboot marmot73 first", kind="turn", created_at=earlier)
    memory = here.forget(here.remember("The cache is marmot73.", scope="user").record.id)
    backup = here.back_up(tmp_path)
    here.erase(memory.id)
    here.restore_backup(backup)
    assert here.get(turn.id).record.text == "Reboot [withheld] first"


def test_a_secret_that_was_masked_stays_masked_and_the_restore_can_be_undone(here, tmp_path):
    secret = "zyxquokka-7"
    record = here.remember(f"Use {secret} on staging").record
    backup = here.services.backups.create(tmp_path)
    here.services.vault.set("STAGING", secret)
    run("purge", "--secret", "STAGING", "--yes")
    here.update(record.id, text="Ask for the staging login")
    assert "before-restore" in run("backup", "--restore", backup).stdout
    here.remember(f"Use {secret} in tests")
    assert here.texts() == ["Use [REDACTED] on staging", "Use [REDACTED] in tests"]
    assert here.services.vault.all() == []
    assert files_holding(here.settings.home, "zyxquokka") == []


def test_another_machines_backup_opens_with_its_own_key(here, machine, tmp_path):
    other = machine()
    other.services.vault.set("DB", "blue-fish-7")
    here.services.vault.set("DB", "red-fish-8")
    backup = other.services.backups.create(tmp_path)
    assert "Secrets cannot be opened" in run("backup", "--restore", backup).stderr
    here.services.vault.key_file.write_bytes(other.services.vault.key_file.read_bytes())
    assert here.services.vault.values() == ["blue-fish-7"]


def test_backup_says_when_the_key_to_its_secrets_is_lost(here):
    here.services.vault.set("DB", "blue-fish-7")
    here.services.vault.key_file.unlink()
    done = run("backup")
    assert "put the original file back" in done.stderr
    assert "no vault key yet" not in done.stdout


def test_a_path_that_ends_in_a_slash_is_a_folder(here, tmp_path):
    run("backup", f"{tmp_path}/copies/")
    assert [path.suffix for path in (tmp_path / "copies").iterdir()] == [".db"]


def test_a_damaged_store_is_set_aside_and_restored(here, tmp_path):
    here.remember("Deploys need a review")
    backup = here.services.backups.create(tmp_path)
    here.close()
    here.services.store.db.path.write_bytes(b"not a database" * 500)
    assert "restart" in run("backup", "--restore", backup).stderr
    assert "Deploys need a review" in run("export").stdout
    assert len(files_holding(here.settings.home / "backups", "not a database")) == 1


@pytest.mark.parametrize("damage", ["garbled", "cut short", "deleted"])
def test_a_restore_over_a_lost_store_brings_back_nothing_that_was_erased(here, tmp_path, damage):
    here.take([{"text": "The zyxquokka client pays late", "project": "zyxquokka-site"}])
    here.remember("Use zyxwombat-7 on staging")
    backup, path = here.back_up(tmp_path), here.services.store.db.path
    here.purge(here.plan_purge(project="zyxquokka-site"))
    here.set_secret("STAGING", "zyxwombat-7")
    here.mask_secret("STAGING")
    here.close()
    if damage == "deleted":
        path.unlink()
    else:
        path.write_bytes(path.read_bytes()[:9000] if damage == "cut short" else b"garbage" * 900)
    assert here.restore_backup(backup).still_purged == 1
    assert here.texts() == ["Use [REDACTED] on staging"]
    assert files_holding(here.settings.home, "zyx") == []


@pytest.mark.parametrize("next_run", ["restore", "server"])
def test_what_killed_runs_left_goes_and_what_is_being_written_stays(here, tmp_path, next_run):
    home = here.settings.home
    backup = here.back_up(tmp_path)
    kill = (
        "import os, pathlib, sys; from memnest_mcp.system.files import replacing\n"
        "with replacing(pathlib.Path(sys.argv[1])): os._exit(1)"
    )
    for target in (home / "sync.json", tmp_path / "memnest-20260315.db"):
        subprocess.run([sys.executable, "-c", kill, target])
    (home / "backups" / ".restoring-killed").mkdir(parents=True)
    (mine := home / ".notes.draft.tmp").touch()
    assert len([*home.glob(".sync*"), *tmp_path.glob(".*")]) == 2
    with replacing(home / "written.txt"):
        here.restore_backup(backup) if next_run == "restore" else here.chores()["erasing"]()
    here.back_up(tmp_path)
    assert [*home.rglob(".*"), *tmp_path.glob(".*")] == [mine]


def test_a_bad_backup_or_target_changes_nothing(here, tmp_path):
    here.remember("Deploys need a review")
    backups, before = here.services.backups, here.export()
    good = backups.create(tmp_path)
    (tmp_path / "cut.db").write_bytes(good.read_bytes()[:20_000])
    (tmp_path / "all.jsonl").write_bytes(before)
    for name, cause in (("cut.db", "damaged"), ("all.jsonl", "use `import`"), ("no.db", "No such")):
        with pytest.raises(InputError, match=cause):
            backups.restore(tmp_path / name)
    with pytest.raises(InputError, match="exists"):
        backups.create(good)
    assert here.export() == before
