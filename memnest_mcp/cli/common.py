"""What commands share: their Nest, common options, and output that cannot drive a terminal."""

import json
import os
import re
from collections.abc import Callable, Iterable
from functools import partial, reduce
from pathlib import Path
from typing import Any

import click

from ..nest import Nest
from ..records import SCOPES, WRITE_SCOPES, Shown
from ..settings import Settings

# Control characters but for newline and tab, lone surrogates, and marks that reorder text.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\ud800-\udfff\u202a-\u202e\u2066-\u2069]")

Decorator = Callable[[Any], Any]


def together(*options: Decorator) -> Decorator:
    """Several options as one decorator."""
    return lambda command: reduce(lambda so_far, option: option(so_far), reversed(options), command)


def name_or_path(project: str) -> str:
    """A project as the tools take it: a name as it is, and a relative path made absolute."""
    start, *rest = re.split(r"[/\\]", project)
    relative = start in (".", "..") or (rest and os.path.isdir(project))
    return str(Path(project).resolve()) if relative else project


json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
project_option_for = partial(click.option, "--project", metavar="NAME|PATH", type=name_or_path)
project_option = project_option_for(help="The project. Default: the one that this folder is in.")
_SCOPE_HELP = "Default: both, this project's and the user's. `all` is every project."
scope_options = together(
    click.option("--scope", type=click.Choice(SCOPES), default="both", help=_SCOPE_HELP),
    project_option,
)
write_scope_option = partial(click.option, "--scope", type=click.Choice(WRITE_SCOPES))
period_options = together(
    click.option("--since", metavar="DATE", help="From then on: 2026-03-15, Monday."),
    click.option("--until", metavar="DATE", help="Up to and including then."),
)


def open_nest() -> Nest:
    """The user's Nest, closed when the command ends."""
    nest = Nest(Settings.load())
    click.get_current_context().find_root().call_on_close(nest.close)
    return nest


def find_all(nest: Nest, ids: Iterable[str], *, bare: bool = False) -> list[Shown | str]:
    """Records, and for session:ID the session's id. One wrong id raises before any is used."""
    from ..hosts.registry import session_from_environment
    from ..tree.nodes import Caller

    caller = Caller(session=session_from_environment())  # An agent's shell knows session:current.
    return [nest.session_id(typed, caller, bare=bare) or nest.get(typed).record for typed in ids]


def harmless(text: str) -> str:
    return _UNSAFE.sub(lambda match: f"\\u{ord(match[0]):04x}", text.replace("\r\n", "\n"))


def say(text: str = "") -> None:
    click.echo(harmless(text))


def warn(text: str) -> None:
    click.echo(harmless(text), err=True)


def say_notices(notices: Iterable[str | None]) -> None:
    for notice in filter(None, notices):
        warn(f"Note: {notice}")


def say_json(data: object) -> None:
    say(json.dumps(data, ensure_ascii=False))  # The escapes of `harmless` are JSON's too.
