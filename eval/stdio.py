"""A bare MCP client, so that what is timed is the server and nothing else."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Self

MEMNEST = (sys.executable, "-m", "memnest_mcp")
EMPTY_SERVER = (
    *(sys.executable, "-c"),
    "from mcp.server.mcpserver import MCPServer; MCPServer('empty').run()",
)


class ToolError(Exception):
    pass


class ServerGoneError(Exception):
    pass


class Server:
    def __init__(
        self, command: Sequence[str | Path], env: dict[str, str], cwd: Path | None = None
    ) -> None:
        self.spawned = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=None if "memnest_mcp" in command else subprocess.DEVNULL,  # Peers are chatty.
            env=os.environ | env,
            cwd=cwd,
        )
        self.connected = False
        self._requests = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def connect(self) -> float:
        """Shake hands and list the tools. Returns the seconds since the spawn."""
        client = {"name": "eval", "version": "1"}
        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
        self.request("initialize", hello)
        self._send({"method": "notifications/initialized"})
        self.request("tools/list", {})
        self.connected = True
        return time.perf_counter() - self.spawned

    def text(self, tool: str, **arguments: Any) -> str:
        result = self.request("tools/call", {"name": tool, "arguments": arguments})
        text = "".join(block["text"] for block in result["content"])
        if result.get("isError"):
            raise ToolError(text)
        return text

    def call(self, tool: str, **arguments: Any) -> Any:
        return json.loads(self.text(tool, **arguments))

    def request(self, method: str, params: dict[str, Any]) -> Any:
        self._requests += 1
        self._send({"id": self._requests, "method": method, "params": params})
        while (line := self.process.stdout.readline()).endswith(b"\n"):
            reply = json.loads(line)
            if reply.get("id") == self._requests:
                if "error" in reply:
                    raise ToolError(reply["error"]["message"])
                return reply["result"]
        raise ServerGoneError

    def private_megabytes(self) -> float:
        """Anonymous resident memory, which no other process can share. Linux only."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.partition("RssAnon:")[2].split()[0]) / 1024

    def cpu_seconds(self) -> float:
        """Of all live threads, to the nanosecond. Linux only."""
        threads = Path(f"/proc/{self.process.pid}/task").glob("*/schedstat")
        return sum(int(path.read_text().split()[0]) for path in threads) / 1e9

    def close(self) -> None:
        try:
            self.process.communicate(timeout=10)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()

    def _send(self, message: dict[str, Any]) -> None:
        try:
            self.process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            self.process.stdin.flush()
        except OSError:
            raise ServerGoneError from None


def milliseconds(action: Callable[..., object], *arguments: Any, **options: Any) -> float:
    start = time.perf_counter()
    action(*arguments, **options)
    return (time.perf_counter() - start) * 1000
