"""Claude Code: one JSON record a line, each with its own session, folder and time."""

from collections import defaultdict
from pathlib import Path

from ...records import INTERJECTION
from ..transcripts import calls
from ..transcripts.markup import Content, text_blocks, visible
from ..transcripts.messages import Json, Message, Title, instant
from ..transcripts.reader import Events, Reader, UnknownRecord
from . import prompts
from .queue import PromptQueue
from .tools import ClaudeCodeTools

_BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "attachment", "bridge-session",
    "cost-state", "custom-title", "file-history-snapshot", "last-prompt", "mode", "permission-mode",
    "pr-link", "progress", "summary", "system", "tag", "tools-used", "worktree-state",
})  # fmt: skip
# The host's own helpers, whose files replay the session's history.
_HELPERS = ("acompact-", "aside_question-", "aprompt_suggestion-")


class ClaudeCodeReader(Reader):
    namespace = "claude-code"
    tools: ClaudeCodeTools

    def __init__(self, path: Path, state: Json) -> None:
        super().__init__(path, state, ClaudeCodeTools())
        self._queue = PromptQueue(path, state)
        self._subagents = defaultdict[str, ClaudeCodeTools](ClaudeCodeTools)
        self._has_file: dict[str, bool] = {}  # By subagent.

    def recognizes(self, record: Json) -> bool:
        has_session = "type" in record and "sessionId" in record
        return has_session or record.get("type") == "file-history-snapshot" or "leafUuid" in record

    def read(self, record: Json) -> Events:
        match record:
            case {"isApiErrorMessage": True} | {"isMeta": True}:
                pass
            case {"message": {"model": "<synthetic>"}}:
                pass
            case {"type": "user" | "assistant" as speaker}:
                yield from self._message(record, speaker, record["message"]["content"])
            case {"attachment": {"type": "queued_command", "commandMode": "prompt"} as queued}:
                yield from self._message(record, "user", queued["prompt"])
            case {"type": "queue-operation"}:
                self._queue.follow(record)
            case {"customTitle": title} | {"aiTitle": title} if title and "at" in self.state:
                yield from self._title(record, title)
            case {"data": {"type": "agent_progress", "agentId": agent, "message": inner}}:
                # Some versions copy a subagent's records here. They serve if its file is missing.
                if agent not in self._has_file:
                    file = Path(self.path.with_suffix(""), f"subagents/agent-{agent}.jsonl")
                    self._has_file[agent] = file.exists()
                if not self._has_file[agent] and "forkedFrom" not in record:
                    yield from self._subagent(record, inner, agent)
            case _ if record.get("type") not in _BOOKKEEPING:
                raise UnknownRecord

    def _message(self, record: Json, speaker: str, content: Content) -> Events:
        fork = record.get("forkedFrom")
        # A copy names only its parent's record, which may be a copy too: leave it to the parent.
        if fork and self.path.with_name(f"{fork['sessionId']}.jsonl").exists():
            return
        if record.get("isSidechain"):
            yield from self._subagent(record, record, record.get("agentId") or "sidechain")
            return
        blocks = text_blocks(content)
        if speaker == "user" and blocks:
            self._queue.discard(content)
        if speaker == "assistant" or (record["type"] == "user" and blocks):
            yield from self._interjections(record)
        if blocks:
            identity = self.id(fork["messageUuid"] if fork else record["uuid"])
            where, parent = _where(record), record.get("parentUuid")
            message = Message(id=identity, **_fields(record, speaker, blocks), **where)
            if parent and message.text and message.starts_work and message.form != INTERJECTION:
                # After a rewind, the next prompt has the same parent as the first one taken back.
                yield from self.rewind_to(parent, where)
                self.note_prompt(parent, where)
            yield message
            if speaker == "user" and (command := self.tools.run_by_user(blocks[0])):
                yield self.event(identity, command, where)
        for call, effect in self.tools.finished(record, content):
            yield self.event(self.id(call), effect, _where(record))
        folder, branch = record.get("cwd"), record.get("gitBranch")
        self.state.update(at=record["timestamp"], cwd=folder, branch=branch)

    def _interjections(self, record: Json) -> Events:
        for entry, text in self._queue.delivered(record["timestamp"]):
            fields = prompts.message({}, [text])
            if fields["speaker"] == "user":
                fields.update(_where(record), at=instant(entry.timestamp), form=INTERJECTION)
                yield Message(id=self.id(entry.timestamp, str(entry.checksum)), **fields)

    def _subagent(self, record: Json, inner: Json, agent: str) -> Events:
        if not agent.startswith(_HELPERS) and "message" in inner:
            for call, effect in self._subagents[agent].finished(inner, inner["message"]["content"]):
                yield self.event(self.id(call), effect, _where(record) | {"subagent": agent})

    def _title(self, record: Json, text: str) -> Events:
        """It has no time or folder of its own. One that the user gave outranks the host's."""
        self.state["named"] = self.state.get("named") or "customTitle" in record
        if "customTitle" in record or not self.state["named"]:
            session, at = record["sessionId"], self.state["at"]
            where = self.where(at, session=session)
            yield self.event(self.id(session, at, text), Title(text), where)


def _fields(record: Json, speaker: str, blocks: list[str]) -> Json:
    if record.get("isCompactSummary"):
        return {"speaker": None, "text": visible(blocks, *prompts.INJECTED)}
    if speaker != "user":
        return {"speaker": speaker, "text": visible(blocks)}
    fields = prompts.message(record, blocks)
    # What the user adds on approving a call comes in the record of its result.
    mid_turn = record["type"] == "attachment" or _has_result(record["message"]["content"])
    return calls.INTERRUPTS | fields if mid_turn and fields["speaker"] == "user" else fields


def _has_result(content: Content) -> bool:
    return isinstance(content, list) and any(one.get("type") == "tool_result" for one in content)


def _where(record: Json) -> Json:
    return {
        "at": instant(record["timestamp"]),
        "session": record["sessionId"],
        "cwd": record.get("cwd"),
        "branch": record.get("gitBranch"),
        "automated": str(record.get("entrypoint")).startswith("sdk"),
        "copied": "forkedFrom" in record,
    }
