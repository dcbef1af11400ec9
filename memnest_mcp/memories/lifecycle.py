"""A memory's life: saved, corrected, replaced, trashed and restored."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple, Unpack

from ..arguments import MemoryFields
from ..errors import GuardError, InputError, RecordNotFoundError, TeamMemoryError, check_choice
from ..projects.projects import Projects
from ..records import (
    LISTS,
    MAX_TAGS,
    MEMORY_KINDS,
    REJECTED,
    TODOS,
    TRASH_DAYS,
    Project,
    Record,
    Revision,
    State,
    new_id,
)
from ..shell import parser
from ..store.corrections import Corrections
from ..store.erasure import Erasure
from ..store.learning import Sources
from ..store.records import BATCH
from ..store.rows import comparable
from ..store.store import Store
from ..store.tree import Summaries
from ..system import times
from . import edits, twins
from .files import Files, kept_paths
from .gate import Gate, check

_UNDELETED = ("active", "superseded")
_GUARDING = {"guard", "state", "text", "project", "expires", "done"}  # What a guard depends on.


class Saved(NamedTuple):
    record: Record
    redacted: int
    existed: bool = False  # The same text was already stored in this scope.


class Memories:
    def __init__(self, store: Store, gate: Gate, projects: Projects, *, by_agent: bool) -> None:
        self._by_agent = by_agent
        self._projects = projects
        self._store = store
        self._records = store.records
        self._gate = gate
        self._files = Files(projects)

    def get(self, record_id: str) -> Record:
        """A record that is active, superseded or in the trash."""
        record = self._records.named(record_id)
        if record is None or record.state == "purged":
            raise RecordNotFoundError(record_id)
        return record

    def own(self, record_id: str, changing: Iterable[str] = ("state",)) -> Record:
        """As `get`, for a record whose fields are about to be changed."""
        if (record := self.surviving_twin(self.get(record_id))).team:
            raise TeamMemoryError(record.id)
        lifts_guard = record.guard and not _GUARDING.isdisjoint(changing)
        if lifts_guard and record.state == "active" and self._by_agent:
            raise GuardError(record.id)
        return record

    def surviving_twin(self, record: Record) -> Record:
        """The active memory that `record` was folded into for having the same text, or itself."""
        latest = Corrections(self._store).latest_version(record)
        same = latest.state == "active" and comparable(latest.text) == comparable(record.text)
        return latest if record.merged_into and same else record

    def remember(
        self,
        text: str,
        *,
        scope: str | None = None,
        project: str | None = None,
        supersedes: str | None = None,
        **given: Unpack[MemoryFields],
    ) -> Saved:
        """Save a memory. A correction takes whatever it does not say from the one it replaces."""
        record = new_record(text)
        if supersedes:
            old = self.own(supersedes)
            if old.captured and old.kind != "turn":
                raise InputError(f"{old.id} is a {old.kind}; supersede a memory or a turn")
            names = ("project",) if old.captured else edits.INHERITED
            inherited = {name: getattr(old, name) for name in names}
            record = replace(record, supersedes=old.id, paths=kept_paths(old, text), **inherited)
            record = edits.saved(record)
        record = replace(record, **_fields(given))
        check(record)  # Before a project is created for it.
        if scope or project or not supersedes:
            record = replace(record, project=self._projects.owner(scope, project, record.project))
        here = self._projects.resolve(project)
        if record.project and record.project == here.project:
            record = replace(record, branch=here.branch)
        if given.get("paths"):
            record = replace(record, paths=self._files.given(record.paths, record, project))
        return self.save(record, project=project)

    def update(
        self,
        record_id: str,
        *,
        scope: str | None = None,
        project: str | None = None,
        restore: bool = False,
        text: str | None = None,
        **given: Unpack[MemoryFields],
    ) -> Saved:
        record, fields = self.own(record_id, ()), _fields({**given, "text": text})
        check(changed := replace(record, **fields))
        is_todo = changed.kind == "todo" or (changed.kind == "work" and TODOS in changed.tags)
        if changed.done and not is_todo:
            if fields.get("done"):
                raise InputError(f"{record.id} is a {changed.kind}; only a todo can be done")
            fields["done"] = False
        if scope or project:
            fields["project"] = self._projects.owner(scope, project, record.project)
        if fields.get("paths"):
            fields["paths"] = self._files.given(fields["paths"], replace(record, **fields), project)
        elif "text" in fields:
            fields.setdefault("paths", kept_paths(record, fields["text"]))
        if not fields and not restore:
            raise InputError(
                "nothing to change; give a field such as text, tags or pinned, or restore"
            )
        return self.edit(record.id, restore=restore, **fields)

    def save(
        self,
        record: Record,
        *,
        also: Callable[[Record], None] = lambda _: None,
        project: str | None = None,
    ) -> Saved:
        """Store a new memory, or fold it into its twin. `also` runs in the same transaction."""
        entry = self._gate.admit(record)
        new = self._despite_purge(self._files.with_named(entry.record, project))
        while True:
            twin = self._records.twin(new)
            old = self.own(new.supersedes) if new.supersedes else None
            kept = twins.folded(twin, new) if twin else new
            replaced = [_replaced(old, kept)] if old and old.id != kept.id else []
            if self._put([kept, *replaced], old, new, twin, also):
                return Saved(kept, entry.redacted, existed=twin is not None)

    def edit(self, record_id: str, *, restore: bool = False, **fields: Any) -> Saved:
        """Change fields of an active memory, whose old text goes into its history.

        `restore` first takes it out of the trash, or brings it back if its replacement is gone.
        If it would then repeat another memory, that one takes its labels and replaces it.
        """
        while True:
            old = self.own(record_id, fields)
            new, redacted = self._edited(old, restore, fields)
            may_have_twin = (new.text, new.project, new.state) != (old.text, old.project, old.state)
            twin = self._records.twin(new) if may_have_twin else None
            records = twins.merged(twin, old, new) if twin else [new]
            if self._put(records, old, new if may_have_twin else None, twin):
                return Saved(records[0], redacted, existed=twin is not None)

    def forget(self, record_id: str) -> Record:
        while True:
            old = self.own(record_id)
            if self._put([trashed := edits.changed(edits.revoked(old), state="trashed")], old):
                return trashed

    def reject(self, lesson: Record) -> None:
        """Take a lesson out of use. Unlike forgetting it, this withholds none of its sources."""
        tags = (*lesson.tags[: MAX_TAGS - 1], REJECTED)
        self._put([edits.changed(edits.revoked(lesson), state="superseded", tags=tags)])

    def settle_derived(self) -> None:
        """Lessons leave and return with their last source. A summary is trashed with its first."""
        sources, summaries = Sources(self._store), Summaries(self._store)
        orphans = sources.orphans()
        for lesson in self._records.by_id(orphans).values():
            if lesson.state == "active":
                for summary_id in Erasure(self._store).summaries_of([lesson.id]):
                    self.forget(summary_id)
                self._put([edits.changed(lesson, state="superseded")], lesson)
        for lesson in sources.withdrawn():
            if lesson.id not in orphans and REJECTED not in lesson.tags:
                self.edit(lesson.id, restore=True)
        for summary in summaries.to_trash():
            if summary.state == "active":
                self.forget(summary.id)
            summaries.mark_withdrawn(summary.id)

    def history(self, record: Record) -> list[tuple[str, Revision]]:
        """What `record` replaced, newest first, each with the id that it had."""
        found = [(record.id, revision) for revision in reversed(record.history)]
        seen, line = {record.id}, [record]
        for newer in line:
            for older in self._records.predecessors(newer):
                if older.id in seen:
                    continue
                seen.add(older.id)
                line.append(older)
                if older.state in _UNDELETED:
                    at = older.updated_at if older.merged_into == newer.id else newer.created_at
                    found.append((older.id, Revision(older.text, at)))
                    found += [(older.id, revision) for revision in reversed(older.history)]
        return found

    def merge_projects(self, source: Project, target: Project) -> int:
        """Give `target` the records and aliases of `source`. If interrupted, run it again."""
        if source == target:
            raise InputError(f"both names mean the project {source.name!r}; give two projects")
        moved = 0
        while True:
            batch = self._records.in_project(source, BATCH)
            # Not an edit: a later `updated_at` would undo what other machines did to these records.
            entries = [self._gate.admit(replace(record, project=target)) for record in batch]
            with self._store.db.write():
                if self._records.in_project(source, BATCH) != batch:
                    continue
                if not batch:
                    self._store.projects.add_aliases(target, self._store.projects.aliases(source))
                    self._store.projects.remove(source)
                    break
                self._records.put(*entries)
            moved += sum(record.state == "active" for record in batch)
        self.reconcile()
        return moved

    def spare_twins(self, purged: Iterable[Record]) -> None:
        """Mark the active memories that have a text of these, so that sync keeps them."""
        for record in (record for record in purged if not record.captured):
            for text in record.texts:
                if twin := self._records.twin(replace(record, text=text, state="active")):
                    self._put([self._despite_purge(twin)], twin)

    def reconcile(self) -> None:
        """After a merge: trash what was revoked in other records, and make one memory of twins."""
        with_saves = self._records.with_saves()
        earlier = {save for record in with_saves for save in record.saves.earlier}
        for record in with_saves:
            # An edit by hand can restore a record without giving it a new save.
            exempt = record.guard or not edits.is_dated(record)
            if record.state == "active" and edits.revocations(record) <= earlier and not exempt:
                self._put([edits.changed(record, state="trashed")], record)
        for record in self._records.with_twins():
            twin = self._records.twin(record)
            if twin and len({twin.guard, record.guard} - {None}) < 2:
                self._put(twins.joined(twin, record), record, record, twin)
        self.settle_derived()

    def _edited(self, old: Record, restore: bool, fields: dict[str, Any]) -> tuple[Record, int]:
        """The version after `old`, and how many secrets were masked in it."""
        state = self._restored_state(old) if restore else old.state
        if fields:
            self._check_editable(replace(old, state=state), fields)
        if old.imported_from and (restore or fields.keys() & {"text", "guard"}):
            fields = fields | {"imported_from": ()}  # It is now the user's own.
        merged_into = None if state == "active" else old.merged_into
        fields = fields | {"state": state, "merged_into": merged_into}
        entry = self._gate.admit(replace(old, **fields))
        new = self._files.with_named(entry.record) if "paths" in fields else entry.record
        at = times.after(old.updated_at)
        if "text" in fields and new.text != old.text:
            new = replace(new, history=(*new.history, Revision(self._gate.masked(old.text), at)))
        if new != old:
            new = edits.edit(old, new, fields, at)
        if state == "active" and (restore or "text" in fields):
            new = self._despite_purge(edits.saved(replace(new, saves=edits.revoked(old).saves)))
        return new, entry.redacted

    def _despite_purge(self, record: Record) -> Record:
        """Mark a purged text that is kept on purpose, or sync would take it for a copy."""
        if not self._store.purged.among([record]):
            return record
        return edits.with_times(edits.dated(record), {edits.AFTER_PURGE: record.updated_at})

    def _put(
        self,
        records: list[Record],
        old: Record | None = None,
        new: Record | None = None,
        twin: Record | None = None,
        also: Callable[[Record], None] = lambda _: None,
    ) -> bool:
        """Store `records`, if `old` is still as it was read, and the twin of `new` is `twin`.

        The gate is slow, so they pass it outside the transaction, and another process may come
        between. `also` gets the first of them in the transaction.
        """
        entries = [self._gate.admit(record) for record in records if record not in (old, twin)]
        with self._store.db.write():
            if old and self._records.get(old.id) != old:
                return False
            if new and self._records.twin(new) != twin:
                return False
            self._records.put(*entries)
            also(records[0])
        return True

    def _restored_state(self, record: Record) -> State:
        if record.captured and self._records.is_off_record(record.session or ""):
            raise InputError(f"its session is off the record; restore session:{record.session}")
        successors = [] if record.kind == "turn" else self._records.successors(record.id)
        newer = next((r for r in successors if r.state in _UNDELETED), None)
        if newer and record.state == "superseded":
            raise InputError(f"{record.id} was replaced by {newer.id}; delete that first")
        return "superseded" if newer and record.state == "trashed" else "active"

    def _check_editable(self, record: Record, fields: dict[str, Any]) -> None:
        closing = fields.keys() == {"done"}  # Of a to-do list, or of a session by its last turn.
        if record.captured and record.kind != "summary" and not closing:
            raise InputError(
                f"a captured {record.kind} cannot be edited; delete it, or save a memory that "
                "supersedes it"
            )
        if record.state == "trashed":
            raise InputError(f"{record.id} is in the trash for {TRASH_DAYS} days; restore it first")
        if record.state == "superseded":
            newer = ", ".join(r.id for r in self._records.successors(record.id)) or "another"
            raise InputError(f"{record.id} was replaced by {newer}; update that one instead")


def new_record(text: str, **fields: Any) -> Record:
    now = times.now()
    return Record(id=new_id(), text=text, created_at=now, updated_at=now, **fields)


def _fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """The record's fields for the arguments that were given. An empty `expires` means never."""
    fields = {name: value for name, value in given.items() if value is not None}
    check_choice("kind", fields.get("kind", "fact"), MEMORY_KINDS)
    fields |= {name: tuple(fields[name]) for name in LISTS if name in fields}
    if (expires := fields.get("expires")) is not None:
        never = expires in ("", "never")
        fields["expires"] = None if never else times.parse(expires, "expires", end_of_day=True)
    if "guard" in fields:
        fields["guard"] = _checked_guard(fields["guard"].strip())
    return fields


def _checked_guard(guard: str) -> str | None:
    # Hosts' permission rules are written as `git push *`, which nobody types, unlike `rm -rf *`.
    wildcard = r"[\w:]\*$|^(?!(?:sudo )?(?:rm|chmod|chown|git add) ).* \*(?!\S)"
    if guard and (not parser.is_plain(guard) or re.search(wildcard, guard)):
        raise InputError(
            "a guard is one plain command, such as `git commit --amend`, without pipes, "
            "wildcards, redirections or substitutions; it also stops longer forms of that command"
        )
    return guard or None


def _replaced(old: Record, by: Record) -> Record:
    """It stays in the trash if it is there, and a turn stays in search."""
    state = "superseded" if old.state == "active" and not old.captured else old.state
    merged_into = old.merged_into if by.supersedes == old.id else by.id
    return edits.changed(edits.revoked(old), state=state, merged_into=merged_into)
