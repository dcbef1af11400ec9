"""What a transcript lacks and Cursor's CLI keeps under chats/: the folder, title and results."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from glob import escape
from pathlib import Path

from ..host import env_path
from ..transcripts import rows
from ..transcripts.calls import unknown_folder
from ..transcripts.markup import element, text_blocks, visible
from ..transcripts.messages import Json, checksum
from ..transcripts.reader import MISSHAPEN

# Messages are JSON, in the order in which they were written. Other blobs are protocol buffers.
_MESSAGES = "SELECT rowid, data FROM blobs WHERE hex(substr(data, 1, 1)) = '7B' AND rowid > ?"
_REQUESTS = f"{_MESSAGES} AND instr(data, '<user_query>')"
_UNTITLED = "New Agent"


def folder(transcript: Path) -> str:
    project = _project(transcript)
    notes = [(store.with_name("meta.json"), "cwd") for store in _stores(transcript)]
    for file, key in [*notes, (project / ".workspace-trusted", "workspacePath")]:
        with suppress(OSError, *MISSHAPEN):
            return str(json.loads(file.read_bytes())[key])
    root = Path(transcript.absolute().anchor)
    found = list(_decoded(root, project.name)) if project != transcript.parent else []
    return str(found[0]) if len(found) == 1 else unknown_folder(project.name)


def title(transcript: Path) -> str | None:
    for store in _stores(transcript):
        with suppress(OSError, *MISSHAPEN), rows.opened(store) as db:
            meta = json.loads(bytes.fromhex(db.query("SELECT value FROM meta")[0][0]))
            return None if meta["name"] == _UNTITLED else meta["name"]
    return None


def request(text: str) -> int:
    """A checksum that finds a user's message in the store. It is 0 for one that the host wrote."""
    query = element(text, "user_query")
    return checksum(element(text, "timestamp") + query) if query else 0


def call_key(tool: str, given: Json | str) -> str:
    return f"{tool} {json.dumps(given, sort_keys=True)}"


def results(transcript: Path, wanted: int | None) -> dict[str, list[str]] | None:
    """The results of one request's calls, in order, by `call_key`. None if it is not recorded."""
    for store in _stores(transcript):
        with suppress(OSError), rows.opened(store) as db:
            asked = _messages(db, _REQUESTS, 0)
            if starts := [at for at, message in asked if wanted and _request(message) == wanted]:
                return _results_after(db, starts[-1])
    return None


def _results_after(db: rows.HostDatabase, start: int) -> dict[str, list[str]]:
    keys: dict[str, str] = {}
    texts: dict[str, str] = {}
    for _, message in _messages(db, _MESSAGES, start):
        if _request(message):
            break
        with suppress(*MISSHAPEN):
            for part in message["content"]:
                if part["type"] == "tool-call":
                    keys[part["toolCallId"]] = call_key(part["toolName"], part["args"])
                elif part["type"] == "tool-result" and isinstance(part["result"], str):
                    texts[part["toolCallId"]] = part["result"]
    found: dict[str, list[str]] = {}
    for call in filter(texts.__contains__, keys):
        found.setdefault(keys[call], []).append(texts[call])
    return found


def _messages(db: rows.HostDatabase, sql: str, after: int) -> Iterator[tuple[int, Json]]:
    for rowid, data in db.execute(f"{sql} ORDER BY rowid", (after,)):
        with suppress(ValueError, RecursionError):
            yield rowid, json.loads(data)


def _request(message: Json) -> int:
    with suppress(*MISSHAPEN):
        if message["role"] == "user":
            return request(visible(text_blocks(message["content"])))
    return 0


def _project(transcript: Path) -> Path:
    """projects/NAME, above agent-transcripts/."""
    above = (one.parent for one in transcript.parents if one.name == "agent-transcripts")
    return next(above, transcript.parent)


def _stores(transcript: Path) -> list[Path]:
    configured = env_path("CURSOR_CONFIG_DIR", env_path("XDG_CONFIG_HOME", ".config") / "cursor")
    pattern = f"chats/*/{escape(transcript.stem)}/store.db"
    homes = (_project(transcript).parent.parent, configured)
    return [store for home in homes for store in home.glob(pattern)]


def _decoded(above: Path, name: str) -> Iterator[Path]:
    """The folders whose path gives this name: dashes replace all but letters and digits."""
    if _dashed(above) == _dashed(name):
        yield above
    with suppress(OSError):
        for child in above.iterdir():
            # A name in another script leaves no trace, so such a link could lead in circles.
            fits = f"{_dashed(name)}-".startswith(f"{_dashed(child)}-")
            if fits and child.is_dir() and (_dashed(child.name) or not child.is_symlink()):
                yield from _decoded(child, name)


def _dashed(path: Path | str) -> str:
    return "-".join(re.findall("[a-z0-9]+", str(path).lower()))
