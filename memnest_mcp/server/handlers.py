"""The tools themselves: a method for each, named after it, which calls the Nest."""

from collections.abc import Callable, Sequence
from contextlib import nullcontext
from typing import Any

from ..errors import InputError
from ..hosts.events import Event
from ..hosts.registry import session_from_environment
from ..memories.lifecycle import Saved
from ..nest import Nest
from ..replies import MAX_BYTES, Replies, Reply, dumps
from ..settings import Settings
from ..system import times
from ..tree.nodes import Caller
from . import batches
from .tool import Tool
from .upkeep import Upkeep


class Handlers:
    def __init__(self, settings: Settings) -> None:
        self.nest = Nest(settings, by_agent=True)
        self._replies = Replies(self.nest, MAX_BYTES)
        self._agent: str | None = None
        # The host's variable gives the session, until a call names one.
        self._session = session_from_environment()
        self._started = times.to_millis(times.now())
        self.nest.start_engines()
        self._upkeep = Upkeep(self.nest.chores())

    def call(self, tool: Tool, arguments: dict[str, Any], agent: str | None) -> str:
        self._agent = agent and agent.removesuffix("-mcp-client")  # As capture names it.
        self._upkeep.wake()
        with self.nest.reading() if tool.effect == "reads" else nullcontext():
            reply = getattr(self, tool.name)(**tool.checked(arguments))
        return reply if isinstance(reply, str) else dumps(reply)

    def hook(self, payload: dict[str, Any], agent: str | None) -> str:
        """As the hook command answers around a tool call."""
        event = Event(payload, agent)
        with self.nest.reading():
            return self.nest.answer_hook(event) if event.moment in ("tool", "subagent") else ""

    def memory_remember(
        self, text: str | None = None, texts: Sequence[str] = (), **options: Any
    ) -> Reply:
        for_one = {name: options.get(name) for name in ("supersedes", "summarizes", "guard")}
        batches.check("memory_remember", "text", text, texts, **for_one)
        if not texts:
            saved = self._save(text or "", **options)
            return self._replies.saved(saved, self.nest.similar(saved.record))
        outcomes = batches.attempt(lambda one: self._save(one, **options), texts)
        together = {saved.record.id for saved in outcomes if isinstance(saved, Saved)}

        def render(replies: Replies, saved: Saved) -> Reply:
            similar = self.nest.similar(saved.record)
            return replies.saved(saved, [other for other in similar if other.id not in together])

        return batches.reply(self.nest, outcomes, render)

    def memory_search(self, **arguments: Any) -> Reply:
        found = self.nest.search(**arguments, caller=self._caller())
        return self._replies.found(found, arguments.get("project"))

    def memory_get(
        self, id: str | None = None, ids: Sequence[str] = (), offset: int = 0, neighbors: int = 0
    ) -> Reply:
        batches.check("memory_get", "id", id, ids, offset=offset)

        def opened(typed: str) -> Callable[[Replies], Reply]:
            if session := self.nest.session_id(typed, self._caller(), bare=True):
                page = self.nest.browse(f"session:{session}", self._caller(), scope="all")
                return lambda replies: replies.session(session, page)
            details = self.nest.get(typed, neighbors)
            return lambda replies: replies.detail(details, offset)

        if not ids:
            return opened(id or "")(self._replies)
        outcomes = batches.attempt(opened, ids)
        return batches.reply(self.nest, outcomes, lambda replies, render: render(replies))

    def memory_list(self, **arguments: Any) -> Reply:
        return self._replies.listing(self.nest.newest(**arguments), arguments.get("project"))

    def memory_update(self, id: str, **arguments: Any) -> Reply:
        if session := self.nest.session_id(id, self._caller()):
            return {"id": f"session:{session}", **self._update_session(session, arguments)}
        saved = self.nest.update(id, **arguments)
        return self._replies.updated(saved, self.nest.get(saved.record.id))

    def memory_delete(self, id: str) -> Reply:
        if session := self.nest.session_id(id, self._caller()):
            return {"id": f"session:{session}", "records": self.nest.forget_session(session)}
        return {"id": self.nest.forget(id).id}

    def memory_context(self, **arguments: Any) -> str:
        self._session = arguments.get("session", self._session)
        context = self.nest.context(**arguments, agent=self._agent)
        if "source" in arguments:  # The caller is a prompt hook, which can also show a notice.
            event = Event({"hook_event_name": "UserPromptSubmit"}, self._agent)
            if notice := self.nest.notice(event, context):
                return event.reply(context, notice)
        return context

    def memory_tree(self, node: str = "root", **options: Any) -> str:
        return self.nest.browse(node, self._caller(), **options)

    def memory_learn(self, **arguments: Any) -> str:
        return self.nest.learn(**arguments, agent=self._agent)

    def memory_status(self) -> Reply:
        return self.nest.status(self._upkeep.problems())

    def secret_set(self, key: str, value: str, **options: Any) -> Reply:
        return self._replies.secret_saved(key, self.nest.set_secret(key, value, **options))

    def secret_get(self, key: str) -> Reply:
        return {"key": key, "value": self.nest.vault.get(key)}

    def secret_list(self) -> Reply:
        return self._replies.secrets(self.nest.vault.all())

    def secret_delete(self, key: str) -> Reply:
        self.nest.vault.delete(key)
        return {"key": key}

    def _update_session(self, session: str, arguments: dict[str, Any]) -> Reply:
        changes = {name for name, value in arguments.items() if value}
        if changes == {"restore"}:
            return {"records": self.nest.restore_session(session)}
        if "done" not in arguments or changes - {"done"}:
            raise InputError("a session takes either done or restore, and nothing else")
        self.nest.close_session(session, done=arguments["done"])
        return {"done": arguments["done"]}

    def _save(self, text: str, summarizes: str | None = None, **options: Any) -> Saved:
        if summarizes:
            saved = self.nest.summarize(summarizes, text, self._caller(), **options)
        else:
            saved = self.nest.remember(text, **options, agent=self._agent)
        self.nest.note_saved(saved.record)
        return saved

    def _caller(self) -> Caller:
        return Caller(session=self._session, agent=self._agent, since=self._started)
