"""What two versions of one record become. Pure, and the same in any order and grouping."""

import hashlib
import json
from dataclasses import astuple, replace
from datetime import datetime

from ..records import Record, Revision
from ..redaction import MASK
from ..system.times import iso
from .drafts import UNDATED


def merge(ours: Record, theirs: Record) -> Record:
    """A tombstone, or else the later version, with every other text in its history.

    The result is one of the two objects whenever the other has nothing to add.
    """
    if ours == theirs:
        return ours
    winner, loser = sorted((ours, theirs), key=_precedence, reverse=True)
    if winner.state == "purged":
        return winner
    own = _texts(winner)
    texts = own | {text: at for text, at in _texts(loser).items() if at > own.get(text, UNDATED)}
    # A secret that one machine has masked must not live on in the other's history.
    masked = [text for text in texts if MASK in text]
    texts = {text: at for text, at in texts.items() if not any(_hides(m, text) for m in masked)}
    texts.pop(winner.text, None)
    if all(own.get(text) == at for text, at in texts.items()):
        return winner
    history = sorted((Revision(*item) for item in texts.items()), key=lambda old: old[::-1])
    return replace(winner, history=tuple(history))


def loses_text(before: Record, after: Record) -> bool:
    """Whether a merge removed text for good, by a tombstone or by a mask."""
    return not _texts(before).keys() <= _texts(after).keys()


def _precedence(record: Record) -> tuple[bool, datetime, int, bytes, str]:
    content = json.dumps(astuple(replace(record, project=None, history=(), role=None)), default=iso)
    return (
        record.state == "purged",
        record.updated_at,
        content.count(MASK),  # An export masks a secret that its store has only learned since.
        hashlib.sha256(content.encode()).digest(),
        record.project.name if record.project else "",
    )


def _texts(record: Record) -> dict[str, datetime]:
    """Each text that the record has had, and the last time at which it is known to have had it."""
    revisions = sorted((*record.history, (record.text, record.updated_at)), key=lambda old: old[1])
    return dict(revisions)


def _hides(masked: str, text: str) -> bool:
    """Whether `masked` is `text` with more of it masked."""
    first, *middle, last = masked.split(MASK)
    if masked.count(MASK) <= text.count(MASK) or not (first or last or any(middle)):
        return False
    position = len(first)
    for piece in middle:
        if (position := text.find(piece, position + 1)) < 0:
            return False
        position += len(piece)
    return text.startswith(first) and text.endswith(last) and position < len(text) - len(last)
