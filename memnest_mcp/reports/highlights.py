"""A first look at a history that has just come in: its size, and something in it to ask about."""

from typing import NamedTuple

from ..records import Scopes, Shown
from ..services import Services
from ..sessions import decisions
from ..sessions.reader import SessionReader
from ..store.selection import Selection
from ..store.timeline import ALWAYS
from ..work import Failure, Work

_LOOKED_AT = 200  # The newest records of each kind.
_QUESTION_LENGTH = 120


class Highlights(NamedTuple):
    sessions: int
    failures: int
    decisions: int  # As the tree's node lists them.
    remedy: Failure | None  # The latest failure that passed after a change.
    question: str | None  # One that the store answers.


def highlights(services: Services) -> Highlights:
    records = services.store.records
    shards = Scopes((None, *services.projects.all())).shards

    def newest(kind: str) -> list[Shown]:
        found = records.newest(Selection(shards, kind), "active", _LOOKED_AT)
        return services.read_gate.current(found)

    reader = SessionReader(services.store, services.read_gate, shards)
    failures = (Failure.parse(record.text) for record in newest("failure"))
    return Highlights(
        sessions=reader.timeline.count_sessions(ALWAYS),
        failures=records.count(Selection(shards, "failure")),
        decisions=len(decisions.among(reader, reader.timeline.deciding())),
        remedy=next((one for one in failures if one.passed and one.between and one.errors), None),
        question=_question(newest("work"), newest("turn")),
    )


def _question(work: list[Shown], turns: list[Shown]) -> str | None:
    for record in work:
        if changes := Work.parse(record.text).changes:
            return f"What should I know before I change {changes[0].path}?"
    requests = (" ".join(turn.text.split()) for turn in turns if turn.speaker == "user")
    return max((r for r in requests if len(r) <= _QUESTION_LENGTH), key=len, default=None)
