"""Exclusions, pauses and purges hold, whichever way the text comes."""

import json
import os
import time
import unicodedata

import pytest

from memnest_mcp.nest import Nest
from memnest_mcp.settings import Settings
from memnest_mcp.system import times
from tests.capture.samples import append, claude_line, stored
from tests.capture.scripts import Claude
from tests.support import files_holding, git_repository


def said(nest):
    return [record.text for record in stored(nest)]


@pytest.mark.parametrize("entry", ["~/ledger", "ledger"])
@pytest.mark.parametrize(
    ("command", "error"),
    [
        ("gradle -p ../ledger build", "error: sums differ"),
        ("gcc -I../ledger/include a.c", "error: sums differ"),
        ("D=${HOME}/ledger; tox -c $D", "error: sums differ"),
        ("mypy --config-file='~/ledger/my app/mypy.ini'", "error: sums differ"),
        ("docker run -v ../ledger:/data audit", "error: sums differ"),
        ("cc ../led*/sum.c", "error: sums differ"),
        ("cc ../{lab,ledger}/sum.c", "error: sums differ"),
        ("make all", "../ledger/sum.c:4:1: error: sums differ"),
    ],
)
def test_a_command_that_names_an_excluded_folder_is_left_out(
    captured, nest, claude, user_home, entry, command, error
):
    (user_home / "ledger").mkdir()
    nest.settings.save("capture_exclude", [entry])
    claude.runs(command, error, 1).runs("make -C src/ledger", "error: kept", 2)
    claude.call("Read", file_path=str(user_home / "ledger/a")).result("sums differ", error=True)
    assert len(captured(claude, "failure")) == 1
    assert files_holding(nest.settings.home, "sums differ") == []


@pytest.mark.parametrize(
    ("entry", "folder"),
    [
        ("~/인사", unicodedata.normalize("NFD", "인사")),
        (unicodedata.normalize("NFD", "인사"), "인사/평가"),
        ("~/hr [old]/*", "hr [old]/reviews"),
        ("~/hr-202[56]", "hr-2026"),
    ],
)
def test_an_exclusion_holds_in_any_spelling(captured, nest, user_home, entry, folder):
    (user_home / folder).mkdir(parents=True)
    nest.settings.save("capture_exclude", [entry])
    assert captured(Claude(user_home / folder).user("Rate the team."), "turn") == []


def test_an_excluded_session_stays_out_when_it_visits_another_folder(captured, nest, user_home):
    nest.settings.save("capture_exclude", ["~/hr"])
    script = Claude(git_repository(user_home / "hr")).user("Rate the team.")
    path = script.write(user_home / ".claude/projects/hr/s1.jsonl")
    nest.settings.save("capture", True)
    nest.services.capture.follow()
    append(path, claude_line(5, "Plot the ratings.", cwd=user_home / "plots"))
    Nest(nest.settings).services.capture.follow()
    assert said(nest) == []


def test_work_from_above_on_an_excluded_repository_is_left_out(captured, nest, user_home):
    for name in ("hr", "blog"):
        git_repository(user_home / "code" / name)
    nest.settings.save("capture_exclude", ["hr"])
    script = Claude(user_home / "code").user("Raise the pay.").edits("hr/pay.csv").says("Raised.")
    script.user("Post it.").edits("blog/a.md").user("Pay went up.", isCompactSummary=True)
    assert [r.text for r in captured(script, "turn", "summary")] == ["Post it."]
    nest.settings.save("capture_exclude", [])
    assert len(captured(script, "turn", "summary")) == 4


@pytest.mark.parametrize("by_variable", [False, True])
def test_what_is_said_while_capture_is_off_waits_for_the_command(
    nest, project, user_home, monkeypatch, by_variable
):
    path, lines = user_home / ".claude/projects/shop/s1.jsonl", iter(range(9))

    def switch(on):
        time.sleep(0.02)  # Files' times are coarse.
        if by_variable:
            monkeypatch.setenv("MEMNEST_CAPTURE", str(on))
        else:
            nest.settings.save("capture", on)
        Nest(Settings.load())
        time.sleep(0.02)

    def say(text, **more):
        append(path, claude_line(next(lines), text, cwd=project, at=times.now(), **more))

    switch(True)
    say("before")
    nest.services.capture.follow()
    switch(False)
    say("during")
    switch(True)
    say("A summary of during.", isCompactSummary=True)
    say("after")
    Nest(Settings.load()).services.capture.follow()
    assert said(nest) == ["before", "after"]
    nest.capture()
    assert set(said(nest)) == {"before", "during", "A summary of during.", "after"}


def test_a_pause_holds_where_only_the_file_tells_the_time(nest, user_home):
    Nest(nest.settings.save("capture", False))
    os.utime(path := append(user_home / ".claude/projects/x/s1.jsonl", claude_line(1, "during")))
    time.sleep(0.02)
    Nest(nest.settings.save("capture", True)).services.capture.follow()
    append(path, claude_line(2, "after"))
    Nest(Settings.load()).services.capture.follow()
    assert said(nest) == ["after"]


def fork(parent, session):
    child = Claude(parent.cwd, session)
    for number, record in enumerate(map(json.loads, parent.lines)):
        origin = {"sessionId": parent.session, "messageUuid": record["uuid"]}
        record.update(sessionId=session, uuid=f"{session}-{number}", forkedFrom=origin)
        child.lines.append(json.dumps(record) + "\n")
    return child


@pytest.mark.parametrize("forgotten", [False, True])
def test_a_fork_of_a_fork_doubles_nothing_once_its_parents_are_gone(
    captured, nest, claude, user_home, forgotten
):
    script = claude.edits("pay.py").says("The password is hunter2-Xk9!")
    request = captured(script, "turn")[0]
    if forgotten:
        nest.services.memories.forget(request.id)
    before = captured(script, "turn", "work")
    for session in ("s2", "s3", "s4"):
        (user_home / f"{script.session}.jsonl").unlink()
        script = fork(script, session).user(f"Go on in {session}.")
        records = captured(script, "turn", "work")
    assert records[:-3] == before
    assert [record.session for record in records[-3:]] == ["s2", "s3", "s4"]


@pytest.mark.parametrize("fingerprints_kept", [True, False])
def test_a_purge_holds_through_forks_and_their_summaries(
    captured, nest, project, user_home, fingerprints_kept
):
    script = Claude(project).user("Bill Quenby twice.").edits("quenby.py")
    nest.purge(nest.plan_purge([record.id for record in captured(script, "turn", "work")]))
    if not fingerprints_kept:  # As by an earlier release.
        with nest.services.store.db.write():
            nest.services.store.db.execute("DELETE FROM purged")
    for session in ("s2", "s3"):
        (user_home / f"{script.session}.jsonl").unlink()
        script = fork(script, session).user("We billed Quenby.", isCompactSummary=True)
        captured(script.user(f"Go on in {session}."))
    assert set(said(nest)) == {"Go on in s2.", "Go on in s3."}
    assert files_holding(nest.settings.home, "uenby") == []


@pytest.mark.parametrize(
    "linked",
    [
        "Bill [Quenby Ltd](https://example.com/wiki/Q_(firm)) twice.",
        'Bill **[Quenby](q.md "The client")** [Ltd](<a b.md>) twice.',
        'Bill <a href="q.html">Quenby Ltd</a> twice.',
    ],
)
@pytest.mark.parametrize("linked_first", [False, True])
def test_a_purged_turn_stays_out_with_or_without_links(
    captured, nest, project, linked, linked_first
):
    at, texts = times.now(), ["Bill Quenby Ltd twice.", linked]
    first, again = reversed(texts) if linked_first else texts
    captured(Claude(project, "s1", at=at).user(first))
    nest.purge(nest.plan_purge(session="s1"))
    assert captured(Claude(project, "s2", at=at).user(again), "turn") == []


def test_a_summary_does_not_bring_back_a_deleted_turn(captured, nest, claude):
    nest.services.memories.forget(captured(claude, "turn")[0].id)
    claude.user("The user asked for retries.", isCompactSummary=True)
    assert captured(claude, "summary") == []
