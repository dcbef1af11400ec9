"""A session, for whoever takes it up: its working state, what was asked, and its last turns."""

from collections.abc import Iterator, Sequence
from itertools import chain

from ..records import PLAN, Shown
from ..sessions import cards, decisions
from ..sessions.cards import Card
from ..sessions.session import Session
from ..store.timeline import Header
from ..text import analyzer, frame, intent, languages, snippets
from ..text.budget import Budget
from .lines import QUOTE_LENGTH, matching, moment, quoted, shared, summary, verbatim
from .page import Hint, Line, Page, Section, fitting, layout
from .reader import TreeReader

_VERBATIM_SHARE = 0.55
_STATE_SHARE, _FILES = 0.45, 12
_TURN_SHARE = 0.3  # No turn takes more, unless the whole session fits.
_CLOSING_TOKENS = 30
_ENDING_READ = 20_000  # Characters.


def handoff(reader: TreeReader, session: Session, budget: Budget, focus: str | None = None) -> Page:
    headers, card = session.headers, cards.card(reader, session)
    when = f"{moment(headers[0].created)} to {moment(headers[-1].created)}."
    head: list[str | Hint] = [budget.clip(f"# {card.line}", 0.4), when]
    written = summary(reader, session, len(headers), budget, 0.35)
    # A request is quoted among the turns. A plan is too long for that.
    planned = any(PLAN in one.tags and card.goal and one.id == card.goal.id for one in headers)
    details = [*(card.purpose if planned else ()), *card.undone, *card.changes(_FILES)]
    listed = (Line(f"- {line}").clip(budget, 0.2) for line in details)
    state = list(fitting(listed, budget, budget.tokens * _STATE_SHARE))
    free = budget.tokens - sum(map(budget.cost, [*head, *written, *state]))

    def last(turns: Sequence[Header], left: float, share: float) -> list[Line]:
        records = enumerate(reader.records(turns[::-1]))
        lines = (_both_ends(reader, record, budget, share).at(-back) for back, record in records)
        return list(fitting(lines, budget, left))

    earlier: Sequence[Header] = ()
    if len(recent := last(headers, free - _CLOSING_TOKENS, 1)) < len(headers):
        turns = _without_steps(headers)
        recent = last(turns, free * _VERBATIM_SHARE, _TURN_SHARE)
        shown = turns[len(turns) - len(recent) :]
        earlier = headers[: headers.index(shown[0])] if shown else headers
        # Paging starts at the last record that this page leaves out.
        cursor = max(at for at, one in enumerate(headers, 1) if at == 1 or one not in shown)
        head.append(Hint(f"The rest verbatim: cursor={cursor}", cursor))
    sections = [
        Section("Working state", state, share=1e9),
        Section("Summary", written or _host_summary(reader, earlier, budget, card), share=1e3),
    ]
    if earlier and (focus or not written):
        quotes = (line.clip(budget, 0.25) for line in _quotes(reader, earlier, focus, card))
        title = "From the earlier turns (* marks an excerpt)"
        sections.append(Section(title, quotes))
    title = "Latest turns" if earlier else "Turns"
    return layout(head, [*sections, Section(title, recent, share=1e9)], budget)


def earlier_turns(reader: TreeReader, session: Session, budget: Budget, before: int) -> Page:
    """A page of records verbatim, counting back from the one at `before`."""
    turns = session.headers[:before][::-1]
    records = enumerate(reader.records(turns))
    lines = (verbatim(reader, record, budget, 0.4).at(-back) for back, record in records)

    def rest(shown: int) -> Hint:
        return Hint(f"(Earlier: cursor={len(turns) - shown})", len(turns) - shown)

    title = budget.clip(f"# {frame.inert(session.node)}", 0.4)
    return layout([title], [Section("Turns", lines, rest=rest)], budget)


def _without_steps(headers: Sequence[Header]) -> list[Header]:
    """The turns, less subagents' reports and any narration that is not the last word."""
    turns = [header for header in headers if header.kind == "turn" and header.speaker != "subagent"]
    return [turn for turn in turns if turn.role != "narration" or turn is turns[-1]]


def _label(turn: Shown) -> str:
    """The page's head has the date and the agent, so a turn need not repeat them."""
    return f"[{turn.id}] {turn.speaker or turn.kind}"


def _both_ends(reader: TreeReader, turn: Shown, budget: Budget, share: float) -> Line:
    """A turn too long for its share loses its middle, as the end says what is to happen next."""
    line = verbatim(reader, turn, budget, share, _label)
    if line.ids or not reader.is_current(turn):
        return line
    start = verbatim(reader, turn, budget, share / 2, _label)
    if len(str(start)) <= len(f"* {_label(turn)}: "):  # Half the share holds only the label.
        return line
    # Clipping the reversed text keeps its end.
    backwards = frame.inert(turn.text[-_ENDING_READ:])[::-1]
    return Line(f"{start} {budget.clip(backwards, share / 2)[::-1]}")


def _host_summary(
    reader: TreeReader, turns: Sequence[Header], budget: Budget, card: Card
) -> list[Line]:
    """The last one that the host wrote when it compacted. Beside a working state, only its id."""
    found = reader.records([turn for turn in turns if turn.kind == "summary"][-1:])
    return [
        Line(f"* [{frame.inert(record.id)}] The host's own summary; memory_get opens it.")
        if card.files
        else verbatim(reader, record, budget, 0.2)
        for record in filter(reader.is_current, found)
    ]


def _quotes(
    reader: TreeReader, headers: Sequence[Header], focus: str | None, card: Card
) -> Iterator[Line]:
    """What has the words of `focus`, the goal, decisions, and then the user's latest words."""
    said = headers if focus else [h for h in _without_steps(headers) if PLAN not in h.tags]
    turns = list(reader.current(said[::-1]))
    wanted = set(analyzer.content_terms(focus or ""))

    def request(turn: Shown) -> str:
        text = intent.request(turn.text)
        return snippets.gist_of_request(text, QUOTE_LENGTH) if intent.task_subject(text) else ""

    found = [turn for turn in turns if wanted and shared(turn.text, wanted)]
    found.sort(key=lambda turn: -shared(turn.text, wanted))
    decided = ((turn, " ".join(decisions.stated(turn.text))) for turn in turns)
    seen: set[str] = set()
    for turn, text in chain(
        decided if focus and languages.has("asks decision", focus) else (),
        ((turn, matching(turn, wanted)) for turn in found),
        ((turn, request(turn)) for turn in turns if card.goal and turn.id == card.goal.id),
        decided,
        ((turn, request(turn)) for turn in turns if turn.speaker == "user"),
    ):
        if text and seen.isdisjoint((turn.id, text)):
            seen |= {turn.id, text}
            yield quoted(turn, text, _label)
