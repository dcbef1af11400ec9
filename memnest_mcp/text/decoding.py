"""Opens a text file however it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from ..errors import InputError
from ..system import encodings

_CHUNK = 1 << 20
_MAX_MIXED = 32 << 20
_UNDECODABLE = re.compile("[\udc80-\udcff]")


class FileError(InputError):
    def __init__(self, name: str, line: int | None, cause: str) -> None:
        where = f"{name}, line {line}" if line else name
        super().__init__(f"{where}: {cause}. Nothing was imported")


def unmixed(file: IO[bytes]) -> IO[bytes]:
    """`file` or, if it has both UTF-16 lines and others, its text in UTF-8. Rewinds `file`."""
    size = file.seek(0, io.SEEK_END)
    file.seek(0)
    text = None
    if size <= _MAX_MIXED and any(b"\0" in chunk for chunk in _chunks(file)):
        file.seek(0)
        text = encodings.mixed(file.read())
    file.seek(0)
    return file if text is None else io.BytesIO(text.encode())


def encoding_of(file: IO[bytes], name: str) -> str:
    """Unicode in any form, or the code page of a Korean or Western Windows. Rewinds `file`."""
    head = file.read(4096)
    file.seek(0)
    if encoding := encodings.marked(head):
        return encoding
    if zeros := head.count(0):
        odd = head[1::2].count(0)
        if zeros * 20 > len(head) and min(odd, zeros - odd) * 4 < zeros:
            return "utf-16-le" if odd * 2 > zeros else "utf-16-be"
        if zeros * 100 > len(head) or head.startswith((b"SQLite", b"PK\3\4", b"\x1f\x8b")):
            hint = "use `backup --restore` for it" if head.startswith(b"SQLite") else "give text"
            raise FileError(name, None, f"this is not a JSON or Markdown file; {hint}")
    decoder = codecs.getincrementaldecoder("utf-8")()
    try:
        for chunk in _chunks(file):
            decoder.decode(chunk)
        decoder.decode(b"", final=True)
    except UnicodeDecodeError:
        return encodings.code_page(chunk)
    finally:
        file.seek(0)
    return "utf-8"


def lines_of(file: IO[bytes], encoding: str, name: str) -> Iterator[str]:
    """Lines that end in "\\n" whatever ended them, without byte-order marks.

    A very long one comes in pieces, of which only the last ends so.
    """
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding; try utf-8, cp949 or cp1252") from None
    advice = f"this is not {encoding} text; save the file as UTF-8, or name its --encoding"
    number = 1
    try:
        for line in iter(partial(text.readline, _CHUNK), ""):
            if not line.isascii() and _UNDECODABLE.search(line):
                raise FileError(name, number, advice)
            number += line.endswith("\n")
            yield line.lstrip("\ufeff")  # Files joined by `cat` have one at each seam.
    except UnicodeError:
        raise FileError(name, None, advice) from None


def _chunks(file: IO[bytes]) -> Iterator[bytes]:
    """They end with a line, unless it is very long."""
    while chunk := file.read(_CHUNK) + file.readline(_CHUNK):
        yield chunk
