"""Results as Markdown tables, ready for the docs."""

from collections.abc import Iterable, Sequence


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(*(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n", flush=True)
