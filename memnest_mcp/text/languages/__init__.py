"""The languages that we read. A text may mix them, so the cues of all apply at once."""

import re
from functools import cache

from . import english, korean
from .interface import Cue, Language, Rewrite

LANGUAGES: tuple[Language, ...] = (english, korean)
DEFAULT = english  # It reads code, and every script that no other language claims.
SCRIPTS = "".join(language.SCRIPT for language in LANGUAGES)
NUMBERS = {word: digits for one in LANGUAGES for word, digits in one.NUMBERS.items()}


def of(text: str) -> Language:
    """The first language whose own script is in `text`."""
    for language, script in () if text.isascii() else _scripts():
        if script.search(text):
            return language
    return DEFAULT


@cache
def _scripts() -> list[tuple[Language, re.Pattern[str]]]:
    return [(one, re.compile(f"[{one.SCRIPT}]")) for one in LANGUAGES if one.SCRIPT]


@cache
def pattern(cue: Cue, ascii_only: bool = False) -> re.Pattern[str]:
    """Compiled on first use, and for ASCII text without other scripts, to keep hooks quick."""
    needed = (one for one in LANGUAGES if cue in one.CUES and not (ascii_only and one.SCRIPT))
    return re.compile("|".join(one.CUES[cue] for one in needed) or "(?!)")


def has(cue: Cue, text: str) -> bool:
    return bool(pattern(cue, text.isascii()).search(text.lower().replace("’", "'")))


def rewritten(purpose: Rewrite, text: str) -> str:
    for language in LANGUAGES:
        for old, new in language.REWRITES.get(purpose, {}).items():
            text = re.sub(old, new, text)
    return text
