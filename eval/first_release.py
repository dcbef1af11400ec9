"""Release 0.1.0 itself, from an archive of commit 2913658, since a clone may have no history."""

import tempfile
import zipfile
from functools import cache
from pathlib import Path

ARCHIVE = Path(__file__).parents[1] / "tests/data/released/0.1.0/source.zip"


def source() -> Path:
    """With this folder as PYTHONPATH, `python -m memnest_mcp` runs that release."""
    return Path(_unpacked().name)


@cache
def _unpacked() -> tempfile.TemporaryDirectory[str]:
    folder = tempfile.TemporaryDirectory()
    zipfile.ZipFile(ARCHIVE).extractall(folder.name)
    return folder
