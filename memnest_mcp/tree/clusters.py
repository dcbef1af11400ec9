"""Episodes as points, and the topics that they form. Pure.

A point joins an episode's embedding to a hashed bag of its words. The embedding brings together
what is said in different words or languages; the words favour groups that have a name in common,
and are all there is before a model has run.
"""

import math
import zlib
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Labels = NDArray[np.intp]

# Unrelated points have a cosine of about 0, whatever the model, since the mean is taken out.
JOIN = 0.17  # The least cosine between a point and the centre of its topic.
_WORDS_WEIGHT = 0.6  # Against 1 for the embedding.
_WORD_DIMENSIONS = 2048
_RARITY_BUCKETS = 1 << 16
_ANCHORS = 1500
_MOST_TOPICS = 100
_POLISH_ROUNDS = 2


class Features(NamedTuple):
    vector: Matrix | None
    words: Mapping[str, float]

    @property
    def script(self) -> float:
        """The share of its words that are not in the Latin alphabet."""
        return sum(word[0] > "\u024f" for word in self.words) / max(len(self.words), 1)


@dataclass(frozen=True)
class Geometry:
    """What is ordinary in one scope, and so says nothing about a topic."""

    # The mean embedding as a line over `script`, or else topics would split by language.
    trend: Matrix  # Intercept and slope; both are empty if there are no embeddings.
    frequencies: NDArray[np.uint16]  # How many episodes use a word, by its hash.
    episodes: int

    @classmethod
    def fit(cls, sample: Sequence[Features]) -> Self:
        trend = np.zeros((2, 0), np.float32)
        if known := [one for one in sample if one.vector is not None]:
            scripts = np.array([(1, one.script) for one in known], np.float32)
            ridge = np.diag(np.array([0, 0.5], np.float32))  # No slope where there is one script.
            vectors = np.array([one.vector for one in known])
            trend = np.linalg.solve(scripts.T @ scripts + ridge, scripts.T @ vectors)
        buckets = [_hash(word) % _RARITY_BUCKETS for one in sample for word in one.words]
        counts = np.bincount(np.array(buckets, np.intp), minlength=_RARITY_BUCKETS)
        return cls(trend, counts.astype(np.uint16), len(sample))

    @classmethod
    def load(cls, trend: bytes, rarity: bytes) -> Self:
        counts = np.frombuffer(zlib.decompress(rarity), "<u2")
        return cls(np.array(np.split(unpack(trend), 2)), counts[1:], int(counts[0]))

    def dump(self) -> tuple[bytes, bytes]:
        counts = np.concatenate([[self.episodes], self.frequencies]).astype("<u2")
        return pack(self.trend), zlib.compress(counts.tobytes())

    def frequency(self, word: str) -> float:
        """The share of episodes that use the word."""
        return max(1, self.frequencies.item(_hash(word) % _RARITY_BUCKETS)) / (self.episodes + 1)

    def points(self, episodes: Sequence[Features]) -> Matrix:
        intercept, slope = self.trend
        meanings = np.zeros((len(episodes), len(slope)), np.float32)
        words = np.zeros((len(episodes), _WORD_DIMENSIONS), np.float32)
        for row, episode in enumerate(episodes):
            if episode.vector is not None and len(slope):
                meanings[row] = episode.vector - intercept - episode.script * slope
            for word, weight in episode.words.items():
                mark = _hash(word)
                signed = weight if mark >> 31 else -weight  # Collisions cancel out on average.
                words[row, mark % _WORD_DIMENSIONS] += signed * math.log(self.frequency(word))
        return _unit(np.hstack([_unit(meanings), _WORDS_WEIGHT * _unit(words)]))


def pack(vector: Matrix) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(data: bytes) -> Matrix:
    return np.frombuffer(data, "<f2").astype(np.float32)


def centre(points: Matrix) -> Matrix:
    return _unit(points.mean(axis=0))


def least_size(episodes: int) -> int:
    """How many episodes make a topic, in a scope that has so many."""
    return 2 if episodes < 150 else 3 if episodes < 600 else 4


def nearest(points: Matrix, centres: Sequence[Matrix]) -> tuple[Labels, Matrix]:
    """For each point the index of its centre, or -1 if none is near, and the cosine to it."""
    if not centres:
        return np.full(len(points), -1), np.zeros(len(points), np.float32)
    cosines = points @ np.array(centres).T
    fits = cosines.max(axis=1)
    return np.where(fits >= JOIN, cosines.argmax(axis=1), -1), fits


def draw(points: Matrix, episodes: Sequence[Features], least: int) -> list[Labels]:
    """The rows of each topic, largest first. A point that fits none is in none."""
    most = min(_MOST_TOPICS, round(1.8 * math.sqrt(len(points))))
    found = gather(points, episodes, np.full(len(points), 0.05, np.float32), least, most, 0.05)
    for _ in range(_POLISH_ROUNDS):  # Of k-means, which frees a topic from its first word.
        labels, _ = nearest(points, [centre(points[rows]) for rows in found])
        found = _groups(labels, least)
    return found


def gather(
    points: Matrix, episodes: Sequence[Features], fits: Matrix, least: int, most: int, gain: float
) -> list[Labels]:
    """Up to `most` groups that each add `gain` to the `fits` that the points already have.

    Every word proposes a centre: the mean of the episodes that dwell on it. Taking the best
    proposal again and again (greedy facility location) gives groups that a word can name.
    """
    uses = Counter(word for episode in episodes for word in episode.words)
    anchors = {word: row for row, (word, n) in enumerate(uses.most_common(_ANCHORS)) if n >= least}
    if not anchors:
        return []
    shares = np.zeros((len(anchors), len(points)), np.float32)
    for column, episode in enumerate(episodes):
        for word in anchors.keys() & episode.words.keys():
            shares[anchors[word], column] = episode.words[word] ** 3
    dots = shares @ (points @ points.T)
    squares = (dots * shares).sum(axis=1, keepdims=True)
    # A point is judged against the centre made without it, or any two would seem to be a topic.
    others = np.maximum(squares - 2 * shares * dots + shares**2, 1e-6)
    unbiased = (dots - shares) / np.sqrt(others)
    labels = np.full(len(points), -1)
    for label in range(most):
        gains = np.maximum(unbiased - fits, 0).sum(axis=1)
        best = gains.argmax()
        if gains[best] < gain:
            break
        cosines = dots[best] / np.sqrt(max(squares[best, 0], 1e-6))
        labels[(cosines > fits) & (cosines >= JOIN)] = label
        fits = np.maximum(fits, cosines)
        unbiased[best] = 0
    return _groups(labels, least)


def _groups(labels: Labels, least: int) -> list[Labels]:
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0]))
    return sorted((rows for rows in groups if len(rows) >= least), key=len, reverse=True)


def _unit(points: Matrix) -> Matrix:
    lengths = np.linalg.norm(points, axis=-1, keepdims=True)
    return np.asarray(points / np.maximum(lengths, 1e-6), np.float32)


def _hash(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))
