"""Corrections reach the turns that state the old fact."""

import tomllib
from dataclasses import replace
from datetime import timedelta

import pytest

from memnest_mcp.memories.outdated import Outdated, Verdict
from memnest_mcp.records import Entry
from memnest_mcp.system import times
from tests.capture.samples import DATA
from tests.support import git_repository, put

CASES = tomllib.loads((DATA.parent / "corrections/cases.toml").read_text("utf-8"))["case"]
OLD, NEW = "The staging API listens on port 8080.", "The staging API listens on port 9090."
SAID = "Let's put the staging API on 8080."


@pytest.fixture
def outdated(nest):
    return Outdated(nest.services.store)


@pytest.fixture
def turn(nest):
    def say(text=SAID, minutes=-60, **fields):
        here = {"kind": "turn", "project": nest.services.projects.resolve(create=True).project}
        at = times.now() + timedelta(minutes=minutes)
        return put(nest, text, created_at=at, **here | fields)

    return say


@pytest.mark.parametrize("case", CASES, ids=range(len(CASES)))
def test_a_correction_hits_the_turns_that_state_the_old_fact_and_no_others(
    case, nest, outdated, turn
):
    turns = [turn(text) for text in case["stale"] + case["fine"]]
    memory = nest.remember(case["old"]).record
    assert outdated.check(turns) == {}
    if "new" in case:
        nest.remember(case["new"], supersedes=memory.id)
    else:
        nest.services.memories.forget(memory.id)
    assert [record.text for record in outdated.current(turns)] == case["fine"]


def test_an_edit_outdates_turns_and_summaries_and_names_the_memory(nest, outdated, turn):
    records = [turn(), turn(kind="summary"), nest.remember(SAID).record]
    memory = nest.remember(OLD).record
    nest.update(memory.id, text=NEW)
    assert outdated.check(records) == {r.id: Verdict(False, memory.id) for r in records[:2]}


def test_restore_undoes_a_delete(nest, outdated, turn):
    said, memory = turn(), nest.remember(OLD).record
    nest.services.memories.forget(memory.id)
    assert outdated.check([said]) == {said.id: Verdict(True, memory.id)}
    nest.update(memory.id, restore=True)
    assert outdated.check([said]) == {}


def test_what_counts_is_when_a_turn_was_spoken_not_when_it_was_captured(nest, outdated, turn):
    nest.remember(NEW, supersedes=nest.remember(OLD).record.id)
    before, after = turn(minutes=-1), turn(minutes=1)
    assert outdated.current([before, after]) == [after]


def test_the_words_that_a_memory_was_translated_from_are_known_by_their_time(nest, outdated, turn):
    source, stranger = turn("로그는 30일 보관하자", minutes=-1), turn("체험 기간은 30일로 하자")
    memory = nest.remember("Logs are kept for 30 days.").record
    nest.remember("Logs are kept for 90 days.", supersedes=memory.id)
    assert outdated.current([source, stranger]) == [stranger]


def test_the_agents_echo_of_a_delete_is_withheld_too(nest, outdated, turn):
    nest.services.memories.forget(nest.remember(OLD).record.id)
    echo = f"I have forgotten this: {OLD}"
    soon, later = (turn(echo, minutes, speaker="assistant") for minutes in (1, 10))
    assert outdated.current([soon, later]) == [later]


def test_a_fact_that_comes_back_is_current_again(nest, outdated, turn):
    first, second = turn(OLD), turn(NEW)
    middle = nest.remember(NEW, supersedes=nest.remember(OLD).record.id).record
    last = nest.remember(OLD, supersedes=middle.id).record
    assert outdated.check([first, second]) == {second.id: Verdict(False, last.id)}


def test_remembering_a_deleted_fact_anew_frees_its_turns(nest, outdated, turn):
    said = turn()
    nest.services.memories.forget(nest.remember(OLD).record.id)
    assert outdated.current([said]) == []
    nest.remember(OLD)
    assert outdated.current([said]) == [said]


def test_a_projects_correction_stays_in_it_and_the_users_reaches_all(
    nest, outdated, turn, user_home
):
    blog = nest.services.projects.at(git_repository(user_home / "blog"), create=True).project
    here, there = turn(), turn(project=blog)
    nest.services.memories.forget(nest.remember(OLD).record.id)
    assert outdated.current([here, there]) == [there]
    nest.services.memories.forget(nest.remember(OLD, scope="user").record.id)
    assert outdated.current([here, there]) == []


def test_memories_that_supersede_each_other_in_a_ring_do_no_harm(nest, outdated, turn):
    put(nest, OLD, id="a", supersedes="b", state="superseded")
    put(nest, NEW, id="b", supersedes="a", state="superseded")
    fine = turn("The staging API is slow.")
    assert outdated.current([fine]) == [fine]


def test_a_deleted_fact_does_not_surface_when_its_memory_is_purged(nest, outdated, turn):
    stale = [turn("Payment retries stop after three attempts."), turn("3 payment retries, max.")]
    fine = turn("Payment retries are logged 4 times.")
    memory = nest.services.memories.forget(nest.remember("Payment retries: 3 attempts.").record.id)
    outdated.retire_outdated_turns([memory])
    nest.services.store.records.put(Entry(replace(memory, state="purged", text=""), (), 0))
    assert [hit.record.id for hit in nest.search("payment retries", min_confidence=0).hits] == [
        fine.id
    ]
    assert [nest.services.memories.get(record.id).text for record in stale] == [
        r.text for r in stale
    ]


def test_an_agents_summary_goes_with_a_deleted_value_whatever_it_calls_it(nest, outdated, turn):
    terse = turn("March: texts now come from 1588-0420.", kind="summary", summarizes="2026-03")
    other = turn("March: the SMS sender works.", kind="summary", summarizes="2026-03")
    nest.services.memories.forget(nest.remember("The SMS sender id is 1588-0420.").record.id)
    assert outdated.current([terse, other]) == [other]
