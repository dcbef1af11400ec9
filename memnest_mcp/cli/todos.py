"""todo and done: open items."""

import click

from ..tree.nodes import Caller
from .common import find_all, open_nest, project_option, say, say_notices, write_scope_option

_EVERYTHING = 1_000_000  # Tokens.


@click.command()
@click.argument("text", nargs=-1)
@write_scope_option(help="Default: add to the project's, and list the user's too.")
@project_option
def todo(text: tuple[str, ...], scope: str | None, project: str | None) -> None:
    """Add an open item, or list them.

    An item is in every briefing until `done` closes it. The list also has what agents' sessions
    left unfinished.
    """
    nest = open_nest()
    if not text:
        listed = nest.browse(
            "open", Caller(), project, scope or "both", budget=_EVERYTHING, max_bytes=None
        )
        return say(listed)
    saved = nest.remember(" ".join(text), kind="todo", scope=scope, project=project, agent="cli")
    say(f"Saved {saved.record.id}. `memnest-mcp done {saved.record.id}` closes it.")
    return say_notices(nest.notices(engines=False))


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--undo", is_flag=True, help="Open them again.")
def done(ids: tuple[str, ...], undo: bool) -> None:
    """Close open items, or with session:ID all that a session left open."""
    nest = open_nest()
    for target in find_all(nest, ids):
        if isinstance(target, str):
            nest.close_session(target, done=not undo)
            name = f"session:{target}"
        else:
            name = nest.update(target.id, done=not undo).record.id
        say(f"{name} is {'open' if undo else 'done'}.")
