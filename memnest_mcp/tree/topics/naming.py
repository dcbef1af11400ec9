"""Choosing a cluster's name and keywords from the words that its episodes use. Pure."""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import NamedTuple

from ...records import ANSWER, PLAN, Shown
from ...text import words
from .keywords import Occurrence

# How much of an episode is read. Subjects come up early in a text, and mostly in the user's words.
_MEMORY_LENGTH, _TURN_LENGTH, _REPLY_LENGTH = 1500, 500, 300
_TURNS = 16
_BAG_SIZE = 100
_REPLY_WEIGHT, _TAG_WEIGHT, _PAIR_WEIGHT, _NOT_NOUN_WEIGHT = 0.5, 3, 1.3, 0.6
_CANDIDATES, _KEYWORDS = 18, 6
_MIN_COVERAGE = 1 / 5  # The share of a cluster's episodes that must use its name.
_PROPER_NOUN = 0.7  # A name should cover its cluster, which a proper noun seldom does.
_INCUMBENT = 2  # A name stays until another is this much better.


@dataclass(slots=True)
class Usage:
    """One word in one episode."""

    occurrences: list[Occurrence] = field(default_factory=list)
    count: float = 0
    is_noun: bool = False
    as_noun: int = 0  # How many of its occurrences stand where a noun does, as after "the".


class ScoredWord(NamedTuple):
    key: str
    spelling: Occurrence
    score: float
    shared: bool  # Enough of the cluster's episodes use it for it to be the name.


Bag = dict[str, Usage]


def bag(records: Sequence[Shown]) -> Bag:
    found: Bag = defaultdict(Usage)

    def note(word: words.Mention, record: Shown, weight: float) -> None:
        usage = found[word.key]
        usage.occurrences.append(Occurrence(record, word.start, word.end))
        usage.count += weight
        usage.as_noun += word.noun
        # Korean nouns often stand bare, and what looks like a verb is marked as doubtful.
        usage.is_noun |= word.noun if word.key.isascii() else not word.doubtful

    said = [r for r in records if r.kind != "work" and r.role != "narration"]
    for record in said[:_TURNS]:
        reply = record.speaker in ("assistant", "subagent")
        length = _REPLY_LENGTH if reply else _TURN_LENGTH if record.captured else _MEMORY_LENGTH
        for word in words.mentions(record.text[:length]):
            if word.end < length - 1:  # Else the cut may have gone through it.
                note(word, record, _REPLY_WEIGHT if reply else 1)
        start = len(record.text) + 1
        for tag in record.tags:
            key = " ".join(word.key for word in words.mentions(tag) if " " not in word.key)
            if key and tag not in (PLAN, ANSWER):
                note(words.Mention(key, start, start + len(tag), True), record, _TAG_WEIGHT)
            start += len(tag) + 1
    return found


def weights(episode: Bag) -> dict[str, float]:
    """The words that an episode dwells on."""
    found = {
        key: math.log1p(usage.count) * (1 if usage.is_noun else _NOT_NOUN_WEIGHT)
        for key, usage in episode.items()
    }
    return dict(sorted(found.items(), key=lambda item: (-item[1], " " in item[0]))[:_BAG_SIZE])


def candidates(episodes: Sequence[Bag], frequency: Callable[[str], float]) -> list[ScoredWord]:
    """The nouns that these episodes dwell on and others do not, as in c-TF-IDF. Best first.

    `frequency` gives the share of all episodes that use a word.
    """
    usages: dict[str, list[Usage]] = defaultdict(list)
    for episode in episodes:
        for key, usage in episode.items():
            usages[key].append(usage)

    def score(key: str) -> float:
        stress = sum(math.log1p(usage.count) for usage in usages[key])
        rarity = math.log(1 + len(usages[key]) / len(episodes) / frequency(key))
        pair = _PAIR_WEIGHT if " " in key else 1
        return stress * rarity * pair * (_nounness(usages[key]) if key.isascii() else 1)

    nouns = (key for key, found in usages.items() if any(usage.is_noun for usage in found))
    nouns = (key for key in nouns if " " not in key or len(usages[key]) > 1)
    needed = max(2, _MIN_COVERAGE * len(episodes))
    return [
        ScoredWord(key, _spelling(usages[key]), score(key), len(usages[key]) >= needed)
        for key in sorted(nouns, key=lambda key: (-score(key), key))[:_CANDIDATES]
    ]


def choose(
    found: Sequence[ScoredWord], *, taken: Collection[str] = (), incumbent: str | None = None
) -> list[Occurrence]:
    """The name, then other keywords; nothing if the episodes have no word in common.

    `taken` and `incumbent` are names in lower case: those of other clusters, and this one's so far.
    """

    def fitness(word: ScoredWord) -> float:
        name = word.spelling.text
        proper = _PROPER_NOUN if name[0].isupper() else 1
        return word.score * proper * (_INCUMBENT if name.lower() == incumbent else 1)

    used = [words.keys(name) for name in taken]  # So that "story" rules out "stories".
    names = [w for w in found if w.shared and words.keys(w.spelling.text) not in used]
    if not names:
        return []
    chosen = [max(names, key=fitness)]
    for word in sorted(found, key=lambda word: -word.score):
        if not any(_overlap(word.key, other.key) for other in chosen):
            chosen.append(word)
    return [word.spelling for word in chosen[:_KEYWORDS]]


def _nounness(usages: Sequence[Usage]) -> float:
    """From 0.3 for a word that is mostly a verb, such as "watched", to 1 for a plain noun."""
    occurrences = sum(len(usage.occurrences) for usage in usages)
    return min(1, 0.3 + 1.5 * (sum(usage.as_noun for usage in usages) + 0.3) / (occurrences + 1))


def _spelling(usages: Iterable[Usage]) -> Occurrence:
    """As it is most often written, with a liking for plurals and none for a sentence's capital."""
    occurrences = [one for usage in usages for one in usage.occurrences]
    counts = Counter(one.text for one in occurrences)

    def liking(text: str) -> int:
        return counts[text] * (3 if text.islower() else 1) * (4 if text.endswith("s") else 1)

    # Every briefing reads the record that has it, so a short one is best.
    return max(occurrences, key=lambda one: (liking(one.text), -len(one.record.text)))


def _overlap(one: str, other: str) -> bool:
    pairs = product(one.split(), other.split())
    return any(a.startswith(b[:5]) or b.startswith(a[:5]) for a, b in pairs)
