"""Where a later session takes back what an earlier one decided, the later comes first. Pure."""

from collections.abc import Sequence, Set
from dataclasses import replace

from ..text import analyzer, intent, languages, sentences
from .hits import Hit

_SHORT_TURN = 300  # Characters. A longer one names much that it does not choose.
_SAME_CHANGE = 0.25  # The share of their terms that two tellings of one change have in common.


def later_first(hits: Sequence[Hit], weak: Sequence[Hit], query: str) -> list[Hit]:
    """A reversal gets the confidence of what it reverses. Only so is a `weak` hit kept."""
    if languages.has("asks cause", query):  # A why is about the decision that it names.
        return list(hits)
    asked = intent.subject(query)
    order: list[Hit] = []
    for rank, hit in enumerate([*hits, *weak]):
        rivals = [at for at, earlier in enumerate(order) if _may_replace(hit, earlier)]
        changes = _changes(hit.text) if rivals else []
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


def _changes(text: str) -> list[set[str]]:
    """The terms of each sentence that takes something back."""
    said = _sentences(text) if languages.has("reversal", text) else []
    stated = (s for s in said if languages.has("reversal", s) and not sentences.is_question(s))
    return list(map(intent.subject, stated))


def _takes_back(changes: list[set[str]], earlier: Hit, asked: Set[str]) -> bool:
    """A change names what the earlier turn chose, by its name or together with the subject.

    If that turn tells of a change too, both may well tell of the same one.
    """
    said, chosen = intent.subject(earlier.text), _chosen(earlier.text, asked)
    own = [terms for terms in _changes(earlier.text) if _is_about(terms, asked)]

    def names_it(terms: set[str]) -> bool:
        with_subject = _is_about(terms, asked) and terms & said & asked and len(terms & said) > 1
        return bool(with_subject or terms & chosen)

    return any(
        names_it(terms)
        and terms - said - asked
        and not any(len(terms & other) > _SAME_CHANGE * len(terms | other) for other in own)
        for terms in changes
    )


def _chosen(text: str, asked: Set[str]) -> set[str]:
    """The names, such as Redis, in the sentences of a short turn that are on the subject."""
    said = _sentences(text) if len(text) <= _SHORT_TURN else []
    about = (sentence for sentence in said if _is_about(intent.subject(sentence), asked))
    return {analyzer.terms(name)[0] for sentence in about for name in intent.names(sentence)}


def _is_about(terms: set[str], asked: Set[str]) -> bool:
    return 2 * len(terms & asked) >= len(asked)


def _sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentences.split(text)]
