"""The things that setup puts into a host's configuration, as changes to plain data."""

import re
from dataclasses import dataclass
from typing import Any

NAME = "memnest"

Data = dict[str, Any]
Keys = tuple[str, ...]

_PROGRAM = r"memnest[-_]mcp(?:\.exe)?"
_OUR_TOOLS = ((NAME, "memory_context"), (NAME, "hook"))
_FOLDER_VARIABLES = ("MEMNEST_HOME", "MEMNEST_CACHE")


@dataclass(frozen=True)
class Server:
    """The MCP server. Whatever the user has added to it or tuned in it stays."""

    keys: Keys
    start: Data
    env: dict[str, str]
    defaults: Data
    env_key: str

    def add(self, data: Data) -> None:
        server = _container(data, self.keys, dict)
        if server and not self.command(data):
            raise ValueError(f"its server {NAME!r} is another program")
        if not self.start.get("args"):
            server.pop("args", None)
        server |= {key: value for key, value in self.start.items() if value}
        server |= {key: value for key, value in self.defaults.items() if key not in server}
        env = _container(server, (self.env_key,), dict)
        for variable in set(_FOLDER_VARIABLES) - self.env.keys():
            env.pop(variable, None)
        env |= self.env
        if not env:
            del server[self.env_key]

    def remove(self, data: Data) -> None:
        if self.command(data):
            _drop(data, self.keys)

    def command(self, data: Data) -> list[str]:
        """How `data` starts our server. Empty if it does not, or if the name is another's."""
        values = (_value_at(data, (*self.keys, key)) or [] for key in ("command", "args"))
        lists = (value if isinstance(value, list) else [value] for value in values)
        words = [str(word) for part in lists for word in part]
        return words if re.search(_PROGRAM, " ".join(words)) else []


@dataclass(frozen=True)
class Hook:
    """Our handler for one event. Most hosts nest handlers in groups that share a matcher."""

    event: str
    handler: Data
    grouped: bool = True
    matcher: str | None = None

    def add(self, data: Data) -> None:
        if not (ours := self._ours(data)):
            group: Data = {"matcher": self.matcher} if self.matcher else {}
            item = group | {"hooks": [dict(self.handler)]} if self.grouped else dict(self.handler)
            _container(data, ("hooks", self.event), list).append(item)
            return
        (group, handler), *copies = ours
        if handler.get("type") != self.handler.get("type") or "args" in handler:
            handler.clear()
        handler |= self.handler | {key: handler[key] for key in ["timeout"] if key in handler}
        if self.matcher and group.get("hooks") == [handler]:  # A shared group's is the user's.
            group["matcher"] = self.matcher
        self._take_out(data, copies)

    def remove(self, data: Data) -> None:
        if ours := self._ours(data):
            self._take_out(data, ours)
            if not data["hooks"][self.event]:
                del data["hooks"][self.event]
            if not data["hooks"] and "version" not in data:  # A file with a version requires it.
                del data["hooks"]

    def _take_out(self, data: Data, ours: list[tuple[Data, Data]]) -> None:
        for group, handler in ours:
            if len(_list_at(group, ("hooks",))) > 1:
                group["hooks"].remove(handler)
            else:
                data["hooks"][self.event].remove(group)

    def _ours(self, data: Data) -> list[tuple[Data, Data]]:
        """Each handler of ours, after its group. One without a group stands for that too."""
        items = _list_at(data, ("hooks", self.event))
        pairs = ((item, one) for item in items for one in _list_at(item, ("hooks",)) or [item])
        return [(group, handler) for group, handler in pairs if _is_our_handler(handler)]


@dataclass(frozen=True)
class Default:
    """A value that we need set, unless the user has chosen another."""

    keys: Keys
    value: Any
    lasting: bool = False  # The file needs it with or without us.

    def add(self, data: Data) -> None:
        _container(data, self.keys[:-1], dict).setdefault(self.keys[-1], self.value)

    def remove(self, data: Data) -> None:
        if not self.lasting and _value_at(data, self.keys) == self.value:
            _drop(data, self.keys)


@dataclass(frozen=True)
class Allowed:
    """Our name in an allow-list, if the user keeps one. An empty list allows everything."""

    keys: Keys

    def add(self, data: Data) -> None:
        if (names := _list_at(data, self.keys)) and NAME not in names:
            names.append(NAME)

    def remove(self, data: Data) -> None:
        if NAME in (names := _list_at(data, self.keys)) and len(names) > 1:
            names.remove(NAME)


# Their `add` and `remove` change `data` in place, and raise ValueError if it has another shape.
Entry = Server | Hook | Default | Allowed


def _value_at(data: Any, keys: Keys) -> Any:
    for key in keys:
        data = data.get(key) if isinstance(data, dict) else None
    return data


def _list_at(data: Any, keys: Keys) -> list[Any]:
    return found if isinstance(found := _value_at(data, keys), list) else []


def _container(data: Any, keys: Keys, kind: type) -> Any:
    """The container at `keys`, created if it is missing."""
    for depth, key in enumerate(keys, start=1):
        needed = kind if depth == len(keys) else dict
        if data.get(key) is None:
            data[key] = needed()
        data = data[key]
        if not isinstance(data, needed):
            shape = "a list" if needed is list else "an object"
            raise ValueError(f"{'.'.join(keys[:depth])} is not {shape}")
    return data


def _drop(data: Data, keys: Keys) -> None:
    """Delete a value and the parents that it leaves empty, short of the top: Cursor needs that."""
    parent = _value_at(data, keys[:-1])
    del parent[keys[-1]]
    if not parent and len(keys) > 2:
        _drop(data, keys[:-1])


def _is_our_handler(handler: Any) -> bool:
    if not isinstance(handler, dict):
        return False
    if handler.get("type") == "mcp_tool":
        return (handler.get("server"), handler.get("tool")) in _OUR_TOOLS
    command = f"{handler.get('command')} {handler.get('args', '')}"
    return bool(re.search(rf"{_PROGRAM}[\s'\",\[]+hook\b", command))
