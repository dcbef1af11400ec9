"""The evidence that ranking and confidence weigh. Each signal has a weight in weights.json."""

import math
import re
from collections.abc import Iterable

import numpy as np

from ..records import CAPTURED_KINDS
from ..text import analyzer, languages
from .matches import Column, Matches
from .query import Query

_RULES = ("correction", "preference")
_ROLES = ("outcome", "work", "retelling")
_NUMBER = re.compile(r"(?:^| )\d")
_NOT_LATIN = re.compile("[\u0370-\u1fff\u3040-\ud7a3]")
_HUB_NEIGHBOURS = 5
_BEFORE, _AFTER = (1, 0.9, 0.7, 0.5), (0.8, 0.5, 0.4)  # What a word counts from so many turns away.
_ALSO_RAN = 15  # A rank.
_MEMORY_MARGIN = 0.4  # Memories seldom repeat each other, so that rank lies well below chance.
_CHANCE_GROWTH = 0.07  # In closeness, for each e-fold in size.
_LEAST_SIZE = 3  # The smallest store that the weights are fitted on.
_USUAL_SIZE = 100  # Passages: about as many as the calibration's cohort.


def of_memories(matches: Matches) -> dict[str, Column]:
    query, candidates = matches.pool.query, matches.candidates
    foreign = np.array([bool(_NOT_LATIN.search(candidate.terms)) for candidate in candidates])
    return {
        "closeness": matches.closeness,
        "bm25": matches.bm25,
        "share squared": matches.share**2,
        "loanwords": matches.borrowed,
        "other script": foreign != bool(_NOT_LATIN.search(query.text)),
        "user scope": np.array([candidate.project is None for candidate in candidates]),
        "rule for an instruction": np.array([c.kind in _RULES for c in candidates])
        * query.instructs,
        "number for an amount": (
            np.array([bool(_NUMBER.search(c.terms)) for c in candidates])
            * languages.has("asks amount", query.text)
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

    held = nearby = np.vstack([matches.held, np.zeros(len(matches.terms))])
    blend = np.eye(none + 1, dtype=np.float32)
    for step, credits in ((previous, _BEFORE), (following, _AFTER)):
        at = step
        for credit in credits:
            nearby = np.maximum(nearby, credit * held[at])
            blend[np.arange(none + 1), at] += credit**2 / 2
            at = step[at]

    lift = np.append(np.maximum(matches.strength - np.median(matches.strength), 0), 0)
    asks = np.array([candidate.asks for candidate in candidates] + [False], bool)
    sessions: dict[object, float] = {}
    for candidate, strength in zip(candidates, matches.strength, strict=True):
        sessions.setdefault(candidate.session or candidate.record, strength)  # The best is first.
    time_words = analyzer.listed("time")
    tells_time = np.array([not time_words.isdisjoint(c.terms.split()) for c in candidates])
    return {
        "closeness": matches.closeness,
        "bm25": matches.bm25,
        "share nearby": nearby[:-1] @ matches.weights,
        "closeness nearby": matches.closeness_of_blends(blend[:-1, :-1]),
        "answers a match": (lift * asks)[previous[:-1]],
        "asks": asks[:-1],
        **{role: np.array([c.role == role for c in candidates]) for role in _ROLES},
        "session": np.array([sessions[c.session or c.record] for c in candidates]),
        "speaker": matches.speaks,
        "date": matches.timely,
        "tells a time": tells_time,
        "time for a when": tells_time * languages.has("asks time", matches.pool.query.text),
    }


def of_subject(matches: Matches, top: int) -> dict[str, float]:
    """Whether the store knows anything of what the query is about."""
    pool, query = matches.pool, matches.pool.subject
    return {
        "always": 1,
        "closeness": float(matches.closeness.max()),
        "chance": _chance(matches),
        "share": float(matches.share[top]),
        "loanwords": float(matches.borrowed[top]),
        "known words": _known_words(matches),
        "missing words": math.log1p(
            len(query.words) - len(_words_in(query, matches.candidates[top].terms.split()))
        ),
        "missing name": bool(matches.holding(query.names)[top] < len(query.names)),
        "other script": bool(_NOT_LATIN.search(query.text)),
        "size": math.log(min(max(pool.corpus.passages, _LEAST_SIZE), _USUAL_SIZE) / _USUAL_SIZE),
        "named speaker": float(matches.speaks[top]),
    }


def of_answer(matches: Matches, top: int, lead: float) -> dict[str, float]:
    """Whether the best memory answers the query, or only has the same subject.

    A look-up needs all of its words accounted for. A question on "Redis" that matches nothing but
    that name is the usual false friend. An instruction or a why is served by whatever bears on it.
    """
    query, share = matches.pool.query, float(matches.share[top])
    terms = matches.candidates[top].terms.split()
    shared = _words_in(query, terms)
    places = [at / len(terms) for at, term in enumerate(terms) if term in query.terms]
    partly = 0 < len(shared) < len(query.words)
    return {
        "always": 1,
        "instruction": query.instructs,
        "cause": languages.has("asks cause", query.text),
        "lead": min(lead, 6),
        "closeness": float(matches.closeness[top]),
        "runners-up": float(np.sort(matches.closeness)[-6:-1].sum()) / 5,
        "some words": partly,
        # What the query's other words add to the closeness of the shared ones alone.
        "gain": matches.gain(top, " ".join(shared)) if partly else 0,
        "place of first match": places[0] if partly else 0,
        "share squared": share**2,
        "loanwords": float(matches.borrowed[top]),
        "known words": _known_words(matches),
        "name only": partly and bool(matches.holding(query.names)[top]),
        "missing name": bool(matches.holding(query.names)[top] < len(query.names)),
    }


def _words_in(query: Query, terms: Iterable[str]) -> list[str]:
    """The query's words of which at least half the terms are among `terms`."""
    among = set(terms)
    return [word for word, parts in query.words.items() if 2 * len(parts & among) >= len(parts)]


def _known_words(matches: Matches) -> float:
    query = matches.pool.subject
    return len(_words_in(query, matches.pool.corpus.frequencies)) / max(len(query.words), 1)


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


def _chance(matches: Matches) -> float:
    """The closeness of an accidental match.

    In a large store the also-rans show it. They may instead be copies of the answer, so they count
    only as far as the store's size could explain.
    """
    chance = matches.chance
    if len(matches) <= _ALSO_RAN:
        return chance
    growth = _CHANCE_GROWTH * math.log(max(matches.pool.corpus.passages / _USUAL_SIZE, 1))
    also_ran = np.sort(matches.closeness)[-_ALSO_RAN]
    if matches.candidates[0].kind not in CAPTURED_KINDS:
        also_ran += _MEMORY_MARGIN
    return float(np.clip(also_ran, chance, chance + growth))
