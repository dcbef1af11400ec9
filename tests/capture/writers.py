"""Sessions written as each host writes them, where it keeps them, a line or a row at a time."""

import hashlib
import json
from datetime import timedelta

from memnest_mcp.hosts.registry import HOSTS
from memnest_mcp.system import times
from tests.capture.samples import DATA, START, append, run_sql


class Writer:
    """`written` is called after each line or row. An exit code of None is a refused command."""

    def __init__(self, folder, written=lambda: None):
        self.folder, self.written, self.count = str(folder), written, 0
        self.path = HOSTS[self.agent].folder() / self.name
        self.start()

    def tick(self):
        self.count += 1
        self.at = START + timedelta(seconds=self.count)
        self.stamp = {"id": f"e{self.count:03}", "timestamp": self.at.isoformat()}
        return self.stamp["id"]

    def line(self, record):
        append(self.path, json.dumps(record) + "\n")
        self.written()

    def create_tables(self, sample):
        self.path.parent.mkdir(parents=True, exist_ok=True)
        lines = (DATA / sample).read_text("utf-8").splitlines()
        run_sql(self.path, "".join(line for line in lines if line.startswith("CREATE")))

    def insert(self, table, *values, path=None):
        values = [json.dumps(value) if isinstance(value, dict) else value for value in values]
        marks = ", ".join("?" * len(values))
        sql = f"PRAGMA synchronous = OFF; INSERT INTO {table} VALUES ({marks})"
        run_sql(path or self.path, sql, *values)


class Pi(Writer):
    agent, name = "pi", "sessions/--shop--/1_s1.jsonl"

    def start(self):
        self.tick()
        self.line({"type": "session", **self.stamp, "id": "s1", "cwd": self.folder})

    def entry(self, **fields):
        self.tick()
        self.line({"type": "message", "parentId": None, **self.stamp, **fields})

    def say(self, role, text):
        self.entry(message={"role": role, "content": [{"type": "text", "text": text}]})

    def tool(self, name, given, text="", *, call=True, result=True, **more):
        key = self.tick()
        if call:
            block = {"type": "toolCall", "id": key, "name": name, "arguments": given}
            self.entry(message={"role": "assistant", "content": [block]})
        if result:
            content = [{"type": "text", "text": text}]
            self.entry(
                message={"role": "toolResult", "toolCallId": key, "content": content, **more}
            )

    def edit(self, path, **more):
        self.tool("edit", {"path": path, "edits": []}, **more)

    def run(self, command, output, code):
        ending = {0: "", None: "\n\nCommand aborted"}.get(
            code, f"\n\nCommand exited with code {code}"
        )
        self.tool("bash", {"command": command}, output + ending, isError=code != 0)


class OpenClaw(Pi):
    agent, name = "openclaw", "agents/main/agent/openclaw-agent.sqlite"

    def start(self):
        self.create_tables("openclaw.sql")
        self.insert("session_windows", "s1", "agent:main:main", None, 0, 0, None, None)
        super().start()

    def line(self, record):
        at = times.to_millis(self.at)
        self.insert("transcript_events", "s1", self.count, record, at, None, None, None)
        self.written()

    def run(self, command, output, code):
        ending = f"\n\n(Command exited with code {code})" if code else ""
        details = {"status": "failed" if code is None else "completed", "exitCode": code}
        self.tool("exec", {"command": command}, output + ending, details=details)


class OpenCode(Writer):
    agent, name = "opencode", "../../.local/share/opencode/opencode.db"

    def start(self):
        self.path = self.path.resolve()
        self.create_tables("opencode.sql")
        self.insert(
            "session", "s1", "p", None, "slug", self.folder, "New session - 2026-", "1", 0, 0
        )

    def message(self, role, part):
        key, at = self.tick(), times.to_millis(self.at)
        self.insert("message", key, "s1", at, at, {"role": role, "time": {"completed": at}})
        self.insert("part", key, key, "s1", at, at, part)
        self.written()

    def say(self, role, text):
        self.message(role, {"type": "text", "text": text})

    def tool(self, name, given, text="", *, call=True, result=True, **metadata):
        state = {"status": "completed" if result else "running", "metadata": metadata}
        self.call(name, state | ({"input": given} if call else {}), text)

    def call(self, name, state, text):
        self.message("assistant", {"type": "tool", "tool": name, "state": state | {"output": text}})

    def edit(self, path, **more):
        self.tool("edit", {"filePath": path}, **more)

    def run(self, command, output, code):
        self.tool("bash", {"command": command}, output, exit=code)


class OpenCode2(OpenCode):
    def start(self):
        self.path = self.path.resolve()
        self.create_tables("opencode-v2.sql")
        self.insert("session_v2", "s1", "p", None, None, "slug", self.folder, None, "2", 0, 0)

    def message(self, role, part):
        key, at = self.tick(), times.to_millis(self.at)
        data = {"text": part.get("text"), "time": {"completed": at}}
        self.insert("session_message", key, "s1", role, self.count, at, at, data)
        self.insert("session_part", key, "s1", 0, part["type"], None, at, at, part)
        self.written()

    def call(self, name, state, text):
        state = state | {"content": [{"type": "text", "text": text}]}
        self.message("assistant", {"type": "tool", "name": name, "state": state})

    def edit(self, path, **more):
        self.tool("edit", {"path": path}, **more)

    def run(self, command, output, code):
        self.tool("shell", {"command": command}, output, exit=code)


class Gemini(Writer):
    agent, name = "gemini-cli", "tmp/shop/chats/session-1.jsonl"

    def start(self):
        append(self.path.parent.parent / ".project_root", self.folder)
        digest = hashlib.sha256(self.folder.encode()).hexdigest()
        self.header, self.messages = {"sessionId": "s1", "projectHash": digest}, []
        self.line(self.header)

    def say(self, role, text):
        self.tick()
        kind = "user" if role == "user" else "gemini"
        self.messages.append({**self.stamp, "type": kind, "content": text})
        self.line(self.messages[-1])

    def tool(self, name, given, text="", *, call=True, result=True, **more):
        if self.messages[-1]["type"] == "user":
            self.say("assistant", "")
        self.tick()
        made = {**self.stamp, "name": name, "status": "success", **more}
        made |= {"args": given} if call else {}
        made |= {"result": [{"functionResponse": {"response": {"output": text}}}]} if result else {}
        self.messages[-1].setdefault("toolCalls", []).append(made)
        self.line(self.messages[-1])

    def edit(self, path, **more):
        self.tool("replace", {"file_path": path}, "Successfully modified file", **more)

    def run(self, command, output, code):
        text = f"Output: {output}\n" + f"Exit Code: {code}\n" * bool(code) + "Process Group PGID: 7"
        if code is None:
            text = f"Command was cancelled by user before it could complete.\n{text}"
        text = f"<untrusted_context>\n{text}\n</untrusted_context>"
        self.tool("run_shell_command", {"command": command}, text)


class GeminiDocument(Gemini):
    """Older versions write one document again and again."""

    name = "tmp/shop/chats/session-1.json"

    def line(self, record):
        self.path.parent.mkdir(exist_ok=True)
        self.path.write_text(json.dumps(self.header | {"messages": self.messages}, indent=2))
        self.written()


class Copilot(Writer):
    agent, name = "copilot-cli", "session-state/s1/events.jsonl"

    def start(self):
        self.event("session.start", sessionId="s1", context={"cwd": self.folder, "branch": "main"})

    def event(self, kind, **data):
        self.tick()
        self.line({"type": kind, "data": data, **self.stamp, "parentId": None})

    def say(self, role, text, **more):
        self.event(f"{role}.message", content=text, **more)

    def tool(self, name, given, text="", *, call=True, result=True, success=True):
        key = self.tick()
        if call:
            self.event("tool.execution_start", toolCallId=key, toolName=name, arguments=given)
        if result:
            ended = {"success": success, "result": {"content": text}}
            self.event("tool.execution_complete", toolCallId=key, **ended)

    def edit(self, path, **more):
        self.tool("edit", {"path": path}, **more)

    def run(self, command, output, code):
        text = f"{output}\n<shellId: 0 completed with exit code {code}>"
        self.tool("bash", {"command": command}, text, success=code is not None)


class VsCode(Copilot):
    agent, name = "vscode", "workspaceStorage/a1/GitHub.copilot-chat/transcripts/s1.jsonl"

    def start(self):
        noted = {"folder": "file:///" + self.folder.replace("\\", "/").lstrip("/")}
        self.path.parent.mkdir(parents=True, exist_ok=True)
        (self.path.parents[2] / "workspace.json").write_text(json.dumps(noted))
        self.event("session.start", sessionId="s1", vscodeVersion="1.110.0")

    def edit(self, path, **more):
        self.tool("replace_string_in_file", {"filePath": path}, **more)

    def run(self, command, output, code):
        self.tool("run_in_terminal", {"command": command}, success=code is not None)


class Cursor(Writer):
    agent, name = "cursor", "projects/shop/agent-transcripts/s1/s1.jsonl"

    def start(self):
        self.store = self.path.parents[4] / "chats/9a/s1/store.db"
        append(self.store.with_name("meta.json"), json.dumps({"cwd": self.folder}))
        run_sql(self.store, "CREATE TABLE blobs (id, data); CREATE TABLE meta (key, value)")
        self.insert("blobs", "root", b"\x0a\x20", path=self.store)

    def blob(self, role, part):
        data = json.dumps({"role": role, "content": [part]}).encode()
        self.insert("blobs", self.tick(), data, path=self.store)

    def say(self, role, text):
        if role == "user":
            stamp = f"Monday, Mar 2, 2026, 2:{self.count:02} PM (UTC+5:30)"
            text = f"<timestamp>{stamp}</timestamp>\n<user_query>\n{text}\n</user_query>"
        self.blob(role, {"type": "text", "text": text})
        self.line({"role": role, "message": {"content": [{"type": "text", "text": text}]}})

    def tool(self, name, given, text="", *, call=True, result=True):
        key = {"toolCallId": self.tick(), "toolName": name}
        if call:
            block = {"type": "tool_use", "name": name, "input": given}
            self.line({"role": "assistant", "message": {"content": [block]}})
            self.blob("assistant", {"type": "tool-call", "args": given, **key})
        if result:
            self.blob("tool", {"type": "tool-result", "result": text, **key})

    def edit(self, path, **more):
        self.tool("StrReplace", {"path": path}, **more)

    def run(self, command, output, code):
        text = f"Exit code: {code}\n\nCommand output:\n\n```\n{output}\n```\n\nCommand completed."
        self.tool("Shell", {"command": command}, "Rejected: no" if code is None else text)
