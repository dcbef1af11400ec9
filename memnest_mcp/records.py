"""What is stored: records, the projects they belong to, and their searchable passages."""

import hashlib
import json
import os
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, NamedTuple, NewType

MEMORY_KINDS = ("fact", "decision", "preference", "correction", "fix", "config", "todo")
CAPTURED_KINDS = ("turn", "summary", "work", "failure", "commit")
KINDS = MEMORY_KINDS + CAPTURED_KINDS
REVISED_KINDS = ("work", "failure")  # Capture rewrites these as their session grows.

SCOPES = ("both", "project", "user", "all")
WRITE_SCOPES = ("project", "user")
ORDERS = ("relevance", "newest", "oldest")
SOURCES = ("all", "memories", "conversations")

MAX_TEXT_BYTES = 1 << 20
MAX_TAGS = 20
MAX_TAG_LENGTH = 64
MAX_LABEL_LENGTH = 200  # An id, or the name of a project, session, agent or branch.
MIN_PREFIX = 8  # Characters of the shortest abbreviation of a record's or a session's id.
MAX_REFERENCES = 200  # A record's paths, and its commits.
MAX_PATH_LENGTH = 1000
MAX_RESULTS = 100
MAX_BATCH = 20  # Memories saved, or records opened, in one call.
TRASH_DAYS = 30

# The tags that capture gives. On turns: an approved plan, the user's answer to a question, and a
# subagent's report. On work: a session's to-do list and its title. On any record: a program ran it.
PLAN, ANSWER, REPORT, TODOS, TITLE = "plan", "answer", "report", "todos", "title"
AUTOMATED = "automated"
INTERJECTION = "interjection"  # The user typed it while the agent was working on a request.
ASIDE = "aside"  # The agent only acknowledges a notification, so this is not the outcome.
REWOUND = "rewound"  # The user took it back in the host. Such a record is superseded.
ON_REQUEST = "on-request"  # On a memory: a search finds it, but it is never injected.
REJECTED = "rejected"  # On a lesson or pitfall that the user has dropped. It is superseded.
TOOL = "tool"  # On a failure: of a read, search, skill or MCP call, and not of a command.
OFF_RECORD = "off-record"  # On the marker of a forgotten session; see memories/off_record.py.
MID_EXCHANGE = (ANSWER, INTERJECTION)  # The user's turns with these tags open no exchange.
UNVERIFIED = "unverified"  # The speaker of text that the user may or may not have typed.
WITHHELD = "[withheld]"  # Stands in a captured text for a fact that the user has forgotten.
SESSION_GAP = 30 * 60_000  # Milliseconds. Such a pause ends a session that has no id.

# Only active records are searched. A purged one is a tombstone: an id without text.
State = Literal["active", "superseded", "trashed", "purged"]
STATES: tuple[State, ...] = ("active", "superseded", "trashed", "purged")
_EMPTIED = "emptied"  # In a tombstone's `changed`.

# A record's plain fields. Storage, masking, purge, export, import and replies all go by these.
LINKS = ("supersedes", "merged_into", "summarizes")  # Each names a record or a node, or is None.
LABELS = ("agent", "branch", "session", "speaker", "guard")  # Each is a short text, or None.
FLAGS = ("pinned", "done", "reviewed")
LISTS = ("tags", "paths", "commits", "imported_from", "sources")  # Each is a tuple of short texts.


@dataclass(frozen=True, slots=True)
class Project:
    number: int  # Local to one store; other machines know the project by its aliases.
    name: str


class Alias(NamedTuple):
    """One way to recognize a project."""

    # id: random, given at creation; origin: the remote's normalized URL; root: the first commit;
    # git: the git common directory; path: a folder that it was seen at;
    # elsewhere: a folder on another machine, which matches none here;
    # team: the git common directory of a clone where team memory is on;
    # workspace: a folder above it, outside git, whose sessions work on it;
    # content: for a folder outside git, a fingerprint that survives a rename.
    kind: Literal[
        "id", "origin", "root", "git", "path", "elsewhere", "team", "workspace", "content"
    ]
    value: str


class Revision(NamedTuple):
    """An earlier text of a record."""

    text: str
    replaced_at: datetime


class Conflict(NamedTuple):
    """Another memory, which disagrees with this one."""

    id: str
    says: str  # The value that it gives instead.
    is_newer: bool


class Saves(NamedTuple):
    """An id for each time that a record was saved again, rewritten or restored."""

    current: tuple[str, ...] = ()  # Several if machines saved the same text independently.
    earlier: tuple[str, ...] = ()

    @classmethod
    def of(cls, current: Iterable[str], earlier: Iterable[str] = ()) -> "Saves":
        latest = set(current)
        return cls(tuple(sorted(latest)), tuple(sorted(set(earlier) - latest)))

    @property
    def seen(self) -> set[str]:
        return {*self.current, *self.earlier}


@dataclass(frozen=True, slots=True, kw_only=True)
class Record:
    """A deliberate memory, or something captured. Times are UTC, to the millisecond."""

    id: str
    text: str
    created_at: datetime
    updated_at: datetime
    kind: str = "fact"
    project: Project | None = None  # None is the user scope.
    state: State = "active"
    tags: tuple[str, ...] = ()
    pinned: bool = False
    done: bool = False  # Of a todo, or of a session's to-do list: it is no longer open.
    expires: datetime | None = None
    supersedes: str | None = None
    merged_into: str | None = None  # What replaced it, if that memory was stored already.
    summarizes: str | None = None  # The tree node that an agent wrote this summary for.
    agent: str | None = None
    branch: str | None = None
    session: str | None = None
    speaker: str | None = None  # "user", "assistant", or a name in an imported conversation.
    guard: str | None = None  # A command that is stopped, with this memory as the reason.
    history: tuple[Revision, ...] = ()  # Oldest first.
    paths: tuple[str, ...] = ()  # Relative to the repository, with "/".
    commits: tuple[str, ...] = ()  # Hashes, maybe abbreviated.
    # The files that state this memory, which is therefore not the user's own words. A file of its
    # project is relative to the top, and any other is "MACHINE:PATH"; see transfer/tracking.py.
    imported_from: tuple[str, ...] = ()
    # The ids of the records that a lesson rests on. A memory that was saved outright, and that a
    # review has since found repeats of, is among its own sources.
    sources: tuple[str, ...] = ()
    reviewed: bool = False  # Of a user's turn: an agent has read it for lessons. Never unset.
    # These two are for merging; see memories/edits.py.
    changed: tuple[tuple[str, datetime], ...] = ()  # When each field was last edited.
    saves: Saves = Saves()  # noqa: RUF009  # A tuple is immutable.
    extra: tuple[tuple[str, str], ...] = ()  # A later release's fields: each name, and its JSON.
    # Of a team memory: the worktree whose file it is read from. Its author is in `speaker`.
    worktree: int | None = None

    # The rest is derived, and is never exported.
    # Of an agent's turn: "outcome" if it ends its exchange, "narration" if it only reports a step.
    role: str | None = field(default=None, compare=False)
    # The read gate sets these two. The first is the memory that has since corrected the record.
    outdated_by: str | None = field(default=None, compare=False)
    conflicts: tuple[Conflict, ...] = field(default=(), compare=False)

    @property
    def captured(self) -> bool:
        return self.kind in CAPTURED_KINDS

    @property
    def team(self) -> bool:
        return self.worktree is not None

    @property
    def is_derived(self) -> bool:
        """Whether a repository is its source, so that it is never exported or synced."""
        return self.team or self.kind == "commit"

    @property
    def scope(self) -> str:
        return "project" if self.project else "user"

    @property
    def shard(self) -> "Shard":
        if self.worktree is not None:
            return Shard(-2 * self.worktree)
        return Shard.of(self.project, captured=self.captured)

    @property
    def is_rule(self) -> bool:
        return self.kind in ("preference", "correction") and not self.team

    @property
    def is_lesson(self) -> bool:
        """Whether it rests on other records alone."""
        return bool(self.sources) and self.id not in self.sources

    @property
    def texts(self) -> set[str]:
        """Every text that it has had."""
        return {self.text, *(old.text for old in self.history)}

    @property
    def emptied_since(self) -> datetime | None:
        """Of a tombstone that the trash made by itself: when the record was trashed."""
        return dict(self.changed).get(_EMPTIED)

    @property
    def is_final(self) -> bool:
        """Whether someone purged it. The trash's own tombstone can yield to a restore elsewhere."""
        return self.state == "purged" and not self.emptied_since

    def expired(self, now: datetime) -> bool:
        return self.expires is not None and self.expires < now

    def is_current(self, now: datetime) -> bool:
        """Whether it may be given as fact. Ask this of what the read gate has shown."""
        taken_back = self.outdated_by or self.text == WITHHELD
        return self.state == "active" and not (self.expired(now) or taken_back)

    def masked(self, mask: Callable[[str], str]) -> "Record":
        """With `mask` applied to every text that it has."""
        extra = _masked_data({name: json.loads(value) for name, value in self.extra}, mask)
        fields: dict[str, Any] = {
            "text": mask(self.text),
            "history": tuple(Revision(mask(text), at) for text, at in self.history),
            "extra": extra_fields(extra),
            **{name: (label := getattr(self, name)) and mask(label) for name in LABELS},
            **{name: tuple(dict.fromkeys(map(mask, getattr(self, name)))) for name in LISTS},
        }
        return self.updated(**fields)

    def updated(self, **fields: Any) -> "Record":
        """Like `replace`, which is slow, but makes no copy if nothing differs."""
        same = all(getattr(self, name) == value for name, value in fields.items())
        return self if same else replace(self, **fields)

    def tombstone(self, at: datetime, emptied_since: datetime | None = None) -> "Record":
        """All that stays of a purged record: enough to keep it from coming back.

        Nobody asked for one that the trash made, so it yields to any save that it does not list.
        """
        kept = Record(id=self.id, text="", created_at=self.created_at, updated_at=at)
        if emptied_since:
            kept = replace(kept, changed=((_EMPTIED, emptied_since),), saves=self.saves)
        return replace(kept, kind=self.kind, state="purged", supersedes=self.supersedes)


# A record that has passed the read gate, and so may be given to an agent or to the user.
Shown = NewType("Shown", Record)


class Shard(int):
    """The memories, or the conversations, of one scope: the unit that every index is split by.

    A negative one has the team's memories of one worktree.
    """

    __slots__ = ()

    @classmethod
    def of(cls, project: Project | None, *, captured: bool) -> "Shard":
        return cls((project.number if project else 0) * 2 + captured)

    @classmethod
    def of_worktree(cls, top: str) -> "Shard":
        return cls(-2 * (int(derived_id(top)[:12], 16) + 1))

    @property
    def captured(self) -> bool:
        return bool(self % 2)

    @property
    def scope(self) -> int:
        """Its project's number, or 0 for the user."""
        return self // 2

    @property
    def worktree(self) -> int | None:
        return -self // 2 if self < 0 else None


class Scopes(NamedTuple):
    """The owners whose records a read may see."""

    owners: Sequence[Project | None]  # None is the user.
    user_conversations: bool = True  # If False, only the memories of the user scope are seen.

    @classmethod
    def of(cls, *projects: Project | None) -> "Scopes":
        """These projects and the user scope, whose conversations stay out of any project."""
        owners = [*filter(None, projects), None]
        return cls(owners, user_conversations=not any(owners))

    @property
    def memories(self) -> tuple[Shard, ...]:
        return tuple(Shard.of(owner, captured=False) for owner in self.owners)

    @property
    def conversations(self) -> tuple[Shard, ...]:
        owners = (owner for owner in self.owners if owner or self.user_conversations)
        return tuple(Shard.of(owner, captured=True) for owner in owners)

    @property
    def shards(self) -> tuple[Shard, ...]:
        return self.memories + self.conversations


class Passage(NamedTuple):
    """A stretch of a record's text, with the terms that the analyzer found in it."""

    start: int
    end: int
    terms: str  # Joined by spaces.


@dataclass(frozen=True, slots=True)
class Entry:
    """What the store takes: a record that the gate has checked, redacted and analyzed.

    A stored record that only leaves search, or loses its text, is wrapped without the gate.
    """

    record: Record
    passages: tuple[Passage, ...] = ()
    redacted: int = 0


def opens_exchange(speaker: str | None, tags: Collection[str | None]) -> bool:
    """Whether a turn is a request: it, and all that follows until the next, make an exchange."""
    by_agent = speaker in ("assistant", "subagent")
    return not by_agent and not any(tag in tags for tag in MID_EXCHANGE)


def extra_fields(data: Mapping[str, object]) -> tuple[tuple[str, str], ...]:
    """JSON data as `Record.extra` stores it."""
    return tuple(sorted((n, json.dumps(value, ensure_ascii=False)) for n, value in data.items()))


def new_id() -> str:
    return os.urandom(8).hex()


def derived_id(*identity: str) -> str:
    """The id of something that has an identity elsewhere, the same on every machine."""
    joined = "\0".join(identity).encode(errors="surrogatepass")
    return hashlib.blake2b(joined, digest_size=10).hexdigest()


def off_record_id(session: str) -> str:
    return derived_id(OFF_RECORD, session)


def well_formed(text: str) -> str:
    """`text` with each lone surrogate, which UTF-8 cannot encode, replaced by U+FFFD."""
    if text.isascii():
        return text
    return text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")


def _masked_data(value: Any, mask: Callable[[str], str], label: str = "") -> Any:
    """JSON data with its secrets masked. A value is read after its name, as in `password: …`."""
    if isinstance(value, dict):
        return {mask(name): _masked_data(item, mask, f"{name}: ") for name, item in value.items()}
    if isinstance(value, list):
        return [_masked_data(item, mask, label) for item in value]
    if value is None or isinstance(value, bool):
        return value
    masked = mask(labelled := f"{label}{value}")
    if masked == labelled:
        return value
    return masked.removeprefix(label) if masked.startswith(label) else mask(str(value))
