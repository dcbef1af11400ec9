"""Corrections reach the transcript: which turns and summaries state a fact that no longer holds.

Verdicts are worked out when records are read, and never stored. So the order in which turns and
corrections arrive does not matter, and restoring a memory undoes its effect.
"""

import threading
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from ..records import Entry, Record, Revision, Shard
from ..store.corrections import Correction, Corrections
from ..store.records import BATCH
from ..store.store import Store
from ..system import times
from ..text import analyzer, wording
from ..text.wording import Sentence, Span
from . import claims, edits, retractions
from .retractions import SOURCE, Retraction, Retractions

if TYPE_CHECKING:
    from .gate import Gate

ECHO = timedelta(minutes=2)  # An agent that has just deleted a memory tends to say what it was.
GAP = "[withheld]"


@dataclass(frozen=True, slots=True)
class Verdict:
    deleted: bool  # Otherwise replaced.
    memory: str  # The id of the memory that has the last word.
    spans: tuple[Span, ...] = field(default=(), compare=False)  # What states it. In order, apart.

    def cut(self, text: str) -> str:
        """The record's text, or its start, with a gap for each statement."""
        for start, end in reversed(self.spans):
            if start < len(text):
                text = text[:start] + GAP + text[end:]
        return text

    def rest(self, text: str) -> str | None:
        """The record's text with the gaps, unless nothing of substance is left."""
        rest = self.cut(text)
        return rest if _keys(rest) - analyzer.listed("small talk") else None

    def rest_answers(self, query: str, text: str) -> bool:
        """Whether the record matches `query` for its rest, rather than for what is withheld."""
        asked = wording.keys(query)
        stated = wording.keys("\n".join(text[start:end] for start, end in self.spans))
        rest = self.rest(text)
        return rest is not None and len(asked & _keys(rest)) >= len(asked & stated)

    def spares(self, start: int, end: int) -> bool:
        return all(end <= first or last <= start for first, last in self.spans)


class _Statement(NamedTuple):
    correction: Correction
    spans: list[Span]


class Outdated:
    def __init__(self, store: Store, gate: Callable[[], "Gate"]) -> None:
        self._store = store
        self._gate = gate
        self._corrections = Corrections(store)
        self._thread = threading.local()

    def catch_up(self) -> None:
        """Call before a read transaction that will `check`, or that may have much more to read."""
        retractions.catch_up(self._store)

    def check(self, records: Iterable[Record]) -> dict[str, Verdict]:
        """The verdicts on those records, by id, that state a fact which was later taken back."""
        captured = [record for record in records if record.captured]
        if not captured:
            return {}
        if getattr(self._thread, "version", None) != self._corrections.version():
            self.catch_up()
        with self._store.db.read():
            version = self._corrections.version()
            if getattr(self._thread, "version", None) != version:
                self._thread.known, self._thread.version = Retractions(self._store), version
            verdicts = {record.id: _verdict(record, self._thread.known) for record in captured}
        return {record_id: verdict for record_id, verdict in verdicts.items() if verdict}

    def current(self, records: Iterable[Record]) -> list[Record]:
        """The records without a verdict, in order."""
        records = list(records)
        verdicts = self.check(records)
        return [record for record in records if record.id not in verdicts]

    def retire_outdated_turns(self, to_purge: Iterable[Record]) -> None:
        """Before a purge: withhold for good what these records' old texts hold back.

        Without the texts there would be no verdicts, and a deleted fact would surface again.
        """
        records = self._store.records
        memories = {records.number(r.id): r for r in to_purge if not r.captured}
        going = Retractions(self._store, memories)
        suspects = {
            number
            for project in {memory.project for memory in memories.values()}
            if (terms := going.terms(Shard.of(project, captured=False)))
            for shard in self._corrections.conversations(project)
            for number in self._corrections.holding(terms, shard)
        }
        numbers = sorted(suspects)
        for start in range(0, len(numbers), BATCH):
            batch = records.by_number(numbers[start : start + BATCH]).values()
            judged = [(turn, v) for turn in batch if (v := _verdict(turn, going))]
            # A deleted copy leaves a turn to the correction of the memory that it copied.
            now = self.check(turn for turn, _ in judged)
            marked = {turn_id for turn_id, verdict in now.items() if not verdict.deleted}
            entries = [
                (self._retired(turn, verdict), turn)
                for turn, verdict in judged
                if not (verdict.deleted and turn.id in marked)
            ]
            with self._store.db.write():
                stored = records.by_id(seen.id for _, seen in entries)
                records.put(*(entry for entry, seen in entries if stored[seen.id] == seen))

    def _retired(self, turn: Record, verdict: Verdict) -> Entry:
        """The turn without the statements or, if it has nothing else, out of search. Its whole
        text is kept either way."""
        at = times.after(turn.updated_at)
        if rest := verdict.rest(turn.text):
            history = (*turn.history, Revision(turn.text, at))
            cut = replace(turn, text=rest, history=history)
            return self._gate().admit(edits.edit(turn, cut, ["text"], at))
        return Entry(edits.edit(turn, replace(turn, state="superseded"), ["state"], at))


def _verdict(record: Record, known: Retractions) -> Verdict | None:
    suspects = [r for r in known.suspected_in(record) if _precedes(record, r.correction)]
    if not suspects:
        return None
    sentences = wording.sentences(record.text, parts=True)
    find = _values_in_work if record.kind in ("work", "failure") else _said
    replaced: list[_Statement] = []
    deleted: list[_Statement] = []
    withheld: set[Span] = set()
    suspects.sort(
        key=lambda r: (r.correction.new is not None, r.correction.at, r.correction.memory)
    )
    for retraction in reversed(suspects):  # Replacements first, and the latest first.
        claim, correction = retraction
        making = (s for s in sentences if s.span not in withheld and claim.made_in(s))
        if not (record.summarizes or find is _values_in_work or any(making)):
            continue
        if not (spans := find(record, sentences, retraction)) or known.upheld(retraction, record):
            continue
        if correction.new is not None:
            replaced.append(_Statement(correction, spans))
        # Deleting a copy of a memory that then still stood took nothing back: its correction did.
        elif not any(c.saved_at <= correction.at < c.at and s == spans for c, s in replaced):
            deleted.append(_Statement(correction, spans))
            withheld.update(spans)
    if not (found := deleted + replaced):
        return None
    spans = [span for statement in found for span in statement.spans]
    return Verdict(bool(deleted), found[0].correction.memory, _joined(record.text, spans))


def _said(record: Record, sentences: Sequence[Sentence], retraction: Retraction) -> list[Span]:
    claim, correction = retraction
    source = abs(record.created_at - correction.saved_at) <= SOURCE
    # An agent's summary drops most of a subject, and an extract can take its place.
    condensed = record.summarizes and any(claim.coded_in(s.keys) for s in sentences)
    if not (condensed or claim.stated_in(sentences, source=source)):
        return []
    news = claims.dropped(correction.new, correction.old) if correction.new else ()
    if any(new.stated_in(sentences, source=source) for new in news):
        return []
    if record.summarizes:
        return [(0, len(record.text))]
    return claim.spans_in(record.text, sentences, source=source)


def _values_in_work(
    record: Record, lines: Sequence[Sentence], retraction: Retraction
) -> list[Span]:
    """What was done stays true after a correction. Only a deleted value is taken out of it."""
    claim, correction = retraction
    if correction.new is not None or not claim.by_value:
        return []
    values = claim.point_keys - wording.keys(" ".join(record.paths))
    return [
        span
        for line in lines
        if claim.stated_in([line], source=False) or claim.identified_in(line.keys - line.code)
        for span in wording.places(record.text, line.span, values)
    ]


def _precedes(record: Record, correction: Correction) -> bool:
    echoing = correction.new is None and record.speaker == "assistant"
    return record.created_at <= correction.at + ECHO * echoing


def _joined(text: str, spans: Iterable[Span]) -> tuple[Span, ...]:
    """In order, with those that only spaces and commas part as one."""
    joined: list[Span] = []
    for start, end in sorted(spans):
        if joined and not text[joined[-1][1] : start].strip(" ,;"):
            start, end = joined[-1][0], max(joined.pop()[1], end)
        joined.append((start, end))
    return tuple(joined)


def _keys(text_with_gaps: str) -> set[str]:
    return wording.keys(text_with_gaps.replace(GAP, " "))
