from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import apsw
import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.memories import erasing
from memnest_mcp.system import times
from memnest_mcp.tree.nodes import Caller
from tests.capture.scripts import Claude
from tests.support import agent, eventually, files_holding, git_repository, put, run

WORD = "zyxquokka"  # Also its own stem, so that the indexes hold it as it is.


def ask(*arguments, answer="y", status=0):
    done = run("purge", *arguments, input=f"{answer}\n", status=status)
    return done.stdout + done.stderr


def term_dictionary(folder):
    """Lucene compresses its terms, and keeps those of deleted documents until it merges."""
    from jnius import autoclass

    directory = autoclass("org.apache.lucene.store.NIOFSDirectory")(
        autoclass("java.nio.file.Paths").get(str(folder))
    )
    found = set()
    with closing(autoclass("org.apache.lucene.index.DirectoryReader").open(directory)) as reader:
        for segment in (leaf.reader() for leaf in reader.leaves()):
            fields = segment.getFieldInfos()
            for number in range(fields.size()):
                if terms := segment.terms(fields.fieldInfo(number).name):
                    cursor = terms.iterator()
                    while (term := cursor.next()) is not None:
                        found.add(term.utf8ToString())
    return found


@pytest.mark.anyio
async def test_purged_text_is_in_no_byte_while_another_server_runs(here, project, tmp_path):
    home = here.settings.home
    doomed = here.remember(f"The {WORD} client pays late", tags=[WORD]).record
    here.update(doomed.id, text=f"The {WORD.upper()} client pays on time")
    put(here, f"Call {WORD} tomorrow", kind="turn", session="s", project=doomed.project)
    kept = here.remember("Invoices go out on Monday").record
    here.warm()
    run("sync", tmp_path / "cloud")
    here.services.store.db.copy_to(home / "backups" / "format-1-20260315-093000.db")
    here.services.store.db.copy_to(home / "backups" / ".restoring-killed" / "memory.db")
    (home / "backups" / ".format-2-killed.db.0a1b2c3d.tmp").write_text(WORD)
    (home / "view.html").write_text(WORD)
    (lucene,) = home.glob("index/lucene*")
    assert WORD in term_dictionary(lucene)
    (home / "index" / "lucene-8").mkdir()
    (home / "index" / "lucene-8" / "_0.cfs").write_text(WORD)
    async with agent(project) as other:
        assert (await other.call("memory_search", query=WORD))["results"]
        await other.call("memory_remember", text=f"{WORD} moved to Busan")
        assert "Purged 3 records" in run("purge", "--matching", WORD, "--yes").stdout
        assert files_holding(home, WORD) == files_holding(home, WORD.upper()) == []
        assert b"Invoices" in here.synced() and WORD.encode() not in here.synced().lower()
        eventually(lambda: list(lucene.glob("segments_*")))  # The other server rebuilds it.
        assert {WORD, "busan", "monday"} & term_dictionary(lucene) == {"monday"}
        assert WORD not in await other.text("memory_search", query=WORD, min_confidence=0)
        found = await other.call("memory_search", query="invoices", min_confidence=0)
        assert [hit["id"] for hit in found["results"]] == [kept.id]
    assert here.services.store.db.value("SELECT count(*) FROM embeddings") == 1


def test_no_copy_survives_in_space_that_another_program_freed(here):
    record = here.remember(f"The {WORD} client pays late").record
    with closing(apsw.Connection(str(here.services.store.db.path))) as shell:
        shell.execute(
            "PRAGMA secure_delete = off; CREATE TABLE t AS SELECT zeroblob(90000), text, "
            "zeroblob(90000) FROM records; DROP TABLE t"
        ).fetchall()
    assert here.purge(here.plan_purge([record.id])) == []
    assert files_holding(here.settings.home, WORD) == []


def test_a_summary_goes_with_the_records_that_it_was_written_from(here):
    here.take([{"id": "t", "text": f"Bill {WORD} today", "session": "s", "speaker": "user"}])
    here.summarize("session:s", f"We billed {WORD}.", Caller())
    assert "Purged 2 records" in ask("t")
    assert files_holding(here.settings.home, WORD) == []


def test_conditions_select_and_combine(here):
    here.take(
        [
            {"id": "a", "text": "Acme pays", "project": "shop"},
            {"id": "b", "text": "ACME asks", "project": "blog", "session": "s", "speaker": "user"},
            {"id": "c", "text": "한글", "project": "blog", "state": "trashed"},
        ]
    )
    blog = here.services.projects.resolve("blog").project

    def selected(*ids, **conditions):
        return "".join(sorted(r.id for r in here.services.eraser.plan(ids, **conditions).records))

    assert selected("a", "c") == "ac"
    assert selected(matching="acme") == "ab"
    assert selected(matching="\u1112\u1161\u11ab") == selected(trash=True) == "c"
    assert selected(project=blog) == "bc"
    assert selected(session="s") == selected(project=blog, matching="acme") == "b"
    assert selected(matching="%") == ""


@pytest.fixture
def worked(here, project, user_home, cloud):
    """A captured session with a failure and a commit, indexed, synced, and backed up."""
    script = Claude(project).user("Make payments retry.").edits(f"zyxfolder/{WORD}.py")
    script.runs("pytest -q", "E   ModuleNotFoundError: No module named 'Zyxwombat7'", 1)
    script.edits("zyxfolder/setup.py").runs("pytest -q", "3 passed")
    script.runs("git commit -am 'Retry'", "[main 9f8e7d6c5b] Retry").says("Done.")
    script.call("Bash", command="make zyxpending").user("Stop that.").says("Stopped.")
    here.capture([script.write(user_home / "s1.jsonl")])
    here.refresh_tree()
    here.use_sync_folder(cloud)
    here.sync()
    kinds = here.services.store.db.column("SELECT DISTINCT kind FROM lookups")
    assert {"path", "name", "commit", "error"} <= set(kinds)
    return here.back_up(user_home)


@pytest.mark.parametrize("where", [{"session": "s1"}, {"project": "shop"}, {"since": "2000-01-01"}])
def test_purged_work_leaves_no_path_hash_or_signature(here, machine, worked, cloud, where):
    other = machine()
    other.use_sync_folder(cloud)
    other.sync()
    assert other.export() == here.export()
    here.purge(here.plan_purge(**where))
    other.sync()
    other.finish_erasure()
    (cloud / "unsealed").write_bytes(other.synced())
    here.restore_backup(worked)
    for folder in (here.settings.home, other.settings.home, cloud):
        for text in ("zyx", "Zyx", "9f8e7d6", "modulenotfounderror"):
            assert files_holding(folder, text) == []


def test_a_backup_brings_back_work_with_its_lookups(here, machine, worked):
    other = machine()
    other.restore_backup(worked)
    assert other.export() == here.export()
    assert other.services.store.lookups.find("commit", ["9f8e7d6"])


@pytest.mark.parametrize("secret", ["Zyxwombat7", f"zyxfolder/{WORD}"])
def test_masking_reaches_work_its_paths_and_signatures(here, machine, worked, cloud, secret):
    other = machine()
    other.use_sync_folder(cloud)
    other.sync()
    assert here.set_secret("LEAKED", secret).leaks
    here.mask_secret("LEAKED")
    other.sync()
    other.finish_erasure()
    assert other.export() == here.export()
    (cloud / "unsealed").write_bytes(other.synced())
    for folder in (here.settings.home, other.settings.home, cloud):
        for text in {secret[-9:], secret[-9:].lower()}:
            assert files_holding(folder, text) == []


def test_purge_takes_whole_days(here):
    days = ("2026-03-14T23:59", "2026-03-15T00:00", "2026-03-16T23:59", "2026-03-17T00:00")
    here.take(
        [
            {"id": name, "text": name, "created_at": at}
            for name, at in zip("abcd", days, strict=True)
        ]
    )
    assert [record.id for record in here.plan_purge(until="2026-03-14").records] == ["a"]
    assert here.plan_purge(project="shop", since="2026-03-17").project is None
    for bad in ({"since": "soon"}, {"until": ""}, {"since": "2026-03-17", "until": "2026-03-14"}):
        with pytest.raises(InputError, match=r"not a date|swap"):
            here.plan_purge(**bad)
    assert "Purged 2 records" in ask("--since", "2026-03-15", "--until", "2026-03-16")
    assert here.texts() == ["a", "d"]


def test_purge_and_masking_reach_the_fields_of_a_later_release(here, machine):
    line = {"kind": "goal", "text": "Ship it", "created_at": "2026-03-15"}
    here.take([line | {"id": "a", "owner": {"name": WORD}}, line | {"id": "b", "via": ["zyx-7é"]}])
    other = machine()
    other.take(here.export())
    here.set_secret("STAGING", "zyx-7é")
    assert here.mask_secret("STAGING") == []
    other.take(here.export())
    assert other.services.eraser.pending
    assert here.purge(here.plan_purge(matching=WORD)) == []
    other.take(here.export())
    other.finish_erasure()
    for nest in (here, other):
        assert nest.record("b")["via"] == ["[REDACTED]"]
        assert files_holding(nest.settings.home, "zyx") == []


def test_purge_previews_and_waits_for_a_yes(here):
    here.take([{"text": "Acme pays late", "project": "acme-site"}])
    assert "Acme pays late" in ask("--project", "acme-site", answer="", status=1)
    assert "say what to purge" in ask(status=1)
    assert here.texts() == ["Acme pays late"]
    assert "Purged 1 record." in ask("--project", "acme-site")
    assert files_holding(here.settings.home, "cme") == []


def test_purge_names_the_replaced_memories_that_stay(here):
    old = here.remember("Acme pays late").record
    new = here.remember("Acme pays on time", supersedes=old.id).record
    assert f"unless you name it too: {old.id}" in ask(new.id)
    assert here.texts("superseded") == ["Acme pays late"]


def test_purge_names_copies_that_are_not_its_own_and_fails(here, machine, tmp_path):
    record = here.remember(f"The {WORD} client pays late").record
    other = machine()
    for nest in (here, other):
        nest.services.sync.use(tmp_path / "cloud")
        nest.services.sync.run()
    (stray := here.settings.home / "mine.jsonl").write_bytes(here.export())
    out = ask(record.id, status=1)
    (theirs,) = (str(file) for file in (tmp_path / "cloud").iterdir() if file.name in out)
    assert str(stray) in out
    assert f"{theirs} (another machine's file" in out
    assert str(stray) in ask("--matching", WORD, status=1)
    stray.unlink()
    run("sync", env={"MEMNEST_HOME": str(other.settings.home)})
    assert WORD.encode() not in here.synced()
    assert files_holding(other.settings.home, WORD) == []


def test_a_reader_that_holds_the_log_is_named_and_the_erasure_is_finished_later(here, monkeypatch):
    monkeypatch.setattr(erasing, "_LOG_WAIT", 0.1)
    record = here.remember(f"The {WORD} client").record
    with closing(apsw.Connection(str(here.services.store.db.path))) as reader:
        reader.execute("BEGIN; SELECT count(*) FROM records").fetchall()
        (left,) = here.purge(here.plan_purge([record.id]))
    assert "memory.db" in left
    assert "Finishing" in ask()
    assert files_holding(here.settings.home, WORD) == []
    assert not here.services.eraser.pending


def test_a_leaked_secret_is_counted_and_then_masked(here):
    secret = f"{WORD}/7é"
    edited = here.remember(f"Use {secret} on staging").record
    here.update(edited.id, text="Ask for the staging login")
    here.remember(f"It is in https://example.com/?x={WORD}%2F7%C3%A9")
    here.services.vault.set("STAGING", secret)
    here.services.vault.set("STAGING", "a-newer-value", overwrite=True)
    assert len(here.services.eraser.leaks("STAGING")) == 2
    out = ask("--secret", "STAGING")
    assert "Masked STAGING in 2 records" in out
    assert WORD not in out
    assert files_holding(here.settings.home, WORD) == []
    assert here.services.memories.get(edited.id).history[0].text == "Use [REDACTED] on staging"


@pytest.mark.anyio
async def test_a_running_server_purges_trash_after_thirty_days(here, project):
    backups = here.settings.home / "backups"
    edited = here.remember("The password is hunter2").record
    here.services.store.db.copy_to(backups / "format-1-earlier.db")
    here.update(edited.id, text="The staging password is hunter2")
    for text, days in ((WORD, 31), ("recent", 29)):
        put(here, text, state="trashed", created_at=times.now() - timedelta(days=days))
    here.services.store.db.copy_to(backups / "format-2-later.db")
    async with agent(project):
        eventually(lambda: here.texts("purged") and not here.services.eraser.pending)
    assert here.texts("trashed") == ["recent"]
    assert files_holding(here.settings.home, WORD) == []
    assert [path.name for path in backups.iterdir()] == ["format-1-earlier.db"]


@pytest.mark.parametrize("gap", ["\n", "\r\n    ", "\n> ", "\n  # ", "\n * ", "\u00a0", "  "])
def test_a_phrase_is_found_however_it_wraps(here, gap):
    wrapped = here.remember(f"The contract with Harbor{gap}Freight Lines ends in May").record
    here.remember("The harbor, freight lines and all, is closed")
    assert [r.id for r in here.plan_purge(matching="harbor freight\nlines").records] == [wrapped.id]


@pytest.mark.parametrize(
    "written",
    [
        "Quillon’s north\u2011east depot",
        "**Quillon's** north–east `depot`",
        "[Quillon's north-east](https://example.com/map) depot",
    ],
)
def test_a_phrase_is_found_as_a_model_would_write_it(here, written):
    turn = put(here, f"It ships from {written}.", kind="turn", speaker="assistant")
    found = here.plan_purge(matching="Quillon's north-east depot").records
    assert [record.id for record in found] == [turn.id]


@pytest.mark.parametrize("option", ["--session", "--matching", "--until", "--secret", "--project"])
def test_a_repeated_option_is_refused(here, option):
    put(here, "Said on 2026-03-02", kind="turn", session="2026-03-02")
    reply = ask(option, "2026-03-01", option, "2026-03-02", status=2)
    assert f"{option} takes one value" in reply and here.texts() == ["Said on 2026-03-02"]


def test_a_purged_record_is_recognized_under_another_id_and_a_lookalike_is_not(here, user_home):
    memory = here.remember("The supplier is Quillon.").record
    here.update(memory.id, text="The supplier is Quillon Ltd.")
    turn = put(here, "yes", kind="turn", session="s1", project=memory.project)
    here.purge(here.plan_purge([memory.id, turn.id]))
    _, renamed = here.rename_project("shop", "store")
    blog = here.services.projects.at(git_repository(user_home / "blog"), create=True).project
    arriving = [
        replace(memory, id="rewrapped", text="The supplier\nis Quillon.", project=renamed),
        replace(turn, id="forked", session="s2"),
        replace(memory, id="another project's", project=blog),
        replace(turn, id="said again", created_at=turn.created_at + timedelta(minutes=1)),
    ]
    purged = here.services.store.purged
    assert purged.among(arriving) == {"rewrapped", "forked"}
    assert purged.has_session("s1") and not purged.has_session("s2")


@pytest.mark.parametrize("kind", ["fact", "turn"])
@pytest.mark.parametrize(
    ("purged", "again"),
    [
        ("Pay Quillon via pay_run if x > 5", "- Pay **Quillon** via `pay_run` if x > 5"),
        ("## Pay _Quillon_ via pay\\_run if x > 5", "Pay Quillon via pay_run if x > 5"),
        ("1. Pay *Quillon* via pay_run if x > 5", "> Pay <b>Quillon</b> via pay_run\n> if x > 5"),
    ],
)
def test_a_purged_text_is_recognized_in_other_markup(here, kind, purged, again):
    record = put(here, purged, kind=kind)
    here.erase(record.id)
    others = [again.replace("x > 5", "x < 5"), again.replace("pay_run", "payrun")]
    arriving = [replace(record, id=text, text=text) for text in (again, *others)]
    assert here.services.store.purged.among(arriving) == {again}


def test_a_purged_memory_is_not_imported_with_a_link_unless_only_its_link_was_wrong(here):
    for text in ("Pay Quillon on Fridays", "The rota is [here](https://example.com/old)"):
        here.erase(here.remember(text, scope="user").record.id)
    mended = "The rota is [here](https://example.com/new)"
    here.take(f"- Pay [Quillon](q.md) on Fridays\n- {mended}\n", "notes.md", scope="user")
    assert here.texts() == [mended]


def test_a_restore_over_a_lost_store_still_recognizes_what_was_purged(here, tmp_path):
    here.remember("Invoices go out on Monday")
    backup = here.back_up(tmp_path / "before.db")
    turn = put(here, f"Call {WORD}", kind="turn", session="s1")
    here.erase(turn.id)
    here.close()
    here.services.store.db.path.write_bytes(b"lost" * 100)
    here.restore_backup(backup)
    assert here.services.store.purged.among([replace(turn, id="forked")]) == {"forked"}
