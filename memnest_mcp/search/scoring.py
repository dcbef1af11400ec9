"""From a pool's signals to each passage's score and confidence. Pure.

A score is a sum of weighted signals. A confidence is a product of chances, each a logistic
regression: that the pool holds an answer at all, and that this passage is one if it does. For
memories the first is itself two: that one is on the subject, and that it answers the query then.
`python -m eval.fit` fits the weights.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import ranking, signals
from .matches import Column, Matches
from .ranking import Ranked

Weights = Mapping[str, Mapping[str, float]]  # By table, then by signal.

# Set, not fitted: the fitting sets have too few cases, or the promise allows no exception.
_EXACT_LEAD = 2
_DATED_SCORE = 1.5
_EQUAL_MEMORIES, _EQUAL_TURNS = 1.5, 0.5  # Equal turns differ by their context, which is evidence.
_ANSWERED_BY_EXACT, _ANSWERED_BY_EVERY_WORD, _ANSWERED_SMALL_TALK = 0.95, 0.6, 0.01
_SOME_SUPPORT = 0.6  # Below this a runner-up is only the least bad of a small store.
_TIE_BREAK = 1e-6
_MOST_RIVALRY = 0.8  # So that no other project can talk down a plain answer in this one.


class Scored:
    def __init__(self, matches: Matches, weights: Weights) -> None:
        self.matches = matches
        self.captured = matches.pool.captured
        self._weights = weights
        self.signals = signals.of_turns(matches) if self.captured else signals.of_memories(matches)
        scores = self._weigh("rank", self.signals) + _DATED_SCORE * matches.timely
        if matches.exact.any():
            lead = scores[matches.exact].max() - scores[~matches.exact].max(initial=-np.inf)
            scores = scores + matches.exact * max(_EXACT_LEAD - lead, 0)
        equal = _EQUAL_TURNS if self.captured else _EQUAL_MEMORIES
        self.scores: Column = ranking.newer_first(scores, matches, equal)

    def table(self, purpose: str) -> str:
        """The name of the weights for `purpose`: rank, subject, answer or hit."""
        by_keyword = purpose == "answer" and not self.matches.hybrid
        return f"{'turns' if self.captured else 'memories'}: {purpose}{' by keyword' * by_keyword}"

    def answered(self, rival: float = 0) -> float:
        """The chance that the pool holds an answer."""
        matches = self.matches
        if matches.pool.query.is_small_talk:
            return _ANSWERED_SMALL_TALK
        evidence = self.answer_signals(rival).items()
        return max(
            math.prod(float(_chance(self._weigh(*factor))) for factor in evidence),
            _ANSWERED_BY_EXACT * bool(matches.exact.any()),
            _ANSWERED_BY_EVERY_WORD * bool((matches.share > 0.999).any()),
        )

    def ranked(self, rival: float = 0, fusion: str = "adaptive") -> list[Ranked]:
        matches, answered = self.matches, self.answered(rival)
        chances = _chance(self._weigh("hit", self.hit_signals()))
        order = np.argsort(-self.scores, kind="stable")
        chances[order] = np.minimum.accumulate(chances[order])  # The scores decide the order.
        behind = self.scores.max() - self.scores
        if self.captured and matches.hybrid:
            support = np.maximum(matches.strength, self.signals["closeness nearby"])
            chances *= np.clip(support / _SOME_SUPPORT, 0.2, 1) ** (2 * (behind > 0))
        confidences = answered * chances * (1 - _TIE_BREAK * behind)
        relevance = confidences if fusion == "adaptive" else ranking.fused(fusion, matches)
        vectors = [None] * len(matches) if matches.vectors is None else matches.vectors
        return [
            Ranked(candidate, answered, confidence, value, vector)
            for candidate, confidence, value, vector in zip(
                matches.candidates, confidences.tolist(), relevance.tolist(), vectors, strict=True
            )
        ]

    def answer_signals(self, rival: float) -> dict[str, dict[str, float]]:
        """By purpose. `rival` is the strength of the best memory in another project."""
        matches, scores = self.matches, self.scores
        if self.captured:
            nearby = self.signals["closeness nearby"]
            return {"answer": signals.of_an_answer_in_turns(matches, scores, nearby)}
        rivalry = min(max(rival - matches.best_strength, 0), _MOST_RIVALRY)
        subject = signals.of_the_subject_in_memories(matches, scores) | {"rival": rivalry}
        answer = signals.of_an_answer_in_memories(matches, scores)
        # Keywords alone can hardly tell the two apart.
        return (
            {"subject": subject, "answer": answer}
            if matches.hybrid
            else {"answer": subject | answer}
        )

    def hit_signals(self) -> dict[str, Column]:
        """Several passages may be answers, so the softmax of the scores is only a start."""
        behind = self.scores.max() - self.scores
        share = ranking.with_copies(np.exp(-behind) / np.exp(-behind).sum(), self.matches)
        return {"always": np.ones(len(behind)), "share": share, "behind": behind}

    def _weigh(self, purpose: str, values: Mapping[str, Any]) -> Any:
        weights = self._weights.get(self.table(purpose), {})
        return sum(weight * values[name] for name, weight in weights.items())


def _chance(log_odds: Any) -> Column:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
