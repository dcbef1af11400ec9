from pathlib import Path

from .host import Host, Plan, app_data


class ClaudeDesktop(Host):
    name, title = "claude-desktop", "Claude Desktop"
    after_setup = "quit and reopen it"

    def folder(self) -> Path:
        return app_data() / "Claude"

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / "claude_desktop_config.json")
