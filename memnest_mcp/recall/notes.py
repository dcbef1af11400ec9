"""Finds the memories and failures that are relevant to a tool call.

Hosts ask hundreds of times a day, and mostly there is nothing to say. So each kind of note begins
with an indexed look-up, and slow modules are loaded only once that has found something.
"""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from ..hosts.events import ToolCall
from ..memories.activation import applies
from ..memories.read_gate import ReadGate
from ..projects.projects import Location, Projects
from ..records import Record, Shard, Shown, well_formed
from ..settings import Settings
from ..shell import diagnostics, parser
from ..store.injections import InContext
from ..store.passages import key_of, record_of
from ..store.store import Store
from ..store.timeline import Timeline
from ..store.work import WorkQueries
from ..text import frame
from ..work import Failure
from .delivery import FILES_BUDGET, Item

if TYPE_CHECKING:
    from ..history.changes import CodeChanges

_MEMORIES = 3  # For one call.
_CANDIDATES = 40
_RULES = 1000
_FIRST_RULES, _PITFALLS = 15, 6  # For a subagent, whose room may end before the other rules do.
_FAILURES = 12  # For each error line.


@dataclass
class NoteFinder:
    _store: Store
    _projects: Projects
    _gate: ReadGate
    _changes: Callable[[], "CodeChanges"]

    def __post_init__(self) -> None:
        self._work = WorkQueries(self._store)

    def standing(self, location: Location) -> list[Item]:
        """The handbook."""
        from ..learning import handbook, pitfalls

        found = pitfalls.find(self._store, self._gate, location.project, location.folder)
        traps = [Item([one.failures[0]], [one.line]) for one in found[:_PITFALLS]]
        rules = [
            Item(
                [rule.record],
                ["- " + frame.inert(f"{handbook.label(rule.record)}: {rule.record.text}")],
            )
            for rule in handbook.rules(self._store, self._gate, location.scopes)[:_CANDIDATES]
        ]
        return [*rules[:_FIRST_RULES], *traps, *rules[_FIRST_RULES:]]

    def for_command(
        self, call: ToolCall, location: Location, context: InContext, settings: Settings
    ) -> list[Item]:
        """What its failure passed after in another session, and the rules about it."""
        line = well_formed(call.command[: parser.MAX_LENGTH])
        shard = Shard.of(location.project, captured=True)
        same = self._same_failures(call, line, None if settings.errors_across_projects else shard)
        failure = [] if any(map(context.has, same)) else self._failure_note(same, shard)
        return [*failure, *self._rules(line, location, context, settings)]

    def for_files(
        self, call: ToolCall, folder: Path | None, location: Location, context: InContext
    ) -> list[Item]:
        """The memories about them."""
        from ..capture.repository import Checkout, absolute

        start, project = str(folder or location.folder or ""), location.project
        checkout = Checkout(start, self._projects.folders(project) if project else ())
        given = (absolute(start, path) for path in call.paths[:_CANDIDATES] if path.isprintable())
        shards, numbers = location.scopes.memories, list[int]()
        for path in filter(None, map(checkout.relative, given)):
            for name in self._names(path, location, ask_git=call.edits):
                numbers += self._store.lookups.of_path(name, shards, whole=True)[:_CANDIDATES]
        memories = _news(self._memories(numbers), context)
        return [Item.of(memory, ceiling=FILES_BUDGET) for memory in memories]

    def _names(self, path: str, location: Location, *, ask_git: bool) -> list[str]:
        """A file's paths. Git is slow, and is asked only of a file that agents have hardly seen."""
        shard = Shard.of(location.project, captured=True)
        names = self._work.names(path, shard)
        exists = location.project and location.folder and os.path.exists(location.folder / path)
        if ask_git and exists and not self._work.on_files(names, shard, 3)[2:]:
            names += self._changes().earlier_names(path, location)
        return list(dict.fromkeys(names))

    def _rules(
        self, line: str, location: Location, context: InContext, settings: Settings
    ) -> list[Item]:
        from . import rules

        # A guard says exactly which command its memory is about.
        guards = {number for number, _, _ in self._store.records.guards() if settings.guards}

        def matching(shard: Shard, terms: set[str], among: list[int] | None = None) -> list[int]:
            weights, limit = dict.fromkeys(terms, 1.0), _CANDIDATES + len(guards)
            keys = self._store.passages.matching(shard, weights, limit, among)
            return [number for number in map(record_of, keys) if number not in guards]

        shards, possible = location.scopes.memories, rules.search_terms(line)
        if not any(matching(shard, possible) for shard in shards):
            return []
        acting = (one for one in parser.invocations(line) if not one.is_housekeeping)
        commands = list(islice(acting, _CANDIDATES))
        terms, numbers = rules.name_terms(commands), list[int]()
        for shard in shards:
            numbers += (found := matching(shard, terms))
            if len(found) >= _CANDIDATES:  # Newer memories must not crowd out a standing rule.
                standing = Timeline(self._store, [shard]).standing(_RULES)
                numbers += matching(shard, terms, [key_of(number, 0) for number in standing])
        memories = (m for m in self._memories(numbers) if applies(m, location.subfolder, line))
        texts = {m: text for m in memories if (text := rules.passage(m, commands))}
        return [Item.of(memory, texts[memory]) for memory in _news(list(texts), context)]

    def _same_failures(self, call: ToolCall, line: str, shard: Shard | None) -> list[Record]:
        if not (output := well_formed(call.output)):
            return []
        if "\x1b" in output or "\r" in output:
            from ..redaction import strip_escapes

            output = strip_escapes(output)
        if call.exit_code == 0 and not diagnostics.reports_failure(output):
            return []
        from ..shell import runs

        # Where the host gives no status, an error line that is known is evidence enough.
        run = runs.judge(
            parser.parse(line), 1 if call.exit_code is None else call.exit_code, output
        )
        signatures = map(diagnostics.signature, run.errors)
        seen = {key: self._work.failures(key, shard, _FAILURES) for key in signatures}
        if not run.failed or not any(seen.values()):
            return []
        from . import failures

        return failures.precedents(run.failed.program, run.errors, seen)

    def _failure_note(self, same: list[Record], shard: Shard) -> list[Item]:
        """Of this project if possible. Another project's conversation is never quoted."""
        if not (current := self._gate.current(same)):
            return []
        from .failures import summary

        if own := [record for record in current if record.shard == shard]:
            explained = ((record, self._explanation(record)) for record in own)
            record, why = next((one for one in explained if one[1]), (own[0], ""))
            return [Item.of(record, summary(record) + why)]
        return [Item.of(r, f"In {r.project.name}, {summary(r)}") for r in current if r.project][:1]

    def _explanation(self, record: Shown) -> str:
        from .failures import explanation

        failure = Failure.parse(record.text)
        turns = self._gate.current(self._store.records.by_id([failure.explanation]).values())
        why = turns and explanation(turns[0].text, failure.errors)
        return f" The agent said in [{failure.explanation}]: {why}" if why else ""

    def _memories(self, numbers: Sequence[int]) -> list[Shown]:
        """What is pinned or a rule comes first."""
        memories = self._gate.current(self._store.records.in_order(list(dict.fromkeys(numbers))))
        wanted = (memory for memory in memories if applies(memory) and not memory.done)
        return sorted(wanted, key=lambda memory: not (memory.pinned or memory.is_rule))


def _news(memories: list[Shown], context: InContext) -> list[Shown]:
    """A few that the session lacks in any wording."""
    if not memories:
        return []
    from ..memories.overlaps import distinct, restatements

    groups = (group for group in restatements(memories) if not any(map(context.has, group)))
    return distinct((group[0] for group in groups), _MEMORIES)
