"""Release 0.1.0 itself, from this repository's history."""

import io
import subprocess
import tempfile
import zipfile
from functools import cache
from pathlib import Path

COMMIT = "2913658"


def source() -> Path:
    """With this folder as PYTHONPATH, `python -m memnest_mcp` runs that release."""
    return Path(_unpacked().name)


@cache
def _unpacked() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    command = ["git", "archive", "--format=zip", COMMIT, "memnest_mcp"]
    archive = subprocess.check_output(command, cwd=Path(__file__).parents[1])
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder.name)
    return folder
