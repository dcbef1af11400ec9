"""Pitfalls: calls that failed in the same way in several sessions, found by counting.

A pitfall's text is made of the agent's own calls and our words. An error only chooses among them,
and adds no more than the name of a lint rule. Pitfalls are worked out from the failures' records.
"""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from ..memories.read_gate import ReadGate
from ..records import AUTOMATED, TOOL, Project, Record, Shard, derived_id
from ..shell import diagnostics
from ..store.store import Store
from ..store.work import WorkQueries
from ..text import frame, paths, snippets
from ..work import Failure, Work

TITLE = "Pitfalls: what has failed here in several sessions"
_MIN_SESSIONS = 2
_READ = 600  # The latest failures.
_MAX_AGE = timedelta(days=90)  # Before the project's latest failure.
_CALL_LENGTH, _MAX_RULES = 90, 16
_WORD = r"[\w./@:=~-]*\w"
_QUOTED_PROSE = r"""(?<!\S)(?:"[^"]*?\s[^"]*(?:"|$)|'[^']*?\s[^']*(?:'|$))"""
_MISSING, _RULES = "missing file", "lint rules"


class Pitfall(NamedTuple):
    key: str  # The id of an agent's advice on it, or of the tombstone that drops it.
    text: str
    sessions: int
    failures: Sequence[Record]  # The latest first.

    @property
    def id(self) -> str:
        return self.failures[0].id

    @property
    def line(self) -> str:
        return "- " + frame.inert(f"[{self.id}] {self.sessions}×: {self.text}")


class _Case(NamedTuple):
    """One failure, in the agent's own words."""

    record: Record
    call: str  # A program with its subcommands, or else _MISSING or _RULES.
    culprit: str  # The word of the call that the error repeats, if there is one.
    remedy: str = ""


def find(
    store: Store, gate: ReadGate, project: Project | None, folder: Path | None
) -> list[Pitfall]:
    """The pitfalls that still apply, the most frequent first. `folder` is the top of a checkout."""
    if project is None:
        return []
    work, shard = WorkQueries(store), Shard.of(project, captured=True)
    records = work.latest_failures(shard, _READ)
    recent = [r for r in records if records[0].created_at - r.created_at < _MAX_AGE]
    found = []
    for kind, cases in _repeated(recent).items():  # The read gate is too slow for all of them.
        shown = _repeated(gate.current(case.record for case in cases)).get(kind)
        if not (shown and (clauses := _clauses(shown))) or _is_fixed(shown[0], work, folder):
            continue
        keys = [derived_id("pitfall", one, *kind) for one in store.projects.ids(project)]
        stored = store.records.by_id(keys)
        if not any(record.is_final for record in stored.values()):
            advice = [one.text for one in gate.current(stored.values())]
            if advice and shown[0].call != _MISSING:  # What once worked may be what it warns of.
                del clauses[1:]
            text = ". ".join(["; ".join(clauses), *advice])
            failures = [case.record for case in shown]
            found.append(Pitfall(min(stored or keys), text, _sessions(shown), failures))
    return sorted(found, key=lambda one: -one.sessions)


def lines(store: Store, gate: ReadGate, project: Project | None, folder: Path | None) -> list[str]:
    return [one.line for one in find(store, gate, project, folder)]


def _repeated(records: Sequence[Record]) -> dict[tuple[str, ...], list[_Case]]:
    groups = defaultdict(list)
    for record in records:
        for kind, case in () if AUTOMATED in record.tags else _read(record):
            groups[kind].append(case)
    return {kind: cases for kind, cases in groups.items() if _sessions(cases) >= _MIN_SESSIONS}


def _read(record: Record) -> Iterator[tuple[tuple[str, ...], _Case]]:
    """What went wrong, under the key that makes it the same as other failures."""
    from ..shell import parser, runs  # A briefing that was prepared needs neither.

    failure = Failure.parse(record.text)
    error = "".join(failure.errors[:1])
    if TOOL in record.tags:
        target, worked = (call.partition(" ")[2] for call in (failure.command, failure.passed_as))
        if re.fullmatch(_WORD, target) and "://" not in target and runs.misses_something([error]):
            remedy = f"use `{worked}`" if re.fullmatch(_WORD, worked) else ""
            yield (_MISSING, target), _Case(record, _MISSING, target, remedy)
    elif record.paths or diagnostics.blames_code(error):  # A fault in the code teaches only rules.
        for rule in {*filter(None, map(diagnostics.broken_rule, failure.errors))}:
            yield (_RULES,), _Case(record, _RULES, rule)
    elif commands := parser.parse(failure.command):
        name, words = commands[0].name, commands[0].words
        if name[1:] and runs.misses_something([error]) and re.search(rf"\W{name[-1]}['\"`]", error):
            name = name[:-1]  # That word is the culprit, as a script is that does not exist.
        call = " ".join([name[0], *words[1 : len(name) + (words[1:2] == ("-m",))]])
        culprit = _culprit(name, words, failure.errors[:2])
        same = diagnostics.signature(error.replace(culprit, ""))
        yield (call, same), _Case(record, call, culprit, _remedy(failure))


def _culprit(name: Sequence[str], command: Sequence[str], errors: list[str]) -> str:
    """A program quotes the word at fault or its folder, or ends its complaint with it."""
    words = set(re.findall(_WORD, " ".join(command))).difference(name)
    given = words.union(*map(paths.folders, words))
    named = re.findall(rf"(?m)['\"`]({_WORD})['\"`]|(?:^|: )({_WORD})\W*$", "\n".join(errors))
    return next((word for pair in named for word in pair if word and word in given), "")


def _remedy(failure: Failure) -> str:
    step = "".join(failure.between[:1]).removeprefix("Ran ")
    if step.startswith("from "):
        return f"an earlier `cd` had changed the working directory, so run it {step}"
    call = snippets.clipped(re.sub(_QUOTED_PROSE, "…", step or failure.passed_as), _CALL_LENGTH)
    return call and (f"it passed after `{call}`" if step else f"`{call}` worked")


def _clauses(cases: Sequence[_Case]) -> list[str]:
    """What fails, and then its remedy if it has one.

    Empty unless one word is to blame, or one remedy has worked, in several sessions.
    """
    call, culprits, remedies = cases[0].call, _agreed(cases, "culprit"), _agreed(cases, "remedy")
    if not culprits:
        return [f"`{call}` has failed", remedies[0]] if remedies else []
    if call == _RULES:
        rules = ", ".join(sorted(culprits[:_MAX_RULES]))
        return [f"New code often breaks these lint rules: {rules}"]
    remedies += (case.remedy for case in cases if case.culprit == culprits[0] and case.remedy)
    if call == _MISSING and not remedies and _sessions(cases) <= _MIN_SESSIONS:
        return []  # A name that was guessed twice, with nothing to use instead, teaches little.
    fault = "does not exist" if call == _MISSING else f"fails in `{call}`"
    return [f"`{culprits[0]}` {fault}", *remedies[:1]]


def _agreed(cases: Sequence[_Case], field: str) -> list[str]:
    """The values that it has in several sessions, the most frequent first."""
    pairs = dict.fromkeys((getattr(case, field), case.record.session) for case in cases)
    counts = Counter(value for value, _ in pairs if value)
    return [value for value, count in counts.most_common() if count >= _MIN_SESSIONS]


def _is_fixed(latest: _Case, work: WorkQueries, folder: Path | None) -> bool:
    """Whether the file is there now, or the word has worked in that command since."""
    if latest.call == _MISSING:
        return folder is not None and os.path.exists(folder / latest.culprit)
    later = work.mentioning(latest.culprit, latest.record) if latest.culprit else []
    return any(
        ending == "Passed" and latest.call in line and latest.culprit in re.findall(_WORD, line)
        for record in later
        for line, ending in Work.parse(record.text).commands.items()
    )


def _sessions(cases: Sequence[_Case]) -> int:
    return len({case.record.session for case in cases})
