"""Cuts Markdown into memories that can each be understood alone. Pure."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from ...text import languages

# Items that average fewer characters ("Redis", "Node 22") only mean something together.
_SHORT_ITEM = 12
_MAX_LEAD_LENGTH = 300  # A longer introduction is a memory of its own, and is not repeated.
_GENERIC_TITLE = re.compile(r"(?i)[\w.-]+\.md|(?:long-term )?memory(?: index)?|\d{4}-\d\d-\d\d")
_LABEL = re.compile(r"\*\*[^*`\d\n]+\*\*:?|#+[^#`\d\n]+|[^:`\d\n]+[:：]")  # Used as a heading.
_PLACEHOLDER = re.compile(r"(?i)[\W_]*+(?:tbd|todo|n/a|none(?: yet)?|empty)?[\W_]*+")
_PARSER = MarkdownIt("commonmark").disable(["inline", "reference"]).enable("table")


class Piece(NamedTuple):
    line: int  # From 0.
    headings: tuple[str, ...]
    body: str  # Empty under a heading that has nothing to say.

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

    Numbered steps stay together, and a line that introduces a list is repeated for each item. A
    heading with nothing under it is a memory if it states something.
    """
    lines = text.split("\n")
    titles: dict[int, str] = {}
    blocks: list[_Block] = []
    heading_line = 0
    for node in [*SyntaxTreeNode(_PARSER.parse(text)).children, None]:
        if node and node.type != "heading":
            block = _block(node, lines)
            if node.type != "hr" and not re.fullmatch(r"(?s)<!--((?!-->).)*-->", block.text):
                blocks.append(block)
            continue
        headings = tuple(t for t in titles.values() if t and not _GENERIC_TITLE.fullmatch(t))
        bodies = [(at, body) for at, body in _bodies(blocks) if not _is_empty(body, lines[at])]
        yield from (Piece(line, headings, body) for line, body in bodies)
        level = int(node.tag[1]) if node else 0
        if not bodies and headings and headings[-1] == titles[max(titles)] and level <= max(titles):
            if _is_statement(headings[-1]):
                yield Piece(heading_line, headings[:-1], headings[-1])
            else:
                yield Piece(heading_line, headings, "")
        blocks = []
        if node:
            heading_line = node.map[0] if node.map else 0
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
            repeated = introduced and len(groups[-1][1][-1]) <= _MAX_LEAD_LENGTH
            lead = [groups[-1][1].pop()] if repeated else []
            groups += [(line, [*lead, item]) for line, item in block.items]
        elif introduced or (before and block.type not in ("paragraph", "blockquote")):
            groups[-1][1].append(block.text)
        else:
            groups.append((block.line, [block.text]))
    return [(line, "\n".join(parts)) for line, parts in groups if any(parts)]


def _is_empty(body: str, first_line: str) -> bool:
    """As an empty bullet is, "TBD", or a bold line with nothing under it."""
    if len(body) > _MAX_LEAD_LENGTH:
        return False
    if body == first_line.strip() and _LABEL.fullmatch(body):
        return not _is_statement(body.strip("*#:： "))
    return bool(_PLACEHOLDER.fullmatch(body))


def _is_statement(heading: str) -> bool:
    """As "Never push to main" is, and "Known issues" or "Build And Test Commands" is not."""
    words = [word for word in re.findall(r"\w\S*", heading) if word.lower() not in ("and", "of")]
    if len(words) > 1 and any(languages.has(cue, heading) for cue in ("rule", "decision")):
        return True
    unspaced = len(re.findall("[\u3040-\u9fff]", heading)) // 2  # Words of Chinese or Japanese.
    in_title_case = all(word[0].isupper() for word in words)
    return max(len(words), unspaced) > 2 + in_title_case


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
