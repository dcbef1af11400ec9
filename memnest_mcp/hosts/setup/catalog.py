"""The hosts: how to tell that each is installed, and what goes into which of its files."""

import os
import shutil
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ... import __version__
from .entries import NAME, Allowed, Data, Default, Entry, Hook, Server
from .files import Config, Extension, File
from .installation import Installation

HOOK_SECONDS = 10  # The host's patience. The hook's own deadline is well inside it.
_SERVERS = ("mcpServers", NAME)


@dataclass(frozen=True)
class Host:
    name: str
    title: str
    program: str | None
    folder: Path
    files: Sequence[File]
    todo: str  # What the user must still do after a change.

    @property
    def installed(self) -> bool:
        return self.folder.is_dir() or bool(self.program and shutil.which(self.program))


def hosts(us: Installation) -> dict[str, Host]:
    described = (describe(us) for describe in _HOSTS)
    return {host.name: host for host in described}


def _claude_code(us: Installation) -> Host:
    folder = _path("CLAUDE_CONFIG_DIR", Path.home() / ".claude")
    state = _path("CLAUDE_CONFIG_DIR", Path.home()) / ".claude.json"
    command = _handler(us, "claude-code") | ({"shell": "powershell"} if us.windows else {})
    # The server has the model loaded already. At session start it is not connected yet.
    ask_server = {
        "type": "mcp_tool",
        "server": NAME,
        "tool": "memory_context",
        "input": {"prompt": "${prompt}", "session": "${session_id}", "project": "${cwd}"},
        "timeout": HOOK_SECONDS,
    }
    hooks = [
        Hook("SessionStart", command),
        Hook("UserPromptSubmit", ask_server),
        Hook("SessionEnd", command),
    ]
    files = [
        Config(state, [_server(us, _SERVERS, type="stdio", alwaysLoad=True)]),
        Config(folder / "settings.json", hooks),
    ]
    return Host("claude-code", "Claude Code", "claude", folder, files, "start a new session")


def _codex(us: Installation) -> Host:
    folder = _path("CODEX_HOME", Path.home() / ".codex")
    config: list[Entry] = [
        _server(us, ("mcp_servers", NAME), startup_timeout_sec=30, tool_timeout_sec=120),
        # Otherwise the first turn starts after one second, without our tools.
        Default(("mcp_optional_startup_grace_ms",), 5000),
    ]
    command = _handler(us, "codex")
    hooks = [
        Hook("SessionStart", command),
        Hook("UserPromptSubmit", command),
        Hook("SessionEnd", command | {"timeout": 3}),  # The most that Codex allows here.
    ]
    files = [Config(folder / "config.toml", config), Config(folder / "hooks.json", hooks)]
    todo = "start it and trust the new hooks under /hooks; it skips them until you do"
    return Host("codex", "Codex", "codex", folder, files, todo)


def _pi(us: Installation) -> Host:
    folder = _path("PI_CODING_AGENT_DIR", Path.home() / ".pi" / "agent")
    files: list[File] = [
        Config(folder / "mcp.json", [_server(us, _SERVERS, exposure="direct")]),
        Extension.script(folder / "extensions" / f"{NAME}.js", "pi.js", us.hook("pi")),
    ]
    return Host("pi", "pi", "pi", folder, files, "start a new session, or run /reload")


def _opencode(us: Installation) -> Host:
    folder = _path("XDG_CONFIG_HOME", Path.home() / ".config") / "opencode"
    commented = folder / "opencode.jsonc"
    config = commented if commented.exists() else folder / "opencode.json"
    # Version 1's shape, which version 2 reads too.
    start = {"type": "local", "command": list(us.program)}
    files: list[File] = [
        Config(config, [Server(("mcp", NAME), start, us.env, env_key="environment")]),
        Extension.script(folder / "plugins" / f"{NAME}.js", "opencode.js", us.hook("opencode")),
    ]
    return Host("opencode", "OpenCode", "opencode", folder, files, "restart it")


def _openclaw(us: Installation) -> Host:
    folder = _path("OPENCLAW_STATE_DIR", Path.home() / ".openclaw")
    plugin, entry = folder / "extensions" / NAME, ("plugins", "entries", NAME)
    config: list[Entry] = [
        _server(us, ("mcp", "servers", NAME)),
        Default((*entry, "enabled"), True),
        Default((*entry, "hooks", "allowConversationAccess"), True),
        Allowed(("plugins", "allow")),
    ]
    package = {"name": NAME, "version": __version__, "private": True, "type": "module"}
    manifest = {
        "id": NAME,
        "activation": {"onStartup": True},
        "configSchema": {"type": "object", "additionalProperties": False},
    }
    files: list[File] = [
        Extension.script(plugin / "index.js", "openclaw.js", us.hook("openclaw")),
        Extension.manifest(
            plugin / "package.json", package | {"openclaw": {"extensions": ["./index.js"]}}
        ),
        Extension.manifest(plugin / "openclaw.plugin.json", manifest),
        Config(_path("OPENCLAW_CONFIG_PATH", folder / "openclaw.json"), config),
    ]
    todo = (
        "run `openclaw gateway restart`. Capture and recall cover your own sessions only, but "
        "every chat can call the memory tools: if other people talk to it, deny them "
        f"`{NAME}__*` in OpenClaw's tool policy"
    )
    return Host("openclaw", "OpenClaw", "openclaw", folder, files, todo)


def _cursor(us: Installation) -> Host:
    folder = Path.home() / ".cursor"
    # It may start servers in the home folder.
    env = us.env | {"CURSOR_PROJECT_DIR": "${workspaceFolder}"}
    server = Server(_SERVERS, _start(us), env, {"type": "stdio"})
    command = {"command": us.shell(us.hook("cursor")), "timeout": HOOK_SECONDS}
    hooks: list[Entry] = [
        Default(("version",), 1, lasting=True),
        Hook("sessionStart", command, grouped=False),
    ]
    files = [Config(folder / "mcp.json", [server]), Config(folder / "hooks.json", hooks)]
    return Host("cursor", "Cursor", "cursor", folder, files, "restart it")


def _gemini(us: Installation) -> Host:
    folder = _path("GEMINI_CLI_HOME", Path.home()) / ".gemini"
    command = _handler(us, "gemini-cli") | {"name": NAME, "timeout": HOOK_SECONDS * 1000}
    entries: list[Entry] = [
        _server(us, _SERVERS),
        Hook("SessionStart", command),
        Hook("BeforeAgent", command),
        # With the trigger "auto" it fires before every turn, whether or not it then compresses.
        Hook("PreCompress", command, matcher="manual"),
        Hook("SessionEnd", command),
    ]
    files = [Config(folder / "settings.json", entries)]
    todo = "restart it; it starts servers in trusted folders only"
    return Host("gemini-cli", "Gemini CLI", "gemini", folder, files, todo)


def _claude_desktop(us: Installation) -> Host:
    folder = _app_data() / "Claude"
    files = [Config(folder / "claude_desktop_config.json", [_server(us, _SERVERS)])]
    return Host("claude-desktop", "Claude Desktop", None, folder, files, "quit and reopen it")


def _vscode(us: Installation) -> Host:
    folder = _app_data() / "Code" / "User"
    events = ("SessionStart", "UserPromptSubmit", "PreCompact")
    hooks = [Hook(event, _handler(us, "vscode"), grouped=False) for event in events]
    files = [
        Config(folder / "mcp.json", [_server(us, ("servers", NAME), type="stdio")]),
        Config(Path.home() / ".copilot" / "hooks" / f"{NAME}.json", hooks),
    ]
    todo = "reload the window, and trust the server when asked"
    return Host("vscode", "VS Code", "code", folder, files, todo)


_HOSTS: tuple[Callable[[Installation], Host], ...] = (
    _claude_code,
    _codex,
    _pi,
    _opencode,
    _openclaw,
    _cursor,
    _gemini,
    _claude_desktop,
    _vscode,
)


def _start(us: Installation) -> Data:
    return {"command": us.program[0], "args": list(us.program[1:])}


def _server(us: Installation, keys: tuple[str, ...], **defaults: object) -> Server:
    return Server(keys, _start(us), us.env, defaults)


def _handler(us: Installation, host: str) -> Data:
    return {"type": "command", "command": us.shell(us.hook(host)), "timeout": HOOK_SECONDS}


def _path(variable: str, default: Path) -> Path:
    return Path(os.environ.get(variable) or default).expanduser().absolute()


def _app_data() -> Path:
    if sys.platform == "win32":
        return _path("APPDATA", Path.home() / "AppData" / "Roaming")
    if sys.platform == "darwin":
        return Path.home() / "Library" / "Application Support"
    return _path("XDG_CONFIG_HOME", Path.home() / ".config")
