"""The Markdown that agents keep today: instruction files, auto-memory folders and dated logs."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path

from ..errors import InputError
from ..records import Record
from ..redaction import redact
from ..system import git, times
from .drafts import UNDATED, USER, Draft, Owner, Source, note_record
from .markdown import sections, split

_MEMORY_FILE = (
    r"(?i)(?:claude(?:\.local)?|agents(?:\.override)?|gemini|memory|user)\.md|memory\.jsonl?"
)
_DATED_LOG = r"(?i)(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_ ].*)?\.md"
_FRONT_MATTER = r"(?s)\s*---[ \t]*\n(?=[\w-]+:)(.*?)\n---[ \t]*(?:\n|$)"
_SPEAKER = r"(?im)^(?:\*\*)?(user|assistant)(?::\*\*|\*\*:|:)[ \t]*"
# The kinds for the types of Claude's auto-memory.
_KINDS = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}


def find_in(folder: Path) -> list[Path]:
    """The memory files at or below `folder`; failing that, the Markdown files directly in it."""
    found = []
    for parent, folders, names in os.walk(folder):
        here = Path(parent)
        folders[:] = [name for name in folders if _may_hold_memory(name)]
        all_count = here.name == "memory" or here.parts[-2:] == (".claude", "rules")
        for name in names:
            path = here / name
            if re.fullmatch(_MEMORY_FILE, name) or (
                name.lower().endswith(".md")
                and (all_count or re.fullmatch(_DATED_LOG, name) or _is_auto_memory(path, names))
            ):
                found.append(path)
    return sorted(found or (path for path in folder.iterdir() if path.suffix.lower() == ".md"))


def read_markdown(
    text: str, path: Path, source: Source, others: Collection[Path]
) -> Iterator[Draft]:
    """`others` are the files that are imported along with this one."""
    text = text.replace("\xa0", " ")  # From a web page. Markdown's syntax knows only spaces.
    # A private block or a key may span the places where the text is cut.
    text, masked = redact(text)
    source.masked += masked
    likely, day = _likely_owner(path), _day_of(path)
    about, body = _front_matter(text)
    first_line = text.count("\n") - body.count("\n") + 1
    if kind := _KINDS.get(about.get("type", "").lower()):
        title = about.get("description") or about.get("name", "")
        whole = "\n".join([title, *(line.rstrip() for line in body.strip().split("\n"))]).strip()
        owner = USER if about["type"].lower() == "user" else likely
        yield Draft(1, note_record(whole, day, kind), likely_owner=owner)
        return
    if day != UNDATED:
        body, turns = _take_conversations(body, path.stem, day)
        yield from (Draft(first_line + line, turn, None, likely) for line, turn in turns)
    for piece in split(body):
        link = re.match(r"\[[^\]\n]*\]\(([^)\n]{1,200})\)[^\n]*$", piece.body)
        if link and path.parent / link[1] in others:
            continue  # A line of an index.
        if re.fullmatch(r"(?:@[^\s@]*[./][^\s@]*+\s*)+", piece.body):
            source.note(f"did not follow {' '.join(piece.body.split())}; import it by name")
            continue
        yield Draft(first_line + piece.line, note_record(piece.text, day), None, likely)


def _may_hold_memory(folder: str) -> bool:
    if folder.startswith("."):
        return folder == ".claude"
    return folder not in ("node_modules", "site-packages", "vendor", "plugins", "worktrees")


def _is_auto_memory(path: Path, siblings: list[str]) -> bool:
    if "MEMORY.md" not in siblings or not path.is_file():
        return False
    with path.open("rb") as file:
        return b"---" in file.read(16).replace(b"\0", b"")


def _front_matter(text: str) -> tuple[dict[str, str], str]:
    """Read by line, not as YAML: agents write descriptions with unquoted colons."""
    match = re.match(_FRONT_MATTER, text)
    if not match:
        return {}, text
    fields = re.findall(
        r"(?m)^([ \t]*)([\w-]+):[ \t]*(?:[>|]-?$)?(.*(?:\n\1[ \t]++(?![\w-]+:).*)*)", match[1]
    )
    about = {name.lower(): " ".join(value.split()).strip("\"'") for _, name, value in fields}
    return about, text[match.end() :]


def _day_of(path: Path) -> datetime:
    if match := re.fullmatch(_DATED_LOG, path.name):
        with suppress(InputError):
            return times.parse("-".join(match.groups()), "the file's name")
    return UNDATED


def _take_conversations(text: str, log: str, day: datetime) -> tuple[str, list[tuple[int, Record]]]:
    """Turns from the sections that are dialogue, and the text with those sections blanked."""
    rest, turns, line = [], [], 0
    for section in sections(text):
        opening, *spoken = re.split(_SPEAKER, section)
        if "assistant" in map(str.lower, spoken[::2]):  # "User: postgres" alone is a note.
            title = opening.partition("\n")[0].strip("# ")
            session = f"{log} {title}".strip()[:200]
            for speaker, words in zip(spoken[::2], spoken[1::2], strict=True):
                turn = note_record(words.strip(), day, "turn")
                if turn.text:
                    turns.append((line, replace(turn, session=session, speaker=speaker.lower())))
            opening = re.sub(r"(?im)^[-* ]*(?:session [\w ]{1,10}|source)\**:.*", "", opening)
            rest.append(opening + "\n" * (section.count("\n") - opening.count("\n")))
        else:
            rest.append(section)
        line += section.count("\n")
    return "".join(rest), turns


def _likely_owner(path: Path) -> Owner | None:
    """The user for a host's own folder, else the project that the file lies in or is kept for."""
    path, home = path.absolute(), Path.home()
    if path.parts[-4:-3] == ("projects",) and path.parent.name == "memory":
        folder = _folder_named(path.parts[-3], Path(path.anchor))
        if folder is None:
            return None
        return USER if folder == home else Owner(str(folder))
    if path.is_relative_to(home) and path.relative_to(home).parts[0].startswith("."):
        return USER
    repository = git.find(path.parent)
    return Owner(str(repository.top)) if repository and repository.top != home else None


def _folder_named(slug: str, start: Path) -> Path | None:
    """Claude names a project's folder after its path, with a dash for every other character."""
    own = re.sub("[^A-Za-z0-9]", "-", str(start))
    if own == slug:
        return start
    if slug.startswith(own):
        with suppress(OSError):
            for child in sorted(start.iterdir()):
                if os.path.isdir(child) and (found := _folder_named(slug, child)):
                    return found
    return None
