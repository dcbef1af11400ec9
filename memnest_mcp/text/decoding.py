"""Opens a text file however it was saved."""

import codecs
import io
import re
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

from ..errors import InputError

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
_CHUNK = 1 << 20
_MAX_LINE = 1 << 28
_UNDECODABLE = re.compile("[\udc80-\udcff]")


class FileError(InputError):
    def __init__(self, name: str, line: int | None, cause: str) -> None:
        where = f"{name}, line {line}" if line else name
        super().__init__(f"{where}: {cause}. Nothing was imported")


def encoding_of(file: BinaryIO, name: str) -> str:
    """Unicode in any form, or the code page of a Korean or Western Windows. Rewinds `file`."""
    head = file.read(4096)
    file.seek(0)
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if zeros := head.count(0):
        odd = head[1::2].count(0)
        if zeros * 20 > len(head) and min(odd, zeros - odd) * 4 < zeros:
            return "utf-16-le" if odd * 2 > zeros else "utf-16-be"
        if zeros * 100 > len(head) or head.startswith((b"SQLite", b"PK\3\4", b"\x1f\x8b")):
            hint = "use `backup --restore` for it" if head.startswith(b"SQLite") else "give text"
            raise FileError(name, None, f"this is not a JSON or Markdown file; {hint}")
    try:
        # Chunks end with a line, so that none ends inside a character.
        while chunk := file.read(_CHUNK) + file.readline(_CHUNK * 16):
            try:
                chunk.decode()
            except UnicodeDecodeError:
                return _code_page(chunk)
        return "utf-8"
    finally:
        file.seek(0)


def lines_of(file: BinaryIO, encoding: str, name: str) -> Iterator[str]:
    """Lines that end in "\\n" whatever ended them, without byte-order marks."""
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding; try utf-8, cp949 or cp1252") from None
    advice = f"this is not {encoding} text; save the file as UTF-8, or name its --encoding"
    try:
        for number, line in enumerate(iter(partial(text.readline, _MAX_LINE), ""), start=1):
            if len(line) == _MAX_LINE:
                raise FileError(name, number, "the line is over 256 MB; put one record on a line")
            if not line.isascii() and _UNDECODABLE.search(line):
                raise FileError(name, number, advice)
            yield line.lstrip("\ufeff")  # Files joined by `cat` have one at each seam.
    except UnicodeError:
        raise FileError(name, None, advice) from None


def _code_page(data: bytes) -> str:
    """The code page that `data` is plausible in. Failing that UTF-8, whose error names the line."""
    as_utf8 = data.decode(errors="replace")
    broken = as_utf8.count("\ufffd")
    if len(re.findall("[^\0-\x7f]", as_utf8)) - broken >= broken:
        return "utf-8"
    # Most bytes decode in any code page. Real Korean keeps to the 2,350 syllables of KS X 1001
    # and its signs; real Western text has its accents in ones and twos.
    pairs = re.findall(rb"(?s)[\x80-\xff].?", data)
    common = sum(bool(re.fullmatch(rb"[\xa1-\xa4\xb0-\xc8][\xa1-\xfe]", pair)) for pair in pairs)
    if common >= 0.9 * len(pairs):
        return "cp949"
    return "utf-8" if re.search(rb"[\x80-\xff]{4}|(?:[\x81-\x83].){3}", data) else "cp1252"
