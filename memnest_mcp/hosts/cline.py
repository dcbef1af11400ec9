from pathlib import Path

from .host import Host, Plan, env_path
from .vscode import VsCode

_SETTINGS = "settings/cline_mcp_settings.json"


class Cline(Host):
    name, title, program = "cline", "Cline", "cline"

    def folder(self) -> Path:
        shared = env_path("CLINE_DATA_DIR", env_path("CLINE_DIR", ".cline") / "data")
        return _in_vscode() if _in_vscode().is_dir() and not shared.is_dir() else shared

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / _SETTINGS)
        if self.folder() != _in_vscode() and (_in_vscode() / _SETTINGS).exists():
            plan.server(_in_vscode() / _SETTINGS)


def _in_vscode() -> Path:
    """Older versions of the extension keep their settings here."""
    return VsCode().folder() / "globalStorage" / "saoudrizwan.claude-dev"
