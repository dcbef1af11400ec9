"""A sentence as the words that carry its meaning, each affirmed or denied. Pure."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from . import analyzer, languages
from .languages import DEFAULT, LANGUAGES, SCRIPTS
from .languages.interface import Cue, Language
from .paths import looks_like_file
from .sentences import is_question, split

# Tokens are bounded, so that the cues stay quick on any text.
_WORD = rf"[^\W{SCRIPTS}]{{1,32}}"
_TOKEN = rf"[{SCRIPTS}]{{1,32}}|{_WORD}(?:[-./:'’]{_WORD}){{0,7}}|[,;()—]"
_QUANTITY = re.compile(r"v?(\d+(?:[.:]\d+)*)[a-z]{0,3}")
_NAME = re.compile(r".*[\d_./:]|.+[A-Z].*[a-z]|.*[a-z].*[A-Z]")  # eu-1, MySQL; not API.
_IDENTIFIER = re.compile(r"\w*[A-Za-z]_\w+|[a-z]+[A-Z][a-z]\w*")  # MAX_SIZE, maxSize; not MySQL.
_NUMBERS = {word: digits for one in LANGUAGES for word, digits in one.NUMBERS.items()}


Span = tuple[int, int]


class Word(NamedTuple):
    key: str
    denied: bool


class Sentence(NamedTuple):
    words: frozenset[Word]
    keys: frozenset[str]
    values: frozenset[str]  # The keys of numbers and names: what a correction usually changes.
    last: frozenset[str]  # The key of its last word, which usually is what is new.
    language: Language
    question: bool
    span: Span
    code: frozenset[str]  # The keys of its identifiers and file names.
    file_words: frozenset[str]  # The keys of the parts of its file names.
    settings: tuple["Setting", ...]


class Setting(NamedTuple):
    """An identifier and the value that follows it, as in "`MAX_SIZE` is now 3"."""

    name: str
    parts: frozenset[str]
    value: str


def keys(text: str) -> set[str]:
    """Every key in the text, much faster than by its sentences."""
    return {key for token in set(re.findall(_TOKEN, _plain(text))) for key in _keys(token)}


@lru_cache(maxsize=256)
def sentences(text: str, *, parts: bool) -> tuple[Sentence, ...]:
    """With `parts`, a compound also counts as its parts, as localhost:8080 does as 8080."""
    found = (_sentence(_plain(text[slice(*span)]), span, parts) for span in split(text))
    return tuple(sentence for sentence in found if sentence.words)


def clauses(text: str, sentence: Span) -> list[Span]:
    breaks = languages.pattern("clause break").finditer(text, *sentence)
    edges = [sentence[0], *(edge for found in breaks for edge in found.span()), sentence[1]]
    return list(zip(edges[::2], edges[1::2], strict=True))


def places(text: str, sentence: Span, wanted: frozenset[str]) -> list[Span]:
    """Where the sentence has a word with one of these keys."""
    tokens = re.compile(_TOKEN).finditer(text, *sentence)
    return [token.span() for token in tokens if not wanted.isdisjoint(_keys(token[0]))]


def spelled_out(key: str) -> list[str]:
    """The search terms of a small number's words, which have the same key as its digits."""
    return [analyzer.terms(word)[0] for word, number in _NUMBERS.items() if number == key]


def _plain(text: str) -> str:
    return languages.rewritten("claim", analyzer.normalized("NFC", text))


@lru_cache(maxsize=1 << 15)
def _is(cue: Cue, token: str) -> bool:
    return bool(languages.pattern(cue, token.isascii()).fullmatch(token.lower()))


def _sentence(text: str, span: Span, parts: bool) -> Sentence:
    language = languages.of(text)
    words: set[Word] = set()
    values = set()
    last: tuple[str, ...] = ()
    tokens = list(_signed(text))
    for index, (token, denied) in enumerate(tokens):
        found = _keys(token) if parts else _keys(token)[:1]
        last = found[:1] or last
        words.update(Word(key, denied) for key in found)
        # A capital marks a name inside a sentence, and so does a change of script.
        capital = language is DEFAULT and index > 0 and token.istitle()
        named = (capital or languages.of(token) is not language) and not token.isupper()
        if found and (named or found[0].isdigit() or _NAME.match(token) or _is("weekday", token)):
            values.add(found[0])
    meant = [token for token, _ in tokens if _keys(token)]
    files = [token for token in meant if "." in token and looks_like_file(token)]
    identifiers = [t for t in meant if _IDENTIFIER.fullmatch(t) or f"--{t}" in text]
    # What may stand between a name and its value: its file, its type, and the value that it had.
    skipped = {*files, "int", "float", "number", *(token for token, denied in tokens if denied)}
    return Sentence(
        words=frozenset(words),
        keys=frozenset(word.key for word in words),
        values=frozenset(values),
        last=frozenset(last),
        language=language,
        question=is_question(text),
        span=span,
        code=frozenset(_keys(token)[0] for token in files + identifiers),
        file_words=frozenset(key for token in files for key in _keys(token)[1:]),
        settings=tuple(
            Setting(_keys(name)[0], frozenset(_keys(name)[1:]), _keys(value)[0])
            for name, value in pairwise(token for token in meant if token not in skipped)
            if name in identifiers
        ),
    )


def _signed(text: str) -> Iterator[tuple[str, bool]]:
    """The tokens, each with whether the sentence denies it or leaves it behind."""
    changing = languages.has("change", text)
    clause: list[tuple[str, bool]] = []
    denying = leaving = False
    for token in [*re.findall(_TOKEN, text), ";"]:
        if _is("pause", token):
            yield from clause
            clause, denying, leaving = [], False, False
        elif _is("denies rest", token):
            denying = True
        elif _is("denies clause", token):
            yield from ((earlier, True) for earlier, _ in clause)
            clause = []
        elif changing and (_is("from before", token) or _is("to before", token)):
            leaving = _is("from before", token)
        elif _is("denies last", token):
            _deny_last(clause)
        else:
            clause.append((token, denying or leaving))
            if changing and _is("from after", token):
                _deny_last(clause)
        if _is("joins clauses", token):
            yield from clause
            clause = []


def _deny_last(clause: list[tuple[str, bool]]) -> None:
    """Deny the last word, reaching back over a particle and a unit."""
    for index in range(len(clause))[:-4:-1]:
        token = clause[index][0]
        clause[index] = (token, True)
        is_unit = index > 0 and clause[index - 1][0].isdigit()
        if _keys(token) and not is_unit:
            return


@lru_cache(maxsize=1 << 15)
def _keys(token: str) -> tuple[str, ...]:
    """The token's own key, then those of its parts."""
    lower = token.lower()
    if quantity := _QUANTITY.fullmatch(_NUMBERS.get(lower, lower)):
        return (quantity[1],)
    terms = languages.of(token).claim_terms(token, analyzer.content_terms)
    return () if not terms or terms[0] in analyzer.listed("filler") else tuple(terms)
