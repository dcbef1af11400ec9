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
_SMALL_TALK_FACTOR = 0.05
MOST_RIVALRY = 0.8  # So that no other project can talk down a plain answer in this one.

_SHARPNESS = 1.6
_MEMORY_DECAY, _TURN_DECAY = 0.45, 0.18  # Of confidence, for each unit of score behind the best.
_BEST_TURN = 0.65  # On LoCoMo the best turn is the very evidence about this often.


@cache
def fitted_weights() -> Weights:
    return dict(json.loads(WEIGHTS_FILE.read_bytes()))


class Judgement:
    def __init__(self, matches: Matches, weights: Weights, *, captured: bool) -> None:
        self.matches = matches
        self.captured = captured
        self._weights = weights
        self.signals = signals.of_turns(matches) if captured else signals.of_memories(matches)
        scores = self._weigh("rank", self.signals) + _EXACT_SCORE * matches.exact
        if not captured:
            scores = scores + _DATED_MEMORY_SCORE * matches.timely
        self.scores: Column = ranking.newer_first(scores, matches)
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
        rivalry = min(max(rival - self.strength, 0), MOST_RIVALRY)
        return signals.of_subject(self.matches, self.top) | {"rival": rivalry}

    def answer_signals(self) -> dict[str, float]:
        behind = self.scores[self.top] - np.delete(self.scores, self.top)
        return signals.of_answer(self.matches, self.top, float(behind.min(initial=math.inf)))

    def confidences(self, rival: float = 0) -> Column:
        matches = self.matches
        best = _chance(self._weigh("subject", self.subject_signals(rival)))
        if not self.captured:
            best *= _chance(self._weigh("answer", self.answer_signals()))
        decay = _TURN_DECAY if self.captured else _MEMORY_DECAY
        found = best**_SHARPNESS * np.exp(decay * (self.scores - self.scores[self.top]))
        found = np.maximum(found, _EXACT_CONFIDENCE * matches.exact)
        if self.captured:
            found *= _BEST_TURN
        found = np.maximum(found, _EVERY_WORD_CONFIDENCE * (matches.share > 0.999))
        return np.asarray(found * (_SMALL_TALK_FACTOR if matches.pool.query.is_small_talk else 1))

    def _weigh(self, purpose: str, values: Mapping[str, Any]) -> Any:
        weights = self._weights.get(self.table(purpose), {})
        return sum(weight * values[name] for name, weight in weights.items())


def _chance(log_odds: float) -> float:
    return 0.5 + 0.5 * math.tanh(log_odds / 2)
