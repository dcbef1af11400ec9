"""Episodes as points, and the topics that they form. Pure.

A point joins an episode's embedding to a hashed bag of its words. The embedding brings together
what is said in different words or languages; the words favour groups that have a name in common,
and are all there is before a model has run.
"""

import math
import zlib
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]
Labels = NDArray[np.intp]

_WORDS_WEIGHT = 0.6  # Against 1 for the embedding.
_LANGUAGE_RIDGE = 10  # In a few episodes, a language cannot be told from their subject.
_RARE = 4  # A word in fewer episodes than this weighs no more, as it can link few.
_WORD_DIMENSIONS = 2048
_RARITY_BUCKETS = 1 << 16
_ANCHORS = 1500
_MAX_TOPICS = 100
_ROUNDS, _FEW = 6, 5
_MIN_GAIN = 0.05  # In cosine, over all of a topic's episodes.
_USES_THE_WORD = 0.1  # Short texts lie far apart, and then a word in common is the best sign.


class Features(NamedTuple):
    vector: Matrix | None
    words: Mapping[str, float]
    nouns: Collection[str]  # Those of its words that could name a topic.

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
            scripts = np.array([one.script for one in known], np.float32)
            vectors = np.array([one.vector for one in known])
            offsets = scripts - scripts.mean()
            slope = offsets @ vectors / (offsets @ offsets + _LANGUAGE_RIDGE)
            trend = np.array([vectors.mean(axis=0) - scripts.mean() * slope, slope])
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
                rarity = -math.log(max(self.frequency(word), _RARE / (self.episodes + _RARE)))
                signed = weight if mark >> 31 else -weight  # Collisions cancel out on average.
                words[row, mark % _WORD_DIMENSIONS] += signed * rarity
        return _unit(np.hstack([_unit(meanings), _WORDS_WEIGHT * _unit(words)]))


def pack(vector: Matrix) -> bytes:
    return vector.astype("<f2").tobytes()


def unpack(data: bytes) -> Matrix:
    return np.frombuffer(data, "<f2").astype(np.float32)


def centre(points: Matrix) -> Matrix:
    return _unit(points.mean(axis=0))


class Minimums(NamedTuple):
    """What it takes to be a topic, or to be in one."""

    size: int  # The fewest episodes.
    cosine: float  # To its centre. Unrelated points have about 0, as the mean is taken out.

    @classmethod
    def for_scope(cls, episodes: int) -> Self:
        # The centre of a few points is noisy, so even a true member lies further from it.
        return cls(*((2, 0.12) if episodes < 150 else (3, 0.18) if episodes < 600 else (4, 0.24)))


def nearest(points: Matrix, centres: Sequence[Matrix], minimum: Minimums) -> tuple[Labels, Matrix]:
    """For each point the index of its centre, or -1 if none is near, and the cosine to it."""
    if not centres:
        return np.full(len(points), -1), np.zeros(len(points), np.float32)
    cosines = points @ np.array(centres).T
    fits = cosines.max(axis=1)
    return np.where(fits >= minimum.cosine, cosines.argmax(axis=1), -1), fits


def draw(points: Matrix, episodes: Sequence[Features], minimum: Minimums) -> list[Labels]:
    """The rows of each topic, largest first. A point that fits none is in none."""
    size = len(points)
    limit = min(_MAX_TOPICS, round(max(2 * math.sqrt(size), min(size / 3, 25))))
    found = gather(points, episodes, [], minimum, limit, _MIN_GAIN)
    for _ in range(_ROUNDS if found else 0):  # Of k-means: a topic outgrows its first word.
        cosines = points @ np.array([centre(points[rows]) for rows in found]).T
        for label, rows in enumerate(found):
            if len(rows) > _FEW:  # Strays would otherwise keep each other in a topic of no subject.
                others = _unit(points[rows].sum(axis=0) - points[rows])
                cosines[rows, label] = (points[rows] * others).sum(axis=1)
        labels = np.where(cosines.max(axis=1) >= minimum.cosine, cosines.argmax(axis=1), -1)
        found = _groups(labels, minimum.size) or found
    return found


def gather(
    points: Matrix,
    episodes: Sequence[Features],
    centres: Sequence[Matrix],
    minimum: Minimums,
    limit: int,
    gain: float,
) -> list[Labels]:
    """The rows of up to `limit` new topics, largest first. Each brings its points `gain` nearer.

    Every word proposes a centre: the mean of the episodes that dwell on it. Taking the best
    proposal again and again (greedy facility location) gives groups that a word can name.
    """
    nouns = {word for episode in episodes for word in episode.nouns}
    uses = Counter(word for episode in episodes for word in episode.words if word in nouns)
    common = uses.most_common(_ANCHORS)
    anchors = {word: row for row, (word, count) in enumerate(common) if count >= minimum.size}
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
    unbiased = (dots - shares) / np.sqrt(others) + _USES_THE_WORD * (shares > 0)
    known, fits = nearest(points, centres, minimum)
    labels, fits = np.full(len(points), -1), np.where(known >= 0, fits, 0)
    for label in range(limit):
        gains = np.maximum(unbiased - fits, 0).sum(axis=1)
        best = gains.argmax()
        if gains[best] < gain:
            break
        cosines = dots[best] / np.sqrt(max(squares[best, 0], 1e-6))
        labels[(cosines > fits) & (cosines >= minimum.cosine)] = label
        fits = np.maximum(fits, cosines)
        unbiased[best] = 0
    return _groups(labels, minimum.size)


def _groups(labels: Labels, min_size: int) -> list[Labels]:
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0]))
    return sorted((rows for rows in groups if len(rows) >= min_size), key=len, reverse=True)


def _unit(points: Matrix) -> Matrix:
    lengths = np.linalg.norm(points, axis=-1, keepdims=True)
    return np.asarray(points / np.maximum(lengths, 1e-6), np.float32)


def _hash(word: str) -> int:
    return zlib.crc32(word.encode(errors="replace"))
