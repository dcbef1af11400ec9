"""The reads that export and sync need."""

from collections.abc import Iterator

from ..records import Record
from .store import Store

_BATCH = 200


def every_record(store: Store) -> Iterator[Record]:
    """In an order that stores with the same records agree on. Call it within `db.read()`.

    Only their place in the table orders turns of the same instant, so the export keeps that.
    """
    numbers = store.db.column(
        "SELECT number FROM records ORDER BY created_at, session, "
        "iif(kind = 'turn' AND state != 'purged', number, 0), id"
    )
    for start in range(0, len(numbers), _BATCH):
        batch = numbers[start : start + _BATCH]
        found = store.records.by_number(batch)
        yield from (found[number] for number in batch)


def conflicts(store: Store) -> list[list[str]]:
    """The ids of active records that are versions of one memory, in groups."""
    groups = store.db.column(
        """
        WITH RECURSIVE family (root, id) AS (
            SELECT supersedes, supersedes FROM records AS child
            WHERE supersedes IS NOT NULL
                AND (SELECT supersedes FROM records WHERE id = child.supersedes) IS NULL
            UNION SELECT root, records.id FROM family JOIN records ON supersedes = family.id)
        SELECT group_concat(id, char(10)) FROM family CROSS JOIN records USING (id)
        WHERE state = 'active' GROUP BY root HAVING count(*) > 1
        """
    )
    return sorted(sorted(group.split("\n")) for group in groups)
