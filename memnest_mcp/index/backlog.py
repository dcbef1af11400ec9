"""Embedding records, after their commit and outside any transaction."""

import time
from collections.abc import Iterable, Iterator

from ..models.embedder import Embedder
from ..store.store import Store
from .vectors import encode

_SECONDS_PER_COMMIT = 0.25


def embed(
    store: Store, embedder: Embedder, records: Iterable[int], *, most_passages: int | None = None
) -> Iterator[int]:
    """Embed those of `records` that need it. Yields, at each commit, how many were looked at."""
    done, seen = [], 0
    due = time.monotonic() + _SECONDS_PER_COMMIT
    for record in records:
        seen += 1
        work = store.embeddings.unembedded(record, embedder.name)
        if work and (most_passages is None or len(work.passages) <= most_passages):
            done.append((work, encode(embedder.embed_passages(work.passages))))
        if time.monotonic() > due:
            store.embeddings.put(embedder.name, done)
            yield seen
            done, seen = [], 0
            due = time.monotonic() + _SECONDS_PER_COMMIT
    if done:
        store.embeddings.put(embedder.name, done)
    yield seen
