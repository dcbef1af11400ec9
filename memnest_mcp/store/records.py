"""Reading and writing records. A write keeps passages, backlog and change log in step."""

from collections.abc import Iterable, Iterator, Sequence

from ..errors import InputError
from ..records import MIN_PREFIX, Entry, Project, Record, Shard, State, off_record_id, well_formed
from . import numbering
from .changes import Changes
from .database import AMONG, Parameters, Table, array
from .embeddings import Embeddings
from .lookups import Lookups
from .passages import Passages, StoredPassage, key_of
from .purged import Purged
from .rows import SELECT, UPSERT, comparable, digest, from_row, to_row
from .selection import Selection

BATCH = 200  # Records to read, or to rewrite, at a time.
COMMITS = "FROM records INDEXED BY records_of_commits WHERE kind = 'commit' AND state = 'active'"
_DERIVED = "(worktree IS NOT NULL OR kind = 'commit')"  # As `Record.is_derived`.
_MAX_TYPED = 400  # Characters. No id is as long.
_LAST_CHARACTER = "\U0010ffff"


class Records(Table):
    def put(self, *entries: Entry) -> None:
        """Insert or overwrite by id. Many in one call are much faster than one at a time.

        A team memory is never overwritten: it changes only with its file.
        """
        written: dict[int, Entry] = {}
        outdated = []
        captured = [entry.record.id for entry in entries if entry.record.captured]
        with self._db.write():
            stretches = numbering.stretches(self._db, captured) if captured else set()
            stored = self.by_id(entry.record.id for entry in entries)
            for entry in entries:
                record, old = entry.record, stored.get(entry.record.id)
                if old and old.team:
                    continue
                if old and old.text != record.text and record.is_final:
                    Purged(self._db).add([old])
                number = self._db.value(UPSERT, to_row(record))
                written[number] = entry
                if old and (old.text != record.text or record.state != "active"):
                    outdated.append(number)
            numbers = sorted(written)
            passages = [
                StoredPassage(key_of(number, ordinal), written[number].record.shard, passage)
                for number in numbers
                for ordinal, passage in enumerate(written[number].passages)
            ]
            Passages(self._db).replace(numbers, passages)
            records = {number: entry.record for number, entry in written.items()}
            Lookups(self._db).replace(records)
            if captured:
                stretches |= numbering.stretches(self._db, captured)
                numbers = sorted({*numbers, *numbering.renumber(self._db, stretches)})
            Embeddings(self._db).requeue(numbers, outdated=outdated)
            Changes(self._db).append(numbers)

    def put_unless_changed(self, changes: Sequence[tuple[Entry, Record | None]]) -> int:
        """Write each entry whose record is still as it was read, and count them.

        Entries are slow to prepare, so that is done outside the transaction.
        """
        with self._db.write():
            stored = self.by_id(entry.record.id for entry, _ in changes)
            fresh = [entry for entry, read in changes if stored.get(entry.record.id) == read]
            self.put(*fresh)
        return len(fresh)

    def delete_derived(self, ids: Iterable[str]) -> None:
        """Only team memories and commits can be deleted without leaving a tombstone."""
        wanted = (array(ids),)
        sql = f"DELETE FROM records WHERE id {AMONG} AND {_DERIVED} RETURNING number"
        with self._db.write():
            if numbers := self._db.column(sql, wanted):
                Passages(self._db).replace(numbers, ())
                Embeddings(self._db).requeue(numbers, outdated=numbers)
                for table in ("lookups", "recalled"):  # A later record may get the same number.
                    self._db.execute(f"DELETE FROM {table} WHERE record {AMONG}", (array(numbers),))
                self._db.execute(f"DELETE FROM git_answers WHERE subject {AMONG}", wanted)
                Changes(self._db).append(numbers)

    def select(self, clauses: str, parameters: Parameters = ()) -> list[Record]:
        """For the store's other modules: `clauses` follow `FROM records`."""
        return list(map(from_row, self._db.rows(f"{SELECT} {clauses}", parameters)))

    def get(self, record_id: str) -> Record | None:
        """The record in whatever state it is."""
        return next(iter(self.select("WHERE id = ?", (record_id,))), None)

    def named(self, typed: str) -> Record | None:
        """The record whose id someone has typed, perhaps shortened or in brackets."""
        return self.get(well_formed(typed).strip()) or self.get(self._completed("id", typed))

    def session_named(self, typed: str) -> str:
        """The whole id of a session, from its start or from one of its records, or ""."""
        if session := self._completed("session", typed):
            return session
        sql = "SELECT session FROM records WHERE id = ?"
        return self._db.value(sql, (self._completed("id", typed),)) or ""

    def is_session(self, typed: str) -> bool:
        """Whether it is the start of one session's id, and too long to be that by chance."""
        return len(typed) >= MIN_PREFIX and len(self._starting_with("session", typed, 2)) == 1

    def short_session(self, session: str) -> str:
        """The shortest start of its id that no other session shares."""
        others = set(self._starting_with("session", session[:MIN_PREFIX])) - {session}
        starts = (session[:length] for length in range(MIN_PREFIX, len(session)))
        return next((s for s in starts if not any(o.startswith(s) for o in others)), session)

    def _completed(self, column: str, start: str) -> str:
        """The value that is `start`, or the only one that begins with it, or ""."""
        start = well_formed(start[:_MAX_TYPED]).strip().removeprefix("[").removesuffix("]").strip()
        found = self._starting_with(column, start, 5)
        if found[1:] and found[0] != start:
            raise InputError(f"several ids start with {start!r}; give one of {', '.join(found)}")
        return found[0] if found else ""

    def _starting_with(self, column: str, start: str, limit: int = -1) -> list[str]:
        """In order. A `start` that is too short to be an abbreviation matches only itself."""
        end = start + _LAST_CHARACTER * (len(start) >= MIN_PREFIX)
        sql = f"SELECT DISTINCT {column} FROM records WHERE {column} BETWEEN ? AND ? ORDER BY 1"
        return self._db.column(f"{sql} LIMIT {limit}", (start, end))

    def is_off_record(self, session: str) -> bool:
        sql = "SELECT state IN ('trashed', 'purged') FROM records WHERE id = ?"
        return bool(self._db.value(sql, (off_record_id(session),)))

    def by_id(self, ids: Iterable[str]) -> dict[str, Record]:
        return {record.id: record for record in self.select(f"WHERE id {AMONG}", (array(ids),))}

    def inactive(self, ids: Iterable[str]) -> set[str]:
        """Those of `ids` that exist, but are deleted, purged or taken out of search."""
        sql = f"SELECT id FROM records WHERE id {AMONG} AND state != 'active'"
        return set(self._db.column(sql, (array(ids),)))

    def by_number(self, numbers: Iterable[int]) -> dict[int, Record]:
        rows = self._db.rows(f"{SELECT} WHERE number {AMONG}", (array(numbers),))
        return {row[0]: from_row(row) for row in rows}

    def in_order(self, numbers: Sequence[int]) -> Iterator[Record]:
        """The records of `numbers`, read a batch at a time."""
        for start in range(0, len(numbers), BATCH):
            batch = numbers[start : start + BATCH]
            yield from filter(None, map(self.by_number(batch).get, batch))

    def every(self) -> Iterator[Record]:
        """The user's own, in an order that stores with the same records agree on.

        Call it within `db.read()`. Turns of the same instant keep the order of their rows.
        """
        order = "created_at, session, iif(kind = 'turn' AND state != 'purged', number, 0), id"
        sql = f"SELECT number FROM records WHERE NOT {_DERIVED} ORDER BY {order}"
        return self.in_order(self._db.column(sql))

    def number(self, record_id: str) -> int:
        return int(self._db.value("SELECT number FROM records WHERE id = ?", (record_id,)))

    def last_number(self) -> int:
        return int(self._db.value("SELECT coalesce(max(number), 0) FROM records"))

    def with_twins(self) -> list[Record]:
        """The user's active memories that may repeat one that was stored before them."""
        return self.select(
            "INDEXED BY records_by_digest WHERE digest IS NOT NULL AND shard >= 0 AND EXISTS ("
            "SELECT 1 FROM records AS twin INDEXED BY records_by_digest "
            "WHERE twin.digest = records.digest AND twin.shard = records.shard "
            "AND twin.number < records.number)"
        )

    def with_saves(self) -> list[Record]:
        return self.select("WHERE shard % 2 = 0 AND saves IS NOT NULL")

    def twin(self, record: Record) -> Record | None:
        """Another active memory in the same scope with the same text."""
        found = self.select(
            "INDEXED BY records_by_digest WHERE digest = ? AND shard = ? AND id != ? "
            "ORDER BY number",
            (digest(record), record.shard, record.id),
        )
        return next((r for r in found if comparable(r.text) == comparable(record.text)), None)

    def guards(self) -> list[tuple[int, str, str]]:
        """The number, id and guard of each active memory that has one, in any project."""
        return self._db.rows(
            "SELECT number, id, guard FROM records INDEXED BY records_guarding "
            "WHERE guard IS NOT NULL AND state = 'active'"
        )

    def imported(self) -> list[Record]:
        """The active memories that came from files."""
        return self.select("WHERE imported_from IS NOT NULL AND state = 'active'")

    def taken_back(self, shard: Shard) -> list[Record]:
        """The records that were trashed, superseded or edited."""
        changed = "state IN ('trashed', 'superseded') OR history IS NOT NULL"
        return self.select(f"WHERE shard = ? AND ({changed}) ORDER BY number", (shard,))

    def successors(self, record_id: str) -> list[Record]:
        """The records that replaced this one."""
        return self.select(
            "WHERE supersedes = ?1 AND merged_into IS NOT ?1 "
            "OR id = (SELECT merged_into FROM records WHERE id = ?1 "
            "AND (state != 'active' OR kind = 'turn')) "
            "ORDER BY number",
            (record_id,),
        )

    def predecessors(self, record: Record) -> list[Record]:
        """The memories that this one replaced, the latest first."""
        return self.select(
            "WHERE (id = ? OR merged_into = ? AND state != 'active') AND +kind != 'turn' "
            "ORDER BY updated_at DESC, id",
            (record.supersedes, record.id),
        )

    def conflicts(self) -> list[list[str]]:
        """The ids of active memories that are versions of one memory, in groups."""
        corrections = self.select("WHERE supersedes IS NOT NULL AND state = 'active'")
        groups = {frozenset([one.id, *self.rivals(one)]) for one in corrections}
        return sorted(sorted(group) for group in groups if len(group) > 1)

    def rivals(self, record: Record) -> list[str]:
        """The ids of the other active records that are versions of the same memory."""
        if record.captured or record.state != "active":
            return []
        # Several memories may each correct a part of one turn, so a turn does not relate them.
        return self._db.column(
            """
            WITH RECURSIVE
                older (id) AS (
                    SELECT ?1 UNION SELECT supersedes FROM records JOIN older USING (id)),
                newer (id) AS (
                    SELECT id FROM older WHERE id NOT IN (SELECT id FROM older
                        CROSS JOIN records USING (id) WHERE kind = 'turn')
                    UNION SELECT records.id FROM newer JOIN records ON supersedes = newer.id)
            SELECT id FROM newer CROSS JOIN records USING (id)
            WHERE state = 'active' AND id != ?1 ORDER BY id
            """,
            (record.id,),
        )

    def neighbors(self, turn: Record, count: int) -> tuple[list[Record], list[Record]]:
        """Up to `count` records of the same conversation before `turn`, and as many after."""
        before, after = (
            self.select(
                "INDEXED BY records_by_session WHERE state = 'active' "
                "AND (session, shard) = (SELECT session, shard FROM records WHERE id = ?1) "
                f"AND (created_at, number) {side} (?2, ?3) "
                f"ORDER BY created_at {order}, number {order} LIMIT ?4",
                (turn.id, turn.created_at, self.number(turn.id), count),
            )
            for side, order in (("<", "DESC"), (">", "ASC"))
        )
        return before[::-1], after

    def newest(
        self, selection: Selection, state: State, limit: int, before: Record | None = None
    ) -> list[Record]:
        return list(self.in_order(self.newest_numbers(selection, state, limit, before)))

    def newest_numbers(
        self, selection: Selection, state: State, limit: int, before: Record | None = None
    ) -> list[int]:
        """All of them with a `limit` of -1."""
        condition, parameters = selection.condition()
        if before:
            condition += " AND (created_at, number) < (?, ?)"
            parameters += [before.created_at, self.number(before.id)]
        return self._db.column(
            f"SELECT number FROM records WHERE state = ? AND {condition} "
            "ORDER BY created_at DESC, number DESC LIMIT ?",
            (state, *parameters, limit),
        )

    def in_project(self, project: Project, limit: int) -> list[Record]:
        """Some of a project's records, in any state."""
        shards = [Shard.of(project, captured=captured) for captured in (False, True)]
        numbers = "SELECT number FROM records WHERE shard IN (?, ?) ORDER BY number LIMIT ?"
        return self.select(f"WHERE number IN ({numbers})", (*shards, limit))

    def count(self, selection: Selection) -> int:
        condition, parameters = selection.condition()
        sql = f"SELECT count(*) FROM records WHERE state = 'active' AND {condition}"
        return int(self._db.value(sql, parameters))

    def counts(self) -> dict[Shard, int]:
        """How many active records each of the user's own shards has, commits aside."""
        sql = "SELECT shard, sum(state = 'active') FROM records WHERE shard >= 0 GROUP BY shard"
        commits = dict[int, int](self._db.rows(f"SELECT shard, count(*) {COMMITS} GROUP BY shard"))
        return {Shard(shard): count - commits.get(shard, 0) for shard, count in self._db.rows(sql)}
