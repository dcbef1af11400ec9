from pathlib import Path

from ..host import Glob, Host, Moment, Plan, env_path


class GeminiCli(Host):
    name, title, program = "gemini-cli", "Gemini CLI", "gemini"
    aliases = ("gemini",)
    after_setup = "restart it; it starts servers in trusted folders only"
    file_names = r"\.jsonl|^session-.*\.json$"

    def folder(self) -> Path:
        return env_path("GEMINI_CLI_HOME") / ".gemini"

    def transcripts(self) -> list[Glob]:
        return [(self.folder() / "tmp", "*/chats/session-*.json*")]

    def moment(self, event: str, trigger: str | None) -> Moment | None:
        # With the trigger "auto", PreCompress comes before every turn, compressed or not.
        if event == "PreCompress" and trigger == "manual":
            return "compaction"
        moments: dict[str, Moment] = {"BeforeAgent": "prompt", "AfterAgent": "end"}
        return moments.get(event)

    def may_be_briefed(self, source: str | None) -> bool:
        return False  # It resumes a session without the text that hooks gave it.

    def setup(self, plan: Plan) -> None:
        settings = self.folder() / "settings.json"
        command = plan.command | {"name": "memnest", "timeout": plan.command["timeout"] * 1000}
        plan.server(settings)
        plan.hook(settings, "SessionStart", command)
        plan.hook(settings, "BeforeAgent", command)
        plan.hook(settings, "PreCompress", command, matcher="manual")
        plan.hook(settings, "SessionEnd", command)
