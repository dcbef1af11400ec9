"""The folder that a session of Gemini CLI ran in. Its transcript gives only that path's SHA-256."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from ..transcripts.calls import unknown_folder

_SEARCHED_BYTES = 1 << 20
_STRING = re.compile(r'"(?:[^"\\]|\\.)*+(?:"|\\?\Z)')
_PATH = re.compile(r'(?:(?<![\w/])/|\b[A-Za-z]:\\)[^"\n]{1,250}')
_PART_END = re.compile(r"[/\\\s,;:'`)]|\.(?!\w)|$")


def project_root(transcript: Path, digest: str) -> str:
    """Newer versions name it in a file. For older ones, it is the known path that has this hash."""
    with suppress(OSError, ValueError):
        if named := (transcript.parent.parent / ".project_root").read_text("utf-8-sig").strip():
            return named
    home = transcript.parent.parent.parent.parent  # Above tmp/PROJECT/chats.
    for file in (home / "projects.json", home / "trustedFolders.json", transcript):
        for folder in _folders_named_in(file):
            if hashlib.sha256(folder.encode(errors="replace")).hexdigest() == digest:
                return folder
    return unknown_folder(digest)


def _folders_named_in(file: Path) -> Iterator[str]:
    """All that may be an absolute path in a JSON file, or the start of one."""
    with suppress(OSError, ValueError), file.open("rb") as opened:
        head = opened.read(_SEARCHED_BYTES).decode(errors="replace")
        *strings, _ = _STRING.findall(f'{head}"')  # The last one is cut off, or else empty.
        text = "\n".join(json.loads(string, strict=False) for string in strings)
        for path in dict.fromkeys(_PATH.findall(text)):
            yield from (path[: end.start()] for end in _PART_END.finditer(path, 1))
