"""The server as a process: its wire, its imports and its exit."""

import json
import os
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import COMMAND, run

HELLO = {
    "protocolVersion": "2025-06-18",
    "capabilities": {},
    "clientInfo": {"name": "raw", "version": "1"},
}


@pytest.fixture
def spawn(project):
    started = []

    def spawn(**variables):
        pipe = subprocess.PIPE
        server = subprocess.Popen(COMMAND, stdin=pipe, stdout=pipe, env=os.environ | variables)
        started.append(server)
        ask(server, "initialize", HELLO)
        server.stdin.write(b'{"jsonrpc":"2.0","method":"notifications/initialized"}\n')
        return server

    yield spawn
    for server in started:
        server.kill()
        server.communicate() if not server.stdin.closed else server.stdout.close()


def ask(server, method, params):
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    server.stdin.write(json.dumps(request).encode() + b"\n")
    server.stdin.flush()
    return json.loads(server.stdout.readline().decode())["result"]


def call(server, tool, **arguments):
    result = ask(server, "tools/call", {"name": tool, "arguments": arguments})
    assert not result["isError"], result
    return json.loads(result["content"][0]["text"])


def test_odd_characters_survive_any_locale_and_stdout_holds_only_replies(spawn):
    server = spawn(LC_ALL="C", PYTHONIOENCODING="latin-1", PYTHONUTF8="0")
    saved = call(server, "memory_remember", text="nul\0 half\ud83d whole🙂 한글 \\ud83d")
    stored = call(server, "memory_get", id=saved["id"])["text"]
    found = call(server, "memory_search", query="한글 \ud83d\0")["results"]
    server.stdin.close()
    assert stored == "nul\0 half\ufffd whole🙂 한글 \\ud83d"
    assert [hit["id"] for hit in found] == [saved["id"]]
    assert server.stdout.read() == b""
    assert server.wait() == 0


def test_it_exits_quietly_when_the_client_stops_reading(spawn, capfd):
    server = spawn()
    server.stdout.close()
    server.stdin.write(b'{"jsonrpc":"2.0","id":2,"method":"tools/list"}\n')
    server.stdin.flush()
    assert server.wait(30) == 0
    server.stdin.close()
    assert capfd.readouterr().err == ""


def test_it_answers_during_a_download_and_exits_when_stdin_closes(spawn, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as hub:
        hub.settimeout(60)
        endpoint = f"http://127.0.0.1:{hub.getsockname()[1]}"
        server = spawn(MEMNEST_CACHE=str(tmp_path), HF_ENDPOINT=endpoint, NO_PROXY="127.0.0.1")
        call(server, "memory_remember", text="The API is on port 8080.")
        download, _ = hub.accept()  # Never answered.
        found = call(server, "memory_search", query="8080")
        server.stdin.close()
        assert server.wait(30) == 0
        with download:
            download.settimeout(30)
            while download.recv(4096):  # Ends when the downloading process has.
                pass
    assert len(found["results"]) == 1
    assert "being downloaded" in found["notice"]


def test_a_warm_product_opens_no_connection_and_keeps_to_its_two_folders(
    spawn, warm_nest, user_home, tmp_path, monkeypatch
):
    for name in [name for name in os.environ if "TELEMETRY" in name or name == "CI"]:
        monkeypatch.delenv(name)  # onnxruntime also holds back where it sees CI.
    (temporary := user_home / "temporary").mkdir()
    before = set(user_home.rglob("*"))
    with socket.create_server(("127.0.0.1", 0)) as trap:
        address = f"http://127.0.0.1:{trap.getsockname()[1]}"
        variables = dict.fromkeys(("HF_ENDPOINT", "https_proxy", "HTTPS_PROXY"), address)
        variables |= dict.fromkeys(("TMPDIR", "TEMP"), str(temporary))
        server = spawn(MEMNEST_HOME=str(tmp_path), **variables)
        call(server, "memory_remember", text="The API is on port 8080.")
        status = call(server, "memory_status")
        run("search", "which port", env={"MEMNEST_HOME": str(tmp_path), **variables})
        trap.setblocking(False)
        with pytest.raises(BlockingIOError):
            trap.accept()
    assert (status["lexical"], status["vectors"]) == ("lucene", "faiss")
    assert set(user_home.rglob("*")) == before


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_requests_are_not_read_from_descriptor_zero(spawn):
    """On Windows, loading numpy would hang on that read."""
    assert Path(f"/proc/{spawn().pid}/fd/0").readlink() == Path(os.devnull)


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without a signal")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_it_cleanly(spawn, settings, number):
    server = spawn()
    call(server, "memory_remember", text="The API is on port 8080.")
    server.send_signal(number)
    assert server.wait(30) == 0
    assert not any(log.stat().st_size for log in settings.home.glob("*-wal"))


@pytest.mark.parametrize(
    ("code", "unwanted"),
    [
        ("import memnest_mcp.server.serve", {"apsw"}),
        ("from memnest_mcp.cli.main import *; commands(['-h'], standalone_mode=False)", {"mcp"}),
    ],
)
def test_nothing_heavy_is_imported_before_it_is_needed(code, unwanted):
    script = f"{code}; import sys; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()[-1]
    assert {*unwanted, "faiss", "jnius", "numpy", "onnxruntime"}.isdisjoint(loaded.split())
