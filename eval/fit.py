"""Fit the weights of ranking and confidence to the signals that the product itself computes.

python -m eval.fit --locomo PATH --memaware PATH --sessions TRANSCRIPTS QUESTIONS [--write]

Prints how each question fares under weights that were fitted without its set, its conversation
or its session.
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from memnest_mcp.search import ranking
from memnest_mcp.search.scoring import Scored, Weights
from memnest_mcp.search.searcher import WEIGHTS_FILE

from . import datasets
from .cases import Case, collect
from .harness import mean
from .tables import figure, print_reliability, print_table

FOLDS = 4
_RIDGE = 0.3  # As a prior: a weight's standard deviation is about 2.
_SHOWN = 5
_VARIANT_IMPORTANCE = 0.3  # A question counts less when it is asked again of another store.
_SESSIONS_IMPORTANCE = 4  # For confidence: no other conversations have near misses like theirs.


class Choice(NamedTuple):
    """Rows of signals, of which some are right."""

    signals: Mapping[str, Any]
    right: NDArray[np.bool_]
    importance: float


class Verdict(NamedTuple):
    """A case's first hits: each one's confidence, and whether it is relevant."""

    case: Case
    ranked: list[tuple[float, bool]]
    default: list[tuple[float, bool]]


def fit(cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """Ranking first, since confidence looks at what ranking puts on top."""
    weights: dict[str, dict[str, float]] = {}
    for stage in (_rank_choices, _confidence_choices):
        choices = defaultdict(list)
        for case in cases:
            for table, choice in stage(case, weights):
                choices[table].append(choice)
        weights |= {table: _conditional_logit(rows) for table, rows in choices.items()}
    return dict(sorted(weights.items()))


def _rank_choices(case: Case, weights: Weights) -> Iterator[tuple[str, Choice]]:
    if case.matches.hybrid and not case.variant and case.relevant.any():
        scored = Scored(case.matches, weights)
        yield scored.table("rank"), Choice(scored.signals, case.relevant, _importance(case))


def _confidence_choices(case: Case, weights: Weights) -> Iterator[tuple[str, Choice]]:
    scored = Scored(case.matches, weights)
    importance = _importance(case) * (_SESSIONS_IMPORTANCE if case.family == "sessions" else 1)
    answerable, first = bool(case.question.relevant), np.argsort(-scored.scores)[: 2 * _SHOWN]
    if answerable:
        signals = scored.hit_signals()
        for row in first:
            values = {name: column[row] for name, column in signals.items()}
            yield scored.table("hit"), _yes_or_no(values, case.relevant[row], importance)
    decided_by_rule = case.matches.pool.query.is_small_talk or case.matches.exact.any()
    # An answer that was not found says nothing of what a found one looks like.
    if not decided_by_rule and (case.relevant.any() or not answerable):
        factors = scored.answer_signals(case.rival)
        for purpose, values in factors.items():
            if len(factors) == 1 or _teaches(case, purpose):
                yield scored.table(purpose), _yes_or_no(values, answerable, importance)


def _teaches(case: Case, purpose: str) -> bool:
    """Of the questions without an answer, only the near ones are on a memory's subject."""
    near = case.question.type == "none-near"
    if purpose == "subject":
        return not near
    return not case.variant and (near or bool(case.question.relevant))


def _importance(case: Case) -> float:
    return _VARIANT_IMPORTANCE if case.variant else 1


def _yes_or_no(signals: Mapping[str, float], truth: bool, importance: float) -> Choice:
    """A logistic regression is a choice between the signals and zeros."""
    either = {name: (value, 0) for name, value in signals.items()}
    return Choice(either, np.array([truth, not truth]), importance)


def _conditional_logit(choices: Sequence[Choice]) -> dict[str, float]:
    """The weights under which a softmax over each choice's rows best picks a right one."""
    names = list(choices[0].signals)
    rows = np.vstack([np.array([c.signals[name] for name in names], float).T for c in choices])
    right = np.concatenate([c.right for c in choices])
    sizes = [len(c.right) for c in choices]
    starts, counts = np.cumsum([0, *sizes[:-1]]), np.repeat([c.importance for c in choices], sizes)

    def shares(odds: NDArray[np.float64]) -> NDArray[np.float64]:
        return odds / np.repeat(np.add.reduceat(odds, starts), sizes)

    weights = np.zeros(len(names))
    for _ in range(15):  # Newton's method, damped.
        odds = np.exp(rows @ weights)
        chances = shares(odds)
        means = np.add.reduceat(rows * chances[:, None], starts)
        centred = rows - np.repeat(means, sizes, axis=0)
        slope = (counts * (shares(odds * right) - chances)) @ rows - _RIDGE * weights
        curve = (centred.T * counts * chances) @ centred + _RIDGE * np.eye(len(names))
        step = np.linalg.solve(curve, slope)
        weights += step / max(1, np.abs(step).max() / 2)
    return dict(zip(names, weights.round(2).tolist(), strict=True))


def folds(cases: Sequence[Case]) -> list[int]:
    """The groups of each kind of set are dealt to the folds in turn."""
    groups = {group: at for at, group in enumerate(sorted({case.group for case in cases}))}
    return [groups[case.group] % FOLDS for case in cases]


def cross_validate(cases: Sequence[Case]) -> Iterator[Verdict]:
    dealt = list(zip(cases, folds(cases), strict=True))
    for left_out in range(FOLDS):
        weights = fit([case for case, fold in dealt if fold != left_out])
        yield from (judge(case, weights) for case, fold in dealt if fold == left_out)


def judge(case: Case, weights: Weights) -> Verdict:
    found = ranking.best_of_each(Scored(case.matches, weights).ranked(case.rival))
    keys = {case.matches.candidates[row].key for row in np.flatnonzero(case.relevant)}
    ranked, default = (
        [(hit.confidence, hit.candidate.key in keys) for hit in ranking.arranged(hits, 10)]
        for hits in (found, ranking.split(found, None)[0])
    )
    return Verdict(case, ranked, default)


def report(verdicts: Sequence[Verdict]) -> None:
    """Plain questions ("direct") and those borrowed from other sets are easy, and left out."""
    sets, hits = defaultdict(list), defaultdict(list)
    for verdict in verdicts:
        case = verdict.case
        name = case.family + "+" * bool(case.variant) + case.variant
        name += "" if case.matches.hybrid else ", keywords only"
        if case.question.type not in ("direct", "none-stranger"):
            sets[name].append(verdict)
            hits[name] += verdict.ranked[:_SHOWN]
            if case.matches.hybrid and not case.variant:
                hits[f"{name}, {case.question.language}"] += verdict.ranked[:_SHOWN]
                hits[f"{name}, runners-up"] += verdict.ranked[1:_SHOWN]
    rows = []
    for name, part in sorted(sets.items()):
        known = [verdict for verdict in part if verdict.case.question.relevant]
        figures = [mean(_among(v.ranked, k) for v in known) for k in (1, 3, 5, 10)]
        figures += [mean(_among(v.default, k) for v in known) for k in (3, 5, 10)]
        figures += [mean(not v.default for v in part if not v.case.question.relevant)]
        rows.append([name, *map(figure, figures)])
    header = ["R@1", "R@3", "R@5", "R@10", "R@3, default", "R@5, default", "R@10, default"]
    print_table(["Set", *header, "no result"], rows)
    print_reliability(dict(sorted(hits.items())))


def _among(hits: Sequence[tuple[float, bool]], k: int) -> bool:
    return any(relevant for _, relevant in hits[:k])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True)
    parser.add_argument("--memaware", type=Path, required=True)
    parser.add_argument("--sessions", type=Path, nargs=2, required=True, metavar="PATH")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    options = parser.parse_args()
    sets = datasets.locomo(options.locomo), datasets.sessions(*options.sessions)
    cases = list(collect(*sets, datasets.memaware(options.memaware).questions, options.keep))
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fit(cases), indent=2) + "\n")
    report(list(cross_validate(cases)))


if __name__ == "__main__":
    main()
