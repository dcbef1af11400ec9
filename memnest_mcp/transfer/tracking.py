"""Keeps imported memories true to their files when those are imported again.

A line that has left all of its files is retired, and comes back if it returns. A memory that the
user saved, edited or restored is the user's own, and no file changes it.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from ..memories import edits
from ..memories.gate import Gate
from ..records import MAX_REFERENCES, MAX_TAGS, ON_REQUEST, Project, Record, Shard, well_formed
from ..store.store import Store
from ..system import times
from .drafts import CLAUDE_AI, Owner
from .owners import Owners, machine_prefix
from .readers.origins import Origin

_FIELDS = ("state", "paths", "tags", "imported_from")
_PERSONAL = r"(?i)\.(?:local|override)\.md$"  # Each clone has its own.


class Tracker:
    def __init__(self, store: Store, gate: Gate, owners: Owners) -> None:
        self._records = store.records
        self._gate = gate
        self._owners = owners
        # The files that were read. The project is None for a name that is unique without one.
        self._files: set[tuple[Project | None, str]] = set()
        self._lines: dict[str, set[str]] = {}  # By text, the files that have it.
        self._versions: defaultdict[str, dict[str, Record]] = defaultdict(dict)  # By id and file.
        self._former: dict[Shard, dict[str, Record]] = {}  # By each text that they have had.
        self._moved: dict[Shard, dict[str, Record]] = {}  # Likewise, without the headings.

    def watch(self, origin: Origin, default: Owner | None) -> tuple[str, ...]:
        """Note that a file is read, and give the `imported_from` of its memories."""
        if not origin.path.is_file():  # A pipe has other content each time.
            return ()
        project, name = None, origin.location.as_posix()
        if origin.location.is_relative_to(Path.home()):
            name = f"~/{origin.location.relative_to(Path.home()).as_posix()}"
        name = machine_prefix() + name
        if origin.owner and origin.top and not re.search(_PERSONAL, name):
            own = self._owners.plan(origin.owner).project
            if not default or self._owners.plan(default).project == own:
                project, name = own, origin.relative.as_posix()  # The same in every clone.
        name = self._gate.masked(well_formed(name)).strip()
        self._files.add((project, name))
        return (name,)

    def add_line(self, line: Record) -> None:
        """Call for every line of every file, before any is merged."""
        for name in line.imported_from:
            self._lines.setdefault(line.text, set()).add(name)

    def former_version(self, line: Record) -> Record | None:
        """The memory that had this text until it was deleted, corrected or retired."""
        if not line.imported_from:
            return None
        if (shard := line.shard) not in self._former:
            former = {t: r for r in self._records.taken_back(shard) for t in r.texts}
            self._former[shard] = former
            # Renaming a heading must not bring back what the user removed from under it.
            self._moved[shard] = {
                text.partition("\n")[2] or text: record
                for text, record in former.items()
                if text not in self._lines and not self._was_retired(record)
            }
        moved, body = self._moved[shard], line.text.partition("\n")[2]
        return self._former[shard].get(line.text) or moved.get(body) or moved.get(line.text)

    def match(self, line: Record, stored: Record | None) -> None:
        """Note which memory a line is. `stored` is its version from before this import."""
        stored = stored or line
        for name in line.imported_from:
            if name.startswith(CLAUDE_AI) and not line.project:  # Each export has all of it.
                self._files.add((None, name))
            if stored.imported_from or stored.id == line.id:  # Else the user saved the same text.
                self._versions[stored.id][name] = line

    def finish(self, *, dry_run: bool) -> Iterator[tuple[Record, Record]]:
        """Update the memories of the files that were read. Yields each before and after."""
        if not self._files:
            return
        records = {record.id: record for record in self._records.imported()}
        for old in (records | self._records.by_id(self._versions)).values():
            if (new := self._updated(old)) != old:
                entry = self._gate.admit(edits.edit(old, new, _FIELDS, times.after(old.updated_at)))
                if dry_run or self._records.put_unless_changed([(entry, old)]):
                    yield old, new

    def _updated(self, record: Record) -> Record:
        lines = self._versions.get(record.id, {})
        if record.state != "active" and not (lines and self._was_retired(record)):
            return record
        if not record.imported_from and (record.history or record.saves.seen):
            return record
        others = [n for n in record.imported_from if n not in lines and not self._left(record, n)]
        if record.state != "active":
            others = []
        if not lines and not others:
            return replace(record, state="superseded")
        # Where files disagree, the line applies wherever any of them says.
        versions = [*lines.values(), *([record] if others else [])]
        automatic = [version for version in versions if ON_REQUEST not in version.tags]
        globs = [version.paths for version in automatic or versions]
        paths = dict.fromkeys(glob for one in globs for glob in one) if all(globs) else ()
        tags = [tag for tag in record.tags if tag != ON_REQUEST]
        return replace(
            record,
            state="active",
            paths=tuple(paths)[:MAX_REFERENCES],
            tags=tuple(tags if automatic else [ON_REQUEST, *tags][:MAX_TAGS]),
            imported_from=tuple(sorted([*lines, *others])),
        )

    def _left(self, record: Record, name: str) -> bool:
        """Whether this file was read, and no longer has the memory's text."""
        if (None, name) in self._files:  # Its lines may be in several projects.
            return name not in self._lines.get(record.text, ())
        return (record.project, name) in self._files

    def _was_retired(self, record: Record) -> bool:
        """As opposed to deleted, corrected, or saved anew since."""
        return bool(
            record.state == "superseded"
            and record.imported_from
            and not self._records.successors(record.id)
            and not self._records.twin(replace(record, state="active"))
        )
