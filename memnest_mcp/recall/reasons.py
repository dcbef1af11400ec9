"""The sentences in which an agent gave a lasting reason or a warning. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text import analyzer, languages, sentences
from ..text.languages.interface import Cue

_READ = 6000  # Characters of a turn.
_SHORTEST, _LONGEST = 30, 450  # Bytes.
_LONGEST_LEAD = 200  # Characters.
_ITEM = r"(\s*)(?:[-*+]|\d+[.)]) +(.*)"
_CLAUSE_END = r"[;.] |, (?=so )"
_QUOTED = r'`[^`]*`|"[^"]*"'


class Reason(NamedTuple):
    text: str
    lead: str  # What stands before it in a list, without which it may make no sense.
    warns: bool  # Whether it says what must or must not be done, and not only why the code is so.


def reasons(text: str) -> Iterator[Reason]:
    """Those that still hold. Why a bug occurred, or what was tidied away, is history."""
    for start, statement in _statements(text):
        # A warning may follow a report in one sentence, as in "It crashed, so never do that".
        warns = any(_says("warning", clause) for clause in re.split(_CLAUSE_END, statement))
        if warns or _says("reason", statement):
            yield Reason(statement, _lead(text[:start]), warns)


def explanation(text: str, errors: list[str]) -> str | None:
    """The sentence that best explains these errors, if any does more than announce a step."""
    terms = set(analyzer.content_terms("\n".join(errors)))

    def merit(statement: str) -> int:
        shared = len(terms.intersection(analyzer.content_terms(statement)))
        return min(shared, 3) + 2 * languages.has("diagnosis", statement)

    best = max((statement for _, statement in _statements(text)), key=merit, default=None)
    return best if best and merit(best) else None


def _lead(before: str) -> str:
    """The start of the list item that `before` ends in, after that of the item that holds it."""
    *above, line = before.replace("**", "").split("\n")
    if not (item := re.match(_ITEM, line)):
        return ""
    items = filter(None, (re.match(_ITEM, earlier) for earlier in reversed(above)))
    parent = next((f"{one[2].rstrip(': ')}: " for one in items if len(one[1]) < len(item[1])), "")
    return next(lead for lead in (parent + item[2], parent, "") if len(lead) <= _LONGEST_LEAD)


def _says(cue: Cue, text: str) -> bool:
    own = re.sub(_QUOTED, "x", text)
    return languages.has(cue, own) and not (
        languages.has("past fault", own) or languages.has("nothing to heed", text)
    )


def _statements(text: str) -> Iterator[tuple[int, str]]:
    """Sentences that state something, and where. One that leans on the last comes with that one."""
    previous = (0, 0)
    for start, end in sentences.sentences(text[:_READ]):
        sentence = text[start:end]
        leans = text[previous[1] : start] == " " and languages.has("dependent", sentence)
        first, previous = previous[0] if leans else start, (start, end)
        statement = text[first:end].replace("**", "")
        announces = languages.has("narration", sentence) or sentences.is_question(sentence)
        if _SHORTEST <= len(statement.encode()) <= _LONGEST and not announces:
            yield first, statement
