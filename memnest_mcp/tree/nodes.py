"""What a node's name means, and which records lie under it."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from ..errors import InputError
from ..projects.projects import Location
from ..sessions import titles
from ..sessions.session import Session
from ..store.timeline import ALWAYS, Header, Span
from ..text import dates, words
from ..text.calendar import Period
from .reader import Topic, TreeReader
from .topics.parts import name_key

Index = Literal["root", "months", "topics", "sessions", "open", "decisions"]
LISTS: tuple[Index, ...] = ("months", "topics", "sessions", "open", "decisions")
Node = Index | Period | Session | Topic

_FORMS = (
    "root, sessions, open, decisions, months, topics, 2026-03, 2026-W11, 2026-03-15, "
    "2026-03-09..2026-03-15, last week, since Monday, session:ID, session:last, topic:NAME, "
    "path:PATH, path:SYMBOL, path:COMMIT, path:#PR"
)
_LONGEST_NAME = 300
_SESSIONS_CONSIDERED = 60
_LAST_DAYS = 2 * 86_400_000  # Milliseconds.


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """Who is asking, as far as it is known. It decides which session is the last."""

    session: str | None = None
    branch: str | None = None
    earlier_branches: Collection[str] = ()  # That its worktree was on, and no other is on now.
    subfolder: str = ""  # Of its repository.
    agent: str | None = None
    since: int | None = None  # When its server started, in milliseconds.
    loaded: Collection[Path] = ()  # The instruction files that its host has given it.
    location: Location = Location()  # noqa: RUF009  # It is frozen.

    def at(self, here: Location) -> "Caller":
        placed = replace(self, branch=here.branch, subfolder=here.subfolder, location=here)
        return replace(placed, earlier_branches=here.earlier_branches())


def resolve(reader: TreeReader, name: str, caller: Caller) -> Node:
    name = name[:_LONGEST_NAME].strip()
    prefix, colon, rest = (part.strip() for part in name.partition(":"))
    match prefix.lower(), bool(colon):
        case "root" | "", False:
            return "root"
        case index, False if index in LISTS:
            return index
        case "session", True:
            if found := reader.session(session_id(reader, rest, caller)):
                return found
            advice = "root and each day list the sessions"
            raise InputError(f"there is no session {rest[:80]!r} in this scope; {advice}")
        case "topic", True:
            return _topic(reader, rest)
    if period := Period.parse(name) or dates.period(name):
        return period
    if session := reader.store.records.session_named(name):  # As a search reply gives it.
        return resolve(reader, f"session:{session}", caller)
    raise InputError(f"there is no node {name[:80]!r}; a node is one of: {_FORMS}")


def session_id(reader: TreeReader, name: str, caller: Caller) -> str:
    """For `last`, `current`, or the id of a stored session, which may be in the trash."""
    if name.lower() in ("last", "latest"):
        if last := next(latest(reader, caller), None):
            return last.name
        raise InputError("no earlier session is stored here; `memnest-mcp capture` reads them in")
    if name == "current":
        return caller.session or _current_session(reader, caller)
    if session := reader.store.records.session_named(name):
        return session
    raise InputError(f"there is no session {name[:80]!r}; root and each day list the sessions")


def latest(reader: TreeReader, caller: Caller) -> Iterator[Session]:
    """The user's other sessions, newest first: on the caller's branch, in its worktree, elsewhere.

    Work comes back to a branch such as main, so there the whole worktree counts alike, and the last
    days come first. In a subfolder, sessions that changed something in it come before their equals.
    """
    worktree = (caller.branch, *caller.earlier_branches, None)
    for_a_task, ends = titles.of_branch(caller.branch), _others(reader, reader.past, caller)

    def rank(end: Header) -> tuple[bool, ...]:
        # Most hosts give a server no session id. Its own is the one active since it started.
        spoke_since = caller.since is not None and end.created >= caller.since
        own = caller.session is None and end.agent == caller.agent is not None and spoke_since
        elsewhere = caller.branch is not None and end.branch not in worktree
        folder = caller.subfolder
        outside = bool(folder) and not reader.timeline.changed_under(end.session, folder)
        old = not (for_a_task or folder) and ends[0].created - end.created > _LAST_DAYS
        return own, old, elsewhere, bool(for_a_task) and end.branch != caller.branch, outside

    return (one for one in reader.sessions_of(sorted(ends, key=rank)) if one.by_user)


def name_of(node: Node) -> str:
    return node if isinstance(node, str) else node.name if isinstance(node, Period) else node.node


def sources(reader: TreeReader, node: Node) -> list[int]:
    """The numbers of the records under a node."""
    if isinstance(node, Session):
        return [turn.number for turn in node.headers]
    if isinstance(node, Topic):
        return [header.number for header in reader.members(node)]
    span = node.millis if isinstance(node, Period) else ALWAYS
    return [header.number for header in reader.timeline.between(span)]


def summary_key(node: Node) -> str:
    """What a node's summaries are kept under. A topic keeps them when its name changes."""
    return node.key if isinstance(node, Topic) else name_of(node)


def _topic(reader: TreeReader, name: str) -> Topic:
    """By its name; failing that by a keyword, which is what a former name becomes."""
    if name.lower() == "other":
        return reader.other
    wanted = words.keys(name)
    topics = reader.topics
    found = (
        [topic for topic in topics if topic.name.lower() == name.lower()]
        or [t for t in topics if name_key(name) in map(name_key, (t.name, t.stem or t.name))]
        or [topic for topic in topics if wanted and wanted <= words.keys(topic.name)]
        or [t for t in topics if wanted and wanted <= words.keys(", ".join(t.keywords))]
    )
    if not found:
        names = ", ".join([*(topic.name for topic in topics[:40]), "other"])
        raise InputError(f"no topic is named {name[:80]!r}; use memory_search, or one of: {names}")
    return found[0]


def _current_session(reader: TreeReader, caller: Caller) -> str:
    """For a host that gives no id: this agent's only session since the server started."""
    ends = _others(reader, (caller.since, reader.past[1]), caller) if caller.since else []
    own = [end.session for end in ends if end.agent == caller.agent]
    if len(own) != 1:
        raise InputError("cannot tell which session is yours; find its id in the tree's `sessions`")
    return own[0]


def _others(reader: TreeReader, span: Span, caller: Caller) -> list[Header]:
    """How the user's latest sessions in `span` end, newest first, without the caller's own."""
    ends = reader.timeline.session_ends(span, _SESSIONS_CONSIDERED + 1, automated=False)
    return [end for end in ends if end.session != caller.session]
