"""Search: gather candidates, rank them, and withhold the weak."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from ..index.indexes import Indexes
from ..index.vectors import decode
from ..memories.outdated import Outdated
from ..records import CAPTURED_KINDS, Project, Record
from ..settings import Settings
from ..store.passages import key_of
from ..store.selection import Selection
from ..store.store import Store
from . import query as queries
from . import ranking
from .matches import Matches
from .query import Query
from .ranking import Ranked
from .references import References
from .retrieval import Retriever
from .scoring import DEFAULT_THRESHOLD, Scored, fitted_weights

_PART_DISCOUNT = 0.8  # Each part of a long query is one more chance of a match by accident.
_SURE = 0.8  # Other projects are not consulted about a hit this good.
_GOOD_ELSEWHERE = 0.4
_MOST_SIMILAR, _SIMILAR_STRENGTH, _SIMILAR_SHARE = 3, 1.7, 0.45


@dataclass(frozen=True, slots=True)
class Hit:
    record: Record
    confidence: float
    start: int  # Of the matching passage.
    end: int
    outdated: str | None = None  # For a turn since corrected, the memory that holds the truth.


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    withheld: int = 0
    elsewhere: tuple[Project, ...] = ()  # Other projects that have a good match.


class Searcher:
    def __init__(
        self, store: Store, indexes: Indexes, settings: Settings, outdated: Outdated
    ) -> None:
        self._store = store
        self._indexes = indexes
        self._outdated = outdated
        given = settings.min_confidence
        self.threshold = DEFAULT_THRESHOLD if given is None else given
        # The benchmarks vary these three.
        self.fusion = settings.fusion
        self.diversity = "duplicates"
        self.weights = fitted_weights()

    def search(
        self,
        query: str,
        selection: Selection,
        *,
        limit: int = 5,
        min_confidence: float | None = None,
        look_elsewhere: bool = False,
    ) -> Found:
        """With `look_elsewhere`, other projects are named if they have what this one lacks."""
        threshold = self.threshold if min_confidence is None else min_confidence
        retriever = Retriever(self._store, self._indexes)
        whole, *parts = self._readings(query, selection)
        self._outdated.catch_up()
        with self._store.db.read():
            own = list(self.score(whole, selection, retriever, limit))
            best = max((scored.confidences().max() for scored in own), default=0)
            others = []
            if look_elsewhere and best < _SURE:
                elsewhere = self.elsewhere(selection, conversations=best < self.threshold)
                others = list(self.score(whole, elsewhere, retriever))
            found = self._ranked(own, rivals=others)
            for part in parts:
                scored_pools = list(self.score(part, selection, retriever, limit))
                found += self._ranked(scored_pools, factor=_PART_DISCOUNT)
            found = self._with_references(query, selection, found, limit)
            hits, withheld = self._hits(query, found, limit, threshold)
        best = max((hit.confidence for hit in found), default=0)
        return Found(hits, withheld, self._better_projects(others, best))

    def similar(self, record: Record) -> list[Record]:
        """The memories in its scope that a new one may replace."""
        model, number = self._store.embeddings.model, self._store.records.number(record.id)
        _, vectors = decode(self._store.embeddings.load(model or "", [key_of(number, 0)]))
        pool = Retriever(self._store, self._indexes).near(
            queries.whole(record.text),
            vectors[0] if len(vectors) else None,
            Selection((record.shard,)),
            2 * _MOST_SIMILAR,
        )
        others = [candidate for candidate in pool.candidates if candidate.record != number]
        if not others:
            return []
        matches = Matches(pool._replace(candidates=others))
        above_chance = matches.strength - matches.chance  # Short texts are all a little alike.
        alike = (above_chance > _SIMILAR_STRENGTH) | (matches.share > _SIMILAR_SHARE)
        numbers = [c.record for c, wanted in zip(matches.candidates, alike, strict=True) if wanted]
        found = self._store.records.by_number(numbers[:_MOST_SIMILAR])
        return [found[number] for number in numbers[:_MOST_SIMILAR]]

    def score(
        self, query: Query, selection: Selection, retriever: Retriever, depth: int = 0
    ) -> Iterator[Scored]:
        """Memories and conversations are judged apart, so that neither can crowd out the other."""
        filled = self._store.passages.sizes()
        for captured, gather in ((False, retriever.memories), (True, retriever.conversations)):
            shards = tuple(s for s in selection.shards if s.captured == captured and s in filled)
            if (
                shards
                and (pool := gather(query, replace(selection, shards=shards), depth)).candidates
            ):
                yield Scored(Matches(pool), self.weights, captured=captured)

    def elsewhere(self, selection: Selection, *, conversations: bool) -> Selection:
        """The same search in every other project."""
        sources = {shard.captured for shard in selection.shards} - (
            set() if conversations else {True}
        )
        shards = self._store.passages.sizes().keys() - selection.shards
        return replace(
            selection, shards=tuple(s for s in shards if s > 1 and s.captured in sources)
        )

    def _readings(self, text: str, selection: Selection) -> list[Query]:
        """The query as a whole and, if it is long, its most telling parts."""
        if not queries.is_long(text):
            return [queries.whole(text)]
        parts = queries.parts(text)
        terms = (term for part in parts for term in part.terms)
        frequencies = self._store.passages.corpus(selection.shards, terms).frequencies
        return [queries.whole(text), *queries.telling(parts, frequencies)]

    def _ranked(
        self, scored_pools: list[Scored], rivals: list[Scored] | None = None, factor: float = 1
    ) -> list[Ranked]:
        rival = max((other.strength for other in rivals or () if not other.captured), default=0)
        found = []
        for scored in scored_pools:
            matches, confidences = scored.matches, scored.confidences(rival) * factor
            if self.fusion == "adaptive":  # Equal confidences keep the order of their scores.
                relevance = confidences * (1 + 1e-6 * (scored.scores - scored.scores.max()))
            else:
                relevance = ranking.fused(self.fusion, matches) * factor
            for row, candidate in enumerate(matches.candidates):
                vector = None if matches.vectors is None else matches.vectors[row]
                scores = float(confidences[row]), float(relevance[row])
                found.append(Ranked(candidate, scored.captured, *scores, vector))
        return found

    def _with_references(
        self, query: str, selection: Selection, found: list[Ranked], limit: int
    ) -> list[Ranked]:
        """Adds what the query refers to by hash, error or path, before talk that only matches."""
        passages = [hit.candidate for hit in found]
        references = References(self._store, selection).find(query, passages, limit)
        matched = {hit.candidate.record: hit.candidate for hit in found}
        rest = 1 - max((sure for _, sure in references), default=0) / 2
        return [hit.scaled(rest) if hit.captured else hit for hit in found] + [
            Ranked(matched.get(c.record, c), c.kind in CAPTURED_KINDS, sure, sure, None)
            for c, sure in references
        ]

    def _hits(
        self, query: str, found: list[Ranked], limit: int, threshold: float
    ) -> tuple[list[Hit], int]:
        """The hits to show, and how many of the best `limit` are held back."""
        best = {hit.candidate.record: hit for hit in sorted(found, key=lambda hit: hit.relevance)}
        strong = [h for h in ranking.memories_first([*best.values()]) if h.confidence >= threshold]
        chosen = ranking.arranged(strong, 2 * limit, self.diversity)  # Some may prove deleted.
        records = self._store.records.by_number(hit.candidate.record for hit in chosen)
        verdicts = self._outdated.check(records.values())
        hits: list[Hit] = []
        deleted = 0
        for candidate, _, confidence, *_ in chosen:
            record = records[candidate.record]
            verdict = verdicts.get(record.id)
            if not (verdict and verdict.deleted):
                newer = verdict.memory if verdict else None
                hits.append(Hit(record, confidence, candidate.start, candidate.end, newer))
            elif verdict.rest_answers(query, record.text):
                start = len(verdict.cut(record.text[: candidate.start]))
                end = len(verdict.cut(record.text[: candidate.end]))
                rest = replace(record, text=verdict.cut(record.text))
                hits.append(Hit(rest, confidence, start, end))
            else:
                deleted += len(hits) < limit
        return hits[:limit], max(min(limit, len(best)) - len(hits), deleted)

    def _better_projects(self, others: list[Scored], best_here: float) -> tuple[Project, ...]:
        bar = max(_GOOD_ELSEWHERE, 2 * best_here)
        good = [
            (-confidence, candidate.project)
            for other in others
            for candidate, confidence in zip(
                other.matches.candidates, other.confidences(), strict=True
            )
            if confidence >= bar
        ]
        projects = (
            {project.number: project for project in self._store.projects.all()} if good else {}
        )
        return tuple(
            dict.fromkeys(projects[number] for _, number in sorted(good) if number in projects)
        )
