"""The one way out of the store: a record is masked, and checked against what was taken back.

Replies, pages and injected text accept only `Shown` records, which only this gate makes. It sees
whole texts, because a secret that has been cut in two cannot be recognized.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from ..errors import VaultError
from ..records import WITHHELD, Record, Shown
from ..store.corrections import Corrections
from ..store.learning import Sources
from ..store.store import Store
from ..system import times

if TYPE_CHECKING:
    from ..vault import Vault
    from .forgotten import ForgottenValues
    from .outdated import Retractions


class ReadGate:
    """The vault and the corrections are slow to import, so they are fetched only when needed."""

    def __init__(self, store: Store, vault: Callable[[], "Vault"]) -> None:
        self._store = store
        self._vault = vault
        self._thread = threading.local()

    def show(self, records: Iterable[Record]) -> list[Shown]:
        """Each without secrets and forgotten facts. One since corrected has `outdated_by`."""
        masked = self._with_conflicts(self._masked_or_withheld(records))
        if any(record.is_lesson for record in masked):  # They may not have been withdrawn yet.
            orphans = Sources(self._store).orphans()
            gone = {r.id for r in masked if r.id in orphans and r.state == "active"}
            masked = [replace(r, state="superseded") if r.id in gone else r for r in masked]
        if not any(record.captured for record in masked):
            return list(map(Shown, masked))
        retractions, forgotten = self._taken_back()

        def judged(record: Record) -> Record:
            if record.history and not record.summarizes:  # Its text before a fact was withheld.
                record = replace(record, history=())
            return forgotten.withheld(retractions.judged(record))

        return [Shown(judged(record) if record.captured else record) for record in masked]

    def one(self, record: Record) -> Shown:
        return self.show([record])[0]

    def current(self, records: Iterable[Record]) -> list[Shown]:
        """Those that may be given as fact."""
        now = times.now()
        return [record for record in self.show(records) if record.is_current(now)]

    def text(self, text: str, source: Record | None = None) -> str:
        """For text that is no record, such as what git says of the record `source`."""
        if source and source.id in self._unmaskable():
            return WITHHELD
        if mask := self._mask():
            text = mask(text)
        return self._taken_back()[1].cut(text, source) if source and source.captured else text

    def masked(self, records: Iterable[Record]) -> Iterator[Record]:
        """Without values that have entered the vault since. An export needs no more than this."""
        if self._unmaskable():
            raise VaultError(f"some records contain a secret, and {self._vault().problem()}")
        mask = self._mask()
        return (record.masked(mask) if mask else record for record in records)

    def _masked_or_withheld(self, records: Iterable[Record]) -> list[Record]:
        if not self._store.secrets.ever():
            return list(records)
        if not (ids := self._unmaskable()):
            return list(self.masked(records))
        blank: dict[str, Any] = {"text": WITHHELD, "history": (), "tags": (), "paths": ()}
        return [replace(record, **blank) if record.id in ids else record for record in records]

    def _unmaskable(self) -> set[str]:
        """The ids of the records that contain a vault value, while its key is missing."""
        ids = self._store.secrets.exposed_in()
        return ids if ids and self._vault().problem() else set()

    def _with_conflicts(self, records: list[Record]) -> list[Record]:
        ids = [record.id for record in records if not record.captured]
        if not (numbers := ids and self._store.lookups.same_subject(ids)):
            return records
        from .overlaps import with_conflicts

        in_order = self._store.records.in_order
        others = {i: self._masked_or_withheld(in_order(numbers[i])) for i in numbers}
        return [with_conflicts(record, others.get(record.id, ())) for record in records]

    def _mask(self) -> Callable[[str], str] | None:
        if not self._store.secrets.ever():
            return None
        from ..redaction import mask_known

        secrets = self._vault().known()
        return lambda text: mask_known(text, secrets)[0]

    def _taken_back(self) -> tuple["Retractions", "ForgottenValues"]:
        from .forgotten import ForgottenValues
        from .outdated import Retractions

        version = Corrections(self._store).version()
        if getattr(self._thread, "version", None) != version:
            self._thread.cached = Retractions(self._store), ForgottenValues(self._store)
            self._thread.version = version
        cached: tuple[Retractions, ForgottenValues] = self._thread.cached
        return cached
