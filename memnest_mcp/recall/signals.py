"""The evidence that ranking and confidence weigh. Each signal has a weight in weights.json."""

import math
import re
from collections.abc import Mapping
from functools import cache

import numpy as np

from .. import analyzer
from ..lexicon import TIME_WORDS
from .matches import Column, Matches

_RULES = ("correction", "preference")
_NUMBER = re.compile(r"(?:^| )\d")
_NOT_LATIN = re.compile("[\u0370-\u1fff\u3040-\ud7a3]")
_HUB_NEIGHBOURS = 5
_BEFORE, _AFTER = (1, 0.9, 0.7, 0.5), (0.8, 0.5, 0.4)  # What a word counts from so many turns away.
_CROWD_RANK = 15
_USUAL_SIZE = 100  # Passages: about as many as the gauge has bystanders.


def of_memories(matches: Matches) -> dict[str, Column]:
    query, candidates = matches.pool.query, matches.candidates
    foreign = np.array([bool(_NOT_LATIN.search(candidate.terms)) for candidate in candidates])
    return {
        "closeness": matches.closeness,
        "bm25": matches.bm25,
        "share squared": matches.share**2,
        "other script": foreign != bool(_NOT_LATIN.search(query.text)),
        "user scope": np.array([candidate.project is None for candidate in candidates]),
        "rule for an instruction": np.array([c.kind in _RULES for c in candidates])
        * query.instructs,
        "number for an amount": (
            np.array([bool(_NUMBER.search(c.terms)) for c in candidates]) * query.asks_amount
        ),
        "hub": _hubness(matches),
    }


def of_turns(matches: Matches) -> dict[str, Column]:
    candidates, links = matches.candidates, matches.pool.links
    # Each turn's neighbours as rows; one past the last row stands for "none", and leads to itself.
    none = len(matches)
    rows = {candidate.record: row for row, candidate in enumerate(candidates)}
    previous, following = np.full((2, none + 1), none)
    for before, after in links.items():
        if before in rows and after in rows:
            following[rows[before]], previous[rows[after]] = rows[after], rows[before]

    held = np.vstack([matches.held, np.zeros(len(matches.terms))])
    nearby = held
    for step, credits in ((previous, _BEFORE), (following, _AFTER)):
        at = step
        for credit in credits:
            nearby, at = np.maximum(nearby, credit * held[at]), step[at]

    lift = np.append(np.maximum(matches.strength - np.median(matches.strength), 0), 0)
    asks = np.array([candidate.asks for candidate in candidates] + [False], bool)
    sessions: dict[object, float] = {}
    for candidate, strength in zip(candidates, matches.strength, strict=True):
        sessions.setdefault(candidate.session or candidate.record, strength)  # The best is first.
    time_words = _time_words()
    tells_time = np.array([not time_words.isdisjoint(c.terms.split()) for c in candidates])
    return {
        "closeness": matches.closeness,
        "bm25": matches.bm25,
        "share nearby": nearby[:-1] @ matches.weights,
        "turn before": lift[previous[:-1]],
        "answers a match": (lift * asks)[previous[:-1]],
        "turn after": lift[following[:-1]],
        "asks": asks[:-1],
        "session": np.array([sessions[c.session or c.record] for c in candidates]),
        "speaker": matches.speaks,
        "date": matches.timely,
        "tells a time": tells_time,
        "time for a when": tells_time * matches.pool.query.asks_time,
        "length": np.log([2 + candidate.terms.count(" ") for candidate in candidates]),
    }


def of_subject(matches: Matches, top: int) -> dict[str, float]:
    """Whether the store knows anything of what the query is about."""
    pool, query = matches.pool, matches.pool.subject
    frequencies, words = pool.corpus.frequencies, max(len(query.words), 1)
    chance = 0.0
    if matches.vectors is not None and pool.gauge and pool.vector is not None:
        chance = pool.gauge.chance(pool.gauge.clean(pool.vector))
    return {
        "always": 1,
        "closeness": float(matches.closeness.max()),
        "chance": chance,
        "crowd": _crowd(matches, chance),
        "share": float(matches.share[top]),
        "known words": sum(_mostly(word, frequencies) for word in query.words) / words,
        "missing words": math.log1p(len(query.words) - _words_held(matches, top)),
        "missing name": bool(matches.holding(query.names)[top] < len(query.names)),
        "other script": bool(_NOT_LATIN.search(query.text)),
        "size": math.log(min(pool.corpus.passages, _USUAL_SIZE) / _USUAL_SIZE or 1),
        "named speaker": float(matches.speaks[top]),
    }


def of_answer(matches: Matches, top: int, lead: float) -> dict[str, float]:
    """Whether the best memory answers the query, or only has the same subject.

    A look-up needs all of its words accounted for. A question on "Redis" that matches nothing but
    that name is the usual false friend. An instruction or a why is served by whatever bears on it.
    """
    query, share = matches.pool.query, float(matches.share[top])
    return {
        "always": 1,
        "instruction": query.instructs,
        "cause": query.asks_cause,
        "lead": min(lead, 6),
        "closeness": float(matches.closeness[top]),
        "some words": _words_held(matches, top) > 0,
        "share": share,
        "share squared": share**2,
        "name only": bool(matches.holding(query.names)[top]) and share < 0.99,
        "missing name": bool(matches.holding(query.names)[top] < len(query.names)),
        "length": math.log1p(len(query.words)),
    }


def _mostly(word: frozenset[str], terms: Mapping[str, object]) -> bool:
    return 2 * sum(term in terms for term in word) >= len(word)


def _words_held(matches: Matches, row: int) -> int:
    held = dict.fromkeys(matches.candidates[row].terms.split())
    return sum(_mostly(word, held) for word in matches.pool.subject.words)


def _hubness(matches: Matches) -> Column:
    """How near each is to other candidates: what is near everything is a weaker match for anything.

    This is the local scaling of Conneau et al. 2018, in standard deviations.
    """
    if matches.vectors is None or len(matches) <= 2 * _HUB_NEIGHBOURS:
        return np.zeros(len(matches))
    cosines = np.sort(matches.vectors @ matches.vectors.T, axis=1)
    near = np.minimum(cosines[:, -_HUB_NEIGHBOURS - 1 : -1], 0.5).mean(
        axis=1
    )  # Copies are no hubs.
    return np.asarray(np.clip((near - near.mean()) / (near.std() + 0.01), -2, 2))


def _crowd(matches: Matches, chance: float) -> float:
    """How far a large store's also-rans rise above chance, up to what its size can explain."""
    if len(matches) <= _CROWD_RANK:
        return 0.0
    excess = float(np.sort(matches.closeness)[-_CROWD_RANK]) - chance
    return max(0, min(excess, 0.1 * math.log(max(matches.pool.corpus.passages / _USUAL_SIZE, 1))))


@cache
def _time_words() -> frozenset[str]:
    return frozenset(analyzer.terms(" ".join(TIME_WORDS)))
