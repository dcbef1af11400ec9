"""Walking from the root to the records."""

import json
import re
from datetime import datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memnest_mcp.errors import InputError
from memnest_mcp.system.locks import locked
from memnest_mcp.text import tokens
from memnest_mcp.tree import refresh
from tests.support import agent, eventually, run

FILLER = "The build log shows one warning from the linter about an unused import in module {}."


def every_page(show, node, **options):
    pages = [show(node, **options)]
    while cursor := re.search(r"cursor=(\d+)", pages[-1]):
        pages.append(show(node, cursor=cursor[1], **options))
        assert len(pages) < 100
    return pages


def episodes(nest):
    return nest.services.store.db.rows(
        "SELECT scope, session, started, ended, fingerprint, "
        "(SELECT group_concat(record) FROM tree_members WHERE episode = number) "
        "FROM tree_episodes ORDER BY fingerprint"
    )


def test_a_small_node_holds_its_records_verbatim(save, talk, show):
    records = [
        save("Invoices round half up.", "2026-03-15T09:00"),
        *talk("s1", "2026-03-15T10:00", "Why is CI red?", "A fixture was missing."),
    ]
    for node in ("2026-03-15", "2026-W11", "2026-03"):
        page = show(node)
        assert all(f"[{record.id}]" in page and record.text in page for record in records)


def test_a_large_node_quotes_what_matters_with_its_id(talk, show):
    for day in range(10, 16):
        talk(f"s{day}", f"2026-03-{day}T10:00", *(FILLER.format(n) for n in range(20)))
    (said,) = talk("key", "2026-03-12T15:00", "Hello there. We decided to bill tenants in euros.")
    for node in ("2026-03-12", "2026-W11", "2026-03"):
        page = show(node, budget=400)
        assert f"* [{said.id}] 2026-03-12: We decided to bill tenants in euros.\n" in page
        assert tokens.count(page) <= 400


def test_days_follow_the_time_zone_without_a_rebuild(zone, talk, show):
    zone("UTC0")
    (late,) = talk("s1", "2026-03-31T20:00", "Rotate the signing keys tonight.")
    assert late.id in show("2026-03-31")
    zone("KST-9")
    assert late.id in show("2026-04-01")
    assert "nothing is stored" in show("2026-03")


def test_a_week_across_new_year_is_a_child_of_both_months(save, show):
    old = save("Closed the yearly ledger.", "2020-12-31T12:00")
    new = save("Opened the next ledger.", "2021-01-01T12:00")
    december, january, week = show("2020-12"), show("2021-01"), show("2020-W53")
    assert "2020-W53" in december and "2020-W53" in january
    assert old.id in december and new.id not in december
    assert new.id in january and old.id not in january
    assert old.id in week and new.id in week


def test_a_session_over_midnight_is_listed_on_both_days(talk, show):
    talk("night", "2026-03-15T23:59", "Start the index build.", "The index build finished.")
    assert "session:night" in show("2026-03-15") and "session:night" in show("2026-03-16")


def test_cursors_reach_every_session_and_memory_of_a_day_once(save, talk, show):
    sessions = [f"s{n:02}" for n in range(30)]
    for name in sessions:
        talk(name, "2026-03-15T10:00", f"Please review ticket {name} for the billing team.")
    ids = [save(f"메모 {n}: 정산 배치는 새벽에 돈다.", "2026-03-15T11:00").id for n in range(30)]
    pages = every_page(show, "2026-03-15", budget=400)
    contents = "\n".join(page.partition("## Contents")[2] for page in pages)
    assert re.findall(r"session:(\w+)", contents) == sessions
    assert re.findall(r"\[(\w+)\]", contents) == ids


def test_the_smallest_budget_still_pages_to_the_end(talk, show):
    for day in (2, 10, 18):
        talk(f"s{day}", f"2026-03-{day:02}T10:00", *(FILLER.format(n) * 9 for n in range(4)))
    for node in ("2026-03", "2026-W10", "2026-03-10", "session:s2", "months", "topic:other"):
        assert all(tokens.count(page) <= 100 for page in every_page(show, node, budget=100))


def test_a_reply_stays_under_16_kb_whatever_the_budget(save, show):
    for n in range(60):
        save(f"{n}번 규칙: " + "결제 승인은 삼십 초 안에 끝나야 한다. " * 20, "2026-03-15T10:00")
    pages = every_page(show, "2026-03-15", budget=100_000)
    assert len(pages) > 1
    assert all(len(page.encode()) < 16_000 for page in pages)


def test_other_projects_stay_out(nest, user_home, save, talk, show):
    (user_home / "blog").mkdir()
    blog = nest.services.projects.resolve(str(user_home / "blog"), create=True).project
    save("The blog runs on Hugo.", "2026-03-15T10:00", project=blog)
    talk("theirs", "2026-03-15T10:00", "We decided to keep Hugo.", project=blog)
    save("The shop runs on Django.", "2026-03-15T10:00")
    assert not any(
        "Hugo" in show(node) for node in ("root", "2026-03", "2026-03-15", "topic:other")
    )
    with pytest.raises(InputError, match="no session"):
        show("session:theirs")


@pytest.mark.parametrize(
    ("node", "options", "advice"),
    [
        ("someday", {}, "2026-W11"),
        ("2026-02-30", {}, "2026-03-15"),
        ("topic:nothing", {}, "memory_search"),
        ("session:last", {}, "capture"),
        ("root", {"cursor": "-1"}, "last page"),
        ("root", {"budget": 0}, "from 100"),
    ],
)
def test_a_wrong_argument_says_what_to_do(show, node, options, advice):
    with pytest.raises(InputError, match=advice):
        show(node, **options)


def test_turns_without_a_session_id_part_at_half_an_hour(talk, show):
    first = talk(None, "2026-03-15T10:00", "Plan the audit.", "Here is the plan.")
    joined = talk(None, "2026-03-15T10:30", "Add the vendors.")
    apart = talk(None, "2026-03-15T11:00", "Now the payroll.")
    assert re.findall(r"session:(\w+)", show("2026-03-15")) == [first[0].id[:8], apart[0].id[:8]]
    page = show(f"session:{first[0].id}")
    assert joined[0].id in page and apart[0].id not in page


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.sampled_from(["a", "b", None, None, "memory", "forget"]), st.integers(0, 12)),
        max_size=14,
    )
)
def test_small_refreshes_end_where_a_rebuild_does(nest, save, talk, monkeypatch, actions):
    monkeypatch.setattr(refresh, "_CHANGES_PER_STEP", 2)
    made = []
    for step, (what, slot) in enumerate(actions):
        at = datetime(2026, 3, 15).astimezone() + timedelta(minutes=20 * slot)
        if what == "forget" and made:
            nest.services.memories.forget(made.pop(slot % len(made)).id)
        elif what == "memory":
            made.append(save(FILLER.format(step), at))
        else:
            made += talk(what, at, FILLER.format(step))
        if step % 3 == 0:
            nest.services.tree.refresh()
    nest.services.tree.refresh()
    stepwise = episodes(nest)
    nest.services.tree.rebuild()
    assert episodes(nest) == stepwise


def test_a_new_turn_leaves_the_other_episodes_as_they_are(nest, talk):
    talk("long", "2026-03-15T10:00", *(FILLER.format(n) for n in range(60)))
    nest.services.tree.refresh()
    before = episodes(nest)
    talk("long", "2026-03-15T11:00", "One more thing about the linter.")
    nest.services.tree.refresh()
    assert len(before) == 3
    assert len(set(before) & set(episodes(nest))) == 2


def test_one_process_refreshes_while_others_read_and_say_so(nest, talk, show, monkeypatch):
    (turn,) = talk("s1", "2026-03-15T10:00", "Rotate the signing keys.")
    with locked(nest.services.store.home, "tree"), monkeypatch.context() as patch:
        patch.setattr("memnest_mcp.tree.tree._CATCH_UP_SECONDS", 0.01)
        page = show("2026-03-15")
    assert turn.id in page and "still being built" in page
    assert "still being built" not in show("2026-03-15")


def test_the_command_is_not_held_to_a_reply_s_size(save):
    for n in range(150):
        save(f"Rule {n}: " + "every refund needs the approval of a second person. " * 3)
    page = json.loads(run("tree", "--budget", 10_000, "--json").stdout)["markdown"]
    assert len(page.encode()) > 16_000
    assert tokens.count(page) <= 10_000


@pytest.mark.anyio
async def test_a_server_refreshes_by_itself_and_serves_the_tree(nest, project, talk):
    (turn,) = talk("s1", "2026-03-15T10:00", "We decided to bill tenants in euros.")
    async with agent(project) as client:
        eventually(lambda: episodes(nest))
        assert turn.text in await client.text("memory_tree", node="session:last")
        await client.call("memory_remember", text="Billing is in euros.", summarizes="2026-03")
        assert "(agent-written) Billing is in euros." in await client.text(
            "memory_tree", node="2026-03"
        )
        assert "2026-W11" in await client.error("memory_tree", node="someday")


@pytest.mark.parametrize("piece", ["a", "A. ", "`(", "한", "\n"])
def test_a_long_run_of_one_pattern_is_shown_in_part(nest, save, talk, show, piece):
    text = "Start " + piece * (200_000 // len(piece.encode())) + " end"
    records = [save(text, "2026-03-15T10:00", pinned=True), *talk("s", "2026-03-15T10:00", text)]
    pages = [show(node) for node in ("root", "2026-03-15", "session:s", "topic:other")]
    assert all(tokens.count(page) <= 3000 for page in pages)
    assert f"* [{records[0].id}]" in pages[0] and f"* [{records[1].id}]" in pages[2]
