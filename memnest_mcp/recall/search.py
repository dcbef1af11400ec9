"""Search: gather candidates, rank them, and withhold the weak."""

import math
from dataclasses import dataclass

from .. import analyzer
from ..index.indexes import Indexes
from ..records import Project, Record
from ..settings import Settings
from ..store.passages import record_of
from ..store.selection import Selection
from ..store.store import Store

_CANDIDATES = 40
_RRF_K = 60


@dataclass(frozen=True, slots=True)
class Hit:
    record: Record
    confidence: float
    start: int  # Of the matching passage.
    end: int
    outdated: bool = False  # A turn that states something since corrected.


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    withheld: int = 0
    elsewhere: tuple[Project, ...] = ()  # Other projects that have a good match.


class Recall:
    def __init__(self, store: Store, indexes: Indexes, settings: Settings) -> None:
        self._store = store
        self._indexes = indexes
        self._settings = settings

    def search(
        self,
        query: str,
        selection: Selection,
        *,
        limit: int = 5,
        min_confidence: float | None = None,
        look_elsewhere: bool = False,
    ) -> Found:
        """Plain reciprocal rank fusion. The confidence is the larger of coverage and cosine."""
        depth = max(_CANDIDATES, limit)
        terms = set(analyzer.terms(query))
        corpus = self._store.passages.corpus(selection.shards, terms)
        keys = self._indexes.keyword_hits(selection, corpus, depth)
        cosines: dict[int, float] = {}
        if embedder := self._indexes.embedder():
            from ..index.vectors import nearest

            vector = embedder.embed_query(query)
            keys += self._indexes.vector_hits(selection, vector, depth)
            rows = self._store.embeddings.load(embedder.name, keys)
            cosines = {key: cosine for cosine, key in nearest(rows, vector, len(rows))}
        idf = {t: math.log(2 + corpus.passages / (corpus.frequencies.get(t, 0) + 1)) for t in terms}
        with self._store.db.read():
            passages = {
                key: passage
                for key, shard, passage in self._store.passages.load(keys)
                if shard in selection.shards
            }
            coverage = {
                key: sum(idf[term] for term in shared) / sum(idf.values())
                for key, passage in passages.items()
                if (shared := terms.intersection(passage.terms.split()))
            }
            fused = dict.fromkeys(passages, 0.0)
            for scores in (coverage, cosines):
                ranked = sorted(scores.keys() & fused.keys(), key=scores.__getitem__, reverse=True)
                for rank, key in enumerate(ranked, start=1):
                    fused[key] += 1 / (_RRF_K + rank)
            best: dict[int, int] = {}
            for key in sorted(fused, key=fused.__getitem__, reverse=True):
                best.setdefault(record_of(key), key)
            records = self._store.records.by_number(list(best)[:limit])
        hits = [
            Hit(records[n], max(coverage.get(key, 0), cosines.get(key, 0)), *passages[key][:2])
            for n, key in list(best.items())[:limit]
        ]
        threshold = (
            self._settings.min_confidence if min_confidence is None else min_confidence
        ) or 0
        kept = [hit for hit in hits if hit.confidence >= threshold]
        return Found(kept, len(hits) - len(kept))

    def similar(self, record: Record) -> list[Record]:
        """The memories in its scope that a new one may replace."""
        found = self.search(record.text[:2000], Selection((record.shard,)), limit=4)
        return [h.record for h in found.hits if h.record.id != record.id and h.confidence > 0.85]
