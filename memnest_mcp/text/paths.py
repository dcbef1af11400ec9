"""File paths as people write them, and the files that a text names."""

import posixpath


def normalized(path: str) -> str:
    """With `/` between its parts, and without `./`, doubled or final slashes."""
    return posixpath.normpath(path.strip().replace("\\", "/"))


def tails(path: str) -> list[str]:
    """`a/b/c.py`, `b/c.py` and `c.py`."""
    parts = path.split("/")
    return ["/".join(parts[start:]) for start in range(len(parts))]
