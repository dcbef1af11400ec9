"""Which files of a folder to import."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from . import chats
from .memory_files import DATED_LOG, OUR_MARK

MARKDOWN = (".md", ".markdown", ".mdc")
# What agents keep, by the end of its path.
_AGENT_FILE = re.compile(
    r"""(?ix) / (?:
        (?:claude(?:\.local)? | agents(?:\.override)? | gemini | memory | user) \.md
        | memory\.jsonl? | memory/[^/]+\.md
        | \.(?:cursor|cline|windsurf)rules | \.github/copilot-instructions\.md
        | (?:\.(?:claude|cursor|windsurf)/rules | \.github/instructions | memory-bank) /.+\.mdc?
        | \.clinerules/.+\.(?:md|txt)
    )$"""
)
_AGENT_FOLDERS = (".claude", ".cursor", ".windsurf", ".github", ".clinerules")
_NOT_OURS = ("node_modules", "site-packages", "vendor", "plugins", "worktrees", "extensions")
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".txt", ".canvas")


class Found(NamedTuple):
    files: list[Path]
    passed_over: list[Path]  # Other Markdown files.


def find_in(folder: Path) -> Found:
    """An unpacked export of chats; else the files that agents keep; else a folder's notes."""
    if exported := _chat_files(folder):
        return Found(exported, [])
    paths = sorted(_files_below(folder))
    markdown = [path for path in paths if path.suffix.lower() in MARKDOWN]
    top = folder.resolve()
    indexed = {path.parent for path in paths if path.name == "MEMORY.md"}
    kept = [
        path
        for path in paths
        if _AGENT_FILE.search((top / path.relative_to(folder)).as_posix())
        or (path.parent in indexed and path.suffix == ".md" and b"---" in _head(path, 16))
    ]
    others = sum(p.suffix.lower() not in _ATTACHMENTS and p.name[0] != "." for p in paths)
    if not kept and 2 * len(markdown) >= others:  # Mostly notes, as a code base is not.
        return Found(markdown, [])
    kept += (path for path in markdown if re.fullmatch(DATED_LOG, path.name))
    chosen = set(kept) or {path for path in markdown if path.parent == folder}
    return Found(sorted(chosen), [path for path in markdown if path not in chosen])


def _files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        if "ROOT.md" in names and OUR_MARK.encode() in _head(here / "ROOT.md", 1 << 20):
            # The other files of our own Markdown export only quote and count.
            folders[:], names = [], [name for name in names if name == "MEMORY.md"]
        folders[:] = [
            name
            for name in folders
            if name in _AGENT_FOLDERS or not (name.startswith(".") or name in _NOT_OURS)
        ]
        # "._" starts the metadata that macOS writes beside a file.
        yield from (here / n for n in names if not n.startswith("._") and (here / n).is_file())


def _chat_files(folder: Path) -> list[Path]:
    found = sorted(p for p in folder.iterdir() if re.fullmatch(chats.FILES, p.name) and p.is_file())
    heads = (_head(path, 1 << 16) for path in found)
    return found if any(re.search(rb'"(?:mapping|chat_messages)"', h) for h in heads) else []


def _head(path: Path, size: int) -> bytes:
    with path.open("rb") as file:
        return file.read(size).replace(b"\0", b"")
