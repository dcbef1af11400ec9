"""Session cards, wherever they are shown. None of these needs a model or a refresh."""

import re

import pytest

from memnest_mcp.projects.projects import Location
from memnest_mcp.sessions import cards
from memnest_mcp.system import times
from memnest_mcp.text.budget import Budget
from memnest_mcp.tree import nodes
from memnest_mcp.tree.nodes import Caller
from tests.support import files_holding

ASKED = "user: Can you make the invoice export stream its rows?"
MIDWAY = (
    ASKED,
    "work: Committed 1a2b3c4: Stream invoice rows to the export\nEdited export/csv.py",
    "agent: Done! Here's what changed:\n\n- **Rows** now go out in batches of 500.",
    "user: Now compress the batches with zstd.",
    "todos: [x] Add the dependency\n[>] Wrap the writer in a compressor\n[ ] Update the manual",
    "work: Edited export/writer.py\nPassed: ruff check\nFailed: pytest tests/export",
    "failure: Failed: pytest tests/export\n  E KeyError: 'level'",
    "agent: Let me look at the level:",
)


@pytest.fixture
def latest(nest, owners):
    def latest(**caller):
        with nest.services.tree.reading(owners) as reader:
            return [cards.card(reader, one) for one in nodes.latest(reader, Caller(**caller))]

    return latest


def test_a_session_that_stopped_midway_shows_what_is_left_with_its_sources(coding, latest):
    ids = [record.id for record in coding("s1", 3.5, *MIDWAY, branch="kim/invoice-export")]
    assert latest()[0].text.splitlines() == [
        "- session:s1 (codex, kim/invoice-export, 3h ago, 2 files, 1 commit): "
        "Stream invoice rows to the export",
        f"  - Last request [{ids[3]}]: Now compress the batches with zstd.",
        f"  - Stopped midway at [{ids[7]}]: Let me look at the level",
        f"  - Still fails [{ids[6]}]: `pytest tests/export`: E KeyError: 'level'",
        f"  - To do [{ids[4]}]: Wrap the writer in a compressor; Update the manual",
        "  - Changed since its last commit: export/writer.py",
        "  - Commit: 1a2b3c4 Stream invoice rows to the export",
        "  - Files: export/csv.py",
    ]


def test_the_briefing_the_list_and_the_hand_off_have_the_working_state(
    nest, owners, coding, brief, show
):
    coding("s1", 3, *MIDWAY, *["agent: One more file is read. " * 40] * 9)
    handoff = nest.services.tree.handoff("s1", owners, Budget(900)).text
    for page in (brief(), show("sessions"), show("session:last"), handoff):
        for fact in ("export/writer.py", "1a2b3c4", "Update the manual", "KeyError"):
            assert fact in page


def test_what_a_card_quotes_whole_counts_as_told(nest, owners, coding):
    records = coding("s1", 3, *MIDWAY)
    assert nest.services.tree.briefing(owners, Budget(3000)).ids == [records[3].id]


BLOCK = "\n\n```text\nrows=0\n```\n\n"
FILLER = "The export writes its rows in batches of 500 to the bucket. "


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (
            f"The export worker is healthy.\n\nProbe:{BLOCK}Then I reran the nightly export:{BLOCK}"
            f"**Per file:**\n| a | b |\n\nYou can set the batch size to:{BLOCK}That was all.",
            "The export worker is healthy. Then I reran the nightly export. That was all.",
        ),
        (f"Per file:{BLOCK}", "Per file"),
        (
            f"{FILLER * 60}\n\nShall I rewrite the refund query?",
            f"{FILLER * 4}… Shall I rewrite the refund query?",
        ),
    ],
)
def test_an_ending_reads_by_itself_and_keeps_its_question(coding, latest, reply, ending):
    coding("s1", 1, ASKED, f"agent: {reply}")
    assert latest()[0].ending.text == ending


@pytest.mark.parametrize(
    ("last", "midway"),
    [
        ("I\u2019m committing it now.", True),
        ("The branch is behind, so I am rebasing first.", True),
        ("커밋하는 중입니다.", True),
        ("I'm leaving the manual as it is.", False),
        ("I'm assuming that UTC is right.", False),
        ("I'm done.", False),
    ],
)
def test_a_step_that_is_under_way_is_no_ending(coding, latest, last, midway):
    coding("s1", 1, ASKED, f"agent: The export streams its rows. {last}")
    assert latest()[0].midway == midway


def test_a_closing_request_to_commit_is_not_how_it_ended(coding, latest):
    coding("s1", 1, *MIDWAY[:3], "user: ok, commit and push", "agent: Pushed.")
    (card,) = latest()
    assert card.ending.text == "Rows now go out in batches of 500."
    assert not (card.midway or card.last_request or card.uncommitted)


def test_a_closing_word_of_a_merge_is_how_it_ended(coding, latest):
    coding("s1", 1, *MIDWAY[:3], "user: merged", "agent: The streaming export is on main now.")
    assert latest()[0].ending.text == "The streaming export is on main now."


def test_a_prompt_that_nothing_followed_is_no_unfinished_work(coding, latest):
    coding("s1", 2, ASKED)
    coding("s2", 1, ASKED, "agent: Rows now go out in batches.", "user: Compress the batches.")
    assert [card.midway for card in latest()] == [True, False]


@pytest.mark.parametrize("command", ["go test -run TestExport", "npm run test:integration"])
@pytest.mark.parametrize(
    ("later", "fails"),
    [("Passed: ruff check", True), ("Passed: make test", False), ("Passed: go test ./...", False)],
)
def test_a_test_no_longer_fails_once_tests_have_passed(coding, latest, command, later, fails):
    failure = f"failure: Failed: {command}\n  --- FAIL\nNever seen to pass in this session."
    coding("s1", 1, ASKED, f"work: Failed: {command}\n{later}", failure)
    assert bool(latest()[0].failing) == fails


@pytest.mark.parametrize(
    ("events", "branch", "title"),
    [
        (
            [*MIDWAY, "plan: # Stream exports", "title: Title: Streaming CSV invoice export"],
            "main",
            "Streaming CSV invoice export",
        ),
        (
            [*MIDWAY, "plan: # Plan: Batch the invoice export query\nWhy."],
            "main",
            "Batch the invoice export query",
        ),
        (
            [
                ASKED,
                "work: Committed 1111111: Fix a typo in the readme",
                "work: Committed 2222222: Stream invoice rows\nEdited a.py\nEdited b.py",
                "work: Committed 3333333: Merge branch 'invoice-export-stream-rows'",
            ],
            "main",
            "Stream invoice rows",
        ),
        (["user: fix the tests"], "kim/20260102-retry-webhooks", "retry-webhooks: fix the tests"),
        (["user: commit this"], "kim/retry-webhooks", "retry-webhooks"),
        (["user: hi", ASKED], "release/2.4", "make the invoice export stream its rows?"),
        (
            ["user: /review", "agent: ## Review of webhook retries with backoff\nFine."],
            "main",
            "Review of webhook retries with backoff",
        ),
        (
            ["user: 커밋하고 푸시해줘", "user: 결제 웹훅 재시도 고쳐줘"],
            "develop",
            "결제 웹훅 재시도 고쳐줘",
        ),
        (["user: commit this", "agent: Done."], "patch-1", None),
        (["user: /review"], "main", None),
        (
            [ASKED, "work: Committed 1111111: chore: bump version to v2.4.0\nEdited package.json"],
            "main",
            "make the invoice export stream its rows?",
        ),
        (
            [
                "user: Does the nightly invoice export survive a restart of the queue worker?",
                "work: Committed 1111111: Move the metrics to StatsD",
            ],
            "main",
            "Does the nightly invoice export survive a restart of the queue worker? "
            "→ Move the metrics to StatsD",
        ),
        (
            ["user: /release minor", "work: Committed 1111111: chore: bump version to v2.4.0"],
            "main",
            "/release minor → chore: bump version to v2.4.0",
        ),
        (
            [f"user: {FILLER * 5}Fix its date column."],
            "main",
            f"{FILLER * 2}… Fix its date column.",
        ),
    ],
)
def test_a_title_comes_from_the_best_source_there_is(nest, coding, events, branch, title):
    records = coding("s1", 1, *events, branch=branch)
    assert nest.session_titles(records[:1]).get("s1") == title


def test_the_latest_is_neither_a_program_s_nor_dated_in_the_future(coding, latest, brief, show):
    coding("mine", 9, ASKED)
    coding("nightly", 2, "user: Check the dependencies for advisories.", tags=("automated",))
    coding("ahead", -48, "user: Rotate the signing keys.")
    assert [card.session for card in latest()] == ["mine"]
    assert re.findall(r"session:([a-z]+) ", brief()) == ["mine"]
    assert show("session:last").startswith("# session:mine")
    listed = re.findall(r"^- session:(\w+) \(codex, main, (\w+)", show("sessions"), re.MULTILINE)
    assert listed == [("nightly", "automated"), ("mine", "9h"), ("ahead", "dated")]


def test_this_branch_comes_first_then_this_worktree_then_this_folder(coding, latest, brief):
    coding("task", 30, ASKED, branch="stream-export")
    coding("web", 20, ASKED, "work: Edited apps/web/page.ts")
    coding("api", 10, ASKED, "work: Edited apps/webhooks/main.py")
    coding("parallel", 1, ASKED, branch="retry-webhooks")

    def order(**caller):
        return [card.session for card in latest(**caller)]

    assert order() == ["parallel", "api", "web", "task"]
    assert order(branch="stream-export", earlier_branches={"main"}) == [
        "task",
        "api",
        "web",
        "parallel",
    ]
    assert order(branch="main", subfolder="apps/web")[:2] == ["web", "api"]
    assert (
        re.search(r"session:([a-z]+) ", brief(location=Location(branch="stream-export")))[1]
        == "task"
    )


def test_counts_are_true_before_any_refresh(coding, talk, brief, show):
    first, *_ = coding("s1", 50, *MIDWAY, "summary: The story so far.")
    talk(None, first.created_at, "Plan the audit.", "Here is the plan.")
    assert "the user: 2 sessions\n" in brief()
    assert "2 sessions, 6 turns" in show("root", focus="audit")


def test_counts_stay_true_while_the_tree_is_behind(nest, coding, brief):
    (gone,) = coding("s1", 5, ASKED)
    coding("s2", 4, ASKED)
    nest.refresh_tree()
    coding("s2", 3, ASKED)
    coding("s3", 2, ASKED)
    assert "the user: 3 sessions\n" in brief()
    nest.forget(gone.id)
    assert "the user: 2 sessions\n" in brief()


def test_no_part_of_a_secret_that_came_later_is_shown(
    nest, owners, coding, save, brief, show, tmp_path
):
    secret = "Purple otters dance at noon! Seven kites fly home."
    said = f"We decided that the backup volume unlocks with {secret}"
    for n in range(6):
        first, *_ = coding(f"s{n}", 2, f"user: {said}", f"agent: {said} " * 9, f"todos: [ ] {said}")
    save(f"{said} " * 20, pinned=True)
    save(f"{said} " * 19)
    nest.refresh_tree()
    assert "otters" in brief()
    nest.set_secret("backup", secret)
    day = str(times.local_day(first.created_at))
    nodes = ("root", "sessions", "open", "topics", "topic:other", day, day[:7], "session:s1")
    pages = [show(node, budget=budget) for node in nodes for budget in (300, 3000)]
    pages += [brief(), str(nest.session_titles([first])), str(nest.snapshot())]
    assert not re.search("otter|kite", "".join(pages), re.IGNORECASE)
    assert "backup volume unlocks" in brief()
    nest.services.tree.export_markdown(tmp_path / "notes", owners)
    assert files_holding(tmp_path / "notes", "otters") == []
