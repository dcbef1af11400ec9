"""Questions to git about a repository's past. Each has an empty answer if git gives none."""

import posixpath
import re
import time
from collections.abc import Collection, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from ..records import new_id
from ..system import times
from ..system.git import Repository, any_folder, unquote

# Anybody can write a commit message, so nobody may know what separates them.
_ENTRY, _FIELD = (f"<{new_id()}>" for _ in range(2))
_FIELDS = ("%H", "%at", "%ct", "%an", "%B", "%ae", "%P", "%S", "")
_FORMAT = f"--format={_ENTRY}{_FIELD.join(_FIELDS)}"
_RENAMES = "--find-renames=40%"  # Git's default of 50% misses a short file that was also edited.
_PLAIN_DIFF = ("--unified=0", "--find-renames")
_LAST_SECOND = 1 << 33
MAX_COMMITS = 2000
_MAX_COMMITS = f"--max-count={MAX_COMMITS}"
MAX_LOG = 10_000  # For questions that need no diffs, or those of one file.


class FileChange(NamedTuple):
    status: str  # Git's letter: Added, Modified, Deleted, Renamed and so on.
    path: str
    old_path: str | None = None


class Commit(NamedTuple):
    hash: str
    authored: datetime  # A rebase keeps this time.
    committed: datetime
    author: str
    message: str
    changes: tuple[FileChange, ...] = ()
    email: str = ""  # The author's.
    parents: tuple[str, ...] = ()
    source: str = ""  # The revision from which the log reached it.

    @property
    def subject(self) -> str:
        return self.message.partition("\n")[0]

    @property
    def by_bot(self) -> bool:
        return "[bot]" in self.author or self.email.startswith("noreply@")

    @property
    def body(self) -> str:
        return self.message.partition("\n")[2].strip()


class Blame(NamedTuple):
    hash: str | None  # None for a line that is not committed.
    path: str  # The file's name in that commit.


class History:
    """All queries share one time limit of `seconds`."""

    def __init__(self, repository: Repository, seconds: float) -> None:
        self.repository = repository
        self._deadline = time.monotonic() + seconds

    @property
    def timed_out(self) -> bool:
        return time.monotonic() >= self._deadline

    def commit(self, name: str) -> Commit | None:
        """With the files that it changed. A merge has those that it brought in."""
        if not name.isprintable() or name.startswith(("-", "^")) or ".." in name:
            return None
        start = f"{name}^{{commit}}"
        return next(iter(self._log(start, [], "-1", "-m", "--first-parent", _RENAMES)), None)

    def touching(self, pathspecs: Iterable[str], since: datetime, until: str) -> list[Commit]:
        """The commits that changed these files, newest first. A rename shows as two changes."""
        after = f"--max-age={max(0, int(since.timestamp()))}"
        return self._log(until, pathspecs, _MAX_COMMITS, "--no-merges", "--no-renames", after)

    def since(
        self, moment: datetime, revisions: Iterable[str], paths: Iterable[str] | None = None
    ) -> list[Commit]:
        """Newest first. With `paths`, those that changed or merged any; with `[]`, any file."""
        options = [f"--max-age={max(0, int(moment.timestamp()))}", f"--max-count={MAX_LOG}"]
        if paths is not None:
            options += "--full-history", "--diff-merges=first-parent", "--no-renames"
        pathspecs = map(literal, paths or ())
        return self._log("", pathspecs, *options, *revisions, files=paths is not None)

    def uncommitted(self) -> set[str]:
        """The files of this worktree that differ from its commit, and the new ones."""
        listed = self._git("status", "--porcelain", "-z", "--no-renames", "--untracked-files=all")
        return {entry[3:] for entry in (listed or "").split("\0")}

    def user(self) -> set[str]:
        """The name and the address under which the user commits, as far as they are set."""
        found = self._git("config", "--get-regexp", r"^user\.(name|email)$") or ""
        return {line.partition(" ")[2] for line in found.splitlines()}

    def last_change(self, path: str, until: str, before: datetime | None = None) -> datetime | None:
        """When the file's last commit was written, of those written `before` a moment."""
        found = (c.authored for c in self._log(until, [literal(path)], "-20", "--no-merges"))
        return max((at for at in found if before is None or at < before), default=None)

    def removal(self, path: str) -> Commit | None:
        """The last commit to a file, if it deleted or renamed it."""
        found = self._log("HEAD", [literal(path)], "-1", "--no-merges", "--no-renames")
        return next((one for one in found if FileChange("D", path) in one.changes), None)

    def new_name(self, commit: str, path: str) -> str | None:
        """What a file that this commit removed became, if it was renamed."""
        changes = found.changes if (found := self.commit(commit)) else ()
        renamed = [change.path for change in changes if change.old_path == path]
        added = (change.path for change in changes if change.status == "A")
        moved = [new for new in added if posixpath.basename(new) == posixpath.basename(path)]
        return next(iter(renamed or moved), None)

    def earlier_names(self, path: str) -> list[str]:
        """The latest first. A folder has none."""
        options = ("--follow", _RENAMES, "--diff-filter=R", "--ignore-missing")
        commits = self._log(f"HEAD\n^HEAD~{MAX_LOG}", [literal(path)], *options)
        names = [path]
        for change in (change for commit in commits for change in commit.changes):
            if change.path in names and change.old_path and change.old_path not in names:
                names.append(change.old_path)
        return names[1:]

    def blame(self, path: str, line: int) -> Blame | None:
        """The commit that wrote a line, ignoring changes of whitespace and moved lines."""
        options = ("--porcelain", "-w", "-M", "-C", f"-L{line},{line}", "--", path)
        # Git fails if the user's blame.ignoreRevsFile names a file that this repository lacks.
        output = self._git("blame", *options)
        output = output or self._git("blame", "--no-ignore-revs-file", *options) or ""
        if not (name := re.search(r"(?m)^filename (.+)$", output)):
            return None
        commit = output.partition(" ")[0]
        return Blame(commit if commit.strip("0") else None, unquote(name[1]))

    def contains(self, descendant: str, commit: str) -> bool:
        return self._git("merge-base", "--is-ancestor", commit, descendant) is not None

    def merged_by(self, commit: str) -> list[str]:
        """The hashes of the commits that a merge brought in. Any other commit has none."""
        return (self._git("rev-list", "-100", f"{commit}^..{commit}^2", "--") or "").split()

    def unmerged(self, tip: str) -> list[Commit]:
        """The commits that lead to `tip` and are not here, newest first."""
        return self._log(f"HEAD..{tip}", [], _MAX_COMMITS, "--no-merges", "--no-renames")

    def lines_changed(self, revisions: str, paths: Iterable[str] = ()) -> set[str] | None:
        """The lines that some commits added, with `+` before each, and removed, with `-`."""
        request = "\n".join([revisions, "--", *map(literal, paths), ""])
        options = ("--patch", "--format=", _MAX_COMMITS, *_PLAIN_DIFF)
        return _lines(self._git("log", *options, "--stdin", stdin=request))

    def lines_differing(self, revisions: str) -> set[str] | None:
        """As `lines_changed`, but between the two ends of a range."""
        return _lines(self._git("diff", *_PLAIN_DIFF, revisions, "--"))

    def recent(self, tip: str, limit: int = MAX_COMMITS) -> list[str]:
        """The hashes of the latest commits, merges aside."""
        return (self._git("rev-list", "--no-merges", f"-{limit}", tip, "--") or "").split()

    def commits(self, hashes: Sequence[str]) -> list[Commit]:
        options = ("--no-walk", "--no-renames", "--diff-merges=first-parent")
        return self._log("\n".join(hashes), [], *options) if hashes else []

    def unreachable(self, hashes: Collection[str]) -> list[str]:
        """Those that no reference leads to any more, as after a rebase, and maybe their parents."""
        options = ("--ignore-missing", "--stdin", "--not", "--all")
        listed = hashes and self._git("rev-list", *options, stdin="\n".join([*hashes, ""]))
        return str(listed or "").split()

    def patches(
        self, tip: str, after: str | None, limit: int
    ) -> list[tuple[str, datetime, str]] | None:
        """The hash, time and patch of each commit, newest first. None if git gives no answer."""
        options = ("--patch", "--unified=0", "--no-renames", "--no-merges", "--ignore-missing")
        revisions = (f"-{limit}", tip, *([f"^{after}"] if after else []), "--")
        output = self._git("log", f"--format={_ENTRY}%H %ct ", *options, *revisions)
        entries = (entry.split(" ", 2) for entry in (output or "").split(_ENTRY)[1:])
        found = [(hash_, _moment(at), patch) for hash_, at, patch in entries]
        return None if output is None else found

    def words_present(self, words: Collection[str]) -> set[str]:
        """Those of the words that some file of the worktree has."""
        options = ("-ohwIF", "--untracked", "--no-line-number", "--no-column", "-f", "-")
        found = self._git("grep", *options, stdin="\n".join(words)) if words else ""
        return set((found or "").split())

    def files_present(self, names: Collection[str]) -> list[str]:
        patterns = map(any_folder, names)
        listed = names and self._git("ls-files", "-zco", "--exclude-standard", "--", *patterns)
        return str(listed or "").split("\0")

    def pull_request(self, number: str) -> Commit | None:
        """The commit that merged or squashed it, in the words of the usual hosts."""
        lead = r"^Merge pull request #|\((pull request )?#|^See merge request .*!|^Merged PR "
        pattern = f"({lead}){number}([^0-9A-Za-z_]|$)"  # On macOS, git does not know \b.
        found = self._log("HEAD", [], "-20", "--extended-regexp", f"--grep={pattern}", files=False)
        named = [c for c in found if re.search(rf"[#! ]{number}\b", c.subject)] or found
        return self.commit(named[-1].hash) if named else None

    def mentioning(self, symbol: str) -> list[Commit]:
        """The commits that changed how often the code has a name, newest first."""
        pattern = f"-S(^|[^A-Za-z0-9_]){symbol.replace('.', '[.]')}([^A-Za-z0-9_]|$)"
        return self._log("HEAD", [], "--no-merges", "--pickaxe-regex", pattern, _RENAMES)

    def _log(
        self, revisions: str, pathspecs: Iterable[str], *options: str, files: bool = True
    ) -> list[Commit]:
        lines = [revisions, "--", *(p for p in pathspecs if "\n" not in p)]
        request = "".join(f"{line}\n" for line in lines if line)
        listing = "--name-status" if files else "--no-patch"
        output = self._git("log", _FORMAT, listing, "-z", *options, "--stdin", stdin=request)
        entries = (entry.split(_FIELD) for entry in (output or "").split(_ENTRY))
        return [_commit(*fields) for fields in entries if len(fields) == len(_FIELDS)]

    def _git(self, *arguments: str, stdin: str = "") -> str | None:
        left = self._deadline - time.monotonic()
        return self.repository.run(*arguments, stdin=stdin, timeout=left) if left > 0 else None


def literal(path: str) -> str:
    """The pathspec for exactly this path."""
    return f":(literal){path}"


def carries(changed: set[str], other: set[str]) -> bool:
    """Whether most of one change is in another, as after a squash. Both are `lines_changed`."""
    compared = {line for line in changed if line[0] == "+"} or changed
    return 2 * len(compared & other) > len(compared)


def _lines(patch: str | None) -> set[str] | None:
    if patch is None:
        return None
    found = re.findall(r"(?m)^(?!\+\+\+ |--- )([+-])(.*)", patch)
    return {sign + line.strip() for sign, line in found if line.strip()}


def _moment(seconds: str) -> datetime:
    """A commit can claim any time, even one past the calendar's end."""
    return times.from_millis(min(int(seconds or 0), _LAST_SECOND) * 1000)


def _commit(*fields: str) -> Commit:
    hash_, authored, committed, author, message, email, parents, source, files = fields
    words, changes = iter(files.lstrip("\0\n").split("\0")), []
    for status in filter(None, words):
        old_path = next(words) if status[0] in "RC" else None
        changes.append(FileChange(status[0], next(words), old_path))
    first, last = map(_moment, (authored, committed))
    origin = email, tuple(parents.split()), source
    return Commit(hash_, first, last, author, message.strip(), tuple(changes), *origin)
