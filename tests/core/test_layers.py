"""What the import contracts in pyproject.toml cannot see."""

import ast
from pathlib import Path

import memnest_mcp

PACKAGE = Path(memnest_mcp.__file__).parent
FRONT_ENDS = ("cli/*.py", "server/*.py", "view/*.py", "replies.py")


def attributes(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    return {node.attr for node in nodes if isinstance(node, ast.Attribute)}


def test_front_ends_never_reach_through_the_facade():
    assert "services" in attributes(PACKAGE / "nest.py")
    files = [path for pattern in FRONT_ENDS for path in PACKAGE.glob(pattern)]
    assert [path.name for path in files if "services" in attributes(path)] == []
