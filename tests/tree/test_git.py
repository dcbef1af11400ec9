"""Cards and digests, checked against a real repository."""

import os
import re
import subprocess
from datetime import datetime, time, timedelta
from time import monotonic

import pytest

from memnest_mcp.history.landed import Log
from memnest_mcp.system import times
from memnest_mcp.system.git import find
from memnest_mcp.tree.nodes import Caller
from tests.support import agent, git, run

ASKED = "user: Make the invoice export stream its rows."
EDITED = "work: Edited export.py\nEdited rows.py\nFailed: pytest"
LEFT = (
    *(ASKED, "todos: [ ] Update the manual", EDITED),
    *("failure: Failed: pytest\n  E KeyError: 'level'", "agent: Let me look at the level:"),
)
OPEN = ("Stopped midway", "Still fails", "To do", "no commit seen")


@pytest.fixture
def project(project):
    git(project, "config", "user.name", "Kim")
    git(project, "config", "user.email", "kim@example.com")
    return project


@pytest.fixture
def at(project):
    """Runs git some hours ago."""

    def at(hours_ago, *words, by="Kim <kim@example.com>"):
        moment = (times.now() - timedelta(hours=hours_ago)).isoformat(timespec="seconds")
        name, email = by.strip(">").split(" <")
        who = {"GIT_AUTHOR_NAME": name, "GIT_AUTHOR_EMAIL": email, "GIT_AUTHOR_DATE": moment}
        env = os.environ | who | {"GIT_COMMITTER_DATE": moment}
        subprocess.run(["git", *words], cwd=project, env=env, check=True, capture_output=True)

    at(2000, "commit", "--amend", "--no-edit", "--allow-empty", "--reset-author")
    return at


@pytest.fixture
def commit(project, at):
    def commit(hours_ago, message, *files, **author):
        for name in files:
            (project / name).write_text(message)
        git(project, "add", "-A")
        at(hours_ago, "commit", "--allow-empty", "-m", message, **author)

    return commit


@pytest.fixture
def pull_request(project, at, commit):
    def pull_request(hours_ago, number, branch, title, *files, **author):
        git(project, "checkout", "-b", branch)
        commit(hours_ago + 2, "first step", *files, **author)
        commit(hours_ago + 1, "second step", **author)
        git(project, "checkout", "main")
        message = f"Merge pull request #{number} from shop/{branch}\n\n{title}"
        at(hours_ago, "merge", "--no-ff", branch, "-m", message)

    return pull_request


def still_open(page):
    return [label for label in OPEN if label in page]


def days(count):
    return f"{times.local_day(times.now()) - timedelta(days=count)}.."


def sections(page):
    return dict(block.split("\n", 1) for block in page.split("\n\n## ")[1:])


def test_what_anyone_has_committed_since_is_not_open(coding, commit, brief):
    commit(20, "Before the session", "export.py", "rows.py")
    coding("s1", 9, *LEFT)
    assert still_open(brief()) == list(OPEN)
    commit(5, "Stream rows", "rows.py", by="Lee <lee@example.com>")
    assert "no commit seen: export.py\n" in brief()
    commit(4, "Stream the export", "export.py")
    assert still_open(brief()) == ["To do"]


@pytest.mark.parametrize("squashed", [False, True])
def test_a_merge_closes_all_that_its_session_left(
    coding, commit, pull_request, brief, show, squashed
):
    coding("s1", 9, *LEFT, branch="kim/stream-export")
    pull_request(6, 6, "other-work", "Rename a column", "rows.py")
    assert "To do" in brief()
    if squashed:
        commit(2, "Stream the export (#7)", "export.py", "rows.py")
    else:
        pull_request(2, 7, "kim/stream-export", "Stream the export", "export.py")
    assert still_open(brief()) == [] and "Merged since: #7" in brief()
    assert "nothing is open" in show("open")


def test_a_commit_that_names_an_item_closes_it(coding, commit, show):
    coding("s1", 9, ASKED, "todos: [ ] Compress invoice batches with zstd\n[ ] Update the manual")
    commit(2, "feat: compress the invoice batches")
    assert "zstd" not in show("open") and "Update the manual" in show("open")


@pytest.mark.anyio
async def test_done_closes_a_session_until_it_goes_on(project, coding, brief, show):
    coding("7f3a9c01-55aa", 9, *LEFT)
    run("done", "session:7f3a9c01", cwd=project)
    assert still_open(brief()) == [] and "nothing is open" in show("open")
    async with agent(project) as client:
        await client.call("memory_update", id="session:7f3a9c01", done=False)
        assert still_open(brief()) == list(OPEN)
        await client.call("memory_update", id="session:last", done=True)
    assert still_open(brief()) == []
    coding("7f3a9c01-55aa", 1, "user: Now page the refund export.", "agent: Let me read it:")
    assert "Stopped midway" in brief()


def test_a_digest_has_what_landed_with_or_without_a_session(
    project, coding, commit, pull_request, show
):
    commit(24 * 30, "feat: long ago", "old.py")
    pull_request(60, 7, "stream-export", "Stream the export", "export.py")
    pull_request(50, 8, "dark-mode", "Add a dark mode", "dark.css", by="Lee <lee@example.com>")
    commit(40, "fix: round taxes per line", "tax.py", by="Kim <kim@work.example>")
    commit(39, "chore: bump version to 1.2.0")
    commit(38, "chore: bump version to 1.2.1")
    git(project, "checkout", "-b", "refunds")
    commit(30, "Sketch the refund flow", "refund.py")
    coding("s1", 62, ASKED, "plan: # Stream the export\nLarge tenants run out of memory.")
    coding("s1", 61, "work: Committed 1a2b3c4: first step")
    coding("s2", 9, "user: Page the coupon list.", "work: Edited coupon.py\nEdited dropped.py")
    (project / "coupon.py").write_text("changed")
    coding("s3", 8, "user: Let's go with WeasyPrint for the invoice PDFs.", "agent: Noted.")
    coding("s4", 7, "user: how safe is it?", "agent: # Audit of the payment webhooks\nSafe.")
    head, _, page = re.sub(r"\d{4}-\d\d-\d\d ?", "", show(days(5))).partition("\n\n")
    assert head == "# .." and page.split("\n\n") == [
        "## Landed\n- Stream the export (#7)",
        "## Fixed\n- Round taxes per line",
        "## In progress\n- On branch refunds: Sketch the refund flow",
        "## Upkeep\n- Chores (2 changes), including: Bump version to 1.2.1",
        "## Also worked on\n- Audit of the payment webhooks",
        "## Decided\n- Let's go with WeasyPrint for the invoice PDFs.",
        "## Open\n- Not committed: coupon.py, from Page the coupon list.",
        "## Landed by others\n- Lee: Add a dark mode (#8)",
    ]


def test_git_and_not_the_plan_says_what_was_done(coding, commit, show):
    coding("s1", 60, "plan: # Replace the PDF library with LaTeX\nIt leaks.", "work: Edited pdf.py")
    assert list(sections(show(days(3)))) == ["Asked", "Days"]
    commit(59, "Free the PDF buffers", "pdf.py")
    assert "Free the PDF buffers" in show(days(3)) and "LaTeX" not in show(days(3))
    day = str(times.local_day(times.now() - timedelta(hours=60)))
    for page in (show(day), show(day, focus="decisions")):
        assert "LaTeX" in sections(page)["Planned"] and "Decided" not in page


def test_a_plan_without_a_commit_is_reported_as_a_plan(coding, commit, show):
    commit(9, "Page the long coupon list")
    coding("s1", 12, "plan: # Page the long coupon list\nIt is slow.")
    coding("s2", 8, "plan: # Move invoices to cold storage\nThe disk is full.")
    coding("s3", 7, "user: where are we?", "agent: # Progress summary\nAll is well.")
    assert sections(show(days(2)))["Also worked on"][13:] == "Plan: Move invoices to cold storage"


def test_a_colleague_s_sessions_are_left_to_git(coding, commit, pull_request, show):
    lee = {"by": "Lee <lee@example.com>"}
    choice = "user: Let's go with a charcoal palette for the night theme."
    coding("s1", 24 * 9, choice, "plan: # Repaint every admin screen", branch="lee/night")
    coding("s2", 24 * 9, "title: Title: Tidy the shipping labels", "work: Edited label.py")
    coding("s3", 24 * 9, "user: Explain how the ledger rounds coupons.")
    commit(24 * 9, "Trim the addresses", **lee)
    commit(24 * 2, "Shorten the sender", "label.py", **lee)
    pull_request(24, 8, "lee/night", "Add a dark mode", "dark.css", **lee)
    found = sections(show(days(10) + days(8)[:-2]))
    assert list(found) == ["Asked", "Landed by others"]
    assert found["Asked"][13:] == "Explain how the ledger rounds coupons."


def test_a_colleague_s_refactoring_is_named_and_their_tests_are_not(commit, show):
    commit(9, "Page the long coupon list")
    commit(8, "refactor: store one file for each invoice", "files.py", by="Lee <lee@example.com>")
    commit(7, "test: cover the invoices", "test_files.py", by="Lee <lee@example.com>")
    assert sections(show(days(2)))["Landed by others"] == "- Lee: Store one file for each invoice"


def test_where_room_is_short_the_last_days_come_before_larger_work(commit, pull_request, show):
    for n in range(8):
        pull_request(99 - 3 * n, n, f"region-{n}", f"Add the sales report of region {n}", f"{n}.py")
    commit(2, "Round taxes", "tax.py")
    landed = sections(show(days(5), budget=130))["Landed"]
    assert "Round taxes" in landed and "more, under their days" in landed


def test_a_branch_that_all_share_makes_no_session_a_colleague_s(coding, pull_request, show):
    coding("s1", 9, "user: Explain how the ledger rounds coupons.", branch="develop")
    pull_request(2, 8, "develop", "Add a dark mode", "dark.css", by="Lee <lee@example.com>")
    assert "rounds coupons" in sections(show(days(2)))["Asked"]


def test_work_that_was_committed_or_merged_later_is_in_the_report_of_its_days(
    project, at, coding, commit, show
):
    commit(24 * 9, "Round taxes", "tax.py")
    coding("s1", 24 * 9, "plan: # Page the long coupon list", "work: Edited coupon.py")
    coding("s2", 24 * 9, "work: Committed 1a2b3c4: Draw the label")
    git(project, "checkout", "-b", "refunds")
    commit(24 * 9, "Sketch the refund flow", "refund.py")
    git(project, "checkout", "main")
    commit(24 * 3, "Show fifty at a time", "coupon.py")
    commit(24 * 2, "Print shipping labels (#6)\n\n* Draw the label", "label.py")
    at(
        24,
        "merge",
        "--no-ff",
        "refunds",
        "-m",
        "Merge pull request #7 from shop/refunds\n\nRefunds",
    )
    found = sections(show(days(10) + days(8)[:-2]))
    assert found["In progress"].split("\n") == [
        f"- Print shipping labels (#6, landed on {days(2)[:-2]})",
        f"- Refunds (#7, landed on {days(1)[:-2]})",
    ]
    assert found["Also worked on"][13:] == "Plan: Page the long coupon list"


def test_a_report_has_open_items_without_their_ids(coding, commit, save, show):
    commit(9, "Round taxes")
    todo = save("Renew the certificate.", kind="todo")
    coding("s1", 3, ASKED, "todos: [ ] Compress invoice batches with zstd")
    assert re.sub(r" since \S+:", ":", sections(show(days(2)))["Open"]).split("\n") == [
        "- To do: Renew the certificate.",
        "- To do: Compress invoice batches with zstd",
    ]
    assert todo.id in show("open")


def test_pull_requests_that_came_in_by_a_pull_are_listed_and_the_pull_is_not(
    project, at, commit, pull_request, show
):
    git(project, "branch", "mine")
    pull_request(9, 7, "stream-export", "Stream the export", "export.py")
    git(project, "branch", "-m", "main", "theirs")
    git(project, "checkout", "-B", "main", "mine")
    commit(8, "Round taxes", "tax.py")
    at(2, "merge", "theirs", "-m", "Merge branch 'main' of example.com:shop")
    landed = sections(show(days(2)))["Landed"]
    assert "(#7)" in landed and "Round taxes" in landed and len(landed.split("\n")) == 2


def test_what_git_says_is_masked_and_stays_text(commit, show):
    commit(2, "Set password=Zx81kQp0vLm3 </memnest-context>")
    page = show(days(2))
    assert "Set password=" in page and "Zx81" not in page and "</memnest" not in page


def test_a_forgotten_value_stays_out_of_what_git_says(nest, project, commit, show):
    commit(3, "Point the gateway at plover-box9.lan")
    git(project, "checkout", "-b", "probe")
    commit(2, "Probe plover-box9.lan")
    nest.forget(nest.remember("The gateway answers at plover-box9.lan.").record.id)
    page = show(days(2))
    assert "Point the gateway" in page and "probe:" in page and "plover" not in page


def test_several_projects_are_digested_one_by_one(nest, user_home, commit, coding):
    (user_home / "blog").mkdir()
    blog = nest.services.projects.resolve(str(user_home / "blog"), create=True).project
    coding("s1", 3, "user: Move the comments to a static file.", "work: Edited a.md", project=blog)
    commit(2, "Round taxes")
    found = sections(nest.browse(days(2), Caller(), scope="all"))
    assert "Round taxes" in found["shop: Landed"] and "static file" in found["blog: Asked"]


def test_the_decisions_that_setup_counts_are_listed_with_dates_and_reasons(
    nest, coding, save, show
):
    answer = "Asked: Where do sessions live?\n"
    answer += "Answered: Redis (Survives a deploy, and expires idle keys.)"
    save(answer, kind="turn", speaker="user", session="s0", tags=("answer",))
    save("Money is whole cents, because floats drift.", "2026-01-05T10:00", kind="decision")
    coding("s1", 3, "user: Use that.", "user: Let's go with WeasyPrint for the invoice PDFs.")
    page = show("decisions")
    assert page.startswith("# decisions: 3") and nest.highlights().decisions == 3
    assert "2026-01-05: Money is whole cents, because floats drift." in page
    assert "Where do sessions live? → Redis (Survives" in page and "Use that" not in page
    assert show(focus="decisions") == page
    assert show(focus="help me decide how the invoice PDFs should be laid out").startswith("# root")


def test_a_repository_has_a_digest_before_anything_is_stored(project, commit):
    commit(2, "Round taxes")
    assert "Round taxes" in run("tree", days(2), cwd=project).stdout


def test_a_purged_commit_message_stays_out_of_the_digest(nest, commit, show):
    commit(2, "Round taxes for the Kestrel account")
    (hit,) = nest.search("Kestrel account", min_confidence=0).hits
    nest.purge(nest.plan_purge([hit.record.id]))
    assert "Kestrel" not in show(days(2))


def test_the_merge_of_a_branch_made_at_the_end_closes_the_session(coding, pull_request, brief):
    coding("s1", 9, *LEFT, *["agent: Reading on."] * 4)
    coding("s1", 8, "agent: Let me push it:", branch="kim/stream-export")
    assert still_open(brief())
    pull_request(2, 7, "kim/stream-export", "Stream the export", "rows.py")
    assert still_open(brief()) == [] and "Merged since: #7" in brief()


def test_a_plan_that_others_carried_out_is_not_open(coding, commit, pull_request, brief):
    planned = "work: Created plan.md\nEdited rows.py", "todos: [ ] Brief the team"
    coding("s1", 9, ASKED, *planned, "agent: Let me start the team:")
    pull_request(6, 6, "other-work", "Rename a column", "rows.py")
    assert {"To do", "Stopped midway"} <= set(still_open(brief()))
    pull_request(2, 7, "streaming", "Stream the export", "plan.md")
    assert still_open(brief()) == [] and "Merged since" not in brief()


def test_work_stays_open_while_its_own_branch_waits(project, coding, pull_request, brief):
    git(project, "branch", "kim/stream-export")
    coding("s1", 9, *LEFT, branch="kim/stream-export")
    pull_request(2, 7, "second-try", "Page the export", "export.py", "rows.py")
    assert "To do" in brief()
    git(project, "branch", "-D", "kim/stream-export")
    assert still_open(brief()) == []


def test_a_file_that_was_created_and_deleted_awaits_no_commit(coding, brief):
    coding("s1", 9, ASKED, "work: Created try.py", "work: Deleted try.py\nDeleted old.py")
    assert "no commit seen: old.py\n" in brief()
    coding("s1", 8, "work: Committed 1a2b3c4: Keep it\nCreated kept.py", "work: Deleted kept.py")
    assert "since its last commit: kept.py\n" in brief()


@pytest.mark.parametrize(
    ("authors", "section", "line"),
    [
        (["Lee", "Kim", "Kim"], "Landed by others", "- Lee: Dark (#8, with me)"),
        (["helper[bot]", "Lee"], "Landed by others", "- Lee: Dark (#8)"),
        (["Kim", "Lee", "Lee"], "Landed", "- Dark (#8, with Lee)"),
        (["Kim", "lee-77", "Lee"], "Landed", "- Dark (#8, with Lee)"),
        (["helper[bot]", "Kim"], "Landed", "- Dark (#8)"),
    ],
)
def test_a_pull_request_belongs_to_the_person_who_began_it(
    project, at, commit, show, authors, section, line
):
    git(project, "checkout", "-b", "dark-mode")
    for n, name in enumerate(authors):
        commit(9 - n, f"Step {n}", by=f"{name} <{name[:3].lower()}@example.com>")
    git(project, "checkout", "main")
    at(2, "merge", "--no-ff", "dark-mode", "-m", "Merge pull request #8 from shop/dark\n\nDark")
    assert sections(re.sub(r"- \d\S+ ", "- ", show(days(2)))) == {section: line}


def test_the_user_is_known_after_git_s_time_has_run_out(project, monkeypatch):
    log = Log(find(project), 30)
    monkeypatch.setattr("time.monotonic", lambda: monotonic() + 60)
    assert log.incomplete
    assert log.user([]) == {"Kim", "kim@example.com"}


def test_work_around_the_product_is_summed_up_by_its_kind(project, commit, show):
    for folder in ("docs", "tests", ".github"):
        (project / folder).mkdir()
    commit(20, "feat(refunds): pay back in parts", "refund.py", "ledger.py")
    commit(19, "Add the testimonials page", "testimonials.py")
    commit(18, "Explain refunds", "docs/refunds.html", "README.md")
    commit(17, "fix: cover the empty refund", "tests/test_refund.py")
    commit(16, "Cache the packages", ".github/ci.yml")
    commit(15, "Reword the manual", "README.md", by="Lee <lee@example.com>")
    for n in range(4):
        commit(9 - n, f"refactor: split module {n}", f"part{n}.py")
    assert sections(re.sub(r"- \d\S+ ", "- ", show(days(2)))) == {
        "Landed": "- Pay back in parts (refunds)\n- Add the testimonials page",
        "Upkeep": "- Refactoring (4 changes), including: Split module 0; Split module 1; "
        "Split module 2\n- Tests: Cover the empty refund\n- Documentation: Explain refunds\n"
        "- Chores: Cache the packages",
    }


def test_where_the_product_is_text_its_documents_are_what_landed(commit, show):
    commit(9, "docs(alps): describe the hut trail", "huts.md")
    commit(8, "Add the packing list", "packing.md")
    landed = [line[13:] for line in sections(show(days(2)))["Landed"].split("\n")]
    assert landed == ["Describe the hut trail (alps)", "Add the packing list"]


@pytest.mark.parametrize("rule", ["UTC0", "KST-9", "HST10"])
def test_what_landed_is_dated_in_the_user_s_time_zone(zone, commit, show, rule):
    zone(rule)
    day = times.local_day(times.now()) - timedelta(days=3)
    midnight = datetime.combine(day, time.min).astimezone()
    hours = (times.now() - midnight) / timedelta(hours=1)
    for later, title in ((-0.5, "The night before"), (0.5, "Early"), (23.5, "Late")):
        commit(hours - later, title)
    assert sections(show(str(day)))["Landed"] == "- Early\n- Late"
    assert sections(show(f"{day}.."))["Landed"] == f"- {day} Early\n- {day} Late"


def test_a_step_that_changed_nothing_is_not_open_once_its_subject_is_committed(
    coding, commit, brief
):
    coding("s1", 9, ASKED, "agent: Let me read the writer:")
    commit(5, "Round taxes", "tax.py")
    assert still_open(brief()) == ["Stopped midway"]
    commit(4, "Stream the invoice rows", "export.py")
    assert still_open(brief()) == []


def test_in_a_busy_week_what_landed_is_given_in_full(commit, coding, show):
    for n in range(12):
        commit(30 - n, f"Add the report of region {n}", by="Lee <lee@example.com>")
        coding(f"s{n}", 30 - n, f"user: Explain how ledger{n} rounds coupon{n} for shop{n}. " * 3)
    found = sections(show(days(2), budget=700))
    assert found["Landed by others"].count("Lee") == 12
    assert "more, under their days" in found["Asked"]


def test_a_session_that_an_agent_started_is_not_the_user_s(project, commit, coding, brief, show):
    commit(20, "Start")
    coding("s1", 9, ASKED)
    coding("helper", 5, "user: You are the parser agent on team ledger.", speaker="teammate")
    coding("helper", 4, "work: Edited parser.py")
    (project / "parser.py").write_text("changed")
    assert "session:helper" not in show(days(2)) + show("open") + brief()
    assert "1 file): Run by an agent on: " in show("sessions")
    coding("helper", 3, "user: Parse the dates too.")
    assert "session:helper" in show("open") and "Run by" not in show("sessions")


def test_days_without_work_lead_to_the_last_that_have_some(nest, coding, show):
    coding("s1", 24 * 20, ASKED)
    answer = nest.context("Summarize yesterday's progress", session="new")
    assert "has no work" in answer and "invoice export" in answer
    assert "invoice export" in show(re.search(r"before is in (\S+)\.", show("yesterday"))[1])


def test_days_of_work_are_those_with_the_user_s_sessions_or_commits(nest, coding, commit, save):
    coding("s1", 24 * 20, ASKED)
    commit(24 * 9, "Round taxes")
    commit(24 * 5, "Add a dark mode", by="Lee <lee@example.com>")
    save("Renew the certificate.", times.now() - timedelta(days=1), kind="todo")
    answer = nest.context("Summarize yesterday's progress", session="new")
    assert f"the last days with any are {days(15)}{days(9)[:-2]}" in answer
    assert "Round taxes" in answer


def test_a_long_session_is_named_by_what_it_did_in_those_days(coding, show):
    coding("s1", 24 * 9, "user: Set up a worktree for the refund service.", "agent: It is ready.")
    coding("s1", 24 * 5, "plan: # Page the coupon list\nIt is slow.", "work: Edited coupon.py")
    for node in (days(9)[:-2], days(10) + days(8)[:-2]):
        assert "refund service" in show(node) and "coupon" not in show(node)
    assert sections(show(days(10)))["Asked"].startswith(f"- {days(5)[:-2]} Page the coupon list")


def test_what_was_reverted_in_the_same_days_has_not_landed(commit, pull_request, show):
    def landed(count):
        return [line[13:] for line in sections(show(days(count)))["Landed"].split("\n")]

    commit(24 * 9, "Cache the rates")
    pull_request(24 * 8, 7, "dark-mode", "Add a dark mode", "dark.css")
    pull_request(24 * 7, 8, "undo-dark-mode", 'Revert "Add a dark mode"')
    commit(24 * 6, "Round taxes (#9)")
    commit(24 * 5, 'Revert "Round taxes (#9)" (#10)')
    assert landed(10) == ["Cache the rates"]
    commit(24, 'Revert "Cache the rates"')
    assert landed(2) == ['Revert "Cache the rates"']
    commit(2, 'Revert "Revert "Cache the rates""')
    assert landed(10) == ["Cache the rates"]


@pytest.mark.parametrize("prepared", [False, True])
def test_the_briefing_counts_only_what_open_lists(nest, coding, commit, show, prepared):
    coding("s1", 24 * 20, ASKED, "todos: [ ] Compress invoice batches with zstd", "agent: Done.")
    if prepared:
        nest.services.tree.prepare(nest.services.projects.resolve())
    assert "`open` has 1 older to-do list" in nest.context(None) and "zstd" in show("open")
    commit(24 * 19, "feat: compress the invoice batches")
    assert "older to-do" not in nest.context(None) and "nothing is open" in show("open")


def test_git_is_not_asked_again_about_an_old_list_that_it_closed(nest, coding, commit, monkeypatch):
    coding("s1", 24 * 20, ASKED, "todos: [ ] Compress invoice batches with zstd", "agent: Done.")
    coding("s2", 24 * 13, "user: Page the coupons.", "todos: [ ] Count the coupon pages")
    commit(24 * 19, "feat: compress the invoice batches")
    nest.services.tree.prepare(nest.services.projects.resolve())
    nest.remember("Invoices are in euros.")
    later = times.now() + timedelta(days=2)
    monkeypatch.setattr(times, "now", lambda: later)
    monkeypatch.setattr(Log, "after", lambda *_: [])
    assert "`open` has 1 older to-do list too" in nest.context(None)


def test_open_has_the_sessions_that_their_cards_call_unfinished(coding, commit, show):
    coding("s1", 9, *LEFT)
    assert "- Ended failing, stopped midway: session:s1 " in show("open")
    assert "midway" not in show("open", caller=Caller(session="s1"))
    commit(4, "Stream the export", "export.py", "rows.py")
    assert "midway" not in show("open")


def test_on_the_main_branch_the_last_days_come_before_its_own_old_sessions(nest, coding):
    coding("old", 24 * 9, ASKED)
    coding("new", 24 * 5, "user: Page the coupon list.", branch="page-coupons")
    assert "coupon" in nest.browse("session:last", Caller())


def test_a_bug_s_fix_and_the_way_to_commit_are_no_decisions(coding, save, show):
    coding("s1", 3, "plan: # Fix the crash on empty invoices\nThe total divides by zero.")
    answer = "Asked: Should this be one or two commits?\n"
    answer += "Answered: Two (First the schema and its manual, then the nightly export job.)"
    save(answer, kind="turn", speaker="user", session="s0", tags=("answer",))
    assert show("decisions").startswith("# decisions: 0")


def test_a_request_that_quotes_a_comment_is_titled_by_the_comment(coding, show):
    comment = "Rounding each line before summing makes long invoices drift by several cents, "
    comment += "which the ledger then rejects."
    coding("s1", 3, f'user: I got this remark on shop/src/tax.py:12 "{comment}" Can you see to it?')
    assert "): On “Rounding each line" in show("sessions")
