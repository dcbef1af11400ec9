"""What is injected around a tool call, and at a subagent's start."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from ..hosts.events import Event, ToolCall
from ..projects.projects import Location, Projects
from ..settings import Settings
from ..store.injections import InContext, InjectionLog
from ..store.store import Store
from ..text.budget import Budget
from .delivery import FILES_BUDGET, SESSION_BUDGET, Delivery, Item, fitted
from .notes import NoteFinder

if TYPE_CHECKING:
    from ..history.changes import CodeChanges

SUBAGENT_BUDGET = 1400
_REST = "From memnest itself: memory_context gives the whole briefing, if you lack it."


@dataclass
class ToolCalls:
    _store: Store
    _projects: Projects
    _finder: NoteFinder
    _changes: Callable[[], "CodeChanges"]
    # This can take git, so it is asked only when there is something to say.
    _why_off: Callable[[Location], str | None]

    def __post_init__(self) -> None:
        self._log = InjectionLog(self._store)

    def answer(self, event: Event, settings: Settings) -> str:
        if not event.call:
            return self._standing_rules(event.folder, event.session)
        # The briefing may have come too late, so the first call makes up for that.
        late = "" if event.sender.waits_for_briefing else f"{event.session}/first call"
        rules = late and self._standing_rules(event.folder, late)
        return f"{rules}\n{self._notes(event, event.call, settings)}".strip()

    def _standing_rules(self, folder: Path | None, session: str | None) -> str:
        """Once, for an agent that may have had no briefing."""
        if self._log.briefing(session) == "given":
            return ""
        location = self._projects.last_seen_at(folder)
        location = self._projects.here(folder) if location.project else location
        rules = self._finder.standing(location)
        if rules and self._why_off(location):
            return ""
        limit = Budget(SUBAGENT_BUDGET)
        delivery = Delivery(self._store, self._changes, location, session, limit, "subagent")
        chosen = list(fitted(rules, delivery.room.less(_REST), InContext())) if rules else []
        lines = [line for item in chosen for line in item.lines]
        ids = (record.id for item in chosen for record in item.records)
        return delivery.open("\n".join([*lines, _REST]) if lines else "", ids)

    def _notes(self, event: Event, call: ToolCall, settings: Settings) -> str:
        context = self._log.in_context(event.session, rules=not call.paths)
        if (left := (FILES_BUDGET if call.paths else SESSION_BUDGET) - context.spent) <= 0:
            return ""

        def notes_at(location: Location) -> list[Item]:
            if call.paths:
                return self._finder.for_files(call, event.folder, location, context)
            return self._finder.for_command(call, location, context, settings)

        likely = self._projects.last_seen_at(event.folder)
        if not (notes := notes_at(likely)):
            return ""
        # Another repository may have taken that folder since, which can take git a while to tell.
        location = self._projects.here(event.folder) if likely.project else likely
        if self._why_off(location):
            return ""
        notes = notes if location.project == likely.project else notes_at(location)
        delivery = Delivery(
            self._store, self._changes, location, event.session, Budget(left), "tool"
        )
        return delivery.add(notes, rules=not call.paths)
