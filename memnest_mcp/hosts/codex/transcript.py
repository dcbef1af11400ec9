"""Codex: events that depend on earlier lines, in the paginated dialect or the legacy one."""

import json
import re
from dataclasses import dataclass, field

from ..transcripts import calls
from ..transcripts.markup import element, text_blocks, visible
from ..transcripts.messages import HOST, NOTIFICATION, Json, Message, checksum
from ..transcripts.reader import Events, Reader, UnknownRecord
from .tools import CodexTools, run_by_user

_TYPES = ("session_meta", "turn_context", "event_msg", "response_item", "compacted", "world_state")
_BOOKKEEPING = (
    *("token_usage_record", "dynamic_tools_updated", "security_risk_score", "realtime_item"),
    *("inter_agent_communication", "inter_agent_communication_metadata"),
)
# The app and the IDE extension put open tabs, attached files and comments before the request.
_PREAMBLES = ("# Context from my IDE setup", "# Files mentioned by the user", "# In app browser")
_REQUEST = re.compile(r"^## My request(?: for Codex)?:", re.M)
_FROM_HOST = re.compile(
    r"<(hook_prompt|subagent_notification|turn_aborted|environment_context|user_shell_command)\b"
    r"[^>]*>(?:\n|.*</\1>\Z)",
    re.DOTALL,
)
_ANSWERS = "send_user_message_question_reply"
_IMPORTED = "external-import-"  # Starts the turn ids in a copy of another agent's session.
_ITEM_SPEAKERS = {"UserMessage": "user", "AgentMessage": "assistant"}
_LEGACY_SPEAKERS = {"user_message": "user", "agent_message": "assistant"}
_UUID_LENGTH = 32  # Early versions numbered turns from 0 in every run, which identifies nothing.


@dataclass
class CodexReader(Reader):
    namespace = "codex"
    tools: CodexTools = field(default_factory=CodexTools)

    def recognizes(self, record: Json) -> bool:
        return record.get("type") in _TYPES and "payload" in record

    def read(self, record: Json) -> Events:
        if record.get("type") in _BOOKKEEPING or self.state.get("helper"):
            return
        if record.get("type") not in _TYPES:
            raise UnknownRecord
        payload, state = record["payload"], self.state
        kind = payload.get("type") if record["type"] == "event_msg" else record["type"]
        if kind == "session_meta":
            self._open(payload)
        elif kind in ("task_started", "turn_context"):
            state["cwd"] = payload.get("cwd") or state.get("cwd")
            if turn := payload.get("turn_id") or "":
                state["imported"] = turn.startswith(_IMPORTED)
            if len(turn) >= _UUID_LENGTH:
                self._start_turn(turn, named=True)
        elif kind == "thread_rolled_back":
            yield from self.rewind(payload["num_turns"], self._where(record))
        elif said := self._said(kind, payload):
            speaker, text, key = said
            fields: Json = {"speaker": HOST if state.get("imported") else speaker, "text": text}
            if fields["speaker"] == "user":
                self.note_prompt("", self._where(record))
                fields = self._prompt(text)
            yield Message(id=self.id(state.get("turn", ""), key), **fields, **self._where(record))
        elif not state.get("subagent") and (command := run_by_user(payload)):
            identity = self.id(payload.get("id") or record["timestamp"], command.line)
            yield self.event(identity, command, self._where(record))
        elif not state.get("imported"):
            for key, effect in self.tools.finished(payload):
                yield self.event(self.id(key), effect, self._where(record))

    def _where(self, record: Json) -> Json:
        # If the first line is damaged, the file's name has the id: rollout-<time>-<id>.jsonl.
        return self.where(record["timestamp"], session=self.path.name.partition(".")[0][-36:])

    def _prompt(self, text: str) -> Json:
        """The fields of a message in the user's name."""
        whole = visible([text], "in-app-browser-context")
        text, doubtful = _request(whole)
        fields: Json = {"speaker": "user", "text": text}
        if wrapped := _FROM_HOST.match(text):
            form = NOTIFICATION if "notification" in wrapped[1] else None
            fields |= {"speaker": HOST, "form": form}
        elif (text or whole).startswith(_PREAMBLES):
            fields |= {"speaker": HOST, "text": text or whole}
        elif text.startswith(f"<{_ANSWERS}>\n["):
            answers = json.loads(element(text, _ANSWERS))
            pairs = ((one.get("question", ""), one["answer"]) for one in answers)
            fields = calls.answers(pairs) | {"prompts": True}
        elif self.state.get("prompted"):
            fields |= calls.INTERRUPTS
        self.state["prompted"] = self.state.get("turn_is_named")
        return fields | {"doubtful": doubtful}

    def _open(self, meta: Json) -> None:
        # A fork replays its parent's session_meta after its own, and then the parent's turns.
        self._start_turn(meta["id"], named=False)
        if "session" in self.state:
            return
        git, source = meta.get("git") or {}, meta.get("source")
        remote = re.sub("(?<=://).*@", "", git.get("repository_url") or "")  # Without credentials.
        self.state.update(session=meta["id"], cwd=meta.get("cwd"), automated=source == "exec")
        self.state.update(branch=git.get("branch"), remote=remote)
        match source:
            case {"subagent": {"thread_spawn": {"parent_thread_id": str(parent)}}}:
                root = meta.get("session_id") or parent
                self.state["session"] = parent if root == meta["id"] else root
                self.state["subagent"] = meta["id"]
            case {"subagent": _}:  # One of the host's own, such as a reviewer.
                self.state["helper"] = True

    def _start_turn(self, turn: str, *, named: bool) -> None:
        """Where turns are not `named`, the whole session counts as one."""
        if turn != self.state.get("turn"):
            self.state.update(turn=turn, count=0, dialect=None, turn_is_named=named, prompted=False)

    def _said(self, kind: str, payload: Json) -> tuple[str | None, str, str] | None:
        """The speaker, the text, and a key that distinguishes the message within its turn."""
        if kind == "item_completed" and (item := payload["item"])["type"] in _ITEM_SPEAKERS:
            if self._is_read_in("paginated"):
                text = visible(text_blocks(item["content"]))
                return _ITEM_SPEAKERS[item["type"]], text, item["id"]
        elif kind == "compacted" or (kind in _LEGACY_SPEAKERS and self._is_read_in("legacy")):
            # These have no id, and a fork gives them new times. The checksum separates a fork's
            # own message from the one that its parent went on to write at the same position.
            text = visible([payload.get("message") or ""])
            self.state["count"] = self.state.get("count", 0) + 1
            return _LEGACY_SPEAKERS.get(kind), text, f"{self.state['count']}:{checksum(text)}"
        return None

    def _is_read_in(self, dialect: str) -> bool:
        """A turn that is written in both dialects is read in the one that comes first."""
        self.state["dialect"] = self.state.get("dialect") or dialect
        return bool(self.state["dialect"] == dialect)


def _request(text: str) -> tuple[str, tuple[str, ...]]:
    """The request without what the app put before it, and the parts that may be the user's too.

    Those are comments among quotations, and whatever follows a heading that is not the last:
    either an attached file or the request itself contains that heading.
    """
    preamble, *parts = map(str.strip, _REQUEST.split(text))
    if not parts or not text.startswith(("# ", "## My request", "<")):
        return text, ()
    return parts[-1], ("" if preamble.startswith(_PREAMBLES) else preamble, *parts[:-1])
