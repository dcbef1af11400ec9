"""Results as JSON data: what the tools reply, and what commands print with `--json`."""

import json
from bisect import bisect_left
from collections.abc import Callable, Iterable, Mapping
from typing import TYPE_CHECKING, Any

from .errors import InputError
from .memories.details import Details
from .memories.lifecycle import Saved
from .nest import Listing, Nest
from .records import LABELS, LINKS, LISTS, MAX_TAGS, MAX_TEXT_BYTES, Revision, Shown
from .store.secrets import Secret
from .system import times
from .text import intent, snippets

if TYPE_CHECKING:
    from .memories.erasing import Exposure
    from .search.hits import Found, Hit
    from .sessions.later import Later
    from .why.why import Explanation

Reply = dict[str, Any]
# Renders a reply with so many of its items, and at most so many characters of each text.
Render = Callable[[int, int], Reply]
Labels = Mapping[str, str]  # `code_changed`, by id.

_NO_LABELS: Labels = {}
MAX_BYTES = 16_000
_MIN_ROOM = 120
_WHOLE_MEMORY = 1500  # Characters. A longer one is shown by its matching passage, as a turn is.
_LINE = 140  # Characters, in a brief reply.
_LISTED_ROOM = 1000
_WEAK, _PREVIEW = 0.03, 500  # A hit with less confidence is shown in so many characters.
_AROUND_FIRST = 600  # Characters on each side. An answer often follows the words that match.
_OF_SESSION = ("title", "agent", "branch")  # These stand beside a session's first hit only.
_IMPLIED = ("scope", "updated_at", "length")  # What a reader of a captured hit can do without.


def dumps(reply: object) -> str:
    return json.dumps(reply, ensure_ascii=False, separators=(",", ":"))


class Replies:
    """With `max_bytes`, texts are clipped and then items left out until a reply fits."""

    def __init__(self, nest: Nest, max_bytes: int | None = None) -> None:
        self._nest = nest
        self._max_bytes = max_bytes

    def record(
        self,
        record: Shown,
        room: int = MAX_TEXT_BYTES,
        offset: int = 0,
        changed: Labels = _NO_LABELS,
    ) -> Reply:
        known = {
            "code_changed": changed.get(record.id),
            "outdated": record.outdated_by,
            **{name: list(getattr(record, name)[: max(MAX_TAGS, room // 400)]) for name in LISTS},
            "pinned": record.pinned,
            "done": record.done,
            "expires": record.expires and times.iso(record.expires),
            "expired": record.expired(times.now()),
            "state": record.state != "active" and record.state,
            "updated_at": record.updated_at != record.created_at and times.iso(record.updated_at),
            "conflicts": self._nest.conflicts(record)[:5],
            **{name: getattr(record, name) for name in LINKS + LABELS},
        }
        if record.team:
            known |= {"team": True, "author": known.pop("speaker") or "unknown"}
        return {
            "id": record.id,
            **_excerpt(record.text, offset, room),
            "kind": record.kind,
            "scope": record.scope,
            "project": record.project and record.project.name,
            "created_at": times.iso(record.created_at),
            **_given(known),
        }

    def saved(self, saved: Saved, similar: list[Shown]) -> Reply:
        (record,), changed = self._nest.show([saved.record]), self._nest.code_changed(similar)
        marks = {"duplicate": saved.existed, "conflicts": self._nest.conflicts(record)[:5]}
        notice = _notice(self._nest.notices(engines=False))

        def render(count: int, room: int) -> Reply:
            return {
                "id": record.id,
                "scope": record.scope,
                "project": record.project and record.project.name,
                "redacted": saved.redacted,
                "similar": [self.record(other, room, changed=changed) for other in similar[:count]],
                **_given(marks),
                **notice,
            }

        return self._fitted(render, len(similar), room=300)

    def updated(self, saved: Saved, details: Details) -> Reply:
        marks = _given({"redacted": saved.redacted, "duplicate": saved.existed})
        return self.detail(details, **marks, **_notice(self._nest.notices(engines=False)))

    def found(self, found: "Found", project: str | None = None) -> Reply:
        passages = (hit.record.updated(text=hit.text) for hit in found.hits)
        changed = self._nest.code_changed(passages, project)
        weak = [h for h in found.hits[1:] if self._max_bytes and h.confidence < _WEAK]
        titled = [hit.record for hit in found.hits if hit.record.captured and hit not in weak]
        titles = self._nest.session_titles(titled) if titled and not found.brief else {}
        notices = self._nest.notices()
        if found.filtered_out:
            notices.append("no record passes these filters, whatever the query: change or drop one")
        if found.elsewhere:
            names = ", ".join(map(self._nest.describe_project, found.elsewhere[:5]))
            notices.append(f"another project has a match: search again with project set to {names}")

        def render(count: int, room: int) -> Reply:
            left_out = len(found.hits) - count
            cut = [f"{left_out} more results did not fit; narrow the search"] if left_out else []
            results, sessions = [], set()
            for rank, hit in enumerate(found.hits[:count]):
                if found.brief:
                    results.append(self._line(hit, changed, found.query))
                    continue
                margin = _AROUND_FIRST if rank == 0 and room >= MAX_BYTES else 0
                result = self._hit(hit, room, changed, found.query if hit in weak else None, margin)
                if (session := hit.record.session) and hit.record.captured:
                    result |= _given({"title": titles.get(session)})
                    repeated = _OF_SESSION if hit in weak or session in sessions else ()
                    result = {name: result[name] for name in result if name not in repeated}
                    sessions.add(session)
                results.append(result)
            return {"results": results, "withheld": found.withheld, **_notice(notices + cut)}

        return self._fitted(render, len(found.hits))

    def listing(self, listing: Listing, project: str | None = None) -> Reply:
        changed = self._nest.code_changed(listing.records, project)

        def render(count: int, room: int) -> Reply:
            shown = listing.records[:count]
            more = shown and (listing.more or count < len(listing.records))
            results = [self.record(record, room, changed=changed) for record in shown]
            return {"results": results, "cursor": shown[-1].id if more else None}

        return self._fitted(render, len(listing.records), room=_LISTED_ROOM, min_room=400)

    def detail(self, details: Details, offset: int = 0, **extras: Any) -> Reply:
        record, history, replaced_by, before, after = details
        if offset > len(record.text):
            raise InputError(f"offset is past the end; the text has {len(record.text)} characters")
        marks = {"superseded_by": replaced_by[:5]}
        changed = self._nest.code_changed([record, *before, *after])

        def render(count: int, room: int) -> Reply:
            aside = room if self._max_bytes is None else max(room // 4, _MIN_ROOM)
            nearest = before[max(0, len(before) - count) :] + after[:count]
            return {
                **self.record(record, room, offset, changed),
                "history": [_earlier(old_id, old, aside) for old_id, old in history[:count]],
                "neighbors": [self.record(turn, aside, changed=changed) for turn in nearest],
                **_given({**marks, "older_history": len(history[count:])}),
                **extras,
            }

        return self._fitted(render, max(len(history), len(before), len(after)), min_room=1000)

    def session(self, session: str, page: str) -> Reply:
        def render(_: int, room: int) -> Reply:
            marks = _given({"clipped": len(page) > room})
            return {"id": f"session:{session}", "text": page[:room], **marks}

        return self._fitted(render, 0)

    def secret_saved(self, key: str, exposure: "Exposure") -> Reply:
        leaked = "earlier records contain this value; `memnest-mcp purge --secret KEY` masks them"
        notices = [exposure.warning, leaked if exposure.leaks else None]
        return {"key": key, **_given({"leaks": exposure.leaks}), **_notice(notices)}

    def explanation(self, found: "Explanation") -> Reply:
        commit = found.commit and {
            "hash": found.commit.hash,
            "subject": found.commit.subject,
            **_given({"body": found.commit.body}),
            "author": found.commit.author,
            "created_at": times.iso(found.commit.authored),
        }
        exchanges = [
            {
                "work": self.record(story.work, changed=found.code_changed),
                "turns": [
                    self.record(turn) | _given({"role": role, "excerpt": text})
                    for role, turn, text in story.parts
                ],
            }
            for story in found.stories
        ]
        known = ("path", "line", "symbol", "code", "earlier_names", "basis", "note", "more")
        return {
            **_given({name: getattr(found, name) for name in known}),
            **_given({"commit": commit or (found.hash and {"hash": found.hash})}),
            "guess": found.guess,
            "exchanges": exchanges,
            **_given({"commits": [self.record(commit) for commit in found.commits]}),
            "memories": [self.record(m, changed=found.code_changed) for m in found.memories],
        }

    def secrets(self, secrets: list[Secret]) -> Reply:
        def render(count: int, room: int) -> Reply:
            shown = [
                {
                    "key": secret.key,
                    "note": secret.note[:room],
                    "created_at": times.iso(secret.created_at),
                    "updated_at": times.iso(secret.updated_at),
                }
                for secret in secrets[:count]
            ]
            notices = self._nest.notices(engines=False)
            if count < len(secrets):
                notices.append(f"{len(secrets) - count} more: run `memnest-mcp secret list`")
            return {"secrets": shown, **_notice(notices)}

        return self._fitted(render, len(secrets), min_room=40)

    def _line(self, hit: "Hit", changed: Labels, query: str) -> Reply:
        record, span = hit.record, _best_sentences(hit.text, _LINE, query)
        text = " ".join(snippets.marked(hit.text, *span).split())
        known = {
            "session": record.session,
            "speaker": record.kind == "turn" and record.speaker,
            "team": record.team,
            "outdated": record.outdated_by,
            "code_changed": changed.get(record.id),
            "later": _later(hit.later, _LINE),
        }
        day = str(times.local_day(record.created_at))
        line = {"id": record.id, "created_at": day, "kind": record.kind, "text": text}
        return line | _given(known)

    def _hit(
        self, hit: "Hit", room: int, changed: Labels, preview_for: str | None, margin: int
    ) -> Reply:
        """With a query to preview it for, only the sentences that match that best."""
        text = hit.record.text
        whole = not hit.record.captured and len(text) <= min(_WHOLE_MEMORY, room)
        passage = max(hit.start - margin, 0), min(hit.end + margin, len(text))
        start, end = (0, len(text)) if whole else snippets.window(text, *passage)
        if preview_for and not whole and end - start > _PREVIEW:
            first, last = _best_sentences(text[start:end], _PREVIEW, preview_for)
            start, end = start + first, start + last
        result = self.record(hit.record, min(end - start, room), start, changed)
        for name in _IMPLIED if hit.record.captured else ():
            result.pop(name, None)
        later = _later(hit.later, _LINE if preview_for else room)
        marks = _given({"in_reply_to": hit.in_reply_to, "later": later})
        return result | {"confidence": round(hit.confidence, 3), **marks}

    def _fitted(
        self, render: Render, count: int, *, room: int = MAX_BYTES, min_room: int = _MIN_ROOM
    ) -> Reply:
        """As many of `count` items as fit with `min_room` each, then with as much room as fits."""
        if self._max_bytes is None:
            return render(count, MAX_TEXT_BYTES)
        limit = self._max_bytes

        def over(reply: Reply) -> bool:
            return len(dumps(reply).encode()) > limit

        if not over(reply := render(count, room)):
            return reply
        count = bisect_left(range(1, count + 1), True, key=lambda n: over(render(n, min_room)))
        room = bisect_left(range(1, room + 1), True, key=lambda size: over(render(count, size)))
        return render(count, room)


def _best_sentences(text: str, length: int, query: str) -> tuple[int, int]:
    terms = intent.subject(query)
    return snippets.verbatim(text, length, lambda said: len(intent.subject(said) & terms))


def _excerpt(text: str, offset: int, room: int) -> Reply:
    """The text stays verbatim; the marks of a clipped one stand beside it."""
    end = offset + room
    if offset == 0 and end >= len(text):
        return {"text": text}
    excerpt = {"text": text[offset:end], "clipped": True, "offset": offset, "length": len(text)}
    return excerpt | ({"next_offset": end} if end < len(text) else {})


def _later(later: "Later | None", room: int) -> Reply:
    if not later:
        return {}
    record, when = later.record, times.iso(later.record.created_at)
    known = {"id": record.id, "session": record.session, "created_at": when}
    return {**_given(known), "text": snippets.clipped(later.text, room)}


def _earlier(record_id: str, revision: Revision, room: int) -> Reply:
    excerpt = _excerpt(revision.text, 0, room)
    excerpt.pop("next_offset", None)  # `memory_get` pages a record's present text only.
    return {"id": record_id, **excerpt, "replaced_at": times.iso(revision.replaced_at)}


def _notice(notices: Iterable[str | None]) -> Reply:
    return _given({"notice": "; ".join(filter(None, notices))})


def _given(fields: Reply) -> Reply:
    return {name: value for name, value in fields.items() if value}
