"""What earlier sessions said of a file that is worth hearing before it is changed again.

Most files that are edited were edited before, so this is sparing. A sentence has to give a reason
or a warning. And it has to name code that the edit touches, unless the file has little history.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ..records import Record, Shard
from ..store.precedents import Precedents
from ..store.store import Store

_EXCHANGES = 40  # The latest that changed the file.
_SESSIONS = 20  # The latest that changed any file.
_LEAST_HOT = 4  # Fewer sessions may all belong to one task.
_FEW_FILES = _FEW_EXCHANGES = 2
# A name that more of a project's passages hold says little about which code is meant.
_COMMON_SHARE, _LEAST_COMMON = 0.005, 10
# What only code is called: snake_case, or camelCase with or without a capital. Not a file's name.
_IDENTIFIER = (
    r"(?a)\b(?=\w{0,80}(?:[a-z][A-Z]|[A-Za-z]_[A-Za-z]))\w{6,80}\b(?!\.[a-z]{1,4}\b(?!\())"
)


class Remark(NamedTuple):
    shared: int  # How many of the edit's identifiers it has.
    outcome: Record
    text: str


def remarks(
    store: Store, names: list[str], change: str, shard: Shard, session: str | None
) -> list[Remark]:
    """From the outcomes of other sessions' work on a file, the latest first.

    `names` are the paths that the file has had, and `change` is the text of the edit.
    """
    precedents = Precedents(store)
    history = precedents.work(names, shard, _EXCHANGES)
    sessions = {one.session for one in history}
    if len(sessions) >= _LEAST_HOT:
        latest = precedents.editing_sessions(shard, _SESSIONS)
        if 2 * len(sessions.intersection(latest)) > len(latest):
            return []
    history = [one for one in history if one.session != session]
    edited = _identifiers(change)
    young = len(history) <= _FEW_EXCHANGES
    found: list[Remark] = []
    for work in history if edited or young else ():
        outcome = precedents.outcome(work)
        if outcome and (young or any(name in outcome.text for name in edited)):
            found += _remarks(store, outcome, edited, work.paths, names if young else [])
    return found


def _remarks(
    store: Store, outcome: Record, edited: set[str], changed: tuple[str, ...], young: list[str]
) -> Iterator[Remark]:
    from ..text import analyzer, paths
    from . import reasons

    for reason in reasons.reasons(outcome.text):
        shared = {analyzer.terms(name)[0] for name in edited & _identifiers(reason.text)}
        corpus = store.passages.corpus([outcome.shard], shared)
        common = max(_LEAST_COMMON, _COMMON_SHARE * corpus.passages)
        rare = any(corpus.frequencies.get(term, 0) <= common for term in shared)
        named = list(filter(paths.looks_like_file, paths.possible_paths(reason.text)))
        if named:
            about_it = any(paths.means(word, name) for word in named for name in young)
        else:
            about_it = bool(young) and len(changed) <= _FEW_FILES
        # Why a bug occurred is history, unless the edit is to the very same code.
        if len(shared) > 1 or (not reason.past and (rare or about_it)):
            yield Remark(len(shared), outcome, reason.text)


def _identifiers(text: str) -> set[str]:
    return set(re.findall(_IDENTIFIER, text))
