"""The Markdown export."""

import re
from urllib.parse import unquote

import pytest
from markdown_it import MarkdownIt

from memnest_mcp.errors import InputError
from tests.support import files_holding, run


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "내 메모"


@pytest.fixture
def export(nest, owners, folder):
    return lambda: nest.services.tree.export_markdown(folder, owners)


def parsed(path):
    blocks = MarkdownIt().parse(path.read_text("utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ()))]


def test_every_file_is_reached_by_links_from_the_root(save, talk, folder):
    for n in range(4):
        save(f"The invoices have {n} in the ledger.", f"2026-03-2{n}T10:00")
        save(f"배송은 {n}일에 배송을 한다.", "2026-04-01T10:00")
    code = "Run this:\n\n```sh\n  make  build\n```"
    talk("s1", "2026-03-31T10:00", "How do I build?", code)
    run("export", "--markdown", folder)
    seen, waiting = set(), [folder / "ROOT.md"]
    while waiting:
        if (path := waiting.pop().resolve()) not in seen:
            seen.add(path)
            links = [token.attrs["href"] for token in parsed(path) if token.type == "link_open"]
            waiting += [path.parent / unquote(link) for link in links]
    assert seen == {path.resolve() for path in folder.rglob("*.md")}
    for name in ("MEMORY", "monthly/2026-04", "weekly/2026-W14", "topics/topic-배송"):
        assert (folder / f"{name}.md").resolve() in seen
    log = parsed(folder / "logs/2026-03-31.md")
    assert [token.content for token in log if token.type == "fence"][1] == code + "\n"


def test_files_that_are_not_ours_or_were_edited_are_left_alone(save, export, folder, tmp_path):
    save("Deploys need a review.", "2026-03-15T10:00")
    export()
    (folder / "MEMORY.md").write_text("My own notes.")
    (folder / "daily/notes.md").write_text("More notes.")
    edited = folder / "daily/2026-03-15.md"
    edited.write_text(edited.read_text("utf-8").replace("review", "second review"), "utf-8")
    (folder / "ROOT.md").replace(tmp_path / "elsewhere.md")
    (folder / "ROOT.md").symlink_to(tmp_path / "elsewhere.md")
    kept = [folder / "ROOT.md", folder / "MEMORY.md", edited]
    before = [path.read_bytes() for path in (*kept, folder / "daily/notes.md")]
    save("Rollbacks need none.", "2026-03-15T11:00")
    assert export().kept == kept
    assert [path.read_bytes() for path in (*kept, folder / "daily/notes.md")] == before
    assert "Rollbacks" in (folder / "logs/2026-03-15.md").read_text("utf-8")


def test_exporting_again_removes_what_was_deleted(nest, save, export, folder):
    save("Deploys need a review.", "2026-03-15T10:00")
    secret = save("The codename is zebrafish.", "2026-05-02T10:00")
    export()
    assert files_holding(folder, "zebrafish")
    nest.services.memories.forget(secret.id)
    export()
    assert files_holding(folder, "zebrafish") == []


def test_stored_text_makes_no_html_image_or_link(save, talk, export, folder):
    text = "<img src=x onerror=alert(1)> ![a](http://example.com/a) [b](b.md) <http://example.com>"
    save(text, "2026-03-15T10:00")
    talk("<b>", "2026-03-15T10:00", f"```\n````\n{text}")
    for path in export().written:
        *tokens, _signature = parsed(path)
        assert not {"html_inline", "html_block", "image"} & {token.type for token in tokens}
        links = [token.attrs["href"] for token in tokens if token.type == "link_open"]
        assert all((path.parent / link).exists() for link in links)


def test_a_file_in_place_of_the_folder_is_refused(export, folder):
    folder.write_text("Mine.")
    with pytest.raises(InputError, match="give a folder"):
        export()


def test_a_file_lists_all_children_where_a_reply_would_page(talk, export, folder):
    for n in range(120):
        talk(f"s{n}", "2026-03-15T10:00", f"Please review ticket {n} for the billing team today.")
    export()
    page = (folder / "daily/2026-03-15.md").read_text("utf-8")
    assert re.findall(r"^- session:(\w+)", page, re.MULTILINE) == [f"s{n}" for n in range(120)]
