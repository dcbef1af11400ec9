"""Which hosts use this memory, and what is wrong with how they are set up."""

import shutil
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from ...settings import Settings
from .catalog import Host, hosts
from .entries import Server
from .files import Config, apply
from .installation import Installation

_RUNNERS = ("uvx", "uvx.exe", "pipx", "pipx.exe")


class Problem(NamedTuple):
    what: str
    mend: str


def registered(settings: Settings) -> list[str]:
    """The names of the hosts whose configuration starts our server."""
    names = []
    for host in hosts(Installation.running(settings)).values():
        with suppress(OSError, ValueError):
            if _command(host):
                names.append(host.name)
    return names


def problems(settings: Settings) -> list[Problem]:
    """A host that was never set up has none."""
    us = Installation.running(settings)
    return [problem for host in hosts(us).values() for problem in _problems(host, us)]


def _problems(host: Host, us: Installation) -> Iterator[Problem]:
    rerun = f"run `memnest-mcp setup {host.name}`"
    try:
        command = _command(host)
    except (OSError, ValueError) as error:
        what = f"{host.title}: cannot read {_server(host)[0].path}: {error}"
        yield Problem(what, f"mend that file, then {rerun}")
        return
    if not command:
        return
    if command[0].endswith(_RUNNERS) and not any(
        w.startswith(("--from", "--spec")) for w in command
    ):
        yield Problem(f"{host.title} fetches memnest-mcp by name, which is another project", rerun)
    elif not shutil.which(command[0]):
        yield Problem(f"{host.title} starts {command[0]}, which does not exist", rerun)
    elif stale := [f.path for f in host.files if apply(f, dry_run=True).action != "unchanged"]:
        paths = ", ".join(map(str, stale))
        other = f" ({command[0]} is another copy)" if command[0] != us.program[0] else ""
        what = f"{host.title} is not fully set up for this installation{other}: see {paths}"
        yield Problem(what, rerun)


def _command(host: Host) -> list[str]:
    file, server = _server(host)
    return server.command(file.read())


def _server(host: Host) -> tuple[Config, Server]:
    configs = (file for file in host.files if isinstance(file, Config))
    return next((f, entry) for f in configs for entry in f.entries if isinstance(entry, Server))
