"""Text to search terms. Documents and queries pass through the same code, and neither is syntax.

A term holds no whitespace, control character or upper-case ASCII, and of ASCII punctuation only
TERM_PUNCTUATION, so every index can take terms joined by spaces as they are.
"""

import re
import unicodedata
import zlib
from collections.abc import Iterator
from functools import cache, lru_cache
from itertools import chain
from typing import Literal

from ..records import Passage
from . import languages
from .languages import DEFAULT, LANGUAGES, SCRIPTS
from .languages.interface import WordList, bigrams

TERM_PUNCTUATION = "_-./:+#"
MAX_TERM_LENGTH = 64

# Counted in UTF-8 bytes, which track a model's tokens far better than characters do: 1,000 bytes
# of English, Korean or code are 200 to 450 tokens, inside a window of 512.
PASSAGE_BYTES = 1000
_OVERLAP = 1 / 6
_CACHED_RUNS = 1 << 15
_AROUND_WORDS = '`*"()[]{}.,:;!?'  # No term starts or ends with these.
_BREAKS = ("\n\n", "\n", ". ", "。", " ")  # Best first.

_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Kana, Thai, Lao, Burmese and Khmer, like Han, put no spaces between words.
_UNSPACED = f"{_HAN}\u3041-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_TOKEN = (
    "([{scripts}]+)|([{unspaced}]+)"
    r"|({letter}+(?:(?:_+|--?(?!-)|::?|[./]){letter}+){{0,30}}(?:(?:\+\+|#)(?!\w))?)"
)
_CLITIC_OR_COMMA = re.compile(
    r"(?<=[a-z])(?:n't|'(?:s|d|m|ll|re|ve))\b|(?<=\d),(?=\d{3}\b)", re.IGNORECASE
)
_JOINTS = tuple(re.compile(joint) for joint in (":+", "/", r"\.", "-+", "_+"))  # Loosest first.
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DIGITS = re.compile(r"(\d+)")
_PIECE = re.compile(r".{1,500}(?:\s|\Z)|.{1,500}", re.DOTALL)


def terms(text: str) -> list[str]:
    """The terms of a text, in order. Stop words count only where there is nothing else."""
    return content_terms(text) or [_term("".join(token)) for token in _tokens(text)]


def content_terms(text: str) -> list[str]:
    """The terms of all but the stop words."""
    return list(chain.from_iterable(map(_TERMS.__getitem__, text.split())))


def ascii_tokens(text: str) -> list[str]:
    """Its distinct English words and identifiers, as they are written."""
    return list(dict.fromkeys(word for *_, word in _tokens(text) if word and word.isascii()))


class _Terms(dict[str, tuple[str, ...]]):
    """The terms of each run of characters between spaces, of which a few make up most text."""

    def __missing__(self, run: str) -> tuple[str, ...]:
        bare = run.strip(_AROUND_WORDS)
        found = self[bare] if bare != run else tuple(_run_terms(run))
        if len(self) >= _CACHED_RUNS:
            self.clear()
        if len(run) <= MAX_TERM_LENGTH:
            self[run] = found
        return found


def _run_terms(run: str) -> Iterator[str]:
    for native, unspaced, word in _tokens(run):
        if native:
            yield from languages.of(native).terms(native)
        elif unspaced:
            yield from bigrams(unspaced) + re.findall(f"[{_HAN}]", unspaced) * (len(unspaced) > 1)
        else:
            yield from _word(word) if len(word) <= MAX_TERM_LENGTH else _word.__wrapped__(word)


_TERMS = _Terms()


@cache
def _token_pattern(ascii_only: bool) -> re.Pattern[str]:
    """The large character classes take a hook 7 ms to compile, and ASCII text needs none."""
    scripts, unspaced = ("\x80", "\x80") if ascii_only else (SCRIPTS, _UNSPACED)
    letter = f"[^\0-/:-@\\[-`{{-\x7f{scripts}{unspaced}]"
    return re.compile(_TOKEN.format(scripts=scripts, unspaced=unspaced, letter=letter))


@cache
def listed(name: WordList) -> frozenset[str]:
    """The terms of a word list, in every language."""
    return frozenset(terms(" ".join(language.WORDS.get(name, "") for language in LANGUAGES)))


def passages(text: str) -> tuple[Passage, ...]:
    """Overlapping stretches that cover the text, each short enough to be embedded whole."""
    return tuple(
        Passage(start, end, " ".join(terms(text[start:end]))) for start, end in _spans(text)
    )


def _spans(text: str) -> Iterator[tuple[int, int]]:
    start = 0
    while True:
        window = text[start : start + PASSAGE_BYTES].encode(errors="replace")[:PASSAGE_BYTES]
        room = len(window.decode(errors="ignore"))
        end = start + room
        if end == len(text):
            yield start, end
            return
        for mark in _BREAKS:
            if (at := text.rfind(mark, end - room // 3, end)) >= 0:
                end = at + len(mark)
                break
        yield start, end
        start = end - int(room * _OVERLAP)
        for mark in _BREAKS:
            if (at := text.find(mark, start, (start + end) // 2)) >= 0:
                start = at + len(mark)
                break


class _Folding(dict[int, str]):
    """A table for str.translate that leaves, beyond ASCII, only what terms are made of."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if code < 0x80:
            folded = character
        elif category == "Cf" or 0xFE00 <= code <= 0xFE0F:  # Invisible, as a soft hyphen is.
            folded = ""
        elif category == "So":  # An emoji is a word of its own.
            folded = f" {character} "
        elif category[0] not in "LMN":
            folded = " "
        else:  # People type "cafe" for "café". Other scripts need their marks.
            base = unicodedata.normalize("NFD", character)[0]
            folded = base if base.isascii() else character
        self[code] = folded
        return folded


_FOLDING = _Folding({ord("’"): "'", ord("\\"): "/", 0x200B: " ", 0x2010: "-"})


def _tokens(text: str) -> list[tuple[str, str, str]]:
    plain = text.isascii() and "\\" not in text
    folded = text if plain else normalized("NFKC", text).translate(_FOLDING)
    return _token_pattern(folded.isascii()).findall(_CLITIC_OR_COMMA.sub("", folded))


def normalized(form: Literal["NFC", "NFKC"], text: str) -> str:
    # In pieces, because normalizing a run of combining marks takes quadratic time.
    return "".join(unicodedata.normalize(form, piece) for piece in _PIECE.findall(text))


@lru_cache(maxsize=1 << 14)
def _word(word: str) -> tuple[str, ...]:
    """An identifier whole, then at every level: src/auth.py, src, auth.py, auth, py."""
    whole = (_term(word),) if DEFAULT.terms(word) else ()
    for joint in (_HUMP,) if word.isalnum() else (*_JOINTS, _HUMP):
        if len(parts := joint.split(word)) > 1:
            return (*whole, *chain.from_iterable(map(_word, parts)))
    parts = [part for part in _DIGITS.split(word) if part]
    if len(parts) != 2:  # sha256 or 30s, but not the debris of a hash.
        return whole
    kept = (part for part in parts if len(part) > 1 or part.isdigit())
    return (*whole, *(_term(part) for part in kept if DEFAULT.terms(part)))


def _term(word: str) -> str:
    term = word.casefold()
    if len(term) > MAX_TERM_LENGTH:
        return f"{term[: MAX_TERM_LENGTH - 8]}{zlib.crc32(term.encode()):08x}"
    return DEFAULT.stem(term)
