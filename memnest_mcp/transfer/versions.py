"""Comparing two versions of a record: their texts, and what one masks of the other."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from ..memories.traces import all_text
from ..records import REVISED_KINDS, Record, Revision
from ..redaction import MASK
from ..system.times import NEVER

Texts = Mapping[str, datetime]  # Each with the last time at which a record is known to have had it.


def texts(record: Record, at: datetime) -> Texts:
    """Each text that the record has had. The present one is given the time `at`."""
    return dict(sorted((*record.history, (record.text, at)), key=lambda old: old[1]))


def with_history(record: Record, *versions: Texts) -> Record:
    """`record`, with every text of `versions` but its own in its history."""
    if record.kind in REVISED_KINDS:
        return replace(record, history=())
    own = texts(record, NEVER)
    every = dict(sorted((i for t in (own, *versions) for i in t.items()), key=lambda i: i[1]))
    # A secret that one machine has masked must not live on in the other's history.
    masked = [text for text in every if MASK in text]
    kept = {text: at for text, at in every.items() if not any(hides(m, text) for m in masked)}
    kept.pop(record.text, None)
    if kept == {text: at for text, at in own.items() if text != record.text}:
        return record
    history = sorted((Revision(*item) for item in kept.items()), key=lambda old: old[::-1])
    return replace(record, history=tuple(history))


def loses_text(before: Record, after: Record) -> bool:
    """Whether a merge removed text for good, by a tombstone or by a mask."""
    if after.state == "purged":
        return before.state != "purged"
    revised = before.kind in REVISED_KINDS
    if not revised and not texts(before, NEVER).keys() <= texts(after, NEVER).keys():
        return True
    old, new = (set(all_text(record).splitlines()) for record in (before, after))
    gone, masked = old - new, [line for line in new - old if MASK in line]
    return any(line == MASK or hides(line, other) for line in masked for other in gone)


def hides(masked: str, text: str) -> bool:
    """Whether `masked` is `text` with more of it masked."""
    if masked.count(MASK) <= text.count(MASK):
        return False
    first, *middle, last = masked.split(MASK)
    if not (first or last or any(middle)):
        return False
    position = len(first)
    for piece in middle:
        if (position := text.find(piece, position + 1)) < 0:
            return False
        position += len(piece)
    return text.startswith(first) and text.endswith(last) and position < len(text) - len(last)
