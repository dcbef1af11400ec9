"""Reads JSON Lines and JSON arrays: our own records, and the official MCP memory server's graph."""

import json
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any

from ..errors import InputError
from ..text.decoding import FileError
from . import native
from .drafts import USER, Draft, Source, note_record

# What may stand between records: commas, comments, the fence of a pasted code block, DOS's
# end-of-file mark and RFC 7464's separator.
_GAP = re.compile(r"(?:[\s,\x1a\x1e]|(?:```|//|#).*)*+")


def read_json(lines: Iterator[str], source: Source) -> Iterator[Draft]:
    for line, value in _values(lines, source):
        try:
            for given in _objects(value):
                fields = native.named(given.items())
                if fields.get("type") in ("entity", "relation") and "text" not in fields:
                    for text in _graph_statements(fields):
                        yield Draft(line, note_record(text), likely_owner=USER)
                    continue
                yield (draft := Draft(line, *native.load(given)))
                for name in () if draft.record.extra else fields.keys() - native.FIELDS:
                    source.note(f"left out the field {name[:40]!r}, which records do not have")
        except InputError as error:
            raise FileError(source.name, line, str(error)) from None


def _values(lines: Iterator[str], source: Source) -> Iterator[tuple[int, Any]]:
    """Streams while each line is a whole value. From one that is not, reads the rest at once."""
    for number, line in enumerate(lines, start=1):
        if _GAP.fullmatch(line):
            continue
        try:
            value = _DECODER.decode(line)
        except (ValueError, RecursionError, InputError):
            yield from _document("".join(chain([line], lines)), number, source)
            return
        yield number, value


def _document(text: str, line: int, source: Source) -> Iterator[tuple[int, Any]]:
    """Values of any layout. An array is taken apart here, so that each item knows its line."""
    position, in_array = 0, False
    while True:
        start = gap.end() if (gap := _GAP.match(text, position)) else position
        line += text.count("\n", position, start)
        if start == len(text):
            if in_array:
                raise FileError(source.name, line, "the array is never closed; is it cut short?")
            return
        if text[start] == ("]" if in_array else "["):
            position, in_array = start + 1, not in_array
            continue
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A record that lacks its end is only noticed where the next one starts.
            ended = (error.colno == 1 and error.pos > start) or error.pos >= len(text.rstrip())
            position = len(text[: error.pos].rstrip()) if ended else error.pos
            at = line + text.count("\n", start, position)
            cause = "the record is cut short" if ended else f"{error.msg} (column {error.colno})"
            raise FileError(source.name, at, f"not valid JSON: {cause}") from None
        except RecursionError:
            raise FileError(source.name, line, "the JSON is nested too deeply") from None
        except (ValueError, InputError) as error:
            raise FileError(source.name, line, str(error)) from None
        yield line, value
        line += text.count("\n", start, position)


def _objects(value: Any) -> list[dict[str, Any]]:
    """The records in a value: itself, its items, or those of a wrapper like {"results": […]}."""
    if isinstance(value, dict) and {"text", "id", "type"}.isdisjoint(map(native.snake_case, value)):
        lists = [items for items in value.values() if isinstance(items, list)]
        if lists and all(isinstance(item, dict) for items in lists for item in items):
            return [item for items in lists for item in items]
    objects = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in objects):
        raise InputError('each record must be an object like {"text": "…"}')
    return objects


def _graph_statements(fields: dict[str, Any]) -> list[str]:
    def word(name: str) -> str:
        if not isinstance(value := fields.get(name), str) or not value.strip():
            raise InputError(f"this {fields['type']} lacks its {name.replace('_t', 'T')}")
        return value.strip()

    if fields["type"] == "relation":
        return [f"{word('from')} {word('relation_type').replace('_', ' ')} {word('to')}"]
    subject = word("name") + (f" ({word('entity_type')})" if fields.get("entity_type") else "")
    observations = fields.get("observations") or []
    if not isinstance(observations, list) or not all(isinstance(o, str) for o in observations):
        raise InputError("observations must be a list of strings")
    return [f"{subject}: {fact.strip()}" for fact in observations if fact.strip()] or [subject]


_DECODER = json.JSONDecoder(object_pairs_hook=native.unique)
