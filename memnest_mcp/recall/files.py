"""What earlier sessions said of a file that is worth hearing before it is changed again.

Most files that are edited were edited before, so this is sparing. A warning is told if the edit
changes the code that it names. A reason is told only if the edit takes out or rewrites that code,
since adding lines undoes no decision.
"""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

from ..hosts.calls import Diff
from ..records import Record, Shard
from ..store.precedents import Precedents
from ..store.store import Store

_EXCHANGES = 30  # The latest that changed the file.
_SESSIONS = 20  # The latest that changed any file.
_LEAST_HOT = 4  # Fewer sessions may all belong to one task.
_FEW_FILES = _FEW_EXCHANGES = 2
# A name that more of a project's passages hold says little about which code is meant.
_COMMON_SHARE, _LEAST_COMMON = 0.005, 10
_LEAST_SAID, _LEAST_TO_TELL = 3, 8  # Words.
_SAID, _CHANGE_READ = 0.8, 20_000  # A share of a sentence's words, and characters.
_DEFINITION = r"(?:\w+ ){0,3}(?:def|fn|fun|func|function|class|struct|interface|type) "
_IDENTIFIER = r"""(?ax)
    \b (?=\w{0,80}(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z])) \w{6,80} \b  # In camelCase or snake_case.
    (?!\.[a-z]{1,4}\b(?!\())                                    # Not a file's name.
"""


class Remark(NamedTuple):
    shared: int  # How many of the edit's identifiers it has.
    outcome: Record
    text: str


@dataclass
class History:
    _store: Store
    _names: list[str]  # The paths that the file has had.
    _shard: Shard
    _masked: Callable[[Record], Record]

    def remarks(self, diff: Diff, session: str | None) -> Iterator[Remark]:
        """For this edit, from the outcomes of other sessions, the latest first."""
        precedents = Precedents(self._store)
        history = precedents.work(self._names, self._shard, _EXCHANGES)
        if len(sessions := {work.session for work in history}) >= _LEAST_HOT:
            latest = precedents.editing_sessions(self._shard, _SESSIONS)
            if 2 * len(sessions.intersection(latest)) > len(latest):
                return
        history = [work for work in history if work.session != session]
        edited, young = _identifiers("\n".join(diff)), len(history) <= _FEW_EXCHANGES
        for work in history if edited or young else ():
            outcome = precedents.outcome(work)
            if outcome and (young or any(name in outcome.text for name in edited)):
                yield from self._in(outcome, work, diff, young)

    def _in(self, outcome: Record, work: Record, diff: Diff, young: bool) -> Iterator[Remark]:
        from ..text import paths
        from .reasons import reasons

        shown = "\n".join(diff)
        edited = _identifiers(shown)
        for reason, lead, warns in reasons(self._masked(outcome).text):
            named = list(filter(paths.looks_like_file, paths.possible_paths(reason)))
            names_it = any(paths.means(word, name) for word in named for name in self._names)
            if not names_it and any(paths.means(w, path) for w in named for path in work.paths):
                continue  # It is about another file of that exchange.
            if (at_stake := _at_stake(diff, warns)) is None:
                continue
            shared = edited & _identifiers(reason)
            by_name = shared & _identifiers(at_stake) and (len(shared) > 1 or self._is_rare(shared))
            about_file = young and (names_it or len(work.paths) <= _FEW_FILES)
            relevant = by_name or (about_file and (warns or _may_concern(reason, at_stake)))
            if relevant and not _is_in_view(reason, shown):
                yield Remark(len(shared), outcome, lead + reason)

    def _is_rare(self, identifiers: set[str]) -> bool:
        from ..text import analyzer

        terms = {analyzer.terms(name)[0] for name in identifiers}
        corpus = self._store.passages.corpus([self._shard], terms)
        common = max(_LEAST_COMMON, _COMMON_SHARE * corpus.passages)
        return any(corpus.frequencies.get(term, 0) <= common for term in terms)


def _is_in_view(sentence: str, change: str) -> bool:
    """Whether the edited text says it already, as a comment may."""
    from ..text import words

    said = words.keys(sentence)
    if len(said) < _LEAST_SAID:
        return False  # The code has its own names, whatever the sentence says of them.
    return len(said & words.keys(change[:_CHANGE_READ])) >= _SAID * len(said)


def _at_stake(diff: Diff, warns: bool) -> str | None:
    """The changed lines that a sentence could be about, and the definitions around them.

    None for a reason, if the edit only adds lines.
    """
    old, new = (Counter(map(str.strip, side.splitlines())) for side in diff)
    if any(diff) and not (warns or old - new):
        return None
    changed = [*(old - new), *(new - old if warns else ())]
    return "\n".join([*changed, *(line for line in old if re.match(_DEFINITION, line))])


def _may_concern(sentence: str, code: str) -> bool:
    """Whether they share a word, or the code has too few to tell."""
    from ..text import analyzer

    terms = set(analyzer.content_terms(code[:_CHANGE_READ]))
    return len(terms) < _LEAST_TO_TELL or not terms.isdisjoint(analyzer.content_terms(sentence))


def _identifiers(text: str) -> set[str]:
    return set(re.findall(_IDENTIFIER, text))
