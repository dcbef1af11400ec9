"""Cutting records into episodes and choosing their quotes, as the change log names them.

An episode is known by a fingerprint of its members, so work that is repeated after a crash, or on a
session that has grown by a turn, reads the text of only what has changed.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from ..store.store import Store
from ..store.timeline import Head, Timeline
from ..store.tree import Draft, Episode, Episodes, Excerpt
from . import extract, importance
from .sessions import GAP, runs

_TURNS = 24  # A long session moves between subjects, so it is cut at a request after this many.
_MOST_TURNS = 60
_QUOTES = 6
_RECORDS_PER_WRITE = 500

Cut = tuple[str | None, Sequence[Head]]  # A session's name, and the members of one episode.


def update(store: Store, records: Sequence[int]) -> None:
    """Bring the episodes that hold these records, or should, up to date."""
    table = Episodes(store)
    gone: set[int] = set()
    drafts: list[Draft] = []
    size = 0
    for old, cuts in _touched(Timeline(store), table, records):
        stored = {episode.fingerprint for episode in old}
        wanted = {_fingerprint(*cut): cut for cut in cuts}
        gone |= {episode.number for episode in old if episode.fingerprint not in wanted}
        for mark, (session, members) in wanted.items():
            if mark not in stored:
                drafts.append(Draft(session, members, mark, _excerpts(store, members)))
                size += len(members)
        if size >= _RECORDS_PER_WRITE:  # Never within a session: a crash must leave each whole.
            table.replace(gone, drafts)
            gone, drafts, size = set(), [], 0
    if gone or drafts:
        table.replace(gone, drafts)


def _touched(
    timeline: Timeline, table: Episodes, records: Sequence[int]
) -> Iterator[tuple[list[Episode], list[Cut]]]:
    """Each memory and conversation that the records touch: as it is stored, and as it should be."""
    held = table.holding(records)
    heads = {head.number: head for head in timeline.heads(records)}
    sessions: set[tuple[int, str]] = set()
    moments: defaultdict[int, list[int]] = defaultdict(list)  # Of turns without a session id.
    for record in records:
        episode, head = held.get(record), heads.get(record)
        if episode and episode.unnamed:
            moments[episode.scope] += episode.started, episode.ended
        elif episode and episode.session is not None:
            sessions.add((episode.scope, episode.session))
        if head and head.captured and head.session is None:
            moments[head.scope].append(head.created)
        elif head and head.captured and head.session is not None:
            sessions.add((head.scope, head.session))
        yield (
            [episode] if episode and episode.session is None else [],
            [(None, [head])] if head and not head.captured else [],
        )
    for scope, session in sorted(sessions):
        parts = _cut(timeline.session([scope], session))
        yield table.of_session(scope, session), [(session, part) for part in parts]
    for scope, times in moments.items():
        span = None
        while span != (min(times), max(times)):  # Until no run and no episode crosses its ends.
            span, turns = timeline.unnamed(scope, (min(times), max(times)), GAP)
            old = table.unnamed(scope, span)
            times = [*span, *(time for e in old for time in (e.started, e.ended))]
        yield old, [(run[0].id, part) for run in runs(turns) for part in _cut(run)]


def _cut(turns: Sequence[Head]) -> Iterator[Sequence[Head]]:
    for run in runs(turns):
        start = said = 0
        for at, head in enumerate(run):
            counts = head.kind == "turn" and head.role != "narration"
            if counts and said >= (_MOST_TURNS if head.speaker == "assistant" else _TURNS):
                yield run[start:at]
                start, said = at, 0
            said += counts
        yield run[start:]


def _fingerprint(session: str | None, members: Sequence[Head]) -> int:
    identity = repr((session, [(head.id, head.created, head.updated) for head in members]))
    return int.from_bytes(hashlib.blake2b(identity.encode(), digest_size=7).digest())


def _excerpts(store: Store, members: Sequence[Head]) -> list[Excerpt]:
    records = store.records.by_number(head.number for head in members)
    numbers = {record.id: number for number, record in records.items()}
    active = [record for record in records.values() if record.state == "active"]
    spoken = any(record.kind == "turn" for record in active)
    found = extract.quotes(extract.conversation(active) if spoken else active)
    if any(r.kind == "work" or (r.captured and r.branch) for r in active):  # A card tells the rest.
        found = [
            q for q in found if importance.is_typed(q.record) and importance.lasts(q.record, q.text)
        ]
    return [
        Excerpt(numbers[quote.record.id], quote.start, quote.end, quote.weight)
        for quote in islice(extract.varied(found), _QUOTES)
    ]
