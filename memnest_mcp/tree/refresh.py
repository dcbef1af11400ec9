"""Bringing the tree up to date with the change log. The caller holds the tree's lock.

Every step commits on its own and can be repeated, so the work may stop after any of them.
"""

from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from ..errors import InputError
from ..memories.read_gate import ReadGate
from ..records import Record, Scopes
from ..store.store import Store
from ..store.topics import TopicTable
from ..store.tree import Episodes, Summaries
from ..system import times
from . import episodes, nodes
from .reader import TreeReader

if TYPE_CHECKING:
    from .topics.assigner import GetEmbedder

_CHANGES_PER_STEP = 500


def steps(store: Store, gate: ReadGate, embedder: "GetEmbedder") -> Iterator[None]:
    table, topics = Episodes(store), TopicTable(store)
    position = table.position
    # A record that has got its vector counts as changed, so that it is filed by meaning.
    while batch := store.changes.after(position, _CHANGES_PER_STEP, vectors=True):
        episodes.update(store, batch.records)
        table.advance(position := batch.end, up_to_date=False)
        yield
    while stale_scopes := topics.stale_scopes():
        from .topics.assigner import TopicAssigner  # Loads numpy.

        yield from TopicAssigner(store, gate, stale_scopes[0], embedder).steps()
    for summary in Summaries(store).unattached():
        attach(store, gate, summary, imported=True)
    table.advance(position, up_to_date=True)


def attach(store: Store, gate: ReadGate, summary: Record, *, imported: bool = False) -> None:
    """Tie a summary to the records under its node: for an imported one, those made before it."""
    reader = TreeReader(store, gate, Scopes.of(summary.project), lambda _: None)
    key, sources = "", []  # Where this store lacks the node, the summary is only searchable.
    with store.db.write():
        with suppress(InputError):
            node = nodes.resolve(reader, summary.summarizes or "", nodes.Caller())
            key, sources = nodes.summary_key(node), nodes.sources(reader, node)
        if imported:
            made = times.to_millis(summary.created_at)
            sources = [h.number for h in reader.timeline.headers(sources) if h.created <= made]
        reader.summaries.attach(store.records.number(summary.id), key if sources else "", sources)
