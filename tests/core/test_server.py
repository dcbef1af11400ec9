"""Real server processes, driven by the SDK's client."""

import json
import os
import re

import pytest

from tests.support import agent, files_holding, git_repository, put

pytestmark = pytest.mark.anyio

SMALL_MODEL = {"MEMNEST_MODEL": "intfloat/e5-small-v2"}


def texts(reply):
    return [result["text"] for result in reply["results"]]


@pytest.mark.parametrize("mode", ["legacy", "auto"])
async def test_what_one_agent_remembers_another_finds(project, mode):
    fix = "Deadlock 40P01 in checkout went away once rows were locked in id order."
    deploy = "Production releases are shipped only on Tuesday mornings."
    async with agent(mode=mode, env=SMALL_MODEL) as one, agent(mode=mode, env=SMALL_MODEL) as two:
        saved = await one.call("memory_remember", text=fix, kind="fix", tags=["db"])
        await one.call("memory_remember", text=deploy)
        await one.call("memory_remember", text="The logo is dark green.")

        (hit,) = (await two.call("memory_search", query="40P01"))["results"]
        paraphrase = await two.call(
            "memory_search", query="which day do we deploy", min_confidence=0
        )
        status = await two.call("memory_status")

    assert saved == {
        "id": hit["id"],
        "scope": "project",
        "project": "shop",
        "redacted": 0,
        "similar": [],
    }
    assert (hit["text"], hit["kind"], hit["tags"]) == (fix, "fix", ["db"])
    assert (hit["agent"], hit["branch"]) == ("mcp", "main")
    assert texts(paraphrase)[0] == deploy
    assert "notice" not in paraphrase
    assert (status["lexical"], status["vectors"]) == ("lucene", "faiss")
    assert status["model"] == "intfloat/e5-small-v2"
    assert (status["records"], status["pending"], status["problems"]) == (3, 0, [])


async def test_korean_finds_korean_and_english_by_meaning(project):
    korean = "운영 서버 배포는 화요일 오전에만 진행한다."
    english = "Uploaded images may be at most 10 MB."
    async with agent() as a:
        for text in (korean, english, "Tests run with pytest.", "로고 색상은 진한 초록색이다."):
            await a.call("memory_remember", text=text)
        reply = await a.text("memory_search", query="프로덕션 릴리스는 무슨 요일에 해?")
        across = await a.call("memory_search", query="사진 업로드 용량 제한이 얼마야?")
    assert texts(json.loads(reply))[0] == korean
    assert korean in reply  # Not escaped.
    assert texts(across)[0] == english


async def test_tools_are_flat_small_and_truly_annotated(project):
    async with agent() as a:
        tools = {tool.name: tool for tool in (await a.client.list_tools()).tools}
        prompts = (await a.client.list_prompts()).prompts
        message = (await a.client.get_prompt(prompts[0].name)).messages[0]
        instructions = a.client.instructions
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools.values()]
    assert len(tools) == 14
    # The limit is 11,000 characters. The rest is room for clients that rename or wrap the tools.
    assert len(json.dumps({"tools": listed})) < 10_500
    assert not re.search(r"anyOf|oneOf|\$ref", json.dumps(listed))
    assert {name for name, tool in tools.items() if not tool.annotations.read_only_hint} == {
        *("memory_remember", "memory_update", "memory_delete", "secret_set", "secret_delete"),
        *("secret_get", "memory_learn"),
    }
    assert tools["secret_get"].annotations.destructive_hint  # What makes Codex ask,
    assert tools["secret_get"].meta == {"anthropic/requiresUserInteraction": True}  # and Claude.
    assert "memory_search" in instructions
    assert len(instructions) < 2000
    assert "memory_" in message.content.text


async def test_bad_input_is_a_tool_error_that_says_what_to_do(project, settings):
    cases = [
        ("memory_remember", {"text": " \n"}, "say what to remember"),
        ("memory_remember", {}, "needs text"),
        ("memory_remember", {"text": "x", "tag": "a"}, "takes text, kind, scope, project, tags"),
        ("memory_remember", {"text": 7}, "text must be a string"),
        ("memory_remember", {"text": "x", "tags": "a,b"}, "a list of strings"),
        ("memory_remember", {"text": "x", "pinned": "yes"}, "true or false"),
        ("memory_remember", {"text": "x", "kind": "note"}, "fact, decision"),
        ("memory_remember", {"text": "x", "expires": "soon"}, "2026-03-15"),
        ("memory_remember", {"text": "x", "supersedes": "nope"}, "no record 'nope'"),
        ("memory_remember", {"text": "x", "project": "shpo"}, "absolute path"),
        ("memory_remember", {"text": "x", "project": "/no/such/folder"}, "there is no folder"),
        ("memory_remember", {"text": "가" * 400_000}, "limit of 1 MB"),
        ("memory_remember", {"text": 'a"\\\n' * 4_000_000, "kind": "fix"}, "limit of 1 MB"),
        ("memory_search", {"query": ""}, "query is empty"),
        ("memory_search", {"query": "x", "n_results": 0}, "from 1 to 100"),
        ("memory_search", {"query": "x", "n_results": True}, "a whole number"),
        ("memory_search", {"query": "x", "since": "2026-02-30"}, "not a date"),
        ("memory_search", {"query": "x", "since": "2026-02-02", "until": "2026-02-01"}, "swap"),
        ("memory_search", {"query": "x", "kind": "turn", "source": "memories"}, "leave out"),
        ("memory_get", {"id": "nope"}, "search or list"),
        ("memory_update", {"id": "nope", "text": "x"}, "no record"),
        ("memory_delete", {"id": "nope"}, "no record"),
        ("memory_list", {"cursor": "nope"}, "unknown cursor"),
        ("memory_status", {"verbose": True}, "takes no arguments"),
        ("secret_get", {"key": "nope"}, "no secret"),
        ("memory_recall", {}, "memory_search"),
    ]
    async with agent() as a:
        for tool, arguments, advice in cases:
            assert advice in await a.error(tool, **arguments)
        assert (await a.call("memory_status"))["records"] == 0


async def test_long_text_is_found_by_its_end_and_read_back_in_pages(project):
    filler = "".join(f"{n}번째 회의에서는 일정과 예산을 검토했다.\n" for n in range(900))
    text = filler + "The staging database listens on port 6543. \0 🙂"
    async with agent() as a:
        saved = await a.call("memory_remember", text=text)
        for query in ("6543", "where do I connect to the pre-production DB"):
            found = await a.call("memory_search", query=query, min_confidence=0)
            (hit,) = found["results"]
            assert "port 6543" in hit["text"]
            assert text[hit["offset"] :].startswith(hit["text"])
        pages = [await a.call("memory_get", id=saved["id"])]
        while "next_offset" in pages[-1]:
            pages.append(
                await a.call("memory_get", id=saved["id"], offset=pages[-1]["next_offset"])
            )
    assert len(text.encode()) > 50_000
    assert pages[0]["clipped"]
    assert "".join(page["text"] for page in pages) == text


async def test_a_server_started_in_the_home_folder_has_no_project(user_home):
    repository = git_repository(user_home / "내 프로젝트")
    async with agent(user_home, env={"LC_ALL": "C", "MEMNEST_HOME": str(user_home / "기억")}) as a:
        assert "absolute path" in await a.error("memory_remember", text="Port 8080.")
        await a.call("memory_remember", text="I use fish.", scope="user")
        saved = await a.call("memory_remember", text="Port 8080.", project=str(repository))
        assert saved["project"] == "내 프로젝트"
        blanks = {"tags": [""], "project": "", "kind": None}  # As some hosts fill in arguments.
        assert texts(await a.call("memory_list", **blanks)) == ["I use fish."]
        assert len(texts(await a.call("memory_list", project="내 프로젝트"))) == 2
        status = await a.call("memory_status")
    assert (status["project"], status["lexical"], status["problems"]) == (None, "lucene", [])


async def test_no_secret_is_in_any_file(project, settings):
    value = "tr0ub4dor-" + os.urandom(6).hex()
    token = "ghp_" + "a1B2" * 9
    async with agent() as a:
        assert await a.call("secret_set", key="db", value=value, note=f"is {value}") == {
            "key": "db"
        }
        assert "overwrite" in await a.error("secret_set", key="db", value="another-value-1")
        saved = await a.call("memory_remember", text=f"Log in by {value} or {token}", tags=[value])
        await a.call("memory_update", id=saved["id"], text=f"Now only {token}")
        assert await a.call("secret_get", key="db") == {"key": "db", "value": value}
        assert value not in await a.text("secret_list")
        assert files_holding(settings.home, value) == []
        await a.call("secret_delete", key="db")
        assert (await a.call("memory_remember", text=f"It was {value}"))["redacted"] == 1
        assert (await a.call("secret_list"))["secrets"] == []
    assert saved["redacted"] == 3
    assert files_holding(settings.home, "Log in by")
    assert files_holding(settings.home, value) + files_holding(settings.home, token) == []


async def test_the_vault_can_be_hidden(project, settings):
    settings.save("secret_tools", False)
    async with agent() as a:
        assert not any("secret" in tool.name for tool in (await a.client.list_tools()).tools)
        assert "no tool" in await a.error("secret_list")


async def test_broken_settings_are_reported_by_each_call_until_mended(project, settings):
    settings.save("capture", False).file.write_text("capture = maybe")
    async with agent() as a:
        assert "config.toml" in await a.error("memory_list")
        settings.file.unlink()
        assert texts(await a.call("memory_list")) == []


async def test_the_users_java_options_do_not_end_the_server(project):
    async with agent(env={"JAVA_TOOL_OPTIONS": "-XX:+UseG1GC -verbose:gc"}) as a:
        assert (await a.call("memory_status"))["lexical"] == "lucene"


async def test_what_a_reply_prints_can_be_passed_back_as_it_is(nest, project):
    shop = nest.services.projects.resolve(None, create=True).project
    said = {"kind": "turn", "speaker": "user", "branch": "refunds", "project": shop}
    for name in ("7f3a9c01-aaaa", "8e4b0d12-bbbb"):
        put(nest, f"Refund parcel {name[:4]} in full.", session=name, **said)
    async with agent() as a:
        filters = {"speaker": "Human", "branch": "origin/refunds", "min_confidence": 0}
        found = await a.call("memory_search", query="refund parcel 7f3a", **filters)
        session = found["results"][0]["session"]
        assert "parcel 7f3a" in (await a.call("memory_get", id=session))["text"]
        assert "parcel 7f3a" in await a.text("memory_tree", node=session)
        assert "no record" in await a.error("memory_delete", id=session)
        page = await a.text("memory_tree", node="sessions", cursor=1)
        assert page.count("- session:") == 1
        empty = await a.call("memory_search", query="refund", branch="refund")
        assert "no record passes these filters" in empty["notice"]
