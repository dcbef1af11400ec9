"""Text to a model's token ids.

The tokenizers library does the work, with one exception. For the 250,000 pieces of a multilingual
model it builds a trie that takes 0.6 s and 300 MB in every process. So a Unigram vocabulary is
kept as sorted arrays, which are mapped and shared, and the library only normalizes the text.
"""

import json
import math
import re
import shutil
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer

from .card import TOKENIZER, read_json

Tokenize = Callable[[str], list[int]]

_SPELLER, _PIECES, _ENTRIES = _MAPPED = "speller.json", "pieces.npy", "entries.npy"
_WORD = re.compile("▁?[^▁]{1,256}|▁")
_UNKNOWN_PENALTY = 10  # SentencePiece's, below the score of the rarest piece.
_TRIAL = "The ｑuick  fox,\n빠른 여우 getUserTag(0x1F) ☄\U000e0100 速い狐 "


def load(folder: Path) -> Tokenize:
    return _Unigram(folder) if (folder / _SPELLER).exists() else _library(folder / TOKENIZER)


def prepare(source: Path, folder: Path) -> None:
    """Write into `folder` what `load` needs, from a model's tokenizer.json."""
    spec = read_json(source)
    model = spec["model"]
    if model.get("type", "Unigram") == "Unigram" and "unk_id" in model:
        vocabulary = model["vocab"]
        pieces = np.array([piece.encode() for piece, _ in vocabulary])
        order = np.argsort(pieces, kind="stable")
        np.save(folder / _PIECES, pieces[order])
        np.save(folder / _ENTRIES, np.array([(at, vocabulary[at][1]) for at in order]))
        # With no vocabulary to speak of, the library spells out the normalized text in bytes.
        # NUL, which numpy's strings cannot hold, is its unknown token and is dropped.
        alphabet = [[f"<0x{byte:02X}>", -1e3] for byte in range(256)] + [["\0", -1e3]]
        spelling = {"type": "Unigram", "vocab": alphabet, "unk_id": 256, "byte_fallback": True}
        speller = {**spec, "post_processor": None, "decoder": None, "added_tokens": ()}
        (folder / _SPELLER).write_text(json.dumps({**speller, "model": spelling}), "ascii")
        if _Unigram(folder)(_TRIAL) == _library(source)(_TRIAL):
            return
        for name in _MAPPED:  # Not XLM-RoBERTa's kind of Unigram.
            (folder / name).unlink()
    shutil.copyfile(source, folder / TOKENIZER)


def _library(path: Path) -> Tokenize:
    tokenizer = Tokenizer.from_file(str(path))
    if hasattr(tokenizer, "compile"):  # From tokenizers 1.0.
        tokenizer.padding = tokenizer.truncation = None
        tokenizer = tokenizer.compile()
    else:
        tokenizer.no_padding()
        tokenizer.no_truncation()
    return lambda text: list(tokenizer.encode(text).ids)


class _Unigram:
    """Splits each word into the pieces with the best total score (Kudo 2018)."""

    _START, _END, _UNKNOWN = 0, 2, 3  # XLM-RoBERTa's ids.
    _LONGEST = 16  # SentencePiece's limit on the characters of a piece.

    def __init__(self, folder: Path) -> None:
        self._spell = _library(folder / _SPELLER)
        self._pieces = np.asarray(np.load(folder / _PIECES, mmap_mode="r"))
        self._entries = np.asarray(np.load(folder / _ENTRIES, mmap_mode="r"))
        self._unknown_score = float(self._entries[:, 1].min()) - _UNKNOWN_PENALTY
        self._word = lru_cache(maxsize=1 << 13)(self._split)

    def __call__(self, text: str) -> list[int]:
        spelt = bytes(byte for byte in self._spell(text) if byte < 256).decode(errors="replace")
        ids = (token for word in _WORD.findall(spelt) for token in self._word(word))
        return [self._START, *ids, self._END]

    def _split(self, word: str) -> tuple[int, ...]:
        spans = [
            (start, end)
            for start in range(len(word))
            for end in range(start + 1, min(start + self._LONGEST, len(word)) + 1)
        ]
        wanted = np.array([word[start:end].encode() for start, end in spans])
        # Cast to the vocabulary's width, or numpy would copy the vocabulary to ours.
        rows = self._pieces.searchsorted(wanted.astype(self._pieces.dtype), side="right") - 1
        known = (self._pieces[rows] == wanted).tolist()
        best: list[tuple[float, tuple[int, ...]]] = [(0.0, ())]
        best += [(-math.inf, ())] * len(word)
        entries = self._entries[rows].tolist()
        for (start, end), is_piece, (token, score) in zip(spans, known, entries, strict=True):
            if not is_piece or token <= self._UNKNOWN:  # "<s>" in a text is only text.
                if end > start + 1:
                    continue
                token, score = self._UNKNOWN, self._unknown_score
            total, ids = best[start]
            if total + score > best[end][0]:
                fused = token == self._UNKNOWN and ids[-1:] == (self._UNKNOWN,)
                best[end] = (total + score, ids if fused else (*ids, int(token)))
        return best[-1][1]
