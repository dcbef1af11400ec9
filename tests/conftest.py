"""Every test gets a temporary HOME, store and project. Only the download cache is shared."""

import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck
from hypothesis import settings as hypothesis_settings

from memnest_mcp.nest import Nest
from memnest_mcp.settings import Settings
from tests.support import CACHE, git_repository

HOST_VARIABLES = (
    *("MEMNEST_", "CLAUDE", "ANTHROPIC", "CODEX", "PI_", "OPENCODE", "OPENCLAW", "GEMINI"),
    *("CURSOR", "VSCODE", "COPILOT", "CLINE", "XDG_", "GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE"),
)

# As the command does, and before numpy loads: pools of threads crawl on a busy machine.
os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1")
os.environ.update(ORT_DISABLE_TELEMETRY="1")  # For tests that import onnxruntime themselves.

hypothesis_settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
hypothesis_settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def user_home(tmp_path_factory, monkeypatch):
    """The temporary HOME, which is also the working directory. Subprocesses inherit both."""
    home = tmp_path_factory.mktemp("user").resolve()
    for name in [name for name in os.environ if name.startswith(HOST_VARIABLES)]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.setenv("APPDATA", str(home / "AppData"))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "AppData" / "Local"))
    monkeypatch.setenv("MEMNEST_CACHE", str(CACHE))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.fixture
def settings(user_home):
    return Settings.load()


@pytest.fixture
def project(user_home, monkeypatch) -> Path:
    """A git repository named `shop`, as the working directory."""
    folder = git_repository(user_home / "shop")
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def nest(settings, project):
    """A Nest inside `project` with no engine started, so that FTS5 alone answers."""
    nest = Nest(settings)
    yield nest
    nest.close()


@pytest.fixture
def warm_nest(nest):
    """A Nest on Lucene, FAISS and the default model. `warm()` again indexes what was added."""
    nest.warm()
    assert nest.notices() == []
    return nest
