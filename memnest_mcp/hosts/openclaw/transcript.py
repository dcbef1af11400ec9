"""OpenClaw: pi's entries inside envelopes, in SQLite or, in older installs, in files."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import apsw

from ..pi import transcript as pi
from ..transcripts import rows
from ..transcripts.lines import MAX_LINE_BYTES
from ..transcripts.messages import Cursor, Json, Message, cut

SCHEMAS = ({"session_windows", "transcript_events"},)

_ENVELOPE = re.compile(
    r"^.{0,200}(?:⟦openclaw:ctx⟧|\(untrusted metadata\):)\n```json\n(?:(?!```).*\n)*+```$", re.M
)
_STAMP = re.compile(r"\A\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\]")
_INTERNAL = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")
_SILENCE = ("", "HEARTBEAT_OK", "NO_REPLY")


def recognizes(record: Json, path: Path) -> bool:
    """pi's header, but in OpenClaw's folders, from its workspace, or of its own version."""
    if not pi.recognizes(record, path):
        return False
    if path.match("agents/*/sessions/*") or ".openclaw" in path.parts:
        return True
    own = record.get("version") == 4 or ".openclaw" in str(record.get("cwd"))
    return own and not path.match("sessions/--*--/*")


def read(record: Json, context: Json, path: Path) -> Iterator[Message]:
    for message in _entry(record, context, path):
        if not context.get("chat"):
            context["chat"] = _key_on_file(path, message.session)
        yield replace(message, chat=context["chat"])


def read_database(db: apsw.Connection, cursor: Cursor, path: Path) -> Iterator[list[Message]]:
    context: Json = {}
    for rowid in rows.new_rows(db, "transcript_events", "created_at", cursor):
        found: list[Message] = []
        with cursor.counting():
            for session, key, text, packed in rows.query(db, _EVENT, rowid):
                if context.get("session") != session:
                    context = {"session": session, "cwd": _folder(db, session)}
                found = [
                    replace(message, session=session, chat=key)
                    for message in _entry(_unpacked(text, packed), context, path)
                ]
        yield found


_EVENT = """
    SELECT session_id, session_key, event_json, event_zstd
    FROM transcript_events AS event JOIN session_windows USING (session_id)
    WHERE event.rowid = ? AND spawned_by IS NULL
"""
_HEADER = """
    SELECT event_json, event_zstd FROM transcript_events WHERE session_id = ? ORDER BY seq LIMIT 1
"""


def _entry(record: Json, context: Json, path: Path) -> Iterator[Message]:
    match record.get("message"):
        case {"provenance": {"kind": kind}} if kind != "external_user":
            return
        case {"provider": "openclaw", "model": "delivery-mirror" | "gateway-injected"}:
            return
    for message in pi.read(record, context, path):
        text = cut(message.text, *_INTERNAL)
        if message.speaker == "user":
            text = _STAMP.sub("", _ENVELOPE.sub("", text).lstrip())
        text = text.strip()
        if text not in _SILENCE and not text.startswith("[OpenClaw "):
            yield replace(message, text=text)


def _folder(db: apsw.Connection, session: str) -> object:
    with suppress(ValueError, AttributeError):
        return _unpacked(*rows.query(db, _HEADER, session)[0]).get("cwd")
    return None


def _unpacked(text: str | bytes | None, packed: bytes) -> Json:
    if text is None:
        import zstandard

        try:
            text = zstandard.ZstdDecompressor().stream_reader(packed).read(MAX_LINE_BYTES)
        except zstandard.ZstdError as error:
            raise ValueError(str(error)) from error
    record: Json = json.loads(text)
    return record


def _key_on_file(path: Path, session: str) -> str | None:
    """A file does not say whose chat it is. The index beside it or the database may."""
    with suppress(OSError, ValueError, AttributeError):
        for key, entry in json.loads(path.with_name("sessions.json").read_bytes()).items():
            if entry.get("sessionId") == session:
                return str(key)
    database = path.parent.parent / "agent" / "openclaw-agent.sqlite"
    with suppress(OSError), rows.opened(database) as db:
        sql = "SELECT session_key FROM session_windows WHERE session_id = ?"
        for (key,) in rows.query(db, sql, session):
            return str(key)
    return None
