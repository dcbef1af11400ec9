import json
from pathlib import Path

import pytest

from tests.support import run

PAYLOADS = Path(__file__).parent.parent / "data" / "hooks"


@pytest.fixture
def payload(project):
    """A sample payload, such as "codex/SessionStart", moved into the test's project."""

    def load(name, **fields):
        text = (PAYLOADS / f"{name}.json").read_text("utf-8")
        text = text.replace('"/Users/dev/projects/dalbit-shop"', json.dumps(str(project)))
        return json.loads(text) | fields

    return load


@pytest.fixture
def hook(payload, user_home):
    """Run the hook command on a sample payload, and return the context that it gives."""

    def call(name, host=None, **fields):
        sent = payload(name, **fields)
        done = run("hook", host or name.split("/")[0], input=json.dumps(sent), cwd=user_home)
        assert done.stderr == ""
        if not done.stdout:
            return ""
        reply = json.loads(done.stdout)
        if "cursor_version" in sent:
            assert list(reply) == ["additional_context"]
            return reply["additional_context"]
        context = reply["hookSpecificOutput"].pop("additionalContext")
        assert reply == {"hookSpecificOutput": {"hookEventName": sent["hook_event_name"]}}
        return context

    return call
