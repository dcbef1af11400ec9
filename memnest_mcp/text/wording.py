"""A sentence as the words that carry its meaning, each affirmed or denied. Pure."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from . import analyzer

# Tokens are bounded, so that the patterns below stay quick on any text.
_TOKEN = re.compile(r"[가-힣]{1,32}|[^\W가-힣]{1,32}(?:[-./:'’][^\W가-힣]{1,32}){0,7}|[,;()—]")
_SENTENCE_END = re.compile(r"(?<=[.!?。])\s+|\n")
_THOUSANDS = re.compile(r"(?<=\d),(?=\d{3}(?!\d))")
_UNIT = re.compile(
    r"(?<=\d)([초분시일주월년개번회원명건배])(?:간?(에서)|간?[이입으을은에까부마][가-힣]*|간)"
)
_QUANTITY = re.compile(r"v?(\d+(?:[.:]\d+)*)[a-z]{0,3}")
_HANGUL = re.compile("[가-힣]")
_LIGHT_VERB = re.compile("(?<=[가-힣]{2})[하합했되됩됐입였].*다$")
_NAME = re.compile(r".*[\d_./:]|.+[A-Z].*[a-z]|.*[a-z].*[A-Z]|.요일")  # eu-1, MySQL; not API.

_PAUSES = frozenset([*",;()—", "but", "so", "because", "since", "하지만", "그래서"])
# English denies what follows, to the next pause. Korean denies what came before.
_DENIES_REST = re.compile(
    r"not?|never|cannot|.+n['’]t|without|instead|rather|avoid|dropped|previously"
)
_MEANS_NOT = re.compile(r"\b(?:stop(?:ped)? using|over(?= [A-Z]))")
_JOINS_CLAUSES = re.compile(
    ".+(?:하고|이고|쓰고|되고|하며|는데|인데|지만|니까|어서|아서|해서|라서)"
)
_DENIES_CLAUSE = re.compile(
    "않.*|안|못|없.+|금지.*|마|마라|마세요|말자|말아.*|말라.*|말것|폐기.*|제거[했됐함됨].*|걷어[냈냄].*"
    "|removed|retired|deprecated|gone|forbidden"
)
_DENIES_LAST = re.compile("대신에?|말고|아니.+|아닌|아님|아닙니다")
_CHANGE = re.compile(
    r"\b(?:mov|chang|switch|migrat|renam|rais|lower|bump|upgrad)\w+|바[꾸꿨꿔뀌뀜]|변경|옮[기겼겨김]|전환"
)

_NUMBER_WORDS = "zero one two three four five six seven eight nine ten eleven twelve"
_NUMBERS = {word: str(value) for value, word in enumerate(_NUMBER_WORDS.split())}
_NUMBERS |= {"하나": "1", "하나만": "1", "둘": "2", "두": "2", "셋": "3", "넷": "4", "다섯": "5"}
# The ways of saying that something is so, which differ freely between two tellings of one fact.
_FILLER = frozenset(analyzer.terms("""
    use run set let keep put get want need like prefer decide choose chose pick switch move
    change always now longer anymore currently only every please ok okay yes sure remember note
    us user project default 사용 쓰고 쓰는 쓰기 쓰자 써요 써줘 씁니 가자 결정 설정 변경 바꾸 바꿔
    항상 이제 앞으로 현재 지금 기억 선호
"""))  # fmt: skip


class Word(NamedTuple):
    key: str
    denied: bool


class Sentence(NamedTuple):
    words: frozenset[Word]
    keys: frozenset[str]
    values: frozenset[str]  # The keys of numbers and names: what a correction usually changes.
    last: frozenset[str]  # The key of its last word, where both languages put what is new.
    korean: bool
    question: bool


def keys(text: str) -> set[str]:
    """Every key in the text, much faster than by its sentences."""
    return {key for token in set(_TOKEN.findall(_plain(text))) for key in _keys(token)}


def sentences(text: str, *, parts: bool) -> list[Sentence]:
    """With `parts`, a compound also counts as its parts, as localhost:8080 does as 8080."""
    found = (_sentence(piece, parts) for piece in _SENTENCE_END.split(_plain(text)))
    return [sentence for sentence in found if sentence.words]


def spelled_out(key: str) -> list[str]:
    """The search terms of a small number's words, which have the same key as its digits."""
    return [analyzer.terms(word)[0] for word, number in _NUMBERS.items() if number == key]


def is_korean(key: str) -> bool:
    return bool(_HANGUL.search(key))


def _plain(text: str) -> str:
    if not unicodedata.is_normalized("NFC", text):
        text = "".join(
            unicodedata.normalize("NFC", part) for part in re.findall("(?s).{1,500}", text)
        )
    return _UNIT.sub(r"\1 \2", _THOUSANDS.sub("", text))


def _sentence(text: str, parts: bool) -> Sentence:
    korean = is_korean(text)
    words: set[Word] = set()
    values = set()
    last: tuple[str, ...] = ()
    for index, (token, denied) in enumerate(_signed(text)):
        found = _keys(token) if parts else _keys(token)[:1]
        last = found[:1] or last
        words.update(Word(key, denied) for key in found)
        # A capital marks a name inside an English sentence, and the alphabet inside a Korean one.
        named = not is_korean(token) if korean else index > 0 and token.istitle()
        if found and (found[0].isdigit() or _NAME.match(token) or (named and not token.isupper())):
            values.add(found[0])
    keys = frozenset(word.key for word in words)
    question = text.rstrip().endswith("?")
    return Sentence(frozenset(words), keys, frozenset(values), frozenset(last), korean, question)


def _signed(text: str) -> Iterator[tuple[str, bool]]:
    """The tokens, each with whether the sentence denies it or leaves it behind."""
    changing = bool(_CHANGE.search(text.lower()))
    clause: list[tuple[str, bool]] = []
    denying = leaving = False
    for token in [*_TOKEN.findall(_MEANS_NOT.sub("not", text)), ";"]:
        lower = token.lower()
        if lower in _PAUSES:
            yield from clause
            clause, denying, leaving = [], False, False
        elif _DENIES_REST.fullmatch(lower):
            denying = True
        elif _DENIES_CLAUSE.fullmatch(token):
            yield from ((earlier, True) for earlier, _ in clause)
            clause = []
        elif changing and lower in ("from", "to"):
            leaving = lower == "from"
        elif _DENIES_LAST.fullmatch(token):
            _deny_last(clause)
        else:
            clause.append((token, denying or leaving))
            if changing and token.endswith("에서"):
                _deny_last(clause)
        if _JOINS_CLAUSES.fullmatch(token):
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
    # The analyzer keeps a stop word that stands alone, so give it company.
    terms = analyzer.terms(f"{_LIGHT_VERB.sub('', token)} 0")[:-1]
    if is_korean(token) and terms:
        if terms[-1].endswith("다"):  # A plain verb, whose stem changes with its ending.
            return ()
        if len(token) == 2 and token[1] in "은는을를":
            terms = terms[-1:]
    return () if not terms or terms[0] in _FILLER else tuple(terms)
