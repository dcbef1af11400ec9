"""Whether two memories say the same, or disagree, judged by their words alone. Pure.

Either verdict keeps a memory from being injected, so both are strict. Paraphrases are left to the
agent that reviews the memories.
"""

import re
from functools import lru_cache
from typing import NamedTuple

from ..records import derived_id
from . import analyzer, languages, sentences

_MAX_LENGTH = 600  # Characters. A longer memory is only ever the same as its own text.
_VALUE = r".*\d|.*\w[_./:]\w|.+[A-Z]"  # 8080, deny.toml, MySQL
OTHER_NAME = re.compile(r"“(?!\W*v?\d)")  # A `disagreement` in a name, where both may be right.
_MARKS = ".,;:!?()`'\"*“”‘’—"


class _Word(NamedTuple):
    key: str
    denied: bool
    value: str  # As it is written, if it is a number or a name that the sentence asserts.


def gist(text: str) -> tuple[object, ...]:
    """Equal for restatements: the same words in the same order, but for a clause moved ahead."""
    clause, _, rest = text.partition(", ")
    plain = f"{rest}, {clause}" if rest and languages.has("opening clause", clause) else text
    words = _words(plain) if len(text) <= _MAX_LENGTH else ()
    return tuple(word[:2] for word in words) or (text,)


def is_close(text: str, other: str) -> bool:
    """Whether most words of the shorter are in the longer, going by their first letters."""
    ours, theirs = ({word.key[:4] for word in _words(one[:_MAX_LENGTH])} for one in (text, other))
    return len(ours & theirs) > min(len(ours), len(theirs)) / 2


def subject(text: str) -> str:
    """A hash that is equal for memories that may disagree. Empty if none can."""
    keys = {word.key for word in _claim(text) if not word.value}
    return derived_id(*sorted(keys)) if keys else ""


def disagreement(text: str, other: str) -> str | None:
    """What `other` says instead, if the two differ only in one value or in a negation."""
    ours, theirs = ({word.key: word for word in _claim(one)} for one in (text, other))
    denied = [{key for key in words if words[key].denied} for words in (ours, theirs)]
    if ours.keys() == theirs.keys():
        return "the opposite" if any(denied) and not denied[0] & denied[1] else None
    differing = [(ours | theirs)[key] for key in ours.keys() ^ theirs.keys()]
    if len(ours) != len(theirs) or len(differing) != 2:
        return None
    says = next(f"“{word.value}”" for word in differing if word.key in theirs)
    # Two prohibitions can both be kept, and so can two steps: ESLint and Prettier before a commit.
    steps = OTHER_NAME.match(says) and languages.has("occasion", text)
    return says if all(word.value and not word.denied for word in differing) and not steps else None


def _claim(text: str) -> tuple[_Word, ...]:
    """Its first sentence, without the reason that it gives."""
    first = next((text[slice(*span)] for span in sentences.split(text[:_MAX_LENGTH])), "")
    return _words(languages.pattern("reason", first.isascii()).split(first)[0])


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[_Word, ...]:
    rejection, found = languages.pattern("rejected", text.isascii()), list[_Word]()
    denials = [
        match.span()
        for span in sentences.split(text)
        for match in rejection.finditer(text.lower().replace("’", "'"), *span)
    ]
    tokens, in_subject = list(re.finditer(r"\S+", text)), True
    for token in tokens:
        word = token[0].strip(_MARKS) or token[0]
        word = languages.NUMBERS.get(word.lower(), word)
        terms = analyzer.content_terms(word)
        opens_denial = any(token.start() == start for start, _ in denials)
        is_plain = re.fullmatch(r"\w[\w'’]*", word)  # In a flag or a path, each character counts.
        negation = opens_denial and rejection.fullmatch(word.lower())
        if negation or (is_plain and analyzer.listed("emphasis").issuperset(terms)):
            in_subject &= not (found or terms)
            continue
        # In "Migration 42 adds an index", the number names the subject.
        is_label = in_subject and len(found) < 2 and token is not tokens[-1]
        is_value = re.match(_VALUE, word) or (word.istitle() and token.start())
        denied = any(start <= token.start() < end for start, end in denials)
        key = " ".join(terms) if is_plain else word
        found.append(_Word(key, denied, word if is_value and not is_label else ""))
    return tuple(found)
