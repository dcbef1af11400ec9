"""What an agent is told around a tool call, and a subagent at its start.

Hosts ask hundreds of times a day, and mostly there is nothing to say. So each kind of note begins
with an indexed look-up, and the code that reads prose is loaded only where that needs it.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..errors import StoreError
from ..hosts.calls import ToolCall
from ..hosts.events import Event
from ..projects.projects import Location, Projects
from ..records import Record, Shard, well_formed
from ..store.passages import record_of
from ..store.precedents import Precedents
from ..store.recalled import Known, Recalled
from ..store.store import Store
from ..store.timeline import Timeline
from ..system import times
from ..text import frame
from ..work import diagnostics, runs, shell
from ..work.notes import Failure

if TYPE_CHECKING:
    from ..memories.outdated import Outdated

# In tokens. Notes on files stop early, to leave room for rules and failures.
SESSION_BUDGET, FILES_BUDGET, SUBAGENT_BUDGET = 2500, 1800, 800
_NOTE_TOKENS = 220
_MEMORIES, _OUTCOMES = 3, 2  # For one call.
_CANDIDATES = 40
_FAILURES = 12  # For each error line.
_COMMAND_READ = 20_000
_REST = "From memnest itself: memory_context gives the whole briefing, if you lack it."


class Note(NamedTuple):
    record: Record
    text: str


@dataclass
class Advisor:
    _store: Store
    _projects: Projects
    _outdated: Callable[[], "Outdated"]

    def __post_init__(self) -> None:
        self._log = Recalled(self._store)

    def answer(self, event: Event, *, across_projects: bool) -> str:
        if not event.call:
            return self._standing_rules(event.folder, event.session)
        # The briefing may have come too late, so the first call makes up for that.
        late = "" if event.sender.waits_for_briefing else f"{event.session}/first call"
        rules = late and self._standing_rules(event.folder, late)
        return f"{rules}\n{self._about(event, event.call, across_projects)}".strip()

    def _standing_rules(self, folder: Path | None, session: str | None) -> str:
        """Once, for an agent that may have had no briefing."""
        if self._log.briefing(session) == "given":
            return ""
        owners = self._projects.owners(self._projects.here(folder))
        scopes = [owner.number if owner else 0 for owner in owners]
        rules, _ = Timeline(self._store).standing(scopes, _CANDIDATES)
        notes = (Note(rule, rule.text) for rule in rules if self._holds(rule))
        lines = dict(_fitted(notes, SUBAGENT_BUDGET, _REST))
        with suppress(StoreError):
            self._log.briefed(session, lines)
        return frame.wrap("\n".join([*lines.values(), _REST])) if lines else ""

    def _about(self, event: Event, call: ToolCall, across_projects: bool) -> str:
        known = self._known(event.session, call)
        budget = FILES_BUDGET if call.paths else SESSION_BUDGET

        def notes_at(place: Location) -> list[Note]:
            if call.paths:
                return self._for_files(call, event.folder, place, known)
            commands = shell.parse(well_formed(call.command[:_COMMAND_READ]))
            failure = self._for_failure(call, commands, place, known, across_projects)
            return [*failure, *self._for_commands(commands, place, known)]

        likely = self._projects.last_seen_at(event.folder)
        notes = notes_at(likely) if self._log.spent(known) < budget else []
        # Another repository may have taken that folder since, which can take git a while to tell.
        if notes and likely.project:
            place = self._projects.here(event.folder)
            notes = notes if place.project == likely.project else notes_at(place)
        if not notes:
            return ""
        from ..text import tokens

        text = frame.wrap("\n".join(line for _, line in self._new(notes, known, budget)))
        with suppress(StoreError), self._store.db.write(durable=False):
            # Read again under the lock, as hosts make calls in parallel.
            lines = dict(self._new(notes, self._known(event.session, call), budget))
            if text := frame.wrap("\n".join(lines.values())):
                self._log.charge(event.session, lines, tokens.count(text))
        return text

    def _known(self, session: str | None, call: ToolCall) -> Known:
        """Whatever a command brings is a rule for it, of any kind, and so is worth repeating."""
        known = self._log.known(session)
        return known if call.paths else known._replace(told=known.told - known.only_briefed)

    def _new(self, notes: list[Note], known: Known, budget: int) -> Iterator[tuple[str, str]]:
        fresh = (note for note in notes if not known.covers(note.record))
        return _fitted(fresh, budget - self._log.spent(known))

    def _for_commands(
        self, commands: list[shell.Simple], place: Location, known: Known
    ) -> list[Note]:
        """The saved rules that speak of them."""
        from . import rules

        commands = [command for command in commands if not command.is_housekeeping][:_CANDIDATES]
        terms = dict.fromkeys(rules.search_terms(commands), 1.0)
        numbers = (
            record_of(key)
            for shard in self._memory_shards(place)
            for key in self._store.passages.matching(shard, terms, _CANDIDATES, None)
        )
        memories = self._memories(numbers, known)
        found = (Note(m, text) for m in memories if (text := rules.passage(m, commands)))
        return list(islice(found, _MEMORIES))

    def _for_files(
        self, call: ToolCall, folder: Path | None, place: Location, known: Known
    ) -> list[Note]:
        """The memories about them and, for an edit, what earlier sessions said of them."""
        from ..capture.repository import Checkout, absolute
        from . import files

        start = str(folder or place.folder or "")
        checkout = Checkout(start, self._projects.folders(place.project) if place.project else ())
        given = (absolute(start, path) for path in call.paths[:_CANDIDATES] if path.isprintable())
        history, shards = Shard.of(place.project, captured=True), self._memory_shards(place)
        numbers: list[int] = []
        remarks: list[files.Remark] = []
        for path in filter(None, map(checkout.relative, given)):
            names = Precedents(self._store).names(path, history)
            for name in names:
                numbers += self._store.lookups.of_path(name, shards, whole=True)[:_CANDIDATES]
            if call.change is not None and place.project:
                remarks += files.remarks(self._store, names, call.change, history, known.session)
        notes = [Note(memory, memory.text) for memory in self._memories(numbers, known)]
        best: dict[str, Note] = {}
        for _, outcome, text in sorted(remarks, key=lambda remark: -remark.shared):
            if len(best) < _OUTCOMES and self._holds(outcome):
                best.setdefault(outcome.id, Note(outcome, text))
        return [*notes[:_MEMORIES], *(n for n in best.values() if not known.covers(n.record))]

    def _for_failure(
        self,
        call: ToolCall,
        commands: list[shell.Simple],
        place: Location,
        known: Known,
        across_projects: bool,
    ) -> list[Note]:
        """What the same failure passed after in another session."""
        if not (output := well_formed(call.output)):
            return []
        if "\x1b" in output or "\r" in output:
            from ..redaction import strip_escapes

            output = strip_escapes(output)
        # Where the host gives no status, an error line that is known is evidence enough.
        run = runs.judge(commands, 1 if call.exit_code is None else call.exit_code, output)
        shard = Shard.of(place.project, captured=True)
        seen = {
            key: Precedents(self._store).failures(
                key, None if across_projects else shard, _FAILURES
            )
            for key in map(diagnostics.signature, run.errors)
        }
        if not run.failed or not any(seen.values()):
            return []
        from . import failures

        same = failures.precedents(run.failed.program, run.errors, seen)
        if any(map(known.covers, same)):
            return []
        same = [record for record in same if self._holds(record)]
        if own := [record for record in same if record.shard == shard]:
            explained = ((record, self._explanation(record)) for record in own)
            record, why = next((one for one in explained if one[1]), (own[0], ""))
            return [Note(record, failures.summary(record) + why)]
        return [Note(r, f"In {r.project.name}, {failures.summary(r)}") for r in same if r.project][
            :1
        ]

    def _explanation(self, record: Record) -> str:
        from . import reasons

        failure = Failure.parse(record.text)
        turn = self._store.records.get(failure.explanation)
        if turn and self._holds(turn) and (why := reasons.explanation(turn.text, failure.errors)):
            return f" The agent said in [{turn.id}]: {why}"
        return ""

    def _memory_shards(self, place: Location) -> list[Shard]:
        return [Shard.of(owner, captured=False) for owner in reversed(self._projects.owners(place))]

    def _memories(self, numbers: Iterable[int], known: Known) -> list[Record]:
        """Those that the session lacks, rules first."""
        found = self._store.records.in_order(list(dict.fromkeys(numbers)))
        fresh = (memory for memory in found if not known.covers(memory) and self._holds(memory))
        return sorted(fresh, key=lambda memory: not memory.is_rule)

    def _holds(self, record: Record) -> bool:
        if record.state != "active" or record.expired(times.now()) or record.done:
            return False
        return not (record.captured and self._outdated().check([record]))


def _fitted(notes: Iterable[Note], room: int, ending: str = "") -> Iterator[tuple[str, str]]:
    """Ids and lines, for as many as there is room."""
    from ..text import tokens

    room -= tokens.count(frame.wrap(f".{ending}"))
    for record, text in notes:
        line = tokens.clip(frame.line(record, text), _NOTE_TOKENS)
        if (cost := tokens.count(line) + 1) <= room:
            room -= cost
            yield record.id, line
