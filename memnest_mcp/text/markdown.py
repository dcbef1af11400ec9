"""The blocks of a Markdown text, with their offsets. Pure."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import lru_cache
from itertools import groupby
from typing import Literal, NamedTuple

Span = tuple[int, int]
Kind = Literal["heading", "paragraph", "item", "verbatim"]  # Code and tables are verbatim.

_READ = 100_000  # Characters.
_VERBATIM = ("CodeBlock", "Table", "Rule")
# The parser gets a copy in which each character is one byte, and only blocks are marked up.
_INLINE = r"(?m)^([ >]*+(?:[-*+] +|\d+[.)] +)*+(?:```+|[-*_][-*_ ]*+$)?)(?<=.)|[][<&\\*_`!]"
_DRAWING = r"^\s*\||[─-╿]"  # Terminal tables, file trees and decorative rules.
_CONTENT = r"\s*(?:(?:[•❯]|\[[ xX]\]) +(?=\S))*(.*\S)"  # After marks that Markdown does not know.
# Code comes first, so that it is skipped. The stars of a glob, as in src/**/*.ts, are not bold.
_BOLD = r"(`[^`]*`)|(?<![a-zA-Z\d/*])\*\*(?![\s/*])(.{1,500}?)(?<![\s/])\*\*"
_LINK = r"!?\[([^][]*)\]\((?:[^()]|\([^()]*\))*+\)|<(https?://[^<>\s]*)>|</?a\b[^<>]*>"


class Block(NamedTuple):
    kind: Kind
    start: int
    end: int
    lines: tuple[Span, ...] = ()  # Its text, without the marks of headings, lists and quotes.

    @property
    def is_text(self) -> bool:
        return self.kind in ("paragraph", "item")


@lru_cache(maxsize=64)
def blocks(text: str) -> tuple[Block, ...]:
    text = text[:_READ]
    starts = [0, *(found.end() for found in re.finditer(r"\r\n?|\n", text)), len(text)]
    found: list[Block] = []
    for kind, spans in _leaves(text):
        runs = groupby(spans, lambda span: bool(re.search(_DRAWING, text[slice(*span)])))
        for is_drawing, group in runs:
            run = list(group)
            said = () if is_drawing or kind == "verbatim" else run
            contents = (re.compile(_CONTENT).match(text, *span) for span in said)
            lines = tuple(content.span(1) for content in contents if content)
            start = starts[bisect_right(starts, run[0][0]) - 1]
            end = starts[bisect_right(starts, run[-1][1] - 1)]
            found.append(Block(kind if lines else "verbatim", start, end, lines))
    return tuple(found)


def plain(line: str) -> str:
    """Without the marks of bold text."""
    return re.sub(_BOLD, lambda found: found[1] or found[2], line) if "**" in line else line


def without_links(text: str) -> str:
    """With only the words of each link."""
    return re.sub(_LINK, r"\1\2", text)


def headings(text: str) -> list[str]:
    found = (block.lines[0] for block in blocks(text) if block.kind == "heading")
    return [plain(text[start:end]) for start, end in found]


def _leaves(text: str) -> Iterator[tuple[Kind, list[Span]]]:
    """Each block's kind, and the span of each of its lines, or of all if it is verbatim."""
    import pyromark  # markdown-it, which reads imported files, takes a hook 25 ms to load.

    simple = re.sub(_INLINE, lambda found: found[1] or "x", text).encode("ascii", "replace")
    events = pyromark.events_with_range(simple.decode(), options=pyromark.Options.ENABLE_TABLES)
    kind: Kind = "paragraph"
    spans: list[Span] = []
    within = ""  # The verbatim block whose events are being skipped.
    for event, where in events:
        start, end = where["start"], where["end"]
        step, tag = next(iter(event.items())) if isinstance(event, dict) else ("Start", event)
        name = next(iter(tag)) if isinstance(tag, dict) else tag
        if within:
            within = "" if (step, name) == ("End", within) else within
        elif step == "Text":
            spans.append((start, end))
        elif name not in ("SoftBreak", "HardBreak"):
            if spans:
                yield kind, spans
                kind, spans = "paragraph", []
            if name == "Item":
                kind = "item" if step == "Start" else "paragraph"
            elif name == "Heading" and text[start] == "#":  # In chat, a rule under a line is none.
                kind = "heading" if step == "Start" else "paragraph"
            elif name in _VERBATIM:
                yield "verbatim", [(start, end)]
                kind, within = "paragraph", "" if name == "Rule" else name
