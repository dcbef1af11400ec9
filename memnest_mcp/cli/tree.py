"""The command that walks the tree."""

import click

from ..records import SCOPES
from .common import json_option, open_nest, project_option, say, say_json

_MODEL_SECONDS = 60


@click.command()
@click.argument("node", default="root")
@project_option
@click.option("--scope", type=click.Choice(SCOPES), default="both", show_default=True)
@click.option(
    "--focus", metavar="TEXT", help="What to keep, such as: decisions and open questions."
)
@click.option("--budget", type=int, metavar="TOKENS", help="How long it may be. Default: 3000.")
@click.option("--cursor", help="Where to go on from, as the last page gave it.")
@json_option
def tree(
    node: str,
    project: str | None,
    scope: str,
    focus: str | None,
    budget: int | None,
    cursor: str | None,
    as_json: bool,
) -> None:
    """Browse the history by time, topic or session.

    NODE is root, months, topics, 2026-03, 2026-W11, 2026-03-15, session:ID, session:last or
    topic:NAME.
    """
    from ..tree.nodes import Caller

    nest = open_nest()
    place = nest.projects.resolve(project)
    owners = nest.projects.owners(place, scope)
    if focus or not nest.tree.up_to_date:
        nest.indexes.start_model(_MODEL_SECONDS)
    nest.tree.refresh()
    text = nest.tree.open(
        node,
        owners,
        focus=focus,
        budget=budget,
        cursor=cursor,
        max_bytes=None,
        caller=Caller(branch=place.branch, earlier_branches=place.earlier_branches()),
        searcher=lambda: nest.searcher,
    )
    say_json({"node": node, "markdown": text}) if as_json else say(text)
