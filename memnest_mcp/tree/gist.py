"""The gist of a message: its first statements that say something, on one line. Pure."""

import re
from collections.abc import Iterator

from ..text import analyzer, intent, languages, sentences

_READ = 3000  # Characters at the start of a message, and at its end.
_LEAST_TERMS = 3  # "Done!" and "All tests pass." have fewer.
_HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)
_LINK = re.compile(r"https?://\S+")
_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_MARKUP = re.compile(r"^[ \t]*(?:(?:[-*+•>❯]|\d{1,3}[.)])[ \t]+)+|\*\*", re.MULTILINE)
_NOT_TEXT = re.compile(r"^[ \t]*(?:#{1,6} |[|│┌└├]|---).*", re.MULTILINE)  # Headings and tables.


def subject(text: str) -> set[str]:
    """The terms that tell this task from others. "ok, commit and push" has none."""
    return intent.subject(_LINK.sub("", text[:_READ])) - analyzer.listed("routine")


def headings(text: str) -> list[str]:
    return [_MARKUP.sub("", found).strip() for found in _HEADING.findall(_prose(text))]


def of_request(text: str, length: int) -> str:
    """Its start, without greetings and without what was pasted in fences."""
    said = _statements(text)
    while len(said) > 1 and not intent.subject(said[0]):
        del said[0]
    return _joined(said, length)


def of_reply(text: str, length: int) -> str:
    """What it reports, then the question that it leaves the user with, if any."""
    said = _statements(text)
    gist = _joined(list(_telling(said)) or said, length)
    last = text[-_READ:].rstrip().rpartition("\n")[2]
    asked = "".join(_statements(last)[-1:])
    if sentences.is_question(asked) and subject(asked) and asked not in gist:
        return f"{gist.removesuffix('…')} … {clipped(asked, length // 2)}".lstrip()
    return gist


def announces_more(reply: str) -> bool:
    """Whether it ends by saying what its writer is about to do."""
    last = "".join(_statements(reply[-200:])[-1:])
    return languages.has("narration", last) and not languages.has("manners", last)


def clipped(text: str, length: int) -> str:
    """On one line, cut between words."""
    text = " ".join(text[: 8 * length].split())
    if len(text) <= length:
        return text
    return text[: max(text.rfind(" ", 0, length), length // 2)].rstrip(" ,;:-—") + "…"


def _prose(text: str) -> str:
    return _FENCED.sub("", text[:_READ])


def _statements(text: str) -> list[str]:
    plain = _MARKUP.sub("", _NOT_TEXT.sub("", _prose(text)))
    return [plain[start:end].strip() for start, end in sentences.split(plain)]


def _telling(said: list[str]) -> Iterator[str]:
    """Without an opening of exclamations, or any sentence that only announces the next."""
    begun = False
    for sentence in said:
        if not any(languages.has(cue, sentence) for cue in ("announcement", "narration")):
            begun = begun or len(intent.subject(sentence)) >= _LEAST_TERMS
            if begun:
                yield sentence


def _joined(said: list[str], length: int) -> str:
    """Whole sentences if they fill half the length. List items get a semicolon between them."""
    text = ""
    for sentence in said:
        ended = not text or text.endswith((":", ",")) or sentences.closed(text)
        longer = f"{text}{' ' if ended else '; '}{sentence}".lstrip()
        if len(longer) > length:
            return text if len(text) > length / 2 and text[-1] != ":" else clipped(longer, length)
        text = longer
    return text.removesuffix(":")
