from pathlib import Path
from typing import TYPE_CHECKING

from .host import Host, app_data

if TYPE_CHECKING:
    from .setup.plan import Plan


class ClaudeDesktop(Host):
    name, title = "claude-desktop", "Claude Desktop"
    after_setup = "quit and reopen it"

    def folder(self) -> Path:
        return app_data() / "Claude"

    def setup(self, plan: "Plan") -> None:
        plan.server(self.folder() / "claude_desktop_config.json")
