"""What was decided: saved decisions, approved plans, and the user's own choices."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..records import ANSWER, AUTOMATED, PLAN, Shown
from ..store.timeline import Header
from ..text import intent, languages, sentences, snippets
from . import titles
from .reader import SessionReader

_LENGTH = 260  # Characters.
_TYPED = 1500  # A longer turn is mostly pasted, and so not the user's own words.
_MIN_TERMS = 3  # "Let's go with that." has fewer.
_TURNS_READ = 5000  # The newest.


class Decision(NamedTuple):
    record: Shown

    @property
    def text(self) -> str:
        """With its reason, where one was given."""
        text = self.record.text
        if PLAN in self.record.tags:
            heading = titles.of_document(text)
            return f"Plan{heading and f' “{heading}”'}: {snippets.gist_of_reply(text, _LENGTH)}"
        if ANSWER in self.record.tags:
            return "; ".join(snippets.clipped(one, _LENGTH) for one in _answers(text)[:3])
        return " ".join(stated(text)) if self.record.captured else text


def among(reader: SessionReader, headers: Sequence[Header]) -> list[Decision]:
    """Newest first, but for answers to an agent's questions: the least weighty, they come last."""
    candidates = [
        header
        for header in sorted(headers, key=lambda header: header.order, reverse=True)
        if header.kind == "decision" or header.speaker == "user" or PLAN in header.tags
        if AUTOMATED not in header.tags
    ]
    turns = [header for header in candidates if header.captured and PLAN not in header.tags]
    unread = {header.number for header in turns[_TURNS_READ:]}
    records = reader.current([header for header in candidates if header.number not in unread])
    distinct = {record.text: Decision(record) for record in records if _decides(record)}
    return sorted(distinct.values(), key=lambda one: ANSWER in one.record.tags)


def stated(text: str) -> Iterator[str]:
    """The sentences that say what was chosen, in so many words."""
    for start, end in sentences.prose(text) if languages.has("decision", text) else ():
        sentence = text[start:end]
        chooses = languages.has("decision", sentence) and not sentences.is_question(sentence)
        if chooses and len(intent.task_subject(sentence)) >= _MIN_TERMS:
            yield snippets.clipped(sentence, _LENGTH)


def _decides(record: Shown) -> bool:
    if not record.captured:
        return True
    if PLAN in record.tags:  # Mending a fault takes no choice.
        return not languages.has("repair", titles.of_document(record.text))
    if ANSWER in record.tags:
        return bool(_answers(record.text))
    return len(record.text) <= _TYPED and any(stated(record.text))


def _answers(text: str) -> list[str]:
    """Each question on the product with its chosen option, if that says more than its name."""
    pairs = re.findall(r"(?m)^Asked: (.*)\nAnswered: (.*\))$", text.replace(" (Recommended)", ""))
    return [
        f"{_asked(question)} → {answer}"
        for question, answer in pairs
        if len(intent.task_subject(answer) - intent.task_subject(question)) > _MIN_TERMS + 2
        if not languages.has("procedure", question)
    ]


def _asked(question: str) -> str:
    """An agent's question comes after what leads up to it."""
    said = [question[slice(*span)] for span in sentences.split(question)]
    return snippets.clipped(next(filter(sentences.is_question, said[::-1]), question), _LENGTH // 2)
