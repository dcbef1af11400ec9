"""Reading a query: its words, and what kind of thing it asks for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from ..system import times
from ..text import analyzer, dates, intent, languages, sentences
from ..text.languages import SCRIPTS

RARE = 5  # Passages. A term in more of them names a subject, not a record.
_LONGEST_WHOLE = 300  # Characters. One vector cannot stand for more, nor coverage mean much.
_PART = re.compile(r"\S.{0,239}(?=\s|$)|\S.{0,239}")
_RAREST_PARTS = 3

_ROLES = ("user", "assistant", "subagent", "teammate", "system", "tool")  # Speakers without a name.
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
_WORD = re.compile(rf"[{SCRIPTS}]+|[^\s{SCRIPTS}]+")


@dataclass(frozen=True)
class Query:
    text: str
    speakers: tuple[str, ...] = ()  # Those it names, in order.
    today: date = field(default_factory=lambda: times.local_day(times.now()))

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
    def dated(self) -> dates.Named | None:
        return dates.named(self.text, self.today)

    @cached_property
    def is_small_talk(self) -> bool:
        """Such as "ok, go on". Without an interjection the same words are a search: "why go?"."""
        words = re.findall("[a-z]+", self.text.lower())
        chatty = not words or any(map(languages.pattern("interjection").fullmatch, words))
        return chatty and not intent.subject(self.text)

    @property
    def instructs(self) -> bool:
        return languages.has("instruction", self.text)

    def about(self, speakers: Iterable[str]) -> "Query":
        """What is left to match once a turn's speaker and date have matched for their words."""
        text = self.text.replace(self.dated.words, " ") if self.dated else self.text
        named, suffix = {}, languages.pattern("name suffix").pattern
        for speaker in speakers:
            if speaker.strip() and speaker.lower() not in _ROLES:
                name = "|".join(map(re.escape, (speaker, speaker.split()[0])))
                pattern = re.compile(rf"(?<!\w)(?:{name})(?:{suffix})?(?!\w)", re.I)
                if match := pattern.search(self.text):
                    named[speaker] = match.start()
                    text = pattern.sub(" ", text)
        rest = " ".join(text.split())
        in_order = tuple(sorted(named, key=named.__getitem__))
        return Query(rest if intent.subject(rest) else self.text, in_order, self.today)


def is_long(text: str) -> bool:
    return len(text) > _LONGEST_WHOLE


def whole(text: str) -> Query:
    return Query(unicodedata.normalize("NFC", text[: 4 * _LONGEST_WHOLE]).strip())


def parts(text: str) -> list[Query]:
    """The sentences and lines of a long query."""
    text = unicodedata.normalize("NFC", text)
    found = (part for span in sentences.split(text) for part in _PART.findall(text, *span))
    return [Query(part) for part in dict.fromkeys(map(str.strip, found))]


def telling(parts: list[Query], frequencies: Mapping[str, int]) -> list[Query]:
    """A request stands at either end of what was pasted, and a known error anywhere in it."""

    def rarity(part: Query) -> float:
        known = {term: 1 / frequencies[term] for term in part.terms if term in frequencies}
        exact = sum(known.get(term, 0) for term in part.identifiers)
        return exact + sum(known.values()) / (len(part.terms) + 5)

    rarest = sorted(parts[1:-1], key=rarity, reverse=True)[:_RAREST_PARTS]
    return list(dict.fromkeys([*parts[:1], *parts[-1:], *filter(rarity, rarest)]))
