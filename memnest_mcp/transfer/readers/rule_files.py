"""When the rules in an agent's instruction file apply, as its host decides that. Pure."""

import re
from itertools import takewhile
from pathlib import PurePath

from ...records import MAX_REFERENCES
from ...text.paths import normalized
from .front_matter import FrontMatter

AGENT_FOLDERS = (".claude", ".cursor", ".windsurf", ".devin", ".github", ".clinerules")
RULE_FILE = r"""(?ix) / (?:
    (?:claude(?:\.local)? | agents(?:\.override)? | gemini) \.md
    | \.(?:cursor|cline|windsurf)rules | \.github/copilot-instructions\.md
    | (?:\.(?:claude|cursor|windsurf|devin)/rules | \.github/instructions) /.+\.mdc?
    | \.clinerules/.+\.(?:md|txt)
)$"""


def activation(head: FrontMatter, path: PurePath) -> tuple[tuple[str, ...], bool]:
    """The rules' globs, which are empty for all files, and whether they apply only on request.

    Globs and `path` start at the top of the project. Outside any, `path` is a bare name.
    """
    globs = [normalized(glob).lstrip("/") for glob in head.items("globs", "paths", "applyto")]
    trigger = head.text("trigger").lower()  # Windsurf's field; `alwaysApply` is Cursor's.
    needs_globs = path.name.endswith((".mdc", ".instructions.md")) or "alwaysapply" in head.fields
    if trigger == "always_on" or head.text("alwaysapply").lower() == "true":
        globs, on_request = [], False
    else:
        on_request = trigger in ("manual", "model_decision") or (needs_globs and not globs)
    globs = [glob for glob in globs if not glob.startswith("!")]
    if not all(glob.strip("*/.") for glob in globs):  # One of them matches every file.
        globs = []
    folder = "/".join(takewhile(lambda part: part not in AGENT_FOLDERS, path.parent.parts))
    if folder and re.search(RULE_FILE, f"/{path.as_posix()}"):
        globs = [_within(folder, glob) for glob in globs] or [f"{folder}/**"]
    return tuple(globs[:MAX_REFERENCES]), on_request


def _within(folder: str, glob: str) -> str:
    if glob.startswith(f"{folder}/"):
        return glob
    return f"{folder}/{glob}" if "/" in glob else f"{folder}/**/{glob}"
