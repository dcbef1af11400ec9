"""The languages that we read. A text may mix them, so the cues of all apply at once."""

import re
from functools import cache

from . import english, korean
from .interface import Cue, Language, Rewrite

LANGUAGES: tuple[Language, ...] = (english, korean)
DEFAULT = english  # It reads code, and every script that no other language claims.
SCRIPTS = "".join(language.SCRIPT for language in LANGUAGES)

_BY_SCRIPT = [(re.compile(f"[{one.SCRIPT}]"), one) for one in LANGUAGES if one.SCRIPT]


def of(text: str) -> Language:
    """The first language whose own script is in `text`."""
    for script, language in _BY_SCRIPT:
        if script.search(text):
            return language
    return DEFAULT


@cache
def pattern(cue: Cue) -> re.Pattern[str]:
    """Compiled on first use, since a hook needs few of them."""
    return re.compile("|".join(one.CUES[cue] for one in LANGUAGES if cue in one.CUES))


def has(cue: Cue, text: str) -> bool:
    return bool(pattern(cue).search(text.lower().replace("’", "'")))


def rewritten(purpose: Rewrite, text: str) -> str:
    for language in LANGUAGES:
        for old, new in language.REWRITES.get(purpose, {}).items():
            text = re.sub(old, new, text)
    return text
