"""Remember, capture, correct or forget, ask: through every door that an agent has."""

import json
from datetime import timedelta
from typing import NamedTuple

import pytest

from memnest_mcp.system import times
from tests.capture.samples import append, claude_line
from tests.support import agent, run


class Story(NamedTuple):
    old: str
    new: str
    said: str
    aside: str
    question: str


STORIES = {
    "english": Story(
        old="The staging API listens on port 8080.",
        new="The staging API listens on port 9090.",
        said="We decided that the staging API will listen on port 8080 from next week.",
        aside="We decided that the staging API port must stay behind the firewall.",
        question="Which port does the staging API listen on?",
    ),
    "korean": Story(
        old="정기 배포는 매주 금요일에 한다.",
        new="정기 배포는 매주 화요일에 한다.",
        said="정기 배포는 매주 금요일 오전에 하기로 결정했습니다.",
        aside="정기 배포는 매주 담당자가 공지하기로 결정했습니다.",
        question="정기 배포는 매주 언제 하기로 했지?",
    ),
}


@pytest.fixture(params=STORIES)
def story(request, nest, project, user_home):
    story = STORIES[request.param]
    for number, text in enumerate([story.said, story.aside]):
        at = times.now() - timedelta(hours=2 + number)
        line = claude_line(1, text, cwd=project, session=f"s{number}", at=at)
        nest.capture([append(user_home / f"{number}.jsonl", line)])
    return story


async def volunteered(client, story):
    """What the briefing, automatic recall and the tree tell, each on its own."""
    return [
        await client.text("memory_context"),
        await client.text("memory_context", prompt=story.question, session=str(times.now())),
        await client.text("memory_tree"),
    ]


async def searched(client, story):
    reply = await client.call("memory_search", query=story.question, min_confidence=0)
    return {hit["text"]: hit.get("outdated") for hit in reply["results"]}


@pytest.mark.anyio
async def test_a_server_stops_telling_a_deleted_or_corrected_fact(story, project):
    async with agent(project) as client:
        assert all(story.said in text for text in await volunteered(client, story))
        memory = await client.call("memory_remember", text=story.old)

        await client.call("memory_delete", id=memory["id"])
        assert not any(story.said in text for text in await volunteered(client, story))
        assert await searched(client, story) == {story.aside: None}

        await client.call("memory_update", id=memory["id"], restore=True)
        assert await searched(client, story) == dict.fromkeys([story.old, story.said, story.aside])

        await client.call("memory_remember", text=story.new, supersedes=memory["id"])
        assert not any(story.said in text for text in await volunteered(client, story))
        marked = await searched(client, story)
        assert marked.pop(story.said)
        assert marked == dict.fromkeys([story.new, story.aside])


def test_a_hook_heeds_a_correction_that_came_by_import(story, project, user_home):
    def hook(event, session):
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(project)}
        payload |= {"prompt": story.question, "source": "startup"}
        printed = run("hook", "claude-code", input=json.dumps(payload)).stdout
        return json.loads(printed)["hookSpecificOutput"]["additionalContext"]

    assert story.said in hook("SessionStart", "a")
    assert story.said in hook("UserPromptSubmit", "b")
    records = [
        {"id": "old", "text": story.old, "project": "shop", "created_at": "2026-01-05"},
        {"id": "new", "text": story.new, "project": "shop", "supersedes": "old"},
    ]
    run("import", append(user_home / "other.jsonl", *(json.dumps(r) + "\n" for r in records)))
    for told in (hook("SessionStart", "c"), hook("UserPromptSubmit", "d")):
        assert story.new in told
        assert story.said not in told


def test_purging_a_deleted_memory_does_not_bring_its_turns_back(story, nest):
    memory = nest.services.memories.forget(nest.remember(story.old).record.id)
    run("purge", memory.id, "--yes")
    assert [hit.record.text for hit in nest.search(story.question, min_confidence=0).hits] == [
        story.aside
    ]


@pytest.mark.anyio
async def test_the_other_decision_of_a_turn_is_still_told(nest, project, user_home):
    story, other = STORIES["english"], "We decided to keep invoices in S3 for seven years."
    at = times.now() - timedelta(hours=2)
    line = claude_line(1, f"{other} {story.said}", cwd=project, session="s", at=at)
    nest.capture([append(user_home / "s.jsonl", line)])
    nest.forget(nest.remember(story.old).record.id)
    async with agent(project) as client:
        for told in await volunteered(client, story._replace(question="Where are invoices kept?")):
            assert other in told
            assert "8080" not in told
