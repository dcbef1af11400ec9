"""The sentences in which an agent gave a reason or a warning. Pure."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..text import analyzer, languages, sentences

_READ = 6000  # Characters of a turn.
_SHORTEST, _LONGEST = 30, 450  # Bytes.
_QUOTED = r'`[^`]*`|"[^"]*"'


class Reason(NamedTuple):
    text: str
    past: bool  # It tells how the code used to be, rather than why it is as it is.


def reasons(text: str) -> Iterator[Reason]:
    for statement in _statements(text):
        own = re.sub(_QUOTED, "x", statement)
        if languages.has("nothing to heed", own):
            continue
        if languages.has("past fault", own):
            yield Reason(statement, past=True)
        elif languages.has("reason", own):
            yield Reason(statement, past=False)


def explanation(text: str, errors: list[str]) -> str | None:
    """The sentence that best explains these errors, if any does more than announce a step."""
    terms = set(analyzer.content_terms("\n".join(errors)))

    def merit(statement: str) -> int:
        shared = len(terms.intersection(analyzer.content_terms(statement)))
        return min(shared, 3) + 2 * any(reasons(statement))

    best = max(_statements(text), key=merit, default=None)
    return best if best and merit(best) else None


def _statements(text: str) -> Iterator[str]:
    """Sentences that state something. One that leans on the one before it comes with that one."""
    previous = (0, 0)
    for start, end in sentences.sentences(text[:_READ]):
        sentence = text[start:end]
        leans = text[previous[1] : start] == " " and languages.has("dependent", sentence)
        statement = text[previous[0] if leans else start : end].replace("**", "")
        previous = start, end
        announces = languages.has("narration", sentence) or sentences.is_question(sentence)
        if _SHORTEST <= len(statement.encode()) <= _LONGEST and not announces:
            yield statement
