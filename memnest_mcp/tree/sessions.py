"""Finding sessions. Turns without a session id form one until they pause for half an hour."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..store.timeline import Head, Scopes, Timeline
from ..store.tree import Episodes

GAP = 30 * 60_000

# The latest sessions are those of so many turns, and then those that the tree knows.
_RECENT_TURNS = 1000
_RECENT_SESSIONS = 30


class Session(NamedTuple):
    name: str  # Its id; without one, the id of any of its turns.
    turns: Sequence[Head]  # Oldest first.

    @property
    def node(self) -> str:
        return f"session:{self.name}"


def runs(turns: Sequence[Head]) -> Iterator[Sequence[Head]]:
    """The stretches between pauses."""
    start = 0
    for at in range(1, len(turns) + 1):
        if at == len(turns) or turns[at].created - turns[at - 1].created >= GAP:
            yield turns[start:at]
            start = at


def grouped(turns: Iterable[Head]) -> list[Session]:
    """The sessions of these turns, which come oldest first, in the order in which they began."""
    named: dict[str, list[Head]] = {}
    unnamed: dict[int, list[Head]] = {}
    for turn in turns:
        if turn.session is None:
            unnamed.setdefault(turn.scope, []).append(turn)
        else:
            named.setdefault(turn.session, []).append(turn)
    found = [Session(*item) for item in named.items()]
    found += (Session(run[0].id, run) for rest in unnamed.values() for run in runs(rest))
    return sorted(found, key=lambda session: session.turns[0].order)


def latest(timeline: Timeline, episodes: Episodes, scopes: Scopes) -> Iterator[Session]:
    """Some recent sessions, whole, the last one active first."""
    turns = timeline.newest(scopes, _RECENT_TURNS, captured=True)
    fresh = sorted(grouped(reversed(turns)), key=lambda s: s.turns[-1].order, reverse=True)

    def names() -> Iterator[str]:
        yield from (session.name for session in fresh)
        if len(turns) == _RECENT_TURNS:
            yield from episodes.latest_sessions(scopes, _RECENT_SESSIONS)

    seen = set()
    for name in names():
        if name not in seen and (found := find(timeline, scopes, name)) and found.name not in seen:
            seen.add(found.name)
            yield found


def find(timeline: Timeline, scopes: Scopes, name: str) -> Session | None:
    """The whole session that has this id, or that holds the turn with this id."""
    if turns := timeline.session(scopes, name):
        return Session(name, turns)
    turn = timeline.head(name)
    if not (turn and turn.captured and turn.scope in scopes):
        return None
    if turn.session is not None:
        return find(timeline, scopes, turn.session)
    _, turns = timeline.unnamed(turn.scope, (turn.created, turn.created), GAP)
    return Session(turns[0].id, turns)
