"""pi: a session header, then a tree of entries."""

import json
import re
from contextlib import suppress

from .. import edits
from ..transcripts import calls
from ..transcripts.markup import text_blocks, visible
from ..transcripts.messages import Command, Json, Message, Title, checksum
from ..transcripts.reader import MISSHAPEN, Events, Reader, UnknownRecord
from . import Pi

_BOOKKEEPING = frozenset({
    "context_edit", "custom", "custom_message", "label", "leaf", "model_change", "reset",
    "thinking_level_change", "usage",
})  # fmt: skip
_EXIT_CODE = re.compile(r"Command exited with code (\d+)\Z")


class PiReader(Reader):
    namespace = "pi"

    def recognizes(self, record: Json) -> bool:
        is_header = record.get("type") == "session" and "id" in record
        return is_header or (record.get("type") == "message" and "parentId" in record)

    def read(self, record: Json) -> Events:
        for event in self.entry(record):
            # Going back in the tree gives a prompt a sibling: the next prompt, or a summary.
            parent = record.get("parentId")
            if parent and isinstance(event, Message) and event.speaker != "assistant":
                yield from self.rewind_to(parent, where := self._where(record))
                if event.starts_work:
                    self.note_prompt(parent, where)
            yield event

    def entry(self, record: Json) -> Events:
        """The events of one entry, for any host that writes pi's format."""
        speaker, text = None, ""
        found: list[calls.Effect] = []
        match record.get("type"):
            case "session":
                self.state.update(session=record["id"], cwd=record.get("cwd"))
            case "session_info":
                found = [Title(record["name"])] if record.get("name") else []
            case "compaction" | "branch_summary":
                text = visible([record["summary"]])
            case "message":
                if (speaker := record["message"]["role"]) in ("user", "assistant"):
                    text = visible(text_blocks(record["message"]["content"]))
                if speaker == "user" and text.startswith(("<skill ", '<file name="')):
                    text = visible([text], "skill", "file")
                with suppress(*MISSHAPEN):
                    found += self._finished(record["message"])
            case other if other not in _BOOKKEEPING:
                raise UnknownRecord
        if text or found:
            where = self._where(record)
            # An entry's id is only 32 bits, and version 1 has none. A fork keeps id and time.
            key = record.get("id") or str(checksum(json.dumps(text or found)))
            identity = self.id(key, where["at"].isoformat())
            if text:
                yield Message(id=identity, speaker=speaker, text=text, **where)
            yield from self.events(identity, found, where)

    def _where(self, record: Json) -> Json:
        # Without a header, the file's name has the id: <time>_<id>.jsonl.
        session = self.path.name.partition(".")[0].rpartition("_")[2]
        return self.where(record["timestamp"], session=session)

    def _finished(self, message: Json) -> calls.Effects:
        # A command typed after "!". With "!!" the user keeps it from the agent, and so from us.
        left_out = message.get("cancelled") or message.get("excludeFromContext")
        if message["role"] == "bashExecution" and not left_out:
            yield Command(message["command"], message.get("output") or "", message.get("exitCode"))
        elif message["role"] == "assistant":
            for block in message["content"]:
                if block["type"] == "toolCall":
                    self.tools.pending[block["id"]] = block["name"], block.get("arguments") or {}
        elif message["role"] == "toolResult":
            # A script's calls are noted only here, without their output.
            for call in (message.get("nestedCalls") or {}).get("calls", ()):
                with suppress(*MISSHAPEN):
                    result = {"content": call.get("error"), "isError": call["status"] != "ok"}
                    yield from self.effects(call["name"], call.get("arguments") or {}, result)
            if call := self.tools.pending.pop(message["toolCallId"], None):
                yield from self.effects(call[0], call[1], message)

    def effects(self, tool: str, given: Json, result: Json) -> calls.Effects:
        text, failed = visible(text_blocks(result["content"])), result.get("isError")
        if tool in Pi.shells:
            if not failed:
                yield Command(given["command"], text, 0)
            elif code := _EXIT_CODE.search(text):  # One that was blocked or aborted has none.
                yield Command(given["command"], text[: code.start()], int(code[1]))
        elif tool in ("edit", "write", "apply_patch"):  # `write` does not say if a file is new.
            yield from () if failed else edits.of_call(given)
        elif not failed:
            yield from self.tools.worked(tool, given)
        elif not text.startswith(("Operation aborted", "Skipped due to")):
            yield from self.tools.failed(tool, given, text)
