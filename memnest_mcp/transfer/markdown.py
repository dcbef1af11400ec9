"""Cuts Markdown into memories that can each be understood alone. Pure."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

# Items that average fewer characters ("Redis", "Node 22") only mean something together.
_SHORT_ITEM = 12
_LONGEST_LEAD = 300  # A longer introduction is a memory of its own, and is not repeated.
_GENERIC_TITLE = re.compile(r"(?i)[\w.-]+\.md|(?:long-term )?memory(?: index)?|\d{4}-\d\d-\d\d")
_PARSER = MarkdownIt("commonmark").disable(["inline", "reference"]).enable("table")


class Piece(NamedTuple):
    line: int  # From 0.
    headings: tuple[str, ...]
    body: str

    @property
    def text(self) -> str:
        return "\n".join(filter(None, (" > ".join(self.headings), self.body)))


class _Block(NamedTuple):
    type: str
    line: int
    text: str
    items: tuple[tuple[int, str], ...] = ()


def split(text: str) -> Iterator[Piece]:
    """A paragraph or a bullet each, under its headings, with the code or table that follows it.

    Numbered steps stay together, and a line that introduces a list is repeated for each item.
    """
    lines = text.split("\n")
    titles: dict[int, str] = {}
    blocks: list[_Block] = []
    for node in [*SyntaxTreeNode(_PARSER.parse(text)).children, None]:
        if node and node.type != "heading":
            block = _block(node, lines)
            if node.type != "hr" and not re.fullmatch(r"(?s)<!--((?!-->).)*-->", block.text):
                blocks.append(block)
            continue
        headings = tuple(t for t in titles.values() if t and not _GENERIC_TITLE.fullmatch(t))
        for line, body in _bodies(blocks):
            yield Piece(line, headings, body)
        blocks = []
        if node:
            level = int(node.tag[1])
            titles = {depth: title for depth, title in titles.items() if depth < level}
            titles[level] = " ".join(node.children[0].content.split())[:200]


def sections(text: str) -> list[str]:
    """`text` cut before each `#` or `##` heading. A comment in a code block is none."""
    lines = text.split("\n")
    tokens = (token for token in _PARSER.parse(text) if token.type == "heading_open")
    starts = [t.map[0] for t in tokens if t.map and t.level == 0 and t.markup in ("#", "##")]
    bounds = pairwise([0, *starts, len(lines)])
    return ["".join(f"{line}\n" for line in lines[start:end]) for start, end in bounds]


def _bodies(blocks: list[_Block]) -> list[tuple[int, str]]:
    groups: list[tuple[int, list[str]]] = []
    for before, block in zip([None, *blocks], blocks, strict=False):
        introduced = before is not None and before.type == "paragraph" and _introduces(before.text)
        if block.items:
            repeated = introduced and len(groups[-1][1][-1]) <= _LONGEST_LEAD
            lead = [groups[-1][1].pop()] if repeated else []
            groups += [(line, [*lead, item]) for line, item in block.items]
        elif introduced or (before and block.type not in ("paragraph", "blockquote")):
            groups[-1][1].append(block.text)
        else:
            groups.append((block.line, [block.text]))
    return [(line, "\n".join(parts)) for line, parts in groups if any(parts)]


def _introduces(paragraph: str) -> bool:
    bold = re.fullmatch(r"\*\*[^*]+\*\*", paragraph)
    return bool(bold) or paragraph.rstrip("*_").endswith((":", "："))


def _block(node: SyntaxTreeNode, lines: list[str]) -> _Block:
    start, text = _source(node, lines)
    bullets = node.children if node.type == "bullet_list" else []
    items = [_item(*_source(bullet, lines)) for bullet in bullets]
    if len(items) > 1 and sum(len(item) for _, item in items) < _SHORT_ITEM * len(items):
        items = []
    return _Block(node.type, start, text, tuple(item for item in items if item[1]))


def _source(node: SyntaxTreeNode, lines: list[str]) -> tuple[int, str]:
    start, end = node.map or (0, 0)
    return start, "\n".join(line.rstrip() for line in lines[start:end]).strip("\n")


def _item(line: int, text: str) -> tuple[int, str]:
    """A list item without its bullet and the indentation that the bullet caused."""
    width = len(text) - len(text.lstrip()[1:].lstrip(" \t"))
    return line, re.sub(rf"\n {{1,{width}}}", "\n", text[width:]).strip()
