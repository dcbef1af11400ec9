"""OpenCode 1 and 2: rows in SQLite, which keep changing while a reply streams in."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import timedelta
from typing import ClassVar, NamedTuple

from ...system import times
from .. import edits
from ..transcripts import calls
from ..transcripts.cursors import Cursor
from ..transcripts.markup import element, text_blocks, visible
from ..transcripts.messages import Command, Json, Message, Title, instant
from ..transcripts.reader import MISSHAPEN, Events, UnknownRecord
from ..transcripts.rows import DatabaseReader, HostDatabase
from . import OpenCode

_ABANDONED_AFTER = timedelta(days=1)  # A reply that the host died in is never marked complete.
_BOOKKEEPING = frozenset({
    "agent-switched", "idle", "location-switched", "model-switched", "shell", "skill", "system",
})  # fmt: skip
_UNTITLED = re.compile(r"New session - \d{4}-")
_ACTING = (*OpenCode.shells, *OpenCode.editors)
_OWN = (*_ACTING, "read", "grep", "glob", "list", "skill", "task", "todowrite", "webfetch")
_NOT_RUN = re.compile(
    r"(?:Error: )?(?:The user (?:rejected|dismissed|has specified)|Tool execution a)"
)
_FEEDBACK = re.compile(r"The user rejected permission .{0,80}?with the following feedback: ")
_ENVELOPE = re.compile(r'<(?:task|subagent) [^>]*?\bstate="(\w+)"')

# A subagent's session has a parent. A fork's copies are older than their session.
_SELECT = """
    SELECT m.id, m.time_created, {}, s.directory, s.parent_id, s.title
    FROM {} AS m JOIN {} AS s ON s.id = m.session_id
    WHERE s.id = ? AND m.time_created >= s.time_created ORDER BY {}
"""
_MESSAGES_1 = _SELECT.format("NULL", "message", "session", "2, 1")
_MESSAGES_2 = _SELECT.format("m.type", "session_message", "session_v2", "m.seq")
_PARTS_2 = "SELECT data FROM session_part WHERE message_id = ? ORDER BY ordinal"


class _Body(NamedTuple):
    speaker: str | None
    parts: Sequence[Json] = ()
    finished: bool = True  # Whether the host has finished writing it.


class OpenCodeReader(DatabaseReader):
    namespace, time_column = "opencode", "time_created"
    schemas: ClassVar = {"message": {"session", "part"}, "session_message": {"session_v2"}}

    def read_session(self, db: HostDatabase, session: str, cursor: Cursor) -> Events:
        tables = self.message_tables(db)
        first = db.query(_MESSAGES_1, session) if "message" in tables else []
        second = db.query(_MESSAGES_2, session) if "session_message" in tables else []
        copied = {row[1] for row in first}  # Version 2 copies version 1's messages, under new ids.
        if not (messages := first + [row for row in second if row[1] not in copied]):
            return
        (last_key, *_, title), waiting = messages[-1], False
        for key, created, kind, cwd, parent, _ in messages:
            with cursor.counting():
                body = _second_version(db, key, kind) if kind else _first_version(db, key)
                where: Json = {"at": instant(created), "session": session, "cwd": cwd}
                where |= {"session": parent, "subagent": session} if parent else {}
                if not body.finished and times.now() - where["at"] < _ABANDONED_AFTER:
                    waiting |= body.speaker != "user" or key == last_key
                    continue
                yield from (found := list(self._message(self.id(key), body, where)))
                if found and title and not _UNTITLED.match(title):
                    yield from self.events(self.id(session), [Title(title)], where)
                    title = None
        if waiting:
            cursor.state.setdefault("waiting", []).append(session)

    def _message(self, identity: str, body: _Body, where: Json) -> Events:
        if text := _text(body.parts):
            yield Message(id=identity, speaker=body.speaker, text=text, **where)
        injected = text_blocks([part for part in body.parts if part.get("synthetic")])
        yield from self.events(identity, _reports(injected), where)
        for number, part in enumerate(part for part in body.parts if part.get("type") == "tool"):
            with suppress(*MISSHAPEN):
                end = part["state"].get("time", {}).get("end")
                end = end or part.get("time", {}).get("completed")
                ended = where | {"at": instant(end)} if end else where
                yield from self.events(f"{identity} {number}", self._effects(part), ended)

    def _effects(self, part: Json) -> calls.Effects:
        """A call and its result are one part of a message."""
        tool, state = part.get("tool") or part["name"], part["state"]
        if state["status"] == "error":
            error = state["error"] if isinstance(state["error"], str) else state["error"]["message"]
            if refusal := _FEEDBACK.search(error[:200]):
                # A plugin's tool or an MCP server words its own errors.
                yield calls.reply(error[refusal.end() :], verified=tool in _OWN)
            elif tool not in _ACTING and not _NOT_RUN.match(error):
                yield from self.tools.failed(tool, state.get("input") or {}, error)
        if state["status"] != "completed":
            return
        given, data = state["input"], state.get("metadata") or {}
        text = visible(text_blocks(state.get("output") or state.get("content")))
        match tool:
            # One that was stopped, or that goes on in the background, has no exit code.
            case "bash" | "shell" if data.get("exit") is not None and not data.get("timeout"):
                yield Command(given["command"], text, data["exit"], given.get("workdir") or "")
            case _ if tool in OpenCode.editors:
                created = data.get("exists") is False or text.startswith("Created file")
                yield from edits.of_call(given, created=created)
            case "todowrite":
                yield calls.todos(given["todos"])
            case "question":
                questions = (asked["question"] for asked in given["questions"])
                yield calls.answers(zip(questions, map("; ".join, data["answers"]), strict=False))
            case "task" | "subagent" if data.get("status") != "running":
                plain = element(text, "task_result") or text.partition("<task_metadata>")[0]
                yield from _reports([text]) if _ENVELOPE.match(text) else [calls.report(plain)]
            case _:
                yield from self.tools.worked(tool, given)


def _reports(texts: list[str]) -> calls.Effects:
    """A subagent's report comes in a tool's result or, later, in a message from the host."""
    for text in texts:
        if (envelope := _ENVELOPE.match(text)) and envelope[1] == "completed":
            yield calls.report(element(text, "task_result") or element(text, "subagent"))


def _text(parts: Sequence[Json]) -> str:
    return visible(text_blocks([p for p in parts if not (p.get("synthetic") or p.get("ignored"))]))


def _first_version(db: HostDatabase, key: str) -> _Body:
    [data] = _data(db, "SELECT data FROM message WHERE id = ?", key)
    parts = _data(db, "SELECT data FROM part WHERE message_id = ? ORDER BY id", key)
    match data["role"]:
        case "user":  # Its parts are written one by one.
            said = _text(parts) or any(_reports(text_blocks(list(parts))))
            return _Body("user", parts, bool(said))
        case "assistant":
            speaker = None if data.get("summary") is True else "assistant"
            return _Body(speaker, parts, bool(data["time"].get("completed")))
    raise UnknownRecord


def _second_version(db: HostDatabase, key: str, kind: str) -> _Body:
    [data] = _data(db, "SELECT data FROM session_message WHERE id = ?", key)
    match kind:
        case "user" | "synthetic":
            part = {"type": "text", "text": data["text"], "synthetic": kind == "synthetic"}
            return _Body("user", [part])
        case "assistant":
            parts = _data(db, _PARTS_2, key) if "session_part" in db.tables else []
            finished = bool(data["time"].get("completed"))
            return _Body("assistant", parts or data.get("content") or [], finished)
        case "compaction":
            part = {"type": "text", "text": data.get("summary") or ""}
            return _Body(None, [part], data.get("status") != "running")
    if kind not in _BOOKKEEPING:
        raise UnknownRecord
    return _Body(None)


def _data(db: HostDatabase, sql: str, key: str) -> list[Json]:
    return [json.loads(data) for (data,) in db.query(sql, key)]
