"""The interface of the hosts' transcript readers."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, ClassVar

import msgspec

from ...records import derived_id
from ...system import times
from .calls import Effect, ToolCalls
from .messages import Json, Message, Rewind, SessionEvent, Step, instant

Events = Iterator[SessionEvent]

# What a reader raises on a record of another shape than it expects.
MISSHAPEN = (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError)
_EVENT_FIELDS = ("session", "cwd", "branch", "remote", "subagent", "automated")
_PROMPTS_KEPT = 100  # How far back a rewind can be followed.


class UnknownRecord(Exception):
    """A well-formed record of a type that its reader does not know."""


@dataclass
class Reader:
    """Turns a transcript's records into events. Each exchange gets a new reader.

    What a later exchange needs goes into `state`. That is saved, and so must contain no text.
    """

    namespace: ClassVar[str]  # Part of the stored ids, so it must never change.
    path: Path
    state: Json
    tools: ToolCalls = field(default_factory=ToolCalls)

    def recognizes(self, record: Json) -> bool:
        """Whether this line shows that the file is in the reader's format."""
        return False

    def read(self, record: Json) -> Events:
        raise NotImplementedError

    def id(self, *parts: str) -> str:
        return derived_id(self.namespace, *parts)

    def where(self, time: str | int, **defaults: Any) -> Json:
        """The fields that all events of this moment share."""
        known = {name: self.state[name] for name in _EVENT_FIELDS if self.state.get(name)}
        return {"at": instant(time), **defaults, **known}

    def event(self, identity: str, effect: Effect, where: Json) -> SessionEvent:
        if isinstance(effect, dict):
            return Message(id=identity, **effect, **where)
        # Raises ValueError if the transcript gave a field another type.
        action = msgspec.convert(msgspec.to_builtins(effect), type(effect))
        return Step(id=identity, action=action, **where)

    def events(self, call: str, effects: Iterable[Effect], where: Json) -> Events:
        """`call` identifies a tool call. If it is misshapen, only its own events are lost."""
        with suppress(*MISSHAPEN):
            for number, effect in enumerate(effects):
                yield self.event(derived_id(call, str(number)), effect, where)

    def note_prompt(self, key: str, where: Json) -> None:
        """`key` is how a later rewind would name the point just before this prompt."""
        # A new list, because a saved cursor shares the old one.
        prompts = [*self.state.get("prompts", ()), [key, times.to_millis(where["at"])]]
        self.state["prompts"] = prompts[-_PROMPTS_KEPT:]

    def rewind_to(self, key: str | None, where: Json) -> Events:
        """Take back the prompt that was noted under this key, if any, and all since."""
        keys = [noted for noted, _ in self.state.get("prompts", ())]
        return self.rewind(len(keys) - keys.index(key) if key in keys else 0, where)

    def rewind(self, count: int, where: Json) -> Events:
        """Take back the last `count` prompts."""
        prompts = self.state.get("prompts", [])
        if count > 0 and prompts and (since := instant(prompts[-count:][0][1])) < where["at"]:
            self.state["prompts"] = prompts[:-count]
            identity = derived_id("rewind", where["session"], since.isoformat())
            yield Rewind(id=identity, since=since, **where)
