"""Where a later session takes back what an earlier one decided, the later comes first. Pure."""

from collections.abc import Sequence, Set
from dataclasses import replace

from ..text import intent, languages, sentences
from .hits import Hit

_SAME_CHANGE = 0.25  # The share of their terms that two tellings of one change have in common.


def later_first(hits: Sequence[Hit], weak: Sequence[Hit], query: str) -> list[Hit]:
    """A reversal gets the confidence of what it reverses. Only so is a `weak` hit kept."""
    if languages.has("asks cause", query):  # A why is about the decision that it names.
        return list(hits)
    asked = intent.subject(query)
    order: list[Hit] = []
    for rank, hit in enumerate([*hits, *weak]):
        rivals = [at for at, earlier in enumerate(order) if _may_replace(hit, earlier)]
        changes = _changes(hit.text, asked) if rivals else []
        places = [at for at in rivals if changes and _takes_back(changes, order[at], asked)]
        if places:
            order.insert(places[0], replace(hit, confidence=order[places[0]].confidence))
        elif rank < len(hits):
            order.append(hit)
    return order


def _may_replace(later: Hit, earlier: Hit) -> bool:
    new, old = later.record, earlier.record
    return (
        old.kind == new.kind == "turn"
        and old.session != new.session
        and old.created_at < new.created_at
    )


def _changes(text: str, asked: Set[str]) -> list[set[str]]:
    """The terms of each sentence that takes something back and has half of the query's."""
    spans = sentences.split(text) if languages.has("reversal", text) else []
    said = (text[start:end] for start, end in spans)
    stated = (s for s in said if languages.has("reversal", s) and not sentences.is_question(s))
    return [terms for terms in map(intent.subject, stated) if 2 * len(terms & asked) >= len(asked)]


def _takes_back(changes: list[set[str]], earlier: Hit, asked: Set[str]) -> bool:
    """A change names the earlier turn's subject and its choice, which the query need not name.

    If that turn tells of a change too, both may well tell of the same one.
    """
    said = intent.subject(earlier.text)
    own = _changes(earlier.text, asked)
    return any(
        terms & said & asked
        and len(terms & said) > 1
        and terms - said - asked
        and not any(len(terms & other) > _SAME_CHANGE * len(terms | other) for other in own)
        for terms in changes
    )
