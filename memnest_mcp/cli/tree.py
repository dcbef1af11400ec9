"""The command that walks the tree."""

from typing import Any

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
def tree(node: str, as_json: bool, **options: Any) -> None:
    """Browse the history by time, topic or session.

    NODE is root, months, topics, 2026-03, 2026-W11, 2026-03-15, session:ID, session:last or
    topic:NAME.
    """
    from ..tree.nodes import Caller

    nest = open_nest()
    if options["focus"] or nest.tree_is_behind():
        nest.start_model(_MODEL_SECONDS)
    nest.refresh_tree()
    text = nest.browse(node, Caller(), max_bytes=None, **options)
    say_json({"node": node, "markdown": text}) if as_json else say(text)
