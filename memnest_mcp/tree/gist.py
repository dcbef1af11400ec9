"""The gist of a message: its first statements that say something, on one line. Pure."""

import re
from collections.abc import Iterator

from ..text import analyzer, intent, languages, sentences

_READ = 3000  # Characters at the start of a message, and at its end.
_LEAST_TERMS = 3  # "Done!" and "All tests pass." have fewer.
_LEAST_WORDS = 5  # A label, such as "Per case:", has fewer.
_HEADING = re.compile(r"^#{1,3} +(.+)", re.MULTILINE)
_LINK = re.compile(r"https?://\S+")
_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_MARKUP = re.compile(r"^[ \t]*(?:(?:[-*+•>❯]|\d{1,3}[.)])[ \t]+)+|\*\*", re.MULTILINE)
_NOT_TEXT = re.compile(r"^[ \t]*(?:#{1,6} |[|│┌└├]|---).*", re.MULTILINE)  # Headings and tables.
_LEAD_IN = re.compile(r":\**(?=[ \t]*\n\s*(?:```|~~~|[|│┌]))")  # A colon before code or a table.
_CUT = ":…"  # Marks such a colon once its block is gone.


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


def of_reply(text: str, length: int, *, with_open: bool = False) -> str:
    """What it reports, what it leaves open if that is wanted, then its question to the user."""
    said = _reported(text)
    said = list(_telling(said)) or said
    gist = _joined(said, length)
    left = _left_open(text, length // 2) if with_open else ""
    if left.removesuffix("…") not in gist:
        gist = f"{_joined(said, length - len(left)).removesuffix('…')} … {left}"
    last = text[-_READ:].rstrip().rpartition("\n")[2]
    asked = "".join(_statements(last)[-1:])
    if sentences.is_question(asked) and subject(asked) and asked not in gist:
        return f"{gist.removesuffix('…')} … {clipped(asked, length // 2)}".lstrip()
    return gist


def announces_more(reply: str) -> bool:
    """Whether it ends by saying what its writer is doing, or is about to do."""
    last = "".join(_statements(reply[-200:])[-1:])
    goes_on = languages.has("narration", last) or languages.has("under way", last)
    return goes_on and not languages.has("manners", last)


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


def _reported(text: str) -> list[str]:
    """Its statements. One that led in to code or a table stays only if it can stand alone."""
    said = []
    for sentence in _statements(_LEAD_IN.sub(_CUT, text[:_READ])):
        words = sentence.removesuffix(_CUT)
        if words == sentence:
            said.append(sentence)
        elif len(words.split()) >= _LEAST_WORDS and not languages.has("unfinished", words):
            said.append(f"{words}.")
    return said or _statements(text)


def _left_open(text: str, length: int) -> str:
    """The first sentence near its end that says what remains, with a list's first item."""
    prose = _FENCED.sub("``````", text)  # Code is emptied, so that it takes up none of the end.
    said = _reported(prose[prose.find("\n", -_READ) + 1 :] if len(prose) > _READ else prose)
    for at, sentence in enumerate(said):
        states = not (sentences.is_question(sentence) or languages.has("narration", sentence))
        if states and languages.has("left open", sentence):
            return _joined(said[at : at + 1 + sentence.endswith(":")], length)
    return ""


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
