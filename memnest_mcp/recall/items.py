"""The items that a prompt brings. Each starts with an id that memory_get opens."""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from ..records import Record
from ..text import frame, tokens
from ..text.budget import Budget

if TYPE_CHECKING:
    from ..tree.cards import Card

LINE_TOKENS, LEAST_LINE_TOKENS = 220, 36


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


def fitted(items: Iterable[Item], room: Budget) -> Iterator[Item]:
    """As many as there is room for, with long lines clipped."""
    for item in items:
        lines = []
        for whole in item.lines:
            line = tokens.clip(whole, max(0, min(room.tokens, LINE_TOKENS)))
            if (line != whole and room.tokens < LEAST_LINE_TOKENS) or room.less(line).bytes < 0:
                break
            room = room.less(line)
            lines.append(line)
        if lines:
            yield item._replace(lines=lines)
