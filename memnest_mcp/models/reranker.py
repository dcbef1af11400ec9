"""A cross-encoder: it reads a question and a passage together, and scores how well they fit."""

import os
from collections.abc import Sequence
from pathlib import Path

from ..errors import EngineError
from . import model_cache
from .embedder import Encoder

MODEL = "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1"


class Reranker:
    """Safe to share between threads."""

    def __init__(self, cache: Path) -> None:
        model = model_cache.find(MODEL, cache)
        if model is None:
            raise EngineError(f"the model {MODEL} is missing or damaged; run `memnest-mcp warm`")
        try:
            self._encoder = Encoder(model, os.cpu_count() or 1)
        except Exception as error:  # Neither library has a root class for its errors.
            raise EngineError(f"cannot load the model {MODEL}: {error}") from error

    def scores(self, question: str, passages: Sequence[str]) -> list[float]:
        """In log-odds that each passage answers the question."""
        return self._encoder.pairs(question, passages)
