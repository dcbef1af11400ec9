"""How a tool is described to clients, and how a call is checked against that description."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

from ..errors import InputError, check_choice

_TYPES: dict[str, tuple[tuple[type, ...], str]] = {
    "string": ((str,), "a string"),
    "integer": ((int,), "a whole number"),
    "number": ((int, float), "a number"),
    "boolean": ((bool,), "true or false"),
    "array": ((list,), "a list of strings"),
}
_ONE_ITEM = re.compile(r"[^\s,;\[\]{}\"']+")


@dataclass(frozen=True, slots=True)
class Argument:
    """Flat, with one type. Some clients drop defaults and bounds, so descriptions give them."""

    type: Literal["string", "integer", "number", "boolean", "array"]
    description: str = ""
    choices: tuple[str, ...] = ()
    within: tuple[float, float] | None = None
    required: bool = False
    may_be_empty: bool = False  # Otherwise "" counts as not given, as null always does.

    def schema(self) -> dict[str, Any]:
        parts = {
            "type": self.type,
            "items": self.type == "array" and {"type": "string"},
            "enum": list(self.choices),
            "description": self.description,
        }
        return {name: part for name, part in parts.items() if part}

    def checked(self, name: str, value: Any) -> Any:
        if isinstance(value, str) and self.type != "string":
            value = self._parsed(value.strip())
        if name == "cursor" and type(value) is int:  # Pages print it without quotes.
            value = str(value)
        if self.type == "integer" and isinstance(value, float) and value.is_integer():
            value = int(value)
        items = value if isinstance(value, list) else []
        if type(value) not in _TYPES[self.type][0] or not all(isinstance(i, str) for i in items):
            # The value is not repeated: it may be a secret.
            raise InputError(f"{name} must be {_TYPES[self.type][1]}")
        if self.choices:
            check_choice(name, value, self.choices)
        if self.within and not self.within[0] <= value <= self.within[1]:
            raise InputError(f"{name} must be from {self.within[0]:,} to {self.within[1]:,}")
        return value

    def _parsed(self, text: str) -> Any:
        """Models often quote a value: "3", "true", '["ci"]', or "ci" for a list of one."""
        if self.type == "array" and _ONE_ITEM.fullmatch(text):
            return [text]
        try:
            return json.loads(text.lower() if self.type == "boolean" else text)
        except (ValueError, RecursionError):
            return text


@dataclass(frozen=True, slots=True)
class Tool:
    name: str
    description: str
    arguments: Mapping[str, Argument]
    effect: Literal["reads", "adds", "changes", "reveals"] = "reads"

    def definition(self) -> dict[str, Any]:
        properties = {name: argument.schema() for name, argument in self.arguments.items()}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [name for name, argument in self.arguments.items() if argument.required]:
            schema["required"] = required
        hints = {"readOnlyHint": self.effect == "reads", "openWorldHint": False}
        if self.effect != "reads":
            # Codex asks the user before a destructive tool only, so one that reveals counts too.
            hints["destructiveHint"] = self.effect != "adds"
        definition = {
            "name": self.name,
            "description": self.description,
            "inputSchema": schema,
            "annotations": hints,
        }
        if self.effect == "reveals":  # Claude Code then asks even if the whole server is allowed.
            definition["_meta"] = {"anthropic/requiresUserInteraction": True}
        return definition

    def checked(self, given: Mapping[str, Any]) -> dict[str, Any]:
        arguments = {}
        for name, value in given.items():
            if (argument := self.arguments.get(name)) is None:
                valid = ", ".join(self.arguments) or "no arguments"
                quoted = json.dumps(name[:40])
                raise InputError(f"unknown argument {quoted}; {self.name} takes {valid}")
            blank = value == "" and not (argument.may_be_empty or argument.required)
            if value is not None and not blank:
                arguments[name] = argument.checked(name, value)
        self._refuse_leaked_arguments(arguments)
        if missing := [n for n, a in self.arguments.items() if a.required and n not in arguments]:
            raise InputError(f"{self.name} needs {' and '.join(missing)}")
        return arguments

    def _refuse_leaked_arguments(self, arguments: Mapping[str, Any]) -> None:
        """A model may close an argument with the wrong tag, and the rest of its call lands there.

        The value then has a closing tag, followed by a missing argument or the end of the call.
        """
        others = "|".join(self.arguments.keys() - arguments.keys()) or "(?!)"
        another = rf"<(?:[\w:]*parameter(?: name)?=\"?)?(?:{others})\"?>"
        for name, value in arguments.items():
            ending = rf"</(?:{name}|[\w:]*parameter)>\s*(?:{another}|</[\w:]*invoke>\s*\Z)"
            for text in value if isinstance(value, list) else [value]:
                if isinstance(text, str) and re.search(ending, text):
                    raise InputError(
                        f"{name} runs on into the markup of this tool call, so nothing was done; "
                        f"call {self.name} again with each argument on its own"
                    )
