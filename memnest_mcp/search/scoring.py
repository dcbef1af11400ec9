"""From a pool's signals to each record's score and confidence.

A score is a sum of weighted signals, in log-odds. A confidence is the product of three chances:
that the store knows the subject, that its best memory answers the query, and that this hit is as
good as the best. `python -m eval.fit` fits the weights.
"""

import json
import math
from collections.abc import Mapping
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from . import ranking, signals
from .matches import Column, Matches

Weights = Mapping[str, Mapping[str, float]]

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
DEFAULT_THRESHOLD = 0.2

# Set, not fitted: the fitting sets have too few cases, or the promise allows no exception.
_EXACT_SCORE, _EXACT_CONFIDENCE = 8, 0.9
_EVERY_WORD_CONFIDENCE = 0.3
_DATED_MEMORY_SCORE = 1.5
_EQUAL_MEMORIES, _EQUAL_TURNS = 1.5, 0.5  # Equal turns differ by their context, which is evidence.
_SOME_SUPPORT = 0.6  # Below this a runner-up is only the least bad of a small store.
_SMALL_TALK_FACTOR = 0.05
_MOST_RIVALRY = 0.8  # So that no other project can talk down a plain answer in this one.

# Chosen by cross-validation, so that confidences are about as high as the share of right hits.
_SUBJECT_POWER, _ANSWER_POWER = 1.8, 1.55
_MEMORY_DECAY, _TURN_DECAY = 0.36, 0.23  # Of confidence, for each unit of score behind the best.
_BEST_TURN = 0.65  # On LoCoMo the best turn is the very evidence about this often.


@cache
def fitted_weights() -> Weights:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


class Scored:
    def __init__(self, matches: Matches, weights: Weights, *, captured: bool) -> None:
        self.matches = matches
        self.captured = captured
        self._weights = weights
        self.signals = signals.of_turns(matches) if captured else signals.of_memories(matches)
        scores = self._weigh("rank", self.signals) + np.zeros(len(matches))
        if not captured:
            scores = scores + _DATED_MEMORY_SCORE * matches.timely
        if matches.exact.any():
            behind = scores.max() - scores[matches.exact].max()
            scores = scores + matches.exact * max(_EXACT_SCORE, behind + 1)
        equal = _EQUAL_TURNS if captured else _EQUAL_MEMORIES
        self.scores: Column = ranking.newer_first(scores, matches, equal)
        self.top = int(self.scores.argmax())

    def table(self, purpose: str) -> str:
        """The name of the weights for `purpose`, which differ by source and without a model."""
        mode = "keywords" if self.matches.vectors is None else "hybrid"
        return f"{'turns' if self.captured else 'memories'}, {mode}: {purpose}"

    @cached_property
    def strength(self) -> float:
        """Of the best match, on a scale that holds across projects."""
        return float((self.matches.closeness + self.matches.share).max())

    def subject_signals(self, rival: float) -> dict[str, float]:
        """`rival` is the strength of the best match in another project."""
        rivalry = min(max(rival - self.strength, 0), _MOST_RIVALRY)
        return signals.of_subject(self.matches, self.top) | {"rival": rivalry}

    def answer_signals(self) -> dict[str, float]:
        behind = self.scores[self.top] - np.delete(self.scores, self.top)
        return signals.of_answer(self.matches, self.top, float(behind.min(initial=math.inf)))

    def confidences(self, rival: float = 0) -> Column:
        matches = self.matches
        best = _chance(self._weigh("subject", self.subject_signals(rival))) ** _SUBJECT_POWER
        best *= self._answered**_ANSWER_POWER
        decay = _TURN_DECAY if self.captured else _MEMORY_DECAY
        found = best * np.exp(decay * (self.scores - self.scores[self.top]))
        found *= np.clip(self._support() / _SOME_SUPPORT, 0.1, 1) ** (
            self.scores < self.scores.max()
        )
        found = np.maximum(found, _EXACT_CONFIDENCE * matches.exact)
        if self.captured:
            found *= _BEST_TURN
        found = np.maximum(found, _EVERY_WORD_CONFIDENCE * (matches.share > 0.999))
        return np.asarray(found * (_SMALL_TALK_FACTOR if matches.pool.query.is_small_talk else 1))

    @cached_property
    def _answered(self) -> float:
        """Not asked of turns: evidence in a conversation seldom reads like the answer."""
        return 1 if self.captured else _chance(self._weigh("answer", self.answer_signals()))

    def _support(self) -> Column:
        """What speaks for each candidate, whatever the others are like."""
        matches = self.matches
        if matches.vectors is None:
            return np.ones(len(matches))
        context = ("closeness nearby", "share nearby", "speaker", "date", "loanwords")
        return np.asarray(matches.strength + sum(self.signals.get(name, 0) for name in context) / 2)

    def _weigh(self, purpose: str, values: Mapping[str, Any]) -> Any:
        weights = self._weights.get(self.table(purpose), {})
        return sum(weight * values[name] for name, weight in weights.items())


def _chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
