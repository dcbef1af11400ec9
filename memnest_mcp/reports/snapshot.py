"""What the page shows, as data of a size that a browser stays quick with."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from ..records import Project, Record, Shard
from ..redaction.masking import mask_known
from ..services import Services
from ..store.selection import Selection
from ..system import times

MAX_RECORDS = 100_000  # Of memories, and as many of turns.
RECENT_RECORDS = 5_000
RECENT_CHARACTERS = 4_000
OLDER_CHARACTERS = 300
_BATCH = 2_000
_NO_TOPIC = "other"

Json = dict[str, Any]


class Snapshot:
    def __init__(self, services: Services) -> None:
        self._services = services
        # Text from before a secret was set may hold it. Without the vault there is no page.
        self._secrets = services.vault.values()
        self._scopes: list[Project | None] = [None, *services.store.projects.all()]
        self._scope_of = {scope: index for index, scope in enumerate(self._scopes)}
        self._topics: dict[str, Json] = {}  # Projects share a topic of the same name.
        self._topic_of: dict[str, int] = {}
        self._omitted = Counter[str]()

    def take(self) -> Json:
        scopes = [self._scope(scope) for scope in self._scopes]
        return {
            "made": times.to_millis(times.now()),
            "scopes": scopes,
            "topics": list(self._topics.values()),
            "memories": self._memories(),
            "conversations": self._conversations(),
            "omitted": self._omitted,
        }

    def _scope(self, project: Project | None) -> Json:
        outline = self._services.tree.outline([project])
        for topic in outline["topics"]:
            # A keyword is cut out of a text, and so may be a piece of a secret.
            words = [
                self._masked(word)
                for word in dict.fromkeys([topic["name"], *topic["keywords"]])
                if not any(word.casefold() in secret.casefold() for secret in self._secrets)
            ]
            if words and topic["name"] != _NO_TOPIC:
                new = {"number": len(self._topics), "name": words[0], "keywords": words[1:]}
                number = self._topics.setdefault(words[0], new)["number"]
                self._topic_of.update(dict.fromkeys(topic["records"], number))
        return {
            "name": self._masked(self._services.projects.describe(project)) if project else None,
            "quotes": {
                node: [self._masked(quote) for quote in quotes]
                for node, quotes in outline["periods"].items()
            },
        }

    def _memories(self) -> list[Json]:
        now = times.now()
        memories = []
        for batch, limit in self._newest(captured=False):
            for record in batch:
                history = [
                    [times.to_millis(old.replaced_at), *self._clipped(old.text, limit)]
                    for _, old in self._services.memories.history(record)
                ]
                text, more = self._clipped(record.text, limit)
                fields = {
                    "id": record.id,
                    "kind": record.kind,
                    "text": text,
                    "more": more,
                    "at": times.to_millis(record.created_at),
                    **self._origin(record),
                    "topic": self._topic_of.get(record.id),
                    "tags": [self._masked(tag) for tag in record.tags] or None,
                    "pinned": record.pinned or None,
                    "expired": record.expired(now) or None,
                    "expires": record.expires and times.to_millis(record.expires),
                    "history": history or None,
                }
                memories.append({key: value for key, value in fields.items() if value is not None})
        return memories

    def _conversations(self) -> list[Json]:
        """Turns are rows rather than objects: their field names would outweigh their text."""
        conversations: dict[tuple[Project | None, str | None], Json] = {}
        for batch, limit in self._newest(captured=True):
            verdicts = self._services.outdated.check(batch)
            for record in batch:
                verdict = verdicts.get(record.id)
                if verdict and verdict.deleted:
                    if not (rest := verdict.rest(record.text)):
                        self._omitted["withheld"] += 1
                        continue
                    record, verdict = replace(record, text=rest), None
                key = (record.project, record.session)
                if key not in conversations:
                    session = record.session and self._masked(record.session)
                    conversations[key] = self._origin(record) | {"session": session, "turns": []}
                speaker = "summary" if record.kind == "summary" else record.speaker or "turn"
                said = record.id, times.to_millis(record.created_at), self._masked(speaker)
                marks = self._topic_of.get(record.id), verdict and verdict.memory
                row = [*said, *self._clipped(record.text, limit), *marks]
                conversations[key]["turns"].append(row)
        return list(conversations.values())

    def _newest(self, *, captured: bool) -> Iterator[tuple[list[Record], int]]:
        """Batches of records, newest first, each with the length that its texts may have."""
        records = self._services.store.records
        selection = Selection(tuple(Shard.of(scope, captured=captured) for scope in self._scopes))
        taken, last = 0, None
        while taken < MAX_RECORDS:
            recent = taken < RECENT_RECORDS
            room = (RECENT_RECORDS if recent else MAX_RECORDS) - taken
            batch = records.newest(selection, "active", min(_BATCH, room), last)
            if not batch:
                return
            yield batch, RECENT_CHARACTERS if recent else OLDER_CHARACTERS
            taken, last = taken + len(batch), batch[-1]
        counts = records.counts()
        self._omitted["older"] += sum(counts.get(shard, 0) for shard in selection.shards) - taken

    def _origin(self, record: Record) -> Json:
        labels = {"agent": record.agent, "branch": record.branch}
        known = {name: self._masked(value) for name, value in labels.items() if value}
        return {"scope": self._scope_of[record.project]} | known

    def _clipped(self, text: str, limit: int) -> tuple[str, int]:
        """The start of the text, and how many characters follow."""
        text = self._masked(text)
        self._omitted["clipped"] += len(text) > limit
        return text[:limit], max(len(text) - limit, 0)

    def _masked(self, text: str) -> str:
        return mask_known(text, self._secrets)[0] if self._secrets else text
