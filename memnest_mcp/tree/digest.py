"""The digest of some days: what landed, what else was worked on and decided, and what is open.

Where git has commits of those days, the digest is a report, to be handed in as it is. Git is then
the authority for what was done and by whom, and sessions add only what it cannot know.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from ..records import ANSWER, PLAN, Shown
from ..sessions import decisions, titles, todos
from ..sessions.changes import SessionChanges
from ..sessions.decisions import Decision
from ..sessions.session import Cited, Session
from ..store.timeline import ALWAYS, Header, Span
from ..system.times import from_millis, local_day, to_millis
from ..text import frame, intent, snippets
from ..text.budget import Budget
from ..text.calendar import DAY, Period
from ..text.plurals import listed
from . import lines
from .landings import Landings
from .page import Hint, Line, Section
from .reader import TreeReader

_FILES = 3
_SHARES = (60, 30, 30, 8)  # Of the room, for the sections of the user's commits.
_INCOMPLETE = "- (Git's log could not be read in full, so some may be missing.)"
_SAME_WORK = 0.7  # The share of a title's terms that a line on the same work has.
_MIN_TERMS = 3  # A heading with fewer, such as "Progress summary", names no subject.
_QUIET = 90 * 86_400_000  # Milliseconds. Without a session, commits are looked for so far back.


class Digest(NamedTuple):
    sections: list[Section]  # Those without lines are not shown.
    is_report: bool


def of(
    reader: TreeReader, span: Span, budget: Budget, *, asked: bool = True, decided: bool = True
) -> Digest:
    """For each project in view. Without `asked`, it stands beside the sessions and is no report."""
    if sum(map(bool, reader.owners)) < 2:
        return _of_one_project(reader, span, budget, asked, decided)
    sections, is_report = list[Section](), False
    for owner in (*filter(None, reader.owners), None):
        name = frame.inert(owner.name) if owner else "Outside any project"
        own = _of_one_project(reader.of(owner), span, budget, asked, decided)
        sections += (one._replace(title=f"{name}: {one.title}") for one in own.sections)
        is_report |= own.is_report
    return Digest(sections, is_report)


def last_work(reader: TreeReader, before: int) -> Period | None:
    """The seven days that end with the user's last session or commit before a moment."""
    ends = reader.timeline.session_ends((ALWAYS[0], before), 1, automated=False)
    span = ends[0].created if ends else before - _QUIET, before
    committed = (at for owner in reader.owners for at in Landings(reader.of(owner), span).moments())
    days = [*map(local_day, [*committed, *(from_millis(end.created) for end in ends)])]
    return Period.between(max(days) - 6 * DAY, max(days)) if days else None


def _of_one_project(
    reader: TreeReader, span: Span, budget: Budget, asked: bool, decided: bool
) -> Digest:
    headers, git = reader.timeline.between(span), Landings(reader, span)
    sessions = [one for one in reader.grouped(headers) if one.by_user]
    changes = {one.name: SessionChanges(reader, one) for one in sessions}
    landed = {name: git.named(one.names) for name, one in changes.items()}
    colleagues = {name for name, one in landed.items() if one and not git.is_own(one.commits)}
    own = [header for header in headers if decided and header.session not in colleagues]
    own = [h for h in own if not (asked and PLAN in h.tags)]  # A plan is its session's title.
    choices = decisions.among(reader, own)
    rest = [one for one in sessions if asked and not landed[one.name]]
    rest.sort(key=lambda one: -len(one.headers))
    found, others = git.by_user([*landed.values()]), git.by_others()
    by_user = [*chain.from_iterable(found.values())]
    if is_report := asked and bool(by_user or others):
        unknown = [one for one in rest if _is_unknown_to_git(changes[one.name], git, span)]
        said = [_worked_on(reader, unknown, by_user, others), _reported(own, choices)]
    else:
        requests = (_request(reader, one) for one in rest)
        said = [_section("Asked", requests, 4, len(rest)), *decided_and_planned(choices, budget)]
    left = _section("Open", open_items(reader, sessions, span, budget, ids=not is_report), 8)
    if git.log and git.log.incomplete:
        found["Landed"].insert(0, Line(_INCOMPLETE))
    from_git = (_section(*pair, share) for pair, share in zip(found.items(), _SHARES, strict=True))
    return Digest([*from_git, *said, left, _section("Landed by others", others, 8)], is_report)


def _is_unknown_to_git(changes: SessionChanges, git: Landings, span: Span) -> bool:
    """Whether the session changed no file, or the user committed its files only after `span`.

    Other changes are in git's own lines or under Open, or else they were dropped.
    """
    if changes.commits or not changes.files:
        return not changes.commits
    first = [commit for commit in changes.later_commits if len(commit.parents) < 2][:1]
    return any(git.is_own([commit]) and to_millis(commit.authored) > span[1] for commit in first)


def _worked_on(
    reader: TreeReader, parts: Sequence[Session], by_user: Sequence[Line], others: Sequence[Line]
) -> Section:
    """The sessions whose headings add to git's lines. Prompts serve if none is the user's."""
    found, said = [], [intent.task_subject(line.text) for line in (*by_user, *others)]
    for part in parts:
        title = titles.heading(reader, part) or (None if by_user else titles.title(reader, part))
        terms = intent.task_subject(title.text if title else "")
        repeats = any(len(terms & other) > _SAME_WORK * len(terms) for other in said)
        if title and not repeats and (len(terms) >= _MIN_TERMS or not by_user):
            found.append(_dated(part.headers, title))
            said.append(terms)
    return _section("Also worked on" if by_user else "Asked", found, 8)


def _request(reader: TreeReader, part: Session) -> Line:
    text, source = titles.title(reader, part) or ("A session", part.headers[0].id)
    return _dated(part.headers, Cited(f"{text} ({reader.node(part)})", source))


def _dated(headers: Sequence[Header], said: Cited) -> Line:
    at = next(header.created for header in headers if header.id == said.id)
    return Line(f"- {local_day(from_millis(at))} {frame.inert(said.text)}").at(at)


def decided_and_planned(choices: Sequence[Decision], budget: Budget) -> list[Section]:
    """A plan stands apart, since the work may have gone another way."""
    found: dict[str, list[Line]] = {"Decided": [], "Planned": []}
    for one in choices:
        title = "Planned" if PLAN in one.record.tags else "Decided"
        found[title].append(lines.decision_line(one, budget))
    return [_section(title, own, 3) for title, own in found.items()]


def _reported(headers: Sequence[Header], choices: Sequence[Decision]) -> Section:
    """Without answers to an agent's questions, which are steps towards what landed."""
    kept = (one for one in choices if ANSWER not in one.record.tags)
    said = (Cited(snippets.clipped(one.text, lines.QUOTE_LENGTH), one.record.id) for one in kept)
    return _section("Decided", (_dated(headers, one) for one in said), 8)


def open_items(
    reader: TreeReader, sessions: Sequence[Session], span: Span, budget: Budget, *, ids: bool = True
) -> Iterator[Line]:
    """Saved to-dos, the lists of `span`, and the changes that sessions of `span` left to commit."""
    for record in todos.memories(reader):
        if to_millis(record.created_at) <= span[1]:
            yield lines.verbatim(reader, record, budget, 0.2, frame.label if ids else _to_do)
    for one in todos.lists_in(reader, span):
        plain = Line(frame.inert(f"- {_to_do(one.record)}: {'; '.join(one.items)}"))
        yield lines.todo_list_line(reader, one) if ids else plain
    for session in reader.sessions_of(part.headers[0] for part in reversed(sessions)):
        waiting = SessionChanges(reader, session).awaiting_commit if session.by_user else []
        if waiting and session.headers[-1].created <= span[1]:
            title = titles.title(reader, session)
            origin = (title.text if title else "a session") + f" ({reader.node(session)})" * ids
            yield Line(frame.inert(f"- Not committed: {listed(waiting, _FILES)}, from {origin}"))


def _to_do(record: Shown) -> str:
    return f"To do since {local_day(record.created_at)}"


def _section(title: str, items: Iterable[Line], share: int, size: int = 0) -> Section:
    """With a `size`, lines are made only as far as there is room."""
    size = size or len(items := list(items))
    return Section(title, items, share, lambda n: Hint(f"({size - n:,} more, under their days)"))
