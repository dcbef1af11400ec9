"""Whether a text states a fact, judged by words alone, so that hooks can do it too. Pure.

A claim is one sentence of a fact. Its point is the words that make it this fact and no other,
such as the 8080 of "the API listens on port 8080"; the rest is its subject. A text states the
claim if one sentence makes the point, and that sentence or the one before names the subject.
"""

import re
from collections.abc import Iterable, Sequence, Set
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from ..text import wording
from ..text.languages.interface import Language
from ..text.wording import Sentence, Word

MOST = 0.7
SUBJECT_WORDS = 3  # So many name any subject, however long the claim.
_CODE = re.compile(r"(?=.{4}).*[\d_./:]")  # Such as 8080 or deny.toml: seldom met by chance.
# A phone or account number, which needs no subject to be known. A date is shorter.
_SERIAL = re.compile(r"(?=.{11})\d+(?:-\d+){2,}")


class Claim(NamedTuple):
    point: frozenset[Word]
    needed: int  # How many of the point's words make it.
    subject: frozenset[str]
    language: Language
    by_value: bool  # The point is a number or name, which even a question or translation has.
    essential: frozenset[str] = frozenset()  # Keys without which the rest makes no point.

    def possible_in(self, keys: Set[str]) -> bool:
        return sum(word.key in keys for word in self.point) >= self.needed

    def stated_in(self, sentences: Sequence[Sentence], *, source: bool) -> bool:
        """`source` says that the text dates from when the fact was written down."""
        return any(
            len(self.point & sentence.words) >= self.needed
            and self.essential <= sentence.keys
            and (self.by_value or not sentence.question)
            and (
                (source and self.by_value and sentence.language != self.language)
                or self._is_about(
                    sentence.keys | sentences[max(index - 1, 0)].keys, sentence.language
                )
            )
            for index, sentence in enumerate(sentences)
        )

    def coded_in(self, keys: Set[str]) -> bool:
        """Whether these hold a part of the point that is seldom met by chance."""
        return any(key in keys and _CODE.match(key) for key, _ in self.point)

    def _is_about(self, keys: Set[str], language: Language) -> bool:
        if any(key in keys and _SERIAL.fullmatch(key) for key, _ in self.point):
            return True
        shared = len(self.subject & keys)
        coded = self.coded_in(keys)
        if language != self.language:  # Across languages, only names and numbers carry over.
            return shared > 0 or coded
        half = ceil(len(self.subject) / 2)
        if coded:
            return shared >= min(half, SUBJECT_WORDS - 1)
        if all(key.isdigit() for key, _ in self.point):  # Small numbers turn up everywhere.
            half = max(half, min(len(self.subject), 2))
        return shared >= min(half, SUBJECT_WORDS)


@lru_cache(maxsize=1 << 13)
def made_by(fact: str) -> tuple[Claim, ...]:
    """What the fact claims."""
    sentences = wording.sentences(fact, parts=False)
    claims = []
    for sentence in sentences:
        if len(sentence.keys) < (2 if len(sentences) > 1 else 1) + (not sentence.values):
            continue  # As "This matters.", which anybody might say.
        numbers = {key for key in sentence.values if _has_digit(key)}
        point = _with_keys(sentence.words, numbers or sentence.values) or sentence.words
        claim = _claim(sentence, point, ceil(MOST * len(point)))
        claims.append(claim if sentence.values else claim._replace(essential=sentence.last))
    return tuple(claims)


@lru_cache(maxsize=1 << 13)
def dropped(old: str, new: str) -> tuple[Claim, ...]:
    """What the old fact claims and the new one does not."""
    kept = {word for sentence in wording.sentences(new, parts=False) for word in sentence.words}
    kept_keys = {word.key for word in kept}
    sentences = wording.sentences(old, parts=False)
    # A correction that passes over one of the old sentences does not contradict it.
    addressed = [sentence for sentence in sentences if sentence.keys & kept_keys]
    if not addressed:
        return made_by(old)
    claims = []
    for sentence in addressed:
        gone = sentence.words - kept
        if values := _with_keys(gone, sentence.values):
            claims.append(_claim(sentence, values, 1))
        elif gone:
            # Where the point is all there is to the sentence, half of it is only its subject.
            share = 0.5 if len(sentence.words - gone) > 1 else MOST
            claims.append(_claim(sentence, gone, ceil(share * len(gone))))
    return tuple(claims)


def _claim(sentence: Sentence, point: frozenset[Word], needed: int) -> Claim:
    keys = {word.key for word in point}
    return Claim(point, needed, sentence.keys - keys, sentence.language, keys <= sentence.values)


def _with_keys(words: Iterable[Word], keys: Set[str]) -> frozenset[Word]:
    return frozenset(word for word in words if word.key in keys)


def _has_digit(key: str) -> bool:
    return any(character.isdigit() for character in key)
