"""A thread as lines to inject: the user's words, and just enough of the agent's."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import NamedTuple

from ..records import ANSWER, PLAN, WITHHELD, Shown
from ..sessions import titles
from ..sessions.threads import Thread, said_in, subject_of
from ..text import frame, intent, languages, markdown, sentences, snippets
from ..text.budget import Budget

# In characters. An ending grows with each reply of the user's, since it then sums up a discussion.
_REQUEST, _REPLY, _LEAD_IN = 240, 400, 160
_ENDING, _PER_REPLY, _MAX_ENDING = 300, 130, 750
_SHORT_REPLY = 100  # A longer one makes sense without what it answers.
_SCALES = (1, 0.75, 0.55, 0.4, 0.25, 0.15)  # Of these lengths, where room is short.
_TERSE = 0.4
_MIN_LINES, _FILES = 4, 3


class Line(NamedTuple):
    record: Shown
    text: str


@dataclass
class Excerpt:
    thread: Thread
    focus: Set[str]  # Sentences with these terms are preferred.
    quotes: Mapping[str, str]  # By id, the passages of the agent's that must be shown.
    mark: str = ""  # Follows the first line's label.

    def lines(self, room: Budget) -> list[Line]:
        """The longest version that fits. Empty if none does."""
        return next((lines for lines in self._versions() if fits(lines, room)), [])

    def _versions(self) -> Iterator[list[Line]]:
        """Ever shorter. The ending sums up the earliest replies, so those go before it is cut."""
        for scale in _SCALES:
            yield (lines := list(self._lines(scale)))
            while scale <= _TERSE and len(lines) > _MIN_LINES:
                yield (lines := [lines[0], *lines[2:]])

    def _lines(self, scale: float) -> Iterator[Line]:
        for at, (record, label, text) in enumerate(self._parts(scale)):
            if not at:  # The branch tells the reader whether this was the present task.
                branch = f" on {record.branch}" if titles.of_branch(record.branch) else ""
                label = frame.label(record) + branch + self.mark
            yield Line(record, "  " * bool(at) + "- " + frame.inert(f"{label}: {text}"))

    def _parts(self, scale: float) -> Iterator[tuple[Shown, str, str]]:
        turns = self._turns()
        by_agent = [turn for turn in turns if turn.speaker == "assistant" and PLAN not in turn.tags]
        ending = self._ending(turns, by_agent)
        replies = sum(turn.speaker == "user" for turn in turns[1:])
        for at, (turn, following) in enumerate(zip(turns, [*turns[1:], None], strict=False)):
            if turn is ending:
                length = int(min(_ENDING + _PER_REPLY * replies, _MAX_ENDING) * min(2 * scale, 1))
                text = self.quotes.get(turn.id) or snippets.gist_of_reply(
                    turn.text, length, self.focus
                )
                yield (
                    turn,
                    f"[{turn.id}] agent, at the end",
                    turn.text if len(turn.text) <= length else text,
                )
            elif turn.id in self.quotes:
                yield turn, f"[{turn.id}] agent", self.quotes[turn.id]
            elif turn not in by_agent:
                length = int((_REPLY if at else _REQUEST) * scale)
                speaker = "plan" if PLAN in turn.tags else turn.speaker or ""
                yield turn, speaker, self._opening(turn, length)
            elif following and following.speaker == "user" and len(following.text) < _SHORT_REPLY:
                yield turn, "agent", _lead_in(turn.text, int(_LEAD_IN * scale))
        work = self.thread.work
        names = dict.fromkeys(posixpath.basename(path) for one in work for path in one.paths)
        if turns and 0 < len(names) <= _FILES:  # More would tell little of the subject.
            yield work[-1], f"[{work[-1].id}] changed", ", ".join(names)

    def _turns(self) -> list[Shown]:
        """Without a bare "go on", and the questions on the way that led to no change."""
        turns, exchanges = [], self.thread.exchanges
        for exchange in exchanges:
            quoted = [turn for turn in exchange.records if turn.id in self.quotes]
            said = {turn.id: turn for turn in (*said_in(exchange), *quoted)}
            request = exchange.request
            if request and exchange is not exchanges[0]:
                if intent.asks(request.text) and not (quoted or Thread([exchange]).work):
                    continue
                if _is_go_ahead(request.text) and (exchange.work or exchange is not exchanges[-1]):
                    del said[request.id]
            turns += sorted(said.values(), key=lambda turn: turn.created_at)
        distinct = {turn.text: turn for turn in turns}  # A prompt may be sent twice.
        return [turn for turn in distinct.values() if turn.text != WITHHELD]

    def _ending(self, turns: Sequence[Shown], by_agent: Sequence[Shown]) -> Shown | None:
        """The agent's last conclusion on the subject, rather than its "PR created"."""
        subject = subject_of(turn.text for turn in turns if turn not in by_agent)
        concluding = [turn for turn in by_agent if _concludes(turn)]
        on_subject = [turn for turn in concluding if len(subject & subject_of([turn.text])) > 1]
        is_brief = sum(len(turn.text) for turn in concluding) <= _ENDING
        return next(reversed(concluding if is_brief else on_subject or concluding), None)

    def _opening(self, turn: Shown, length: int) -> str:
        if len(text := turn.text) <= length:
            return text
        if ANSWER in turn.tags:  # The agent's questions must not crowd out the answers.
            lines = text.splitlines()
            return " ".join(snippets.clipped(line, 2 * length // len(lines)) for line in lines)
        title = "".join(markdown.headings(text[:_REPLY])[:1])  # Of a plan.
        gist = snippets.gist_of_request(
            text.partition(title)[2] if title else text, length, self.focus
        )
        return f"{title}. {gist}" if title else gist or snippets.clipped(text, length)


def fits(lines: list[Line], room: Budget) -> bool:
    return sum(room.cost(line.text) for line in lines) <= room.tokens


def _is_go_ahead(text: str) -> bool:
    return not (subject_of([text]) or re.search(r"\d", text) or languages.has("correction", text))


def _concludes(turn: Shown) -> bool:
    """Unlike "Done." and "Let me run the tests"."""
    said = (turn.text[start:end] for start, end in sentences.split(turn.text[:_MAX_ENDING]))
    return not turn.text.endswith(":") and any(
        (subject_of([s]) or re.search(r"\d", s)) and not languages.has("narration", s) for s in said
    )


def _lead_in(text: str, length: int) -> str:
    """What the user replies to: the agent's question, or else its last sentence."""
    if len(text) <= length:
        return text
    said = [text[start:end] for start, end in sentences.prose(text)] or [text]
    asked = (
        said[-2:]
        if sentences.is_question(said[-1]) and len("".join(said[-2:])) < length
        else said[-1:]
    )
    return snippets.clipped(" ".join(asked), length)
