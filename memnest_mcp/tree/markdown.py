"""The tree as a folder of linked Markdown files.

Each file ends with a checksum of its own path and content. Only a file whose checksum matches is
replaced or removed, so the user's files, and our files that the user has edited, stay as they are.
"""

import hashlib
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ..errors import InputError
from ..records import MEMORY_KINDS, Project, Shown
from ..system.files import write_atomically
from ..system.times import to_millis
from ..text import frame
from ..text.budget import UNLIMITED, Budget
from ..text.calendar import Period
from . import briefing, nodes, overviews
from .lines import moment
from .page import Hint, Line, Link, Page
from .reader import TreeReader

_FOLDERS = {"day": "daily", "week": "weekly", "month": "monthly", "log": "logs", "topic": "topics"}
_BUDGET = Budget(3000)
_MARK = "<!-- Written by memnest-mcp. Once edited, it is no longer updated. {} -->\n"

_ACTIVE = re.compile(r"<(?=[A-Za-z/!?])|(?<=\])\(")  # What would start HTML, a link or an image.
_CONTROLS = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f]")


class Exported(NamedTuple):
    written: list[Path]
    kept: list[Path]  # In the way of a file of ours, and left untouched.


def export(reader: TreeReader, folder: Path) -> Exported:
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
    # A day whose records were all deleted must not remain in an old file.
    for part in _FOLDERS.values():
        for path in set((folder / part).glob("*.md")).difference(done.written):
            if not _blocked(folder, f"{part}/{path.name}"):
                path.unlink()
    return done


def _files(reader: TreeReader) -> Iterator[tuple[str, str]]:
    every = (*reader.topics, reader.other)
    topics = {topic.name: topic for topic in every if reader.members(topic)}
    slugs: dict[str, str] = {}
    for name in topics:
        slug = "topic-" + re.sub(r"\W+", "-", name.lower())
        slugs[name] = slug if slug not in slugs.values() else f"{slug}-{len(slugs)}"

    def render(part: object, up: str = "../") -> str:
        """With links and without hints. `up` leads from the file's folder to the root's."""
        match part:
            case Page(blocks):
                kept = ([line for line in block if not isinstance(line, Hint)] for block in blocks)
                return Page([[render(line, up) for line in block] for block in kept]).text
            case Line(text=text, links=[link, *further]) if link.name in text:
                before, _, after = text.partition(link.name)
                return _escaped(before) + render(link, up) + render(Line(after, links=further), up)
            case Link(name, to) if stem := slugs.get(name) if to == "topic" else name:
                return f"[{_escaped(name)}]({up}{_FOLDERS[to]}/{stem}.md)"
            case Link(name):  # A topic whose records are all gone has no file.
                return _escaped(name)
        return _escaped(str(part))

    months = list(reader.periods("month"))
    index = ["[All memories](MEMORY.md)", *(render(Link(m.name, "month"), "") for m in months)]
    index += ["[All topics](topics/index.md)"] if topics else []
    ages = f"Ages are as of {moment(to_millis(reader.now))}."
    root = render(briefing.briefing(reader, _BUDGET, nodes.Caller()), "")
    yield "ROOT.md", f"{root or '# Nothing is stored here yet'}\n\n{' · '.join(index)}\n\n{ages}"
    yield "MEMORY.md", _memories(reader)
    for period in (*months, *reader.periods("week"), *reader.periods("day")):
        page = render(_unpaged(partial(overviews.period_page, reader, period)))
        name, links = period.name, ["[Root](../ROOT.md)"]
        if period.level == "week":  # A report has no list of its days.
            days = [*reader.periods("day", period.millis)][::-1]
            links += (render(Link(day.name, "day")) for day in days)
        if period.level == "day":
            parents = (Period.of(level, period.first) for level in ("month", "week"))
            links += (render(Link(parent.name, parent.level)) for parent in parents)
            links.append(f"[The whole day](../logs/{name}.md)")
            log = [f"# Log of {name}", render(Link(name, "day")), *_log(reader, period)]
            yield f"logs/{name}.md", "\n\n".join(log)
        yield f"{_FOLDERS[period.level]}/{name}.md", f"{page}\n\n{' · '.join(links)}"
    if topics:
        yield "topics/index.md", render(_unpaged(partial(overviews.topics_page, reader)))
    for name, topic in topics.items():
        page = render(_unpaged(partial(overviews.topic_page, reader, topic)))
        yield f"topics/{slugs[name]}.md", f"{page}\n\n[Root](../ROOT.md)"


def _unpaged(build: Callable[[overviews.Request], Page]) -> Page:
    """A node with a digest of the usual length and all of its children, which come last."""
    page = build(overviews.Request(_BUDGET))
    if page.cursor is None:
        return page
    _title, *rest = build(overviews.Request(UNLIMITED, page.cursor)).blocks[-1]
    return Page([*page.blocks[:-1], [*page.blocks[-1], *rest]])


def _memories(reader: TreeReader) -> str:
    headers = reader.timeline.newest(sys.maxsize, captured=False)
    groups: dict[tuple[str, Project | None], list[str]] = {
        (kind, owner): [] for kind in ("pinned", *MEMORY_KINDS) for owner in reader.owners
    }
    for record in reader.current(headers):
        kind = record.kind if record.kind in MEMORY_KINDS else "fact"  # A later release's.
        group = groups.setdefault(("pinned" if record.pinned else kind, record.project), [])
        group.append(_escaped(frame.line(record)))
    parts = []
    for (kind, owner), lines in groups.items():  # `import` reads the scope from the heading.
        scope = f"project {_escaped(frame.inert(owner.name))}" if owner else "user"
        parts += ["\n".join([f"## {kind.title()} ({scope})", *lines])] if lines else []
    return "\n\n".join(["# Memories", *parts, "[Root](ROOT.md)"])


def _log(reader: TreeReader, day: Period) -> Iterator[str]:
    headers = reader.timeline.between(day.millis)
    groups = [(session.node, session.headers) for session in reader.grouped(headers)]
    groups.append(("Memories", [header for header in headers if not header.captured]))
    for title, members in groups:
        if records := list(reader.current(members)):
            yield from (f"## {_escaped(frame.inert(title))}", *map(_fenced, records))


def _fenced(record: Shown) -> str:
    """A record verbatim, in a fence longer than any within it."""
    label = f"{record.created_at.astimezone():%H:%M} {record.speaker or record.kind} [{record.id}]"
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", record.text)), default=0))
    text = _CONTROLS.sub("", record.text.replace("\r\n", "\n").replace("\r", "\n"))
    return f"{_escaped(frame.inert(label))}\n{fence}text\n{text}\n{fence}"


def _escaped(text: str) -> str:
    return _ACTIVE.sub(lambda match: "&lt;" if match[0] == "<" else "&#40;", text)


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
