"""What a session was for, in a line: from its host, its plan, its commits or its requests."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from ..records import AUTOMATED, PLAN, TITLE, Shown
from ..store.timeline import Header
from ..text import intent, languages, markdown, snippets, subjects
from ..work import Work
from .reader import SessionReader
from .session import Cited, Session, is_request

REQUESTS_TRIED = 6
_LENGTH = 160  # Characters, without a branch's name.
_MIN_TERMS = 2
_CLEAR_TERMS = 6  # A request with fewer, such as "Fix the failing tests", needs more to be clear.
_WORD = re.compile(r"[^\W\d_]{2,}")
_DATE = re.compile(r"^\d{6,}[-_]")
_QUOTATION = re.compile(r'[^"“.?]{0,60}\S*\s+["“]([^"”]{100,})')  # Such as a reviewer's comment.
_LABEL = re.compile(r"^(?:\w+ )?plan\s*[:-]\s+", re.IGNORECASE)


def title(reader: SessionReader, session: Session) -> Cited | None:
    """A title that was given is used as it is. Any other follows the name of the task's branch."""
    if given := next(_given(reader, session), None):
        return given
    headers = session.headers
    (sample,) = reader.records([on_task_branch(session) or headers[0]])
    branch = of_branch(sample.branch) if on_task_branch(session) else ""
    text, source = _inferred(reader, session, branch) or Cited("", sample.id)
    if 2 * len(_terms(branch) - _terms(text)) > len(_terms(branch)):
        text = f"{branch}: {text}" if text else branch
    if text and not session.by_user:
        text = f"Run by {'a program' if AUTOMATED in headers[0].tags else 'an agent'} on: {text}"
    return Cited(text, source) if text else None


def heading(reader: SessionReader, session: Session) -> Cited | None:
    """A title that was written as one, and not cut from a prompt. A plan's says that it is one."""
    return next(chain(_given(reader, session, "Plan: "), _of_outcome(reader, session)), None)


def title_of(reader: SessionReader, name: str) -> Cited | None:
    """By a session's id, or by that of one of its records."""
    found = reader.session(name)
    return title(reader, found) if found else None


def has_subject(text: str) -> bool:
    return len(intent.task_subject(text)) >= _MIN_TERMS


def of_branch(branch: str | None) -> str:
    """Its last part, if that has several words: not main, patch-1 or release/2.4."""
    name = _DATE.sub("", (branch or "").rpartition("/")[2])
    return name if len(_WORD.findall(name)) > 1 and _terms(name) else ""


def on_task_branch(session: Session) -> Header | None:
    """Its last record on the branch of its task. One that it soon left was an earlier task's."""
    headers = session.headers
    for branch, last in reversed({header.branch: header for header in headers}.items()):
        left = branch == headers[0].branch != headers[-1].branch
        if (
            of_branch(branch)
            and not left
            and 4 * sum(h.branch == branch for h in headers) > len(headers)
        ):
            return last
    return None


def without_branch(title: str, branch: str | None) -> str:
    """For a line that names the branch anyway."""
    return title.replace(f"{name}: ", "", 1) if (name := of_branch(branch)) else title


def of_document(text: str) -> str:
    """Its first heading, unless that is a mere label such as "Summary"."""
    first = _LABEL.sub("", "".join(markdown.headings(text[:2000])[:1]))
    return first if has_subject(first) else ""


def _given(reader: SessionReader, session: Session, plan_label: str = "") -> Iterator[Cited]:
    """By the host, and then by the first plan."""
    named, plans = ([h for h in session.headers if tag in h.tags] for tag in (TITLE, PLAN))
    for record in reader.current(named + plans[:1]):
        is_plan = PLAN in record.tags
        text = of_document(record.text) if is_plan else Work.parse(record.text).title
        if has_subject(text):
            yield Cited(plan_label * is_plan + snippets.clipped(text, _LENGTH), record.id)


def _inferred(reader: SessionReader, session: Session, branch: str) -> Cited | None:
    """A commit that does what was asked says it best. Others often only wind the work up."""
    asked = list(reader.current([h for h in session.headers if is_request(h)][:REQUESTS_TRIED]))
    requests = [Cited(_of_request(turn), turn.id) for turn in asked]
    opening = next((one for one in requests if has_subject(one.text)), None)
    wanted = _terms(branch).union(*(_terms(turn.text) for turn in asked[:2]))
    work = reader.current([header for header in session.headers if header.kind == "work"])
    commits = sorted(_commits(work), key=lambda one: -len(_terms(one.text) & wanted))
    results = [one for one in commits if not subjects.parse(one.text).upkeep]
    for commit in (one for one in results if not subjects.parse(one.text).supporting):
        if len(_terms(commit.text) & wanted) >= _MIN_TERMS:
            return commit
    subject = _terms(opening.text) if opening else set()
    moved_on = results and all(len(_terms(one.text) & subject) < _MIN_TERMS for one in results)
    if len(subject) >= (_CLEAR_TERMS if commits else _CLEAR_TERMS - 2) and not moved_on:
        return opening
    # Its result explains a request as vague as "pick up #149", or one that led to other work.
    later = (one for one in requests if has_subject(one.text) and _terms(one.text) != subject)
    upkeep = commits if not opening or intent.command(opening.text) else []
    result = next(chain(results, upkeep, _of_outcome(reader, session), later), None)
    if result and opening:
        start = snippets.clipped(opening.text, max(_LENGTH - len(result.text), _LENGTH // 2))
        end = snippets.clipped(result.text, _LENGTH - len(start))
        return Cited(f"{start} → {end}", result.id)
    return result or opening


def _commits(work: Iterable[Shown]) -> Iterator[Cited]:
    for record in work:
        for _, subject in Work.parse(record.text).commits:
            if has_subject(subject) and not subject.startswith("Merge "):
                yield Cited(snippets.clipped(subject, _LENGTH), record.id)


def _of_request(turn: Shown) -> str:
    """Without its "can you please". A slash command stands for a request if it has few words."""
    if intent.command(turn.text) and len(turn.text.split()) < _CLEAR_TERMS:
        return snippets.clipped(turn.text, _LENGTH)
    if quoted := _QUOTATION.match(text := intent.request(turn.text[:3000])):
        return snippets.clipped(f"On “{quoted[1]}”", _LENGTH)
    text = snippets.gist_of_request(text, _LENGTH)
    opening = languages.pattern("polite opening", text.isascii()).match(text.lower())
    return text[opening.end() :] if opening else text


def _of_outcome(reader: SessionReader, session: Session) -> Iterator[Cited]:
    """The heading of its first answer."""
    for answer in reader.current([h for h in session.headers if h.role == "outcome"][:1]):
        if text := of_document(answer.text):
            yield Cited(snippets.clipped(text, _LENGTH), answer.id)


def _terms(text: str) -> set[str]:
    return intent.task_subject(re.sub("[-_/]", " ", text[:1000]))
