"""Withholds the identifying values of forgotten memories from what was captured before."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from datetime import timedelta

from ..records import WITHHELD, Record, Shard
from ..store.corrections import Corrections, ForgottenValue
from ..store.store import Store
from ..text import identifiers

ECHO = timedelta(minutes=2)  # An agent that has just deleted a memory tends to say what it was.
# A value that is short or has no digit, and that many records use, is vocabulary such as sha256.
_DISTINCTIVE_LENGTH, _MAX_USES = 8, 20


class ForgottenValues:
    """Those of all trashed memories, or of `only` these ids. Make a new one if any changes."""

    def __init__(self, store: Store, only: Collection[str] | None = None) -> None:
        self._store = store
        self._corrections = Corrections(store)
        self._by_part: defaultdict[str, list[ForgottenValue]] = defaultdict(list)
        self._in_use: dict[tuple[str, Shard], bool] = {}
        for forgotten in self._corrections.forgotten_values():
            if only is None or forgotten.memory in only:
                for part in identifiers.index_parts(forgotten.value):
                    self._by_part[part].append(forgotten)

    def withheld(self, record: Record) -> Record:
        """The record with a gap for each value in its text, branch and paths."""
        if not self._by_part:
            return record
        return replace(
            record,
            text=self.cut(record.text, record),
            branch=record.branch and self.cut(record.branch, record),
            paths=tuple(self.cut(path, record) for path in record.paths),
        )

    def cut(self, text: str, source: Record) -> str:
        """For a text that is a part of `source`, or is derived from it."""
        parts = self._by_part.keys() & identifiers.parts(text) if self._by_part else ()
        possible = (forgotten for part in parts for forgotten in self._by_part[part])
        for forgotten in sorted(possible, key=lambda one: (-len(one.value), one.value)):
            pattern = identifiers.pattern(forgotten.value)
            if pattern.search(text) and self._applies(forgotten, source):
                text = pattern.sub(WITHHELD, text)
        return text

    def candidates(self) -> Iterator[int]:
        """The numbers of the captured records that may contain one of the values."""
        for part, values in self._by_part.items():
            for project in {forgotten.project for forgotten in values}:
                for shard in self._corrections.conversations(project):
                    yield from self._with_parts([part], shard)

    def _applies(self, forgotten: ForgottenValue, record: Record) -> bool:
        if forgotten.project not in (None, record.project):
            return False
        if record.created_at > forgotten.at + ECHO * (record.speaker == "assistant"):
            return False
        value = forgotten.value
        shards = {Shard.of(owner, captured=False) for owner in (None, record.project)}
        if len(value) < _DISTINCTIVE_LENGTH or not any(map(str.isdigit, value)):
            shards.add(record.shard)
        return not any(self._is_in_use(value, shard) for shard in shards)

    def _is_in_use(self, value: str, shard: Shard) -> bool:
        """Whether an active memory still has it or, among conversations, many records do."""
        if (value, shard) not in self._in_use:
            numbers = self._with_parts(identifiers.index_parts(value), shard)
            records = self._store.records.in_order(numbers)
            uses = (record for record in records if identifiers.pattern(value).search(record.text))
            allowed = _MAX_USES if shard.captured else 0
            self._in_use[value, shard] = any(n >= allowed for n, _ in enumerate(uses))
        return self._in_use[value, shard]

    def _with_parts(self, parts: Collection[str], shard: Shard) -> list[int]:
        from ..text import analyzer  # Slow to import, and most texts have no forgotten value.

        return self._corrections.containing([*parts, *analyzer.terms(" ".join(parts))], shard)
