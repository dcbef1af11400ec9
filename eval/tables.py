"""Results as Markdown tables, ready for the docs."""

import math
from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(*(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n", flush=True)


def figure(value: float) -> str:
    """A share as ".85", a larger number whole, and nothing for NaN."""
    if value > 1:
        return f"{value:,.0f}"
    return "" if math.isnan(value) else f"{value:.2f}".removeprefix("0")
