"""Finding sessions. Turns without a session id form one until they pause for half an hour."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ..store.timeline import Head, Scopes, Span, Timeline

GAP = 30 * 60_000


class Session(NamedTuple):
    name: str  # Its id; without one, the id of any of its turns.
    heads: Sequence[Head]  # Of all its records, oldest first.

    @property
    def node(self) -> str:
        return f"session:{self.name}"

    def within(self, span: Span) -> "Session":
        return self._replace(heads=[h for h in self.heads if span[0] <= h.created <= span[1]])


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
    return sorted(found, key=lambda session: session.heads[0].order)


def ends(timeline: Timeline, scopes: Scopes, span: Span) -> Iterator[Head]:
    """The last record in `span` of each session, newest first."""
    unnamed: dict[int, int] = {}  # For each scope, the time of the last such record seen.
    for head in timeline.session_ends(scopes, span):
        if head.session is None:
            following, unnamed[head.scope] = unnamed.get(head.scope), head.created
            if following is not None and following - head.created < GAP:
                continue
        yield head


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
