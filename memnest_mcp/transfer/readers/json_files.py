"""Reads JSON Lines and arrays: our records, exported chats, and the MCP memory server's graph."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ...errors import InputError
from .. import native
from ..drafts import USER, Draft, Source
from . import chats

# What may stand between records: commas, comments, the fence of a pasted code block, DOS's
# end-of-file mark and RFC 7464's separator.
_GAP = re.compile(r"(?:[\s,\x1a\x1e]|(?:```|//|#).*)*+")
_NO_WRAPPER = frozenset(("text", "id", "type", *chats.FIELDS))
_DECODER = json.JSONDecoder(object_pairs_hook=native.unique)
_CHUNK = 1 << 18
_MAX_VALUE = 64 << 20  # Characters of one record, or of one conversation.
_LONGEST_TOKEN = 16  # Other than a string. One that is cut in two fails at its start.


def read_json(lines: Iterator[str], source: Source) -> Iterator[Draft]:
    for line, value in _values(lines, source):
        try:
            for given in _objects(value):
                yield from _drafts(given, line, source)
        except InputError as error:
            raise source.error(str(error), line) from None


def _drafts(given: dict[str, Any], line: int, source: Source) -> Iterator[Draft]:
    fields = native.named(given.items())
    if "text" not in fields and not fields.keys().isdisjoint(chats.FIELDS):
        yield from (Draft(line, record, None, USER) for record in chats.read_chat(fields, source))
    elif "text" not in fields and fields.get("type") in ("entity", "relation"):
        yield from (Draft(line, source.memory(text), None, USER) for text in _statements(fields))
    else:
        yield (draft := Draft(line, *native.load(given)))
        for name in () if draft.record.extra else fields.keys() - native.FIELDS:
            source.note(f"left out the field {name[:40]!r}, which records do not have")


def _values(lines: Iterator[str], source: Source) -> Iterator[tuple[int, Any]]:
    """Each value with its line. An array gives its items, so that it is never in memory whole."""
    text, position, line = "", 0, 1
    column = 0  # Of the start of `text`.
    in_array = ended = False
    while True:
        start = gap.end() if (gap := _GAP.match(text, position)) else position
        first_line = line + text.count("\n", position, start)
        if text[start : start + 1] == ("]" if in_array else "["):
            position, line, in_array = start + 1, first_line, not in_array
            continue
        if ended and start == len(text):
            if in_array:
                raise source.error("the array is never closed; is it cut short?", first_line)
            return
        try:
            value, position = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            at_end = error.msg.startswith("Unterminated") or len(text) - error.pos < _LONGEST_TOKEN
            if ended or not at_end:
                offset, cause = _fault(error, start, column)
                at = first_line + text.count("\n", start, offset)
                raise source.error(f"not valid JSON: {cause}", at) from None
        except RecursionError:
            raise source.error("the JSON is nested too deeply", first_line) from None
        except (ValueError, InputError) as error:
            raise source.error(str(error), first_line) from None
        else:
            yield first_line, value
            line = first_line + text.count("\n", start, position)
            continue
        if len(text) - position > _MAX_VALUE:
            cause = f"a record is over {_MAX_VALUE >> 20} MB; put one record on a line"
            raise source.error(cause, first_line)
        newline = text.rfind("\n", 0, position)
        column = position - newline - 1 + (column if newline < 0 else 0)
        text, position = text[position:], 0
        wanted = min(max(4 * len(text), _CHUNK), _MAX_VALUE)
        for piece in lines:
            text += piece
            if len(text) > wanted:
                break
        else:
            ended = True


def _fault(error: json.JSONDecodeError, start: int, column: int) -> tuple[int, str]:
    """The error's offset in the text, and its description."""
    # A record that lacks its end is only noticed where the next one starts.
    if (error.colno == 1 and error.pos > start) or error.pos >= len(error.doc.rstrip()):
        return len(error.doc[: error.pos].rstrip()), "the record is cut short"
    return error.pos, f"{error.msg} (column {error.colno + column * (error.lineno == 1)})"


def _objects(value: Any) -> list[dict[str, Any]]:
    """The records in a value: itself, its items, or those of a wrapper like {"results": […]}."""
    if isinstance(value, dict) and _NO_WRAPPER.isdisjoint(map(native.snake_case, value)):
        lists = [items for items in value.values() if isinstance(items, list)]
        if lists and all(isinstance(item, dict) for items in lists for item in items):
            return [item for items in lists for item in items]
    objects = value if isinstance(value, list) else [value]
    if not all(isinstance(item, dict) for item in objects):
        raise InputError('each record must be an object like {"text": "…"}')
    return objects


def _statements(fields: dict[str, Any]) -> list[str]:
    """The sentences for an entity or a relation of the MCP memory server."""

    def word(name: str) -> str:
        if not isinstance(value := fields.get(name), str) or not value.strip():
            raise InputError(f"this {fields['type']} lacks its {name.replace('_t', 'T')}")
        return value.strip()

    if fields["type"] == "relation":
        return [f"{word('from')} {word('relation_type').replace('_', ' ')} {word('to')}"]
    subject = word("name") + (f" ({word('entity_type')})" if fields.get("entity_type") else "")
    advice = "observations must be a list of strings"
    observations = native.shaped(fields.get("observations"), list[str], advice)
    return [f"{subject}: {fact.strip()}" for fact in observations if fact.strip()] or [subject]
