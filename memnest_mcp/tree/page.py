"""Laying sections out within a budget, each saying what it had to leave out. Pure."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

from ..text import tokens


class Room(NamedTuple):
    tokens: int
    bytes: int | None = None  # A host's cap on the size of a reply.

    @classmethod
    def of(cls, budget: int, cap: int | None) -> Self:
        """Under a cap, a larger budget than this would only make more work."""
        return cls(budget if cap is None else min(budget, cap // 2), cap)

    def cost(self, line: str) -> float:
        """In tokens. Where the cap is the tighter limit, its bytes are charged as tokens."""
        by_size = (len(line.encode()) + 1) * self.tokens / self.bytes if self.bytes else 0
        return max(tokens.count(line) + 1, by_size)

    def clip(self, text: str, share: float, *, keep_end: bool = False) -> str:
        """`text`, cut to cost at most this share of the room."""
        cut = tokens.tail if keep_end else tokens.clip
        limit = self.tokens * share
        budget = int(limit) - 1
        while (clipped := cut(text, budget)) and (cost := self.cost(clipped)) > limit:
            budget = min(budget - 1, int(budget * limit / cost))
        return clipped


class Line(NamedTuple):
    text: str
    order: tuple[int, ...] = ()  # Lines are chosen in the order they come, and shown in this one.


@dataclass
class Section:
    title: str
    lines: Iterable[Line]  # Read only as far as there is room.
    share: float = 1  # Sections grow in proportion to their shares.
    rest: Callable[[int], str] | None = None  # Given how many were shown, says what was not.


@dataclass
class _Filling:
    section: Section
    waiting: Iterator[Line]
    following: Line | None
    shown: list[Line] = field(default_factory=list)
    spent: float = 0  # On the title and the lines.
    closing: float = 0  # Held back to say what was left out.

    def closing_line(self, shown: int, following: Line | None) -> str:
        return self.section.rest(shown) if following and self.section.rest else ""


def layout(head: Sequence[str], sections: Iterable[Section], room: Room) -> str:
    """The head and as much of each section as fits. The whole never costs more than `room`."""
    left = room.tokens - sum(map(room.cost, head))
    if left < 0:
        return room.clip("\n".join(head), 1)
    fillings = [_Filling(s, rest := iter(s.lines), next(rest, None)) for s in sections]
    growing = [filling for filling in fillings if filling.following]
    while growing:
        filling = min(growing, key=lambda f: (f.spent + 1) / f.section.share)
        assert filling.following
        cost = room.cost(filling.following.text)
        cost += 0 if filling.shown else room.cost(filling.section.title) + 1
        after = next(filling.waiting, None)
        closing_line = filling.closing_line(len(filling.shown) + 1, after)
        closing = room.cost(closing_line) if closing_line else 0
        if fits := cost + closing - filling.closing <= left:
            left -= cost + closing - filling.closing
            filling.shown.append(filling.following)
            filling.following, filling.closing = after, closing
            filling.spent += cost
        if not fits or after is None:
            growing = [other for other in growing if other is not filling]
    text = list(head)
    for filling in fillings:
        lines = [line.text for line in sorted(filling.shown, key=lambda line: line.order)]
        lines += filter(None, [filling.closing_line(len(filling.shown), filling.following)])
        block = ["", filling.section.title, *lines]
        if not filling.shown:  # It may still have room to say that it was left out.
            cost = sum(map(room.cost, block)) if lines else math.inf
            if cost > left:
                continue
            left -= cost
        text += block
    return "\n".join(text)


def counted(**counts: int) -> str:
    """counted(sessions=1, memories=2, turns=0) is "1 session, 2 memories"."""
    return ", ".join(
        f"{count:,} {noun if count != 1 else noun.removesuffix('s').replace('ie', 'y')}"
        for noun, count in counts.items()
        if count
    )
