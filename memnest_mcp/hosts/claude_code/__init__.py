from pathlib import Path
from typing import TYPE_CHECKING

from ..host import Glob, Host, env_path

if TYPE_CHECKING:
    from ..setup.plan import Plan


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    aliases = ("claude",)
    after_setup = "start a new session"
    project_variable = "CLAUDE_PROJECT_DIR"
    session_variable = "CLAUDE_CODE_SESSION_ID"

    def folder(self) -> Path:
        return env_path("CLAUDE_CONFIG_DIR", ".claude")

    def transcripts(self) -> list[Glob]:
        return [(self.folder() / "projects", "*/*.jsonl")]

    def setup(self, plan: "Plan") -> None:
        plan.server(env_path("CLAUDE_CONFIG_DIR") / ".claude.json", type="stdio", alwaysLoad=True)
        settings = self.folder() / "settings.json"
        command = plan.command | ({"shell": "powershell"} if plan.us.windows else {})
        # The server has the model loaded already. At session start it is not connected yet.
        ask_server = plan.tool_call(prompt="${prompt}", session="${session_id}", project="${cwd}")
        plan.hook(settings, "SessionStart", command)
        plan.hook(settings, "UserPromptSubmit", ask_server)
        plan.hook(settings, "SessionEnd", command)
