from ..host import Glob, Host, Plan


class Pi(Host):
    name, title, program = "pi", "pi", "pi"
    after_setup = "start a new session, or run /reload"
    folder_variable, default_folder = "PI_CODING_AGENT_DIR", ".pi/agent"
    shells, editors, readers = ("bash", "powershell"), ("edit", "write"), ("read",)
    tells_exit_codes = True

    def transcripts(self) -> list[Glob]:
        return [(self.folder() / "sessions", "*/*.jsonl")]

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / "mcp.json", exposure="direct")
        plan.extension(self.folder() / "extensions" / "memnest.js", __name__)
