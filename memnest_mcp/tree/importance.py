"""How much a sentence matters to someone who picks the work up later. Pure.

Weights are relative: about 1 for an ordinary sentence of the user's, and up to 3 for a decision.
"""

import math
import re

from ..records import Record
from ..text.languages import has
from ..text.languages.interface import Cue
from ..text.sentences import is_question

KIND_WEIGHTS = {
    "correction": 3.2,
    "decision": 3.0,
    "preference": 2.8,
    "fix": 2.4,
    "config": 2.2,
    "fact": 2.2,
    "todo": 2.0,
}
_LONGEST_TYPED = 400
_PINNED = 0.5
_SUMMARY_VOICE = 0.9
_ASSISTANT_VOICE = 0.5

# What a sentence does, the cue by which a focus asks for that, and the weight that it adds.
_ROLES: dict[Cue, tuple[Cue, float]] = {
    "decision": ("asks decision", 1.2),
    "correction": ("asks correction", 1.0),
    "finding": ("asks finding", 0.6),
    "open": ("asks open", 0.7),
}
_FIGURE = re.compile(r"\d|`")


def memory_weight(record: Record) -> float:
    return KIND_WEIGHTS.get(record.kind, KIND_WEIGHTS["fact"]) + _PINNED * record.pinned


def by_assistant(record: Record) -> bool:
    return record.kind == "turn" and record.speaker == "assistant"


def is_typed(turn: Record) -> bool:
    """Whether it is the user's own words, with no review or log pasted into them."""
    return turn.speaker == "user" and len(turn.text) <= _LONGEST_TYPED


def roles(sentence: str) -> set[str]:
    return {role for role in _ROLES if has(role, sentence)}


def lasts(record: Record, sentence: str) -> bool:
    """Whether it outlasts its task: a decision, or a rule that the user gave."""
    lasting = {"decision"} if by_assistant(record) else {"decision", "correction"}
    return bool(roles(sentence) & lasting) and not is_question(sentence)


def roles_asked(focus: str) -> set[str]:
    """The roles that a focus such as "decisions and open questions" names."""
    return {role for role, (asks, _) in _ROLES.items() if has(asks, focus)}


def sentence_weight(record: Record, sentence: str, words: int, centrality: float) -> float:
    """`words` counts those that name something; `centrality`, up to 1, is how typical they are."""
    question = is_question(sentence)
    found = roles(sentence)
    if by_assistant(record):
        found.discard("correction")  # From an assistant, "never do this" is advice.
    bonus = sorted((added for role, (_, added) in _ROLES.items() if role in found), reverse=True)
    weight: float = 0.5 + 0.5 * centrality + 0.15 * bool(_FIGURE.search(sentence))
    weight += (0.4 if question else 0.7 + 0.3 * centrality) * sum(
        b / 2**rank for rank, b in enumerate(bonus)
    )
    weight += -0.1 if question else 0.3 * has("own fact", sentence)
    weight *= min(1, (words + 2 * len(found)) / 4) * math.sqrt(min(1, 200 / len(sentence)))
    if has("dependent", sentence):  # It leans on the sentence before it.
        weight *= 0.8 if found else 0.5
    if has("manners", sentence) or (by_assistant(record) and has("narration", sentence)):
        weight *= 0.7 if found else 0.3
    if record.kind == "summary":
        return weight * _SUMMARY_VOICE
    return weight * _ASSISTANT_VOICE if by_assistant(record) else weight
