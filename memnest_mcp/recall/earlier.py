"""What a prompt is told of earlier sessions: an answer, or how related work ended."""

import posixpath
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from ..memories.outdated import Outdated
from ..projects.projects import Location
from ..records import Record
from ..redaction import mask_known
from ..store.exchanges import Exchange, Exchanges
from ..store.recalled import Known
from ..store.store import Store
from ..text import analyzer, frame, intent, languages, sentences
from ..tree import gist
from ..vault import Vault
from . import items
from .items import Item
from .related import Related, Relations

if TYPE_CHECKING:
    from ..search.hits import Hit
    from ..tree.tree import Tree

_SESSIONS = 2
_LEAST_SCORE, _LEAST_SCORE_IF_VAGUE = 0.2, 0.35
# An instruction with fewer terms is routine, or vague. The words for chores do not count.
_LEAST_TERMS, _CLEAR_TERMS = 2, 4
_NEW_TERMS = 3  # An earlier request with fewer is the prompt over again.
_RESTATED = 0.9  # A turn with this share of a memory's terms is where the memory came from.
_TRIED = 4  # Exchanges of one session.
_OUTCOME_LENGTH, _ANSWER_TOKENS, _FILES = 240, 120, 3


class _Choice(NamedTuple):
    """What could be told of a session: some work, a turn, or the one with the other."""

    work: Record | None
    source: Record  # Of the text.
    text: str


@dataclass
class Earlier:
    _store: Store
    _outdated: Outdated
    _vault: Vault
    _tree: Callable[[], "Tree"]

    def __post_init__(self) -> None:
        self._named: dict[str, set[str]] = {}  # By session, the files of its prompts so far.

    def find(
        self,
        request: str,
        search: Callable[[], Sequence["Hit"]],
        place: Location,
        known: Known,
        memories: Sequence[Record],
    ) -> list[Item]:
        """One item for each of the most related sessions, if it adds to the `memories` found."""
        before = self._named.setdefault(known.session, set()) if known.session else set()
        relations = Relations(self._store, request, place, known.session, before)
        before |= relations.named
        least = _LEAST_SCORE if relations.named else _least_score(request)
        if least is None:
            return []
        hits = [hit for hit in search() if _may_help(hit.record, request, known)]
        strong = [one for one in relations.sessions(hits) if one.score >= least]
        subject, remembered = intent.subject(request), [intent.subject(m.text) for m in memories]

        def adds(choice: _Choice) -> bool:
            said = intent.subject(choice.text)
            restates = any(len(said & terms) >= _RESTATED * len(terms) > 0 for terms in remembered)
            return bool(said - subject) and not restates

        chosen: dict[str, tuple[_Choice, Related]] = {}
        for related in strong[: 3 * _SESSIONS]:
            if choice := next(filter(adds, self._choices(related, request, least)), None):
                chosen.setdefault(choice.text, (choice, related))
            if len(chosen) == _SESSIONS:
                break
        # What is known drops out last, or each repeat of a prompt would dig up weaker matches.
        return [
            self._item(choice, related.files)
            for choice, related in chosen.values()
            if not any(map(known.covers, filter(None, (choice.work, choice.source))))
        ]

    def _choices(self, related: Related, request: str, least: float) -> Iterator[_Choice]:
        """The best first. A question gets the words that match; a task, how related work ended."""
        around, asks = Exchanges(self._store).around, intent.asks(request)
        matched = [(hit, around(hit.record)) for hit in related.hits[:_TRIED]]
        worked = [exchange for _, exchange in matched if _changed(exchange) & related.files]
        worked += map(around, related.work[:_TRIED])
        worked += (exchange for _, exchange in matched if _changed(exchange))
        # Files tell that a session is related, but not that some passage in it is.
        sure = [one for one in matched if one[0].confidence >= (least / 2 if asks else least)]
        quotes = (quote for one in sure for quote in self._quotes(*one, request))
        endings = filter(None, map(self._ending, worked))
        yield from chain(quotes, endings) if asks else chain(endings, quotes)
        yield from (_Choice(work, work, " ".join(work.paths)) for work in related.work)

    def _quotes(self, hit: "Hit", exchange: Exchange, request: str) -> Iterator[_Choice]:
        """What an agent says on its way is soon overtaken, but may be the answer to a question."""
        turn, outcome = hit.record, exchange.outcome
        on_its_way = (
            outcome and turn.role != "outcome" and turn.speaker in ("assistant", "subagent")
        )
        if _states(turn) and (intent.asks(request) or not on_its_way) and self._holds(turn):
            text = items.passage(self._masked(turn), hit.start, hit.end, request, _ANSWER_TOKENS)
            yield _Choice(None, turn, text)
        if outcome and self._holds(outcome):
            yield _Choice(None, outcome, gist.of_reply(self._masked(outcome), _OUTCOME_LENGTH))

    def _ending(self, exchange: Exchange) -> _Choice | None:
        """Its outcome, unless that says no more than "all tests pass"."""
        if (outcome := exchange.outcome) and self._holds(outcome):
            text = gist.of_reply(self._masked(outcome), _OUTCOME_LENGTH)
            if len(gist.subject(text) - analyzer.listed("chores")) >= _CLEAR_TERMS:
                return _Choice(exchange.work, outcome, text)
        return None

    def _item(self, choice: _Choice, named: set[str]) -> Item:
        work, source, text = choice
        if not work:
            return items.of_record(source, text)
        changed = sorted(work.paths, key=lambda path: path not in named)
        names = ", ".join(map(posixpath.basename, changed[:_FILES]))
        more = f" and {len(changed) - _FILES} more" if changed[_FILES:] else ""
        title = self._tree().titles([work]).get(work.session or "")
        about = f"{f'The session “{title}”' if title else 'A session'} changed {names}{more}."
        ending = [f"  - {frame.inert(f'Ended [{source.id}]: {text}')}"] if source != work else []
        head = frame.line(work, mask_known(about, self._vault.known())[0])
        return Item([work.id, source.id], [head, *ending])

    def _holds(self, record: Record) -> bool:
        return not self._outdated.check([record])

    def _masked(self, record: Record) -> str:
        """A value may have entered the vault since. Once a text is cut, it cannot be recognized."""
        return mask_known(record.text, self._vault.known())[0]


def _least_score(request: str) -> float | None:
    """What a session needs to be told of. None for a routine request, which is told of none."""
    terms, asks = len(gist.subject(request) - analyzer.listed("chores")), intent.asks(request)
    if terms < (1 if asks else _LEAST_TERMS):
        return None
    vague = languages.has("dependent", request) or not (asks or terms >= _CLEAR_TERMS)
    return _LEAST_SCORE_IF_VAGUE if vague else _LEAST_SCORE


def _changed(exchange: Exchange) -> set[str]:
    return set(exchange.work.paths) if exchange.work else set()


def _may_help(record: Record, request: str, known: Known) -> bool:
    """The same instruction as before is about other work now. The same question has an answer."""
    if known.said(record) or record.summarizes:
        return False
    if record.speaker != "user" or intent.asks(request) or not _requests(record.text):
        return True
    return len(intent.subject(record.text) - intent.subject(request)) >= _NEW_TERMS


def _requests(text: str) -> bool:
    return sentences.is_question(text) or languages.has("request", text)


def _states(record: Record) -> bool:
    """Whether its own words are worth quoting, as those of a request or of narration are not."""
    if record.kind not in ("turn", "summary") or record.role == "narration":
        return False
    return record.speaker != "user" or not _requests(record.text)
