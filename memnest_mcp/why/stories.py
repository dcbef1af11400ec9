"""An exchange in brief: what was asked, what was agreed, and what the agent said of it."""

from collections.abc import Collection
from typing import NamedTuple

from ..records import WITHHELD, Record, Shown
from ..sessions.reader import SessionReader
from ..sessions.session import Exchange
from ..sessions.threads import is_assent
from ..text import markdown, snippets
from ..text.plurals import counted
from ..work import Work

_FILES_NAMED = 3
_LOOK_BACK = 3  # Exchanges.
_LENGTHS = {"request": 360, "proposal": 360, "answer": 240, "plan": 520, "outcome": 600}


class StoryPart(NamedTuple):
    role: str  # request, proposal, answer, plan or outcome.
    record: Shown
    text: str  # Its gist.


class Story(NamedTuple):
    work: Shown
    parts: list[StoryPart]  # In the order in which they were said.

    def work_done(self, path: str | None) -> str:
        """Its changes, those to `path` first, and its commits, on one line."""
        work = Work.parse(self.work.text)
        changes = sorted(work.changes, key=lambda change: f"/{path}/" not in f"/{change.path}/")
        named = 1 if path else _FILES_NAMED
        facts = [", ".join(map(str, changes[:named]))] if changes else []
        if changes[named:]:
            facts[0] += f" and changed {counted(len(changes) - named, 'more file')}"
        facts += (
            f'Committed {hash_} "{subject}"'.replace("  ", " ")
            for hash_, subject in work.commits[-3:]
        )
        return ". ".join(facts)


def story(reader: SessionReader, work: Record, focus: Collection[str]) -> Story:
    """The gists favour sentences with the `focus` terms."""
    exchange = reader.exchange(work)
    said = [("request", exchange.request), ("plan", exchange.plan)]
    said += (("answer", record) for record in exchange.user_replies)
    said += [("outcome", exchange.outcome or _last_statement(exchange))]
    said += _lead_in(reader, exchange)
    parts = [
        StoryPart(role, record, _gist(role, record.text, focus))
        for role, record in said
        if record and record.text != WITHHELD
    ]
    return Story(reader.gate.one(work), sorted(parts, key=lambda part: part.record.created_at))


def _gist(role: str, text: str, focus: Collection[str]) -> str:
    choose = snippets.gist_of_request if role in ("request", "answer") else snippets.gist_of_reply
    gist = choose(text, _LENGTHS[role], focus) or snippets.clipped(text, _LENGTHS[role])
    return "\n".join([*(markdown.headings(text)[:1] if role == "plan" else ()), gist])


def _lead_in(reader: SessionReader, exchange: Exchange) -> list[tuple[str, Shown | None]]:
    """For a "yes": the proposal that it accepts, and the request or plan that led to that."""
    found: list[tuple[str, Shown | None]] = []
    for _ in range(_LOOK_BACK):
        earlier = reader.exchange_before(exchange)
        if not earlier or exchange.plan or not is_assent(exchange):
            break
        found += [] if found else [("proposal", earlier.outcome)]
        exchange = earlier
    return [*found, ("request", exchange.request), ("plan", exchange.plan)] if found else []


def _last_statement(exchange: Exchange) -> Shown | None:
    """For an exchange that was interrupted."""
    said = (r for r in reversed(exchange.records) if r.speaker == "assistant" and not r.tags)
    return next((record for record in said if record.role != "narration"), None)
