"""JSON, JSONC and JSON5, edited in place: all that does not change is kept as it was written."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, NamedTuple

_COMMENT = r"(?P<comment>//[^\r\n]*|/\*.*?\*/)"
_STRING = r""""(?:[^"\\\n]|\\\r\n|\\.)*+"|'(?:[^'\\\n]|\\\r\n|\\.)*+'"""
_COMMENT_OR_STRING = re.compile(f"{_COMMENT}|{_STRING}", re.DOTALL)
_COMMENTS_ON_LINE = rf"(?s)\A(?:[ \t]*{_COMMENT})*"
# In a text without comments: a string, a bare key, a number or a trailing comma.
_LOOSE = rf"(?s){_STRING}|(?P<key>[\w$]++(?=\s*:))|[\w$.+-]+|,(?=\s*[]}}])"
_INTEGER = r"[+-]?(?:\d+|0[xX]\w+)"
_ESCAPE = r"(?s)\\(u[0-9a-fA-F]{4}|x[0-9a-fA-F]{2}|\r\n|.)"
_ESCAPED = dict(zip("bfnrtv0", "\b\f\n\r\t\v\0", strict=True)) | {"\n": "", "\r\n": ""}
_ITEM = re.compile(r"(\s*)((?:[\w$]+\s*:\s*)?)((?:.*\S)?)(\s*)", re.DOTALL)
_REMOVED = object()

_Changes = tuple[list[Any], list[tuple[str, Any]]]  # Each item's new value, and the new items.


class _Item(NamedTuple):
    """The text of an object's member or an array's element, from one comma to the next."""

    before: str  # Spaces and comments.
    label: str  # The key with its colon. Empty in an array.
    value: str
    after: str


def parse(text: str) -> Any:
    """Raises ValueError, naming the line. A file without a value counts as an empty object."""
    with suppress(ValueError):
        return json.loads(text)  # Far quicker, and ~/.claude.json is large.
    bare = _COMMENT_OR_STRING.sub(lambda m: re.sub(".", " ", m[0]) if m["comment"] else m[0], text)
    return json.loads(re.sub(_LOOSE, _strict, bare)) if bare.strip() else {}


def rewrite(text: str, wanted: Any) -> str:
    """`text` with the fewest edits that make it parse as `wanted`. No comment is ever dropped."""
    [(before, _, value, after)] = _items(text)
    if not value:
        before, value, after = f"{text.rstrip()}\n".lstrip(), "{}", "\n"
    indent = re.search(r"""(?m)^([ \t]+)["'\w]""", text)
    return before + _patched(value, wanted, "", indent[1] if indent else "  ") + after


def _strict(token: re.Match[str]) -> str:
    """A token of JSON5 as JSON spells it. One that neither allows is left for JSON to refuse."""
    text = token[0]
    if text == ",":
        return " "
    if token["key"]:
        return json.dumps(text)
    if text[0] in "'\"":
        return json.dumps(re.sub(_ESCAPE, _unescaped, text[1:-1]))
    with suppress(ValueError):
        return json.dumps(int(text, 0) if re.fullmatch(_INTEGER, text) else float(text))
    return text


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code[1:], 16)) if len(code) > 2 else _ESCAPED.get(code, code)


def _items(text: str) -> Iterator[_Item]:
    """Split it at the commas outside brackets. What follows a trailing comma has no value."""
    # A copy of the same length, in which no comment or string can be mistaken for structure.
    outline = _COMMENT_OR_STRING.sub(lambda m: (" " if m["comment"] else "x") * len(m[0]), text)
    commas, depth = [], 0
    for sign in re.finditer(r"[][{},]", outline):
        depth += (sign[0] in "[{") - (sign[0] in "]}")
        if sign[0] == "," and not depth:
            commas.append(sign.start())
    for comma, end in pairwise([-1, *commas, len(text)]):
        if parts := _ITEM.match(outline, comma + 1, end):
            yield _Item(*(text[slice(*parts.span(group))] for group in (1, 2, 3, 4)))


def _patched(text: str, wanted: Any, margin: str, indent: str) -> str:
    """One value's text. `margin` starts the line that it is on, and `indent` is one level more."""
    if (current := parse(text)) == wanted:
        return text
    if type(current) is not type(wanted) or not isinstance(wanted, dict | list):
        comments = "".join(f"{comment}\n{margin}" for comment in _comments(text))
        return comments + _rendered(wanted, margin, indent)

    *items, last = _items(text[1:-1])
    trailing_comma = "," if items and not last.value else ""
    closing = last.after if last.value else last.before  # What stands before the bracket.
    items += [last._replace(after="")] if last.value else []
    targets, added = (_match_keys if isinstance(wanted, dict) else _match_order)(items, wanted)

    parts, orphans, inner = [], "", margin if items else margin + indent
    for (before, label, value, after), target in zip(items, targets, strict=True):
        inner = re.findall(r"\n([ \t]*)", before)[-1] if "\n" in before else inner
        before, orphans = _joined(orphans, before), ""
        if target is _REMOVED:  # Its comments go before whatever follows it.
            orphans = f"\n{inner}".join([before.rstrip(), *_comments(label + value + after)])
        else:
            parts.append(before + label + _patched(value, target, inner, indent) + after)
    closing = _joined(orphans, closing)

    for label, value in added:  # Laid out like their siblings.
        if items and not any("\n" in item.before for item in items):
            parts.append(f" {label}{json.dumps(value, ensure_ascii=False)}")
            continue
        # A comment beside the last item stays beside it.
        rest = re.sub(_COMMENTS_ON_LINE, "", closing) if items else f"\n{margin}"
        beside, closing = closing.removesuffix(rest).rstrip(), rest
        parts.append(f"{beside}\n{inner}{label}{_rendered(value, inner, indent)}")
    inside = ",".join(parts) + trailing_comma + closing if parts else closing
    return text[0] + (inside if inside.strip() else "") + text[-1]


def _match_keys(items: list[_Item], wanted: Any) -> _Changes:
    keys = [key for item in items for key in parse(f"{{{item.label}0}}")]
    targets = []
    for at, key in enumerate(keys):
        if key in keys[at + 1 :]:  # Of a key that is given twice, hosts read the last.
            targets.append(parse(items[at].value))
        else:  # Removing that one would let the first take effect, so it is only emptied.
            targets.append(wanted.get(key, {} if key in keys[:at] else _REMOVED))
    new = (key for key in wanted if key not in keys)
    return targets, [(f"{json.dumps(key, ensure_ascii=False)}: ", wanted[key]) for key in new]


def _match_order(items: list[_Item], wanted: Any) -> _Changes:
    targets, rest = [], list(wanted)
    for at, item in enumerate(items):
        is_surplus = len(items) - at > len(rest) and [parse(item.value)] != rest[:1]
        targets.append(_REMOVED if is_surplus else rest.pop(0))
    return targets, [("", value) for value in rest]


def _joined(comments: str, gap: str) -> str:
    """With a line break between them, or a line comment would swallow what follows."""
    return f"{comments}\n{gap}" if comments and not re.match(r"[ \t\r]*\n", gap) else comments + gap


def _comments(text: str) -> list[str]:
    return [comment for comment in _COMMENT_OR_STRING.findall(text) if comment]


def _rendered(value: Any, margin: str, indent: str) -> str:
    return json.dumps(value, ensure_ascii=False, indent=indent).replace("\n", f"\n{margin}")
