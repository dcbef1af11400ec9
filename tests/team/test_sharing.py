import os

import pytest

from memnest_mcp.errors import InputError
from tests.support import git, git_repository, put

PORT = "The API port is 8080."


def files(project):
    return {path.name: path.read_text("utf-8") for path in project.glob(".memnest/*")}


def test_a_file_holds_the_memory_and_nothing_of_its_past(team, project):
    git(project, "config", "user.name", "O'Test: QA")
    labels = {"kind": "config", "tags": ["api", "c#"], "paths": ["src/**/*.py"], "pinned": True}
    record = team.remember("An earlier, rude text.", agent="codex", **labels).record
    record = team.update(record.id, text=PORT).record
    team.share([record.id])
    ((name, content),) = files(project).items()
    assert name.startswith("the-api-port-is-8080-")
    assert content == (
        '---\nkind: config\nauthor: "O\'Test: QA"\n'
        f"date: {record.updated_at:%Y-%m-%dT%H:%M:%S}Z\n"
        f'tags: [api, "c#"]\npaths: ["src/**/*.py"]\n---\n\n{PORT}\n'
    )
    team.forget(record.id)
    (read,) = team.newest().records
    assert (read.text, read.tags, read.paths) == (PORT, record.tags, record.paths)
    assert (read.speaker, read.pinned) == ("O'Test: QA", False)


def test_it_is_masked_once_more_and_so_is_its_name(nest, project):
    record = nest.remember("orchid-lantern-4471 opens the staging database.").record
    nest.set_secret("db", "orchid-lantern-4471")
    assert nest.share([record.id])[0].redacted == 1
    assert "orchid" not in str(files(project))


def test_if_one_cannot_be_shared_none_is(nest, project, user_home):
    good = nest.remember(PORT).record
    blog = str(git_repository(user_home / "blog"))
    for cause, bad in {
        "only a saved memory": put(nest, "Hello", kind="turn", project=good.project),
        "is trashed": nest.forget(nest.remember("Gone.").record.id),
        "belongs to blog": nest.remember("Elsewhere.", project=blog).record,
        "over 16 KB": nest.remember("word " * 5000).record,
    }.items():
        with pytest.raises(InputError, match=cause):
            nest.share([good.id, bad.id])
    assert files(project) == {}
    os.chdir(user_home)
    with pytest.raises(InputError, match="inside a clone"):
        nest.share([good.id])


def test_a_correction_replaces_the_file_unless_someone_edited_that(nest, project):
    old = nest.remember(PORT).record
    nest.share([old.id])
    new = nest.remember("The API port is 9090.", supersedes=old.id).record
    (shared,) = nest.share([new.id])
    assert shared.replaced
    assert "8080" not in str(files(project))
    (project / shared.path).write_text("The API port is 7070.")
    with pytest.raises(InputError, match="was edited"):
        nest.share([new.id])
    assert nest.unshare([new.id]) == [shared.path]
    with pytest.raises(InputError, match="has no file"):
        nest.unshare([new.id])


def test_a_teammates_file_is_removed_by_its_id(team, write, project):
    write("port.md", PORT)
    assert team.unshare([team.newest().records[0].id]) == [".memnest/port.md"]
    assert (files(project), team.newest().records) == ({}, [])


def test_git_ignoring_the_file_and_a_purge_leaving_it_are_reported(nest, project):
    (project / ".gitignore").write_text(".memnest\n")
    record = nest.remember(PORT).record
    (shared,) = nest.share([record.id])
    assert shared.ignored
    (missed,) = nest.purge(nest.plan_purge([record.id]))
    assert missed.startswith(str(project / shared.path))
