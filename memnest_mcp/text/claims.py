"""Whether a sentence states a fact, judged by its terms alone so that hooks can do it too. Pure.

A claim is one sentence of a fact. Its point is what makes it this fact and no other, such as the
8080 of "the API listens on port 8080". The rest is its subject.
"""

import re
from collections.abc import Iterator, Set
from functools import lru_cache
from math import ceil
from typing import NamedTuple

from . import analyzer, languages, sentences

_DENIED = "!"  # Prefixed to a term that its sentence rejects, as in "pnpm, not npm".
_MIN_SHARE = 0.7  # Of a point's terms, for a sentence to state it.
_SUBJECT_TERMS = 3  # So many name any subject, however long the claim.
_ANCHORS = 3
_FACT_READ = 20_000  # Characters.
# Hangul that clings to a number or a Latin word is a counter or a particle, and is skipped.
_WORD = rf"(?<![\w`])[{languages.SCRIPTS}]+|[^\s{languages.SCRIPTS}]+"
_QUANTITY = re.compile(r"v?(\d+(?:\.\d+)*)[a-z]{1,3}")  # 256px, v2.1a
_NAME = re.compile(r".*\w[_./:]\w|.*[A-Z].*[a-z]|.*[a-z].*[A-Z]")  # deny.toml, MySQL; not API.
_DIGIT = re.compile(r"\d")
_DISTINCTIVE = re.compile(r"(?=.{4}).*[\d_./:]")  # Such as 8080: seldom met by chance.
_WEEKDAYS = {analyzer.terms(day)[0] for one in languages.LANGUAGES for day in one.WEEKDAYS}


class Claim(NamedTuple):
    point: frozenset[str]
    needed: int  # How many terms of the point make it.
    subject: frozenset[str]
    is_value: bool  # The point is a number or a name, which even a question gives away.

    def stated_in(self, said: Set[str], before: Set[str] = frozenset()) -> bool:
        """Takes the `terms` of a sentence, and of the one before, which may name the subject."""
        if len(self.point & said) < self.needed:
            return False
        shared, half = len(self.subject & unsigned(said | before)), ceil(len(self.subject) / 2)
        small_number = all(map(str.isdigit, self.point)) and not self.has_distinctive(said)
        if self.is_value and languages.of("".join(said)) != languages.of("".join(self.subject)):
            return shared > 0 or not small_number  # Only names and numbers survive translation.
        if self.is_value and any("_" in term for term in self.subject & said):
            return True  # An identifier names its subject.
        if small_number:  # These turn up everywhere.
            half = max(half, min(len(self.subject), 2))
        return shared >= min(half, _SUBJECT_TERMS - self.has_distinctive(said))

    def has_distinctive(self, said: Set[str]) -> bool:
        return any(map(_DISTINCTIVE.match, self.point & said))


def terms(sentence: str) -> set[str]:
    """Its terms, with a mark on those that it rejects. Small numbers are in digits."""
    return {sign + term for word, sign in _signed_words(sentence) for term in word.terms}


def unsigned(signed: Set[str]) -> set[str]:
    return {term.removeprefix(_DENIED) for term in signed}


def rejects(sentence: str, word: str) -> bool:
    return not terms(sentence).isdisjoint(_DENIED + term for term in terms(word))


def made_by(fact: str, correction: str = "") -> Iterator[Claim]:
    """What a fact claims and its correction, if it has one, does not."""
    kept = {term for sentence in _sentences(correction) for term in terms(sentence)}
    parts = list(map(_keys, _sentences(fact)))
    # A correction that passes over one of the sentences does not contradict it.
    addressed = [part for part in parts if unsigned(part[0]) & unsigned(kept)]
    for keys, specifics in addressed or parts:
        gone = keys - kept
        numbers = {value for value in specifics & gone if _DIGIT.search(value)}
        if not gone or len(keys) < (1 + (len(parts) > 1) + (not specifics)):
            continue  # As "This matters.", which anybody might say.
        point = numbers or specifics & gone or gone
        share = 0.5 if len(keys - gone) > 1 else _MIN_SHARE
        needed = 1 if addressed and point <= specifics else ceil(share * len(point))
        yield Claim(frozenset(point), needed, frozenset(unsigned(keys - point)), point <= specifics)


def values(text: str) -> set[str]:
    """The terms of its numbers and names."""
    words = ((_word(raw), part) for part in _sentences(text) for raw in re.findall(_WORD, part))
    return {word.terms[0] for word, sentence in words if word.is_value_in(sentence)}


def anchors(fact: str) -> set[str]:
    """A few of its rarer terms. A text that states it has one of them, as a rule."""
    found = set()
    for keys, specifics in map(_keys, _sentences(fact)):
        found |= specifics.union(sorted(keys, key=lambda key: (-len(key), key))[:_ANCHORS])
    return unsigned(found)


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentences.split(text[:_FACT_READ])]


def _keys(sentence: str) -> tuple[set[str], set[str]]:
    """One term for each of its words, and those of them that are numbers or names."""
    words = {(word, sign + word.terms[0]) for word, sign in _signed_words(sentence) if word.counts}
    return {key for _, key in words}, {key for word, key in words if word.is_value_in(sentence)}


class _Word(NamedTuple):
    text: str
    terms: tuple[str, ...]  # Its own term comes before those of its parts.
    counts: bool  # False for a stop word or a filler.

    def is_value_in(self, sentence: str) -> bool:
        """Whether it is a number or a name there."""
        if not self.counts:
            return False
        text, term = self.text, self.terms[0]
        opens = text.istitle() and sentence.startswith(text)
        named = not opens and _NAME.match(text[: analyzer.MAX_TERM_LENGTH])
        foreign = languages.of(text) is not languages.of(sentence) and not text.isupper()
        return bool(named or foreign or _DIGIT.search(term) or term in _WEEKDAYS)


def _signed_words(sentence: str) -> Iterator[tuple[_Word, str]]:
    """Each word, with the mark of a rejected term or else with nothing."""
    cue = languages.pattern("rejected", sentence.isascii())
    matches = cue.finditer(sentence[:_FACT_READ].lower().replace("’", "'"))
    rejected = {at for match in matches for at in range(*match.span())}
    for match in re.finditer(_WORD, sentence):
        yield _word(match[0]), _DENIED * (match.start() in rejected)


@lru_cache(maxsize=8192)
def _word(written: str) -> _Word:
    text = written.strip(".,;:!?()`'\"*")
    plain = quantity[1] if (quantity := _QUANTITY.fullmatch(text.lower())) else text
    plain = languages.NUMBERS.get(plain.lower(), plain)
    found = languages.of(text).claim_terms(plain, analyzer.content_terms)
    return _Word(text, tuple(found), bool(found) and found[0] not in analyzer.listed("filler"))
