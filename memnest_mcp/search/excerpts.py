"""The words that are shown for a hit, so that it reads as a whole thought. Pure.

Passages are cut to fit a model. A reader needs whole paragraphs, list items and blocks of code.
"""

import re

from ..records import Record
from ..text import sentences

SHORT_REPLY = 200  # Characters. A shorter turn may make no sense by itself.
_QUESTION_ROOM = 240
_SLACK = 250  # Characters by which either end may move.
_REST = 400  # What is left beyond an end is shown too, if it is no longer than this.
_INWARD = 2  # Leaving out matched text costs this many times as much as adding some.
# Where a cut may go, with its cost in characters.
_CUTS = (
    (re.compile(r"\n\s*\n"), 0),  # A paragraph.
    (re.compile(r"\n(?=[-*+•] |\d+[.)] |#)"), 60),  # An item of a list, but not a nested one.
    (re.compile(r"\n"), 200),
    (re.compile(r"(?<=[.!?。]) "), 300),
)
_LEADS_ON = re.compile(r"(?:^|\n)(?:#.*|\*\*.*\*\*|.*:\**|-{3,})\s*\Z")  # A heading, or "Because:".
_BAD_CUT = 400  # The cost of one within code, or after what leads on.


def around(text: str, start: int, end: int) -> tuple[int, int]:
    """The span of `text[start:end]`, with each end moved to the best cut near it."""
    first, last = _cut(text, start, outward=-1), _cut(text, end, outward=1)
    shown = text[first:last]
    return (first, first + len(shown.rstrip())) if shown.strip() else (start, end)


def question(before: Record, reply: Record) -> str | None:
    """The words of the turn `before` that `reply` answers: its last question, or its request."""
    text = before.text.strip()
    tail = max(len(text) - 2 * _QUESTION_ROOM, 0)
    spans = [(tail + start, tail + end) for start, end in sentences.split(text[tail:])]
    asked = [end for start, end in spans if sentences.is_question(text[start:end])]
    if asked and len(text) > _QUESTION_ROOM:
        end = asked[-1]
        earliest = max(end - _QUESTION_ROOM, 0)
        start = min((at for at, _ in spans if earliest <= at < end), default=earliest)
        text = "…" * (start > 0) + text[start:end]
    elif len(text) > _QUESTION_ROOM:
        text = text[:_QUESTION_ROOM].rsplit(maxsplit=1)[0] + "…"
    return text if asked or reply.speaker == "assistant" else None


def _cut(text: str, at: int, outward: int) -> int:
    edge = len(text) if outward > 0 else 0
    if abs(edge - at) <= _REST:
        return edge
    low, high = max(at - _SLACK, 0), at + _SLACK
    fences = text.count("```", 0, low)

    def cost(cut: int, price: int) -> int:
        moved = (cut - at) * outward
        in_code = (fences + text.count("```", low, cut)) % 2
        bad = in_code or bool(_LEADS_ON.search(text[max(cut - _SLACK, 0) : cut]))
        return price + max(moved, -_INWARD * moved) + _BAD_CUT * bad

    cuts = [(m.end(), price) for mark, price in _CUTS for m in mark.finditer(text, low, high)]
    return min(cuts, key=lambda cut: cost(*cut), default=(at, 0))[0]
