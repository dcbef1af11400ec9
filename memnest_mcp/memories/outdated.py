"""Finds the turns and summaries that state a fact which was since corrected or deleted.

This is worked out when records are read, and never stored. So the order in which turns and
corrections arrive does not matter, and restoring a memory undoes its effect.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING, NamedTuple

from ..records import WITHHELD, Entry, Record, Revision, Shard
from ..store.corrections import Correction, Corrections
from ..store.records import BATCH
from ..store.store import Store
from ..system import times
from ..text import analyzer, claims, sentences
from ..text.claims import Claim
from ..text.markdown import Span
from . import edits
from .forgotten import ECHO, ForgottenValues

if TYPE_CHECKING:
    from .gate import Gate


class Retraction(NamedTuple):
    claim: Claim
    correction: Correction
    owner: Shard  # Of the memory. The user's reaches every project.


class Retractions:
    """The retracted facts of all memories, or of `only` some. Make a new one if any changes."""

    def __init__(self, store: Store, only: Sequence[Record] = ()) -> None:
        self._store = store
        self._corrections = Corrections(store)
        self._purging = {memory.id for memory in only}
        self._of_number = cache(lambda n: list(self._of_memory(store.records.by_number([n])[n])))
        self._is_still_claimed = cache(self._has_other_source)
        self._indexed = not only and self._corrections.any_retracted()
        turns = [] if only else list(self._corrections.corrected_turns())
        self._corrected = {turn.id: memory.id for turn, memory in turns}
        self._unindexed = [one for memory in only for one in self._of_memory(memory)]
        self._unindexed += (one for pair in turns for one in _of_turn(*pair))

    def judged(self, record: Record) -> Record:
        """With a gap for each sentence that states a deleted fact, or else with `outdated_by`."""
        memory, deleted, replaced = self.outdated_spans(record)
        memory = (replaced - deleted and memory) or self._corrected.get(record.id)
        if not (memory or deleted):
            return record
        return replace(record, text=_without(record, deleted), outdated_by=memory)

    def outdated_spans(self, record: Record) -> tuple[str | None, set[Span], set[Span]]:
        """The latest correction's memory, and the spans of deleted and of replaced facts."""
        memory, deleted, replaced = None, set[Span](), set[Span]()
        stated = sorted(self._stated_in(record), key=lambda found: found[0].at)
        for correction, spans in stated:
            if correction.new is not None:
                memory = correction.memory
                replaced.update(spans)
            # If another memory kept the fact until a later correction, it was not deleted.
            elif not any(c.new and c.at > correction.at and s == spans for c, s in stated):
                deleted.update(spans)
        return memory, deleted, replaced

    def _stated_in(self, record: Record) -> Iterator[tuple[Correction, list[Span]]]:
        if record.kind in ("work", "failure") or not (self._indexed or self._unindexed):
            return  # These record what was done, which no correction changes.
        spans = sentences.split(record.text)
        said = [claims.terms(record.text[start:end]) for start, end in spans]
        everything = set[str]().union(*said)
        found = self._store.lookups.find("retracted", claims.unsigned(everything))
        numbers = {number for _, number in found if self._indexed}
        owners = {Shard.of(owner, captured=False) for owner in (None, record.project)}
        for one in (*self._unindexed, *(r for n in numbers for r in self._of_number(n))):
            claim, correction, owner = one
            if owner not in owners or claim.point.isdisjoint(everything):
                continue
            stating = [
                (start, end)
                for (start, end), terms, before in zip(spans, said, [set(), *said], strict=False)
                if claim.stated_in(terms, before)
                and (claim.is_value or not sentences.is_question(record.text[start:end]))
            ]
            repeating = [
                s for s, terms in zip(spans, said, strict=True) if claim.has_distinctive(terms)
            ]
            # A summary is too terse to state a claim whole, so a distinctive term is enough.
            if not (stating or (record.summarizes and repeating)):
                continue
            if _predates(record, correction, everything) and not any(
                self._is_still_claimed(one, shard) for shard in owners
            ):
                yield correction, stating + repeating

    def _of_memory(self, memory: Record) -> Iterator[Retraction]:
        for correction in self._corrections.of(memory):
            for claim in claims.made_by(correction.old, correction.new or ""):
                yield Retraction(claim, correction, memory.shard)

    def _has_other_source(self, retraction: Retraction, shard: Shard) -> bool:
        """Whether an active memory still makes the claim. A correction outweighs older ones."""
        claim, (old, new, at, corrected_by), _ = retraction
        contradicted = bool(new and any(claims.made_by(new, old)))
        numbers = self._corrections.containing(claims.anchors(old), shard)
        return any(
            claim.stated_in(claims.terms(memory.text))
            for memory in self._store.records.in_order(numbers)
            if memory.id not in (corrected_by, *self._purging) and not memory.expired(times.now())
            if memory.created_at > at or not contradicted
        )


def withhold_for_good(store: Store, gate: "Gate", to_purge: Iterable[Record]) -> None:
    """Cut the facts that these memories retract out of the stored turns, before they are purged.

    The read gate needs the memories' texts, so without this the facts would be shown again.
    """
    memories, corrections = [r for r in to_purge if not r.captured], Corrections(store)
    if not memories:
        return
    purging, every = Retractions(store, memories), Retractions(store)
    values = ForgottenValues(store, {memory.id for memory in memories})
    candidates = {
        number
        for memory in memories
        for correction in corrections.of(memory)
        for shard in corrections.conversations(memory.project)
        for number in corrections.containing(claims.anchors(correction.old), shard)
    }

    def without_facts(turn: Record) -> Record:
        _, deleted, replaced = purging.outdated_spans(turn)
        spans = replaced | (deleted & every.outdated_spans(turn)[1])
        return values.withheld(replace(turn, text=_without(turn, spans)))

    numbers = sorted(candidates.union(values.candidates()))
    for start in range(0, len(numbers), BATCH):
        cut = (
            (turn, without_facts(turn))
            for turn in store.records.in_order(numbers[start : start + BATCH])
        )
        entries = [(_next_version(gate, turn, new), turn) for turn, new in cut if new != turn]
        store.records.put_unless_changed(entries)


def _next_version(gate: "Gate", turn: Record, new: Record) -> Entry:
    """`new` as an edit of `turn`. The whole text stays in its history, for an export."""
    at = times.after(turn.updated_at)
    new = replace(new, history=(*turn.history, Revision(turn.text, at)))
    if new.text == WITHHELD:
        new = replace(new, state="superseded")
    return gate.admit(edits.edit(turn, new, ("text", "state", "branch", "paths"), at))


def _of_turn(turn: Record, memory: Record) -> Iterator[Retraction]:
    """The value that a memory corrects in a turn, which other turns may repeat."""
    new = claims.unsigned(claims.terms(memory.text))
    said = [turn.text[start:end] for start, end in sentences.split(turn.text)]
    old = max(said, key=lambda sentence: len(claims.terms(sentence) & new), default="")
    correction = Correction(old, memory.text, memory.created_at, memory.id)
    owner = Shard.of(turn.project, captured=False)
    return (
        Retraction(c, correction, owner) for c in claims.made_by(old, memory.text) if c.is_value
    )


def _predates(record: Record, correction: Correction, said: set[str]) -> bool:
    """Whether it was said before the correction, and does not already have the new fact."""
    old, new, at, _ = correction
    if new and any(claim.stated_in(said) for claim in claims.made_by(new, old)):
        return False
    return record.created_at <= at + ECHO * (new is None and record.speaker == "assistant")


def _without(record: Record, spans: set[Span]) -> str:
    """Its text with a gap for each span, and only one gap if nothing else is of use."""
    if not spans:
        return record.text
    if record.summarizes:  # The tree then shows an extract instead.
        return WITHHELD
    text = record.text
    for start, end in sorted(spans, reverse=True):
        text = text[:start] + WITHHELD + text[end:].removeprefix(f" {WITHHELD}")
    left = set(analyzer.content_terms(text.replace(WITHHELD, " ")))
    return text if left - analyzer.listed("small talk") else WITHHELD
