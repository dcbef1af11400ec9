"""From paths to drafts: finds the files, decodes them, and picks the reader for each."""

import io
import re
import sys
from collections.abc import Collection, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ..errors import InputError
from ..text.decoding import FileError, encoding_of, lines_of
from .drafts import Draft, Source
from .json_files import read_json
from .memory_files import find_in, read_markdown

STDIN = Path("-")
_JSON = (".json", ".jsonl", ".ndjson")
_MARKDOWN = (".md", ".markdown", ".mdc")
_MAX_MARKDOWN = 32 << 20


def files_at(paths: Sequence[Path]) -> list[Path]:
    files = []
    for path in paths:
        try:
            found = find_in(path) if path != STDIN and path.is_dir() else [path]
        except OSError as error:
            cause = f"cannot read it ({error.strerror})"
            raise FileError(str(error.filename), None, cause) from None
        if not found:
            raise InputError(f"{path} holds no Markdown memory files; name the files to import")
        files += found
    return files


def read(
    path: Path, source: Source, encoding: str | None, others: Collection[Path]
) -> Iterator[Draft]:
    try:
        with sys.stdin.buffer if path == STDIN else path.open("rb") as opened:
            file = opened if opened.seekable() else io.BytesIO(opened.read())
            used = encoding or encoding_of(file, source.name)
            if not encoding and not used.startswith("utf"):
                source.note(f"read as {used}; if that is wrong, give --encoding")
            yield from _drafts(lines_of(file, used, source.name), path, source, others)
    except OSError as error:
        raise FileError(source.name, None, f"cannot read it ({error.strerror})") from None


def _drafts(
    lines: Iterator[str], path: Path, source: Source, others: Collection[Path]
) -> Iterator[Draft]:
    head = []
    for line in lines:
        head.append(line)
        if line.strip():
            break
    else:
        source.note("it is empty")
        return
    suffix, lines = path.suffix.lower(), chain(head, lines)
    if suffix in _JSON or (
        suffix not in _MARKDOWN and re.match(r"\s*(?:\{|\[\s*(?:[{\]]|$))", line)
    ):
        yield from read_json(lines, source)
        return
    if suffix not in (*_MARKDOWN, ".txt", ""):
        cause = f"cannot import {suffix} files; give JSON Lines, a JSON array or Markdown"
        raise FileError(source.name, None, cause)
    text = io.StringIO()
    for line in lines:
        if text.write(line) and text.tell() > _MAX_MARKDOWN:
            raise FileError(source.name, None, "it is over 32 MB of Markdown; split it")
    yield from read_markdown(text.getvalue(), path, source, others)
