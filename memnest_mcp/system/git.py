"""What a folder's git repository says about itself, read from its files where that is possible."""

import os
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

_REMOTE = re.compile(r'^\s*\[remote "([^"]*)"\][^\[]*?^\s*url\s*=\s*"?(.+?)"?\s*$', re.I | re.M)
_URL = re.compile(r"[a-z][a-z0-9+.-]*://(?:[^/]*@)?([^/:]*)(?::\d*)?(.*)", re.I)
_SCP = re.compile(r"(?:[^/]*@)?([^/\\:]{2,}):(.*)")  # One letter would be a Windows drive.
_CHECKOUT = re.compile(r"\tcheckout: moving from (\S+)")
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

    def earlier_branches(self) -> set[str]:
        """Those that this worktree has been on, by its reflog, and that no worktree is on now."""
        left = set(_CHECKOUT.findall(_read(self.own / "logs/HEAD")))
        heads = (self.common / "HEAD", *self.common.glob("worktrees/*/HEAD"))
        return left - {_read(head).partition("refs/heads/")[2] for head in heads}

    def worktrees(self) -> list[Path]:
        """The linked worktrees, with those that are gone but not yet pruned."""
        links = self.common.glob("worktrees/*/gitdir")
        return [(link.parent / _read(link)).resolve().parent for link in links if _read(link)]

    def origin(self, hops: int = 3) -> str | None:
        """The normalized URL of `origin`, or of the only remote."""
        remotes = dict(_REMOTE.findall(_read(self.common / "config")))
        url = remotes.get("origin") or (next(iter(remotes.values())) if len(remotes) == 1 else "")
        if not url:
            return None
        if remote := normalize_url(url):
            return remote
        folder = (self.top / url.removeprefix("file://")).resolve()
        # A clone of another checkout on this machine has whatever origin that one has.
        if source := _at(folder.parent if folder.name == ".git" else folder):
            return source.origin(hops - 1) if hops else None
        return folder.as_posix().removesuffix(".git") if folder.is_dir() else None

    def root_commit(self) -> str | None:
        """None without git, without commits, or where a shallow clone hides it."""
        try:
            config = (self.common / "config").stat()
        except OSError:
            return None
        key = (self.common, config.st_ino, config.st_mtime_ns)
        if not _roots.get(key) and not (self.common / "shallow").exists():
            _roots[key] = self._git("rev-list", "--max-parents=0", "--first-parent", "HEAD", "--")
        return _roots.get(key)

    def has_commit(self, commit: str) -> bool:
        """True also of one on another branch, or one that was rewritten in the last weeks."""
        return commit.isalnum() and self._git("cat-file", "-t", commit) == "commit"

    def commit_named(self, subject: str, near: datetime) -> str | None:
        """The hash of the commit with this subject that was made within minutes of a moment."""
        at = int(near.timestamp())
        window = f"--since={at - 600}", f"--until={at + 600}"
        log = self._git("log", "--all", "--reflog", *window, "--format=%h %s") or ""
        named = (line.partition(" ") for line in log.splitlines())
        return next((commit for commit, _, its in named if its == subject), None)

    def _git(self, *arguments: str) -> str | None:
        import subprocess

        try:
            return subprocess.run(
                ["git", f"--git-dir={self.common}", *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                check=True,
                text=True,
                timeout=10,
            ).stdout.strip()
        except (OSError, subprocess.SubprocessError):
            return None


def find(folder: Path) -> Repository | None:
    """The repository around `folder`. One that is the home folder holds dotfiles, not projects."""
    home = Path.home().resolve()
    around = (_at(top) for top in (folder, *folder.parents) if top != home)
    return next(filter(None, around), None)


def normalize_url(url: str) -> str | None:
    """`host/path` without scheme, credentials, port or `.git`; None for a local path."""
    match = _URL.fullmatch(url) or _SCP.fullmatch(url)
    if not match or not match[1]:
        return None
    path = re.split("[?#]", match[2])[0].strip("/").removesuffix(".git")
    return f"{match[1]}/{path}".lower()


def _at(top: Path) -> Repository | None:
    own = top / ".git"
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
