"""The whole sentences of a text, as offsets. Code, logs, tables and headings are none. Pure."""

import re
from collections.abc import Iterator

_LINE = re.compile(r"[^\r\n]+")
_FENCE = re.compile(r"[ \t]*(?:```|~~~)")
_MARKER = re.compile(r"[ \t]*(?:(?:[-*+•>]|\d{1,3}[.)]|\[[ xX]\])[ \t]+)*")
_NOT_PROSE = re.compile(
    r"""[#|<{}$@]|//|/\*|\[[\d"{]"""  # Markup and code; then what programs print.
    r"""|File "|at \S+ \(|Traceback \(|\d{4}-\d\d-\d\d[T ]\d\d:|[\w.]{1,80}(?:Error|Exception)\b:"""
    r"|(?:DEBUG|INFO|WARN|WARNING|ERROR|FATAL|DETAIL|HINT|FAILED|PASSED)\b"
)
_CODE_END = re.compile(r"[;{}\[(\\=]$")
_INLINE_CODE = re.compile(r"`[^`\n]*`")
_SYMBOL = re.compile(r"[{}\[\]<>=;|\\$^~]|\w\(|\t| {3}")
_END = re.compile(r"""(?<![.!?])[.!?]+["'”’)*_]*(?=\s+[^\sa-z])|[。！？]+""")
_CLOSED = re.compile(r"""[.!?。！？]["'”’)*_`]*$""")
_ABBREVIATION = re.compile(
    r"\b(?:[A-Z]|[a-z]\.[a-z]|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Inc|No|Fig|vs|cf|approx)\.$"
)
_OPEN = ("(", "“", "[")
_SHUT = (")", "”", "]")
_LONGEST_QUOTATION = 200  # Past this, a bracket or quotation mark is taken to be unmatched.
_LEAD_IN_WORDS = 5
_WRAP_COLUMN = 60


def sentences(text: str) -> Iterator[tuple[int, int]]:
    for start, end in _paragraphs(text):
        for match in _END.finditer(text, start, end):
            if _ends_here(text, start, match.end()):
                yield from _prose(text, start, match.end())
                start = match.end()
        yield from _prose(text, start, end)


def closed(sentence: str) -> bool:
    """Whether it ends with a full stop or its like."""
    return bool(_CLOSED.search(sentence[-6:]))


def _paragraphs(text: str) -> list[tuple[int, int]]:
    """Lines outside code fences, without list markers, hard-wrapped ones joined."""
    found: list[tuple[int, int]] = []
    fenced = wrapped = False
    for match in _LINE.finditer(text):
        line = match[0].rstrip()
        if _FENCE.match(line) and line.count("```") < 2:
            fenced = not fenced
        marker = _MARKER.match(line)
        indent = marker.end() if marker else 0
        if fenced or _FENCE.match(line) or _NOT_PROSE.match(line, indent):
            wrapped = False
            continue
        start, end = match.start() + indent, match.start() + len(line)
        if (
            wrapped
            and not line[:indent].strip()
            and text.count("\n", found[-1][1], start) == 1
            and not line[indent : indent + 1].isupper()
        ):
            start = found.pop()[0]
        found.append((start, end))
        wrapped = len(line) >= _WRAP_COLUMN and not closed(line) and not line.endswith(":")
    return found


def _ends_here(text: str, start: int, end: int) -> bool:
    if _ABBREVIATION.search(text, max(start, end - 8), end):
        return False
    if end - start > _LONGEST_QUOTATION:
        return True
    part = text[start:end]
    nested = sum(map(part.count, _OPEN)) > sum(map(part.count, _SHUT))
    return not (nested or part.count("`") % 2 or part.count('"') % 2)


def _prose(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    sentence = text[start:end].lstrip()
    bare = _INLINE_CODE.sub("x", sentence)
    # "The build fails, here is the log:" opens many a request. Later on, a colon ends a label.
    lead_in = bare.rstrip("*_").endswith(":") and (start > 0 or bare.count(" ") < _LEAD_IN_WORDS)
    letters = sum(map(str.isalpha, bare))
    if (
        letters * 2 > len(bare)
        and len(_SYMBOL.findall(bare)) * 20 <= len(bare)
        and not _CODE_END.search(bare[-1:])
        and not (lead_in or bare.endswith((",", "—", "–", "-")))
    ):
        yield end - len(sentence), end
