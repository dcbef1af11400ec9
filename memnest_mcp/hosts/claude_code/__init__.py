from ..host import Glob, Host, Plan, env_path


class ClaudeCode(Host):
    name, title, program = "claude-code", "Claude Code", "claude"
    aliases = ("claude",)
    after_setup = "start a new session"
    project_variable = "CLAUDE_PROJECT_DIR"
    session_variable = "CLAUDE_CODE_SESSION_ID"
    folder_variable, default_folder = "CLAUDE_CONFIG_DIR", ".claude"

    def transcripts(self) -> list[Glob]:
        return [(self.folder() / "projects", "*/*.jsonl")]

    def setup(self, plan: Plan) -> None:
        plan.server(env_path("CLAUDE_CONFIG_DIR") / ".claude.json", type="stdio", alwaysLoad=True)
        settings = self.folder() / "settings.json"
        command = plan.command | ({"shell": "powershell"} if plan.us.windows else {})
        # The server has the model loaded already. At session start it is not connected yet.
        call = {"type": "mcp_tool", "server": "memnest", "tool": "memory_context"}
        arguments = {"prompt": "${prompt}", "session": "${session_id}", "project": "${cwd}"}
        ask_server = call | {"input": arguments, "timeout": command["timeout"]}
        plan.hook(settings, "SessionStart", command)
        plan.hook(settings, "UserPromptSubmit", ask_server)
        plan.hook(settings, "SessionEnd", command)
