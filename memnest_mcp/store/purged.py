"""Recognizing purged text that arrives again under another id, without keeping the text.

A tombstone stops only its own id, but a fork of a session and a second import can give the same
text a new one. So a purge also keeps one-way fingerprints, which capture and import consult.
Sync passes them on, so that a machine that never had the text recognizes it too.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from ..records import Record, derived_id
from ..system.times import to_millis
from ..text.markdown import without_links
from .database import AMONG, Table, array

_MARKUP = r"""(?mx)
    ^[ \t>]*+ (?:\#{1,6}\ |[-*+•]\ (?:\[[ xX]\]\ )?|\d{1,3}[.)]\ )?  # quotes, headings and lists
  | [*`] | ~~ | (?<![\w\\])_++ | (?<!_)_++(?!\w) | \\(?=[^\w\s]|_)  # emphasis, code and escapes
  | </?(?:b|i|em|strong|code|kbd|p|li)>
"""


class Purged(Table):
    def add(self, records: Iterable[Record]) -> None:
        """Remember these records, and their sessions, as purged."""
        for record in records:
            session = [_fingerprint("session", record.session)] if record.session else []
            # A memory may be purged for its link, and then be imported with another.
            self.insert([*self._fingerprints(record, unlinked=record.captured), *session])

    def among(self, records: Iterable[Record], *, only_here: bool = False) -> set[str]:
        """The ids of those that repeat a purged record, or one that this store itself had."""
        if not self._db.value("SELECT 1 FROM purged LIMIT 1"):
            return set()
        return {record.id for record in records if self._has(self._fingerprints(record), only_here)}

    def has_session(self, session: str) -> bool:
        """Whether anything of this session was purged."""
        return self._has([_fingerprint("session", session)])

    def own(self) -> list[int]:
        return self._db.column("SELECT fingerprint FROM purged WHERE NOT elsewhere ORDER BY 1")

    def insert(self, fingerprints: Iterable[int], *, elsewhere: bool = False) -> None:
        sql = f"INSERT OR {'IGNORE' if elsewhere else 'REPLACE'} INTO purged SELECT value, ?"
        self._db.execute(f"{sql} FROM json_each(?)", (elsewhere, array(fingerprints)))

    def _has(self, fingerprints: Iterable[int], only_here: bool = False) -> bool:
        sql = f"SELECT 1 FROM purged WHERE fingerprint {AMONG} AND NOT (elsewhere AND ?)"
        return bool(self._db.value(sql, (array(fingerprints), only_here)))

    def _fingerprints(self, record: Record, *, unlinked: bool = True) -> Iterator[int]:
        """Of each of its texts, with and without markup, in a context that only a copy shares.

        That is the time of a captured record, since every session has a "yes", and the project of
        a memory. Any alias identifies the project, so a rename or a new remote changes nothing.
        """
        if record.captured:
            contexts = [str(to_millis(record.created_at))]
        elif record.project:
            own = "project = ? AND kind NOT IN ('root', 'workspace')"  # Projects may share these.
            contexts = self._db.column(f"SELECT value FROM aliases WHERE {own}", (record.project,))
        else:
            contexts = ["user"]
        texts = record.texts
        if record.imported_from:  # Its first line may be its headings, which can be renamed.
            texts.update(filter(None, [record.text.partition("\n")[2]]))
        texts |= {without_links(text) for text in texts if unlinked}
        for text in texts | {re.sub(_MARKUP, "", text) for text in texts}:
            words = " ".join(unicodedata.normalize("NFC", text).split())
            yield from (_fingerprint(context, words) for context in contexts)


def _fingerprint(*parts: str) -> int:
    return int(derived_id(*parts)[:15], 16)  # 60 bits fit SQLite's integers.
