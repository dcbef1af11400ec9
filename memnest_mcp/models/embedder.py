"""Text to unit vectors, with a model that is already in the cache."""

import unicodedata
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime

from ..errors import EngineError
from . import model_cache, tokenizer
from .calibration import Calibration, Vectors
from .fetching import canonical

_CHARACTERS_PER_TOKEN = 8  # More than any language needs: the rest is cut before tokenizing.
_TEXTS_PER_THREAD = 32  # With fewer, threads often stand idle at the end of a batch.


class Encoder:
    """A tokenizer and a graph. Safe to share between threads.

    Each text runs alone, on one thread. That needs no padding and little memory, and a vector never
    depends on its neighbours in a batch, as it would when activations are quantized together.
    """

    def __init__(self, model: model_cache.Model, threads: int = 1) -> None:
        self._card = model.card
        self._tokenize = tokenizer.load(model.folder)
        self._map = map if threads == 1 else ThreadPoolExecutor(threads).map
        onnxruntime.disable_telemetry_events()  # Those that Windows collects.
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_cpu_mem_arena = options.enable_mem_pattern = False
        self._session = onnxruntime.InferenceSession(
            str(model.graph),
            options,
            providers=["CPUExecutionProvider"],
            # The fused operator takes six times as long as Add and LayerNormalization apart.
            disabled_optimizers=["SkipLayerNormFusion"],
        )
        self._inputs = [node.name for node in self._session.get_inputs()]
        outputs = [node.name for node in self._session.get_outputs()]
        self._output = "sentence_embedding" if "sentence_embedding" in outputs else outputs[0]

    def embed_query(self, text: str) -> Vectors:
        return self._encode(self._card.query_prefix + text)

    def embed_passages(self, texts: Sequence[str]) -> Vectors:
        prefixed = [self._card.passage_prefix + text for text in texts]
        return np.array([*self._map(self._encode, prefixed)], np.float32)

    def _encode(self, text: str) -> Vectors:
        limit = self._card.max_tokens
        text = text[: limit * _CHARACTERS_PER_TOKEN].encode(errors="replace").decode()
        tokens = self._tokenize(unicodedata.normalize("NFC", text))
        del tokens[limit - 1 : -1]  # The last one marks the end, so it stays.
        ids = np.array([tokens], np.int64)
        known = {"input_ids": ids, "attention_mask": np.ones_like(ids)}
        feed = {name: known.get(name, np.zeros_like(ids)) for name in self._inputs}
        states = self._session.run([self._output], feed)[0][0]
        if states.ndim == 2:
            states = states[0] if self._card.first_token_pooling else states.mean(axis=0)
        return np.asarray(states / max(float(np.linalg.norm(states)), 1e-12), np.float32)


class Embedder(Encoder):
    """The encoder of an installed model, with its calibration."""

    def __init__(self, name: str, cache: Path, *, threads: int = 1) -> None:
        self.name = canonical(name)
        if not (model := model_cache.find(self.name, cache)):
            raise EngineError(f"the model {name} is missing or damaged; run `memnest-mcp warm`")
        try:
            super().__init__(model, threads)
            self.calibration = Calibration.load(model.folder)
        except Exception as error:  # Neither library has a root class for its errors.
            raise EngineError(f"cannot load the model {name}: {error}") from error
        self.dimensions: int = self.calibration.nuisances.shape[1]
        self.batch_size = 1 if threads == 1 else threads * _TEXTS_PER_THREAD
