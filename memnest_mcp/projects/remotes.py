"""The one spelling that all the URLs of a remote repository have in common."""

import glob
import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

_REWRITES = (
    (r"(?:ssh\.dev\.azure|vs-ssh\.visualstudio)\.com/v3/(.+)/([^/]+)", r"dev.azure.com/\1/_git/\2"),
    (r"([^./]+)\.visualstudio\.com/(?:defaultcollection/)?(.+)", r"dev.azure.com/\1/\2"),
    # Azure leaves out the project where the repository has its name.
    (r"(dev\.azure\.com/[^/]+)/_git/([^/]+)", r"\1/\2/_git/\2"),
    # SSH on port 443.
    (r"(?:alt)?ssh\.((?:github\.com|gitlab\.com|bitbucket\.org)/.+)", r"\1"),
    # The usual alias for a second account, such as github.com-work, from any machine.
    (r"([^/]+\.(?:com|org))[-_][\w-]+(/.+)", r"\1\2"),
)
_INCLUDE_DEPTH = 3


def canonical(origin: str) -> str:
    """Of a normalized URL: with its SSH host alias resolved, and in its service's HTTPS form."""
    host, slash, path = origin.partition("/")
    if host and slash:
        origin = f"{_host_name(host)}/{path}"
    for pattern, spelling in _REWRITES:
        if match := re.fullmatch(pattern, origin):
            origin = match.expand(spelling)
    return origin


def _host_name(alias: str) -> str:
    """As ssh_config(5) finds it. `ssh -G` would be slow, and would run `Match exec` commands."""
    applies = True
    for keyword, values in _ssh_settings(Path.home() / ".ssh" / "config", _INCLUDE_DEPTH):
        if keyword in ("host", "match"):
            matching = [v for v in values if fnmatchcase(alias, v.lower().removeprefix("!"))]
            negated = any(pattern.startswith("!") for pattern in matching)
            applies = keyword == "host" and bool(matching) and not negated
        elif keyword == "hostname" and applies and values:
            return values[0].replace("%h", alias).lower()
    return alias


def _ssh_settings(file: Path, depth: int) -> Iterator[tuple[str, list[str]]]:
    try:
        lines = file.read_text(encoding="utf-8-sig", errors="replace").splitlines()
    except OSError:
        return
    for line in lines:
        keyword, *values = re.findall(r'[^\s="]+', line.partition("#")[0]) or [""]
        if keyword.lower() != "include":
            yield keyword.lower(), values
        elif depth:
            for value in values:
                pattern = str(Path.home() / ".ssh" / os.path.expanduser(value))
                for included in sorted(glob.glob(pattern)):  # noqa: PTH207
                    yield from _ssh_settings(Path(included), depth - 1)
