"""The tools themselves: a method for each, named after it, which calls the Nest."""

import os
from contextlib import nullcontext
from typing import Any

from ..health.status import status
from ..hosts.registry import SESSION_VARIABLES
from ..nest import Nest
from ..projects import Location
from ..replies import MAX_BYTES, Replies, Reply, dumps
from ..settings import Settings
from ..system import times
from ..tree.nodes import Caller
from .tool import Tool
from .upkeep import Upkeep


class Handlers:
    def __init__(self, settings: Settings) -> None:
        self.nest = Nest(settings)
        self._replies = Replies(self.nest, MAX_BYTES)
        self._upkeep = Upkeep()
        self._agent: str | None = None
        # Until a call names it.
        self._session = next(filter(None, map(os.environ.get, SESSION_VARIABLES)), None)
        self._started = times.to_millis(times.now())
        self.nest.indexes.start()
        self._upkeep.start(
            {
                "capture": self.nest.capture.follow,
                "indexing": self.nest.indexes.maintain,
                "updating the tree": lambda: self.nest.tree.refresh(seconds=2),
                "syncing and erasing": lambda: self.nest.transfer.maintain(),
            }
        )

    def call(self, tool: Tool, arguments: dict[str, Any], agent: str | None) -> str:
        self._agent = agent and agent.removesuffix("-mcp-client")  # As capture names it.
        self._upkeep.wake()
        with self.nest.store.db.short_lock_wait() if tool.effect == "reads" else nullcontext():
            reply = getattr(self, tool.name)(**tool.checked(arguments))
        return reply if isinstance(reply, str) else dumps(reply)

    def memory_remember(self, text: str, summarizes: str | None = None, **options: Any) -> Reply:
        if summarizes:
            caller = self._caller(self.nest.projects.resolve(options.get("project")))
            saved = self.nest.summarize(summarizes, text, caller, **options)
        else:
            saved = self.nest.remember(text, **options, agent=self._agent)
        self.nest.context.saved(saved.record)
        return self._replies.saved(saved)

    def memory_search(self, **arguments: Any) -> Reply:
        return self._replies.found(self.nest.search(**arguments))

    def memory_get(self, id: str, offset: int = 0, neighbors: int = 0) -> Reply:
        return self._replies.detail(self.nest.memories.get(id), offset, neighbors)

    def memory_list(self, **arguments: Any) -> Reply:
        return self._replies.listing(self.nest.newest(**arguments))

    def memory_update(self, id: str, **arguments: Any) -> Reply:
        return self._replies.updated(self.nest.update(id, **arguments))

    def memory_delete(self, id: str) -> Reply:
        return {"id": self.nest.memories.forget(id).id}

    def memory_context(
        self, prompt: str | None = None, project: str | None = None, **options: Any
    ) -> str:
        self._session = options.get("session", self._session)
        return self.nest.context.answer(prompt, self.nest.projects.resolve(project), **options)

    def memory_tree(
        self, node: str = "root", project: str | None = None, scope: str = "both", **options: Any
    ) -> str:
        place = self.nest.projects.resolve(project)
        owners, caller = self.nest.projects.owners(place, scope), self._caller(place)
        return self.nest.tree.open(
            node, owners, caller=caller, searcher=lambda: self.nest.searcher, **options
        )

    def memory_status(self) -> Reply:
        return status(self.nest, self._upkeep.problems() + self.nest.capture.problems())

    def secret_set(self, key: str, value: str, **options: Any) -> Reply:
        self.nest.vault.set(key, value, **options)
        if leaks := len(self.nest.transfer.eraser.leaks(key)):
            notice = "earlier records hold this value; `memnest-mcp purge --secret KEY` masks them"
            return {"key": key, "leaks": leaks, "notice": notice}
        return {"key": key}

    def secret_get(self, key: str) -> Reply:
        return {"key": key, "value": self.nest.vault.get(key)}

    def secret_list(self) -> Reply:
        return self._replies.secrets()

    def secret_delete(self, key: str) -> Reply:
        self.nest.vault.delete(key)
        return {"key": key}

    def _caller(self, place: Location) -> Caller:
        return Caller(
            session=self._session,
            branch=place.branch,
            earlier_branches=place.earlier_branches(),
            agent=self._agent,
            since=self._started,
        )
