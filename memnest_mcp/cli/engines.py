"""warm and reindex."""

import click

from ..errors import EngineError
from ..health.status import model_note, status
from ..nest import Nest
from .common import counted, json_option, open_nest, progress, say, say_json, warn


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
        total = sum(nest.store.records.counts().values())
        with progress("Embedding", total, " records") as advance:
            nest.indexes.switch_model(model, advance)
    _finish(nest, as_json, rebuild=True)


def _finish(nest: Nest, as_json: bool, *, rebuild: bool) -> None:
    with progress("Embedding", nest.store.embeddings.pending(), " records") as advance:
        nest.warm(advance, rebuild=rebuild)
    state = status(nest)
    if as_json:
        say_json(state)
    if absent := nest.indexes.absent():
        raise EngineError("; ".join(absent))
    if not as_json:
        records = counted(state["records"], "record")
        say(f"Ready: {records}, Lucene and FAISS, model {state['model']}.")
        for note in filter(None, [*state["problems"], model_note(nest)]):
            warn(f"Note: {note}")
