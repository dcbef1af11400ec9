"""What a language's module provides."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Literal, NamedTuple, Protocol

# What a language can recognize by a regular expression. It may leave out any of them.
Cue = Literal[
    # Searched for in a sentence or a prompt, in lower case.
    "question", "final ending", "save request", "instruction",
    "asks own words", "change", "dependent", "manners", "narration",
    "names a date", "beside a date", "announcement", "polite opening",
    "under way",  # Its writer is in the middle of a step, rather than thinking or standing by.
    "unfinished",  # Without what came after its colon it is no sentence: "Set the limit to".
    "rule",  # It lays one down.
    "rejected",  # A match covers what a sentence denies or leaves behind: "pnpm, [not npm]".
    "naming",  # Its group is the word that a sentence gives as the value: "the user is [svc_ci]".
    "predicate", "opening clause", "occasion",  # "/tmp [is] full", "[In] CI, lint [before] it".
    "reason",  # A match opens the clause that gives one.
    # Whether it names an error's cause or remedy, only tells how work is going, or is unsure.
    "diagnosis", "progress", "guess",
    "polite request",  # A question in form only.
    "choice",  # Its groups are the tool that a rule says to use.
    "request",  # Wider than "instruction": anything in which a user asks for something.
    # What a sentence does, and how a focus asks for such sentences.
    "decision", "reversal", "correction", "finding",
    "asks decision",
    "repair", "procedure",  # A title of a bug's fix; a question of how the work is to go on.
    # Matched against one whole word, in lower case. A link joins or qualifies, and so is no part
    # of the name of a command.
    "interjection", "link",
    # Matched against text as it is written.
    "abbreviation", "name suffix", "days ago",
]  # fmt: skip
# Each of these word lists has the names of one routine step.
Activity = Literal["installing", "testing", "linting", "committing", "pushing", "merging"]
WordList = Activity | Literal[
    "small talk",  # It only steers a conversation: "ok, go on".
    "routine",  # Asked for at the end of any task: "commit and push".
    "chores",  # Asked for often, about other code each time: "address the review comments".
    "work",  # Names work in general, and no subject: "what is left from the last session?"
    "filler",  # Differs freely between two wordings of one fact.
    "enquiry",  # Asks what is known of a subject: "any history on the cache?"
    "emphasis",  # Can be left out of a rule without changing it.
    "time",
]  # fmt: skip
# A period is rewritten into "FIRST..LAST", "since FIRST", "last 3 day" or "2 week ago".
Rewrite = Literal["date", "period"]
RelativeDates = dict[str, tuple[Literal["day", "week", "month"], int]]  # How many of which ago.
Analyze = Callable[[str], list[str]]
Vocabulary = Callable[[set[str]], set[str]]  # The stored terms that begin with these prefixes.


class Mention(NamedTuple):
    """A word, or a pair of words, that could name a subject."""

    key: str  # The same for "Deploy" and "deploys".
    start: int
    end: int
    noun: bool  # The grammar around it shows that it is a noun.
    doubtful: bool = False  # It is a word only if it is a noun somewhere else.
    begins_pair: bool = True
    ends_pair: bool = True


class Word(NamedTuple):
    """A word of a query, without its inflection."""

    text: str
    terms: tuple[str, ...]  # Its parts. A text that has them all has the word.
    variants: tuple[str, ...] = ()  # Terms that each stand for the whole word.
    is_noun: bool = True  # False for what may be a verb.
    is_name: bool = False  # It has no synonym, so a text on its subject will have it.
    source: str | None = None  # Of a loanword: its spelling in English.
    is_general: bool = False  # As "know" and "issue" are, which go with any subject.


class Language(Hashable, Protocol):
    SCRIPT: str  # Its own letters, as in a character class. Empty for the Latin alphabet.
    SUFFIXES: frozenset[str]  # Particles and endings, which a search leaves off a word.
    CUES: dict[Cue, str]
    WORDS: dict[WordList, str]
    NUMBERS: dict[str, str]  # Small numbers in words, and their digits.
    MONTHS: dict[str, int]  # Their names in lower case, and their numbers.
    WEEKDAYS: list[str]  # From Monday on, in lower case.
    TODAY: str
    DATES: list[str]  # Patterns with the groups year, month and day; the most exact first.
    RELATIVE_DATES: RelativeDates
    REWRITES: dict[Rewrite, dict[str, str]]  # Substitutions made before such a text is read.

    def terms(self, word: str) -> list[str]:
        """The search terms of one word; none for a stop word. These are stored."""

    def claim_terms(self, word: str, analyze: Analyze) -> list[str]:
        """Those of a word's terms that stay the same when a fact is told in other words."""

    def mentions(self, text: str, words: Sequence[re.Match[str]]) -> Iterable[Mention]:
        """Those of these consecutive words of `text` that could name a subject."""

    def query_word(self, word: str, analyze: Analyze, vocabulary: Vocabulary) -> Word:
        """All the ways in which a text may have a word of a query. A stop word has no terms."""


def bigrams(run: str) -> list[str]:
    return [run[at : at + 2] for at in range(max(len(run) - 1, 1))]


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def word_list(text: str) -> tuple[str, ...]:
    return tuple(text.split())
