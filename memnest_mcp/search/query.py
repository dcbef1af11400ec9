"""Reading a query: its words, and what kind of thing it asks for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property

from ..system import times
from ..text import analyzer, intent, periods

_LONGEST_WHOLE = 300  # Characters. One vector cannot stand for more, nor coverage mean much.
_PART = re.compile(r"\S.{0,239}?(?:(?<=[.?!。])\s|$)|\S.{0,239}(?=\s)|\S.{0,239}", re.MULTILINE)
_RAREST_PARTS = 3

_ROLES = ("user", "assistant", "system", "tool")
_INTERJECTION = re.compile(
    r"\W*(?:ok(?:ay)?|y(?:es|eah|ep)|no(?:pe)?|sure|thanks?|thx|please|sorry|h(?:i|ello|ey|m+)|bye"
    r"|lol|(?:ha)+|o+h|wow|oops|good|great|nice|cool|perfect|lgtm|continue|[^ -~]+)\W*",
    re.IGNORECASE,
)
_INSTRUCTION = re.compile(
    r"""
      ^\W*(?:please|let['’]?s|(?:can|could|would)\ you(?!\ (?:tell|remind))|i\ (?:need|want)\ to)\b
    | ^\W*(?:add|build|change|convert|create|delete|fix|implement|make|move|refactor|remove|rename
           |replace|run|set\ up|switch|update|upgrade|write)\ (?:\S+\ ){2}
    | ^(?!\W*(?:wh(?:at|ich|o|en|ere|y)|how|is|are|do|does|did|tell|explain|remind)\b)
      [^?]*(?:\ \S+){4}[.!]\s*\Z
    | (?<!알려)(?<!알려\ )(?<!말해)(?:줘|주세요|줄래|하자|봐)\W*\Z
    """,
    re.VERBOSE | re.IGNORECASE,
)
_CAUSE = re.compile(r"\b(?:why|how come|cause[ds]?|reason)\b|왜|원인|이유|때문|던\b", re.I)
_AMOUNT = re.compile(r"\b(?:how (?:long|many|much|often|big)|when)\b|몇|얼마|언제|며칠", re.I)
_TIME = re.compile(
    r"^\W*(?:when|how long)\b|\b(?:what|which) (?:year|month|date|day)\b|언제", re.IGNORECASE
)
# What nobody types by chance. Names of products (PostgreSQL, Node.js, S3) are only rare words.
_IDENTIFIER = re.compile(
    r"""
      _ | :: | /\w+[/.]                                 # snake_case, a::b, a/path/name
    | ^[a-z][\w.-]+\.(?!io$|com$)[a-z]{1,5}$            # file.name
    | ^[a-z]{2,}[A-Z][a-z] | (?:[A-Z][a-z]+){3}         # camelCase, OrderNotFound
    | ^(?=.{13})[A-Z][a-z]+[A-Z] | ^[A-Z]{5,}$          # DeadlockDetected, EXDEV
    | ^(?=.*\d)(?!\d+[A-Za-z]{1,3}$|[\d:-]+$).{4} | ^\d{5} | [A-Z]-\d  # 40P01, but not 10min
    """,
    re.VERBOSE,
)
_TOKEN = re.compile(r"[A-Za-z\d]+(?:[_./:-]+[A-Za-z\d]+)*")
_WORD = re.compile(r"[가-힣]+|[^\s가-힣]+")


@dataclass(frozen=True)
class Query:
    text: str
    speakers: tuple[str, ...] = ()  # Those it names, in order.

    @cached_property
    def terms(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(analyzer.terms(self.text)))

    @cached_property
    def words(self) -> dict[str, frozenset[str]]:
        """The terms of each word that has any. A Korean word or an identifier has several."""
        found = {word: frozenset(analyzer.terms(word)) for word in _WORD.findall(self.text)}
        return {word: terms for word, terms in found.items() if terms and terms <= set(self.terms)}

    @cached_property
    def names(self) -> set[str]:
        """The terms of capitalized words, such as Redis. English capitalizes its first anyway."""
        tokens = _TOKEN.findall(self.text)[self.text.isascii() :]
        return {analyzer.terms(t)[0] for t in tokens if t[0].isupper()}.intersection(self.terms)

    @cached_property
    def identifiers(self) -> set[str]:
        tokens = _TOKEN.findall(self.text)
        return {analyzer.terms(token)[0] for token in tokens if _IDENTIFIER.search(token)}

    @cached_property
    def dated(self) -> tuple[periods.Period, str] | None:
        return periods.named(self.text, times.local_day(times.now()))

    @cached_property
    def is_small_talk(self) -> bool:
        """One ordinary word, such as "retry", is a search even if it could steer a conversation."""
        chatty = not self.terms or " " in self.text.strip() or _INTERJECTION.fullmatch(self.text)
        return bool(chatty) and not intent.subject(self.text)

    @property
    def instructs(self) -> bool:
        return bool(_INSTRUCTION.search(self.text))

    @property
    def asks_cause(self) -> bool:
        return bool(_CAUSE.search(self.text))

    @property
    def asks_amount(self) -> bool:
        return bool(_AMOUNT.search(self.text))

    @property
    def asks_time(self) -> bool:
        return bool(_TIME.search(self.text))

    def about(self, speakers: Iterable[str]) -> "Query":
        """What is left to match once a turn's speaker and date have matched for their words."""
        text = self.text.replace(self.dated[1], " ") if self.dated else self.text
        named = {}
        for speaker in speakers:
            if speaker.strip() and speaker.lower() not in _ROLES:
                name = "|".join(map(re.escape, (speaker, speaker.split()[0])))
                pattern = re.compile(rf"(?<!\w)(?:{name})(?:['’]s|[가-힣]{{1,3}})?(?!\w)", re.I)
                if match := pattern.search(self.text):
                    named[speaker] = match.start()
                    text = pattern.sub(" ", text)
        rest = " ".join(text.split())
        in_order = tuple(sorted(named, key=named.__getitem__))
        return Query(rest if intent.subject(rest) else self.text, in_order)


def is_long(text: str) -> bool:
    return len(text) > _LONGEST_WHOLE


def whole(text: str) -> Query:
    return Query(unicodedata.normalize("NFC", text[: 4 * _LONGEST_WHOLE]).strip())


def parts(text: str) -> list[Query]:
    """The sentences and lines of a long query."""
    found = _PART.findall(unicodedata.normalize("NFC", text))
    return [Query(part) for part in dict.fromkeys(map(str.strip, found))]


def telling(parts: list[Query], frequencies: Mapping[str, int]) -> list[Query]:
    """A request stands at either end of what was pasted, and a known error anywhere in it."""

    def rarity(part: Query) -> float:
        known = {term: 1 / frequencies[term] for term in part.terms if term in frequencies}
        exact = sum(known.get(term, 0) for term in part.identifiers)
        return exact + sum(known.values()) / (len(part.terms) + 5)

    rarest = sorted(parts[1:-1], key=rarity, reverse=True)[:_RAREST_PARTS]
    return list(dict.fromkeys([*parts[:1], *parts[-1:], *filter(rarity, rarest)]))
