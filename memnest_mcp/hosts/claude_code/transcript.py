"""Claude Code: one JSON record a line, each with its own session, folder and time."""

from collections.abc import Iterator
from pathlib import Path

from ...records import derived_id
from ..transcripts.messages import Json, Message, UnknownRecord, instant, text_blocks, visible

AGENT = "claude-code"

_BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "attachment", "cost-state",
    "custom-title", "file-history-snapshot", "last-prompt", "mode", "permission-mode", "pr-link",
    "progress", "queue-operation", "summary", "system", "tag", "tools-used", "worktree-state",
})  # fmt: skip
_INJECTED = ("system-reminder", "ide_opened_file", "ide_selection")
_NOT_TYPED = (
    "<command-", "<local-command-", "<bash-", "<task-notification>", "[Request interrupted",
    "Stop hook feedback:",
)  # fmt: skip


def recognizes(record: Json, path: Path) -> bool:
    if "type" in record and "sessionId" in record:
        return True
    return record.get("type") == "file-history-snapshot" or "leafUuid" in record


def read(record: Json, context: Json, path: Path) -> Iterator[Message]:
    speaker, content = _said(record)
    if speaker is None or record.get("isMeta") or record.get("isSidechain"):
        return
    blocks = text_blocks(content)
    if record.get("isCompactSummary"):
        speaker, text = None, visible(blocks, *_INJECTED)
    elif speaker == "user":
        origin = record.get("origin") or record.get("attachment", {}).get("origin") or {}
        if origin.get("kind", "human") != "human":
            return
        typed = (visible([block], *_INJECTED) for block in blocks)
        text = visible(block for block in typed if not block.startswith(_NOT_TYPED))
    else:
        text = visible(blocks)
    if not text:
        return
    uuid = record["uuid"]
    if fork := record.get("forkedFrom"):
        # The copy names only its parent's record, which may be a copy too: leave it to the parent.
        if path.with_name(f"{fork['sessionId']}.jsonl").exists():
            return
        uuid = fork["messageUuid"]
    yield Message(
        id=derived_id(AGENT, uuid),
        speaker=speaker,
        text=text,
        at=instant(record["timestamp"]),
        session=record["sessionId"],
        cwd=record.get("cwd"),
        branch=record.get("gitBranch"),
    )


def _said(record: Json) -> tuple[str | None, str | list[Json] | None]:
    match record:
        case {"isApiErrorMessage": True} | {"message": {"model": "<synthetic>"}}:
            return None, None
        case {"type": "user" | "assistant" as speaker}:
            return speaker, record["message"]["content"]
        case {"attachment": {"type": "queued_command", "commandMode": "prompt"} as queued}:
            return "user", queued["prompt"]
    if record.get("type") not in _BOOKKEEPING:
        raise UnknownRecord
    return None, None
