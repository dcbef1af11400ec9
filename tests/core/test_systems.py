"""What macOS and Windows need. Where this is another system, only its refusals are imitated."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import apsw
import pytest

from memnest_mcp.hosts.claude_desktop import ClaudeDesktop
from memnest_mcp.index import faiss
from memnest_mcp.system import files
from tests.support import run


def test_sqlite_is_past_the_wal_reset_bug_and_flushes_the_drive(nest):
    assert apsw.SQLITE_VERSION_NUMBER >= 3_051_003
    assert nest.services.store.db.value("PRAGMA fullfsync") == 1


@pytest.mark.skipif(sys.platform == "win32", reason="has no fcntl")
def test_on_macos_the_vault_key_is_flushed_out_of_the_drive_cache(nest, monkeypatch):
    flushed = []
    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr("fcntl.F_FULLFSYNC", 51, raising=False)
    monkeypatch.setattr("fcntl.fcntl", lambda fd, how: flushed.append((os.fstat(fd).st_ino, how)))
    nest.set_secret("db", "tr0ub4dor-and-3")
    key = nest.services.vault.key_file
    assert flushed[-2:] == [(key.stat().st_ino, 51), (key.parent.stat().st_ino, 51)]


def test_on_windows_a_file_that_is_open_for_a_moment_is_still_replaced(tmp_path, monkeypatch):
    replace, refusals = Path.replace, [PermissionError()] * 3

    def refusing(source, target):
        if refusals:
            raise refusals.pop()
        return replace(source, target)

    monkeypatch.setattr(files, "sys", SimpleNamespace(platform="win32"))
    monkeypatch.setattr(Path, "replace", refusing)
    files.write_atomically(tmp_path / "file", b"new")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"new"]


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
@pytest.mark.parametrize(("platform", "mapped"), [("linux", True), ("win32", False)])
def test_on_windows_no_vector_file_stays_mapped(warm_nest, settings, monkeypatch, platform, mapped):
    monkeypatch.setattr(faiss, "sys", SimpleNamespace(platform=platform, maxsize=sys.maxsize))
    warm_nest.remember("Releases go out on Fridays.")
    warm_nest.warm()
    assert warm_nest.search("which day do we deploy", min_confidence=0).hits
    assert (str(settings.home / "index" / "faiss") in Path("/proc/self/maps").read_text()) == mapped


@pytest.mark.skipif(sys.platform != "win32", reason="only Windows runs .cmd files")
def test_secret_run_starts_a_cmd_shim(nest, tmp_path):
    nest.set_secret("db", "tr0ub4dor-and-3")
    (tmp_path / "shim.cmd").write_text("@echo %PASSWORD% %1")
    path = {"PATH": f"{tmp_path};{os.environ['PATH']}"}
    done = run("secret", "run", "--env", "PASSWORD=db", "--", "shim", "given", env=path)
    assert done.stdout.strip() == "tr0ub4dor-and-3 given"


def test_lucene_loads_from_a_folder_with_a_korean_name(warm_nest, tmp_path):
    import pyserini

    installed = Path(pyserini.__file__).parent
    link = shutil.copy if sys.platform == "win32" else os.symlink
    shutil.copytree(installed, tmp_path / "홍길동" / "pyserini", copy_function=link)
    script = (
        "from memnest_mcp.index import java; from memnest_mcp.settings import Settings;"
        "java.start(java.find(Settings.load())); from memnest_mcp.index.lucene import _class;"
        "assert '홍길동' in str(java.jar()); print(_class('codecs.Codec').getDefault().getName())"
    )
    variables = os.environ | {"PYTHONPATH": str(tmp_path / "홍길동")}
    assert b"Lucene" in subprocess.check_output([sys.executable, "-c", script], env=variables)


def test_claude_desktop_from_the_store_is_set_up_in_its_package(user_home):
    assert "Packages" not in ClaudeDesktop().folder().parts
    folder = user_home / "AppData/Local/Packages/Claude_pzs8sxrjxfjjc/LocalCache/Roaming/Claude"
    folder.mkdir(parents=True)
    run("setup", "claude-desktop")
    assert "memnest" in (folder / "claude_desktop_config.json").read_text()


def test_the_system_folder_of_windows_is_no_project(nest, user_home, monkeypatch):
    (folder := user_home / "Windows" / "System32").mkdir(parents=True)
    monkeypatch.setenv("SYSTEMROOT", str(folder.parent))
    monkeypatch.chdir(folder)
    assert nest.services.projects.resolve(create=True).name is None
