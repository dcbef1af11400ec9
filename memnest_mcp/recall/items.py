"""The items that a prompt brings. Each starts with an id that memory_get opens."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from ..records import Record
from ..text import frame, intent, sentences, tokens
from ..text.budget import Budget

if TYPE_CHECKING:
    from ..tree.cards import Card

_LINE_TOKENS, _LEAST_LINE_TOKENS = 220, 36


class Item(NamedTuple):
    ids: Sequence[str]  # Of the records that it tells of. None for a line of our own.
    lines: Sequence[str]  # Safe in the frame. Where room runs out, the last go first.


def of_record(record: Record, text: str | None = None) -> Item:
    return Item([record.id], [frame.line(record, text)])


def of_card(card: "Card", details: Iterable[str] = ()) -> Item:
    """Under the id of its main work if it has any, since that is what `code_changed` labels."""
    ids = [one.id for one in card.files[:1]] or card.ids[:1]
    lines = [f"- [{frame.inert(''.join(ids))}] {card.line}", *(f"  - {line}" for line in details)]
    return Item(ids, lines if ids else [])


def passage(text: str, start: int, end: int, request: str, most: int = _LINE_TOKENS) -> str:
    """In `most` tokens, without its opening if those would not reach the best sentence."""
    cut = ("…" if start else "") + text[start:end].strip() + ("…" if text[end:].strip() else "")
    subject = intent.subject(request)
    starts = [0, *(first for first, _ in sentences.split(cut)[1:]), len(cut)]
    first, last = max(pairwise(starts), key=lambda s: len(intent.subject(cut[slice(*s)]) & subject))
    in_reach = not first or tokens.fits(cut[:last], most - _LEAST_LINE_TOKENS)
    return tokens.clip(cut if in_reach else f"…{cut[first:]}", most)


def fitted(items: Iterable[Item], room: Budget) -> Iterator[Item]:
    """As many lines as there is room for. One longer than all the room is clipped."""
    most = min(room.tokens, _LINE_TOKENS) if room.tokens >= _LEAST_LINE_TOKENS else _LINE_TOKENS
    for item in items:
        lines = []
        for line in (tokens.clip(whole, most) for whole in item.lines):
            left = room.less(line)
            if tokens.count(line) > room.tokens or left.bytes < 0:
                break
            room = left
            lines.append(line)
        if lines:
            yield item._replace(lines=lines)
