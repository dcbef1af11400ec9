from pathlib import Path

from ..host import Glob, Host, Payload, Plan, app_data


class VsCode(Host):
    name, title, program = "vscode", "VS Code", "code"
    aliases = ("code", "vs-code")
    after_setup = "reload the window, and trust the server when asked"

    def folder(self) -> Path:
        return app_data() / "Code" / "User"

    def transcripts(self) -> list[Glob]:
        return [(self.folder() / "workspaceStorage", "*/GitHub.copilot-chat/transcripts/*.jsonl")]

    def sent(self, payload: Payload) -> bool:
        return payload.get("source") == "new"

    def may_be_briefed(self, source: str | None) -> bool:
        return True  # It also runs the hooks that were registered for Claude Code.

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / "mcp.json", "servers", type="stdio")
        for event in ("SessionStart", "UserPromptSubmit", "PreCompact"):
            plan.hook(Path.home() / ".copilot" / "hooks" / "memnest.json", event, grouped=False)
