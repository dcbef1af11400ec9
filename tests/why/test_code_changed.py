"""`code_changed`, in real repositories."""

import json
import subprocess
import sys

import pytest

from memnest_mcp.history.changes import PATIENT
from memnest_mcp.replies import Replies
from memnest_mcp.system import git as repositories
from memnest_mcp.text import tokens
from memnest_mcp.tree.nodes import Caller
from tests.capture.samples import of_kind
from tests.support import at_start, files_holding, git, put, run

RETRY = "src/retry.py"
CAPPED = "Attempts are capped at 3 in retry.py"
UNMERGED = "its branch retries is not merged here"


def label(shop, record, folder=None):
    services = shop.nest.services
    place = services.projects.at(folder or shop.top)
    return services.code_changes.labels([record], place, PATIENT).get(record.id)


@pytest.fixture
def git_calls(monkeypatch):
    calls, real = [], subprocess.run
    monkeypatch.setattr(subprocess, "run", lambda c, **more: calls.append(c) or real(c, **more))
    return calls


def test_a_changed_renamed_or_deleted_file_is_told(shop):
    memory = shop.remember(CAPPED)
    shop.wait(days=4)
    shop.commit("Another file", "README.md", "Hello")
    assert label(shop, memory) is None
    shop.commit("Raise the cap", RETRY, "cap = 6")
    assert label(shop, memory).startswith(f"{RETRY} has changed since (1 commit, last on 2026-03-")
    for old, new in ((RETRY, "src/again.py"), ("src/again.py", "src/backoff.py")):
        shop.git("mv", old, new)
        shop.commit("Rename")
    assert label(shop, memory).startswith(f"{RETRY} was renamed to {new} and has changed since (1")
    shop.git("rm", new)
    shop.commit("Remove")
    assert label(shop, memory) == f"{RETRY} was deleted"


def test_the_commit_that_carries_out_a_decision_is_no_change(shop):
    memory = shop.remember(CAPPED, kind="decision")
    shop.commit("Cap attempts", RETRY, "cap = 3")
    assert label(shop, memory) is None
    shop.commit("Raise the cap", RETRY, "cap = 6")
    assert "(1 commit," in label(shop, memory)
    assert label(shop, shop.nest.update(memory.id, pinned=True).record)
    assert label(shop, shop.nest.update(memory.id, text="It is 6 in retry.py").record) is None


@pytest.mark.parametrize("commit", ["Cap attempts", None])
def test_works_own_commit_is_no_change_whoever_makes_it(shop, commit):
    shop.exchange("Cap the attempts", "Capped.", {RETRY: "cap = 3"}, commit)
    shop.wait(days=3)
    shop.commit("By hand", "README.md", "Hello")
    (work,) = of_kind(shop.nest, "work")
    assert label(shop, work) is None
    shop.commit("Raise the cap", RETRY, "cap = 6")
    assert "(1 commit," in label(shop, work)


def test_a_memory_without_paths_goes_by_a_name_that_only_one_file_has(shop):
    owner = shop.nest.services.projects.owner("project", None)
    shop.commit("Add helpers", "a/util.py", "a = 1")
    shop.commit("Add helpers", "b/util.py", "b = 1")
    shop.wait(minutes=1)
    old, vague = (
        put(shop.nest, t, project=owner, created_at=shop.now) for t in (CAPPED, "util.py")
    )
    shop.wait(days=4)
    shop.git("mv", RETRY, "src/backoff.py")
    shop.commit("Rename", "a/util.py", "a = 2")
    assert label(shop, old) == f"{RETRY} was renamed to src/backoff.py"
    assert label(shop, vague) is None


def test_a_folder_is_told_only_once_it_is_gone(shop):
    memory = shop.remember("Workers are idempotent", paths=["src"])
    shop.wait(days=4)
    shop.commit("Raise the cap", RETRY, "cap = 6")
    assert label(shop, memory) is None
    shop.git("mv", "src", "lib")
    shop.commit("Move")
    assert label(shop, memory) == "src was renamed to lib"


@pytest.fixture
def on_branch(shop):
    """A memory and work from a branch, seen from a main that has since changed the same file."""
    shop.git("switch", "-c", "retries")
    memory, rule = (
        shop.remember("We retry three times"),
        shop.remember("Be brief", kind="preference"),
    )
    shop.exchange("Cap the attempts", "Capped.", {RETRY: "cap = 3"}, "Cap attempts")
    shop.commit("Add jitter", "src/jitter.py", "seconds = 2")
    records = memory, *of_kind(shop.nest, "work")
    assert [label(shop, record) for record in records] == [None, None]
    shop.git("switch", "main")
    shop.wait(days=3)
    assert label(shop, rule) is None
    return records


def test_a_branch_that_is_not_merged_is_told(shop, on_branch):
    shop.commit("Raise the cap", RETRY, "cap = 6")
    shop.git("pack-refs", "--all")
    assert [label(shop, record) for record in on_branch] == [UNMERGED, UNMERGED]
    shop.git("branch", "-D", "retries")
    assert [label(shop, record) for record in on_branch] == [None, UNMERGED]


@pytest.mark.parametrize(
    "merge", [("merge", "--no-ff", "-n"), ("merge", "--squash"), ("cherry-pick", "^main")]
)
def test_a_merged_branch_is_no_change_however_it_came(shop, on_branch, merge):
    shop.git(*merge, "retries")
    shop.commit("Retry better", "README.md", "Hello")
    assert [label(shop, record) for record in on_branch] == [None, None]
    shop.git("branch", "-D", "retries")
    assert [label(shop, record) for record in on_branch] == [None, None]
    shop.commit("Raise the cap", RETRY, "cap = 6")
    assert "(1 commit," in label(shop, on_branch[1])


@pytest.fixture
def stale(shop):
    shop.git("remote", "add", "origin", "https://example.com/shop")
    memory = shop.remember(CAPPED)
    shop.wait(days=4)
    shop.git("mv", RETRY, "src/backoff.py")
    shop.commit("Rename")
    return memory


def test_the_label_is_wherever_the_memory_is_shown(shop, stale):
    nest, told = shop.nest, f"{RETRY} was renamed to src/backoff.py"
    nest.remember("Deploys run on Tuesdays")
    nest.services.code_changes.prepare(nest.services.projects.resolve())
    replies = Replies(nest)
    assert replies.found(nest.search("capped attempts"))["results"][0]["code_changed"] == told
    assert replies.detail(nest.get(stale.id))["code_changed"] == told
    listed = replies.listing(nest.newest())["results"]
    assert [record.get("code_changed") for record in listed] == [None, told]
    assert told in at_start(nest, shop.top, "a")
    assert told in nest.context("How are attempts capped in retry.py?")
    assert told in nest.browse("2026-03-04", Caller())
    assert told in nest.browse("path:src/backoff.py", Caller())
    assert told in run("show", stale.id).stdout
    only = json.loads(run("list", "--code-changed", "--json").stdout)["results"]
    assert [record["id"] for record in only] == [stale.id]


def test_an_edit_of_a_file_that_the_user_renamed_brings_its_memory(shop, stale):
    changes = shop.nest.services.code_changes
    changes.prepare(
        shop.nest.services.projects.resolve()
    )  # A hook gives git little time, and the machine may be busy.
    changes.earlier_names("src/backoff.py", shop.nest.services.projects.resolve(), PATIENT)
    event = {"hook_event_name": "PreToolUse", "session_id": "new", "cwd": str(shop.top)}
    event |= {"tool_name": "Edit", "tool_input": {"file_path": str(shop.top / "src/backoff.py")}}
    told = run("hook", "claude-code", input=json.dumps(event)).stdout
    assert f"{CAPPED} (code_changed: {RETRY} was renamed to src/backoff.py)" in told


def test_labels_keep_to_the_budget_and_every_line_has_one(shop):
    for number in range(30):
        shop.remember(f"Rule {number} is in retry.py", kind="preference")
    shop.git("rm", RETRY)
    shop.commit("Remove")
    shop.nest.services.code_changes.prepare(shop.nest.services.projects.resolve())
    for budget in (300, 600, 3000):
        text = shop.nest.context(budget=budget)
        assert tokens.count(text) <= budget
        assert text.count("(code_changed") == text.count("is in retry.py") > 0


def test_git_runs_once_for_a_head_and_never_for_memories_without_paths(shop, stale, git_calls):
    nest, place = shop.nest, shop.nest.services.projects.resolve()
    plain = shop.remember("Deploys run on Tuesdays")
    names = nest.services.code_changes.earlier_names
    assert label(shop, stale)
    assert names("src/backoff.py", place, PATIENT) == [RETRY]
    assert git_calls
    git_calls.clear()
    assert nest.code_changed([stale, plain]).keys() == {stale.id}
    assert names("src/backoff.py", place) == [RETRY]
    assert git_calls == []


@pytest.mark.skipif(sys.platform == "win32", reason="the slow git is a script")
def test_a_slow_or_missing_git_gives_no_label(shop, stale, monkeypatch, git_calls):
    changes, slow = shop.nest.services.code_changes, shop.top.parent / "bin" / "git"
    slow.parent.mkdir()
    with monkeypatch.context() as patch:
        patch.setenv("PATH", str(slow.parent))
        assert label(shop, stale) is None
        slow.write_text(f"#!{sys.executable}\nimport time; time.sleep(60)")
        slow.chmod(0o700)
        assert changes.labels([stale], seconds=0.5) == {}
    git_calls.clear()
    assert "renamed" not in changes.labels([stale], seconds=0.5).get(stale.id, "")
    assert not any("--name-status" in call for call in git_calls)
    assert label(shop, stale)


@pytest.mark.parametrize("option", ["--depth=1", "--filter=blob:none"])
def test_an_incomplete_clone_is_silent(shop, stale, user_home, option):
    shop.git("config", "uploadpack.allowFilter", "true")
    git(user_home, "clone", option, shop.top.as_uri(), "clone")
    assert shop.nest.services.projects.at(user_home / "clone").project == stale.project
    assert label(shop, stale, user_home / "clone") is None


@pytest.mark.parametrize("unknown", ["GIT_NO_LAZY_FETCH", "GIT_ALLOW_PROTOCOL"])
def test_either_guard_alone_keeps_git_from_fetching(shop, user_home, monkeypatch, unknown):
    shop.git("config", "uploadpack.allowFilter", "true")
    git(user_home, "clone", "--filter=blob:none", "--no-checkout", shop.top.as_uri(), "clone")
    monkeypatch.delitem(repositories._ENVIRONMENT, unknown)
    assert repositories.find(user_home / "clone").run("show", f"HEAD:{RETRY}") is None
    assert "step_1" in git(user_home / "clone", "show", f"HEAD:{RETRY}")


def test_a_purge_leaves_no_path_in_the_cache(shop, stale):
    shop.nest.settings.save("git_history", False)
    assert label(shop, stale)
    shop.nest.purge(shop.nest.plan_purge([stale.id]))
    assert files_holding(shop.nest.settings.home, "retry.py") == []
