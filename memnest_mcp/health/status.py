"""The state of a store and its engines, at a glance."""

from collections.abc import Sequence
from typing import Any

from ..models.fetching import DEFAULT_MODELS, canonical
from ..nest import Nest

_MOST_PROBLEMS = 10
_PROBLEM_LENGTH = 400


def status(nest: Nest, others: Sequence[str] = ()) -> dict[str, Any]:
    """`others` are problems that the caller knows of."""
    counts = nest.store.records.counts()
    problems = [*nest.notices(), *others]  # Waits for the engines, which choose the model.
    model = nest.store.embeddings.model
    if sync := nest.transfer.sync.status():
        problems += sync.pop("problems")
    return {
        "records": sum(counts.values()),
        "memories": sum(count for shard, count in counts.items() if not shard.captured),
        "project": nest.projects.resolve().name,
        "lexical": nest.indexes.lexical,
        "vectors": "faiss" if nest.indexes.embedder() else "off",
        "model": model,
        "pending": nest.store.embeddings.pending(),
        "problems": [problem[:_PROBLEM_LENGTH] for problem in problems[:_MOST_PROBLEMS]],
        **({"sync": sync} if sync else {}),
        **({"notice": note} if (note := model_note(nest)) else {}),
    }


def model_note(nest: Nest) -> str | None:
    """Why the model is not the one that the user may expect."""
    model, wanted = nest.store.embeddings.model, nest.settings.model
    if model is None or model == canonical(wanted or DEFAULT_MODELS[0]):
        return None
    if wanted:
        return f"this store keeps {model}; `memnest-mcp reindex --model {wanted}` moves it"
    return f"{model} stands in for {DEFAULT_MODELS[0]}; `doctor` says if that is available"
