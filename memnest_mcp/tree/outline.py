"""The tree as plain data."""

from itertools import islice
from typing import Any

from ..system.times import from_millis, iso
from ..text.calendar import Period
from . import nodes
from .reader import Reader, Topic

_QUOTES = 5
_CANDIDATES = 40


def outline(reader: Reader) -> dict[str, Any]:
    """`periods` maps every month, week and day to its quotes; `topics` come largest first."""
    periods = [*reader.periods("month"), *reader.periods("week"), *reader.periods("day")]
    topics = [_topic(reader, topic) for topic in (*reader.topics, nodes.other(reader))]
    return {
        "periods": {period.name: _quotes(reader, period) for period in periods},
        "topics": [topic for topic in topics if topic["records"]],
    }


def _quotes(reader: Reader, period: Period) -> list[dict[str, str]]:
    chosen = islice(reader.chosen(reader.quotes_in(period.millis, _CANDIDATES)), _QUOTES)
    return [{"id": quote.record.id, "text": quote.text} for quote in chosen]


def _topic(reader: Reader, topic: Topic) -> dict[str, Any]:
    heads = reader.timeline.heads(nodes.sources(reader, topic))
    return {
        "name": topic.name,
        "keywords": reader.keywords(topic),
        "last": iso(from_millis(max(head.created for head in heads))) if heads else None,
        "records": [head.id for head in heads],
    }
