"""The tools themselves: a method for each, named after it, which calls the Nest."""

from typing import Any

from ..hosts.capture import Capture
from ..nest import Nest
from ..replies import MAX_BYTES, Replies, Reply, dumps
from ..settings import Settings
from ..status import status
from ..upkeep import Upkeep


class Handlers:
    def __init__(self, settings: Settings) -> None:
        self.nest = Nest(settings)
        self._replies = Replies(self.nest, MAX_BYTES)
        self._upkeep = Upkeep()
        self._agent: str | None = None
        self.nest.indexes.start()
        self._capture = Capture(self.nest)
        self._upkeep.start(
            {
                "capture": self._capture.follow,
                "indexing": self.nest.indexes.tend,
                "syncing and erasing": lambda: self.nest.transfer.tend(),
            }
        )

    def call(self, tool: str, arguments: dict[str, Any], agent: str | None) -> str:
        self._agent = agent
        reply = getattr(self, tool)(**arguments)
        return reply if isinstance(reply, str) else dumps(reply)

    def memory_remember(self, **arguments: Any) -> Reply:
        saved = self.nest.remember(**arguments, agent=self._agent)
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
        return self.nest.context.answer(prompt, self.nest.projects.resolve(project), **options)

    def memory_status(self) -> Reply:
        return status(self.nest, self._upkeep.problems() + self._capture.problems())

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
