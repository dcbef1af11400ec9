"""A message's text, and the XML-like elements that hosts put into it."""

import re
from collections.abc import Iterable

from .messages import Json

Content = str | list[Json] | None  # Of a message: plain text, or blocks.


def text_blocks(content: Content) -> list[str]:
    """The text of a message's content, without its reasoning, tool calls and images."""
    if isinstance(content, str):
        return [content]
    return [block["text"] for block in content or () if block.get("type") in ("text", "Text")]


def visible(blocks: Iterable[str], *elements: str) -> str:
    """The blocks as one text, without these elements and without memnest's own context."""
    kept = []
    for block in blocks:
        block = cut(block, "<memnest-context", "</memnest-context>")
        for name in elements:
            block = _without(block, name) if f"<{name}" in block else block
        kept.append(block.strip())
    return "\n\n".join(filter(None, kept))


def _without(text: str, name: str) -> str:
    """Remove a host's elements, which start a line or end the text. Others are only mentioned.

    Hosts quote files in them without escaping, so each runs to the last closing tag that it can.
    """
    opening, closing = rf"<{name}(?:\s[^<>\n]*)?>", f"</{name}>"
    first, *parts = re.split(rf"(?m)^[ \t]*(?={opening})", text)
    if first.rstrip().endswith(closing) and not parts:
        return re.split(opening, first, maxsplit=1)[0]
    kept = [first]
    for part in parts:
        _, closed, rest = f"{part}\n".rpartition(f"{closing}\n")
        if closed or closing in part:
            kept.append(rest[:-1] if closed else part.partition(closing)[2])
        elif not re.match(rf"{opening}\n", part):  # A tag alone on its line starts a clipped one.
            kept.append(part)
    return "".join(kept)


def element(text: str, name: str) -> str:
    """The content of the first such element, or nothing."""
    inside = text.partition(f"<{name}")[2].partition(">")[2]
    return inside.rpartition(f"</{name}>")[0].strip()


def cut(text: str, opening: str, closing: str) -> str:
    """Remove each span from `opening` through `closing`, in linear time.

    Hosts clip what they inject, so an opening that starts a line and is never closed takes the
    rest with it. One inside a line is just somebody talking about it.
    """
    kept: list[str] = []
    done = 0
    while (start := text.find(opening, done)) >= 0:
        end = text.find(closing, start)
        if end < 0:
            clipped = f"\n{text[done:]}".find(f"\n{opening}")
            return "".join([*kept, text[done : done + clipped] if clipped >= 0 else text[done:]])
        if start > 0 and text[start - 1] != "\n":
            # A mention, if the real element starts a line before the close.
            start = max(start, text.find(f"\n{opening}", start, end) + 1)
        kept.append(text[done:start])
        done = end + len(closing)
    return "".join([*kept, text[done:]])
