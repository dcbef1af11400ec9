"""Results as Markdown tables, ready for the docs."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from statistics import fmean

_BANDS = (0, 0.05, 0.15, 0.3, 0.5, 0.75, 1)
_LEAST_HITS = 15


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    lines = [header, ["---"] * len(header), *rows]
    print(*(f"| {' | '.join(cells)} |" for cells in lines), "", sep="\n", flush=True)


def figure(value: float) -> str:
    """A share as ".85", a larger number whole, and nothing for NaN."""
    if value > 1:
        return f"{value:,.0f}"
    return "" if math.isnan(value) else f"{value:.2f}".removeprefix("0")


def print_reliability(hits: Mapping[str, Sequence[tuple[float, bool]]]) -> None:
    """For each band of confidence, the mean confidence and the share of hits that are relevant."""

    def cell(band: list[tuple[float, bool]]) -> str:
        means = (figure(fmean(column)) for column in zip(*band, strict=True))
        return " / ".join(means) if len(band) >= _LEAST_HITS else ""

    bands = list(pairwise(_BANDS))
    rows = (
        [name, *(cell([hit for hit in some if low < hit[0] <= high]) for low, high in bands)]
        for name, some in hits.items()
    )
    print_table(["Confidence / relevant", *(f"{low} to {high}" for low, high in bands)], rows)
