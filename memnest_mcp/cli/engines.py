"""warm and reindex."""

import click

from ..errors import EngineError
from ..nest import Nest
from .common import counted, json_option, open_nest, progress, say, say_json, say_notices


@click.command()
@json_option
def warm(as_json: bool) -> None:
    """Download Java and the model, and index what is pending."""
    _finish(open_nest(), as_json, rebuild=False)


@click.command()
@click.option("--model", metavar="NAME|FOLDER", help="Move the store to this embedding model.")
@json_option
def reindex(model: str | None, as_json: bool) -> None:
    """Rebuild the indexes, or move to another model.

    Running servers go on answering meanwhile.
    """
    nest = open_nest()
    if model:
        with progress("Embedding", nest.count(), " records") as advance:
            nest.switch_model(model, advance)
    _finish(nest, as_json, rebuild=True)


def _finish(nest: Nest, as_json: bool, *, rebuild: bool) -> None:
    with progress("Embedding", nest.count(unembedded=True), " records") as advance:
        absent = nest.warm(advance, rebuild=rebuild)
    state = nest.status()
    if as_json:
        say_json(state)
    if absent:
        raise EngineError("; ".join(absent))
    if not as_json:
        records = counted(state["records"], "record")
        say(f"Ready: {records}, Lucene and FAISS, model {state['model']}.")
        say_notices([*state["problems"], state.get("notice")])
