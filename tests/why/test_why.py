"""From a file, a line or a commit to the conversation behind it, in real repositories."""

import json
import re

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.text import tokens
from memnest_mcp.tree.nodes import Caller
from tests.support import git, run

RETRY = "src/retry.py"
CAP = "Cap the attempts of failed payments", "Capped, because the gateway bans after five tries."
JITTER = "Spread the retries over time", "Added jitter_seconds, so that workers do not collide."
CAP_LINE, JITTER_LINE = {RETRY: "MAX_ATTEMPTS = 3"}, {RETRY: "jitter_seconds = 2"}


def told(shop, target):
    """The requests that `why` gives, and how it found them."""
    found = shop.nest.why(target)
    asked = [part.text for story in found.stories for part in story.parts if part.role == "request"]
    return asked, found.basis


def test_a_line_and_a_commit_lead_to_the_exchange_that_wrote_them(shop):
    shop.exchange(*CAP, CAP_LINE)
    shop.exchange("commit", "Committed.", commit="Cap attempts")
    shop.exchange(*JITTER, JITTER_LINE, commit="Add jitter")
    assert told(shop, f"{RETRY}:11") == told(shop, "HEAD~1") == ([CAP[0]], "hash")
    assert told(shop, "retry.py:12") == ([JITTER[0]], "hash")
    assert told(shop, shop.git("rev-parse", "HEAD")) == ([JITTER[0]], "hash")
    assert told(shop, RETRY) == told(shop, "src") == ([JITTER[0], CAP[0]], None)
    assert told(shop, f"{RETRY}:1") == ([], None)
    assert "No captured session" in shop.nest.why(f"{RETRY}:1").note


def test_of_several_exchanges_in_a_commit_the_one_that_speaks_of_the_line_is_first(shop):
    shop.exchange(*CAP, CAP_LINE)
    shop.exchange(*JITTER, JITTER_LINE, commit="Tune retries")
    assert told(shop, f"{RETRY}:11")[0] == [CAP[0], JITTER[0]]
    assert told(shop, f"{RETRY}:12")[0] == [JITTER[0], CAP[0]]


def test_a_line_is_found_before_and_after_the_user_commits_it(shop):
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts")
    shop.exchange(*JITTER, JITTER_LINE | {"new.py": "x = 1"}, session="s2")
    assert told(shop, f"{RETRY}:12") == told(shop, "new.py:1") == ([JITTER[0]], "uncommitted")
    shop.wait(days=3)
    shop.commit("wip")
    assert told(shop, f"{RETRY}:12") == told(shop, "HEAD") == ([JITTER[0]], "time")


def test_a_line_that_the_user_wrote_is_not_credited_to_a_session(shop):
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts")
    shop.write(RETRY, "mine = True")
    assert told(shop, f"{RETRY}:12") == ([], None)
    shop.git("stash")
    shop.git("switch", "-c", "other")
    shop.exchange(*JITTER, JITTER_LINE, session="s2")
    shop.exchange("commit", "Committed.", commit="Add jitter", session="s2")
    shop.git("switch", "main")
    shop.git("stash", "pop")
    assert told(shop, f"{RETRY}:12") == ([], None)
    shop.commit("My own change")
    assert told(shop, f"{RETRY}:12") == told(shop, "HEAD") == ([], None)


@pytest.fixture
def branch(shop):
    """Two commits by an agent on a branch, while main moves on."""
    shop.git("switch", "-c", "retries")
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts")
    shop.exchange(*JITTER, JITTER_LINE, commit="Add jitter")
    shop.git("switch", "main")
    file = shop.top / RETRY
    file.write_text(file.read_text().replace("step_1 = 1", "step_1 = 0"))
    shop.commit("Start from nought")
    shop.wait(days=2)
    return shop


def test_after_a_rebase_the_subject_gives_a_guess(branch):
    branch.git("rebase", "main", "retries")
    assert told(branch, f"{RETRY}:11") == ([CAP[0]], "subject")
    assert "guess" in run("why", f"{RETRY}:11").stdout


@pytest.mark.parametrize(
    ("message", "basis"),
    [("Retries (#7)\n\n* Cap attempts\n\n* Add jitter", "subject"), ("Retry better", "time")],
)
def test_after_a_squash_each_line_still_has_its_exchange(branch, message, basis):
    branch.git("merge", "--squash", "retries")
    branch.commit(message)
    branch.git("branch", "-D", "retries")
    assert told(branch, f"{RETRY}:11") == ([CAP[0]], basis)
    assert told(branch, f"{RETRY}:12") == ([JITTER[0]], basis)
    assert {*told(branch, "HEAD")[0]} == {CAP[0], JITTER[0]}
    branch.git("reflog", "expire", "--expire=now", "--all")
    branch.git("gc", "--prune=now")
    asked, _ = told(branch, f"{RETRY}:11")
    assert asked[0] == CAP[0]
    assert branch.nest.why("HEAD").guess


def test_a_merge_commit_has_the_work_that_it_brought_in(branch):
    branch.git("merge", "--no-edit", "retries")
    assert told(branch, f"{RETRY}:11") == ([CAP[0]], "hash")
    assert {*told(branch, "HEAD")[0]} == {CAP[0], JITTER[0]}


def test_renames_are_followed(shop):
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts")
    memory = shop.remember("Never raise the cap in retry.py")
    for old, new in ((RETRY, "src/again.py"), ("src/again.py", "src/재시도 [2].py")):
        shop.git("mv", old, new)
        shop.commit("Rename")
    found = shop.nest.why(new)
    assert (found.earlier_names, found.memories) == (["src/again.py", RETRY], [memory])
    assert shop.nest.why("src").earlier_names == []
    assert told(shop, f"{new}:11")[0] == told(shop, new)[0] == [CAP[0]]


def test_a_yes_comes_with_the_proposal_that_it_accepts(shop):
    shop.exchange(CAP[0], "I suggest three attempts, since the gateway bans after five.")
    shop.exchange("yes, do it", "Done.", CAP_LINE)
    (story,) = shop.nest.why(RETRY).stories
    assert [part.role for part in story.parts] == ["request", "proposal", "request", "outcome"]
    assert "bans after five" in story.parts[1].text


def test_deleted_words_and_secrets_are_not_told(shop):
    shop.exchange(CAP[0], "The gateway opens with Purple otters dance. Kites fly.", CAP_LINE)
    shop.nest.set_secret("phrase", "Purple otters dance. Kites fly")
    shop.nest.forget(shop.nest.why(RETRY).stories[0].parts[0].record.id)
    shown = run("why", RETRY).stdout
    assert "The gateway opens with" in shown
    assert not re.search("otters|Kites|failed payments", shown)


def test_the_command_prints_text_and_json(shop):
    shop.exchange(CAP[0] + " \x1b]0;title\x07", CAP[1], CAP_LINE, commit="Cap attempts")
    memory = shop.remember("Never raise the cap in retry.py")
    shown = run("why", "retry.py:11", cwd=shop.top / "src").stdout
    assert all(text in shown for text in (*CAP, "MAX_ATTEMPTS = 3", "Cap attempts", memory.text))
    assert "\x1b" not in shown
    assert "guess" not in shown
    reply = json.loads(run("why", f"{shop.top / RETRY}:11", "--json", cwd=shop.top.parent).stdout)
    assert (reply["path"], reply["line"], reply["guess"]) == (RETRY, 11, False)
    assert reply["commit"]["subject"] == "Cap attempts"
    assert [turn["role"] for turn in reply["exchanges"][0]["turns"]] == ["request", "outcome"]
    assert reply["memories"][0]["id"] == memory.id


@pytest.mark.parametrize(
    ("target", "advice"),
    [
        (f"{RETRY}:99", "has no line 99"),
        (f"{RETRY}:0", "has no line 0"),
        ("gone.py:3", "there is no file"),
        ("retry.py:1", "give one of"),
        ("0123abcd", "neither git nor"),
        ("/etc/hosts", "outside the project"),
        ("", "give a path"),
    ],
)
def test_a_wrong_target_gets_advice(shop, target, advice):
    shop.write("other/retry.py", "x = 1")
    with pytest.raises(InputError, match=advice):
        shop.nest.why(target)


def test_a_shallow_clone_gives_the_files_history_and_says_so(shop, user_home):
    shop.git("remote", "add", "origin", "https://example.com/shop")
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts")
    git(user_home, "clone", "--depth=1", shop.top.as_uri(), "shallow")
    found = shop.nest.why(f"{RETRY}:1", project=str(user_home / "shallow"))
    assert (found.basis, len(found.stories)) == (None, 1)
    assert "full clone" in found.note


def test_agents_page_through_the_same_within_their_budget(shop):
    for number in range(8):
        shop.exchange(
            f"Tune the payment delay, round {number}", JITTER[1], {RETRY: f"d{number} = 1"}
        )
    shop.remember("Never raise the cap in retry.py")
    pages, cursor = [], "0"
    while cursor:
        pages.append(shop.nest.browse("path:retry.py", Caller(), budget=400, cursor=cursor))
        assert tokens.count(pages[-1]) <= 400
        cursor = "".join(re.findall(r'cursor "(\d+)"', pages[-1]))
    assert "Never raise the cap" in pages[0]
    assert re.findall(r"round (\d)", "".join(pages)) == list("76543210")
    assert "d7 = 1" in shop.nest.browse(f"path:{RETRY}:18", Caller())
    assert tokens.count(shop.nest.browse("path:src", Caller(), budget=100)) <= 100


def test_a_pull_request_is_not_credited_to_work_on_another_branch(shop):
    shop.git("checkout", "-b", "cap-attempts")
    shop.exchange(*CAP, CAP_LINE)
    shop.git("checkout", "-f", "-b", "log-retries")
    shop.commit("Log each retry", RETRY, "log = True")
    shop.git("checkout", "main")
    shop.git("merge", "--no-ff", "log-retries", "-m", "Merge pull request #7 from a/log-retries")
    assert shop.nest.why("#7").stories == []


def test_a_path_and_a_line_are_read_as_tools_write_them(shop):
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts")
    for form in ("@{}", "`{}`", "b/{}", f"file://{shop.top}/{{}}"):
        assert told(shop, form.format(RETRY)) == ([CAP[0]], None), form
    for form in ("@{}#11-12", "{}:L11", "{} line 11", "{}(11,3)", "{}:11,12", "{}:11:MAX = 3"):
        assert told(shop, form.format(RETRY)) == ([CAP[0]], "hash"), form
    shop.exchange(*JITTER, {".ci/run": "retry 3"})
    for path in (f"@{RETRY}", f"{RETRY}:11", "src/**", "@.ci/run"):
        assert len(shop.nest.newest(kind="work", path=path).records) == 1, path


@pytest.mark.parametrize("name", ["@types/retry.py", "b/retry.py", "notes#2", "pull/7"])
def test_a_file_that_exists_is_taken_by_its_very_name(shop, name):
    shop.commit("Add namesakes", "types/retry.py", "a = 1")
    shop.exchange(*CAP, {name: "b = 2", "retry.py": "c = 3"})
    assert shop.nest.why(name).title == name


def test_a_commit_and_a_pull_request_are_found_by_links_and_in_words(shop):
    shop.exchange(*CAP, CAP_LINE, commit="Cap attempts (#7)")
    hash_, site = shop.git("rev-parse", "HEAD").strip(), "https://git.example.com/team/shop"
    links = f"{site}/commit/{hash_}", f"{site}/pull/7/files#diff-1", f"{site}/pull/7#comment-2"
    for target in (*links, f"commit {hash_[:7]}", "pull request 7"):
        assert told(shop, target) == ([CAP[0]], "hash"), target
    assert CAP[0] in run("why", "PR", "7").stdout


def test_a_file_that_is_gone_leads_to_the_commit_that_moved_or_deleted_it(shop):
    shop.git("mv", RETRY, "src/backoff.py")
    shop.commit("Rename the queue")
    shop.git("rm", "src/backoff.py")
    shop.commit("Drop the queue")
    moved, deleted = shop.nest.why(RETRY), shop.nest.why("src/backoff.py")
    assert moved.commit.subject == "Rename the queue" and "to src/backoff.py" in moved.note
    assert deleted.commit.subject == "Drop the queue" and "deleted" in deleted.note
    shop.write(RETRY, "again = True")
    assert shop.nest.why(RETRY).commit is None


def test_a_symbol_is_brought_in_by_code_and_not_by_the_plan_that_names_it(shop):
    shop.commit("Plan the jitter", "docs/plan.md", "Add jitter_seconds.")
    assert shop.nest.why("jitter_seconds").commit.subject == "Plan the jitter"
    shop.exchange(*JITTER, JITTER_LINE, commit="Add jitter")
    assert shop.nest.why("jitter_seconds").commit.subject == "Add jitter"
