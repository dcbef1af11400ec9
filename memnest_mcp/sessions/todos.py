"""Open items: memories of the kind todo, and what the hosts' to-do lists left unfinished."""

from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from typing import NamedTuple

from ..records import Shown
from ..store.timeline import Header, Span
from ..system.times import to_millis
from ..text import intent, subjects
from ..work import Work
from .changes import SessionChanges
from .reader import SessionReader

LIFETIME = 14 * 86_400_000  # Milliseconds: a list older than this is counted, and not quoted.
_SAME_ITEM = 0.75  # The share of terms that another wording of an item has.
_SPECIFIC = 3  # With fewer terms in common, as "Run the tests" has, only the same branch counts.


class OpenList(NamedTuple):
    record: Shown
    items: list[str]


def memories(reader: SessionReader) -> list[Shown]:
    """Newest first."""
    return list(reader.current(reader.timeline.todos()))


def lists_in(reader: SessionReader, span: Span) -> list[OpenList]:
    """Those that last changed in `span` and still have open items, newest first."""
    return open_lists(reader, list(reader.records(reader.timeline.todo_lists(span))))


def recent_lists(reader: SessionReader) -> list[OpenList]:
    return lists_in(reader, (to_millis(reader.now) - LIFETIME, reader.past[1]))


def older_lists(reader: SessionReader, closed: Set[str] = frozenset()) -> list[OpenList]:
    """Git is slow to check them all, so a hook passes the ids of those found `closed` before."""
    headers = [header for header in _older(reader) if header.id not in closed]
    return open_lists(reader, list(reader.records(headers)))


def closed_lists(reader: SessionReader) -> set[str]:
    """The ids of the older ones that have no open item."""
    return {one.id for one in _older(reader)} - {one.record.id for one in older_lists(reader)}


def _older(reader: SessionReader) -> list[Header]:
    return reader.timeline.todo_lists((0, to_millis(reader.now) - LIFETIME - 1))


def open_lists(reader: SessionReader, lists: Sequence[Shown]) -> list[OpenList]:
    """Without the items that later work has finished, committed, merged or listed again."""
    waiting = [one for one in lists if not one.done and _unfinished(one) and reader.is_current(one)]
    if not (waiting := [one for one in waiting if not _is_closed(reader, one)]):
        return []
    changed = [to_millis(one.updated_at) for one in waiting]
    span, timeline = (min(changed), max(changed) + LIFETIME), reader.timeline
    later = list(reader.records(timeline.todo_lists(span) + timeline.work(span, committing=True)))
    found = []
    for record in waiting:
        done = list(_taken_up(reader, record, later))
        items = [i for i in _unfinished(record) if not any(_covers(i, *other) for other in done)]
        found += [OpenList(record, items)] if items else []
    return found


def _is_closed(reader: SessionReader, todo_list: Shown) -> bool:
    """Whether its session is done or has landed."""
    if not (session := reader.session(todo_list.id)):
        return False
    changes = SessionChanges(reader, session)
    # Agents also tick items off after a merge, and forget some.
    since = min(todo_list.updated_at, max(todo_list.created_at, changes.last_change))
    return bool(changes.done or changes.merged_after(since) or changes.moved_on)


def _taken_up(
    reader: SessionReader, todo_list: Shown, later: Sequence[Shown]
) -> Iterator[tuple[str, bool]]:
    """The items and commits that came after a list, and whether each is on its branch."""
    for record in later:
        if record.updated_at > todo_list.updated_at and record.project == todo_list.project:
            work = Work.parse(record.text)
            texts = [*(todo.text for todo in work.todos), *(one.subject for one in work.commits)]
            yield from ((text, record.branch == todo_list.branch) for text in texts)
    log = reader.git(todo_list.project)
    for commit in log.after(todo_list.updated_at, ()) if log else ():
        if to_millis(commit.committed) <= to_millis(todo_list.updated_at) + LIFETIME:
            yield subjects.parse(commit.subject).description, False


def _covers(item: str, text: str, same_branch: bool) -> bool:
    wanted, found = _terms(item), _terms(text)
    shared = len(wanted & found)
    if shared >= _SPECIFIC:
        return shared >= _SAME_ITEM * min(len(wanted), len(found))
    return same_branch and shared >= max(_SAME_ITEM * len(wanted), 1)


def _unfinished(record: Shown) -> list[str]:
    return [text for text, status in Work.parse(record.text).todos if status != "completed"]


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(intent.subject(text))
