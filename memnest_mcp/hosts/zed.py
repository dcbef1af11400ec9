import sys
from pathlib import Path

from .host import Host, Plan, app_data, env_path


class Zed(Host):
    name, title = "zed", "Zed"  # No program to look for: `zed` is also ZFS's event daemon.

    def folder(self) -> Path:
        if sys.platform == "win32":
            return app_data() / "Zed"
        if sys.platform == "darwin":
            return Path.home() / ".config" / "zed"
        return env_path("XDG_CONFIG_HOME", ".config") / "zed"

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / "settings.json", "context_servers", args=[])
