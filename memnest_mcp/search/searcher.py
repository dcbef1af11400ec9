"""Search: gather candidates, rank them, and withhold the weak."""

import math
from collections.abc import Callable
from dataclasses import replace
from itertools import compress, starmap

from ..index.indexes import Indexes
from ..index.vectors import decode
from ..memories.read_gate import ReadGate
from ..records import WITHHELD, Project, Record, Shown
from ..sessions.later import LaterFinder, likeliest
from ..sessions.reader import SessionReader
from ..sessions.threads import TermWeights
from ..settings import Settings
from ..store.candidates import Candidate, Candidates
from ..store.passages import key_of
from ..store.selection import Selection
from ..store.store import Store
from ..system import times
from ..text import analyzer, intent, snippets
from . import query as queries
from . import ranking, scoring, signals
from .hits import Found, Hit
from .matches import Matches
from .query import Query
from .ranking import Ranked
from .references import References
from .retrieval import Retriever

_PART_DISCOUNT = 0.8  # Each part of a long query is one more chance of a match by accident.
_LIKELY_FOR_PART = 0.3  # A sentence of a prompt brings its best memories, and no runners-up.
_SURE = 0.95  # Other projects are not consulted if an answer is this likely to be here.
_GOOD_ELSEWHERE, _GOOD_HIT_ELSEWHERE = 0.6, 0.1
_MAX_SIMILAR, _SIMILAR_STRENGTH, _SIMILAR_COVERAGE = 3, 1.7, 0.45
_SHORT_REPLY, _QUESTION = 200, 240  # Characters. A shorter turn may make no sense by itself.


class Searcher:
    def __init__(self, store: Store, indexes: Indexes, settings: Settings, gate: ReadGate) -> None:
        self._store = store
        self._indexes = indexes
        self._gate = gate
        self._given_threshold = settings.min_confidence
        self.threshold = settings.min_confidence or 0  # What the user's setting demands.
        self._weights = scoring.load_weights()
        self.fusion = settings.fusion

    def search(
        self,
        query: str,
        selection: Selection,
        *,
        limit: int = 5,
        min_confidence: float | None = None,
        look_elsewhere: bool = False,
        is_prompt: bool = False,
        skip: Callable[[Candidate], bool] = lambda _: False,
    ) -> Found:
        """With `look_elsewhere`, other projects are named if they have what this one lacks."""
        threshold = self._given_threshold if min_confidence is None else min_confidence
        retriever = Retriever(self._store, self._indexes, skip)
        whole, *parts = self._readings(query, selection, is_prompt)
        with self._store.db.read():
            own, others = retriever.matches(whole, selection, limit), None
            found = self._ranked(own)
            if look_elsewhere and _answered(found) < _SURE:
                lacking = _answered(found) < _GOOD_ELSEWHERE / 2
                others = retriever.matches(whole, self.elsewhere(selection, conversations=lacking))
            if own and others and others.best_memory > own.best_memory:
                found = self._ranked(own, rival=others.best_memory)
            found += (
                hit.scaled(_PART_DISCOUNT)._replace(answered=hit.answered * _PART_DISCOUNT)
                for part in parts
                for hit in self._ranked(retriever.matches(part, selection, limit))
                if hit.candidate.captured or not is_prompt or hit.confidence >= _LIKELY_FOR_PART
            )
            found = self._with_references(query, selection, found, limit)
            hits, withheld = self._hits(query, found, limit, threshold)
        return Found(hits, withheld, self._better_projects(others, _answered(found)), whole.text)

    def with_context(self, found: Found, query: str, selection: Selection) -> Found:
        """Gives each hit the later record that probably changes it, and a reply its question."""
        reader = SessionReader(self._store, self._gate, selection.shards)
        weights = TermWeights(self._store, selection.shards)
        finder = LaterFinder(reader, weights, self._indexes, query)
        shown, hits = {hit.record.id for hit in found.hits}, []
        with self._store.db.read():
            for hit in found.hits:
                later = likeliest(finder.after(hit.record, hit.text))
                question = self._question(hit.record, shown)
                hits.append(replace(hit, later=later, in_reply_to=question))
        return replace(found, hits=hits)

    def similar(self, record: Record) -> list[Shown]:
        """The memories in its scope that a new one may replace."""
        model, number = self._store.embeddings.model, self._store.records.number(record.id)
        _, vectors = decode(self._store.embeddings.load(model or "", [key_of(number, 0)]))
        pool = Retriever(self._store, self._indexes).near(
            queries.whole(record.text),
            vectors[0] if len(vectors) else None,
            Selection((record.shard,)),
            2 * _MAX_SIMILAR,
        )
        others = [candidate for candidate in pool.candidates if candidate.record != number]
        if not others:
            return []
        matches = Matches(pool._replace(candidates=others))
        above_chance = matches.strength - matches.chance  # Short texts are all a little alike.
        in_meaning = matches.hybrid & (above_chance > _SIMILAR_STRENGTH)
        alike = in_meaning | (matches.coverage > _SIMILAR_COVERAGE)
        numbers = [*dict.fromkeys(c.record for c in compress(matches.candidates, alike))]
        found = self._store.records.by_number(numbers[:_MAX_SIMILAR])
        return self._gate.show(found[number] for number in numbers[:_MAX_SIMILAR])

    def _ranked(self, matches: Matches | None, rival: float = 0) -> list[Ranked]:
        if matches is None:
            return []
        evidence, weights = signals.of(matches, rival), self._weights
        scores = ranking.newer_first(scoring.scores(evidence, weights), matches)
        answered = scoring.answered(evidence, scores, weights)
        confidences = answered * scoring.chances(evidence, scores, weights)
        order = confidences if self.fusion == "adaptive" else ranking.fused(self.fusion, matches)
        vectors = [None] * len(matches) if matches.vectors is None else matches.vectors
        columns = answered, confidences, order, matches.strength, matches.exact
        rows = zip(matches.candidates, *(c.tolist() for c in columns), vectors, strict=True)
        return list(starmap(Ranked, rows))

    def elsewhere(self, selection: Selection, *, conversations: bool) -> Selection:
        """The same search in every other project."""
        sources = {s.captured for s in selection.shards if conversations or not s.captured}
        others = self._store.passages.sizes().keys() - selection.shards
        shards = tuple(shard for shard in others if shard > 1 and shard.captured in sources)
        return replace(selection, shards=shards)

    def _readings(self, text: str, selection: Selection, is_prompt: bool) -> list[Query]:
        """The query as a whole, and its most specific parts."""
        whole, parts = queries.whole(text), queries.parts(text, is_prompt=is_prompt)
        if parts in ([], [whole]):
            return [whole]
        terms = (term for part in parts for term in analyzer.terms(part.text))
        frequencies = self._store.passages.corpus(selection.shards, terms).frequencies
        return [whole, *queries.most_specific(parts, frequencies)]

    def _with_references(
        self, query: str, selection: Selection, found: list[Ranked], limit: int
    ) -> list[Ranked]:
        """Adds what the query refers to by hash, error or path, before talk that only matches."""
        passages = [hit.candidate for hit in found]
        references = References(self._store, selection).find(query, passages, limit)
        matched = {hit.candidate.record: hit.candidate for hit in ranking.best_of_each(found)}
        best = max(references.values(), default=0)
        answered = max(best, _answered(found))
        return [hit.scaled(1 - best / 2) if hit.candidate.captured else hit for hit in found] + [
            Ranked(
                matched.get(c.record, c), answered, sure, sure, math.inf, exact=True, referred=True
            )
            for c, sure in references.items()
        ]

    def _hits(
        self, query: str, found: list[Ranked], limit: int, threshold: float | None
    ) -> tuple[list[Hit], int]:
        """The hits to show, and how many of the best `limit` are held back."""
        best = ranking.memories_first(ranking.best_of_each(found))
        strong = ranking.strong(best, threshold)
        chosen = ranking.arranged(strong, 2 * limit)  # Some may prove deleted.
        shown = self._shown(query, ranking.people_first(chosen))
        hits = [hit for hit in shown if hit]
        return hits[:limit], max(min(limit, len(best)) - len(hits), shown[:limit].count(None))

    def _shown(self, query: str, chosen: list[Ranked]) -> list[Hit | None]:
        """None for a turn that matches only by a fact which the user has deleted."""
        stored = list(self._store.records.in_order([hit.candidate.record for hit in chosen]))

        def shown(hit: Ranked, whole: Record, record: Shown) -> Hit | None:
            if record.text.count(WITHHELD) > whole.text.count(WITHHELD):
                asked, rest = intent.subject(query), intent.subject(record.text)
                gone = intent.subject(whole.text) - rest
                if record.text == WITHHELD or len(asked & gone) > len(asked & rest):
                    return None
            growth = len(record.text) - len(whole.text)  # The passage has moved by at most this.
            start, end = hit.candidate.start + min(growth, 0), hit.candidate.end + max(growth, 0)
            return Hit(record, hit.confidence, max(start, 0), end, hit.answered, hit.strength)

        return list(map(shown, chosen, stored, self._gate.show(stored)))

    def _question(self, reply: Record, shown: set[str]) -> str | None:
        """The words that a short reply answers, unless their turn is among those `shown`."""
        if reply.kind != "turn" or len(reply.text) >= _SHORT_REPLY:
            return None
        number = self._store.records.number(reply.id)
        stretch = next(iter(Candidates(self._store.db).stretches([number], 3)), [number])
        earlier = self._store.records.in_order(stretch[: stretch.index(number)][::-1])
        by_others = (turn for turn in earlier if turn.speaker not in (reply.speaker, "subagent"))
        before = next(map(self._gate.one, by_others), None)
        if not before or before.id in shown or not before.is_current(times.now()):
            return None
        request = reply.speaker == "assistant" and snippets.clipped(before.text, _QUESTION)
        return snippets.last_question(before.text, _QUESTION) or request or None

    def _better_projects(self, others: Matches | None, answered_here: float) -> tuple[Project, ...]:
        threshold = max(_GOOD_ELSEWHERE, 2 * answered_here)
        found = ranking.best_of_each(self._ranked(others)) if threshold < 1 else []
        good = (h for h in found if h.answered >= threshold and h.confidence >= _GOOD_HIT_ELSEWHERE)
        numbers = dict.fromkeys(hit.candidate.project for hit in good)
        projects = {p.number: p for p in self._store.projects.all()} if numbers else {}
        return tuple(projects[number] for number in numbers if number in projects)


def _answered(found: list[Ranked]) -> float:
    return max((hit.answered for hit in found), default=0)
