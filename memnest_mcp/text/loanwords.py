"""English words and their Korean spellings, matched by sound: connection and 커넥션 are both knksn.

Korean developers borrow most of their terms. As in Soundex, a key is a word's consonants, with
those that a borrowing confuses folded together.
"""

import re
from functools import lru_cache

from .lexicon import ENGLISH_STOP_WORDS, KOREAN_ENDINGS, KOREAN_PARTICLES

_SHORTEST = 3  # Shorter keys match by chance.
_ENGLISH_WORD = re.compile(r"[A-Z]?[a-z]{3,}")
_KOREAN_WORD = re.compile(f"([가-힣]{{2,}}?)(?:{'|'.join(KOREAN_PARTICLES | KOREAN_ENDINGS)})?\\b")
_INFLECTION = re.compile(r"(?:s|ed|ing)$")
_DOUBLED = re.compile(r"(.)\1+")

# "a" stands for any vowel until doubled consonants have been merged.
_SPELLINGS = {
    "tion|ssion": "san",
    "sion": "jan",
    "ture": "ja",
    "t?ch(?!r)|dg|g(?=[ei])|z": "j",
    "ph": "p",
    "th|c(?=[eiy])": "s",
    "x": "ks",
    "ng(?![aeioulr])": "n",
    "g?h|r(?![aeiouy])|re$": "",
}
_SPELLING = re.compile("|".join(f"({letters})" for letters in _SPELLINGS))
_SOUNDS = list(_SPELLINGS.values())
_LETTERS = str.maketrans("cqgdbfvreiouyw", "kkktppplaaaaaa")
# A syllable's code is 0xAC00 + 588 * initial + 28 * vowel + final.
_INITIALS = "kknttlmppssajjjktpa"
_FINALS = {1: "k", 2: "k", 4: "n", 7: "t", 8: "l", 16: "m", 17: "p", 19: "t", 21: "n"}


@lru_cache(maxsize=2048)
def english(text: str) -> frozenset[str]:
    """The keys of the English words in `text`."""
    words = {word.lower() for word in _ENGLISH_WORD.findall(text)} - ENGLISH_STOP_WORDS
    return frozenset(key for word in words for key in _english(word) if len(key) >= _SHORTEST)


@lru_cache(maxsize=2048)
def korean(text: str) -> frozenset[str]:
    """The keys of the Korean words in `text`."""
    keys = (_key("".join(map(_syllable, word))) for word in _KOREAN_WORD.findall(text))
    return frozenset(key for key in keys if len(key) >= _SHORTEST)


@lru_cache(maxsize=1 << 13)
def _english(word: str) -> tuple[str, ...]:
    forms = {word, _INFLECTION.sub("", word)}
    sounds = (_SPELLING.sub(lambda found: _SOUNDS[(found.lastindex or 1) - 1], f) for f in forms)
    return tuple(_key(sound.translate(_LETTERS)) for sound in sounds)


def _syllable(syllable: str) -> str:
    initial, rest = divmod(ord(syllable) - 0xAC00, 588)
    return f"{_INITIALS[initial]}a{_FINALS.get(rest % 28, '')}"


def _key(sound: str) -> str:
    return _DOUBLED.sub(r"\1", sound).replace("a", "")
