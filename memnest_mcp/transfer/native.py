"""The native format: one record as one JSON object."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Annotated, Any, TypeVar, cast

import msgspec

from ..errors import InputError, check_choice
from ..records import (
    FLAGS,
    KINDS,
    LABELS,
    LINKS,
    LISTS,
    STATES,
    Alias,
    Record,
    Revision,
    Saves,
    State,
    extra_fields,
)
from ..system.times import EPOCH, MILLISECOND, iso
from ..text.dates import read_date
from .drafts import UNDATED, USER, Owner

T = TypeVar("T")
_SaveId = Annotated[str, msgspec.Meta(pattern=r"^[0-9a-f]{1,32}\Z")]

FIELDS = frozenset((*Record.__slots__, "scope", "aliases")) - {"role", "extra"}
_WORD = re.compile(r"[a-z][a-z0-9_-]{0,63}")
_OPTIONAL = (*LISTS, *FLAGS, "expires", *LINKS, *LABELS)  # In the order of a line.
_CLEARABLE = ("pinned", "done", *LISTS)
_MAX_CHANGED = 200
_YEARS = range(1900, 3000)
_ALIAS_KINDS = {"id": "id", "origin": "origin", "root": "root", "folder": "elsewhere"}
_ALIAS_NAMES = {kind: name for name, kind in _ALIAS_KINDS.items()}
_UNSAFE = re.compile("[\x7f-\x9f\u2028\u2029]")  # Line ends to some readers; terminal controls.
_SWITCHES = {"true": True, "yes": True, "y": True, "1": True}
_SWITCHES |= {"false": False, "no": False, "n": False, "0": False}


def dump(record: Record, aliases: Sequence[Alias]) -> bytes:
    """One line. Each names its project in full, so that any selection of lines imports."""
    fields: dict[str, Any] = {
        "id": record.id,
        "text": record.text,
        "kind": record.kind,
        "scope": record.scope,
        "project": record.project.name if record.project else None,
        "state": record.state,
        "created_at": _time(record.created_at),
        "updated_at": _time(record.updated_at),
    }
    optional = {name: getattr(record, name) for name in _OPTIONAL} | {
        "expires": record.expires and iso(record.expires),
        "history": [{"text": old, "replaced_at": _time(at)} for old, at in record.history],
        "changed": {name: _time(at) for name, at in record.changed},
        "saves": any(record.saves) and record.saves._asdict(),
        "aliases": [f"{_ALIAS_NAMES[kind]}:{value}" for kind, value in aliases],
    }
    fields |= {name: value for name, value in optional.items() if value}
    fields |= {name: json.loads(value) for name, value in record.extra}
    line = msgspec.json.encode(fields)
    if not line.isascii() or b"\x7f" in line:
        line = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line.decode()).encode()
    return line + b"\n"


@lru_cache(maxsize=1)  # Most records were never edited, and have one time twice.
def _time(moment: datetime) -> str:
    """A host may have noted an impossible time, such as the year 1, which `load` would refuse."""
    return iso(moment if moment.year in _YEARS else EPOCH)


def named(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Fields by their names in snake case, however a file spells them."""
    return unique((snake_case(name), value) for name, value in pairs)


def unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for name, value in pairs:
        if (first := fields.setdefault(name, value)) is not value and first != value:
            raise InputError(f"the field {name[:40]!r} is given twice; keep one")
    return fields


@lru_cache(maxsize=256)
def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[\s-]+", "_", name.strip()).lower()


def shaped(value: object, shape: type[T], advice: str) -> T:
    """`value` as a list or dict of that shape, which is empty if the value is absent."""
    try:
        return msgspec.convert(value, shape) if value else shape()
    except msgspec.ValidationError:
        raise InputError(advice) from None


def load(given: Mapping[str, Any]) -> tuple[Record, Owner | None]:
    """The record and its stated owner. Missing times are UNDATED, and a missing id is empty.

    A record with an id and a time may be a later release's: it keeps its kind and other fields.
    """
    fields = named(given.items())
    state = cast(State, _choice(fields, "state", STATES) or "active")
    record_id, text = _label(fields, "id") or "", fields.get("text")
    if state == "purged" and not record_id:
        raise InputError("a purged record needs its id")
    if state != "purged" and not isinstance(text, str):
        if "text" in fields:
            raise InputError(f"text must be a string, not {json.dumps(text)[:40]}")
        found = ", ".join(name[:30] for name in list(fields)[:12]) or "no fields"
        raise InputError(f'each record needs a "text"; this one has {found}')
    created, updated = (_moment(fields, name) for name in ("created_at", "updated_at"))
    created, updated = created or updated or UNDATED, updated or created or UNDATED
    is_turn = fields.get("session") and fields.get("speaker")
    expires, kind = fields.get("expires"), (_label(fields, "kind") or "").lower()
    is_exported = record_id and created != UNDATED
    if kind and not (is_exported and _WORD.fullmatch(kind)):
        check_choice("kind", kind, KINDS)
    unknown = {name: value for name, value in given.items() if snake_case(name) not in FIELDS}
    plain: dict[str, Any] = {name: _label(fields, name) for name in LINKS + LABELS}
    plain |= {name: _list(fields, name) for name in LISTS}
    plain |= {name: _switch(fields, name) for name in FLAGS}
    if (role := str(plain["speaker"]).lower()) in ("user", "assistant"):
        plain["speaker"] = role
    record = Record(
        id=record_id,
        text=text if isinstance(text, str) else "",
        kind=kind or ("turn" if is_turn else "fact"),
        state=state,
        created_at=created,
        updated_at=updated,
        expires=read_date(expires, "expires", end_of_day=True) if expires else None,
        history=_history(fields.get("history")),
        changed=_changed(fields, created, updated),
        saves=_saves(fields.get("saves")),
        extra=extra_fields(unknown) if is_exported else (),
        **plain,
    )
    return record, USER if state == "purged" else _owner(fields)


def _owner(fields: Mapping[str, Any]) -> Owner | None:
    project = _label(fields, "project")
    if _choice(fields, "scope", ("project", "user")) == "user":
        return USER
    advice = 'aliases must be a list like ["origin:example.com/team/shop"]'
    aliases = shaped(fields.get("aliases"), list[str], advice)
    # Kinds that this release does not know may come from a later one.
    pairs = [alias.strip().partition(":")[::2] for alias in aliases]
    known = (Alias(cast(Any, _ALIAS_KINDS[k]), v) for k, v in pairs if k in _ALIAS_KINDS and v)
    return Owner(project, tuple(known)) if project else None


def _label(fields: Mapping[str, Any], name: str) -> str | None:
    value = fields.get(name)
    if value is None:
        return None
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, bool) or not isinstance(value, str | int):
        raise InputError(f"{name} must be a string, not {str(value)[:40]}")
    return str(value).strip() or None


def _choice(fields: Mapping[str, Any], name: str, choices: tuple[str, ...]) -> str:
    if value := (_label(fields, name) or "").lower():
        check_choice(name, value, choices)
    return value


def _moment(fields: Mapping[str, Any], name: str) -> datetime | None:
    if fields.get(name) in (None, ""):
        return None
    moment = read_date(fields[name], name)
    if moment.year not in _YEARS:
        raise InputError(f"{name} is in the year {moment.year}; give the real date or none")
    return moment


def _switch(fields: Mapping[str, Any], name: str) -> bool:
    value = fields.get(name) or False
    switch = _SWITCHES.get(str(value).strip().lower())
    if switch is None:
        raise InputError(f"{name} must be true or false, not {str(value)[:40]}")
    return switch


def _list(fields: Mapping[str, Any], name: str) -> tuple[str, ...]:
    value = fields.get(name) or ()
    items = re.split("[,;|]", value) if isinstance(value, str) else value
    if not isinstance(items, list | tuple) or not all(isinstance(i, str | int) for i in items):
        raise InputError(f'{name} must be a list like ["deploy", "ci"]')
    return tuple(filter(None, (str(item).strip() for item in items)))


def _changed(
    fields: Mapping[str, Any], created_at: datetime, updated_at: datetime
) -> tuple[tuple[str, datetime], ...]:
    given = fields.get("changed") or {}
    if not isinstance(given, dict) or len(given) > _MAX_CHANGED:
        raise InputError('changed must be an object like {"text": "2026-03-15T09:30:00Z"}')
    times = {name: _moment(given, name) for name in given if re.fullmatch(r"[\w-]{1,64}", name)}
    if updated_at > created_at:
        # No export writes an empty field, so a person has cleared it, on the way to `updated_at`.
        cleared = (name for name in _CLEARABLE if fields.get(name) in (False, []))
        times = dict.fromkeys(cleared, updated_at - MILLISECOND) | times
    return tuple(sorted((name, min(at, updated_at)) for name, at in times.items() if at))


def _saves(value: object) -> Saves:
    advice = "saves must stay as it was exported; restore it, or leave it out"
    saves = shaped(value, dict[str, list[_SaveId]], advice)
    return Saves.of(saves.get("current", ()), saves.get("earlier", ()))


def _history(value: object) -> tuple[Revision, ...]:
    advice = 'history must be a list like [{"text": "…", "replaced_at": "2026-03-15"}]'
    given = (named(old.items()) for old in shaped(value, list[dict[str, Any]], advice))
    pairs = [(old.get("text"), _moment(old, "replaced_at")) for old in given]
    return shaped(pairs, tuple[Revision, ...], advice)
