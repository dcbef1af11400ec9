"""Vectors as the store keeps them, and as arithmetic wants them."""

import numpy as np
from numpy.typing import NDArray

from ..store.embeddings import Vectors

Matrix = NDArray[np.float32]

_STORED = np.dtype("<f2")


def encode(vectors: Matrix) -> list[bytes]:
    return [vector.tobytes() for vector in vectors.astype(_STORED)]


def decode(rows: Vectors) -> tuple[NDArray[np.int64], Matrix]:
    """The keys of `rows`, and their vectors as a matrix; with no rows, of shape (0, 0)."""
    keys = np.array([key for key, _ in rows], np.int64)
    halves = np.frombuffer(b"".join(vector for _, vector in rows), _STORED)
    return keys, halves.astype(np.float32).reshape(len(rows), -1 if rows else 0)


def nearest(rows: Vectors, vector: Matrix, limit: int) -> list[tuple[float, int]]:
    """Exact search: the best cosines, each with its key."""
    if not rows:
        return []
    keys, matrix = decode(rows)
    return sorted(zip((matrix @ vector).tolist(), keys.tolist(), strict=True), reverse=True)[:limit]
