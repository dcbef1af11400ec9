"""The sentences in which an agent gave a lasting reason or a warning. Pure."""

import re
from collections.abc import Iterator

from ..text import analyzer, languages, sentences
from ..text.languages.interface import Cue

_READ = 6000  # Characters of a turn.
_SHORTEST, _LONGEST = 30, 450  # Bytes.
_CLAUSE_END = r"[;.] |, (?=so )"
_QUOTED = r'`[^`]*`|"[^"]*"'


def reasons(text: str) -> Iterator[str]:
    """Those that still hold. Why a bug occurred, or what was tidied away, is history."""
    for statement in _statements(text):
        # A warning may follow a report in one sentence, as in "It crashed, so never do that".
        clauses = re.split(_CLAUSE_END, statement)
        if _says("reason", statement) or any(_says("warning", clause) for clause in clauses):
            yield statement


def explanation(text: str, errors: list[str]) -> str | None:
    """The sentence that best explains these errors, if any does more than announce a step."""
    terms = set(analyzer.content_terms("\n".join(errors)))

    def merit(statement: str) -> int:
        shared = len(terms.intersection(analyzer.content_terms(statement)))
        return min(shared, 3) + 2 * languages.has("diagnosis", statement)

    best = max(_statements(text), key=merit, default=None)
    return best if best and merit(best) else None


def _says(cue: Cue, text: str) -> bool:
    own = re.sub(_QUOTED, "x", text)
    return languages.has(cue, own) and not (
        languages.has("past fault", own) or languages.has("nothing to heed", text)
    )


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
