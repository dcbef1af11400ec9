"""OpenClaw: pi's entries inside envelopes, in SQLite or, in older installs, in files."""

import html
import json
import re
from contextlib import suppress
from dataclasses import replace
from typing import ClassVar

from ...records import REPORT, UNVERIFIED
from ..pi.transcript import PiReader
from ..transcripts import calls, rows
from ..transcripts.authors import attributed
from ..transcripts.cursors import Cursor
from ..transcripts.lines import MAX_LINE_BYTES
from ..transcripts.markup import cut, text_blocks, visible
from ..transcripts.messages import HOST, NOTIFICATION, Command, Json, Message, SessionEvent
from ..transcripts.reader import Events
from . import DATABASE, chat

_ENVELOPE = re.compile(
    r"^.{0,200}(?:⟦openclaw:ctx⟧|\(untrusted metadata\):)\n```json\n(?:(?!```).*\n)*+```$", re.M
)
_SENDER = re.compile(
    r'"sender(?:_id)?": ?"([^"]+)"|^Sender.*\n```json\n[^`]*?"id": ?"([^"]+)"', re.M
)
# Memory plugins put what they recall before the prompt, in elements such as <relevant-memories>.
_RECALL = re.compile(r"\A\s*<((?=[\w-]*(?:memor|recall))[\w-]+)[\s>]")
_STAMP = re.compile(r"\A\[[A-Z][a-z]{2} \d{4}-\d\d-\d\d \d\d:\d\d[^\]\n]*\]")
_INTERNAL = ("<<<BEGIN_OPENCLAW_INTERNAL_CONTEXT>>>", "<<<END_OPENCLAW_INTERNAL_CONTEXT>>>")
_CHILD_RESULT = re.compile(
    r"^Child result.*\n(?:<prompt-data>|<<<BEGIN_UNTRUSTED_CHILD_RESULT>>>)\n((?s:.*?))"
    r"(?:\n</prompt-data>|\n<<<END_UNTRUSTED_CHILD_RESULT>>>|\Z)",
    re.M,
)
_SILENCE = ("", "HEARTBEAT_OK", "NO_REPLY")
_EXIT_CODE = re.compile(r"\(?(?:Command|Process) exited with code (\d+)[.)]\Z")
_RUNNING = re.compile(r"Command still running \(session ([^,\s]+),|Process still running\.")

_KEY = "SELECT session_key FROM session_windows WHERE session_id = ?"
_ROWS = "SELECT rowid FROM transcript_events WHERE session_id = ? ORDER BY seq"
_EVENT = "SELECT event_json, event_zstd FROM transcript_events WHERE rowid = ?"


class OpenClawReader(PiReader, rows.DatabaseReader):
    schemas: ClassVar = {"transcript_events": {"session_windows"}}
    time_column = "created_at"

    def recognizes(self, record: Json) -> bool:
        """pi's header, but in OpenClaw's folders, from its workspace, or of its own version."""
        if not super().recognizes(record):
            return False
        if self.path.match("agents/*/sessions/*") or ".openclaw" in self.path.parts:
            return True
        own = record.get("version") == 4 or ".openclaw" in str(record.get("cwd"))
        return own and not self.path.match("sessions/--*--/*")

    def read(self, record: Json) -> Events:
        for event in self.entry(record):
            self.state["chat"] = self.state.get("chat") or self._key_on_file(event.session)
            yield self._in_chat(event, self.state["chat"])

    def read_session(self, db: rows.HostDatabase, session: str, cursor: Cursor) -> Events:
        for (key,) in db.query(f"{_KEY} AND spawned_by IS NULL", session):
            for (rowid,) in db.query(_ROWS, session):
                with cursor.counting():
                    for event in self.entry(_unpacked(*db.query(_EVENT, rowid)[0])):
                        yield self._in_chat(replace(event, session=session), key)
                        if isinstance(event, Message) and event.starts_work:
                            self.tools = calls.ToolCalls()

    def _key_on_file(self, session: str) -> str | None:
        """A file does not say whose chat it is. The index beside it or the database may."""
        with suppress(OSError, ValueError, AttributeError):
            for key, entry in json.loads(self.path.with_name("sessions.json").read_bytes()).items():
                if entry.get("sessionId") == session:
                    return str(key)
        with suppress(OSError, IndexError), rows.opened(self.path.parent.parent / DATABASE) as db:
            return str(db.query(_KEY, session)[0][0])
        return None

    def _in_chat(self, event: SessionEvent, key: str | None) -> SessionEvent:
        """An exchange is its sender's. A summary covers everybody who has written so far."""
        summary = isinstance(event, Message) and event.speaker is None
        sender = self.state.get("last guest" if summary else "guest")
        return replace(event, chat=chat(key, sender), automated=":cron:" in (key or ""))

    def entry(self, record: Json) -> Events:
        from_user = True
        match message := record.get("message") or {}:
            case {"provider": "openclaw", "model": "delivery-mirror" | "gateway-injected"}:
                return
            case {"provenance": {"kind": kind}}:
                from_user = kind == "external_user"
        known = "senderIsOwner" in (message.get("__openclaw") or {})
        if from_user and message.get("role") == "user":
            self.state["guest"] = _guest(message)
            self.state["last guest"] = self.state["guest"] or self.state.get("last guest")
        for event in super().entry(record):
            if not isinstance(event, Message) or event.form:
                yield event
            elif event.speaker == "user":
                yield _prompt(event, from_user, known=known)
            elif from_user:
                said = attributed([replace(event, text=cut(event.text, *_INTERNAL).strip())])
                yield from (m for m in said if isinstance(m, Message) and not _is_from_host(m.text))

    def effects(self, tool: str, given: Json, result: Json) -> calls.Effects:
        text, details = visible(text_blocks(result["content"])), result.get("details") or {}
        failed = bool(result.get("isError"))
        if tool == "exec" or (tool == "process" and given.get("action") == "poll"):
            yield from self._ran(tool, given, text, details, failed)
        elif tool in ("progress_card", "update_plan") and not failed and given.get("plan"):
            yield calls.todos(given["plan"])
        elif tool == "ask_user" and not failed:
            reply = details.get("answers") or json.loads(text[text.index("{") :])["answers"]
            yield calls.answers(
                (asked["question"], "; ".join(reply["answers"].get(asked["id"], ())))
                for asked in given["questions"]
            )
        else:
            yield from super().effects(tool, given, result)

    def _ran(self, tool: str, given: Json, text: str, details: Json, failed: bool) -> calls.Effects:
        """Large details are not saved, so the text has to show how the command ended."""
        process, running = given.get("sessionId"), _RUNNING.search(text[-1000:])
        if tool == "process":
            given, text = self.tools.polled(process, text)
        if running:
            self.tools.keep_running(running[1] or str(process), given, "" if running[1] else text)
            return
        stopped = details.get("timedOut") or details.get("exitSignal")
        code = details.get("exitCode")
        if stated := _EXIT_CODE.search(text):
            code, text = int(stated[1]), text[: stated.start()]
        elif code is None and not failed and details.get("status", "completed") == "completed":
            code = 0 if tool == "exec" else None
        if given and code is not None and not stopped:
            yield Command(given["command"], text, code, given.get("workdir") or "")


def _guest(message: Json) -> str | None:
    """The sender, unless that is the owner. Older versions name a sender but give no verdict."""
    noted = message.get("__openclaw") or {}
    if noted.get("senderIsOwner"):
        return None
    envelopes = _ENVELOPE.findall("\n".join(text_blocks(message["content"])))
    named = _SENDER.search("\n".join(envelopes))
    sender = noted.get("senderId") or message.get("senderId") or (named and (named[1] or named[2]))
    return sender or ("unknown" if noted.keys() & {"senderIsOwner", "transport"} else None)


def _prompt(message: Message, from_user: bool, *, known: bool) -> Message:
    """Heartbeats, other sessions and subagents all speak in the user's name.

    Without a `known` sender, a heartbeat shows only in that it asks for its reply token.
    """
    text = _ENVELOPE.sub("", cut(message.text, *_INTERNAL))
    while (recall := _RECALL.match(text)) and (rest := visible([text], recall[1])) != text:
        text = rest
    text = _STAMP.sub("", text.lstrip()).strip()
    if from_user and not _is_from_host(text):
        if known or "HEARTBEAT_OK" not in text:
            return replace(message, text=text)
        if "HEARTBEAT.md" not in text:
            return replace(message, speaker=UNVERIFIED, text=text, prompts=True)
    if report := html.unescape("\n\n".join(_CHILD_RESULT.findall(message.text))).strip():
        return replace(message, speaker="subagent", text=report, form=REPORT)
    return replace(message, speaker=HOST, form=NOTIFICATION, prompts=True)


def _is_from_host(text: str) -> bool:
    return text in _SILENCE or text.startswith("[OpenClaw ")


def _unpacked(text: str | bytes | None, packed: bytes) -> Json:
    if text is None:
        import zstandard

        try:
            text = zstandard.ZstdDecompressor().stream_reader(packed).read(MAX_LINE_BYTES)
        except zstandard.ZstdError as error:
            raise ValueError(str(error)) from error
    record: Json = json.loads(text)
    return record
