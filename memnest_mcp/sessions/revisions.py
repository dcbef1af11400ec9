"""Which short statements revise which. Pure.

As in coreference resolution, each statement has at most one antecedent: it revises one earlier
statement, or opens a subject of its own. The earlier ones compete for it, so a change to a
look-alike goes to the look-alike. `python -m eval.changes --fit` gives the weights.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..models.calibration import Calibration, Vectors
from ..records import Shown
from ..text import claims, languages
from .threads import TermWeights, subject_of, taken_up

Matrix = NDArray[np.float64]

WEIGHTS = {
    "bias": -6.6,
    "closeness": 2.0,
    "rare shared files": 5.5,
    "same unit": 1.6,
    "both or neither numeric": 1.8,
    "tells of a change": 1.9,
    "reports without an edit": 2.8,
    "names another subject": -0.9,
}
_SMALL_PROJECT = 160  # Passages. The weights were fitted on projects with fewer.
_UNIT = re.compile(r"\b\d[\d,.]* ?(%|:|[a-z]{1,3}|[^\W\x00-\x7f])|([$£€₩])\d")  # 5%, 20 min, 20분


@dataclass(frozen=True)
class Statement:
    """What an exchange, a memory or a commit says, and the files that it changed."""

    said: Sequence[Shown]
    files: frozenset[str] = frozenset()

    @cached_property
    def text(self) -> str:
        return "\n".join(record.text for record in self.said)

    @cached_property
    def terms(self) -> set[str]:
        return subject_of(record.text for record in self.said)

    @cached_property
    def topic(self) -> set[str]:
        """The terms of the request that the reply repeats, but for names and numbers."""
        return taken_up(self.said) - claims.values(self.text)

    @cached_property
    def units(self) -> set[tuple[str, str]]:
        return set(_UNIT.findall(self.text.lower()))

    @cached_property
    def is_report(self) -> bool:
        """As "we are on Postmark now": it gives a name or a number, and nothing was done."""
        return not (self.files or self.only_asks) and bool(claims.values(self.said[0].text))

    @property
    def only_asks(self) -> bool:
        return not self.files and "?" in self.said[0].text


def signals(
    statements: Sequence[Statement], start: int, weights: TermWeights, closeness: Matrix
) -> Matrix:
    """For each weight, a matrix whose cell [i, j] is evidence that statement j revises i.

    Only the columns from `start` on are filled in.
    """
    edits = Counter(path for one in statements for path in one.files)
    numeric = [bool(re.search(r"\d", one.text)) for one in statements]
    found = np.zeros((len(WEIGHTS), len(statements), len(statements)))
    for j, new in enumerate(statements[start:], start):
        tells_of_change = languages.has("reversal", new.text)
        for i, old in enumerate(statements[:j]):
            shared = old.files & new.files
            if np.isnan(close := closeness[i, j]):  # Without vectors, their terms have to tell.
                close = 0.3 + 2 * weights.similarity(old.terms, new.terms) ** 0.5
            found[:, i, j] = (
                1,
                close,
                min(sum(1 / (edits[path] - 1) for path in shared), 1),
                bool(old.units & new.units),
                numeric[i] == numeric[j],
                tells_of_change,
                new.is_report,
                min(len(new.topic - old.terms), 3),
            )
    return found


def chances(
    evidence: Matrix, passages: int, weights: Sequence[float] = tuple(WEIGHTS.values())
) -> Matrix:
    """Cell [i, j] is the chance that statement j revises i, directly or through others.

    The more `passages` a project has, the likelier it revises something that was not compared.
    """
    odds = np.triu(np.exp(np.tensordot(weights, evidence, axes=1)), k=1)
    direct = odds / (max(passages / _SMALL_PROJECT, 1) + odds.sum(axis=0))
    identity = np.eye(len(direct))
    return np.asarray(np.linalg.inv(identity - direct) - identity)  # The sum over all chains.


def closeness_of(vectors: Sequence[Vectors], calibration: Calibration | None) -> Matrix:
    """Between statements, each given by the vectors of its turns. NaN for one that has none."""
    if calibration is None:
        return np.full((len(vectors), len(vectors)), np.nan)
    missing = np.full(calibration.nuisances.shape[1], np.nan, np.float32)
    sums = [calibration.clean(turns).sum(axis=0) if len(turns) else missing for turns in vectors]
    means = calibration.clean(np.array(sums))
    return calibration.closeness(means @ means.T).astype(np.float64)
