"""What the weights are fitted on: questions with their candidates, in stores of many sizes."""

import random
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from memnest_mcp.nest import Nest
from memnest_mcp.search import query
from memnest_mcp.search.matches import Matches
from memnest_mcp.search.retrieval import Retriever
from memnest_mcp.services import Services
from memnest_mcp.store.selection import Selection
from memnest_mcp.system import times

from . import datasets
from .datasets import DataSet, Question
from .harness import stored, without_engines

_SMALL_STORES = (3, 12)  # Memories.
_FEW_SESSIONS = 4


@dataclass(frozen=True)
class Case:
    """One question against one store."""

    set: str  # The name of a set. For a variant of it, "+" and the variant's name follow.
    question: Question
    matches: Matches
    relevant: NDArray[np.bool_]  # For each row of `matches`.
    rival: float  # The strength of the best memory in another project.

    @property
    def family(self) -> str:
        return re.split("[-+]", self.set)[0]

    @property
    def variant(self) -> str:
        return self.set.partition("+")[2]

    @property
    def group(self) -> tuple[str, str]:
        """What is left out together: a coding set, a conversation, or a session's questions."""
        if self.family == "sessions":
            return self.family, (*self.question.relevant, self.question.text)[0]
        whole = self.set.partition("+")[0]
        return self.family, whole if self.family == "coding" else self.question.project


def collect(
    chats: DataSet, sessions: DataSet, requests: Sequence[Question], keep: Path | None
) -> Iterator[Case]:
    """`requests` are on other subjects than any store's."""
    codings = datasets.coding_sets()
    technical = [q for data in codings for q in data.questions if q.type != "none-offtopic"]
    plans = [_with_strangers(chats, technical[::4])]
    for at, coding in enumerate(codings):
        data = _with_strangers(coding, [*requests[at::45], *chats.questions[at::76]])
        small = [_small_stores(data, size) for size in _SMALL_STORES]
        plans += [data, *small, _as_turns(data), _as_turns(small[0])]
    with stored(sessions, keep=keep) as nest:
        yield from _cases(nest, sessions)
        plans.append(_few_sessions(nest, sessions))
    for data in plans:
        with stored(data, keep=keep) as nest:
            yield from _cases(nest, data)


def _cases(nest: Nest, data: DataSet) -> Iterator[Case]:
    """Each question with every engine, and by keyword only."""
    with without_engines(nest) as cold:
        for reader in (nest, cold):
            for question in data.questions:
                yield from _ask(reader.services, data.name, question)


def _ask(services: Services, name: str, question: Question) -> Iterator[Case]:
    retriever, asked = Retriever(services.store, services.indexes), query.whole(question.text)
    here = Selection(services.projects.shards(services.projects.resolve(question.project)))
    others = services.searcher.elsewhere(here, conversations=False)
    rivals = () if "+" in name else retriever.pools(asked, others)  # A variant has one project.
    rival = max((Matches(pool).best_strength for pool in rivals), default=0)
    for matches in map(Matches, retriever.pools(asked, here)):
        records = services.store.records.by_number(c.record for c in matches.candidates)
        relevant = [
            (record := records[c.record]).id in question.relevant
            or (bool(question.quotes) and question.quoted_in(record.text[c.start : c.end]))
            for c in matches.candidates
        ]
        yield Case(name, question, matches, np.array(relevant), rival)


def _small_stores(data: DataSet, size: int) -> DataSet:
    """The same memories, split into projects of `size`. A question goes where its answer is."""
    chance = random.Random(size)
    homes, pieces = {}, defaultdict(list)
    for record in chance.sample(data.records, len(data.records)):
        piece = pieces[record.get("project")]
        homes[record["id"]] = f"{record.get('project')}-{len(piece) // size}"
        piece.append(record["id"])
    records = [r | {"scope": "project", "project": homes[r["id"]]} for r in data.records]
    questions = [
        replace(q, project=homes[q.relevant[0] if q.relevant else chance.choice(pieces[q.project])])
        for q in data.questions
        if q.type != "none-near"  # A part of the store may or may not hold their subject.
    ]
    return DataSet(f"{data.name}+{size}", records, questions)


def _as_turns(data: DataSet) -> DataSet:
    """The memories as things said, each in a session of its own."""
    records = [r | {"kind": "turn", "session": r["id"], "speaker": "user"} for r in data.records]
    return DataSet(f"{data.name}+turns", records, data.questions)


def _few_sessions(nest: Nest, data: DataSet) -> DataSet:
    """The sessions that hold evidence, split into projects of a few: a new user's store."""
    wanted = sorted({question.relevant[0] for question in data.questions if question.relevant})
    homes = {session: f"few-{at // _FEW_SESSIONS}" for at, session in enumerate(wanted)}
    records = [
        {name: getattr(record, name) for name in ("id", "text", "kind", "speaker", "tags")}
        | {"session": session, "project": home, "created_at": times.iso(record.created_at)}
        for record in nest.services.store.records.select("ORDER BY number")
        for session, home in homes.items()
        if session in (record.session or "")
    ]
    chance = random.Random(0)
    questions = [
        replace(q, project=homes[q.relevant[0] if q.relevant else chance.choice(wanted)])
        for q in data.questions
    ]
    return DataSet(f"{data.name}+few", records, questions)


def _with_strangers(data: DataSet, strangers: Sequence[Question]) -> DataSet:
    """`data`, also asked the questions of a set on another subject, which it cannot answer."""
    projects = sorted({question.project for question in data.questions})
    asked = [
        replace(question, project=projects[at % len(projects)], relevant=(), type="none-stranger")
        for at, question in enumerate(strangers)
    ]
    return replace(data, questions=data.questions + asked)
