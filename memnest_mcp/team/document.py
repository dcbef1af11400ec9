"""A team memory as a Markdown file with front matter. Pure."""

import json
import re
from collections.abc import Iterable
from dataclasses import replace
from datetime import datetime

from ..errors import InputError, check_choice
from ..records import MEMORY_KINDS, Record
from ..system import times
from ..text.paths import is_absolute, normalized
from ..transfer.drafts import UNDATED, draft_record
from ..transfer.readers import front_matter
from .folder import MAX_FILE_BYTES

_CONFLICT = r"(?m)^(?:<{7}|>{7})(?: |$)"
_OPENS_FIELDS = r"\s*---[ \t]*\n\s*[\w-]+:"
_PLAIN_YAML = r"[^\W\d][\w./-]*(?: [\w./-]+)*"


def render(memory: Record) -> bytes:
    """The front matter is valid YAML, which code hosts show as a table."""
    fields = {
        "kind": memory.kind,
        "author": memory.speaker and _scalar(memory.speaker),
        "date": times.iso(memory.updated_at.replace(microsecond=0)),
        "tags": _sequence(memory.tags),
        "paths": _sequence(memory.paths),
        "expires": memory.expires and times.iso(memory.expires),
    }
    head = "".join(f"{name}: {value}\n" for name, value in fields.items() if value)
    return f"---\n{head}---\n\n{plain(memory.text)}\n".encode()


def parse(data: bytes) -> Record:
    """Only the fields that `render` writes are read. Raises InputError, with advice."""
    if len(data) > MAX_FILE_BYTES:
        raise InputError(f"it is over {MAX_FILE_BYTES // 1024} KB; split it into several memories")
    text = re.sub(r"\r\n?", "\n", data.decode("utf-8-sig", "surrogateescape"))
    if re.search("[\0\udc80-\udcff]", text):  # Hooks read these files, and cannot afford to guess.
        raise InputError("it is not text in UTF-8; save it as UTF-8")
    if re.search(_CONFLICT, text):
        raise InputError("it has the markers of a merge conflict; resolve that")
    head = front_matter.read(text)
    if not head.fields and re.match(_OPENS_FIELDS, text):
        raise InputError("its front matter is not closed; end it with a line of ---")
    if not (body := plain(head.body)):
        raise InputError("it has no text; write the memory, or delete the file")
    check_choice("its kind", kind := head.text("kind").lower() or "fact", MEMORY_KINDS)
    date, expires = (_moment(head.text(name), f"its {name}") for name in ("date", "expires"))
    paths = tuple(filter(_is_inside, map(normalized, head.items("paths"))))
    memory, author = draft_record(body, date or UNDATED, kind=kind), head.text("author") or None
    return replace(memory, speaker=author, tags=head.items("tags"), paths=paths, expires=expires)


def plain(text: str) -> str:
    """A text as it comes back from a file."""
    return re.sub(r"\r\n?", "\n", text).strip()


def _moment(text: str, name: str) -> datetime | None:
    return None if text in ("", "never") else times.parse(text, name, end_of_day=True)


def _is_inside(path: str) -> bool:
    return path.isprintable() and not is_absolute(path) and ".." not in path.split("/")


def _scalar(text: str) -> str:
    return text if re.fullmatch(_PLAIN_YAML, text) else json.dumps(text, ensure_ascii=False)


def _sequence(items: Iterable[str]) -> str:
    joined = ", ".join(map(_scalar, items))
    return joined and f"[{joined}]"
