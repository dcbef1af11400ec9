"""Replaces whatever the finders point at with one mark."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache

from .commands import COMMANDS
from .escapes import find_past_colours, has_colours
from .formats import FORMATS
from .grading import Span, grade
from .keywords import Keywords, lower
from .named import named_secrets
from .nameless import nameless_secrets
from .names import find_names
from .private import private_blocks

MASK = "[REDACTED]"

# A mask can lay bare a secret that touched the masked one, so the text is read again until it
# is clean. The limit keeps the time linear.
_MAX_PASSES = 16
_MAX_WORD_LENGTH = 15
# In forms, markup, SQL and shells, and with Windows line ends.
_OTHER_SPELLINGS = {" ": ["+"], "&": ["&amp;"], "'": ["''", r"'\''"], "\n": ["\r\n"]}
_HINTS = Keywords(
    (hint, entry) for entry in (*FORMATS, *COMMANDS) for hint in entry.hints.split("|")
)


def redact(text: str, known: Sequence[str] = (), *, is_id: bool = False) -> tuple[str, int]:
    """The text with its secrets masked, and their count. `known` are the vault's values.

    Masked text passes unchanged and counts nothing, so it survives an export and an import.
    An id may be as random as a key, so only a secret's own form counts in one.
    """
    by_form = is_id and re.fullmatch(r"[\w.:-]+", text)
    return _mask(text, known, _find_formats if by_form else _find_secrets)


def mask_known(text: str, known: Sequence[str]) -> tuple[str, int]:
    """Like `redact`, for the given values alone."""
    return _mask(text, known, lambda _: ())


def worth_masking(value: str) -> bool:
    """False for a value that ordinary text contains by chance, such as `5432` or `postgres`."""
    value = value.strip()
    if value.isdigit():
        return len(value) >= 8
    plain = value.isalpha() and value in (value.lower(), value.upper(), value.capitalize())
    return len(value) > _MAX_WORD_LENGTH if plain else len(value) >= 6


def _find_secrets(text: str) -> list[Span]:
    lowered = lower(text)
    spans = [*private_blocks(text, lowered), *nameless_secrets(text), *_find_formats(text, lowered)]
    return [*spans, *named_secrets(text, find_names(text, lowered))]


def _find_formats(text: str, lowered: str = "") -> Iterator[Span]:
    for _, pattern, min_grade in _HINTS.labels_in(lowered or lower(text)):
        for match in re.finditer(pattern, text, re.ASCII):
            group = match.lastindex or 0
            if grade(match[group]) >= min_grade:
                yield match.span(group)


def _mask(
    text: str, known: Sequence[str], find: Callable[[str], Iterable[Span]]
) -> tuple[str, int]:
    count = 0
    for _ in range(_MAX_PASSES):
        found = [*_occurrences(text, known)] if known else []
        if has_colours(text):
            found += find_past_colours(text, lambda bare: [*_occurrences(bare, known), *find(bare)])
        else:
            found += find(text)
        spans = [span for span in found if not _inside_mask(text, span)]
        if not spans:
            break
        kept, position = [], 0
        for start, end in sorted(spans):
            if start >= position:
                kept.append(text[position:start])
            position = max(position, end)
        count += len(kept)
        text = MASK.join([*kept, text[position:]])
    return text, count


def _inside_mask(text: str, span: Span) -> bool:
    start, end = span
    return MASK in text[max(0, end - len(MASK)) : start + len(MASK)]


def _occurrences(text: str, known: Sequence[str]) -> Iterator[Span]:
    for part, pattern in _patterns(tuple(known)):
        if part in text:
            yield from (match.span() for match in re.finditer(pattern, text))


def invariant_part(value: str) -> str:
    """Its longest run of letters and digits, which stays whole however the value is escaped."""
    return max(re.findall("[A-Za-z0-9]+", value), key=len, default="")


@lru_cache(maxsize=2)
def _patterns(known: tuple[str, ...]) -> list[tuple[str, str]]:
    values = {value.strip() for value in known if worth_masking(value)}
    return [(invariant_part(v), re.sub("[^A-Za-z0-9]", _any_spelling, v)) for v in values]


def _any_spelling(match: re.Match[str]) -> str:
    """Encoders differ in what they escape, so each character may be escaped or not."""
    plain = match[0]
    in_url = "%" + plain.encode(errors="replace").hex("%")
    in_code = (f"\\{plain}", f"\\u{ord(plain):04x}", json.dumps(plain)[1:-1])
    spellings = {plain, in_url, *in_code, *_OTHER_SPELLINGS.get(plain, ())}
    return f"(?i:{'|'.join(map(re.escape, sorted(spellings, key=len, reverse=True)))})"
