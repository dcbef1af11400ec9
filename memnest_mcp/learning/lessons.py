"""Reads the lessons that an agent has written, checks what they cite, and saves them."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import InputError
from ..memories.lifecycle import Memories, Saved, new_record
from ..records import MAX_REFERENCES, Record, new_id
from ..store.store import Store
from ..system.times import NEVER
from ..text import frame, languages
from .pitfalls import Pitfall

MAX_LENGTH = 400
_MARK = r"(?:[ump]\d{1,12}|everywhere)"
_CITATIONS = re.compile(rf"(?:(?:\breplaces:? *)?\[{_MARK}(?:[, ]+{_MARK})*\][\s,.]*)+\Z")
_REFERENCE = re.compile(r"\b[ump]\d+")


class Lesson(NamedTuple):
    text: str  # Empty if an earlier lesson keeps its wording.
    turns: list[Record]
    earlier: list[Record]  # The lessons that it repeats or replaces.
    reverses: bool
    everywhere: bool
    pitfall: Pitfall | None  # If it is only advice on how to avoid this.


def parse(written: str, citable: Mapping[str, Record | Pitfall], store: Store) -> Lesson:
    """`citable` has the batch's turns, the rules and the pitfalls, by their references."""
    line = frame.inert(written[: 20 * MAX_LENGTH])
    marks = found[0] if (found := _CITATIONS.search(line)) else ""
    text, names = line.removesuffix(marks).strip(), dict.fromkeys(_REFERENCE.findall(marks))
    if unknown := [name for name in names if name not in citable]:
        raise InputError(f"[{unknown[0]}] is not in this batch, or was deleted or replaced since")
    cited = [citable[name] for name in names]
    said = [one for one in cited if isinstance(one, Record) and one.captured]
    earlier = [one for one in cited if isinstance(one, Record) and not one.captured]
    pitfall = cited[0] if len(cited) == 1 and isinstance(cited[0], Pitfall) else None
    lesson = Lesson(text, said, earlier, "replaces" in marks, "everywhere" in marks, pitfall)
    rewords = earlier and not lesson.reverses and all(old.sources for old in earlier)
    if not (said or rewords or pitfall):
        raise InputError("it has no source in the user's words; end it with their [u…] references")
    if len(text) > MAX_LENGTH or not (text or (len(earlier) == 1 and not lesson.reverses)):
        raise InputError(f"write one sentence of up to {MAX_LENGTH} characters")
    if (text or lesson.everywhere) and any(old.pinned or old.guard for old in earlier):
        raise InputError(
            "only the user changes a pinned or guarding memory; tell them of it instead"
        )
    sources = store.records.by_id(id_ for old in earlier for id_ in old.sources or [old.id])
    last_said = max((source.created_at for source in sources.values()), default=NEVER)
    if lesson.reverses and all(turn.created_at < last_said for turn in said):
        raise InputError("the lesson that it replaces rests on later words; leave this one out")
    return lesson


def save(lesson: Lesson, memories: Memories, agent: str | None) -> Saved:
    if pitfall := lesson.pitfall:
        failures = tuple(failure.id for failure in pitfall.failures[:MAX_REFERENCES])
        advice = new_record(lesson.text, kind="fix", agent=agent, sources=failures)
        return memories.save(replace(advice, id=pitfall.key, project=pitfall.failures[0].project))
    earlier = [memories.get(old.id) for old in lesson.earlier]  # As earlier lessons left them.
    if any(old.state != "active" for old in earlier):
        raise InputError("a lesson that it cites has just been replaced; cite that one only once")
    kept = () if lesson.reverses else (id_ for old in earlier for id_ in old.sources or [old.id])
    sources = tuple(dict.fromkeys([*kept, *(turn.id for turn in lesson.turns)]))
    sources = sources[:1] + sources[1:][1 - MAX_REFERENCES :]
    if not lesson.text:
        moved: dict[str, Any] = {"project": None} if lesson.everywhere else {}
        return memories.edit(earlier[0].id, sources=sources, **moved)
    owner = None if lesson.everywhere else (earlier or lesson.turns)[0].project
    kind = "correction" if languages.has("correction", lesson.text) else "preference"
    new = new_record(lesson.text, kind=kind, project=owner, agent=agent, sources=sources)
    # The second save of one text folds into the first, which then replaces both.
    saves = [
        replace(new, supersedes=old.id, kind=kind if old.is_lesson else old.kind, tags=old.tags)
        for old in earlier
    ]
    saved = memories.save(saves[0] if saves else new)
    for again in saves[1:]:
        memories.save(replace(again, id=new_id()))
    return saved
