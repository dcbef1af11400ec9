"""Tells how a text was saved, from its bytes. Pure."""

import codecs
import re
from collections.abc import Iterator

# UTF-32 comes first, since its little-endian mark begins with UTF-16's.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
WIDE_NEWLINE = b"\n\0"  # In little-endian UTF-16.


def decode(data: bytes) -> str:
    """A small file's text. Raises UnicodeError if no encoding fits."""
    if (text := mixed(data)) is None:
        text = data.decode(marked(data) or code_page(data))
    return text.lstrip("\ufeff")


def marked(data: bytes) -> str | None:
    """The encoding that a byte-order mark names."""
    return next((encoding for mark, encoding in _MARKS.items() if data.startswith(mark)), None)


def code_page(data: bytes) -> str:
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


def mixed(data: bytes) -> str | None:
    """The text of a file with both UTF-16 lines and others, as PowerShell's `>>` leaves it."""
    if WIDE_NEWLINE not in data or data.startswith((codecs.BOM_UTF16_BE, b"\0")):
        return None
    lines = list(_lines(data))
    narrow = b"".join(line for line, wide in lines if not wide)
    if not narrow.strip():
        return None
    encoding = code_page(narrow)
    try:
        texts = [line.decode("utf-16-le" if wide else encoding) for line, wide in lines]
    except UnicodeError:
        return None
    text = "".join(text.lstrip("\ufeff") for text in texts)
    return None if "\0" in text else text


def _lines(data: bytes) -> Iterator[tuple[bytes, bool]]:
    """Each with whether it is UTF-16."""
    start, wide = 0, data.startswith(codecs.BOM_UTF16_LE)
    while start < len(data):
        end = data.find(b"\n", start) + 1 or len(data)
        if _is_wide(data, start, end, after_wide=wide):
            found = data.find(WIDE_NEWLINE, start)
            end = found + 2 if found >= 0 else len(data)
            if not wide and (lead := _narrow_lead(data[start:end])):
                yield data[start : start + lead] + b"\n", False
                start += lead
            wide = True
        else:
            wide = False
        yield data[start:end], wide
        start = end


def _is_wide(data: bytes, start: int, end: int, *, after_wide: bool) -> bool:
    """Whether the bytes up to a byte 10 are UTF-16, where that is also half of many a letter."""
    line = data[start:end]
    if b"\0" in line:
        return True
    if data[end : end + 1] == b"\0":  # The rest of a wide line end, or the start of a wide letter?
        following = data.find(WIDE_NEWLINE, end)
        return ((following if following >= 0 else len(data)) - end) % 2 == 1
    if after_wide and len(line) <= 2:  # Too short to tell.
        line = data[start : data.find(b"\n", end) + 1 or len(data)]
    return after_wide and (b"\0" in line or _utf8_length(line) < len(line))


def _narrow_lead(line: bytes) -> int:
    """How much of a UTF-16 line is the unfinished line that it was appended to."""
    zero, readable = line.find(b"\0"), _utf8_length(line)
    lead = min(zero, readable) if zero >= 0 else readable
    lead -= (len(line) - lead) % 2
    return lead if lead > 2 or len(line) % 2 else 0  # A letter or two is UTF-8 by chance.


def _utf8_length(data: bytes) -> int:
    try:
        data.decode()
    except UnicodeDecodeError as error:
        return error.start
    return len(data)
