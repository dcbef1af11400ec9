import re
from pathlib import Path

from memnest_mcp.system import times
from memnest_mcp.transfer.markdown import split
from tests.support import git_repository

SAMPLE = (Path(__file__).parents[1] / "data/transfer/CLAUDE.md").read_text(encoding="utf-8")


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    return path


def test_each_memory_keeps_its_heading_its_introduction_and_whole_code(here):
    report = here.take(SAMPLE, "CLAUDE.md")
    assert set(here.texts()) == {
        "Build\nRun the tests with:\n```sh\n# not a heading\nmake test\n\nmake lint\n```",
        "Build > Release\n1. Tag the commit.\n2. Push the tag.",
        "Style\nNever do these:\nCommit directly to the main branch\n- not even for a typo",
        "Style\nNever do these:\n금요일 오후에 배포하기",
        "Style\nWe run on:\n- Redis\n- Node 22\n| Service | Port |\n|---|---|\n| api | 8080 |",
    }
    assert "@AGENTS.md" in report.notes[0]


def test_the_same_markdown_saved_another_way_adds_nothing(here):
    here.take(SAMPLE, "CLAUDE.md")
    for encoding in ("utf-8-sig", "utf-16", "cp949"):
        report = here.take(SAMPLE.replace("\n", " \r\n").encode(encoding), "CLAUDE.md")
        assert (report.added, report.unchanged) == (0, 5)
    assert here.take(SAMPLE.replace(" ", "\xa0"), "CLAUDE.md").added == 0


def test_no_line_of_prose_or_code_is_lost():
    text = (
        "Intro:\n\n> quoted\n\n- one long enough item\n\n      code in it\n\n[a]: b\n\n<b>x</b>\n"
    )
    kept = "\n".join(piece.text for piece in split(text))
    assert set(re.findall(r"\w+", text)) == set(re.findall(r"\w+", kept))


def test_a_private_block_stays_out_even_across_paragraphs(here):
    here.take("Before.\n\n<private>\n\n- my diagnosis is\n\n# rare\n</private>\n\nAfter.", "a.md")
    assert "diagnosis" not in here.export().decode()
    assert {"Before.", "After."} <= set(here.texts())


def test_auto_memory_goes_to_its_project_one_memory_a_file(here, user_home):
    blog = git_repository(user_home / "my.work" / "the-blog")
    folder = user_home / ".claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(blog)) / "memory"
    write(folder / "MEMORY.md", "# Memory index\n- [DB](db.md) — tests\n- [Role](role.md) — who\n")
    write(
        folder / "db.md",
        "---\nname: db\ndescription: Tests: use a real database\nmetadata:\n  type: feedback\n---\n"
        "No mocks.\n\n**Why:** they hid a bug.\n",
    )
    write(
        folder / "role.md",
        "---\ndescription: >\n  A data\n  scientist\ntype: user\n---\nNew to Go.",
    )
    write(folder.parent / "transcript.jsonl", '{"type": "user"}')
    here.import_files([user_home / ".claude"])
    assert {(r["text"], r["kind"], r["project"]) for r in here.records()} == {
        (
            "Tests: use a real database\nNo mocks.\n\n**Why:** they hid a bug.",
            "preference",
            "the-blog",
        ),
        ("A data scientist\nNew to Go.", "preference", None),
    }


def test_a_repository_gives_its_instruction_files_and_nothing_else(here, user_home):
    blog = git_repository(user_home / "blog")
    for name in ("AGENTS.md", "web/CLAUDE.md", "README.md", "node_modules/x/AGENTS.md"):
        write(blog / name, f"From {name}")
    here.import_files([blog])
    found = {(record["text"], record["project"]) for record in here.records()}
    assert found == {("From AGENTS.md", "blog"), ("From web/CLAUDE.md", "blog")}


def test_dated_logs_keep_their_day_and_their_dialogue_becomes_turns(here, user_home):
    write(
        user_home / ".openclaw/workspace/memory/2026-03-15-cache.md",
        "# 2026-03-15\n\n## Notes\n- Moved the cache to Redis\n\n## Chat\n"
        "Session Date: 2026-03-15\nUser: Is it faster?\nAssistant: Yes.\n"
        "### Figures\n```\n# twice\n```\n",
    )
    here.import_files([user_home / ".openclaw/workspace"])
    records = here.records()
    assert [(record.get("speaker"), record["text"]) for record in records] == [
        (None, "Notes\nMoved the cache to Redis"),
        ("user", "Is it faster?"),
        ("assistant", "Yes.\n### Figures\n```\n# twice\n```"),
    ]
    day = times.iso(times.parse("2026-03-15", "day"))
    assert {(record["created_at"], record["scope"]) for record in records} == {(day, "user")}


def test_an_auto_memory_reads_the_same_with_trailing_spaces_and_capitals(here):
    clean = "---\nname: Role\ntype: user\n---\nWorks on billing.\nReads Korean.\n"
    here.take(clean.replace("\n", "  \n").replace("user", "User"), "role.md")
    (record,) = here.records()
    assert (record["text"], record["scope"]) == ("Role\nWorks on billing.\nReads Korean.", "user")
