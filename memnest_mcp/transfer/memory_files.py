"""The Markdown that agents keep today: instructions, rules, auto-memory folders and dated logs."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from typing import Any
from urllib.parse import unquote

from ..errors import InputError
from ..records import MAX_REFERENCES, MAX_TAG_LENGTH, MAX_TAGS, MEMORY_KINDS, Record
from ..redaction import is_private_to_end, redact
from ..system import git, times
from ..text import languages
from ..text.paths import normalized
from . import front_matter
from .drafts import UNDATED, USER, Draft, Owner, Source, note_record
from .front_matter import FrontMatter
from .markdown import sections, split

OUR_MARK = "<!-- Written by memnest-mcp."
DATED_LOG = r"(?i)(\d{4})[-_.]?(\d\d)[-_.]?(\d\d)(?:[-_ ].*)?\.md"
_LINK = r"(?:\d+\. |- )?\[[^\]\n]*\]\(<?([^)\n>]{1,200})>?\)(.*)"
_OUR_HEADING = r"## \w+(?: \((?:(user)|project (.+))\))?"
_OUR_LINE = r"- \[(.+?)\] (\d{4}-\d\d-\d\d) (\w+)( \(done\))?: (.+)"
_SPEAKER = r"(?im)^(?:\*\*)?(user|assistant)(?::\*\*|\*\*:|:)[ \t]*"
# The kinds for the types of Claude's auto-memory.
_KINDS = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}


def read_markdown(
    text: str, path: Path, source: Source, others: Collection[Path]
) -> Iterator[Draft]:
    """`others` are the files that are imported along with this one."""
    text = text.replace("\xa0", " ")  # From a web page. Markdown's syntax knows only spaces.
    if is_private_to_end(text):
        source.note("left out all that follows a <private>; close it, or put it in backticks")
    # A private block or a key may span the places where the text is cut.
    text, masked = redact(text)
    source.masked += masked
    likely, day = _likely_owner(path), _day_of(path)
    if OUR_MARK in text and text.lstrip().startswith("# Memories"):
        text, drafts = _take_our_own(text, likely)
        yield from drafts
    about = front_matter.read(text)
    labels: dict[str, Any] = {"tags": _tags(about, source), "paths": _globs(about, path)}
    body = about.body if about.body.strip() else about.text("description")
    first_line = text.count("\n") - about.body.count("\n") + 1
    if kind := _KINDS.get(about.text("type").lower()):
        title = about.text("description") or about.text("name")
        whole = "\n".join([title, *map(str.rstrip, about.body.strip().split("\n"))]).strip()
        owner = USER if about.text("type").lower() == "user" else likely
        yield Draft(1, replace(note_record(whole, day, kind), **labels), likely_owner=owner)
        return
    if day != UNDATED:
        body, turns = _take_conversations(body, path.stem, day)
        yield from (Draft(first_line + line, turn, None, likely) for line, turn in turns)
    empty, absent = [], []
    for piece in split(body):
        if not piece.body:
            empty.append(piece.headings[-1])
        elif (missing := _index_of(piece.body, path, others)) is not None:
            absent += missing
        elif re.fullmatch(r"(?:@[^\s@]*[./][^\s@]*+\s*)+", piece.body):
            source.note(f"did not follow {' '.join(piece.body.split())}; import it by name")
        else:
            record = replace(note_record(piece.text, day), **labels)
            yield Draft(first_line + piece.line, record, None, likely)
    for what, names in (("links to absent files", absent), ("empty sections", empty)):
        if names:
            source.note(f"left out {what}: {shorten(', '.join(names), 200, placeholder=' …')}")


def _index_of(body: str, path: Path, others: Collection[Path]) -> list[str] | None:
    """If `body` only links to files that are imported too or are absent: the absent ones."""
    lines = body.split("\n")
    absent = []
    for line in lines[len(lines) > 1 and lines[0].rstrip("*").endswith(":") :]:
        if not (link := re.fullmatch(_LINK, line)) or re.match(r"\w+:", link[1]):
            return None
        name = unquote(link[1].partition("#")[0])
        if name and path.parent / name not in others:
            is_sentence = re.match(r"\s*\w", link[2])  # Rather than an entry: "[DB](db.md): tests".
            if is_sentence or languages.has("rule", link[2]) or os.path.exists(path.parent / name):
                return None
            absent.append(name)
    return absent


def _tags(about: FrontMatter, source: Source) -> tuple[str, ...]:
    tags = [tag.strip() for item in about.items("tags", "tag") for tag in item.split(" #")]
    kept = [tag.lstrip("#") for tag in tags if len(tag) <= MAX_TAG_LENGTH][:MAX_TAGS]
    if len(kept) < len(tags):
        source.note(f"kept {MAX_TAGS} tags at most, of up to {MAX_TAG_LENGTH} characters")
    return tuple(kept)


def _globs(about: FrontMatter, path: Path) -> tuple[str, ...]:
    """The files that a rule is for, from the top of the repository."""
    globs = [normalized(g).lstrip("/") for g in about.items("globs", "paths", "applyto")]
    # A pattern for all files is about none, and one that excludes files names none.
    globs = [glob for glob in globs if glob.strip("*/.") and not glob.startswith("!")]
    holder = next(
        (p.parent for p in path.absolute().parents if p.name in (".cursor", ".claude")), None
    )
    repository = git.find(holder) if globs and holder else None
    if holder and repository and repository.top in holder.resolve().parents:
        below = holder.resolve().relative_to(repository.top).as_posix()
        globs = [
            glob if glob.startswith(f"{below}/") else f"{below}/{'**/' * ('/' not in glob)}{glob}"
            for glob in globs
        ]
    return tuple(globs[:MAX_REFERENCES])


def _take_our_own(text: str, likely: Owner | None) -> tuple[str, list[Draft]]:
    """The memories in a MEMORY.md of `export --markdown`, and what the user has added to it."""
    rest, drafts = [], []
    owner, pinned = None, False
    for number, line in enumerate(map(str.rstrip, text.split("\n")), start=1):
        if heading := re.fullmatch(_OUR_HEADING, line):
            owner = USER if heading[1] else None
            likely = Owner(_unescaped(heading[2])) if heading[2] else likely
            pinned = line.startswith("## Pinned")
        elif (item := re.fullmatch(_OUR_LINE, line)) and item[3] in MEMORY_KINDS:
            said = note_record(_unescaped(item[5]), _day_of(Path(f"{item[2]}.md")), item[3])
            record = replace(said, pinned=pinned, done=bool(item[4]))
            drafts.append(Draft(number, record, owner, likely, copy_of=item[1]))
        elif line not in ("# Memories", "[Root](ROOT.md)"):
            rest.append(line)
            continue
        rest.append("")
    return "\n".join(rest), drafts


def _unescaped(text: str) -> str:
    return text.replace(" ⏎ ", "\n").replace("&lt;", "<").replace("&#40;", "(")


def _day_of(path: Path) -> datetime:
    if match := re.fullmatch(DATED_LOG, path.name):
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
