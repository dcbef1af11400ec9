"""The process that downloads and converts one model. Its parent holds the model's lock.

A model appears in one rename, sealed. A kill leaves only a download to go on from, and a draft
that the next installer removes. Standard output carries the reason for a failure.
"""

import os
import shutil
import sys
import threading
from pathlib import Path

from ..errors import EngineError, RefusedError
from ..system.files import move, take_stdin
from . import hub, model_cache, tokenizer
from .calibration import Calibration
from .card import GRAPH, TOKENIZER, WEIGHTS, ModelCard
from .convert import convert
from .embedder import Encoder
from .fetching import REFUSED_STATUS


def install(name: str, folder: Path) -> None:
    download, draft = folder.with_suffix(".download"), folder.with_suffix(".draft")
    if model_cache.is_folder(name):
        source, weights = Path(name), model_cache.own_graph(name) or Path(name, WEIGHTS)
    else:
        source, weights = download, hub.download(name, download)
    try:
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        card = ModelCard.read(source, name)
        if weights.name == WEIGHTS:
            convert(source, draft / GRAPH, first_token_only=card.first_token_pooling)
        elif source == download:
            move(weights, draft / GRAPH)
        tokenizer.prepare(source / TOKENIZER, draft)
        _measure(model_cache.Model(draft, model_cache.own_graph(name) or draft / GRAPH, card))
        model_cache.seal(draft, card)
        shutil.rmtree(folder, ignore_errors=True)
        move(draft, folder)
    finally:
        # After a failure too: the download may be what is damaged.
        shutil.rmtree(download, ignore_errors=True)
        shutil.rmtree(draft, ignore_errors=True)


def _measure(model: model_cache.Model) -> None:
    """Also proves that the model runs. Its files are unmapped on return, as Windows requires."""
    encoder = Encoder(model)
    Calibration.measure(encoder.embed_query, encoder.embed_passages).save(model.folder)


def _end_with_parent() -> None:
    pipe = take_stdin()

    def watch() -> None:
        os.read(pipe, 1)  # Unbuffered, so that it holds no lock at exit.
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def main(name: str, folder: str) -> int:
    _end_with_parent()
    try:
        install(name, Path(folder))
    except Exception as error:
        reason = error if isinstance(error, EngineError) else f"cannot install {name}: {error}"
        sys.stdout.buffer.write(str(reason).encode(errors="replace"))
        return REFUSED_STATUS if isinstance(error, RefusedError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
