"""The data exports of ChatGPT and claude.ai."""

import io
import json
import tracemalloc
import zipfile

import pytest

from memnest_mcp.errors import InputError

START = 1_770_000_000


def node(parent, role, text, minute=None, **more):
    content = {"content_type": "text", "parts": [text]}
    at = None if minute is None else START + 60.5 * minute
    message = {"author": {"role": role}, "create_time": at, "content": content, "recipient": "all"}
    return {"parent": parent, "message": message | more}


def chatgpt(name="c1"):
    hidden = {"is_visually_hidden_from_conversation": True}
    picture = {"content_type": "multimodal_text", "parts": [{"asset_pointer": "x"}, "이건 어때?"]}
    answer = (
        'Use \ue200entity\ue202["software","Redis",0]\ue201. \ue200cite\ue202turn0search1\ue201'
    )
    mapping = {
        "root": {"parent": None, "message": None},
        "profile": node("root", "user", "I am a vet.", metadata=hidden),
        "draft": node("profile", "user", "Which cash?", 1),
        "reply": node("draft", "assistant", "Euros.", 9),
        "edit": node("profile", "user", "Which cache?", 2),
        "call": node("edit", "assistant", "search(cache)", 3, recipient="web"),
        "result": node("call", "tool", "A web page", 3),
        "thought": node("result", "assistant", "", 3, content={"content_type": "thoughts"}),
        "answer": node("thought", "assistant", answer),
        "last": node("answer", "user", "", 4, content=picture),
    }
    about = {"id": name, "title": "Caching", "create_time": START, "current_node": "last"}
    return about | {"mapping": mapping}


def claude(linked=True):
    def message(name, parent, sender, minute, *blocks):
        at = f"2026-02-02T10:0{minute}:00.123456Z"
        fields = {"uuid": name, "sender": sender, "created_at": at, "text": "mixed with thinking"}
        content = [{"type": "text", "text": b} if isinstance(b, str) else b for b in blocks]
        return fields | {"content": content} | ({"parent_message_uuid": parent} if linked else {})

    thinking, tool = {"type": "thinking", "thinking": "Hm."}, {"type": "tool_use", "input": {}}
    messages = [
        message("a", "00000000-0000-4000-8000-000000000000", "human", 1, "Which queue?"),
        message("b", "a", "assistant", 2, "Kafka."),
        message("c", "a", "assistant", 3, thinking, "Checking.", tool, "SQS."),
    ]
    return {"uuid": "k1", "name": "", "created_at": "2026-02-02", "chat_messages": messages}


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return data.getvalue()


def said(machine):
    return [(r["speaker"], r["text"]) for r in machine.records() if r["kind"] == "turn"]


def test_chatgpt_gives_what_was_said_on_the_last_branch(here):
    here.take(json.dumps([chatgpt()]), "conversations.json")
    assert said(here) == [
        ("user", "Which cache?"),
        ("assistant", "Use Redis."),
        ("user", "이건 어때?"),
    ]
    assert {(r["agent"], r["session"], r["scope"]) for r in here.records()} == {
        ("chatgpt", "c1", "user")
    }
    assert "Title: Caching" in here.texts()


@pytest.mark.parametrize("linked", [True, False])
def test_claude_gives_the_latest_branch_or_an_older_exports_list(here, linked):
    here.take(json.dumps([claude(linked)], indent=1), "conversations.json", project="chats")
    regenerated = [] if linked else [("assistant", "Kafka.")]
    assert said(here) == [
        ("user", "Which queue?"),
        *regenerated,
        ("assistant", "Checking.\n\nSQS."),
    ]
    assert {record["project"] for record in here.records()} == {"chats"}


def test_a_zip_its_folder_and_a_zip_of_zips_give_the_same(here, tmp_path):
    files = {f"conversations-00{n}.json": [chatgpt(f"c{n}")] for n in range(2)}
    files |= {"user.json": {"id": "u"}, "shared_conversations.json": [{"id": "s"}], "a.png": b"\0"}
    assert here.take(zipped(files), "export.zip").added == 8
    zipfile.ZipFile(io.BytesIO(zipped(files))).extractall(tmp_path / "unpacked")
    portal = zipped({"User Online Activity/Conversations_1-chatgpt-0001.zip": zipped(files)})
    for report in (here.import_files([tmp_path / "unpacked"]), here.take(portal, "portal.zip")):
        assert (report.added, report.updated, report.unchanged) == (0, 0, 8)


def claude_download(folder, city="Lisbon"):
    """The files of a download, by part."""
    note = f"---\nname: Home\n---\n- [stated] Lives in {city} with two cats\n"
    memory = {
        "account_uuid": "a1",
        "conversations_memory": "**Work**\n\nRuns a shop.",
        "project_memories": {"p1": "The thesis is due in May."},
        "memory_files": [{"path": "/topics/home.md", "content": note}],
    }
    project = {"uuid": "p1", "name": "Thesis", "prompt_template": "Cite in APA.", "docs": [{}]}
    parts = {
        "conversations-000": {"conversations.json": [claude()]},
        "memories-000": {"memories/a1.json": memory},
        "projects-000": {"projects/p1.json": project},
        "light_metadata-000": {"users.json": [{"email_address": "a@example.com"}]},
    }
    folder.mkdir(exist_ok=True)
    for name, files in parts.items():
        (folder / f"{name}.zip").write_bytes(zipped(files))
    listed = [{"filename": f"{name}.zip"} for name in (*parts, "conversations-001")]
    (folder / "manifest-a1-2026-09-01.json").write_text(json.dumps({"data_files": listed}))
    return [folder / f"{name}.zip" for name in parts]


@pytest.mark.parametrize("given", ["folder", "zips", "unpacked apart", "unpacked together"])
def test_claudes_download_gives_conversations_and_memories(here, user_home, given):
    downloads = user_home / "Downloads"
    zips = claude_download(downloads)
    (downloads / "manifest-of-a-game.json").write_text('{"levels": 3}')
    for path in zips if given.startswith("unpacked") else ():
        with zipfile.ZipFile(path) as archive:
            archive.extractall(path.with_suffix("") if "apart" in given else downloads)
        path.unlink()
    report = here.import_files(zips if given == "zips" else [downloads])
    assert len(said(here)) == 2
    assert {r["text"]: r.get("tags") for r in here.records() if r["kind"] == "fact"} == {
        "**Work**\nRuns a shop.": None,
        "Home\nLives in Lisbon with two cats": None,
        "The thesis is due in May.": ["on-request"],
        "Thesis\nCite in APA.": ["on-request"],
    }
    assert any("conversations-001.zip" in note for note in report.notes) == (given != "zips")


def test_a_zip_among_other_downloads_is_not_skipped_in_silence(here, user_home):
    (downloads := user_home / "Downloads").mkdir()
    with zipfile.ZipFile(export := downloads / "a1f3-2026.zip", "w") as archive:
        archive.writestr("conversations.json", json.dumps([chatgpt()]))
    with pytest.raises(InputError, match=r"ChatGPT .* run `memnest-mcp import FILE"):
        here.import_files([downloads])
    (downloads / "notes.md").write_text("The till runs on port 81.")
    (note,) = here.import_files([downloads]).notes
    assert "skipped 1 zip" in note and "run `memnest-mcp import FILE" in note and not said(here)
    assert not any("skipped 1 zip" in n for n in here.import_files([downloads, export]).notes)
    assert said(here)


def test_a_newer_download_retires_what_claude_no_longer_remembers(here, user_home):
    here.import_files(claude_download(user_home / "first"))
    assert here.import_files(claude_download(user_home / "second", "Porto")).retired == 1
    assert here.texts("superseded") == ["Home\nLives in Lisbon with two cats"]


def test_a_purged_message_stays_out_of_a_conversation_that_was_branched_from_its_own(here):
    here.take(json.dumps([chatgpt()]), "conversations.json")
    here.erase(next(r["id"] for r in here.records() if r["text"] == "Which cache?"))
    report = here.take(json.dumps([chatgpt(), chatgpt("branched")]), "conversations.json")
    assert (report.kept_out, report.added) == (2, 3)
    assert "Which cache?" not in here.texts()


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: zipped({"conversations.json": b"[" + b" " * (40 << 20) + b"]"}), "100 times"),
        (lambda: zipped({"conversations.json": [chatgpt()]})[:-40], "cut short"),
        (lambda: zipped({"notes.md": b"A note"}), "unpack it"),
        (lambda: zipped({"conversations.json": [claude(), {"mapping": [1]}]}), "'mapping'"),
    ],
)
def test_a_bad_zip_is_refused_whole(here, make, cause):
    with pytest.raises(InputError, match=cause):
        here.take(make(), "export.zip")
    assert here.records() == []


def test_a_large_export_on_one_line_is_never_in_memory_whole(here, tmp_path):
    padded = [chatgpt(str(n)) | {"safe_urls": "한" * 100_000} for n in range(100)]
    path = tmp_path / "conversations.json"
    path.write_text(json.dumps(padded, ensure_ascii=False), encoding="utf-8")
    here.take(json.dumps([claude()]), "first.json")  # Loads the code.
    tracemalloc.start()
    report = here.import_files([path], dry_run=True)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert report.added == 400
    assert peak < path.stat().st_size / 2


def test_an_endless_record_is_refused_before_all_of_it_is_read(here, monkeypatch):
    monkeypatch.setattr("memnest_mcp.transfer.readers.json_files._MAX_VALUE", 1 << 20)
    with pytest.raises(InputError, match="line 2: a record is over 1 MB"):
        here.take('{"text": "Fine"}\n{"text": "' + "x" * (4 << 20) + '"}')
