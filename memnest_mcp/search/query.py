"""Reading a query: its words, and what kind of thing it asks for."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from functools import cached_property
from os.path import commonprefix

from ..system import times
from ..text import analyzer, dates, intent, languages, sentences
from ..text.languages import SCRIPTS
from ..text.languages.interface import Vocabulary, Word

RARE = 5  # Passages. A term in more of them names a subject, not a record.
MAX_WHOLE = 300  # Characters. One vector cannot stand for more, nor coverage mean much.
_PART = re.compile(r"\S.{0,239}(?=\s|$)|\S.{0,239}")
_RAREST_PARTS = 3
_ATTACHED = re.compile(r"https?://\S+|(?<!\S)@\S*[./]\S+|\[Image #\d+\]")  # Links, files, pictures.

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
_WORD = re.compile(rf"[{SCRIPTS}]+|[^\s{SCRIPTS}]+")
_FIRST_WORD = re.compile(r"(?:^|[.?!]\s+)(\S+)")
_SHORT_NAME = 4  # Letters. So few occur inside other names by chance.
_OPENING_PUNCTUATION = "\"'`([“‘"
_MAX_LOOKUPS = 20  # Words, as each takes about a millisecond.


def _no_vocabulary(prefixes: set[str]) -> set[str]:
    return set()


class Compound:
    """A name of several words, which the store may write in another way."""

    def __init__(self, written: str) -> None:
        self.term, *self.parts = analyzer.terms(written)
        joined = re.sub("[_-]", "", written).lower()
        # What its term has in any naming convention, and inside a longer name.
        self.letters = commonprefix([joined, analyzer.terms(joined)[0]])  # noqa: RUF071
        last = re.split(r"\.|::", written)[-1]
        self.unqualified = set(analyzer.terms(last)[:1] if _IDENTIFIER.search(last) else ())


@dataclass(frozen=True)
class Query:
    text: str
    vocabulary: Vocabulary = _no_vocabulary  # In which loanwords are looked up.
    # For each compound name that the store lacks, the store's terms that it stands for.
    aliases: Mapping[str, set[str]] = field(default_factory=dict, hash=False)
    speakers: tuple[str, ...] = ()  # Those it names, in order.
    today: date = field(default_factory=lambda: times.local_day(times.now()))

    @cached_property
    def words(self) -> list[Word]:
        """Stop words count only where there is nothing else. Never empty."""
        found = {word.terms: word for word in self._words.values() if word.terms}
        stop_words = dict.fromkeys(() if found else analyzer.terms(self.text) or [""])
        return [*found.values(), *(Word(term, (term,)) for term in stop_words)]

    @cached_property
    def specific_words(self) -> list[Word]:
        """Such as "Redis" in "what do we know about Redis?". Never empty."""
        return [word for word in self.words if word.is_name or not word.is_general] or self.words

    @cached_property
    def _words(self) -> dict[str, Word]:
        """By the way that each is written."""
        found = {}
        for at, written in enumerate(dict.fromkeys(_WORD.findall(self.text))):
            text = written.lstrip(_OPENING_PUNCTUATION) or written
            vocabulary = self.vocabulary if at < _MAX_LOOKUPS else _no_vocabulary
            word = languages.of(text).query_word(text, analyzer.content_terms, vocabulary)
            named = word.is_name and written not in self._capitalized_anyway
            found[written] = word._replace(
                is_name=named or bool(self.identifiers & {*word.terms}),
                is_general=word.is_general or analyzer.listed("enquiry").issuperset(word.terms),
                variants=(*word.variants, *self._aliases_of(word.terms)),
            )
        return found

    @cached_property
    def _capitalized_anyway(self) -> set[str]:
        """The words that open an English sentence, or all of a text in title case."""
        if not self.text.isascii():
            return set()
        in_title_case = not re.search(r"(?<!\S)[a-z]", self.text)
        return set(self.text.split() if in_title_case else _FIRST_WORD.findall(self.text))

    @cached_property
    def terms(self) -> set[str]:
        return {term for word in self.words for term in (*word.terms, *word.variants)}

    @cached_property
    def respelled(self) -> str:
        """With loanwords in English, as a model knows them."""

        def respell(written: re.Match[str]) -> str:
            word = self._words[written[0]]
            return written[0].replace(word.text, word.source or word.text)

        return _WORD.sub(respell, self.text)

    @cached_property
    def identifiers(self) -> set[str]:
        tokens = analyzer.ascii_tokens(self.text)
        return {analyzer.terms(token)[0] for token in tokens if _IDENTIFIER.search(token)}

    @cached_property
    def exact_terms(self) -> set[str]:
        """Its identifiers or its only specific word, and the aliases of those."""
        first, *others = self.specific_words
        alone = not others and len(analyzer.ascii_tokens(first.text)) == 1
        found = self.identifiers.union(first.terms[:1] if alone else ())
        return found.union(self._aliases_of(found))

    def compounds(self) -> list[Compound]:
        tokens = analyzer.ascii_tokens(self.text)
        found = (Compound(token) for token in tokens if len(analyzer.terms(token)) > 1)
        return [one for one in found if len(one.letters) > _SHORT_NAME][:_MAX_LOOKUPS]

    def _aliases_of(self, terms: Iterable[str]) -> list[str]:
        return sorted({alias for term in terms for alias in self.aliases.get(term, ())})

    @cached_property
    def dated(self) -> dates.Named | None:
        return dates.named(self.text, self.today)

    @cached_property
    def is_small_talk(self) -> bool:
        """Such as "ok, go on". Without an interjection the same words are a search: "why go?"."""
        words = re.findall("[a-z]+", self.text.lower())
        chatty = not words or any(map(languages.pattern("interjection").fullmatch, words))
        return chatty and not intent.subject(self.text)

    def within(self, projects: Iterable[str]) -> "Query":
        """Without the names of the projects that are searched, which their records seldom give."""
        text = self.text
        for name in projects:
            text = _mention(name).sub(" ", text)
        return self if text == self.text else self._reduced_to(text)

    def about(self, speakers: Iterable[str]) -> "Query":
        """What is left to match once a turn's speaker and date have matched for their words."""
        text = self.text.replace(self.dated.words, " ") if self.dated else self.text
        named = {}
        for speaker in speakers:
            if speaker.strip() and speaker.lower() not in _ROLES:
                pattern = _mention(speaker, speaker.split()[0])
                if match := pattern.search(self.text):
                    named[speaker] = match.start()
                    text = pattern.sub(" ", text)
        in_order = tuple(sorted(named, key=named.__getitem__))
        return replace(self._reduced_to(text), speakers=in_order) if named or self.dated else self

    def _reduced_to(self, rest: str) -> "Query":
        return replace(self, text=" ".join(rest.split())) if intent.subject(rest) else self


def _mention(*names: str) -> re.Pattern[str]:
    """One of the names, with its ending, but not as a part of a path or an identifier."""
    name, suffix = "|".join(map(re.escape, names)), languages.pattern("name suffix").pattern
    return re.compile(rf"(?<![\w./-])(?:{name})(?:{suffix})?(?![./-]?\w)", re.I)


def whole(text: str) -> Query:
    return Query(unicodedata.normalize("NFC", text[: 4 * MAX_WHOLE]).strip())


def parts(text: str, *, is_prompt: bool) -> list[Query]:
    """The sentences and lines of a long query, or of a prompt, which may say several things."""
    if not is_prompt and len(text) <= MAX_WHOLE:
        return []
    text = unicodedata.normalize("NFC", _ATTACHED.sub(" ", text) if is_prompt else text)
    found = (part for span in sentences.split(text) for part in _PART.findall(text, *span))
    return [Query(part) for part in dict.fromkeys(map(str.strip, found)) if intent.subject(part)]


def most_specific(parts: list[Query], frequencies: Mapping[str, int]) -> list[Query]:
    """A request stands at either end of what was pasted, and a known error anywhere in it."""

    def rarity(part: Query) -> float:
        terms = set(analyzer.terms(part.text))
        known = {term: 1 / frequencies[term] for term in terms if term in frequencies}
        exact = sum(known.get(term, 0) for term in part.identifiers)
        return exact + sum(known.values()) / (len(terms) + 5)

    rarest = sorted(parts[1:-1], key=rarity, reverse=True)[:_RAREST_PARTS]
    return list(dict.fromkeys([*parts[:1], *parts[-1:], *filter(rarity, rarest)]))
