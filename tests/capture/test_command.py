"""`memnest-mcp capture` and running servers, as real processes."""

import json
import subprocess
import sys
from dataclasses import replace

import pytest

from memnest_mcp.nest import Nest
from tests.capture.samples import DATA, append, claude_line, stored
from tests.support import COMMAND, agent, eventually, files_holding, git_repository, run

MEGABYTE = 1 << 20
# Runs the command, then tells the most memory that Python held for it at any time.
MEASURED = """
import sys, tracemalloc
from memnest_mcp.cli.capture import capture
tracemalloc.start()
capture(sys.argv[1:], standalone_mode=False)
print(tracemalloc.get_traced_memory()[1])
"""


def test_the_command_reports_what_it_did_and_adds_nothing_the_second_time():
    assert "Found no transcripts" in run("capture").stdout
    first = run("capture", DATA / "pi.jsonl", DATA / "pi-fork.jsonl").stdout
    assert "Captured 9 new turns and 2 summaries from 2 transcripts." in first
    assert json.loads(run("capture", DATA / "pi.jsonl", "--json").stdout)["turns"] == 0


def test_a_missing_or_foreign_file_is_an_error(user_home):
    assert "there is no file or folder" in run("capture", "nowhere", status=1).stderr
    for name, text in (("notes.md", "# Notes\nNo transcript.\n"), ("line.txt", "unended")):
        failed = run("capture", append(user_home / name, text), status=1)
        assert f"{name} is in no format that this version knows" in failed.stderr


def test_a_killed_capture_run_again_gives_what_an_unbroken_one_does(nest, user_home, project):
    lines = (claude_line(n, f"Step {n % 1000} is done.", cwd=project) for n in range(6000))
    path = append(user_home / "long.jsonl", *lines)
    counts = [0]
    for _ in range(3):
        with subprocess.Popen([*COMMAND, "capture", path]) as process:
            while nest.services.store.changes.head().number <= counts[-1]:
                assert process.poll() is None
            process.kill()
        counts.append(len(stored(nest)))
    assert 0 < counts[1] < counts[2] < counts[3] < 6000
    assert json.loads(run("capture", path, "--json").stdout)["turns"] == 6000 - counts[-1]

    unbroken = Nest(replace(nest.settings, home=user_home / "other"))
    unbroken.capture([path])
    assert stored(nest) == stored(unbroken)
    unbroken.close()


def test_a_200_mb_transcript_streams_in_bounded_memory(nest, user_home):
    path = user_home / "huge.jsonl"
    output = [{"type": "tool_result", "content": "log line\n" * 20_000}]
    for n in range(1060):
        append(path, claude_line(2 * n, f"Turn {n}"), claude_line(2 * n + 1, output))
    assert path.stat().st_size > 200 * MEGABYTE
    printed = subprocess.check_output([sys.executable, "-c", MEASURED, path], text=True)
    path.unlink()
    assert int(printed.split()[-1]) < 20 * MEGABYTE
    assert len(stored(nest)) == 1060


@pytest.mark.anyio
async def test_a_claude_code_decision_reaches_another_client_in_that_project_only(
    nest, project, user_home
):
    nest.settings.save("capture", True)
    decision = "We decided to keep refund receipts in cold storage for seven years."
    query = {"query": "how long do we keep refund receipts"}
    async with agent(project) as here, agent(git_repository(user_home / "blog")) as elsewhere:
        append(user_home / ".claude/projects/-shop/s.jsonl", claude_line(1, decision, cwd=project))
        eventually(lambda: stored(nest))
        [hit] = (await here.call("memory_search", **query))["results"]
        assert (hit["text"], hit["agent"], hit["project"]) == (decision, "claude-code", "shop")
        assert (await elsewhere.call("memory_search", **query))["results"] == []


def test_a_purged_turn_does_not_return_and_leaves_nothing_in_its_cursor(nest, user_home, project):
    path = append(user_home / "a.jsonl", claude_line(1, "The zebra ledger", cwd=project))
    run("capture", path)
    run("purge", stored(nest)[0].id, "--yes")
    run("capture", append(user_home / "copy.jsonl", path.read_text()))
    assert stored(nest) == []
    assert files_holding(nest.settings.home, "zebra") == []


def test_doctor_names_a_transcript_of_unknown_records(user_home):
    path = append(user_home / ".codex/archived_sessions/rollout-1.jsonl", '{"v": 9}\n' * 9)
    run("capture", status=1)
    assert str(path) in run("doctor", status=1).stdout
