"""Where hosts keep their transcripts, and which of them have changed."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

FOLLOWED_SECONDS = 7 * 24 * 3600  # Older history is read only when the user asks for it.
ACTIVE_SECONDS = 3600
RESCAN_SECONDS = 60

_NAMES = re.compile(r"\.jsonl|^session-.*\.json$|^open(code|claw).*\.(db|sqlite)$")


class Place(NamedTuple):
    agent: str
    root: Path
    pattern: str


class Stamp(NamedTuple):
    """Differs whenever a transcript's content does."""

    modified_ns: int
    size: int


def places(agent: str | None = None) -> list[Place]:
    def folder(variable: str, default: str) -> Path:
        return Path(os.environ.get(variable) or Path.home() / default).expanduser()

    codex = folder("CODEX_HOME", ".codex")
    openclaw = folder("OPENCLAW_STATE_DIR", ".openclaw") / "agents"
    opencode = folder("XDG_DATA_HOME", ".local/share") / "opencode"
    opencode /= os.environ.get("OPENCODE_DB") or "opencode.db"
    known = [
        Place("claude-code", folder("CLAUDE_CONFIG_DIR", ".claude") / "projects", "*/*.jsonl"),
        Place("codex", codex / "sessions", "*/*/*/rollout-*.jsonl*"),
        Place("codex", codex / "archived_sessions", "rollout-*.jsonl*"),
        Place("pi", folder("PI_CODING_AGENT_DIR", ".pi/agent") / "sessions", "*/*.jsonl"),
        Place("opencode", opencode.parent, opencode.name),
        Place("openclaw", openclaw, "*/agent/openclaw-agent.sqlite"),
        Place("openclaw", openclaw, "*/sessions/*.jsonl*"),
        Place(
            "gemini-cli", folder("GEMINI_CLI_HOME", "") / ".gemini/tmp", "*/chats/session-*.json*"
        ),
    ]
    return [place for place in known if agent in (None, place.agent)]


def under(folder: Path) -> dict[str, Stamp]:
    """The files at any depth that may be transcripts."""
    return {
        str(path): found
        for path in folder.rglob("*")
        if _NAMES.search(path.name) and not _is_sidecar(path.name) and path.is_file()
        if (found := stamp(str(path)))
    }


def stamp(path: str) -> Stamp | None:
    """None if the file is gone. A database's newest rows are in its write-ahead log."""
    main = _stat(path)
    log = None if path.endswith(".jsonl") else _stat(f"{path}-wal")
    if main and log and log.size:  # A reader may leave an empty log.
        return Stamp(max(main.modified_ns, log.modified_ns), main.size + log.size)
    return main


class Watcher:
    """Lists transcripts. Between full scans, it looks only at active ones and at the folders."""

    def __init__(self, where: list[Place]) -> None:
        self._places = where
        self._folders: dict[str, Stamp | None] = {}
        self._recent: dict[str, Stamp] = {}
        self._next_scan = 0.0

    def everything(self) -> dict[str, Stamp]:
        self._folders = {}
        return {
            path: found
            for place in self._places
            for path in self._walk(str(place.root), place.pattern.split("/"))
            if (found := stamp(path))
        }

    def recent(self) -> dict[str, Stamp]:
        """The transcripts written lately. An old session's resumption shows at the next scan."""
        moved = any(_stat(folder) != seen for folder, seen in self._folders.items())
        if moved or time.monotonic() >= self._next_scan:
            self._next_scan = time.monotonic() + RESCAN_SECONDS
            self._recent = _written_within(FOLLOWED_SECONDS, self.everything())
        else:
            for path, seen in _written_within(ACTIVE_SECONDS, self._recent).items():
                self._recent[path] = stamp(path) or seen
        return dict(self._recent)

    def _walk(self, folder: str, patterns: list[str]) -> Iterator[str]:
        self._folders[folder] = _stat(folder)
        pattern, *deeper = patterns
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                if not fnmatch(entry.name, pattern) or _is_sidecar(entry.name):
                    continue
                if deeper and entry.is_dir():
                    yield from self._walk(entry.path, deeper)
                elif not deeper and entry.is_file():
                    yield entry.path


def _stat(path: str) -> Stamp | None:
    try:
        found = os.stat(path)  # noqa: PTH116 (making a Path takes longer than the call)
    except OSError:
        return None
    return Stamp(found.st_mtime_ns, found.st_size)


def _written_within(seconds: int, stamps: dict[str, Stamp]) -> dict[str, Stamp]:
    since = time.time_ns() - seconds * 10**9
    return {path: found for path, found in stamps.items() if found.modified_ns >= since}


def _is_sidecar(name: str) -> bool:
    return name.endswith((".lock", ".tmp")) or ".trajectory" in name
