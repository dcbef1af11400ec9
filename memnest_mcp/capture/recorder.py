"""From a session's events to the records of its talk and its work.

The records depend only on the events since the session was last `idle`. So a transcript that has
grown is read again from that point, and gives what it would have given if read whole.
"""

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any, NamedTuple

from .. import records
from ..hosts.transcripts import messages
from ..hosts.transcripts.messages import COMMAND, HOST, NOTIFICATION, Message, SessionEvent, Step
from ..records import ASIDE, AUTOMATED, MAX_PATH_LENGTH, TITLE, TODOS, Record, derived_id
from ..redaction import strip_escapes
from ..work import Change, CommitRef, Todo, Work
from . import effects
from .failures import Failures, one_line
from .repository import Checkout, absolute
from .scope import Scope
from .worklog import WorkLog, commits_made

_MAX_BUSY = 30  # Exchanges. Then open failures and to-dos are dropped, which bounds rereading.
_MAX_WAITING = 200  # Turns of one exchange that are kept in memory until its end.
_MAX_TODOS = 100
_MAX_ASIDE = 400  # Characters. A longer reply to a notification is a report.


class RecordDraft(NamedTuple):
    """A record that has no project yet, and is not masked."""

    record: Record
    origin: SessionEvent
    around: Sequence[str] = ()  # The ids of the turns whose deletion keeps it out too.
    repository: str | None = None  # What its exchange changed, if the session runs above it.
    other_ids: Sequence[str] = ()  # Under which a release that saw other steps may have stored it.


@dataclass
class _OpenExchange:
    turns: list[str] = field(default_factory=list)  # Ids of its plain turns, without a form.
    waiting: list[RecordDraft] = field(default_factory=list)  # Until `repository` is known.
    log: WorkLog = field(default_factory=WorkLog)
    work_ids: list[str] = field(default_factory=list)  # Its work's id, if begun at each step.
    todo_steps: tuple[Step, Step] | None = None  # The first and the last that changed the list.
    repository: str | None = None
    excluded: bool = False  # It changed an excluded folder, from a folder above that one.
    seen: set[str] = field(default_factory=set)  # Some hosts write an event again.


class Recorder:
    def __init__(self) -> None:
        self._earlier_turns: list[str] = []  # Of the last exchange that had any.
        self._notified = False  # Only replies have followed a notification.
        self._clear()

    def _clear(self) -> None:
        self._exchange = _OpenExchange()
        self._failures = Failures()
        self._todos: dict[str, Todo] = {}
        self._busy_for = 0  # Exchanges since the last one that left nothing open.

    @property
    def idle(self) -> bool:
        """Whether nothing before the present exchange can still change a record."""
        return self._busy_for == 0

    @property
    def excluded(self) -> bool:
        """Whether the present exchange has turned out to be about an excluded folder."""
        return self._exchange.excluded

    def feed(self, event: SessionEvent, scope: Scope) -> Iterator[RecordDraft]:
        if isinstance(event, messages.Rewind):
            yield from self.drafts()
            self._earlier_turns = []
            self._clear()
        elif event.id not in self._exchange.seen:
            if isinstance(event, Message) and event.starts_work:
                yield from self._next_exchange()
            self._exchange.seen.add(event.id)
            if isinstance(event, Message):
                yield from self._on_message(event)
            elif isinstance(event, Step):
                self._on_step(event, scope)

    def drafts(self) -> Iterator[RecordDraft]:
        """The records of the present exchange as it stands, and of the failures being tracked."""
        exchange = self._exchange
        if exchange.excluded:
            return
        yield from map(self._in_context, exchange.waiting)
        if exchange.todo_steps:
            todos = Work(todos=list(islice(self._todos.values(), _MAX_TODOS)))
            yield from map(self._in_context, _latest(TODOS, todos, *exchange.todo_steps))
        if exchange.log.span:
            work = exchange.log.work
            paths = [path for change in work.changes for path in change[1:] if path]
            commits = [commit.hash for commit in work.commits if commit.hash]
            draft = _draft("work", work.text, *exchange.log.span, paths=paths, commits=commits)
            other_ids = [one for one in exchange.work_ids if one != draft.record.id]
            yield self._in_context(draft._replace(other_ids=other_ids))
        for one in self._failures:
            fields = {"paths": one.paths, "tags": one.tags}
            draft = _draft("failure", one.failure.text, one.first, one.last, **fields)
            yield self._in_context(draft._replace(around=one.turns))

    def _in_context(self, draft: RecordDraft) -> RecordDraft:
        around = self._exchange.turns or self._earlier_turns
        return draft._replace(
            around=[*draft.around, *around] if draft.around else around,
            repository=draft.repository or self._exchange.repository,
        )

    def _next_exchange(self) -> Iterator[RecordDraft]:
        drafts, turns, excluded = list(self.drafts()), self._exchange.turns, self.excluded
        self._failures.end_exchange()
        for tracked in self._failures:
            tracked.turns += turns
        # Without turns, nothing shows whether the user removed it. So it joins the next exchange.
        carried = [] if turns else [draft._replace(around=()) for draft in drafts]
        self._exchange = _OpenExchange(waiting=carried)
        self._earlier_turns = turns or self._earlier_turns
        self._busy_for += 1
        unfinished = any(todo.status != "completed" for todo in self._todos.values())
        is_busy = unfinished or any(self._failures) or carried
        if excluded or self._busy_for > _MAX_BUSY or not is_busy:
            self._clear()
        if not self._exchange.waiting:
            yield from drafts

    def _on_message(self, message: Message) -> Iterator[RecordDraft]:
        exchange, speaker = self._exchange, message.speaker
        tags = [message.form] if message.form not in (None, COMMAND, NOTIFICATION) else []
        if speaker != "assistant" or message.form:
            self._notified = speaker == HOST and message.form == NOTIFICATION
        elif self._notified and len(message.text) <= _MAX_ASIDE:
            tags.append(ASIDE)
        if not message.form and speaker in ("user", "assistant", None):
            exchange.turns.append(message.id)
        fields = {"id": message.id, "speaker": speaker, "tags": tags}
        kind = "turn" if speaker else "summary"
        exchange.waiting.append(_draft(kind, message.text, message, message, **fields))
        if len(exchange.waiting) > _MAX_WAITING and exchange.turns and not exchange.excluded:
            yield from map(self._in_context, exchange.waiting)
            exchange.waiting, exchange.turns = [], exchange.turns[:_MAX_WAITING]
        self._failures.said(message)

    def _on_step(self, step: Step, scope: Scope) -> None:
        match step.action:
            case Change() as edit:
                self._on_edit(step, edit, step.cwd or "", scope)
            case messages.Command() as command:
                self._on_command(step, command, scope)
            case messages.ToolUse() as call:
                self._on_call(step, call, scope)
            case messages.Title(text):
                title = Work(title=one_line(scope.masked(text or "")))
                self._exchange.waiting += _latest(TITLE, title, step, step)
            case messages.TodoUpdate() as update:
                self._on_todos(step, update, scope)
        if isinstance(step.action, Change | messages.Command):
            self._exchange.work_ids.append(derived_id("work", step.id))
            self._notified &= bool(step.subagent)

    def _on_todos(self, step: Step, update: messages.TodoUpdate, scope: Scope) -> None:
        self._exchange.todo_steps = (self._exchange.todo_steps or [step])[0], step
        if update.replaces:
            self._todos = {}
        for key, (text, status) in update.items.items():
            old = self._todos.get(key, Todo("", "pending"))
            text = one_line(scope.masked(text)) if text else old.text
            if text and status not in ("deleted", "cancelled"):
                self._todos[key] = Todo(text, status or old.status)
            else:
                self._todos.pop(key, None)

    def _checkout(self, step: Step, changed: Iterable[str], scope: Scope) -> Checkout:
        """In a folder of repositories, an exchange belongs to the first one that it changes."""
        exchange = self._exchange
        if not exchange.repository and not exchange.log.span:
            found = (scope.repository_below(step, path) for path in changed)
            exchange.repository = next(filter(None, found), None)
        return scope.locator.checkout(step, exchange.repository)

    def _on_edit(self, step: Step, edit: Change, folder: str, scope: Scope) -> None:
        def own(given: str | None) -> str | None:
            path = absolute(folder, given) if given else ""
            if not _is_path(path):
                return None
            if scope.excludes([path]):
                self._exchange.excluded |= scope.locator.is_above(step, path)
                return None
            return self._checkout(step, [path], scope).relative(path)

        if path := own(edit.path):
            old_path = own(edit.old_path)
            verb = "Created" if edit.old_path and not old_path else edit.verb
            change = Change(verb, path, old_path)
            self._exchange.log.changed(step, change)
            self._failures.changed(str(change), path)

    def _on_call(self, step: Step, call: messages.ToolUse, scope: Scope) -> None:
        if scope.names_excluded([call.target, call.error or ""], [step.cwd or ""]):
            return
        target, checkout = call.target, self._checkout(step, (), scope)
        if _is_path(target) and posixpath.isabs(target):
            target = checkout.relative(absolute(target)) or target
        error = call.error and scope.masked(strip_escapes(call.error))
        self._failures.called(step, messages.ToolUse(call.tool, scope.masked(target), error))

    def _on_command(self, step: Step, command: messages.Command, scope: Scope) -> None:
        line, commands, output, run = scope.execution(command)
        folders = {c: absolute(step.cwd or "", command.folder, c.folder) for c in commands}
        words = (word for one in commands for word in one.words[1:])
        uses_vault = any(re.search("memnest-mcp secret [gs]et", one.text) for one in commands)
        if uses_vault or scope.names_excluded([line, *words, *run.errors], folders.values()):
            return
        checkout = self._checkout(step, (folders[c] for c in commands if c.acts), scope)
        inside = {c: path for c in commands if (path := checkout.relative(folders[c])) is not None}
        own = list(inside)
        for one in own if not command.exit_code else (c for c in own if c in run.passed):
            for edit in effects.edits(one):
                self._on_edit(step, edit, folders[one], scope)
        made = commits_made(step, own, run, output, checkout.git)
        made = [CommitRef(hash_, one_line(scope.masked(subject))) for hash_, subject in made]
        self._exchange.log.committed(step, made)
        self._exchange.log.ran(step, own, run, exit_known=command.exit_code is not None)
        self._failures.ran(step, run, output, folders | inside)


def _is_path(text: str) -> bool:
    return 0 < len(text) <= MAX_PATH_LENGTH and text.isprintable()


def _latest(tag: str, work: Work, first: Step, last: Step) -> Iterator[RecordDraft]:
    """A session has one record for its title and one for its to-do list: the last of each."""
    if text := work.text:
        yield _draft("work", text, first, last, id=derived_id(tag, first.session), tags=[tag])


def _draft(
    kind: str, text: str, first: SessionEvent, last: SessionEvent, **fields: Any
) -> RecordDraft:
    fields["id"] = fields.get("id") or derived_id(kind, first.id)
    fields["tags"] = (*fields.get("tags", ()), *[AUTOMATED] * first.automated)
    for name in ("paths", "commits"):
        fields[name] = tuple(dict.fromkeys(fields.get(name, ())))[: records.MAX_REFERENCES]
    fields |= {"created_at": first.at, "updated_at": max(first.at, last.at)}
    return RecordDraft(Record(kind=kind, text=text, **fields), first)
