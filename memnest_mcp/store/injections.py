"""The log of injections: which records each session has in its context, and its briefing."""

import json
from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Literal, NamedTuple, cast

from ..records import Project, Record, Shard
from ..system.times import from_millis, now
from .database import AMONG, array
from .store import Queries

KEPT = timedelta(days=90)
_RECALL = (
    "INSERT INTO recalled (session, record, version, told_at, kept, injection, shown) "
    f"SELECT ?, number, updated_at, ?, ?, ?, ? FROM records WHERE id {AMONG}"
)

Briefing = Literal["given", "owed"]
# What an injection came with. A recap is what the user asked for, and a guard stopped a command.
Occasion = Literal["briefing", "subagent", "prompt", "recap", "tool", "guard"]


class Receipt(NamedTuple):
    session: str | None  # A subagent's is SESSION/AGENT.
    project: Project | None
    moment: Occasion
    tokens: int
    ids: Sequence[str]  # Of the records that it showed.
    at: datetime


class Injection(NamedTuple):
    record: Record
    session: str | None
    at: datetime


class InContext(NamedTuple):
    """What one session has in its context already."""

    session: str | None = None
    since: datetime | None = None  # Its last compaction.
    injected: frozenset[str] = frozenset()
    only_briefed: frozenset[str] = frozenset()  # Those of `injected` that came up nowhere else.
    spent: int = 0  # The tokens that prompts and tool calls have added.

    def has(self, record: Record) -> bool:
        """A rule that was only in the briefing does not count: that is far back by now."""
        if record.is_rule and record.id in self.only_briefed:
            return False
        return record.id in self.injected or self.said(record)

    def said(self, record: Record) -> bool:
        own = self.session is not None and record.session == self.session
        # A session's own summary is what the host left in its context.
        return own and (not self.since or record.created_at >= self.since or record.kind != "turn")


class InjectionLog(Queries):
    def in_context(self, session: str | None, *, rules: bool = False) -> InContext:
        """With `rules`, a memory of any kind counts as a rule."""
        if session is None:
            return InContext()
        # A captured summary proves a compaction that no hook reported.
        reported, summarized = self._db.rows(
            "SELECT (SELECT compacted_at FROM briefings WHERE session = ?1), "
            "(SELECT max(created_at) FROM records INDEXED BY records_by_session "
            " WHERE session = ?1 AND kind = 'summary' AND summarizes IS NULL)",
            (session,),
        )[0]
        rows = self._db.rows(
            "SELECT id, count(*) = 1 AND told_at = "
            "(SELECT changed_at FROM briefings WHERE session = ?1) "
            "FROM recalled JOIN records ON number = record AND updated_at = version "
            "WHERE recalled.session = ?1 AND kept AND told_at >= ?2 GROUP BY record",
            (session, summarized or 0),
        )
        since = max(reported or 0, summarized or 0)
        only_briefed = frozenset(id_ for id_, briefed in rows if briefed)
        injected = frozenset(id_ for id_, briefed in rows if not (rules and briefed))
        sql = (
            "SELECT total(tokens) FROM injections WHERE moment IN ('prompt', 'tool') AND number IN "
            "(SELECT injection FROM recalled WHERE session = ? AND kept AND told_at >= ?)"
        )
        spent = int(self._db.value(sql, (session, since)))
        compacted = from_millis(since) if since else None
        return InContext(session, compacted, injected, only_briefed, spent)

    def add(self, receipt: Receipt, *, kept: bool) -> None:
        """`kept` says whether its records stay in the session's context."""
        session, project, moment, tokens, ids, at = receipt
        with self._db.write(durable=False):
            self._db.execute("DELETE FROM injections WHERE at < ?", (at - KEPT,))
            number = self._db.value(
                "INSERT INTO injections VALUES (NULL, ?, ?, ?, ?, ?) RETURNING number",
                (session, project, moment, at, tokens),
            )
            self._db.execute("DELETE FROM recalled WHERE told_at < ?", (at - KEPT,))
            self._db.execute(_RECALL, (session, at, kept, number, True, array(ids)))

    def saved(self, session: str, record_id: str) -> None:
        """Note that the session has a memory in its context because it saved it."""
        with self._db.write(durable=False):
            self._db.execute(_RECALL, (session, now(), True, None, False, array([record_id])))

    def receipts(self, since: datetime, until: datetime) -> list[Receipt]:
        """Oldest first."""
        rows = self._db.rows(
            "SELECT session, project, name, moment, tokens, (SELECT json_group_array(id) "
            " FROM recalled INDEXED BY recalled_by_time JOIN records ON records.number = record "
            " WHERE told_at = at AND injection = injections.number), at "
            "FROM injections LEFT JOIN projects ON projects.number = project "
            "WHERE at BETWEEN ? AND ? ORDER BY at",
            (since, until),
        )
        return [
            Receipt(s, p and Project(p, name), moment, tokens, json.loads(ids), from_millis(at))
            for s, p, name, moment, tokens, ids, at in rows
        ]

    def has_begun(self, session: str) -> bool:
        """Whether it has had a prompt, or an agent has spoken in it."""
        sql = (
            "SELECT 1 FROM prompted WHERE session = ?1 UNION ALL SELECT 1 FROM records "
            "INDEXED BY records_by_session WHERE session = ?1 AND speaker = 'assistant' LIMIT 1"
        )
        return bool(self._db.value(sql, (session,)))

    def begin(self, session: str) -> None:
        with self._db.write(durable=False):
            self._db.execute("DELETE FROM prompted WHERE first_at < ?", (now() - KEPT,))
            self._db.execute("REPLACE INTO prompted VALUES (?, ?)", (session, now()))

    def briefing(self, session: str | None) -> Briefing | None:
        state = self._db.value("SELECT state FROM briefings WHERE session = ?", (session,))
        return cast(Briefing | None, state)

    def briefed(self, receipt: Receipt) -> None:
        """A briefing opens a fresh context: what was injected before it is gone."""
        with self._db.write(durable=False):
            self._forget(receipt.session)
            if receipt.tokens:
                self.add(receipt, kept=True)
            if receipt.session is not None:
                self._db.execute("DELETE FROM briefings WHERE changed_at < ?", (receipt.at - KEPT,))
                self._db.execute(
                    "INSERT INTO briefings (session, state, changed_at) VALUES (?1, 'given', ?2) "
                    "ON CONFLICT DO UPDATE SET state = 'given', changed_at = ?2",
                    (receipt.session, receipt.at),
                )

    def compacted(self, session: str) -> None:
        """The session has lost what was injected and what it said, and is owed a briefing."""
        with self._db.write(durable=False):
            self._forget(session)
            self._db.execute("REPLACE INTO briefings VALUES (?1, 'owed', ?2, ?2)", (session, now()))

    def latest(self, shards: Sequence[Shard], limit: int) -> list[Injection]:
        """Each active record of `shards` once, with the last time that it was injected."""
        rows = self._db.rows(
            "SELECT record, recalled.session, max(told_at) AS at "
            "FROM recalled CROSS JOIN records ON number = record "
            f"WHERE shown AND state = 'active' AND shard {AMONG} "
            "GROUP BY record ORDER BY at DESC, record DESC LIMIT ?",
            (array(shards), limit),
        )
        records = self._records.by_number(number for number, _, _ in rows)
        return [Injection(records[n], session, from_millis(at)) for n, session, at in rows]

    def _forget(self, session: str | None) -> None:
        self._db.execute("UPDATE recalled SET kept = 0 WHERE session = ? AND kept", (session,))
