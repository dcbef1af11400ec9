"""Text to search terms. Documents and queries pass through the same code, and neither is syntax.

A term holds no whitespace, control character or upper-case ASCII, and of ASCII punctuation only
TERM_PUNCTUATION, so every index can take terms joined by spaces as they are.
"""

import re
import threading
import unicodedata
import zlib
from collections.abc import Iterator
from functools import lru_cache

import Stemmer

from ..records import Passage
from .lexicon import ENGLISH_STOP_WORDS, KOREAN_ENDINGS, KOREAN_PARTICLES, KOREAN_STOP_WORDS

TERM_PUNCTUATION = "_-./:+#"
MAX_TERM_LENGTH = 64

# Counted in UTF-8 bytes, which track a model's tokens far better than characters do: 1,000 bytes
# of English, Korean or code are 200 to 450 tokens, inside a window of 512.
PASSAGE_BYTES = 1000
_OVERLAP = 1 / 6
_BREAKS = ("\n\n", "\n", ". ", "。", " ")  # Best first.

_HANGUL = "가-힣"
_HAN = "\u3005\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
# Kana, Thai, Lao, Burmese and Khmer, like Han, put no spaces between words.
_UNSPACED = f"{_HAN}\u3041-\u30ff\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff"
_LETTER = f"[^\0-/:-@\\[-`{{-\x7f{_HANGUL}{_UNSPACED}]"
_TOKEN = re.compile(
    f"([{_HANGUL}]+)|([{_UNSPACED}]+)"
    rf"|({_LETTER}+(?:(?:_+|--?(?!-)|::?|[./]){_LETTER}+){{0,30}}(?:(?:\+\+|#)(?!\w))?)"
)
_CLITIC_OR_COMMA = re.compile(
    r"(?<=[a-z])(?:n't|'(?:s|d|m|ll|re|ve))\b|(?<=\d),(?=\d{3}\b)", re.IGNORECASE
)
_JOINTS = tuple(re.compile(joint) for joint in (":+", "/", r"\.", "-+", "_+"))  # Loosest first.
_HUMP = re.compile(r"(?<=[a-z\d])(?=[A-Z][a-z])|(?<=[a-z]{2})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_DIGITS = re.compile(r"(\d+)")
_IDEOGRAPH = re.compile(f"[{_HAN}]")
_KOREAN_SUFFIX = re.compile(f"(?<=..)(?:{'|'.join(KOREAN_PARTICLES | KOREAN_ENDINGS)})$")
_PIECE = re.compile(r".{1,500}(?:\s|\Z)|.{1,500}", re.DOTALL)

_stemmer = Stemmer.Stemmer("english", 0)
_stemmer_lock = threading.Lock()


def terms(text: str) -> list[str]:
    """The terms of a text, in order. Stop words count only where there is nothing else."""
    tokens = _TOKEN.findall(_CLITIC_OR_COMMA.sub("", _normalized(text)))
    found: list[str] = []
    for hangul, unspaced, word in tokens:
        if hangul:
            found += _korean(hangul)
        elif unspaced:
            found += _bigrams(unspaced) + _IDEOGRAPH.findall(unspaced) * (len(unspaced) > 1)
        else:
            found += _word(word) if len(word) <= MAX_TERM_LENGTH else _word.__wrapped__(word)
    return found or [_term("".join(token)) for token in tokens]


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


def _normalized(text: str) -> str:
    # In pieces, because normalizing a run of combining marks takes quadratic time.
    pieces = (unicodedata.normalize("NFKC", piece) for piece in _PIECE.findall(text))
    return "".join(pieces).translate(_FOLDING)


def _bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


def _korean(word: str) -> list[str]:
    """Bigrams, which find nouns inside compounds, of the word without its particle or ending."""
    stem = _KOREAN_SUFFIX.sub("", word)
    if stem in KOREAN_STOP_WORDS or word in KOREAN_STOP_WORDS:
        return []
    # 키는 is a short noun with a particle and 경로 only looks like one, so both readings are kept.
    return _bigrams(stem) + ([word[0]] if word[1:] in KOREAN_PARTICLES else [])


@lru_cache(maxsize=1 << 14)
def _word(word: str) -> tuple[str, ...]:
    return tuple(_term(part) for part in _parts(word) if part.lower() not in ENGLISH_STOP_WORDS)


def _parts(word: str) -> Iterator[str]:
    """An identifier whole, then at every level: src/auth.py, src, auth.py, auth, py."""
    yield word
    for joint in (*_JOINTS, _HUMP):
        if len(parts := joint.split(word)) > 1:
            for part in parts:
                yield from _parts(part)
            return
    parts = [part for part in _DIGITS.split(word) if part]
    if len(parts) == 2:  # sha256 or 30s, but not the debris of a hash.
        yield from (part for part in parts if len(part) > 1 or part.isdigit())


def _term(word: str) -> str:
    term = word.casefold()
    if len(term) > MAX_TERM_LENGTH:
        return f"{term[: MAX_TERM_LENGTH - 8]}{zlib.crc32(term.encode()):08x}"
    if term.isascii() and term.isalpha():
        with _stemmer_lock:
            return str(_stemmer.stemWord(term))
    return term
