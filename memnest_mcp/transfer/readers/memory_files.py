"""The Markdown that agents keep today: instructions, rules, auto-memory folders and dated logs."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from textwrap import shorten
from urllib.parse import unquote

from ...errors import InputError
from ...records import MAX_TAG_LENGTH, MAX_TAGS, MEMORY_KINDS, ON_REQUEST, Record
from ...redaction import is_private_to_end
from ...system import times
from ...text import languages
from ..drafts import UNDATED, USER, Draft, Owner, Source, draft_record
from . import codex_memory, front_matter
from .folders import DATED_LOG, EXPORT_MARK
from .markdown import sections, split
from .origins import Origin
from .rule_files import activation

_LINK = r"(?:\d+\. |- )?\[[^\]\n]*\]\(<?([^)\n>]{1,200})>?\)(.*)"
_EXPORTED_HEADING = r"## \w+(?: \((?:(user)|project (.+))\))?"
_EXPORTED_LINE = r"- \[(.+?)\] (\d{4}-\d\d-\d\d) (\w+)( \(done\))?: (.+)"
_SPEAKER = r"(?im)^(?:\*\*)?(user|assistant)(?::\*\*|\*\*:|:)[ \t]*"
# The kinds for the types of Claude's auto-memory.
_KINDS = {"user": "preference", "feedback": "preference", "project": "fact", "reference": "fact"}


def read_markdown(text: str, origin: Origin, source: Source) -> Iterator[Draft]:
    text = text.replace("\xa0", " ")  # From a web page. Markdown's syntax knows only spaces.
    if is_private_to_end(text):
        source.note("left out all that follows a <private>; close it, or put it in backticks")
    text = source.mask(text)  # A private block or a key may span several paragraphs.
    path, likely, day = origin.path, origin.owner, _day_of(origin.path)
    if codex_memory.recognizes(text, origin.location):
        yield from codex_memory.read(text, origin, source)
        return
    if EXPORT_MARK in text and text.lstrip().startswith("# Memories"):
        text, drafts = _take_exported(text, likely)
        yield from drafts
    head = front_matter.read(text)
    globs, on_request = activation(head, origin.relative)
    tags = _tags([ON_REQUEST] * on_request + list(head.items("tags", "tag")), source)
    body = head.body if head.body.strip() else head.text("description")
    first_line = text.count("\n") - head.body.count("\n") + 1
    if kind := _KINDS.get(head.text("type").lower()):
        title = head.text("description") or head.text("name")
        whole = "\n".join([title, *map(str.rstrip, head.body.strip().split("\n"))]).strip()
        record = source.memory(whole, day, kind=kind, tags=tags, paths=globs)
        yield Draft(1, record, None, USER if head.text("type").lower() == "user" else likely)
        return
    if day != UNDATED:
        body, turns = _take_conversations(body, path.stem, day)
        yield from (Draft(first_line + line, turn, None, likely) for line, turn in turns)
    empty, absent = [], []
    for piece in split(body):
        if not piece.body:
            empty.append(piece.headings[-1])
        elif (missing := _dead_links_of_index(piece.body, path, source)) is not None:
            absent += missing
        elif re.fullmatch(r"(?:@[^\s@]*[./][^\s@]*+\s*)+", piece.body):
            source.note(f"did not follow {' '.join(piece.body.split())}; import it by name")
        else:
            record = source.memory(piece.text, day, tags=tags, paths=globs)
            yield Draft(first_line + piece.line, record, None, likely)
    for what, names in (("links to absent files", absent), ("empty sections", empty)):
        if names:
            source.note(f"left out {what}: {shorten(', '.join(names), 200, placeholder=' …')}")


def _dead_links_of_index(body: str, path: Path, source: Source) -> list[str] | None:
    """If `body` only links to files that are imported too or are absent: the absent ones."""
    lines = body.split("\n")
    absent = []
    for line in lines[len(lines) > 1 and lines[0].rstrip("*").endswith(":") :]:
        if not (link := re.fullmatch(_LINK, line)) or re.match(r"\w+:", link[1]):
            return None
        name = unquote(link[1].partition("#")[0])
        if name and path.parent / name not in source.imported_with:
            is_sentence = re.match(r"\s*\w", link[2])  # Rather than an entry: "[DB](db.md): tests".
            if is_sentence or languages.has("rule", link[2]) or os.path.exists(path.parent / name):
                return None
            absent.append(name)
    return absent


def _tags(items: list[str], source: Source) -> tuple[str, ...]:
    tags = [tag.strip() for item in items for tag in item.split(" #")]
    kept = [tag.lstrip("#") for tag in tags if len(tag) <= MAX_TAG_LENGTH][:MAX_TAGS]
    if len(kept) < len(tags):
        source.note(f"kept {MAX_TAGS} tags at most, of up to {MAX_TAG_LENGTH} characters")
    return tuple(kept)


def _take_exported(text: str, likely: Owner | None) -> tuple[str, list[Draft]]:
    """The memories in a MEMORY.md of `export --markdown`, and what the user has added to it."""
    rest, drafts = [], []
    owner, pinned = None, False
    for number, line in enumerate(map(str.rstrip, text.split("\n")), start=1):
        if heading := re.fullmatch(_EXPORTED_HEADING, line):
            owner = USER if heading[1] else None
            likely = Owner(_unescaped(heading[2])) if heading[2] else likely
            pinned = line.startswith("## Pinned")
        elif (item := re.fullmatch(_EXPORTED_LINE, line)) and item[3] in MEMORY_KINDS:
            said, day = _unescaped(item[5]), _day_of(Path(f"{item[2]}.md"))
            record = draft_record(said, day, kind=item[3], pinned=pinned, done=bool(item[4]))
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
                if said := words.strip():
                    labels = {"kind": "turn", "session": session, "speaker": speaker.lower()}
                    turns.append((line, draft_record(said, day, **labels)))
            opening = re.sub(r"(?im)^[-* ]*(?:session [\w ]{1,10}|source)\**:.*", "", opening)
            rest.append(opening + "\n" * (section.count("\n") - opening.count("\n")))
        else:
            rest.append(section)
        line += section.count("\n")
    return "".join(rest), turns
