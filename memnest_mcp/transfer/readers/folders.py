"""Which files to import, given some files and folders."""

import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from ...errors import InputError
from ...text.plurals import counted
from ..drafts import Source
from . import chats
from .origins import JSON, MARKDOWN, STDIN, Origin, is_agent_file, locate
from .rule_files import AGENT_FOLDERS

DATED_LOG = r"(?i)(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_ ].*)?\.md"
EXPORT_MARK = "<!-- Written by memnest-mcp."
_THIRD_PARTY = ("node_modules", "site-packages", "vendor", "plugins", "worktrees", "extensions")
_ATTACHMENTS = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".pdf", ".txt", ".canvas")
_MAX_NAMED = 3  # Skipped files that a note lists.
_ZIP_ADVICE = "for a zip with chats from ChatGPT or claude.ai, run `memnest-mcp import FILE.zip`"


def files_at(paths: Sequence[Path], note: Callable[[str], object]) -> dict[Path, Origin]:
    """The named files, and those found in the named folders. `note` hears of any left out."""
    files: dict[Path, Origin] = {}
    skipped: set[Path] = set()
    for path in paths:
        try:
            if named := [path] if path == STDIN or not path.is_dir() else _chat_export(path):
                files |= {file: locate(file) for file in named}
                continue
            found, others = _find_in(path)
            if not found:
                hint = f", such as {others[0]}" if others else ""
                advice = f"name the files to import{hint}; {_ZIP_ADVICE}"
                raise InputError(f"{path} has no Markdown memory files; {advice}")
            code = _is_code_base(path)
            files |= {f: locate(f, path, among_code=code) for f in found if f not in files}
            skipped.update(others)
        except OSError as error:
            raise Source(str(error.filename)).unreadable(error) from None
    if zips := {file for path in paths for file in path.glob("*.zip")} - set(files):
        note(f"skipped {counted(len(zips), 'zip')} in {min(zips).parent}; {_ZIP_ADVICE}")
    if left := sorted(skipped - set(files), key=lambda path: (len(path.parts), path)):
        names = ", ".join(map(str, left[:_MAX_NAMED])) + (", …" if left[_MAX_NAMED:] else "")
        count = counted(len(left), "other Markdown file")
        note(f"skipped {count} ({names}); name a file or its folder to import it")
    for path in [path for path, origin in files.items() if origin.links_out]:
        note(f"{path}: did not follow its link out of the project's notes; import the real file")
        del files[path]
    return files


def _is_code_base(folder: Path) -> bool:
    """Whether its top has a file that a folder of notes or of an agent's data would not."""
    data = (*MARKDOWN, *JSON, *_ATTACHMENTS)
    names = (path.name.lower() for path in folder.iterdir() if path.is_file())
    return any(n.startswith(".git") or not (n.startswith(".") or n.endswith(data)) for n in names)


def _chat_export(folder: Path) -> list[Path]:
    """The files of a ChatGPT or claude.ai export that was downloaded or unpacked here."""
    parts = [part for part in folder.iterdir() if re.fullmatch(chats.PART, part.stem)]
    unpacked = (
        path
        for top in (folder, *filter(Path.is_dir, parts))
        for pattern in ("*.json", "memories/*.json", "projects/*.json")
        for path in top.glob(pattern)
        if re.search(chats.FILES, path.as_posix()) and path.is_file()
    )
    fields = "|".join(f'"{name}"' for name in chats.FIELDS).encode()
    found = [path for path in unpacked if re.search(fields, _head(path, 1 << 16))]
    found += (part for part in parts if part.suffix == ".zip")
    # Through a link, a repository's file would pass for one that git does not track.
    found = [p for p in found if p.resolve() == folder.resolve() / p.relative_to(folder)]
    # A code base may well have a manifest, or projects.
    is_export = any(re.search("conversations|memories", str(p.relative_to(folder))) for p in found)
    return sorted(found) if is_export else []


def _find_in(folder: Path) -> tuple[list[Path], list[Path]]:
    """The agents' files below `folder`, or else its notes; and the Markdown files left out."""
    paths = sorted(_files_below(folder))
    markdown = [path for path in paths if path.suffix.lower() in MARKDOWN]
    indexed = {path.parent for path in paths if path.name == "MEMORY.md"}
    kept = []
    for path in paths:
        below = path.relative_to(folder)
        is_note = path.parent in indexed and path.suffix == ".md" and b"---" in _head(path, 16)
        if (is_note or is_agent_file(folder.resolve() / below)) and "skills" not in below.parts:
            kept.append(path)
    others = sum(p.suffix.lower() not in _ATTACHMENTS and p.name[0] != "." for p in paths)
    if not kept and 2 * len(markdown) >= others:  # Mostly notes, so not a code base.
        return markdown, []
    kept += (path for path in markdown if re.fullmatch(DATED_LOG, path.name))
    chosen = set(kept) or {path for path in markdown if path.parent == folder}
    return sorted(chosen), [path for path in markdown if path not in chosen]


def _files_below(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        if "ROOT.md" in names and EXPORT_MARK.encode() in _head(here / "ROOT.md", 1 << 20):
            # The other files of `export --markdown` only quote and count.
            folders[:], names = [], [name for name in names if name == "MEMORY.md"]
        folders[:] = [
            name
            for name in folders
            if name in AGENT_FOLDERS or not (name.startswith(".") or name in _THIRD_PARTY)
        ]
        # "._" starts the metadata that macOS writes beside a file.
        yield from (here / n for n in names if not n.startswith("._") and (here / n).is_file())


def _head(path: Path, size: int) -> bytes:
    """The first bytes of a file, without the NULs of UTF-16."""
    if not path.is_file():  # A link to a device or a pipe could block.
        return b""
    with path.open("rb") as file:
        return file.read(size).replace(b"\0", b"")
