"""The fields at the top of a Markdown file. Pure.

They are read by line, not as YAML: agents write unquoted colons, and Cursor unquoted globs.
"""

import re
from typing import NamedTuple

_BLOCK = r"(?s)\s*---[ \t]*\n(?=(?:[ \t]*(?:#[^\n]*)?\n)*+[\w-]+:)(.*?)\n---[ \t]*(?:\n|$)"
_FIELD = r"(?m)^([ \t]*)([\w-]+):[ \t]*(?:[>|]-?$)?(.*(?:\n\1(?:[ \t]++(?![\w-]+:)|- ).*)*)"


class FrontMatter(NamedTuple):
    fields: dict[str, str]  # By name in lower case, as written.
    body: str  # The text that follows.

    def text(self, name: str) -> str:
        return " ".join(self.fields.get(name, "").split()).strip("\"'")

    def items(self, *names: str) -> tuple[str, ...]:
        """Of fields like `a, b`, `"a, b"` or `[a, "b"]`, or with a bullet for each item."""
        found: list[str] = []
        for name in names:
            value = re.sub(r"(?m)\s# .*|^[ \t]*- +", "", self.fields.get(name, "")).strip()
            value = value[1:-1] if value.startswith("[") and value.endswith("]") else value
            items = re.findall(r"(?:\{[^{}]*\}|[^,\n])+", value)
            found += (item.strip(" \t\"'") for item in items)
        return tuple(dict.fromkeys(item for item in found if item not in ("", "null", "~")))


def read(text: str) -> FrontMatter:
    if not (block := re.match(_BLOCK, text)):
        return FrontMatter({}, text)
    fields = {name.lower(): value for _, name, value in re.findall(_FIELD, block[1])}
    return FrontMatter(fields, text[block.end() :])
