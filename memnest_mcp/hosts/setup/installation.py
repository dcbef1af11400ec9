"""How a host starts this very installation, whatever its PATH, shell and environment."""

import json
import re
import shlex
import sys
import sysconfig
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit
from urllib.request import url2pathname

from ...errors import InputError
from ...settings import DEFAULT_FOLDERS, Settings


@dataclass(frozen=True, slots=True)
class Installation:
    program: tuple[str, ...]
    folders: dict[str, str]  # "home" and "cache", where they are not the defaults.
    windows: bool = sys.platform == "win32"

    @classmethod
    def running(cls, settings: Settings) -> Self:
        name = "memnest-mcp.exe" if sys.platform == "win32" else "memnest-mcp"
        script = Path(sysconfig.get_path("scripts"), name)
        # -P: hosts start us inside the user's project, whose modules must not shadow ours.
        module = (sys.executable, "-P", "-m", "memnest_mcp")
        folders = {
            name: str(getattr(settings, name))
            for name, default in DEFAULT_FOLDERS.items()
            if getattr(settings, name) != Path(default).expanduser()
        }
        return cls((str(script),) if script.is_file() else module, folders)

    @property
    def env(self) -> dict[str, str]:
        return {f"MEMNEST_{name.upper()}": folder for name, folder in self.folders.items()}

    def hook(self, host: str) -> list[str]:
        """Hooks have no `env`, and shells differ in how to set one, so folders go as options."""
        options = [word for name, path in self.folders.items() for word in (f"--{name}", path)]
        return [*self.program, "hook", host, *options]

    def shell(self, words: Sequence[str]) -> str:
        """A command line for the shell in which hosts run hooks: sh, or PowerShell on Windows."""
        if not self.windows:
            return shlex.join(words)
        line = " ".join(map(_powershell_word, words))
        return f"& {line}" if line.startswith("'") else line

    def require_permanent(self) -> None:
        """Refuse an environment that `uvx` or `pipx run` made in a cache, and may delete."""
        prefix = Path(sys.prefix)
        if any((folder / "CACHEDIR.TAG").is_file() for folder in prefix.resolve().parents):
            install = self.shell(["uv", "tool", "install", *_source()])
            raise InputError(
                f"this copy runs from a disposable cache ({prefix}), so hosts would lose it. "
                f"Install it for good, then set it up:\n  {install}\n  memnest-mcp setup"
            )


def _powershell_word(word: str) -> str:
    if re.fullmatch(r"[\w.:/\\-]+", word):
        return word
    return "'" + re.sub("['‘’‚‛]", r"\g<0>\g<0>", word) + "'"  # All five end a string there.


def _source() -> list[str]:
    """Where this copy came from (PEP 610). Never the bare name: that is another project's."""
    origin = json.loads(metadata.distribution("memnest-mcp").read_text("direct_url.json") or "{}")
    url = origin.get("url")
    if not url:
        return ["PATH_TO_YOUR_CHECKOUT"]
    if "vcs_info" in origin:
        return [f"{origin['vcs_info']['vcs']}+{url}@{origin['vcs_info']['commit_id']}"]
    if not url.startswith("file:"):
        return [url]
    path = Path(url2pathname(urlsplit(url).path))
    lean = ["--config-file", str(path / "uv.toml")] if (path / "uv.toml").is_file() else []
    return [*lean, str(path)]
