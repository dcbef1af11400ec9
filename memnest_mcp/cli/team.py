"""share and team: memories that are kept in the repository."""

import click

from ..text.plurals import counted
from .common import json_option, open_nest, say, say_json, warn


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
@click.option("--remove", is_flag=True, help="Delete their files instead.")
def share(ids: tuple[str, ...], remove: bool) -> None:
    """Write memories into the repository, for your team.

    Each becomes a Markdown file in .memnest/, for you to review and commit. Your own copy stays.
    """
    nest = open_nest()
    if remove:
        for path in nest.unshare(ids):
            say(f"Removed {path}")
        return warn("Commit that to take it back. What was committed stays in git's history.")
    for shared in nest.share(ids):
        say(f"{'Updated' if shared.replaced else 'Wrote'} {shared.path}")
        if shared.redacted:
            warn(f"Masked {counted(shared.redacted, 'secret')} in it.")
        if shared.ignored:
            warn("Git ignores that file; change .gitignore, or it will reach nobody.")
    return warn("Review and commit that. Teammates get it after `memnest-mcp team on`.")


@click.command()
@click.argument("switch", type=click.Choice(("on", "off")), required=False)
@json_option
def team(switch: str | None, as_json: bool) -> None:
    """Read this clone's team memories, or stop reading them.

    They are the files in .memnest/, which anyone who can commit may write. Without `on` or `off`,
    this says how things stand.
    """
    state = open_nest().team(on=None if switch is None else switch == "on")
    if as_json:
        return say_json(state._asdict())
    say(f"Team memory is {state}.")
    for problem in state.skipped:
        warn(problem)
    return None
