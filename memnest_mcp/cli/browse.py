"""tree and view: browse the memory in the terminal or as a page."""

import webbrowser
from typing import Any

import click

from ..tree.nodes import Caller
from ..view import page
from .common import json_option, open_nest, say, say_json, scope_options, warn

_TREE_MODEL_WAIT, _VIEW_MODEL_WAIT = 60, 10  # Seconds.


@click.command()
@click.argument("words", metavar="[NODE]", nargs=-1)
@scope_options
@click.option("--focus", metavar="TEXT", help="A subject to keep, or: decisions.")
@click.option("--budget", type=int, metavar="TOKENS", help="How long it may be. Default: 3000.")
@click.option("--cursor", help="Where to go on from, as the last page gave it.")
@json_option
def tree(words: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Browse the history by time, topic or session.

    NODE is root, sessions, open, decisions, months, topics, session:ID, session:last, topic:NAME,
    path:PATH, or days to digest: 2026-03, 2026-W11, 2026-03-09..2026-03-15, "since Monday".
    """
    nest, node = open_nest(), " ".join(words) or "root"
    if options["focus"]:
        nest.start_model(_TREE_MODEL_WAIT)
    nest.refresh_tree(_TREE_MODEL_WAIT)
    text = nest.browse(node, Caller(), max_bytes=None, **options)
    say_json({"node": node, "markdown": text}) if as_json else say(text)


@click.command()
@click.option("--no-open", is_flag=True, help="Only write the page.")
def view(no_open: bool) -> None:
    """Browse your memory as a page in your browser.

    Writes view.html in the home folder: one file, readable only by you, that uses no server and
    no network. It is a snapshot, so run this again to refresh it.
    """
    nest = open_nest()
    warn("Writing the page; with a long history this can take a minute.")
    nest.refresh_tree(_VIEW_MODEL_WAIT)
    path = page.write(nest)
    say(f"Wrote {path}")
    if not no_open and not webbrowser.open(path.as_uri()):
        say("No browser could be started; open the file yourself.")
