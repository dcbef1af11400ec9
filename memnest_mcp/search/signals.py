"""The evidence that ranking and confidence weigh. Each signal has a weight in weights.json."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

import numpy as np

from ..text import analyzer, languages
from .matches import Column, Matches
from .query import Query

_RULES = ("correction", "preference")
_NOT_LATIN = re.compile("[\u0370-\u1fff\u3040-\ud7a3]")
_SAMPLE = 10  # The best passages, which show what script the history is in.
_HUB_NEIGHBOURS = 5
_BEFORE, _AFTER = (1, 0.9, 0.7, 0.5), (0.8, 0.5, 0.4)  # What a word counts from so many turns away.
_SAME_TURN = 0.8  # And from another passage of the same turn.
_FULL_LENGTH = 20  # Terms. A shorter turn seldom holds a whole answer.
_LONG_SESSION = 30  # Records.
_FULL_SCORE = 5  # Of a memory that plainly matches, so that this signal too is about 1.
_SIZES = 3, 20_000  # Passages: the range of stores that the weights are fitted on.


def of_memories(matches: Matches) -> dict[str, Column]:
    query, candidates = matches.pool.query, matches.candidates
    foreign = np.array([bool(_NOT_LATIN.search(candidate.terms)) for candidate in candidates])
    rule = np.array([candidate.kind in _RULES for candidate in candidates])
    return {
        "closeness": matches.closeness,
        "share": matches.share,
        "loanwords": matches.borrowed,
        "other script": foreign != bool(_NOT_LATIN.search(query.text)),
        "user scope": np.array([candidate.project is None for candidate in candidates]),
        "rule for a task": rule * (1 if query.instructs else -1),
        "hub": _hubness(matches),
    }


def of_turns(matches: Matches) -> dict[str, Column]:
    pool, candidates = matches.pool, matches.candidates
    turns = _Turns(matches)
    held, nearby = _most(turns.own, matches.held), matches.held
    for rows, credit in turns.around():
        nearby = np.maximum(nearby, credit * held[rows])
    asked = np.array([candidate.asks for candidate in candidates])
    lift = _most(turns.own, np.maximum(matches.strength - np.median(matches.strength), 0) * asked)
    sessions = _sessions(matches)
    sizes = np.array([pool.session_sizes.get(candidate.session, 1) for candidate in candidates])
    roles = [candidate.role for candidate in candidates]
    return {
        "closeness": matches.closeness,
        "bm25": matches.bm25,
        "share nearby": nearby @ matches.known_weights,
        "closeness nearby": _closeness_nearby(matches, turns),
        "answers a match": lift[turns.previous[turns.own]],
        "session": matches.strength[sessions],
        "share in session": _most(sessions, matches.held)[sessions] @ matches.known_weights,
        # A long session has more chances of a good match by accident.
        "session size": np.log(np.maximum(sizes / _LONG_SESSION, 1)),
        "asks": asked,
        "outcome": np.array([role == "outcome" for role in roles]),
        "not talk": np.array([role in ("work", "retelling") for role in roles]),
        "opening": np.array([candidate.start == 0 for candidate in candidates]),
        "length": np.minimum(matches.lengths, _FULL_LENGTH) / _FULL_LENGTH,
        "speaker": matches.speaks,
        "own words": _own_words(matches),
        "date": matches.timely,
        "time for a when": _tells_time(matches),
    }


def of_the_subject_in_memories(matches: Matches, scores: Column) -> dict[str, float]:
    """Whether any memory is on the query's subject."""
    query, top = matches.pool.query, int(scores.argmax())
    by_meaning = {"margin": matches.margin, "chance": matches.chance}
    return {
        "always": 1,
        **(by_meaning if matches.hybrid else {"size": _size(matches)}),
        "score": scores[top] / _FULL_SCORE,
        "known words": _known_words(matches),
        "missing name": matches.holding(query.names)[top] < len(query.names),
    }


def of_an_answer_in_memories(matches: Matches, scores: Column) -> dict[str, float]:
    """Whether the best memory answers the query, given that it is on the subject.

    A question on "Redis" that matches little but that name is the usual false friend. A task or a
    why is served by whatever bears on it.
    """
    query, best = matches.pool.query, matches.candidates[int(scores.argmax())]
    closest = np.sort(matches.closeness)[::-1]
    by_meaning = {"closeness": closest[0], "runners-up": closest[1:6].sum() / 5}
    return {
        "always": 1,
        **(by_meaning if matches.hybrid else {}),
        "known words": _known_words(matches),
        "some words only": 0 < len(_words_in(query, best.terms.split())) < len(query.words),
        "name": bool(query.names),
        "open-ended": query.instructs or languages.has("asks cause", query.text),
    }


def of_an_answer_in_turns(matches: Matches, scores: Column, nearby: Column) -> dict[str, float]:
    """Whether a conversation answers the query. A long history holds nearly every word of a
    question that it answers, so a word that it has never seen is telling.
    """
    query, known, top = matches.pool.subject, matches.pool.corpus.frequencies, int(scores.argmax())
    foreign = any(_NOT_LATIN.search(c.terms) for c in matches.candidates[:_SAMPLE])
    readable = [word for word in query.words if foreign or not _NOT_LATIN.search(word)]
    sessions = _sessions(matches)
    in_session, names = sessions == sessions[top], query.names | query.identifiers
    said = set(compress(matches.terms, matches.held[in_session].any(axis=0)))
    odds = np.exp(scores - scores[top])
    by_meaning = {"closeness": nearby.max(), "chance": matches.chance}
    return {
        "always": 1,
        **(by_meaning if matches.hybrid else {}),
        "bm25": matches.bm25[top],
        "size": _size(matches),
        "one session": odds[in_session].sum() / odds.sum(),
        "missing name": not said >= names,
        "unknown words": math.log1p(len(set(readable) - set(_words_in(query, known)))),
        "other script": len(readable) < len(query.words),
        "speaker": matches.speaks[top],
    }


class _Turns:
    """Each passage's turn and the turns around it, as the rows of their best passages.

    One past the last row stands for "none", and leads to itself.
    """

    def __init__(self, matches: Matches) -> None:
        self.own = _first_rows(candidate.record for candidate in matches.candidates)
        rows = {c.record: row for c, row in zip(matches.candidates, self.own, strict=True)}
        self.previous, self.following = np.full((2, len(matches) + 1), len(matches))
        for before, after in matches.pool.links.items():
            if before in rows and after in rows:
                self.following[rows[before]], self.previous[rows[after]] = rows[after], rows[before]

    def around(self) -> Iterator[tuple[Column, float]]:
        yield self.own, _SAME_TURN
        for step, credits in ((self.previous, _BEFORE), (self.following, _AFTER)):
            rows = self.own
            for credit in credits:
                rows = step[rows]
                yield rows, credit


def _closeness_nearby(matches: Matches, turns: _Turns) -> Column:
    """Of each passage's vector, blended with those of the turns around it."""
    if matches.vectors is None:
        return matches.closeness
    vectors = np.vstack([matches.vectors, 0 * matches.vectors[:1]])
    _, *neighbours = turns.around()
    blends = matches.vectors + sum(credit**2 / 2 * vectors[rows] for rows, credit in neighbours)
    return np.where(blends.any(axis=1), matches.closeness_of(blends), matches.closeness)


def _own_words(matches: Matches) -> Column:
    """The user's turns, for a question such as "what did I want?"."""
    asked = languages.has("asks own words", matches.pool.query.text)
    return np.array([asked and candidate.speaker == "user" for candidate in matches.candidates])


def _tells_time(matches: Matches) -> Column:
    if not languages.has("asks time", matches.pool.query.text):
        return np.zeros(len(matches))
    words = analyzer.listed("time")
    return np.array([not words.isdisjoint(c.terms.split()) for c in matches.candidates])


def _hubness(matches: Matches) -> Column:
    """How near each is to other candidates: what is near everything is a weaker match for anything.

    This is the local scaling of Conneau et al. 2018, in standard deviations.
    """
    if matches.vectors is None or len(matches) <= 2 * _HUB_NEIGHBOURS:
        return np.zeros(len(matches))
    cosines = np.sort(matches.vectors @ matches.vectors.T, axis=1)[:, -_HUB_NEIGHBOURS - 1 : -1]
    near = np.minimum(cosines, 0.5).mean(axis=1)  # Copies are no hubs.
    return np.asarray(np.clip((near - near.mean()) / (near.std() + 0.01), -2, 2))


def _most(groups: Column, values: Column) -> Column:
    """In the row that `groups` names, the most that any row of that group has. One more is zero."""
    most = np.zeros((len(values) + 1, *values.shape[1:]))
    np.maximum.at(most, groups, values.astype(float))
    return most


def _sessions(matches: Matches) -> Column:
    return _first_rows(candidate.session or candidate.record for candidate in matches.candidates)


def _first_rows(groups: Iterable[Hashable]) -> Column:
    """For each row, the first of its group. Rows are in order of strength, so that is the best."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(group, row) for row, group in enumerate(groups)])


def _words_in(query: Query, terms: Iterable[str]) -> list[str]:
    """The query's words of which at least half the terms are among `terms`."""
    among = set(terms)
    return [word for word, parts in query.words.items() if 2 * len(parts & among) >= len(parts)]


def _known_words(matches: Matches) -> float:
    query = matches.pool.query
    return len(_words_in(query, matches.pool.corpus.frequencies)) / max(len(query.words), 1)


def _size(matches: Matches) -> float:
    """The larger a store, the better its best match by accident."""
    return math.log(np.clip(matches.pool.corpus.passages, *_SIZES))
