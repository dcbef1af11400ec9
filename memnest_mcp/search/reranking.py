"""The second stage: the first few turns, put in order by a model that reads each with the query."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from .hits import Hit

Judge = Callable[[str, Sequence[str]], list[float]]  # A query and passages to their log-odds.

_DEPTH = 5  # Each costs as much as two whole searches, and more gained nothing.
_JUDGE_WEIGHT = 0.5


def reranked(hits: Sequence[Hit], query: str, judge: Judge) -> list[Hit]:
    """Memories stay where they are, and each place in the list keeps its confidence."""
    places = [at for at, hit in enumerate(hits[:_DEPTH]) if hit.record.captured and hit.confidence]
    order = list(hits)
    if len(places) > 1:
        odds = judge(query, [hits[at].text for at in places])
        merit = {
            at: math.log(hits[at].confidence) + _JUDGE_WEIGHT * judged
            for at, judged in zip(places, odds, strict=True)
        }
        for place, at in zip(places, sorted(places, key=lambda at: -merit[at]), strict=True):
            order[place] = replace(hits[at], confidence=hits[place].confidence)
    return order
