"""A page as data, and its layout within a budget. Pure.

`str` of a line is what an agent reads. `markdown.py` renders the same pages with links.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from math import inf
from typing import Literal, NamedTuple

from ..text.budget import Budget
from ..text.calendar import Level


class Link(NamedTuple):
    """A name within a line that stands for another page."""

    name: str
    to: Level | Literal["topic", "log"]  # A log has a day's records in full.


class Hint(NamedTuple):
    """A line that tells an agent how to see more. Exported files leave it out."""

    text: str
    cursor: int | None = None

    def __str__(self) -> str:
        return self.text


class Line(NamedTuple):
    """Lines are chosen in the order in which they come, and shown sorted by `order`."""

    text: str  # Whatever it has from the store has passed `frame.inert`.
    ids: Sequence[str] = ()  # Of the records that it shows whole.
    links: Sequence[Link] = ()  # In the order in which the text names them.
    order: tuple[int, ...] = ()

    def __str__(self) -> str:
        return self.text

    def at(self, *order: int) -> "Line":
        return self._replace(order=order)

    def above(self, child: "Line") -> "Line":
        return Line(f"{self}\n  {child}", [*self.ids, *child.ids], [*self.links, *child.links])

    def clip(self, budget: Budget, share: float) -> "Line":
        text = budget.clip(self.text, share)
        return self if text == self.text else self._replace(text=text, ids=())


class Page(NamedTuple):
    blocks: Sequence[Sequence[str | Line | Hint]] = ()  # The head, then each section.

    @property
    def text(self) -> str:
        return "\n\n".join("\n".join(map(str, block)) for block in self.blocks)

    @property
    def ids(self) -> list[str]:
        lines = (line for block in self.blocks for line in block if isinstance(line, Line))
        return [record_id for line in lines for record_id in line.ids]

    @property
    def cursor(self) -> int | None:
        hints = (line for block in self.blocks for line in block if isinstance(line, Hint))
        return next((hint.cursor for hint in hints if hint.cursor is not None), None)


class Section(NamedTuple):
    title: str
    lines: Iterable[Line]  # Read only as far as there is room.
    share: float = 1  # Sections grow in proportion to their shares.
    rest: Callable[[int], Hint] | None = None  # Given how many were shown, says what was not.
    max_lines: int | None = None  # However much room there is.
    max_tokens: float = inf


class _Filling:
    """A section during layout. From its first line on, room is reserved for its closing hint."""

    def __init__(self, section: Section) -> None:
        self.section, self.waiting = section, iter(section.lines)
        self.heading, self.following = f"## {section.title}", next(self.waiting, None)
        self.shown: list[Line] = []
        self.spent = self.reserved = 0.0

    def closing(self, shown: int, following: Line | None) -> list[Hint]:
        return [self.section.rest(shown)] if following and self.section.rest else []


def layout(head: Sequence[str | Hint], sections: Iterable[Section], budget: Budget) -> Page:
    """The head and as much of each section as fits. The whole never costs more than `budget`."""
    left = budget.tokens - sum(map(budget.cost, head))
    if left < 0:
        return Page([[budget.clip(Page([head]).text, 1)]])
    fillings = [_Filling(section) for section in sections]
    growing = [filling for filling in fillings if filling.following]
    while growing:
        filling = min(growing, key=lambda f: (f.spent + 1) / f.section.share)
        assert filling.following
        cost = budget.cost(filling.following)
        cost += 0 if filling.shown else budget.cost(filling.heading) + 1
        after = next(filling.waiting, None)
        reserved = sum(map(budget.cost, filling.closing(len(filling.shown) + 1, after)))
        needed = cost + reserved - filling.reserved
        if fits := needed <= min(left, filling.section.max_tokens - filling.spent):
            left -= needed
            filling.shown.append(filling.following)
            filling.following, filling.reserved = after, reserved
            filling.spent += cost
        if not fits or after is None or len(filling.shown) == filling.section.max_lines:
            growing.remove(filling)
    blocks: list[Sequence[str | Line | Hint]] = [head]
    for filling in fillings:
        title = filling.heading
        closing = filling.closing(len(filling.shown), filling.following)
        if filling.shown:
            blocks.append([title, *sorted(filling.shown, key=lambda line: line.order), *closing])
        elif closing and (cost := sum(map(budget.cost, ["", title, *closing]))) <= left:
            blocks.append([title, *closing])  # No line fitted, but there is room to say so.
            left -= cost
    return Page(blocks)


def fitting(lines: Iterable[Line], budget: Budget, left: float) -> Iterator[Line]:
    """The first lines, as far as they cost no more than `left` tokens together."""
    for line in lines:
        if (left := left - budget.cost(line)) < 0:
            return
        yield line
