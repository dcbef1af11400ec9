from pathlib import Path
from typing import TYPE_CHECKING

from ..host import Glob, Host, env_path

if TYPE_CHECKING:
    from ..setup.plan import Plan


class Pi(Host):
    name, title, program = "pi", "pi", "pi"
    after_setup = "start a new session, or run /reload"

    def folder(self) -> Path:
        return env_path("PI_CODING_AGENT_DIR", ".pi/agent")

    def transcripts(self) -> list[Glob]:
        return [(self.folder() / "sessions", "*/*.jsonl")]

    def setup(self, plan: "Plan") -> None:
        plan.server(self.folder() / "mcp.json", exposure="direct")
        plan.extension(self.folder() / "extensions" / "memnest.js", __name__)
