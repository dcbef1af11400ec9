"""Embedding records, after their commit and outside any transaction."""

import time
from collections.abc import Iterable, Iterator
from itertools import islice

from ..models.embedder import Embedder
from ..store.embeddings import Unembedded
from ..store.store import Store
from .vectors import encode

_SECONDS_PER_COMMIT = 0.25


def embed(
    store: Store, embedder: Embedder, records: Iterable[int], *, most_passages: int | None = None
) -> Iterator[int]:
    """Embed those of `records` that need it. Yields, at each commit, how many were looked at."""
    batch: list[Unembedded] = []
    done, seen = [], 0
    due = time.monotonic() + _SECONDS_PER_COMMIT
    for record in records:
        seen += 1
        work = store.embeddings.unembedded(record, embedder.name)
        if work and (most_passages is None or len(work.passages) <= most_passages):
            batch.append(work)
        if sum(len(work.passages) for work in batch) >= embedder.batch_size:
            done += _with_vectors(embedder, batch)
            batch = []
        if time.monotonic() > due and not batch:
            store.embeddings.put(embedder.name, done)
            yield seen
            done, seen = [], 0
            due = time.monotonic() + _SECONDS_PER_COMMIT
    if done := done + _with_vectors(embedder, batch):
        store.embeddings.put(embedder.name, done)
    yield seen


def _with_vectors(
    embedder: Embedder, batch: list[Unembedded]
) -> list[tuple[Unembedded, list[bytes]]]:
    passages = [passage for work in batch for passage in work.passages]
    vectors = iter(encode(embedder.embed_passages(passages)))
    return [(work, list(islice(vectors, len(work.passages)))) for work in batch]
