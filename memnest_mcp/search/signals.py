"""The evidence that scoring weighs, by the names that weights.json gives it. Pure."""

import math
import re
from collections.abc import Hashable, Iterable, Iterator
from itertools import compress

import numpy as np

from ..text import languages
from . import ranking
from .matches import Column, Matches

Signals = dict[str, Column]  # Each has a value for each passage.

_NOT_LATIN = re.compile("[\u0370-\u1fff\u3040-\ud7a3]")
_BEFORE, _AFTER = (1, 0.9, 0.7, 0.5), (0.8, 0.5, 0.4)  # What a word counts from so many turns away.
_SAME_TURN = 0.8  # And from another passage of the same turn.
_PRESENT = 0.6  # A passage with this much of a word has the word.
_MIN_KNOWN = 0.2
_FULL_LENGTH = 20  # Terms. A shorter turn seldom contains a whole answer.
_LONG_SESSION = 30  # Records.
_SIZES = 10, 20_000  # Passages. A smaller or larger store counts as one of that size.
_RUNNERS_UP = 5
_MAX_RIVALRY = 0.8  # So that no other project can talk down a plain answer in this one.


def of(matches: Matches, rival: float = 0) -> Signals:
    """`rival` is the strength of the best memory in another project."""
    context, of_query = _Context(matches), _of_query(matches, rival)
    memory, is_task = ~matches.captured, of_query["instruction"]
    found = (
        {name: np.full(len(matches), value) for name, value in of_query.items()}
        | _of_passages(matches, context)
        | {name: values * memory for name, values in _of_memories(matches, is_task).items()}
        | {name: values * ~memory for name, values in _of_turns(matches, context).items()}
    )
    return found | {"memory among many": memory * of_query["store size"]}


def _of_query(matches: Matches, rival: float) -> dict[str, float]:
    query, words = matches.pool.query, matches.words
    unknown = [word for word in compress(words, ~matches.known) if word.is_name]
    in_memories = matches.presence[~matches.captured].max(axis=0, initial=0)
    return {
        "always": 1,
        "by meaning": matches.hybrid,
        "small talk": query.is_small_talk,
        "instruction": languages.has("instruction", query.text),
        "query length": math.log(len(words)),
        "has a name": any(word.is_name and word.text.isascii() for word in words),
        # Known by its sound alone, so it is less surely a name than a capitalized word is.
        "unknown loanword": any(not word.text.isascii() for word in unknown),
        "untranslated words": matches.weights @ _untranslated(matches),
        "words in memories": matches.weights @ in_memories,
        "best turn's bm25": matches.bm25[matches.captured].max(initial=0),
        # The larger a store, the better its best match by accident.
        "store size": math.log(np.clip(matches.pool.corpus.passages, *_SIZES)) / 5,
        "chance": matches.chance,
        "runners-up": np.sort(matches.closeness)[::-1][1 : _RUNNERS_UP + 1].sum() / _RUNNERS_UP,
        "rival": np.clip(rival - matches.best_memory, 0, _MAX_RIVALRY),
    }


def _of_passages(matches: Matches, context: "_Context") -> Signals:
    present = matches.presence > _PRESENT
    not_latin = np.array([_is_not_latin(candidate.terms) for candidate in matches.candidates])
    names = np.array([word.is_name for word in matches.words])
    nouns = np.array([word.is_noun for word in matches.words])
    specific = [word in matches.pool.subject.specific_words for word in matches.words]
    expected = nouns & specific & (not_latin[:, None] | ~_untranslated(matches))
    return {
        "strength": matches.strength,
        "exact": matches.exact,
        "every word": present[:, specific].all(axis=1),
        "some words only": present.any(axis=1) & ~present.all(axis=1),
        "missing word": ((1 - context.nearby) * expected * matches.weights).max(axis=1),
        "missing names": (context.in_session < _PRESENT) @ (names * matches.weights),
        "other script": not_latin != _is_not_latin(matches.pool.subject.text),
        "date": matches.timely,
        "automated": np.array([candidate.automated for candidate in matches.candidates]),
        "record": context.own,
        "copy of": ranking.originals(matches),
    }


def _of_memories(matches: Matches, is_task: float) -> Signals:
    rule = np.array([c.kind in ("correction", "preference") for c in matches.candidates])
    return {
        "memory": np.ones(len(matches)),
        "memory closeness": matches.closeness,
        "memory coverage": matches.coverage,
        "user scope": np.array([candidate.project is None for candidate in matches.candidates]),
        "rule for a task": rule * (1 if is_task else -1),
    }


def _of_turns(matches: Matches, context: "_Context") -> Signals:
    pool, candidates = matches.pool, matches.candidates
    # A question in another language shares few words with the store, and those count fully.
    known = matches.weights * matches.known
    asks = np.array([candidate.asks for candidate in candidates])
    above_median = np.maximum(matches.strength - np.median(matches.strength), 0)
    matched = _most(context.own, above_median * asks)
    sizes = np.array([pool.session_sizes.get(candidate.session, 1) for candidate in candidates])
    by_user = np.array([candidate.speaker == "user" for candidate in candidates])
    return {
        "bm25": matches.bm25 / max(known.sum(), _MIN_KNOWN),
        "coverage nearby": context.nearby @ matches.weights,
        "known words nearby": context.nearby @ known / max(known.sum(), 1e-9),
        "closeness nearby": context.closeness(),
        "answers a match": matched[context.previous[context.own]],
        "session": matches.strength[context.session],
        # A long session has more chances of a good match by accident.
        "session size": np.log(np.maximum(sizes / _LONG_SESSION, 1)),
        "outcome": np.array([candidate.role == "outcome" for candidate in candidates]),
        "not talk": np.array([candidate.role in ("work", "retelling") for candidate in candidates]),
        "depth in turn": np.log1p([candidate.ordinal for candidate in candidates]),
        "length": np.minimum(matches.lengths, _FULL_LENGTH) / _FULL_LENGTH,
        "speaker": matches.speaks,
        "own words": by_user & languages.has("asks own words", pool.query.text),
    }


class _Context:
    """The turns and the session around each passage. A memory has none but itself.

    Each is given as the row of its best passage. One past the last row stands for "none".
    """

    def __init__(self, matches: Matches) -> None:
        self._matches, candidates = matches, matches.candidates
        self.own = _first_rows(candidate.record for candidate in candidates)
        self.session = _first_rows((c.captured and c.session) or c.record for c in candidates)
        rows = {c.record: row for c, row in zip(candidates, self.own, strict=True)}
        self.previous, self._next = np.full((2, len(matches) + 1), len(matches))
        for before, after in matches.pool.links.items():
            if before in rows and after in rows:
                self._next[rows[before]], self.previous[rows[after]] = rows[after], rows[before]
        in_turn = _most(self.own, matches.presence)
        around = [credit * in_turn[rows] for rows, credit in self._neighbours()]
        # How much of each word of the query is near each passage, and how much in its session.
        self.nearby = np.max([matches.presence, _SAME_TURN * in_turn[self.own], *around], axis=0)
        self.in_session = _most(self.session, matches.presence)[self.session]

    def closeness(self) -> Column:
        """Of each passage's vector, blended with those of the turns around it."""
        matches = self._matches
        if matches.vectors is None or not matches.pool.links:
            return matches.closeness
        vectors = np.vstack([matches.vectors, 0 * matches.vectors[:1]])
        blends = matches.vectors + sum(c**2 / 2 * vectors[rows] for rows, c in self._neighbours())
        return np.where(blends.any(axis=1), matches.closeness_of(blends), matches.closeness)

    def _neighbours(self) -> Iterator[tuple[Column, float]]:
        sides = (self.previous, _BEFORE), (self._next, _AFTER)
        for step, credits in sides if self._matches.pool.links else ():
            rows = self.own
            for credit in credits:
                rows = step[rows]
                yield rows, credit


def _untranslated(matches: Matches) -> Column:
    """Whether each word of the query is in another script, and no loanword."""
    return np.array([_is_not_latin(word.text) and not word.is_name for word in matches.words])


def _is_not_latin(text: str) -> bool:
    return not text.isascii() and bool(_NOT_LATIN.search(text))


def _most(groups: Column, values: Column) -> Column:
    """In the row that `groups` names, the most that any row of that group has. One more is zero."""
    most = np.zeros((len(values) + 1, *values.shape[1:]))
    np.maximum.at(most, groups, values.astype(float))
    return most


def _first_rows(groups: Iterable[Hashable]) -> Column:
    """For each row, the first of its group. Rows are in order of strength, so that is the best."""
    first: dict[Hashable, int] = {}
    return np.array([first.setdefault(group, row) for row, group in enumerate(groups)])
