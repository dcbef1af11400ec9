"""What setup writes into each host's files, and what it leaves alone."""

import json
import stat
import subprocess
import tomllib

import pytest

from memnest_mcp.hosts import registrations
from memnest_mcp.hosts.registry import HOSTS
from memnest_mcp.hosts.setup import json_text, toml_text
from memnest_mcp.hosts.setup.files import apply
from memnest_mcp.hosts.setup.installation import Installation

PROGRAM = "/opt/내 도구/bin/memnest-mcp"
US = Installation((PROGRAM,), {}, windows=False)


@pytest.fixture(autouse=True)
def user(tmp_path, monkeypatch):
    folder = tmp_path / "홍 길동"
    folder.mkdir()
    monkeypatch.setenv("HOME", str(folder))
    monkeypatch.setenv("USERPROFILE", str(folder))
    return folder


def run(host, us=US, **options):
    return [apply(file, **options) for file in registrations.files(HOSTS[host], us)]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def read(path):
    return (tomllib.loads if path.suffix == ".toml" else json_text.parse)(path.read_text("utf-8"))


def contents(folder):
    return {p: p.read_bytes() for p in folder.rglob("*") if p.is_file() and p.suffix != ".bak"}


@pytest.mark.parametrize("host", HOSTS)
def test_setup_is_idempotent_and_remove_leaves_no_mention(host, user):
    assert {outcome.action for outcome in run(host, dry_run=True)} == {"create"}
    assert not list(user.iterdir())
    run(host)
    written = contents(user)
    assert any(PROGRAM.encode() in data for data in written.values())
    assert {outcome.action for outcome in run(host)} == {"unchanged"}
    assert contents(user) == written
    run(host, remove=True)
    assert not [path for path, data in contents(user).items() if b"memnest" in data]
    assert {outcome.action for outcome in run(host, remove=True)} == {"unchanged"}


@pytest.mark.parametrize("host", HOSTS)
def test_a_moved_installation_replaces_the_old_one(host, user):
    run(host)
    fresh = contents(user)
    run(host, Installation(("/old/python", "-m", "memnest_mcp"), {"home": "/x"}, windows=False))
    assert any(b"MEMNEST_HOME" in data for data in contents(user).values())
    run(host)
    assert {p: d.strip() for p, d in contents(user).items()} == {
        p: d.strip() for p, d in fresh.items()
    }


def test_each_host_gets_its_own_shape(user):
    for host in HOSTS:
        run(host)
    assert read(user / ".claude.json")["mcpServers"]["memnest"]["command"] == PROGRAM
    assert read(user / ".codex/config.toml")["mcp_servers"]["memnest"]["command"] == PROGRAM
    assert read(user / ".pi/agent/mcp.json")["mcpServers"]["memnest"]["exposure"] == "direct"
    opencode = read(user / ".config/opencode/opencode.json")
    assert opencode["mcp"]["memnest"] == {"type": "local", "command": [PROGRAM]}
    openclaw = read(user / ".openclaw/openclaw.json")
    assert openclaw["mcp"]["servers"]["memnest"] == {"command": PROGRAM}
    assert openclaw["plugins"]["entries"]["memnest"]["hooks"]["allowConversationAccess"]
    cursor = read(user / ".cursor/hooks.json")
    assert cursor["version"] == 1
    assert cursor["hooks"]["sessionStart"][0]["command"] == f"'{PROGRAM}' hook cursor"
    gemini = read(user / ".gemini/settings.json")["hooks"]
    assert gemini["BeforeAgent"][0]["hooks"][0]["timeout"] == 10_000
    copilot = read(user / ".copilot/mcp-config.json")["mcpServers"]["memnest"]
    assert copilot == {"command": PROGRAM, "type": "local", "args": [], "tools": ["*"]}
    zed = read(HOSTS["zed"].folder() / "settings.json")
    assert zed == {"context_servers": {"memnest": {"command": PROGRAM, "args": []}}}
    for path in (
        ".codeium/windsurf/mcp_config.json",
        ".cline/data/settings/cline_mcp_settings.json",
    ):
        assert read(user / path) == {"mcpServers": {"memnest": {"command": PROGRAM}}}
    prompt = read(user / ".claude/settings.json")["hooks"]["UserPromptSubmit"][0]["hooks"][0]
    assert (prompt["type"], prompt["tool"]) == ("mcp_tool", "memory_context")


def test_an_older_cline_extension_is_set_up_in_its_own_folder(user):
    folder = HOSTS["vscode"].folder() / "globalStorage/saoudrizwan.claude-dev"
    settings = write(folder / "settings/cline_mcp_settings.json", '{"mcpServers": {}}')
    run("cline")
    assert read(settings)["mcpServers"]["memnest"]["command"] == PROGRAM
    assert not (user / ".cline").exists()


COMMENTED = {
    "codex": (
        ".codex/config.toml",
        '# 내 설정\nmodel = "o9"  # fast\n\n[mcp_servers.docs]\ncommand = "docs"\n\n'
        '# Trusted.\n[projects."/a b"]\ntrust_level = "trusted"\n',
    ),
    "opencode": (
        ".config/opencode/opencode.jsonc",
        '{\n    // 내 설정\n    "mcp": {\n'
        '        "docs": {"url": "http://x/*y*/"}, // docs\n    },\n}\n',
    ),
    "openclaw": (
        ".openclaw/openclaw.json",
        "{\n  /* 내 설정 */\n  mcp: { servers: { docs: { command: 'docs' } } },\n"
        "  plugins: {\n    allow: ['voice'], // mine\n  },\n}\n",
    ),
    "claude-code": (
        ".claude/settings.json",
        json.dumps(
            {"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "echo 안녕"}]}]}},
            indent=2,
        ),
    ),
}
SAVED = {
    "plain": lambda text: text.encode(),
    "bom-crlf": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cp949": lambda text: text.encode("cp949"),
}


@pytest.mark.parametrize("saved", SAVED)
@pytest.mark.parametrize("host", COMMENTED)
def test_setup_then_remove_gives_back_the_users_file(host, saved, user):
    name, text = COMMENTED[host]
    original = SAVED[saved](text)
    path = write(user / name, original)
    outcome = next(outcome for outcome in run(host) if outcome.path == path)
    assert outcome.action == "update"
    assert outcome.backup.read_bytes() == original
    if saved == "bom-crlf":
        edited = path.read_bytes()
        assert edited.startswith(b"\xef\xbb\xbf")
        assert edited.count(b"\n") == edited.count(b"\r\n")
    run(host, remove=True)
    assert path.read_bytes() == original


def test_what_the_user_changed_in_our_entries_stays(user):
    run("codex")
    config = user / ".codex/config.toml"
    tuned = config.read_text("utf-8").replace("tool_timeout_sec = 120", "tool_timeout_sec = 5 # !")
    write(config, tuned + '\n[mcp_servers.memnest.env]\nHF_TOKEN = "t"\n\n# Next.\n[tui]\nx = 1\n')
    run("codex", Installation(("/new/memnest-mcp",), {"home": "/data"}, windows=False))
    server = read(config)["mcp_servers"]["memnest"]
    assert (server["command"], server["tool_timeout_sec"]) == ("/new/memnest-mcp", 5)
    assert server["env"] == {"HF_TOKEN": "t", "MEMNEST_HOME": "/data"}
    run("codex", remove=True)
    assert config.read_text("utf-8").split() == ["#", "Next.", "[tui]", "x", "=", "1"]


@pytest.mark.parametrize(
    "text", ['mcp_servers = { a = { command = "a" } }\n', 'mcp_servers.a.command = "a"\n[x]\ny = 1']
)
def test_other_toml_layouts_are_edited_too(text, user):
    config = write(user / ".codex/config.toml", text)
    run("codex", Installation((PROGRAM,), {"home": "/data"}, windows=False))
    assert set(read(config)["mcp_servers"]) == {"a", "memnest"}
    run("codex", remove=True)
    assert read(config) == tomllib.loads(text)


def test_a_key_that_is_given_twice_keeps_both_blocks(user):
    text = '{\n  "mcpServers": {"a": {"command": "a"}},\n  "mcpServers": {"b": {"command": "b"}}\n}'
    path = write(user / ".claude.json", text)
    run("claude-code")
    assert set(read(path)["mcpServers"]) == {"b", "memnest"}
    assert '"mcpServers": {"a": {"command": "a"}},' in path.read_text("utf-8")
    run("claude-code", remove=True)
    assert path.read_text("utf-8") == text


def test_remove_leaves_no_empty_hooks_unless_the_host_requires_them(user):
    text = '{\n  "model": "opus"\n}\n'
    claude, gemini = (write(user / f / "settings.json", text) for f in (".claude", ".gemini"))
    for remove in (False, True):
        for host in ("claude-code", "gemini-cli", "cursor"):
            run(host, remove=remove)
    assert claude.read_text("utf-8") == text
    assert "hooks" not in read(gemini)
    assert read(user / ".cursor/hooks.json") == {"version": 1, "hooks": {}}


def test_the_draft_of_a_killed_setup_is_removed_by_the_next(user):
    run("claude-code")
    draft = write(user / "..claude.json.0a1b2c3d.tmp", "{")
    run("claude-code", dry_run=True)
    assert draft.exists()
    run("claude-code")
    assert not draft.exists()


def test_setup_updates_which_tools_our_hook_is_for_unless_its_group_is_shared(user):
    mine = {"type": "command", "command": "notify"}
    ours = {"type": "command", "command": "/old/memnest-mcp hook codex"}
    groups = {"PostToolUse": [ours], "PreToolUse": [mine, ours]}
    hooks = {event: [{"matcher": "^Bash$", "hooks": group}] * 2 for event, group in groups.items()}
    path = write(user / ".codex/hooks.json", json.dumps({"hooks": hooks}))
    run("codex")
    hooks = read(path)["hooks"]
    assert [group["matcher"] for group in hooks["PostToolUse"]] == ["^Bash$|memory_remember$"]
    assert [(g["matcher"], len(g["hooks"])) for g in hooks["PreToolUse"]] == [
        ("^Bash$", 2),
        ("^Bash$", 1),
    ]


def test_a_users_handler_in_our_group_survives_removal(user):
    mine = {"type": "command", "command": "memnest-mcp backup"}
    ours = {"type": "command", "command": "/old/memnest-mcp hook"}
    hooks = {"hooks": {"SessionStart": [{"hooks": [ours, mine]}, {"hooks": [ours]}]}}
    path = write(user / ".codex/hooks.json", json.dumps(hooks))
    run("codex")
    assert len(read(path)["hooks"]["SessionStart"]) == 1
    run("codex", remove=True)
    assert read(path) == {"hooks": {"SessionStart": [{"hooks": [mine]}]}}


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"mcpServers": {', "line 1"),
        ("[]", "does not hold an object"),
        ('{"mcpServers": []}', "mcpServers is not an object"),
        ('{"mcpServers": {"memnest": {"url": "http://127.0.0.1:1"}}}', "another program"),
        ("[" * 100_000, "recursion"),
    ],
    ids=lambda value: value[:20],
)
def test_a_file_that_cannot_be_edited_is_left_untouched(text, reason, user):
    path = write(user / ".claude.json", text)
    state, hooks, _ = run("claude-code")
    assert (state.action, hooks.action) == ("skip", "create")
    assert reason in state.reason
    run("claude-code", remove=True)
    assert path.read_text("utf-8") == text


def test_a_users_own_extension_is_neither_overwritten_nor_deleted(user):
    path = write(user / ".pi/agent/extensions/memnest.js", "// mine")
    assert run("pi")[1].action == "skip"
    run("pi", remove=True)
    assert path.read_text("utf-8") == "// mine"


def test_a_link_stays_a_link_and_the_mode_stays(user):
    target = write(user / "dotfiles/claude.json", "{}")
    target.chmod(0o640)
    (user / ".claude.json").symlink_to(target)
    backup = run("claude-code")[0].backup
    assert (user / ".claude.json").is_symlink()
    assert "memnest" in read(target)["mcpServers"]
    assert stat.S_IMODE(target.stat().st_mode) == 0o640
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    assert list(target.parent.iterdir()) == [target]


def test_a_read_only_file_is_left_untouched(user):
    path = write(user / ".claude.json", "{}")
    path.chmod(0o444)
    assert run("claude-code")[0].reason == "it is read-only"
    assert path.read_text("utf-8") == "{}"


def test_a_hosts_folder_variable_is_followed(user, monkeypatch):
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(user / "work"))
    run("claude-code")
    assert set(contents(user)) == {
        user / "work" / name
        for name in (".claude.json", "settings.json", "skills/memnest-learn/SKILL.md")
    }


def test_claude_codes_legacy_configuration_is_used_where_it_exists(user):
    legacy = write(user / ".claude/.config.json", '{"theme": "dark"}')
    run("claude-code")
    assert read(legacy)["mcpServers"]["memnest"]["command"] == PROGRAM
    assert not (user / ".claude.json").exists()
    run("claude-code", remove=True)
    assert read(legacy)["theme"] == "dark"
    assert "memnest" not in legacy.read_text("utf-8")


def test_a_hook_command_reaches_the_program_through_a_shell(user):
    program = write(user / "it's $x (새)/memnest-mcp", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
    program.chmod(0o755)
    run("codex", Installation((str(program),), {"home": "/내 `기억`"}, windows=False))
    command = read(user / ".codex/hooks.json")["hooks"]["SessionStart"][0]["hooks"][0]["command"]
    words = subprocess.check_output(["sh", "-c", command], encoding="utf-8").splitlines()
    assert words == ["hook", "codex", "--home", "/내 `기억`"]


def test_windows_commands_are_written_for_powershell():
    plain = Installation((r"C:\Users\길동\memnest-mcp.exe",), {}, windows=True)
    spaced = Installation((r"C:\O'Neil $x\memnest-mcp.exe",), {"home": "D:\\a b"}, windows=True)
    assert plain.shell(plain.hook("codex")) == r"C:\Users\길동\memnest-mcp.exe hook codex"
    assert spaced.shell(spaced.hook("codex")) == (
        r"& 'C:\O''Neil $x\memnest-mcp.exe' hook codex --home 'D:\a b'"
    )


def test_a_new_toml_key_does_not_part_a_table_from_its_comment():
    text = '#:schema config.json\nmodel = "x"\n\n# My servers\n[mcp_servers.mine]\ncommand = "y"\n'
    added = toml_text.rewrite(text, tomllib.loads(text) | {"grace": 5})
    assert added == text.replace("model", "grace = 5\nmodel")
    assert toml_text.rewrite(added, tomllib.loads(text)) == text
