"""The passages of active records, their FTS5 postings, and the statistics that BM25 needs."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from ..records import Passage, Shard
from .changes import Position
from .database import AMONG, Table, array
from .selection import Selection

_NAMES_READ = 20  # Passages.
ORDINAL_BITS = 12
# Joins a passage's key to the number of its record, in a way that can use the key's index.
OF_RECORD = f"BETWEEN {{0}} << {ORDINAL_BITS} AND (({{0}} + 1) << {ORDINAL_BITS}) - 1"


def key_of(record: int, ordinal: int) -> int:
    return record << ORDINAL_BITS | ordinal


def record_of(key: int) -> int:
    return key >> ORDINAL_BITS


class StoredPassage(NamedTuple):
    key: int
    shard: Shard
    passage: Passage


class Corpus(NamedTuple):
    """Some shards, taken together."""

    passages: int
    terms: int
    frequencies: dict[str, int]  # How many passages contain a term; absent if none.


class Passages(Table):
    def replace(self, records: Collection[int], passages: Sequence[StoredPassage]) -> None:
        """Make `passages` all that `records` have."""
        old = self.of_records(records)
        same = set(old).intersection(passages)  # A new tag leaves most of a long text as it is.
        old, passages = ([p for p in group if p not in same] for group in (old, passages))
        self._db.execute_many("DELETE FROM passages WHERE key = ?", ((p.key,) for p in old))
        self._db.execute_many(
            "INSERT INTO passages VALUES (?, ?, ?, ?, ?)",
            ((key, shard, *passage) for key, shard, passage in passages),
        )
        self._db.execute_many(
            "INSERT INTO postings (postings, rowid, terms) VALUES ('delete', ?, ?)", _postings(old)
        )
        self._db.execute_many(
            "INSERT INTO postings (rowid, terms) VALUES (?, ?)", _postings(passages)
        )
        # Each write adds a segment, and every look-up of a term has to search them all.
        self._db.execute("INSERT INTO postings (postings, rank) VALUES ('merge', 16)")
        counts, lengths = Counter[Shard](), Counter[Shard]()
        for sign, group in ((-1, old), (1, passages)):
            for _, shard, passage in group:
                counts[shard] += sign
                lengths[shard] += sign * len(passage.terms.split())
        self._db.execute_many(
            "INSERT INTO shards VALUES (?, ?, ?) ON CONFLICT DO UPDATE "
            "SET passages = passages + excluded.passages, terms = terms + excluded.terms",
            ((shard, counts[shard], lengths[shard]) for shard in counts),
        )

    def of_records(self, records: Iterable[int]) -> list[StoredPassage]:
        rows = self._db.rows(
            "SELECT passages.key, shard, start, end, terms FROM json_each(?) AS wanted "
            f"CROSS JOIN passages ON passages.key {OF_RECORD.format('wanted.value')} "
            "ORDER BY passages.key",
            (array(records),),
        )
        return [StoredPassage(key, Shard(shard), Passage(*rest)) for key, shard, *rest in rows]

    def selected(self, selection: Selection) -> list[int]:
        condition, parameters = selection.condition()
        found = self._db.value(
            "SELECT json_group_array(passages.key) FROM records CROSS JOIN passages "
            f"ON passages.key {OF_RECORD.format('records.number')} "
            f"WHERE state = 'active' AND {condition}",
            parameters,
        )
        return list(json.loads(found))

    def changed_after(self, position: Position, shard: Shard) -> list[int]:
        """The keys in `shard` that a keyword index at `position` lacks or has wrong."""
        return self._db.column(
            "SELECT DISTINCT passages.key FROM changes CROSS JOIN passages "
            f"ON passages.key {OF_RECORD.format('changes.record')} "
            "WHERE number > ? AND NOT vector AND +shard = ?",
            (position.number, shard),
        )

    def sizes(self) -> dict[Shard, int]:
        """The number of passages in each shard that has any."""
        rows = self._db.rows("SELECT shard, passages FROM shards WHERE passages > 0")
        return {Shard(shard): count for shard, count in rows}

    def corpus(self, shards: Collection[Shard], terms: Iterable[str]) -> Corpus:
        sql = f"SELECT shard, passages, terms FROM shards WHERE shard {AMONG} AND passages > 0"
        filled = self._db.rows(sql, (array(shards),))
        frequencies = self._db.rows(
            "SELECT term.value, sum(doc) FROM json_each(?) AS term, json_each(?) AS shard "
            "CROSS JOIN vocabulary ON vocabulary.term = term.value || '|' || shard.value "
            "GROUP BY term.value",
            (array(set(terms)), array(row[0] for row in filled)),
        )
        return Corpus(sum(r[1] for r in filled), sum(r[2] for r in filled), dict(frequencies))

    def vocabulary(self, shards: Collection[Shard], prefixes: Iterable[str]) -> set[str]:
        """The terms in `shards` that begin with one of the ASCII `prefixes`."""
        found = self._db.column(
            "SELECT substr(term, 1, instr(term, '|') - 1) FROM json_each(?) CROSS JOIN vocabulary "
            "ON term >= value AND term < value || '~' "
            f"WHERE cast(substr(term, instr(term, '|') + 1) AS INTEGER) {AMONG}",
            (array(prefixes), array(shards)),
        )
        return set(found)

    def compounds(self, shards: Iterable[Shard], letters: str, parts: Sequence[str]) -> set[str]:
        """The terms that contain `letters`, but for `_` and `-`, and have `parts` in that order."""
        every_part = (" ".join(f'"{part}|{shard}"' for part in parts) for shard in shards)
        # A term is followed by its parts, which tell where its words end: v2.1 is not in v2.10.
        found = self._db.column(
            "SELECT passages.terms FROM json_each(?) AS query CROSS JOIN postings "
            "CROSS JOIN passages ON passages.key = postings.rowid WHERE postings MATCH query.value "
            "AND instr(passages.terms || ' ', ?) "
            "AND instr(replace(replace(passages.terms, '_', ''), '-', ''), ?) LIMIT ?",
            (array(every_part), f" {' '.join(parts)} ", letters, _NAMES_READ),
        )
        terms = {term for passage in found for term in passage.split()}
        return {term for term in terms if letters in term.replace("_", "").replace("-", "")}

    def matching(
        self, shard: Shard, weights: Mapping[str, float], limit: int, among: Sequence[int] | None
    ) -> list[int]:
        """The keys whose passages have the most weight of terms, by FTS5; the newer of equals."""
        phrases = {f'"{term}|{shard}"': weight for term, weight in weights.items()}
        narrowed = "AND +postings.rowid IN (SELECT value FROM json_each(:among))" if among else ""
        return self._db.column(
            "SELECT postings.rowid FROM json_each(:phrases) AS phrase CROSS JOIN postings "
            f"WHERE postings MATCH phrase.key AND postings.rowid >= :lowest {narrowed} "
            "GROUP BY postings.rowid ORDER BY sum(phrase.value) DESC, postings.rowid DESC "
            "LIMIT :limit",
            {
                "phrases": json.dumps(phrases),
                "lowest": min(among or [0]),
                "among": array(among or []),
                "limit": 0 if among == [] else limit,
            },
        )


def _postings(passages: Iterable[StoredPassage]) -> Iterable[tuple[int, str]]:
    for key, shard, passage in passages:
        if passage.terms:
            yield key, f"{passage.terms} ".replace(" ", f"|{shard} ")
