"""One scale of similarity for every model.

Raw cosines say little: e5's all lie between .7 and .9, and in most models two texts score higher
just for being in one language. So each model is measured once, on reference texts, when it is
installed. Comparing with a cohort of unrelated texts is speaker verification's T-norm.
"""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Vectors = NDArray[np.float32]
EmbedOne = Callable[[str], Vectors]
EmbedMany = Callable[[Sequence[str]], Vectors]

_FILE = "gauge.npy"  # The name that released caches have.
_NUISANCES = 3
_NEAREST_IN_COHORT = 10
_TINY = 1e-6


class Calibration(NamedTuple):
    nuisances: Vectors  # Orthonormal: what all texts share, their language, and query or passage.
    cohort: Vectors
    unrelated: float  # The mean cosine of a query with some other memory,
    related: float  # and with its own.

    @classmethod
    def measure(cls, embed_query: EmbedOne, embed_passages: EmbedMany) -> Self:
        import tomllib

        reference = tomllib.loads(Path(__file__).with_name("reference.toml").read_text("utf-8"))
        asked, stored = zip(*reference["memories"].items(), strict=True)
        queries, memories = np.array([*map(embed_query, asked)]), embed_passages(stored)
        cohort = np.array([*map(embed_query, reference["cohort"])])
        every = np.vstack([queries, memories, cohort])
        english = np.array([t.isascii() for t in (*asked, *stored, *reference["cohort"])])
        directions = [
            every.mean(axis=0),
            every[english].mean(axis=0) - every[~english].mean(axis=0),
            queries.mean(axis=0) - memories.mean(axis=0),
        ]
        nuisances = np.linalg.qr(np.array(directions).T)[0].T.astype(np.float32)
        clean = cls(nuisances, cohort, 0, 1).clean
        # Only in English, the one language that every model can be held to.
        fair = english[: len(asked)] & english[len(asked) : 2 * len(asked)]
        cosines = clean(queries[fair]) @ clean(memories[fair]).T
        own = np.eye(len(cosines), dtype=bool)
        return cls(nuisances, clean(cohort), cosines[~own].mean(), cosines[own].mean())

    @classmethod
    def load(cls, folder: Path) -> Self:
        rows = np.load(folder / _FILE)
        return cls(rows[:_NUISANCES], rows[_NUISANCES:-1], *rows[-1, :2].tolist())

    def save(self, folder: Path) -> None:
        levels = np.resize([self.unrelated, self.related], self.nuisances.shape[1])
        np.save(folder / _FILE, np.vstack([self.nuisances, self.cohort, levels], dtype="f4"))

    def clean(self, vectors: Vectors) -> Vectors:
        """Unit vectors that keep only what a text is about."""
        rest = vectors - vectors @ self.nuisances.T @ self.nuisances
        lengths = np.linalg.norm(rest, axis=-1, keepdims=True)
        return np.asarray(rest / np.maximum(lengths, _TINY), np.float32)

    def closeness(self, cosines: Vectors) -> Vectors:
        """Cosines of clean vectors, where 0 is unrelated and 1 is a loose paraphrase."""
        return (cosines - self.unrelated) / max(self.related - self.unrelated, _TINY)

    def chance(self, query: Vectors) -> float:
        """How close a clean query comes to texts that cannot be what it is after."""
        return float(self.closeness(np.sort(self.cohort @ query)[-_NEAREST_IN_COHORT:]).mean())
