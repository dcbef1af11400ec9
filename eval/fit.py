"""Fit the weights of ranking and confidence to the signals that the product itself computes.

Prints cross-validated results: python -m eval.fit --locomo PATH --memaware PATH [--write]
"""

import argparse
import json
import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from memnest_mcp.nest import Nest
from memnest_mcp.search import query
from memnest_mcp.search.matches import Matches
from memnest_mcp.search.retrieval import Retriever
from memnest_mcp.search.scoring import WEIGHTS_FILE, Scored, Weights
from memnest_mcp.store.selection import Selection

from . import datasets
from .datasets import DataSet, Question
from .harness import Results, stored, without_engines
from .recall import print_summary

Matrix = NDArray[np.float64]

_RIDGE = 0.3  # As a prior: a weight's standard deviation is about 2.
_SMALL_STORES = (3, 12)


@dataclass(frozen=True)
class Case:
    """One question against one store."""

    fold: str
    question: Question
    matches: Matches
    captured: bool
    relevant: NDArray[np.bool_]
    rival: float
    whole_store: bool


def fit(cases: Sequence[Case]) -> dict[str, dict[str, float]]:
    """Ranking first, since confidence looks at what ranking puts on top."""
    choices = defaultdict(list)
    for case in cases:
        if case.whole_store and case.relevant.any():
            scored = Scored(case.matches, {}, captured=case.captured)
            choices[scored.table("rank")].append((scored.signals, case.relevant, 1.0))
    weights = {table: _conditional_logit(rows) for table, rows in choices.items()}
    choices.clear()
    for case in cases:
        for table, signals, truth, weight in _verdicts(case, weights):
            either = {name: np.array([value, 0]) for name, value in signals.items()}
            choices[table].append((either, np.array([truth, not truth]), weight))
    weights |= {table: _conditional_logit(rows) for table, rows in choices.items()}
    return dict(sorted(weights.items()))


def _verdicts(case: Case, weights: Weights) -> Iterator[tuple[str, dict[str, float], bool, float]]:
    scored = Scored(case.matches, weights, captured=case.captured)
    shown = np.argsort(-scored.scores)[: 10 if case.captured else 3]
    answered, near = bool(case.relevant[shown].any()), case.question.type == "none-near"
    if (case.question.relevant and not answered) or case.matches.pool.query.is_small_talk:
        return  # A miss of ranking, or a case for a rule.
    if near and not case.whole_store:
        return  # A part of the store may or may not hold the subject.
    # Automatic recall consults no other project, and many stores have none.
    foreign = case.question.type == "none-otherproject"
    for rival, weight in ((case.rival, 0.7), (0, 0.1 if foreign else 0.3)):
        yield scored.table("subject"), scored.subject_signals(rival), answered or near, weight
    if (answered or near) and case.whole_store and not case.captured:
        yield scored.table("answer"), scored.answer_signals(), answered, 1


def _conditional_logit(
    choices: Sequence[tuple[Mapping[str, Any], NDArray[np.bool_], float]],
) -> dict[str, float]:
    """The weights under which a softmax over each choice's rows best picks a right one."""
    names = list(choices[0][0])
    rows = np.vstack([np.array([c[0][name] for name in names], float).T for c in choices])
    right = np.concatenate([c[1] for c in choices])
    sizes = [len(c[1]) for c in choices]
    starts, counts = np.cumsum([0, *sizes[:-1]]), np.repeat([c[2] for c in choices], sizes)

    def shares(odds: Matrix) -> Matrix:
        return odds / np.repeat(np.add.reduceat(odds, starts), sizes)

    weights = np.zeros(len(names))
    for _ in range(25):  # Newton's method, damped.
        odds = np.exp(rows @ weights)
        chances = shares(odds)
        means = np.add.reduceat(rows * chances[:, None], starts)
        centred = rows - np.repeat(means, sizes, axis=0)
        slope = (counts * (shares(odds * right) - chances)) @ rows - _RIDGE * weights
        curve = (centred.T * counts * chances) @ centred + _RIDGE * np.eye(len(names))
        step = np.linalg.solve(curve, slope)
        weights += step / max(1, np.abs(step).max() / 2)
    return {n: round(w, 2) for n, w in zip(names, weights.tolist(), strict=True) if abs(w) > 0.005}


def cases(nest: Nest, data: DataSet, *, whole_store: bool = True) -> Iterator[Case]:
    """Each question with every engine, and by keyword only."""
    with without_engines(nest) as cold:
        for reader in (nest, cold):
            searcher, retriever = (
                reader.services.searcher,
                Retriever(reader.services.store, reader.services.indexes),
            )
            for question in data.questions:
                place = nest.services.projects.resolve(question.project)
                here, asked = (
                    Selection(nest.services.projects.shards(place)),
                    query.whole(question.text),
                )
                rivals = (
                    searcher.elsewhere(here, conversations=False) if whole_store else Selection(())
                )
                rival = max(
                    (j.strength for j in searcher.score(asked, rivals, retriever)), default=0
                )
                for scored in searcher.score(asked, here, retriever):
                    matches, captured = scored.matches, scored.captured
                    records = nest.services.store.records.by_number(
                        c.record for c in matches.candidates
                    )
                    found = [records[candidate.record] for candidate in matches.candidates]
                    names = [r.session if data.by_session else r.id for r in found]
                    relevant = np.array([name in question.relevant for name in names])
                    fold = question.project if data.name == "locomo" else data.name.split("+")[0]
                    yield Case(fold, question, matches, captured, relevant, rival, whole_store)


def small_stores(data: DataSet, size: int) -> DataSet:
    """The same memories, split into projects of `size`. A question goes where its answer is."""
    chance = random.Random(size)
    homes, pieces = {}, defaultdict(list)
    for record in chance.sample(data.records, len(data.records)):
        piece = pieces[record.get("project")]
        homes[record["id"]] = f"{record.get('project')}-{len(piece) // size}"
        piece.append(record["id"])
    records = [r | {"scope": "project", "project": homes[r["id"]]} for r in data.records]
    questions = [
        replace(q, project=homes[q.relevant[0]])
        if q.relevant
        else replace(q, project=homes[chance.choice(pieces[q.project])])
        for q in data.questions
    ]
    return DataSet(f"{data.name}+{size}", records, questions)


def as_turns(data: DataSet) -> DataSet:
    """The memories as things said, each in a session of its own."""
    records = [r | {"kind": "turn", "session": r["id"], "speaker": "user"} for r in data.records]
    return DataSet(f"{data.name}+turns", records, data.questions)


def with_strangers(data: DataSet, strangers: Sequence[Question]) -> DataSet:
    """`data`, also asked the questions of a set on another subject, which it cannot answer."""
    projects = sorted({question.project for question in data.questions})
    asked = [
        replace(question, project=projects[at % len(projects)], relevant=(), type="none-stranger")
        for at, question in enumerate(strangers)
    ]
    return replace(data, questions=data.questions + asked)


def collect(locomo: Path, memaware: Path, model: str | None, keep: Path | None) -> list[Case]:
    codings = datasets.coding_sets()
    chats, requests = datasets.locomo(locomo), datasets.memaware(memaware).questions
    technical = [q for data in codings for q in data.questions if q.type != "none-offtopic"]
    plans = [(with_strangers(chats, technical[::2]), True)]
    for at, data in enumerate(codings):
        data = with_strangers(data, requests[at::45] + chats.questions[at::76])
        small = [small_stores(data, size) for size in _SMALL_STORES]
        plans += [(data, True), *((v, False) for v in [*small, *map(as_turns, [data, *small])])]
    found: list[Case] = []
    for data, whole_store in plans:
        with stored(data, model, keep) as nest:
            found += cases(nest, data, whole_store=whole_store)
    return found


def cross_validate(found: Sequence[Case], options: argparse.Namespace) -> None:
    """Search each coding set, and each conversation, with weights that were fitted without it."""
    chats = datasets.locomo(options.locomo)
    projects = sorted({question.project for question in chats.questions})
    codings = datasets.coding_sets()
    results: dict[str, Results] = defaultdict(Results)
    for at, coding in enumerate(codings):
        left_out = projects[at :: len(codings)]
        weights = fit([case for case in found if case.fold not in (coding.name, *left_out)])
        questions = [question for question in chats.questions if question.project in left_out]
        for data in (coding, replace(chats, questions=questions)):
            with stored(data, options.model, options.keep) as nest:
                nest.services.searcher.weights = weights
                results[data.name].add(nest, data)
    print_summary(results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--locomo", type=Path, required=True)
    parser.add_argument("--memaware", type=Path, required=True)
    parser.add_argument("--model")
    parser.add_argument("--keep", type=Path, help="a folder in which to keep the stores")
    parser.add_argument("--write", action="store_true", help="replace the product's weights")
    options = parser.parse_args()
    found = collect(options.locomo, options.memaware, options.model, options.keep)
    if options.write:
        WEIGHTS_FILE.write_text(json.dumps(fit(found), indent=2) + "\n")
    cross_validate(found, options)


if __name__ == "__main__":
    main()
