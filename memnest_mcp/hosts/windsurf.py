from .host import Host, Plan


class Windsurf(Host):
    name, title, program = "windsurf", "Windsurf", "windsurf"
    default_folder = ".codeium/windsurf"

    def setup(self, plan: Plan) -> None:
        plan.server(self.folder() / "mcp_config.json")
