"""What a folder's git repository says about itself, read from its files where that is possible."""

import os
import re
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from pathlib import Path

_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?(.+?)"?\s*$', re.I | re.M)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?(.*)", re.I)
_SCP = re.compile(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)")  # One letter would be a Windows drive.
_CHECKOUT = re.compile(r"\tcheckout: moving from (\S+)")
_PARTIAL = r"(?im)^\s*(?:partialclone\s*=|promisor\s*=\s*true)"
# A partial clone fetches the objects that it lacks. The first variable forbids that, and the second
# leaves a git that is too old to know it no transport.
_ENVIRONMENT = {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}
# Set when a git hook starts us. GIT_DIR would also skip git's check of who owns the repository.
_IGNORED_VARIABLES = (
    *("GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY"),
    "GIT_LITERAL_PATHSPECS",
)
_SETTINGS = (
    # No configuration may start a program. Remerging runs merge drivers, and a submodule's diff
    # runs a second git without our options.
    *("core.fsmonitor=", "core.hooksPath=/dev/null", "log.showSignature=false"),
    *("log.diffMerges=separate", "diff.submodule=short"),
    "diff.autoRefreshIndex=false",  # Writing the index fires a hook.
    # Nor may it change the output.
    *("color.ui=false", "color.diff=false", "core.quotePath=false", "diff.orderFile=/dev/null"),
    *("log.follow=false", "log.showRoot=true", "i18n.logOutputEncoding=UTF-8"),
)
_COMMANDS_THAT_DIFF = ("blame", "diff", "log", "show")
_COMMANDS_THAT_FILTER = ("blame", "diff", "status")  # They pass working files through filters.
_EMPTY = "MEMNEST_EMPTY"  # A variable that is set to nothing.
_LONG_HISTORY = 1000  # Commits.
_roots: dict[tuple[Path, int, int], str | None] = {}


@dataclass(frozen=True, slots=True)
class Repository:
    top: Path  # Of this worktree.
    own: Path  # This worktree's git directory.
    common: Path  # The git directory that all worktrees share.

    @property
    def name(self) -> str:
        hidden = self.common.name.startswith(".")
        return self.common.parent.name if hidden else self.common.name.removesuffix(".git")

    def branch(self) -> str | None:
        _, found, name = _read(self.own / "HEAD").partition("refs/heads/")
        return name if found and name != ".invalid" else None

    def head(self) -> str | None:
        """The hash of the commit that is checked out."""
        head = _read(self.own / "HEAD")
        if head.endswith("/.invalid"):  # References are in a reftable, which only git reads.
            return (self.run("rev-parse", "--verify", "HEAD") or "").strip() or None
        return self.tip(head.removeprefix("ref: ")) if head.startswith("ref: ") else head

    def tip(self, reference: str) -> str | None:
        """The hash that a reference such as `refs/heads/main` stands for."""
        if not (found := _read(self.common / reference)):
            packed = f"{_read(self.common / 'packed-refs')}\n"
            before, listed, _ = packed.partition(f" {reference}\n")
            found = before.rpartition("\n")[2] if listed else ""
        return found if re.fullmatch("[0-9a-f]{40,64}", found) else None

    def branch_tip(self, name: str) -> str | None:
        """Of the local branch, or else of the remote's."""
        return self.tip(f"refs/heads/{name}") or self.tip(f"refs/remotes/origin/{name}")

    def main_branches(self) -> set[str]:
        """The usual names of the branch that others start from, and the remote's own."""
        default = _read(self.common / "refs/remotes/origin/HEAD").partition("origin/")[2]
        return {"main", "master", default}

    def has_whole_history(self) -> bool:
        """False for a shallow or a partial clone."""
        partial = re.search(_PARTIAL, _read(self.common / "config"))
        return not partial and not os.path.exists(self.common / "shallow")

    def is_readable(self) -> bool:
        """False without git, or if another user owns it and `safe.directory` does not list it."""
        return self.run("rev-parse", "--git-dir") is not None

    def superproject(self) -> "Repository | None":
        """The repository that this one is a submodule of."""
        around = find(self.top.parent) if self.top.parent != self.top else None
        if not around or not (listed := _read(around.top / ".gitmodules")):
            return None
        paths = re.findall(r'(?im)^\s*path\s*=\s*"?(.+?)/?"?\s*$', listed)
        return around if self.top.relative_to(around.top).as_posix() in paths else None

    def earlier_branches(self) -> set[str]:
        """The branches in this worktree's reflog that no worktree is on now."""
        left = set(_CHECKOUT.findall(_read(self.own / "logs/HEAD")))
        heads = (self.common / "HEAD", *self.common.glob("worktrees/*/HEAD"))
        return left - {_read(head).partition("refs/heads/")[2] for head in heads}

    def worktrees(self) -> list[Path]:
        """The linked worktrees, with those that are gone but not yet pruned."""
        links = self.common.glob("worktrees/*/gitdir")
        return [(link.parent / _read(link)).resolve().parent for link in links if _read(link)]

    def origin(self, hops: int = 3) -> str | None:
        """The normalized URL of `origin`, or of the only remote."""
        if not (url := self._remote_url()):
            return None
        if re.match(r"[\w+-]{2,}:(?!//)", url):  # Maybe a shorthand, such as gh:team/shop.
            url = _expand_url(self, url)
        if remote := normalize_url(url):
            return remote
        # A clone of another checkout on this machine has whatever origin that one has.
        if source := self.local_source():
            return source.origin(hops - 1) if hops else None
        folder = (self.top / url.removeprefix("file://")).resolve()
        return folder.as_posix().removesuffix(".git") if folder.is_dir() else None

    def local_source(self) -> "Repository | None":
        """The checkout on this machine that is its remote."""
        if not (url := self._remote_url()) or normalize_url(url):
            return None
        folder = (self.top / url.removeprefix("file://")).resolve()
        return at(folder.parent if folder.name == ".git" else folder)

    def _remote_url(self) -> str:
        remotes = dict[str, str](_REMOTE.findall(_read(self.common / "config")))
        return remotes.get("origin") or (next(iter(remotes.values())) if len(remotes) == 1 else "")

    def root_commit(self, known: Iterable[str] = ()) -> str | None:
        """None without git, without commits, or where a shallow clone hides it.

        A long history is not walked if it still has one of the roots that are `known` of it.
        """
        try:
            config = (self.common / "config").stat()
        except OSError:
            return None
        key = (self.common, config.st_ino, config.st_mtime_ns)
        if not _roots.get(key) and not (self.common / "shallow").exists():
            head = "main-worktree/HEAD"  # So that all worktrees get the same answer.
            walk = ("--first-parent", head, "--")
            line = (self.run("rev-list", f"-{_LONG_HISTORY}", *walk) or "").split()
            root = line[-1] if line else None
            if len(line) == _LONG_HISTORY:
                root = next(filter(self.has_commit, known), None)
                root = root or (self.run("rev-list", "--max-parents=0", *walk) or "").strip()
            _roots[key] = root or None
        return _roots.get(key)

    def has_commit(self, commit: str) -> bool:
        """True also of one on another branch, or one that was rewritten in the last weeks."""
        return commit.isalnum() and self.run("cat-file", "-t", commit) == "commit\n"

    def commit_named(self, subject: str, near: datetime) -> str | None:
        """The hash of the commit with this subject that was made within minutes of a moment."""
        at = int(near.timestamp())
        window = f"--since={at - 600}", f"--until={at + 600}"
        log = self.run("log", "--all", "--reflog", *window, "--format=%h %s") or ""
        named = (line.partition(" ") for line in log.splitlines())
        return next((commit for commit, _, found in named if found == subject), None)

    def files_ending_in(self, tails: Iterable[str]) -> list[str]:
        """The tracked and the new files that have one of these names or tails of a path."""
        tails = list(tails)
        # A command line is short on Windows, and git is slow with many patterns.
        patterns = map(any_folder, tails) if len(tails) <= 20 else ()
        listed = self.run("ls-files", "-zco", "--exclude-standard", "--", *patterns, timeout=1)
        endings = tuple(f"/{tail}" for tail in tails)
        return sorted({file for file in (listed or "").split("\0") if f"/{file}".endswith(endings)})

    def run(
        self, command: str, *arguments: str, stdin: str = "", timeout: float = 10
    ) -> str | None:
        """Git's output in this worktree. None if git is missing, refuses, fails or takes too long.

        This is the only way that git is started, and it runs no program that a configuration names.
        """
        words = [command, *arguments]
        if command in _COMMANDS_THAT_DIFF:
            words[1:1] = "--no-textconv", "--no-ext-diff"
        if command in ("diff", "status"):  # A submodule's working files have filters of their own.
            words.insert(1, "--ignore-submodules=dirty")
        if command in _COMMANDS_THAT_FILTER:
            if (keys := _run(self.top, ["config", "-zl", "--name-only"], "", timeout)) is None:
                return None
            # Git has no switch for all filters. Unlike -c, this option takes a name with "=" in it.
            filters = (key for key in keys.split(b"\0") if key.startswith(b"filter."))
            words[:0] = (f"--config-env={os.fsdecode(key)}={_EMPTY}" for key in filters)
        output = _run(self.top, words, stdin, timeout)
        return None if output is None else output.decode(errors="replace")


def unquote(path: str) -> str:
    """A path as git prints it without -z: in C's quotes if it has an unusual character."""
    from ast import literal_eval

    return str(literal_eval(path)) if path.startswith('"') else path


def any_folder(tail: str) -> str:
    """The pathspec for a name or a path's tail at any depth."""
    return ":(glob)**/" + re.sub(r"[][*?\\]", r"\\\g<0>", tail)


def find(folder: Path) -> Repository | None:
    """The repository around `folder`. One at the home folder tracks dotfiles: no project."""
    home = Path.home().resolve()
    around = (at(top) for top in (folder, *folder.parents) if top != home)
    return next(filter(None, around), None)


def normalize_url(url: str) -> str | None:
    """`host/path` without scheme, credentials, port or `.git`; None for a local path."""
    match = _URL.fullmatch(url) or _SCP.fullmatch(url)
    if not match or not match[1]:
        return None
    path = re.split("[?#]", match[2])[0].strip("/").removesuffix(".git")
    return f"{match[1]}/{path}".lower()


def at(top: Path) -> Repository | None:
    """The repository whose worktree starts at this very folder."""
    if not os.path.exists(own := top / ".git"):
        return None
    if link := _read(own).removeprefix("gitdir:").strip():
        own = top / link
    if not _read(own / "HEAD"):
        return None
    return Repository(top, own, (own / _read(own / "commondir")).resolve())


def _read(path: Path) -> str:
    try:
        return os.fsdecode(path.read_bytes()).strip()
    except (OSError, ValueError):
        return ""


@cache
def _expand_url(repository: Repository, url: str) -> str:
    """By `url.*.insteadOf`. Full URLs are left as written: their rewrites name local mirrors."""
    return (repository.run("ls-remote", "--get-url", "--", url) or url).strip()


def _run(top: Path, arguments: Sequence[str], stdin: str, timeout: float) -> bytes | None:
    import subprocess

    # By its full path, since Windows would prefer a git.exe in the working folder.
    name = "git.exe" if sys.platform == "win32" else "git"
    programs = (Path(folder, name) for folder in os.get_exec_path())
    program = next((p for p in programs if p.is_absolute() and os.path.isfile(p)), None)
    if program is None:
        return None
    inherited = {k: v for k, v in os.environ.items() if k not in _IGNORED_VARIABLES}
    settings = [word for setting in _SETTINGS for word in ("-c", setting)]
    try:
        # Git checks who owns a repository only if it finds the repository by itself.
        return subprocess.run(
            [program, "-C", top, "--work-tree=.", *settings, *arguments],
            input=os.fsencode(stdin),
            env=inherited | _ENVIRONMENT | {"GIT_CEILING_DIRECTORIES": str(top.parent), _EMPTY: ""},
            capture_output=True,
            check=True,
            timeout=timeout,
        ).stdout
    except (OSError, ValueError, subprocess.SubprocessError):
        return None
