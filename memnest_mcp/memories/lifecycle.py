"""A memory's life: saved, corrected, replaced, trashed and restored."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

from ..errors import InputError, RecordNotFoundError, check_choice
from ..projects.projects import Projects
from ..records import (
    LISTS,
    MAX_LABEL_LENGTH,
    MAX_REFERENCES,
    MEMORY_KINDS,
    TODOS,
    TRASH_DAYS,
    Entry,
    Project,
    Record,
    Revision,
    State,
    new_id,
    well_formed,
)
from ..store.records import BATCH
from ..store.store import Store
from ..system import times
from .files import Files, kept_paths
from .gate import Gate, check

_STANDING = ("active", "superseded")


class Saved(NamedTuple):
    record: Record
    redacted: int
    existed: bool = False  # The same text was already stored in this scope.


class Details(NamedTuple):
    """A record with what surrounds it."""

    record: Record
    history: list[tuple[str, Revision]]
    replaced_by: list[str]
    before: list[Record]  # Of its conversation. A memory has no neighbours.
    after: list[Record]
    outdated: str | None = None  # For a turn since corrected, the memory that holds the truth.


class Memories:
    def __init__(self, store: Store, gate: Gate, projects: Projects) -> None:
        self._projects = projects
        self._store = store
        self._records = store.records
        self._gate = gate
        self._files = Files(projects)

    def get(self, record_id: str) -> Record:
        """A record that is active, superseded or in the trash."""
        record = self._records.get(well_formed(record_id[: MAX_LABEL_LENGTH + 1]).strip())
        if record is None or record.state == "purged":
            raise RecordNotFoundError(record_id)
        return record

    def remember(
        self,
        text: str,
        *,
        scope: str | None = None,
        project: str | None = None,
        supersedes: str | None = None,
        **given: Any,
    ) -> Saved:
        """Save a memory. A correction takes whatever it does not say from the one it replaces."""
        record = new_record(text)
        if supersedes:
            old = self.get(supersedes)
            if old.captured:
                raise InputError(f"{old.id} is a {old.kind}; only a memory can be superseded")
            inherited = {name: getattr(old, name) for name in ("kind", "tags", "pinned", "project")}
            record = replace(record, supersedes=old.id, paths=kept_paths(old, text), **inherited)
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
        **given: Any,
    ) -> Saved:
        record, fields = self.get(record_id), _fields(given)
        check(changed := replace(record, **fields))
        if changed.done and changed.kind != "todo" and not _is_todo_list(changed):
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
        also: Callable[[Record], None] | None = None,
        project: str | None = None,
    ) -> Saved:
        """Store a new memory, or fold it into its twin. `also` runs in the same transaction."""
        entry = self._files.with_named(self._gate.admit(record), project)
        with self._store.db.write():
            twin = self._records.twin(entry.record)
            saved = _folded(twin, entry.record) if twin else entry.record
            if twin is None:
                self._records.put(entry)
            elif saved != twin:
                saved = replace(saved, updated_at=times.after(twin.updated_at))
                self._records.put(self._gate.admit(saved))
            if record.supersedes and record.supersedes != saved.id:
                old = self.get(record.supersedes)
                if old.state == "active":
                    self._records.put(self._changed(old, state="superseded"))
            if also:
                also(saved)
        return Saved(saved, entry.redacted, existed=twin is not None)

    def edit(self, record_id: str, *, restore: bool = False, **fields: Any) -> Saved:
        """Change fields of an active memory, whose old text goes into its history.

        `restore` first takes it out of the trash, or brings it back if its replacement is gone.
        """

        def edited(old: Record) -> Entry:
            current = replace(old, state=self._restored_state(old)) if restore else old
            if fields:
                self._check_editable(current, fields)
            entry = self._changed(current, **fields)
            if "paths" in fields:
                entry = self._files.with_named(entry)
            if "text" not in fields or entry.record.text == old.text:
                return entry
            history = (*old.history, Revision(old.text, entry.record.updated_at))
            with_history = self._gate.admit(replace(entry.record, history=history))
            return replace(with_history, redacted=entry.redacted)

        return self._rewrite(record_id, edited)

    def forget(self, record_id: str) -> Record:
        return self._rewrite(record_id, lambda old: self._changed(old, state="trashed")).record

    def history(self, record: Record) -> list[tuple[str, Revision]]:
        """What `record` replaced, newest first, each with the id that it had."""
        found = [(record.id, revision) for revision in reversed(record.history)]
        seen = {record.id}
        while record.supersedes and record.supersedes not in seen:
            seen.add(record.supersedes)
            older = self._records.get(record.supersedes)
            if older is None:
                break
            if older.state in _STANDING:
                found.append((older.id, Revision(older.text, record.created_at)))
                found += [(older.id, revision) for revision in reversed(older.history)]
            record = older
        return found

    def details(self, record_id: str, neighbors: int) -> Details:
        record = self.get(record_id)
        replaced_by = [r.id for r in self._records.successors(record.id) if r.state != "purged"]
        before, after = self._records.neighbors(record, neighbors * record.captured)
        return Details(record, self.history(record), replaced_by, before, after)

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
                    return moved
                self._records.put(*entries)
            moved += sum(record.state == "active" for record in batch)

    def _changed(self, old: Record, **fields: Any) -> Entry:
        return self._gate.admit(replace(old, **fields, updated_at=times.after(old.updated_at)))

    def _rewrite(self, record_id: str, change: Callable[[Record], Entry]) -> Saved:
        """Apply `change` outside the transaction, and again if another process came between."""
        while True:
            old = self.get(record_id)
            entry = change(old)
            if replace(entry.record, updated_at=old.updated_at) == old:
                return Saved(old, entry.redacted)
            if self._records.put_unless_changed(entry, old):
                return Saved(entry.record, entry.redacted)

    def _restored_state(self, record: Record) -> State:
        standing = [r for r in self._records.successors(record.id) if r.state in _STANDING]
        if record.state == "superseded" and standing:
            raise InputError(f"{record.id} was replaced by {standing[0].id}; delete that first")
        return "superseded" if standing and record.state == "trashed" else "active"

    def _check_editable(self, record: Record, fields: dict[str, Any]) -> None:
        closing = _is_todo_list(record) and fields.keys() == {"done"}
        if record.captured and record.kind != "summary" and not closing:
            raise InputError(
                f"a captured {record.kind} cannot be edited; delete it or save a correction"
            )
        if record.state == "trashed":
            raise InputError(f"{record.id} is in the trash for {TRASH_DAYS} days; restore it first")
        if record.state == "superseded":
            newer = ", ".join(r.id for r in self._records.successors(record.id)) or "another"
            raise InputError(f"{record.id} was replaced by {newer}; update that one instead")


def new_record(text: str, **fields: Any) -> Record:
    now = times.now()
    return Record(id=new_id(), text=text, created_at=now, updated_at=now, **fields)


def _fields(given: dict[str, Any]) -> dict[str, Any]:
    """The record's fields for the arguments that were given. An empty `expires` means never."""
    fields = {name: value for name, value in given.items() if value is not None}
    check_choice("kind", fields.get("kind", "fact"), MEMORY_KINDS)
    fields |= {name: tuple(fields[name]) for name in LISTS if name in fields}
    if (expires := fields.get("expires")) is not None:
        never = expires in ("", "never")
        fields["expires"] = None if never else times.parse(expires, "expires", end_of_day=True)
    return fields


def _is_todo_list(record: Record) -> bool:
    return record.kind == "work" and TODOS in record.tags


def _folded(twin: Record, again: Record) -> Record:
    """`twin` with whatever saying it again adds."""
    return replace(
        twin,
        kind=twin.kind if again.kind == "fact" else again.kind,
        tags=tuple(dict.fromkeys(twin.tags + again.tags)),
        paths=tuple(dict.fromkeys(twin.paths + again.paths))[:MAX_REFERENCES],
        pinned=twin.pinned or again.pinned,
        done=twin.done and again.kind == "fact",
        expires=again.expires or (None if twin.expired(again.created_at) else twin.expires),
        supersedes=twin.supersedes if again.supersedes in (None, twin.id) else again.supersedes,
    )
