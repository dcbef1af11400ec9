"""From a file to its drafts: picks the reader by the file's content and name."""

import io
import re
import sys
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import IO

from ...store.schema import SQLITE_MAGIC
from ..drafts import Draft, Source
from . import archives, chats
from .decoding import encoding_of, lines_of
from .json_files import read_json
from .memory_files import read_markdown
from .origins import JSON, MARKDOWN, STDIN, Origin, confine

_JSON_START = r"\s*(?:\{|\[\s*(?:[{\]]|$))"
_MAX_MARKDOWN = 32 << 20  # Bytes.


def read(origin: Origin, source: Source, encoding: str | None) -> Iterator[Draft]:
    if re.fullmatch(chats.UNUSED_PART, origin.path.name):
        source.note("skipped it, since it has no conversations or memories")
        return
    try:
        with sys.stdin.buffer if origin.path == STDIN else origin.path.open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read())
            drafts = _drafts(file, origin, source, encoding)
            yield from confine(drafts, origin, source) if origin.confined else drafts
    except OSError as error:
        raise source.unreadable(error) from None


def _drafts(
    file: IO[bytes], origin: Origin, source: Source, encoding: str | None
) -> Iterable[Draft]:
    magic, size = file.read(16), file.seek(0, io.SEEK_END)
    file.seek(0)
    if magic == SQLITE_MAGIC:
        raise source.error("this is a database; use `backup --restore`")
    if magic.startswith(archives.MAGIC):
        return archives.read_zip(file, source)
    used = encoding or encoding_of(file)
    if not encoding and not used.startswith("utf-8"):
        source.note(f"read as {used}; if that is wrong, give --encoding")
    lines, blank = lines_of(file, used, source), 0
    for line in lines:
        if line.strip():
            break
        blank += line.endswith("\n")
    else:
        source.note("it is empty")
        return ()
    suffix, lines = origin.path.suffix.lower(), chain(["\n" * blank, line], lines)
    if suffix in JSON or (suffix not in MARKDOWN and re.match(_JSON_START, line)):
        return read_json(lines, source)
    if suffix not in (*MARKDOWN, ".txt", ""):
        raise source.error(f"cannot import {suffix} files; give JSON, JSON Lines or Markdown")
    if size > _MAX_MARKDOWN:
        raise source.error("it is over 32 MB of Markdown; split it")
    return read_markdown("".join(lines), origin, source)
