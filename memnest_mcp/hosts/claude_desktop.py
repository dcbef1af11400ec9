from pathlib import Path

from .host import Host, Plan, app_data, env_path


class ClaudeDesktop(Host):
    name, title = "claude-desktop", "Claude Desktop"
    after_setup = "quit and reopen it"

    def folder(self) -> Path:
        # Installed from the Microsoft Store, it has a copy of AppData to itself.
        packages = env_path("LOCALAPPDATA", "AppData/Local") / "Packages"
        return next(packages.glob("Claude_*/LocalCache/Roaming/Claude"), app_data() / "Claude")

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / "claude_desktop_config.json")
