"""What a user's prompt is about, and whether it asks for something to be remembered."""

import re
import unicodedata

from . import analyzer, languages
from .frame import TAG

# Characters at each end of a prompt. A request stands before or after what was pasted with it.
_READ, _SEARCHED, _TYPED = 200_000, 10_000, 500

# What hosts add to a prompt. Gemini CLI puts the start hook's own text there.
_ADDED = re.compile(
    rf"<({TAG}|hook_context|system-reminder|ide_\w+|task-notification)\b.*?(?:</\1>|\Z)", re.DOTALL
)
_COMMAND = re.compile(r"\A/[\w:-]+(?=\s|\Z)")
_NO_WORD = re.compile(r"\d{1,2}|[a-z]|[\u1100-\u11ff\u3131-\u318e]+")  # "2", "b", "ㅋㅋ"


def request(prompt: str) -> str:
    """The user's own words, or the two ends of them."""
    text = _COMMAND.sub("", _ADDED.sub("", _ends(prompt, _READ)).strip()).strip()
    return unicodedata.normalize("NFC", _ends(text, _SEARCHED))


def subject(text: str) -> set[str]:
    """The terms that say what `text` is about. "ok, go on" has none."""
    terms = set(analyzer.content_terms(text)) - analyzer.listed("small talk")
    return {term for term in terms if not _NO_WORD.fullmatch(term)}


def asks_to_save(text: str) -> bool:
    return languages.has("save request", _ends(text, _TYPED))


def _ends(text: str, length: int) -> str:
    return text if len(text) <= 2 * length else f"{text[:length]} … {text[-length:]}"
