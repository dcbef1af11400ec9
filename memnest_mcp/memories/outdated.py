"""Corrections reach the transcript: which turns and summaries state a fact that no longer holds.

Verdicts are worked out when records are read, and never stored. So the order in which turns and
corrections arrive does not matter, and restoring a memory undoes its effect.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from datetime import timedelta
from typing import NamedTuple

from ..records import Record, Shard
from ..store.corrections import Correction, Corrections
from ..store.store import Store
from ..text import wording
from . import claims
from .claims import Claim

SOURCE = timedelta(minutes=5)  # A memory is saved about so soon after the words that it keeps.
ECHO = timedelta(minutes=2)  # An agent that has just deleted a memory tends to say what it was.


class Verdict(NamedTuple):
    deleted: bool  # Otherwise replaced.
    memory: str  # The id of the memory that has the last word.


class _Retractions:
    """Corrections, looked up by the words of what they take back."""

    def __init__(self, corrections: Iterable[Correction]) -> None:
        self._by_key: defaultdict[str, list[tuple[Claim, Correction]]] = defaultdict(list)
        for correction in corrections:
            old, new = correction.old, correction.new
            for claim in claims.dropped(old, new) if new else claims.made_by(old):
                # A text that makes the point cannot lack all of these. Long words are rarer.
                keys = sorted((word.key for word in claim.point), key=lambda k: (-len(k), k))
                for key in keys[: len(keys) - claim.needed + 1]:
                    self._by_key[key].append((claim, correction))

    def __bool__(self) -> bool:
        return bool(self._by_key)

    def terms(self) -> list[str]:
        """Search terms, of which any text with a verdict has one."""
        return [term for key in self._by_key for term in (key, *wording.spelled_out(key))]

    def against(self, record: Record) -> Iterator[Correction]:
        keys = wording.keys(record.text)
        suspects = [
            (claim, correction)
            for key in keys & self._by_key.keys()
            for claim, correction in self._by_key[key]
            if claim.possible_in(keys) and _precedes(record, correction)
        ]
        sentences = wording.sentences(record.text, parts=True) if suspects else []
        for claim, correction in suspects:
            source = abs(record.created_at - correction.saved_at) <= SOURCE
            # An agent's summary drops most of a subject, and an extract can take its place.
            condensed = record.summarizes and claim.coded_in(keys)
            if condensed or claim.stated_in(sentences, source=source):
                news = claims.dropped(correction.new, correction.old) if correction.new else ()
                if not any(new.stated_in(sentences, source=source) for new in news):
                    yield correction


class Outdated:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._corrections = Corrections(store)
        self._cache: tuple[int | None, dict[Shard, _Retractions]] = (None, {})

    def check(self, records: Iterable[Record]) -> dict[str, Verdict]:
        """The verdicts on those records, by id, that state a fact which was later taken back."""
        captured = [record for record in records if record.captured]
        owners = {None, *(record.project for record in captured)} if captured else set()
        scopes = self._retractions({Shard.of(owner, captured=False) for owner in owners})
        verdicts = {}
        for record in captured:
            shards = {Shard.of(owner, captured=False) for owner in (None, record.project)}
            found = [c for shard in shards if scopes[shard] for c in scopes[shard].against(record)]
            if found:
                last = max(found, key=lambda c: (c.new is None, c.at, c.memory))
                verdicts[record.id] = Verdict(last.new is None, last.memory)
        return verdicts

    def current(self, records: Iterable[Record]) -> list[Record]:
        """The records without a verdict, in order."""
        records = list(records)
        verdicts = self.check(records)
        return [record for record in records if record.id not in verdicts]

    def retire_outdated_turns(self, to_purge: Iterable[Record]) -> None:
        """Before a purge: retire for good the turns that these records' old texts hold back.

        Without the texts there would be no verdicts, and a deleted fact would surface again.
        """
        for memory in to_purge:
            if not memory.captured:
                retractions = _Retractions(self._corrections.of(memory, {}))
                for batch in self._corrections.turns_with(retractions.terms(), memory.project):
                    self._corrections.retire([r for r in batch if any(retractions.against(r))])

    def _retractions(self, shards: set[Shard]) -> dict[Shard, _Retractions]:
        if not shards:
            return {}
        with self._store.db.read():
            version, known = self._cache
            if (now := self._corrections.version()) != version:
                known = {}
            missing = shards - known.keys()
            known = known | {s: _Retractions(self._corrections.in_shard(s)) for s in missing}
        self._cache = now, known  # Replaced whole, because threads share it.
        return known


def _precedes(record: Record, correction: Correction) -> bool:
    echoing = correction.new is None and record.speaker == "assistant"
    return record.created_at <= correction.at + ECHO * echoing
