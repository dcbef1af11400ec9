"""Large stores of made-up text. Their vectors are synthetic, shaped like the model's real ones."""

import itertools
import json
import random
from collections.abc import Iterator
from datetime import timedelta
from pathlib import Path

import numpy as np

from memnest_mcp.index.vectors import encode
from memnest_mcp.nest import Nest
from memnest_mcp.records import derived_id
from memnest_mcp.system import times

from . import datasets

_VOCABULARY = 50_000
_ANCHORS = 2000
_TURNS_PER_SESSION = 40
_DAYS = 730


def texts(count: int, seed: int = 0) -> Iterator[str]:
    """Memories of the coding set with a third of their words swapped for Zipf-distributed ones."""
    chance = random.Random(seed)
    sources = [record["text"].split() for record in datasets.coding().records]
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    words = ["".join(parts) for parts in itertools.product(syllables, repeat=3)][:_VOCABULARY]
    random.Random(0).shuffle(words)
    weights = list(itertools.accumulate(1 / (rank + 10) for rank in range(_VOCABULARY)))
    for _ in range(count):
        source = chance.choice(sources)
        others = chance.choices(words, cum_weights=weights, k=len(source))
        pairs = zip(source, others, strict=True)
        yield " ".join(other if chance.random() < 1 / 3 else word for word, other in pairs)


def write(path: Path, count: int, project: str, *, memories: float = 0.02, seed: int = 0) -> Path:
    """A file for `import`: two years of conversations, and a share of deliberate `memories`."""
    chance = random.Random(seed)
    start, sessions = times.now() - timedelta(days=_DAYS + 1), count / _TURNS_PER_SESSION
    with path.open("w", encoding="utf-8") as file:
        for number, text in enumerate(texts(count, seed)):
            session, turn = divmod(number, _TURNS_PER_SESSION)
            moment = start + timedelta(days=_DAYS * session / sessions, seconds=20 * turn)
            record = {"id": derived_id(str(seed), str(number)), "text": text, "project": project}
            record["created_at"] = times.iso(moment)
            if chance.random() >= memories:
                speaker = ("user", "assistant")[turn % 2]
                record |= {"kind": "turn", "session": f"s{seed}-{session}", "speaker": speaker}
            file.write(json.dumps(record, ensure_ascii=False) + "\n")
    return path


def embed(nest: Nest) -> None:
    """Give each waiting record a real vector plus noise that has the real vectors' covariance."""
    nest.services.indexes.start(foreground=True)
    embedder, embeddings = nest.services.indexes.embedder(), nest.services.store.embeddings
    anchors = embedder.embed_passages(list(texts(_ANCHORS, seed=-1)))
    spread = (anchors - anchors.mean(axis=0)) / np.sqrt(_ANCHORS)
    generator = np.random.default_rng(0)
    while waiting := embeddings.backlog(2000):
        work = [embeddings.unembedded(number, embedder.name) for number in waiting]
        count = sum(len(record.passages) for record in work)
        noise = generator.standard_normal((count, _ANCHORS), np.float32) @ spread
        vectors = generator.choice(anchors, count) + 0.5 * noise
        stored = iter(encode(vectors / np.linalg.norm(vectors, axis=1, keepdims=True)))
        embeddings.put(embedder.name, [(r, [next(stored) for _ in r.passages]) for r in work])


def build(nest: Nest, folder: Path, count: int, *, memories: float = 0.02) -> None:
    """Fill the project at `folder` with `count` records, embedded and indexed."""
    source = write(folder / "synthetic.jsonl", count, str(folder), memories=memories)
    nest.import_files([source])
    source.unlink()
    embed(nest)
    nest.warm()
