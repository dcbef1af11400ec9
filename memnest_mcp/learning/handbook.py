"""The handbook: the user's rules and lessons, the most often said first, and the pitfalls."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from ..errors import InputError
from ..memories.activation import applies
from ..memories.overlaps import restatements
from ..memories.read_gate import ReadGate
from ..projects.projects import Location
from ..records import MIN_PREFIX, Entry, Scopes, Shown
from ..store.learning import Sources
from ..store.store import Store
from ..store.timeline import Timeline
from ..text import frame, tokens
from . import pitfalls

if TYPE_CHECKING:
    from ..memories.lifecycle import Memories

TITLE = "Handbook: what the user expects, the most often said first"
_READ = 500


class Rule(NamedTuple):
    record: Shown
    sessions: int  # In how many the user has said it.

    @property
    def weight(self) -> int:
        """A correction shows that the rule was needed once before, so it counts twice."""
        return self.sessions + (self.record.kind == "correction")

    @property
    def yield_per_token(self) -> float:
        """Where not all fit, the repeats that a rule saves are set against its length."""
        return self.weight / tokens.count(self.record.text[:2000]) if self.weight > 1 else 0


class Article(NamedTuple):
    """A rule, lesson or pitfall, as the user is shown it."""

    id: str
    kind: str
    text: str
    sessions: int
    sources: Sequence[Shown]  # The latest first.


def standing(store: Store, gate: ReadGate, scopes: Scopes, subfolder: str = "") -> list[Rule]:
    """What is pinned, then the preferences and corrections, whoever wrote them. Each once."""
    records = store.records.in_order(Timeline(store, scopes.memories).standing(_READ))
    current = (record for record in gate.current(records) if applies(record, subfolder))
    found = (Rule(same[0], Sources(store).sessions(same)) for same in restatements(current))
    return sorted(found, key=_rank, reverse=True)


def rules(store: Store, gate: ReadGate, scopes: Scopes) -> list[Rule]:
    return [rule for rule in standing(store, gate, scopes) if is_own(rule.record)]


def label(record: Shown) -> str:
    """A lesson has only a short id, which leaves room for more lessons."""
    brief = record.sources and not record.conflicts
    return f"[{record.id[:MIN_PREFIX]}]" if brief else frame.label(record)


def is_own(record: Shown) -> bool:
    """Anyone may have written a file, so its rules are the user's only once they are pinned."""
    return record.pinned or not record.imported_from


def articles(store: Store, gate: ReadGate, here: Location) -> list[Article]:
    found = []
    for record, sessions in rules(store, gate, here.scopes):
        said = [r for r in store.records.by_id(record.sources).values() if r.captured]
        sources = gate.current(sorted(said, key=lambda turn: turn.created_at, reverse=True))
        kind = "lesson" if record.is_lesson else "rule"
        found.append(Article(record.id, kind, record.text, sessions, sources))
    for one in pitfalls.find(store, gate, here.project, here.folder):
        found.append(Article(one.id, "pitfall", one.text, one.sessions, gate.show(one.failures)))
    return found


def drop(store: Store, gate: ReadGate, memories: "Memories", here: Location, typed: str) -> str:
    """Take a rule or pitfall out for good, and return its text. What it came from stays."""
    from ..memories.lifecycle import new_record  # A briefing has no time to load the write gate.

    record = memories.own(typed)
    if record.id in (rule.record.id for rule in rules(store, gate, here.scopes)):
        memories.reject(record) if record.is_lesson else memories.forget(record.id)
        return gate.one(record).text
    for pitfall in pitfalls.find(store, gate, here.project, here.folder):
        if record.id in (failure.id for failure in pitfall.failures):
            tombstone = replace(new_record(""), id=pitfall.key, state="purged")
            store.records.put(Entry(tombstone))
            return pitfall.text
    raise InputError(f"{record.id} is not in this project's handbook; `handbook` lists the ids")


def _rank(rule: Rule) -> tuple[object, ...]:
    record = rule.record
    return record.pinned, rule.weight, not record.is_lesson, record.created_at
