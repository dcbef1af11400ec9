"""What the page shows, as data of a size that a browser stays quick with."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from ..learning import handbook
from ..memories.overlaps import conflicting_pairs
from ..projects.projects import Location
from ..records import REWOUND, WITHHELD, Project, Record, Scopes, Shard, Shown, State
from ..services import Services
from ..sessions import cards
from ..sessions.changes import SessionChanges
from ..sessions.later import Later, LaterFinder, likeliest
from ..sessions.reader import SessionReader
from ..sessions.session import Session, is_request
from ..sessions.threads import TermWeights, subject_of, thread_of
from ..store.injections import KEPT, InjectionLog
from ..store.selection import Selection
from ..store.timeline import ALWAYS, Header
from ..system.times import to_millis
from ..text import languages
from ..text.budget import Budget
from ..tree import digest
from ..tree.nodes import Caller
from ..tree.reader import TreeReader
from ..work import Failure

# The page takes the newest memories up to these limits, and the newest captured records too.
MAX_RECORDS = 100_000
MAX_CHARACTERS = 100_000_000  # A browser cannot read a text of five times as many.
MAX_CARDS = MAX_THREADS = 1_000
_MEMORIES_FOLLOWED = 200  # The newest. For each, and for each thread, what came later is searched.
_MIN_SUBJECT = 4  # Terms. "Fix the merge conflicts" is about something else each time.
MAX_DIGESTS = 12  # Of a project's last months, and as many of its weeks.
_DIGEST = Budget(2_000)  # It only limits the length of a line.
_GIT_SECONDS = 10.0

Json = dict[str, Any]


class _Row(NamedTuple):
    """A captured record. It is written as a list, since field names would outweigh the text."""

    id: str
    at: int
    speaker: str | None = None
    text: str = ""
    topic: int | None = None
    details: Json | None = None


def snapshot(services: Services) -> Json:
    here, owners = services.projects.resolve(), services.projects.all()
    locations = (here if p == here.project else Location(p, p.name) for p in owners)
    # Following the teams, refreshing the tree and labelling all write, so none is done in the read.
    teams = tuple(filter(None, (services.team.follow(location).team for location in locations)))
    services.tree.try_refresh()
    scopes, caller = Scopes([None, *owners]), Caller(location=here)
    with services.tree.reading(scopes, caller, _GIT_SECONDS) as reader:
        page = _Snapshot(services, reader, teams)
        data = page.data()
    changed = services.code_changes.labels(page.memories, here, _GIT_SECONDS)
    return dict(_in_nfc(data | {"codeChanged": changed}))


class _Preloaded(SessionReader):
    """Cards and threads ask for each record several times, and the page has them all already."""

    def __init__(self, reader: TreeReader, loaded: Mapping[Header, Shown]) -> None:
        super().__init__(reader.store, reader.gate, Scopes(reader.owners).shards, reader.git)
        self._loaded = {header.number: record for header, record in loaded.items()}

    def records(self, headers: Sequence[Header]) -> Iterator[Shown]:
        for header in headers:
            yield self._loaded.get(header.number) or next(super().records([header]))


class _Snapshot:
    def __init__(self, services: Services, reader: TreeReader, teams: tuple[Shard, ...]) -> None:
        self._services = services
        self._reader = reader
        self._records = services.store.records
        self._gate = services.read_gate
        self._shards = Scopes(reader.owners).shards
        # Without the vault's key nothing could be masked, so this raises and there is no page.
        self._secrets = services.vault.values()
        self._topics: dict[str, Json] = {}  # Projects share a topic of the same name.
        self._topic_of: dict[str, int] = {}
        self._omitted = Counter[str]()
        self.memories = list(self._newest(captured=False).values())
        self.memories += self._team_memories(teams)
        self._captured = self._newest(captured=True)
        self._sessions = _Preloaded(reader, self._captured)

    def data(self) -> Json:
        scopes = {_number(owner): self._scope(owner) for owner in self._reader.owners}
        conflicts = conflicting_pairs(self._services.store, self.memories)
        return {
            "made": to_millis(self._reader.now),
            "scopes": scopes,
            "topics": list(self._topics.values()),
            "memories": self._memories([*self.memories, *self._summaries()]),
            "conflicts": [[newer.id, older.id] for newer, older in conflicts],
            "conversations": self._conversations(),
            "threads": self._threads(),
            "injections": self._injections(),
            "suffixes": sorted(end for one in languages.LANGUAGES for end in one.SUFFIXES),
            "omitted": self._omitted,
        }

    # Projects, and the user's own scope

    def _scope(self, project: Project | None) -> Json:
        reader = self._reader.of(project)
        for topic in reader.topics:
            # A keyword is cut out of a text, and so may be a piece of a secret.
            words = [
                word
                for word in dict.fromkeys([topic.name, *topic.keywords])
                if not any(word.casefold() in secret.casefold() for secret in self._secrets)
            ]
            if words:
                new = {"number": len(self._topics), "name": words[0], "keywords": words[1:]}
                number = self._topics.setdefault(words[0], new)["number"]
                self._topic_of |= {header.id: number for header in reader.members(topic)}
        return {
            "name": project and self._services.projects.describe(project),
            "digests": _digests(reader),
            "handbook": self._handbook(project),
        }

    def _handbook(self, project: Project | None) -> list[Json]:
        repository = self._services.projects.repository(project, Location())
        top = repository.top if repository else None
        location = Location(project, project.name, top) if project else Location()
        return [
            article._asdict() | {"sources": [source.id for source in article.sources]}
            for article in handbook.articles(self._services.store, self._gate, location)
        ]

    def _injections(self) -> list[Json]:
        now = self._reader.now
        receipts = InjectionLog(self._services.store).receipts(now - KEPT, now)
        return [
            {"session": self._gate.text(session or ""), "scope": _number(project)}
            | {"moment": moment, "tokens": tokens, "ids": ids, "at": to_millis(at)}
            for session, project, moment, tokens, ids, at in receipts
        ]

    # Memories

    def _memories(self, records: list[Shown]) -> list[Json]:
        mentions = self._services.store.lookups.mentions([memory.id for memory in self.memories])
        return [self._memory(record, mentions.get(record.id, ())) for record in records]

    def _team_memories(self, shards: tuple[Shard, ...]) -> list[Shown]:
        """Without those that the user has too."""
        own = {(record.project, record.text.strip()) for record in self.memories}
        found = self._gate.show(self._records.newest(Selection(shards), "active", MAX_RECORDS))
        return [record for record in found if (record.project, record.text.strip()) not in own]

    def _summaries(self) -> list[Shown]:
        """Those that agents wrote for the tree's nodes. They belong to no conversation."""
        written = [r for r in self._in_state("active", "summary") if r.summarizes]
        return [record for record in self._gate.show(written) if record.text != WITHHELD]

    def _memory(self, record: Shown, mentions: Sequence[str]) -> Json:
        expired, text = record.expired(self._reader.now), _in_nfc(record.text).lower()
        fields = {
            "at": to_millis(record.created_at),
            "edited": record.history and to_millis(record.history[-1].replaced_at),
            "agent": record.agent,
            "branch": record.branch,
            "tags": record.tags,
            "paths": record.paths,
            "mentions": [name for name in mentions if name.lower() in text],
            "summarizes": record.summarizes,
            "author": record.team and (record.speaker or "unknown"),
            "pinned": record.pinned,
            "guard": record.guard,
            "sources": record.sources,
            "outdated": record.outdated_by,
            "open": record.kind == "todo" and not (record.done or expired or record.team),
            "done": record.done,
            "expired": expired,
            "expires": record.expires and to_millis(record.expires),
            "history": [
                [old_id, to_millis(replaced_at), self._gate.text(text, self._records.get(old_id))]
                for old_id, (text, replaced_at) in self._services.memories.history(record)
            ],
        }
        always: Json = {"id": record.id, "kind": record.kind, "text": record.text}
        always |= {"scope": _number(record.project), "topic": self._topic_of.get(record.id)}
        return always | _given(fields)

    # Conversations

    def _conversations(self) -> list[Json]:
        removed, conversations = self._removed_turns(), []
        for rank, session in enumerate(self._sessions.grouped(self._captured)):
            last = session.headers[-1]
            own = [self._row(header) for header in session.headers]
            own += removed.get((last.scope, last.session), ())
            end = self._captured[last]
            labels = {"session": end.session, "agent": end.agent, "branch": end.branch}
            card = self._card(session) if rank < MAX_CARDS else {}
            rows = sorted(own, key=lambda row: row.at)
            conversations.append(_given(labels) | {"scope": last.scope, "card": card, "rows": rows})
        self._omitted["cards"] = max(len(conversations) - MAX_CARDS, 0)
        return conversations

    def _row(self, header: Header) -> _Row:
        record, at = self._captured[header], header.created
        if record.text == WITHHELD:
            self._omitted["withheld"] += 1
            return _Row(record.id, at, details={"hidden": "withheld"})
        details = {
            "kind": record.kind != "turn" and record.kind,
            "role": record.role,
            "opens": header.number == header.exchange,
            "tags": record.tags,
            "paths": record.paths,
            "passed": record.kind == "failure" and Failure.parse(record.text).passed,
            "outdated": record.outdated_by,
        }
        topic = self._topic_of.get(record.id)
        return _Row(record.id, at, record.speaker or "", record.text, topic, _given(details))

    def _removed_turns(self) -> dict[tuple[int, str], list[_Row]]:
        """Placeholders, by scope and session. A purge leaves withheld turns superseded."""
        found = defaultdict(list)
        reasons: dict[State, str] = {"trashed": "trashed", "superseded": "withheld"}
        for state, reason in reasons.items():
            for turn in self._in_state(state, "turn"):
                if not turn.session or turn.speaker == "host":
                    continue
                details = {"hidden": REWOUND if REWOUND in turn.tags else reason}
                row = _Row(turn.id, to_millis(turn.created_at), details=details)
                found[_number(turn.project), turn.session].append(row)
        return found

    def _card(self, session: Session) -> Json:
        card = cards.card(self._sessions, session)
        waits = session.by_user and bool(SessionChanges(self._sessions, session).awaiting_commit)
        sentences = {
            "title": card.title,
            "goal": card.goal if card.purpose else None,
            "lastRequest": card.last_request,
            "ending": card.ending,
        }
        lists = {
            "files": card.files,
            "commits": card.commits,
            "uncommitted": card.uncommitted,
            "failing": card.failing,
            "todos": card.todos,
        }
        return _given(
            {name: said and said.text for name, said in sentences.items()}
            | {name: [text for text, _ in items] for name, items in lists.items()}
            | {"midway": card.midway, "automated": card.automated, "merged": card.merged}
            | {"unfinished": card.unfinished + ["not committed"] * waits}
        )

    def _threads(self) -> list[Json]:
        """A memory counts as a thread of its own, since later words may change it too."""
        reader, found = self._sessions, []
        weights = TermWeights(reader.store, self._shards)
        finder = LaterFinder(reader, weights, self._services.indexes)
        for memory in self.memories[:_MEMORIES_FOLLOWED]:
            if later := likeliest(finder.after(memory)):
                found.append(_thread([memory], later))
        seen = set[str]()
        requests = (r for h, r in self._captured.items() if is_request(h) and r.id not in seen)
        seeds = (r for r in requests if len(subject_of([r.text])) >= _MIN_SUBJECT)
        for seed in islice(seeds, MAX_THREADS):
            thread = thread_of(reader, weights, seed)
            seen |= thread.ids
            found.append(_thread(thread.said, likeliest(finder.after(seed, thread=thread))))
        self._omitted["threads"] = next((to_millis(seed.created_at) for seed in seeds), 0)
        return found

    def _newest(self, *, captured: bool) -> dict[Header, Shown]:
        """As many whole records as fit. The rest are counted."""
        timeline = self._reader.timeline
        headers, size, taken = timeline.newest(MAX_RECORDS, captured=captured), 0, {}
        for header, record in zip(headers, self._reader.records(headers), strict=True):
            size += len(record.text)
            if size > MAX_CHARACTERS:
                break
            taken[header] = record
        stored = timeline.count_captured(ALWAYS) if captured else timeline.count_memories(ALWAYS)
        self._omitted["captured" if captured else "memories"] = stored - len(taken)
        return taken

    def _in_state(self, state: State, kind: str) -> list[Record]:
        selection = Selection(Scopes(self._reader.owners).conversations, kind=kind)
        return self._records.newest(selection, state, MAX_RECORDS)


def _digests(reader: TreeReader) -> dict[str, dict[str, list[str]]]:
    """By period, each section's lines. The page lists the sessions itself."""
    months, weeks = reader.periods("month"), reader.periods("week")
    periods = [*islice(months, MAX_DIGESTS), *islice(weeks, MAX_DIGESTS)]
    return {
        period.name: {
            title: [str(line) for line in sorted(lines, key=lambda x: x.order)]
            for title, lines, *_ in digest.of(reader, period.millis, _DIGEST, asked=False).sections
        }
        for period in sorted(periods, key=lambda one: one.millis)  # So git's log is read once.
    }


def _thread(said: Iterable[Shown], later: Later | None) -> Json:
    change = later and [later.record.id, to_millis(later.record.created_at), later.text]
    return {"said": [record.id for record in said], "later": change}


def _number(project: Project | None) -> int:
    return project.number if project else 0


def _in_nfc(value: Any) -> Any:
    """With all text in NFC, as a keyboard types it, so that the page's search finds it."""
    if isinstance(value, str):
        return unicodedata.normalize("NFC", value)
    if isinstance(value, dict):
        return {name: _in_nfc(item) for name, item in value.items()}
    return list(map(_in_nfc, value)) if isinstance(value, list | tuple) else value


def _given(fields: Json) -> Json:
    return {name: value for name, value in fields.items() if value}
