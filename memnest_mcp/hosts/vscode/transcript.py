"""VS Code's agent: Copilot CLI's events, with other tools and without their output."""

import json
from contextlib import suppress
from dataclasses import replace
from urllib.parse import unquote, urlsplit

from ...records import derived_id
from .. import edits
from ..copilot_cli.transcript import CopilotCliReader
from ..transcripts import calls
from ..transcripts.messages import Command, Json, Message, checksum
from ..transcripts.reader import MISSHAPEN, Events
from . import VsCode


class VsCodeReader(CopilotCliReader):
    def recognizes(self, record: Json) -> bool:
        return super().recognizes(record) and (
            "vscodeVersion" in record["data"] or "GitHub.copilot-chat" in self.path.parts
        )

    def read(self, record: Json) -> Events:
        if "cwd" not in self.state:
            self.state["cwd"] = self._workspace()
        for event in super().read(record):
            if isinstance(event, Message):
                # It deletes old transcripts, and writes one again with new ids if its chat goes on.
                self.state["requests"] = self.state.get("requests", 0) + event.starts_work
                key = f"{self.state['requests']}:{checksum(f'{event.speaker} {event.text}')}"
                event = replace(event, id=derived_id("vscode", event.session, key))
            yield event

    def effects(self, call: Json, ended: Json) -> calls.Effects:
        tool, given = call["toolName"] if ended["success"] else None, call["arguments"]
        given = json.loads(given) if isinstance(given, str) else given
        in_background = given.get("isBackground") or given.get("mode") == "async"
        if tool in (*VsCode.editors, "edit_notebook_file"):
            yield from edits.of_call(given, created=tool == "create_file")
        elif tool in VsCode.shells and not in_background:
            yield Command(given["command"], (ended.get("result") or {}).get("content", ""), None)
        elif tool == "manage_todo_list":
            yield calls.todos(given["todoList"])

    def _workspace(self) -> str:
        """From the URI that the workspace's storage notes. It may be on another machine."""
        storage = self.path.parent.parent.parent
        with suppress(OSError, *MISSHAPEN):
            noted = json.loads((storage / "workspace.json").read_bytes())
            uri = noted.get("folder") or noted["workspace"].rpartition("/")[0]
            folder = unquote(urlsplit(uri).path)
            return folder[1:] if folder[2:4] == ":/" else folder
        return calls.unknown_folder(storage.name)
