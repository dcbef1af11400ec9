"""The extensions as setup installs them, run under Node against the real hook command."""

import json
import subprocess
from datetime import timedelta
from pathlib import Path

import pytest

from memnest_mcp import times
from memnest_mcp.hosts.setup import catalog
from memnest_mcp.hosts.setup.files import apply
from memnest_mcp.hosts.setup.installation import Installation
from tests.support import put

PINNED = "Answer in short sentences."
RETRIES = "결제 재시도 정책: 최대 3회, 멱등 키는 하나만 쓴다."


@pytest.fixture(autouse=True)
def memories(nest):
    """The retry policy was said long ago, which keeps it out of the briefing."""
    nest.remember(PINNED, scope="user", kind="preference", pinned=True)
    put(nest, RETRIES, kind="turn", speaker="user", created_at=times.now() - timedelta(days=400))


@pytest.fixture
def drive(settings):
    def play(host, *calls, us=None):
        files = catalog.hosts(us or Installation.running(settings))[host.split("-")[0]].files
        (script,) = (apply(file).path for file in files if file.path.suffix == ".js")
        command = ["node", Path(__file__).with_name("drive.mjs"), host, script]
        return json.loads(subprocess.check_output(command, input=json.dumps(calls).encode()))

    return play


def test_pi_gets_a_hidden_message_and_another_after_compaction(drive, payload):
    names = ("session_start", "before_agent_start", "before_agent_start", "session_compact")
    names += ("before_agent_start", "session_shutdown")
    _, first, second, _, third, _ = drive("pi", *([name, payload(f"pi/{name}")] for name in names))
    message = first["returned"]["message"]
    assert (message["customType"], message["display"]) == ("memnest", False)
    assert message["content"].count(PINNED) == message["content"].count(RETRIES) == 1
    assert second["returned"] is None
    assert PINNED in third["returned"]["message"]["content"]


def test_opencode_1_gets_the_briefing_with_each_request_and_recall_with_its_prompt(drive, payload):
    def call(name, sample=None):
        return [name, *payload(f"opencode/{sample or name}").values()]

    transform = call("experimental.chat.system.transform")
    calls = (call("chat.message"), transform, call("event", "session.compacted"), transform)
    message, first, _, second = drive("opencode", *calls)
    typed, added = message["args"][1]["parts"]
    assert RETRIES in added["text"]
    assert added["synthetic"]
    assert added["id"] > typed["id"]
    assert PINNED in first["args"][1]["system"][1]
    assert PINNED in second["args"][1]["system"][1]


def test_opencode_2_gets_its_notes_with_each_request(drive, payload):
    prompt, context, compaction = (
        [name, payload(f"opencode-v2/{name}")] for name in ("prompt", "context", "compaction")
    )
    context[1]["messages"][0]["id"] = prompt[1]["messageID"]
    _, first, second, _, third = drive("opencode-v2", prompt, context, context, compaction, context)
    assert first == second
    assert PINNED in first["args"][0]["system"][1]["text"]
    assert RETRIES in first["args"][0]["messages"][0]["content"][1]["text"]
    assert PINNED in third["args"][0]["system"][1]["text"]
    assert len(third["args"][0]["messages"][0]["content"]) == 1


def test_openclaw_gets_notes_at_each_turn_of_the_owners_sessions_only(drive, payload):
    event, owner = payload("openclaw/before_prompt_build").values()
    guest = owner | {"sessionKey": "agent:main:discord:channel:7", "sessionId": "guest"}
    calls = [["before_prompt_build", event, ctx] for ctx in (owner, owner, guest)]
    first, second, third = (call["returned"] for call in drive("openclaw", *calls))
    assert first == second
    assert PINNED in first["appendSystemContext"]
    assert RETRIES in first["prependContext"]
    assert third is None


def test_a_missing_command_does_not_fail_the_hosts_turn(drive, payload, user_home):
    gone = Installation((str(user_home / "gone" / "memnest-mcp"),), {})
    call = ["before_agent_start", payload("pi/before_agent_start")]
    assert drive("pi", call, us=gone)[0]["returned"] is None
