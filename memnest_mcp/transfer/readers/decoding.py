"""From a file's bytes to its lines of text."""

import io
import re
from collections.abc import Iterator
from functools import partial
from typing import IO

from ...errors import InputError
from ..drafts import Source

_CHUNK = 1 << 20
# Not UTF-16 without a mark: a short file that PowerShell has appended to would pass for it.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32"),
    *("cp874", "cp932", "gb18030", "cp949", "big5hkscs", *(f"cp{n}" for n in range(1250, 1259))),
)
_NULS = (
    "it has NUL characters, so it is not text, or PowerShell's >> has added UTF-16 to it; "
    "save it as UTF-8, or name its --encoding"
)


def encoding_of(file: IO[bytes]) -> str:
    """Judged by the file's first megabyte. Rewinds `file`."""
    import chardet  # It takes 0.1 s to import.

    head = file.read(_CHUNK)
    file.seek(0)
    found = chardet.detect(head, max_bytes=_CHUNK, include_encodings=_ENCODINGS, compat_names=False)
    return "utf-8" if found["encoding"] in (None, "ascii") else str(found["encoding"])


def lines_of(file: IO[bytes], encoding: str, source: Source) -> Iterator[str]:
    """With "\\n" as their end, and no byte-order marks. A very long line comes in pieces."""
    try:
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape")
    except LookupError:
        raise InputError(f"{encoding!r} is not an encoding; try utf-8, cp949 or cp1252") from None
    advice = f"this is not {encoding} text; save the file as UTF-8, or name its --encoding"
    number = 1
    try:
        for line in iter(partial(text.readline, _CHUNK), ""):
            if "\0" in line:
                raise source.error(_NULS, number)
            if not line.isascii() and re.search("[\udc80-\udcff]", line):
                raise source.error(advice, number)
            number += line.endswith("\n")
            yield line.lstrip("\ufeff")  # Files joined by `cat` have one at each seam.
    except UnicodeError:
        raise source.error(advice) from None
