"""The conversations in the data exports of ChatGPT and claude.ai.

Both keep every version of an edited or regenerated message, as a tree. Only the branch that the
user saw last is read, and of that only what the user and the assistant said to each other.
"""

import re
from collections.abc import Iterator, Mapping
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple

from ...records import MAX_LABEL_LENGTH, MAX_TEXT_BYTES, ON_REQUEST, TITLE, Record, derived_id
from ...text.dates import read_date
from ...work import Work
from ..drafts import CLAUDE_AI, UNDATED, Source, draft_record
from ..native import T, shaped
from . import front_matter
from .markdown import split

Json = dict[str, Any]

# The files that are read, by the end of their path, and the fields that mark their content.
FILES = r"""(?ix) (?:^|/) (?:
    conversations(?:[-_]\d+)? | memories | (?:memories|projects)/[^/]+ | manifest-[^/]+
) \.json$"""
FIELDS = (
    *("mapping", "chat_messages", "data_files", "account_uuid"),
    *("conversations_memory", "project_memories", "memory_files", "prompt_template"),
)
# claude.ai's export comes as several zips. A browser may number a download, or unpack it.
PART = r"(?:conversations|memories|projects)-\d{3}(?: ?\(\d+\))?"
UNUSED_PART = rf"(?!{PART})[a-z_]+-\d{{3}}\.zip"
_PIECE = MAX_TEXT_BYTES // 8  # Characters. They fit a record in any script, masks included.
_SPEAKERS = {"user": "user", "human": "user", "assistant": "assistant"}
# ChatGPT marks up names and citations with characters for private use; before 2025, with brackets.
_ENTITY = '\ue200entity\ue202\\["[^"]*", ?"([^"]*)"[^\ue200\ue201]*\ue201'
_CITATION = " ?(?:\ue200[^\ue200\ue201]*\ue201|【[^【】†]*†[^【】]*】)|[\ue200-\ue206]"
_TOOL_PLACEHOLDER = r"(?:```\n)?This block is not supported on your current device yet\.(?:\n```)?"


class _Message(NamedTuple):
    parent: str
    speaker: str | None  # None for a tool's or a hidden message.
    text: str
    at: datetime


def read_chat(fields: Json, source: Source) -> Iterator[Record]:
    """The records of one conversation, or of what claude.ai remembers."""
    if "mapping" in fields:
        agent, messages = "chatgpt", dict(_chatgpt(fields))
    elif "chat_messages" in fields:
        agent, messages = "claude.ai", dict(_claude(fields))
    elif "data_files" in fields:
        _check_downloads(fields, source)
        return
    else:
        yield from _claude_memory(fields, source)
        return
    title = " ".join(_text(fields, "title", "name").split())[:MAX_LABEL_LENGTH]
    at = _time(fields)
    session = _text(fields, "conversation_id", "id", "uuid") or derived_id(title, str(at))
    labels = {"agent": agent, "session": session[:MAX_LABEL_LENGTH]}
    turns = []
    for name in _last_branch(messages, _text(fields, "current_node", "current_leaf_message_uuid")):
        _, speaker, text, said_at = messages[name]
        at = max(at, said_at)  # Some messages have no time, or one that is out of order.
        for number, piece in enumerate(_pieces(text.strip(), source) if speaker else ()):
            id_ = derived_id(agent, session, name, str(number))
            turns.append(draft_record(piece, at, id=id_, kind="turn", speaker=speaker, **labels))
    yield from turns
    if turns and title:
        id_, text = derived_id(agent, session, TITLE), Work(title=title).text
        yield draft_record(text, turns[0].created_at, id=id_, kind="work", tags=(TITLE,), **labels)


def _chatgpt(conversation: Json) -> Iterator[tuple[str, _Message]]:
    for name in _part(conversation, "mapping", dict):
        node = _part(conversation["mapping"], name, dict)
        message = _part(node, "message", dict)
        content = _part(message, "content", dict)
        shown = (
            content.get("content_type", "text") in ("text", "multimodal_text")
            and message.get("recipient") in (None, "all")  # Anything else is a tool.
            and message.get("channel") != "analysis"
            and not _part(message, "metadata", dict).get("is_visually_hidden_from_conversation")
        )
        # A part that is no string is a picture, a sound, or the transcript of one.
        parts = (p.get("text") if isinstance(p, dict) else p for p in _part(content, "parts", list))
        text = "\n".join(part for part in parts if isinstance(part, str))
        text = re.sub(_CITATION, "", re.sub(_ENTITY, r"\1", text))
        speaker = _SPEAKERS.get(_text(_part(message, "author", dict), "role").lower())
        at = _time(message)
        yield name, _Message(_text(node, "parent"), speaker if shown else None, text, at)


def _claude(conversation: Json) -> Iterator[tuple[str, _Message]]:
    messages = _part(conversation, "chat_messages", list[Json])
    names = [_text(message, "uuid") or str(number) for number, message in enumerate(messages)]
    # Older exports are a plain list.
    linked = not {_text(m, "parent_message_uuid") for m in messages}.isdisjoint(names)
    for before, name, message in zip(["", *names], names, messages, strict=False):
        # `text` is a copy of the blocks that has the model's thinking mixed in.
        blocks = _part(message, "content", list[Json])
        said = (_text(block, "text") for block in blocks if block.get("type") == "text")
        text = "\n\n".join(filter(None, said)) if blocks else _text(message, "text")
        parent = _text(message, "parent_message_uuid") if linked else before
        speaker = _SPEAKERS.get(_text(message, "sender").lower())
        at = _time(message)
        yield name, _Message(parent, speaker, re.sub(_TOOL_PLACEHOLDER, "", text), at)


def _claude_memory(fields: Json, source: Source) -> Iterator[Record]:
    """What belongs to one of claude.ai's projects must not be injected into every project here."""
    if fields.get("docs"):
        source.note("left out the project's documents")
    name = _text(fields, "name")
    notes = [
        ("", _text(fields, "conversations_memory"), False),
        *(("", str(text or ""), True) for text in _part(fields, "project_memories", dict).values()),
        *((name, _text(fields, field), True) for field in ("description", "prompt_template")),
    ]
    for file in _part(fields, "memory_files", list[Json]):
        path, head = PurePosixPath(_text(file, "path")), front_matter.read(_text(file, "content"))
        body = re.sub(r"(?m)^- \[stated\] ", "- ", head.body)
        notes.append((head.text("name") or path.stem, body, "projects" in path.parts))
    imported_from = (f"{CLAUDE_AI}{derived_id(_text(fields, 'account_uuid', 'uuid'))[:8]}",)
    for title, text, of_project in notes:
        for piece in filter(lambda piece: piece.body, split(source.mask(text))):
            titled = piece._replace(headings=(*filter(None, [title]), *piece.headings))
            tags = (ON_REQUEST,) * of_project
            yield draft_record(titled.text, tags=tags, imported_from=imported_from)


def _check_downloads(manifest: Json, source: Source) -> None:
    files = _part(manifest, "data_files", list[Json])
    names = (PurePosixPath(_text(file, "filename")) for file in files)
    here = [path.name for path in Path(source.name).parent.glob("*")]
    for part in (name.stem for name in names if re.fullmatch(PART, name.stem)):
        if not any(name.startswith(part) for name in here):
            source.note(f"it lists {part}.zip; download that too, and import their folder")


def _last_branch(messages: Mapping[str, _Message], leaf: str) -> list[str]:
    """From the first message to `leaf` or, failing that, to the latest that nothing follows."""
    if leaf not in messages:
        parents = {message.parent for message in messages.values()}
        leaves = [name for name in reversed(list(messages)) if name not in parents]
        leaf = max(leaves, key=lambda name: messages[name].at, default="")
    branch: dict[str, None] = {}
    while leaf in messages and leaf not in branch:
        branch[leaf] = None
        leaf = messages[leaf].parent
    return list(reversed(branch))


def _pieces(text: str, source: Source) -> list[str]:
    if len(text) > _PIECE:
        text = source.mask(text)
    pieces = (text[start : start + _PIECE] for start in range(0, len(text), _PIECE))
    return [piece for piece in pieces if piece.strip()]


def _time(fields: Json) -> datetime:
    name = "create_time" if "create_time" in fields else "created_at"
    return read_date(fields[name], name) if fields.get(name) else UNDATED


def _text(fields: Json, *names: str) -> str:
    """The first of these fields that is given."""
    return next(filter(None, (str(fields.get(name) or "") for name in names)), "")


def _part(fields: Json, name: str, shape: type[T]) -> T:
    advice = f"{name[:40]!r} is not as ChatGPT or claude.ai exports it; export again"
    return shaped(fields.get(name), shape, advice)
