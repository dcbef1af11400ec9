"""Taking a session up, and the summaries that agents write."""

import json
import re
from datetime import timedelta

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.system import times
from memnest_mcp.text import tokens
from memnest_mcp.text.budget import Budget
from memnest_mcp.tree.nodes import Caller
from tests.support import files_holding, git, git_repository, run

GOAL = "Please move the invoice export from CSV to Parquet."
DECISION = "We decided to compress each Parquet file with zstd."
QUESTION = "Retention for old archives is still open."
DETAIL = "The finance bucket sits in the Frankfurt region."
PARTS = ["reader", "writer", "schema", "uploader", "scheduler", "mailer", "parser", "cache"]


@pytest.fixture
def long_session(talk):
    said = [
        f"I changed the invoice export {part} because test {n} of the {PARTS[n % 7]} failed."
        for n, part in enumerate(PARTS * 15)
    ]
    said[0], said[10], said[21], said[33] = GOAL, DECISION, QUESTION, DETAIL
    return talk("long", "2026-03-15T10:00", *said)


@pytest.fixture
def summarize(nest):
    return lambda text, node: nest.summarize(node, text, Caller()).record


def test_the_last_turns_are_verbatim_after_the_goal_and_the_decisions(nest, owners, long_session):
    text = nest.services.tree.handoff("long", owners, Budget(600)).text
    earlier, _, latest = text.partition("## Latest turns")
    shown = re.findall(r"^- \[(\w+)\]", latest, re.MULTILINE)
    assert len(shown) > 3 and shown == [turn.id for turn in long_session[-len(shown) :]]
    assert GOAL in earlier and DECISION in earlier
    assert tokens.count(text) <= 600


def test_a_focus_steers_what_is_kept(show, long_session):
    plain = show("session:long", budget=500)
    assert QUESTION not in plain and DETAIL not in plain
    focused = show("session:long", budget=500, focus="decisions and open questions")
    assert DECISION in focused and QUESTION in focused
    assert DETAIL in show("session:long", budget=500, focus="which bucket?")


def test_cursors_page_back_through_every_turn(show, long_session):
    page = show("session:long", budget=800)
    ids = re.findall(r"^- \[(\w+)\]", page.partition("## Latest turns")[2], re.MULTILINE)
    while cursor := re.search(r"cursor=(\d+)", page):
        page = show("session:long", budget=800, cursor=cursor[1])
        ids = re.findall(r"^- \[(\w+)\]", page, re.MULTILINE) + ids
    assert ids == [turn.id for turn in long_session]


def test_a_session_too_long_to_read_on_the_spot_keeps_its_early_decision(nest, owners, talk):
    chatter = [f"Step {n}. " + "The linter looked at one more file. " * 40 for n in range(100)]
    talk("huge", "2026-03-15T10:00", GOAL, DECISION, *chatter)
    nest.services.tree.refresh()
    assert DECISION in nest.services.tree.handoff("huge", owners, Budget(3000)).text


def test_a_hand_off_is_never_a_parallel_session_s(nest, owners, talk):
    talk("mine", "2026-03-15T10:00", GOAL)
    talk("parallel", "2026-03-15T10:05", DETAIL)
    text = nest.services.tree.handoff("mine", owners, Budget(3000)).text
    assert GOAL in text and DETAIL not in text
    assert nest.services.tree.handoff("not-captured-yet", owners, Budget(3000)).text == ""


def test_the_last_session_is_another_s_and_this_branch_s_first(show, talk):
    talk("here", "2026-03-15T09:00", GOAL, branch="parquet", agent="codex")
    talk("there", "2026-03-15T10:00", DETAIL, branch="main", agent="codex")
    (own,) = talk("own", "2026-03-15T11:00", "Where were we?", branch="parquet", agent="pi")
    started = times.to_millis(own.created_at) - 1

    def last(**caller):
        return show("session:last", caller=Caller(**caller)).split()[1]

    assert last() == "session:own"
    assert last(session="own") == "session:there"
    assert last(session="own", branch="parquet") == "session:here"
    assert last(agent="pi", since=started, branch="parquet") == "session:here"
    assert last(agent="codex", since=started) == "session:own"


@pytest.mark.parametrize(
    "node", ["2026-03-15", "2026-W11", "2026-03", "session:last", "topic:other"]
)
def test_a_summary_stands_in_for_the_extract_and_the_originals_stay(
    show, summarize, long_session, node
):
    assert DECISION in show(node, budget=700)
    summarize("The export now writes Parquet.", node)
    page = show(node, budget=700)
    assert "(agent-written) The export now writes Parquet." in page
    assert DECISION not in page
    assert DECISION in show(node, budget=700, focus="decisions")
    assert "120 turns" in show("2026-03-15")


def test_a_summary_is_flagged_when_more_arrives(nest, owners, show, summarize, talk, long_session):
    summarize("The export now writes Parquet.", "2026-03")
    talk("later", "2026-03-20T10:00", "Go back to CSV.")
    assert "stale: 1 record came after it" in show("2026-03")
    assert "stale: 1 record came after it" in nest.services.tree.briefing(owners, Budget(3000)).text


def test_deleting_a_source_withdraws_the_summary_at_once(
    nest, owners, summarize, talk, long_session
):
    (unrelated,) = talk("april", "2026-04-02T10:00", "Rename the mailer.")
    summary = summarize("Archives go to Frankfurt.", "2026-03")
    nest.services.memories.forget(unrelated.id)
    assert summary.text in nest.services.tree.briefing(owners, Budget(3000)).text
    nest.services.memories.forget(long_session[33].id)
    assert summary.text not in nest.services.tree.briefing(owners, Budget(3000)).text
    nest.services.memories.settle_derived()
    assert nest.services.memories.get(summary.id).state == "trashed"


def test_an_imported_summary_is_tied_to_the_records_before_it(nest, show, long_session, tmp_path):
    made = times.iso(long_session[-1].created_at + timedelta(hours=1))
    line = {"text": "Parquet it is.", "kind": "summary", "summarizes": "2026-03-15"}
    file = tmp_path / "summary.jsonl"
    file.write_text(json.dumps(line | {"project": "shop", "created_at": made}))
    nest.import_files([file])
    assert "(agent-written) Parquet it is." in show("2026-03-15")
    nest.services.memories.forget(long_session[5].id)
    assert "Parquet it is." not in show("2026-03-15")


@pytest.mark.parametrize("node", ["2026-04", "topics", "session:none", "last week"])
def test_a_summary_of_nothing_is_refused_and_not_saved(nest, summarize, long_session, node):
    head = nest.services.store.changes.head()
    with pytest.raises(InputError):
        summarize("Words.", node)
    assert nest.services.store.changes.head() == head


def test_a_host_s_summary_goes_to_a_newcomer_and_not_back_to_the_host(
    nest, owners, show, save, long_session
):
    at = long_session[50].created_at
    summary = save(
        "Work so far\n- reader ported\n- writer pending", at, kind="summary", session="long"
    )
    assert f"- [{summary.id}]" in show("session:long")
    assert summary.id not in nest.services.tree.handoff("long", owners, Budget(3000)).text


def test_purging_a_source_leaves_no_trace_of_the_summary(nest, summarize, long_session):
    summarize("Archives go to Frankfurt.", "2026-03")
    run("purge", long_session[33].id, "--yes")
    assert files_holding(nest.services.store.home, "Frankfurt") == []


def test_a_long_last_turn_keeps_the_question_at_its_end(show, talk):
    plan = "Here is the plan. " + "One more table is copied in the night. " * 200
    talk("plan", "2026-03-15T10:00", GOAL, plan + "\n\nShall I drop the old tables?")
    page = show("session:plan", budget=600)
    assert "Here is the plan." in page and page.endswith("Shall I drop the old tables?")
    assert GOAL in page and tokens.count(page) <= 600


def test_the_last_session_may_be_on_a_branch_that_this_worktree_has_left(show, talk):
    talk("old", "2026-03-01T09:00", GOAL, branch="main")
    talk("merged", "2026-03-15T09:00", GOAL, branch="parquet")
    talk("parallel", "2026-03-15T10:00", DETAIL, branch="mailer")
    caller = Caller(branch="main", earlier_branches={"parquet"})
    assert show("session:last", caller=caller).startswith("# session:merged")


def test_the_command_knows_which_branches_its_worktree_has_left(nest, talk, tmp_path):
    folder = git_repository(tmp_path / "clinic")
    for branch in ("parquet", "mailer"):
        git(folder, "checkout", "-b", branch)
    git(folder, "checkout", "main")
    git(folder, "worktree", "add", tmp_path / "parallel", "mailer")
    project = nest.services.projects.at(folder, create=True).project
    for day, branch in enumerate(("main", "parquet", "mailer"), 1):
        talk(branch, f"2026-03-0{day}T09:00", GOAL, branch=branch, project=project)
    assert run("tree", "session:last", cwd=folder).stdout.startswith("# session:parquet")
