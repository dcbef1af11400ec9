"""BM25 (Robertson and Zaragoza 2009), from the stored terms of passages. Pure."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..store.passages import Corpus

K1, B = 1.2, 0.4  # With the b that Anserini gives passages.
_IMAGINED_PASSAGES = 30  # Added to a corpus, or in a store of three no term would count as rare.


class Bm25(NamedTuple):
    weights: NDArray[np.float64]  # Each query term's IDF, scaled to sum to 1.
    counts: NDArray[np.float64]  # Of each term in each passage.
    lengths: NDArray[np.int64]  # In terms.
    scores: NDArray[np.float64]  # About 1 for a passage that holds every term once.


def score(query: Sequence[str], passages: Sequence[str], corpus: Corpus) -> Bm25:
    size = corpus.passages + _IMAGINED_PASSAGES
    idf = [math.log((size + 1) / (corpus.frequencies.get(term, 0) + 0.5)) for term in query]
    weights = np.array(idf) / max(sum(idf), 1e-9)
    counts = np.zeros((len(passages), len(query)))
    spaced = [f" {terms} " for terms in passages]
    for column, term in enumerate(query):
        if term in corpus.frequencies:
            counts[:, column] = [terms.count(f" {term} ") for terms in spaced]
    lengths = np.array([terms.count(" ") - 1 for terms in spaced])
    norms = K1 * (1 - B + B * lengths * corpus.passages / max(corpus.terms, 1))
    return Bm25(weights, counts, lengths, counts * (K1 + 1) / (counts + norms[:, None]) @ weights)
