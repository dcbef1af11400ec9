"""The tree as a folder of linked Markdown files.

Each file ends with a checksum of its own path and content. Only a file whose checksum holds is ever
replaced or removed, so the user's files, and our files that the user has edited, stay as they are.
"""

import hashlib
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..records import MEMORY_KINDS, Record
from ..store.timeline import ALWAYS
from ..system.files import write_atomically
from ..system.times import to_millis
from ..text import frame
from ..text.calendar import Level, Period
from . import briefing, nodes, pages, sessions
from .lines import moment
from .page import Room
from .reader import Reader

_FOLDERS: dict[Level, str] = {"day": "daily", "week": "weekly", "month": "monthly"}
_LOGS, _TOPICS = "logs", "topics"
_ROOM = Room(3000)
_MARK = "<!-- Written by memnest-mcp. Once edited, it is no longer updated. {} -->\n"

_CHILDREN = re.compile(r"^(?:- \d{4}-W?\d\d(?:-\d\d)? \(|  - \d{4}-.*)", re.MULTILINE)
_PERIOD = re.compile(r"\d{4}-W?\d\d(?:-\d\d)?")
_TOPIC = re.compile(r"^- ([^\s\[][^\n(:]*)(?= \(\d|: on \d)", re.MULTILINE)
_HINT = re.compile(r"^(?:memory_tree opens|Part of |\().*\n?", re.MULTILINE)
_MORE = re.compile(r"^\([\d,]+ more: cursor=(\d+)\)$", re.MULTILINE)
_SESSION_DAY = re.compile(
    r"^(- session:[^\n(]*\([^\n)]*?)(\d{4}-\d\d-\d\d)(?=, [\d,]+ turn)", re.MULTILINE
)
_ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|(?<=\])\(")  # What would start HTML, a link or an image.
_TICKS = re.compile(r"`+")
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


class Exported(NamedTuple):
    written: list[Path]
    kept: list[Path]  # In the way of a file of ours, and left untouched.


def export(reader: Reader, folder: Path) -> Exported:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file; give a folder for the Markdown files")
    done = Exported([], [])
    for name, text in _files(reader):
        path = folder / name
        if _blocked(folder, name):
            done.kept.append(path)
            continue
        data = _signed(name, text.rstrip("\n") + "\n\n").encode()
        if not path.exists() or path.read_bytes() != data:
            write_atomically(path, data)
        done.written.append(path)
    # A day whose records were all deleted must not live on in an old file.
    for part in (*_FOLDERS.values(), _LOGS, _TOPICS):
        for path in set((folder / part).glob("*.md")).difference(done.written):
            if not _blocked(folder, f"{part}/{path.name}"):
                path.unlink()
    return done


def _files(reader: Reader) -> Iterator[tuple[str, str]]:
    topics = {
        t.name: t for t in (*reader.topics, nodes.other(reader)) if nodes.episodes_of(reader, t)
    }
    slugs: dict[str, str] = {}
    for name in topics:
        slug = "topic-" + re.sub(r"\W+", "-", name.lower())
        slugs[name] = slug if slug not in slugs.values() else f"{slug}-{len(slugs)}"

    def linked(page: str, up: str = "../") -> str:
        def topic(match: re.Match[str]) -> str:
            slug = slugs.get(match[1])
            return f"- [{match[1]}]({up}{_TOPICS}/{slug}.md)" if slug else match[0]

        def child(match: re.Match[str]) -> str:
            period = Period.parse(match[0])
            return _link(period, up) if period else match[0]

        page = _TOPIC.sub(topic, _plain(_HINT.sub("", page)))
        page = _SESSION_DAY.sub(rf"\1[\2]({up}{_LOGS}/\2.md)", page)
        return _CHILDREN.sub(lambda line: _PERIOD.sub(child, line[0]), page).rstrip()

    months = list(reader.periods("month"))
    index = ["[All memories](MEMORY.md)", *(_link(month, "") for month in months)]
    index += ["[All topics](topics/index.md)"] if topics else []
    ages = f"Ages are as of {moment(to_millis(reader.now))}."
    root = briefing.briefing(reader, _ROOM) or "# Nothing is stored here yet"
    yield "ROOT.md", f"{linked(root, '')}\n\n{' · '.join(index)}\n\n{ages}"
    yield "MEMORY.md", _memories(reader)
    for period in (*months, *reader.periods("week"), *reader.periods("day")):
        page = _unpaged(partial(pages.period_page, reader, period))
        links = ["[Root](../ROOT.md)"]
        if period.level == "day":
            links += (_link(Period.of(level, period.first), "../") for level in ("month", "week"))
            links.append(f"[The whole day](../{_LOGS}/{period.name}.md)")
            yield f"{_LOGS}/{period.name}.md", _log(reader, period)
        yield _path(period), f"{linked(page)}\n\n{' · '.join(links)}"
    if topics:
        yield f"{_TOPICS}/index.md", linked(_unpaged(partial(pages.topics_page, reader)))
    for name, topic in topics.items():
        page = _unpaged(partial(pages.topic_page, reader, topic))
        yield f"{_TOPICS}/{slugs[name]}.md", f"{linked(page)}\n\n[Root](../ROOT.md)"


def _unpaged(render: Callable[[pages.Request], str]) -> str:
    """A node with an extract of the usual length and all of its children."""
    page = render(pages.Request(_ROOM))
    if more := _MORE.search(page):
        rest = render(pages.Request(Room(1 << 30), int(more[1])))
        return page[: more.start()] + rest.split("\n", 3)[3]  # Past its two headings.
    return page


def _memories(reader: Reader) -> str:
    heads = reader.timeline.between(reader.scopes, ALWAYS, False)[::-1]
    groups: dict[str, list[str]] = {kind: [] for kind in ("pinned", *MEMORY_KINDS)}
    for record in filter(reader.holds, reader.records(heads)):
        groups["pinned" if record.pinned else record.kind].append(_plain(frame.line(record)))
    parts = (f"## {kind.title()}\n" + "\n".join(lines) for kind, lines in groups.items() if lines)
    return "\n\n".join(["# Memories", *parts, "[Root](ROOT.md)"])


def _log(reader: Reader, day: Period) -> str:
    heads = reader.timeline.between(reader.scopes, day.millis)
    talks = sessions.grouped(head for head in heads if head.captured)
    groups = [(talk.node, talk.turns) for talk in talks]
    groups.append(("Memories", [head for head in heads if not head.captured]))
    parts = [f"# Log of {day.name}", _link(day, "../")]
    for title, members in groups:
        if records := list(filter(reader.holds, reader.records(members))):
            parts += [f"## {_plain(frame.inert(title))}", *map(_fenced, records)]
    return "\n\n".join(parts)


def _fenced(record: Record) -> str:
    """A record verbatim, in a fence longer than any that it holds."""
    label = (
        f"{moment(to_millis(record.created_at))[-5:]} {record.speaker or record.kind} [{record.id}]"
    )
    fence = "`" * max(3, 1 + max(map(len, _TICKS.findall(record.text)), default=0))
    text = _CONTROLS.sub("", record.text.replace("\r\n", "\n").replace("\r", "\n"))
    return f"{_plain(frame.inert(label))}\n{fence}text\n{text}\n{fence}"


def _plain(text: str) -> str:
    return _ACTIVE.sub(lambda match: "&lt;" if match[0] == "<" else "&#40;", text)


def _path(period: Period) -> str:
    return f"{_FOLDERS[period.level]}/{period.name}.md"


def _link(period: Period, up: str) -> str:
    return f"[{period.name}]({up}{_path(period)})"


def _signed(name: str, text: str) -> str:
    return text + _MARK.format(hashlib.sha256(f"{name}\n{text}".encode()).hexdigest()[:16])


def _blocked(folder: Path, name: str) -> bool:
    """Whether something that is not ours stands at this path, or in the way of it."""
    path = folder / name
    parent = path.parent
    if parent != folder and (parent.is_symlink() or parent.is_file()):
        return True
    if path.is_symlink() or not path.is_file():
        return path.is_symlink() or path.exists()
    found = path.read_bytes().decode(errors="replace").replace("\r\n", "\n")
    return found != _signed(name, found[: found.rfind(_MARK[:10])])
