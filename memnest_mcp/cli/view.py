"""The `view` command."""

import click

from ..view import page
from .common import open_nest, say, warn

_MODEL_SECONDS = 10.0  # Topics are drawn better with the model, if it is at hand.


@click.command()
@click.option("--no-open", is_flag=True, help="Only write the page.")
def view(no_open: bool) -> None:
    """Browse your memory as a page in your browser.

    Writes view.html in the data folder: one file, readable only by you, that uses no server and
    no network. It is a snapshot, so run this again to refresh it.
    """
    import webbrowser

    nest = open_nest()
    if nest.tree_is_behind():
        warn("Bringing the tree up to date; after a large capture this can take a minute.")
        nest.start_model(_MODEL_SECONDS)
    path = page.write(nest)
    say(f"Wrote {path}")
    if not no_open and not webbrowser.open(path.as_uri()):
        say("No browser could be started; open the file yourself.")
