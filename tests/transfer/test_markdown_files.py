import re
from pathlib import Path

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.system import times
from memnest_mcp.transfer.readers.markdown import split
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


def test_a_heading_alone_is_a_memory_only_if_it_states_something(here):
    report = here.take(
        "# Shop\n## Never push to main\n## Use pnpm\n"
        "## 배포 전에 리뷰를 받는다\n## Known issues\n-\n"
        "## Build And Test Commands\nTBD\n## Style\n**Naming**\n## Git\n### Squash every branch\n",
        "CLAUDE.md",
    )
    assert set(here.texts()) == {
        "Shop\nNever push to main",
        "Shop\nUse pnpm",
        "Shop\n배포 전에 리뷰를 받는다",
        "Shop > Git\nSquash every branch",
    }
    assert report.notes[0].endswith("Known issues, Build And Test Commands, Style")


@pytest.mark.parametrize("body", ["Store: **Postgres**", "- **Postgres**", "**Node 22**", "Redis"])
def test_a_short_body_is_no_empty_section(body):
    assert [piece.text for piece in split(f"## Stack\n{body}")] == [f"Stack\n{body.lstrip('- ')}"]


@pytest.mark.parametrize("first", ["- a", "- ab", "- 테스트는 pytest로 돌린다\n" * 200], ids=len)
@pytest.mark.parametrize("added", ["- Deploys need a review", "가끔 배포가 실패한다"])
def test_a_file_that_powershell_appended_to_is_refused_with_that_cause(here, first, added):
    with pytest.raises(InputError, match=r"NUL.*PowerShell"):
        here.take(f"{first}\n".encode() + f"{added}\r\n".encode("utf-16-le") * 3, "CLAUDE.md")
    assert here.records() == []


@pytest.mark.parametrize("encoding", ["cp949", "utf-16"])
def test_settings_that_are_not_utf8_are_refused(settings, encoding):
    settings.home.mkdir(parents=True, exist_ok=True)
    settings.file.write_bytes("# 대화를 저장한다\ncapture = true\n".encode(encoding))
    with pytest.raises(InputError, match="save it as UTF-8"):
        settings.reloaded()


def test_our_own_markdown_comes_back_with_kinds_and_scopes(here, machine, user_home):
    def essence(nest):
        names = ("text", "kind", "project", "pinned")
        return {tuple(record.get(name) for name in names) for record in nest.records()}

    here.remember("Answer in Korean", kind="preference", scope="user")
    here.remember("Use <b>SQS</b>:\nsee [why](docs/adr.md)", kind="decision", pinned=True)
    here.export_markdown(user_home / "out", None)
    other = machine()
    other.import_files([user_home / "out"])
    assert essence(other) == essence(here)

    here.remember("Release:\n\n    make release")
    here.export_markdown(user_home / "out", None)
    report = here.import_files([user_home / "out/MEMORY.md"])
    assert (report.added, report.updated, report.unchanged) == (0, 0, 3)


def test_a_repository_gives_every_agents_rules_and_names_the_rest(here, project):
    rules = [".cursor/rules/api/a.mdc", ".cursorrules", ".clinerules", "web/.clinerules/b.md"]
    rules += ["memory-bank/progress.md", ".github/copilot-instructions.md"]
    for name in (*rules, "docs/guide.md"):
        write(project / name, f"From {name}")
    report = here.import_files([Path()])
    assert set(here.texts()) == {f"From {name}" for name in rules}
    assert "guide.md" in report.notes[0]
    assert here.import_files([Path(".cursor/rules")]).unchanged == 1


@pytest.mark.parametrize(
    "fields",
    [
        "globs: src/**/*.{ts,tsx}, *.sql\ntags: [web, db]",
        'globs: ["src/**/*.{ts,tsx}", "*.sql"]\ntags:\n- web\n- "#db"',
        "paths:\n  - 'src/**/*.{ts,tsx}'\n  - '*.sql'  # migrations\ntags: web, db",
        'applyTo: "src/**/*.{ts,tsx},*.sql"\ntags: #web #db',
    ],
)
def test_a_rule_is_found_for_the_files_that_its_globs_match(here, project, fields):
    write(project / ".cursor/rules/a.mdc", f"---\ndescription:\n{fields}\n---\nName every export.")
    here.import_files([project])
    (rule,) = here.records()
    assert (rule["paths"], rule["tags"]) == (["src/**/*.{ts,tsx}", "*.sql"], ["web", "db"])
    files = ["src/a.ts", "src/app/[id]/page.tsx", "db/001.sql", "src/a.py", "lib/src/a.ts"]
    assert [file for file in files if here.newest(path=file).records] == files[:3]


@pytest.mark.parametrize(("tag", "kept"), [("<private>", False), ("`<private>`", True)])
def test_what_an_unclosed_private_tag_hides_is_reported(tag, kept, here, project):
    write(project / "CLAUDE.md", f"Doxygen hides {tag} members.\n\nNever drop the audit table.\n")
    report = here.import_files([project / "CLAUDE.md"])
    assert any("audit" in text for text in here.texts()) == kept
    assert any("<private>" in note for note in report.notes) != kept


def test_a_rule_after_a_dead_link_is_kept(here, project):
    rule = "[Deploy guide](docs/deploy.md): never deploy without the VPN."
    write(project / "CLAUDE.md", f"- {rule}\n")
    here.import_files([project / "CLAUDE.md"])
    assert [rule in text for text in here.texts()] == [True]


def test_a_folder_of_notes_is_read_with_its_subfolders_and_without_dead_links(here, user_home):
    notes = user_home / "notes"
    write(notes / "index.md", "- [Cache](ops/cache.md)\n- [Old plan](old%20plan.md): dropped\n")
    write(notes / "ops/cache.md", "[Redis](gone.md) holds the sessions.")
    write(notes / "daily/2026-03-15.md", "Moved the cache.")
    write(notes / ".trash/old.md", "Deleted.")
    report = here.import_files([notes])
    assert set(here.texts()) == {"[Redis](gone.md) holds the sessions.", "Moved the cache."}
    assert report.notes[0].endswith("links to absent files: old plan.md")
