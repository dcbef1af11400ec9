"""Claude Code: one JSON record a line, each with its own session, folder and time."""

import re
from collections.abc import Iterator
from pathlib import Path

from ...records import PLAN, REPORT, derived_id
from ..transcripts.messages import (
    CALLS,
    COMMAND,
    HOST,
    Event,
    Json,
    Message,
    Step,
    Title,
    UnknownRecord,
    element,
    instant,
    text_blocks,
    visible,
)
from . import tools

AGENT = "claude-code"

_BOOKKEEPING = frozenset({
    "agent-color", "agent-name", "agent-setting", "ai-title", "api-request", "api-request-blob",
    "api-request-route", "api-request-shape", "atis-latch", "attachment", "cost-state",
    "custom-title", "file-history-snapshot", "last-prompt", "mode", "permission-mode", "pr-link",
    "progress", "queue-operation", "summary", "system", "tag", "tools-used", "worktree-state",
})  # fmt: skip
_INJECTED = ("system-reminder", "ide_opened_file", "ide_selection")
_NOT_TYPED = ("<command-", "<local-command-", "<bash-", "[Request interrupted")
_FROM_HOOKS = re.compile(
    r"Operation stopped by hook|(?:\w+(?::\w+)? )?hook (?:feedback|blocking error)"
)
_PASTED_PLAN = "Implement the following plan:"
_AFTER_PLAN = "If you need specific details from before exiting plan mode"
_TITLES = {"custom-title": "customTitle", "ai-title": "aiTitle"}


def recognizes(record: Json, path: Path) -> bool:
    if "type" in record and "sessionId" in record:
        return True
    return record.get("type") == "file-history-snapshot" or "leafUuid" in record


def read(record: Json, context: Json, path: Path) -> Iterator[Event]:
    speaker, content = _said(record)
    if (title := _TITLES.get(record.get("type", ""))) and record.get(title) and "at" in context:
        yield from _title(record, record[title], context)
    if speaker is None or record.get("isMeta") or record.get("isSidechain"):
        return
    uuid = record["uuid"]
    if fork := record.get("forkedFrom"):
        # The copy names only its parent's record, which may be a copy too: leave it to the parent.
        if path.with_name(f"{fork['sessionId']}.jsonl").exists():
            return
        uuid = fork["messageUuid"]
    where: Json = {
        "at": instant(record["timestamp"]),
        "session": record["sessionId"],
        "cwd": record.get("cwd"),
        "branch": record.get("gitBranch"),
        "automated": str(record.get("entrypoint")).startswith("sdk"),
    }
    said = _message(record, speaker, text_blocks(content))
    if said["text"]:
        yield Message(id=derived_id(AGENT, uuid), **said, **where)
    for call_id, done in tools.finished(record, content, context.setdefault(CALLS, {})):
        identity = derived_id(AGENT, call_id)
        if isinstance(done, dict):
            yield Message(id=identity, **done, **where)
        else:
            yield Step(id=identity, action=done, **where)
    context.update(at=record["timestamp"], cwd=where["cwd"], branch=where["branch"])


def _title(record: Json, text: str, context: Json) -> Iterator[Step]:
    """It has no time or folder of its own. One that the user gave outranks the host's."""
    context["named"] = context.get("named") or record["type"] == "custom-title"
    if record["type"] == "custom-title" or not context["named"]:
        where = {"cwd": context["cwd"], "branch": context["branch"], "at": instant(context["at"])}
        identity = derived_id(AGENT, record["sessionId"], context["at"], text)
        yield Step(id=identity, action=Title(text), session=record["sessionId"], **where)


def _message(record: Json, speaker: str, blocks: list[str]) -> Json:
    """Who really said it, and what."""
    if record.get("isCompactSummary"):
        return {"speaker": None, "text": visible(blocks, *_INJECTED)}
    if speaker != "user":
        return {"speaker": speaker, "text": visible(blocks)}
    typed = [visible([block], *_INJECTED) for block in blocks]
    if command := _slash_command("\n".join(typed)):
        return {"speaker": "user", "text": command, "form": COMMAND}
    text = visible(block for block in typed if not block.startswith(_NOT_TYPED))
    origin = record.get("origin") or record.get("attachment", {}).get("origin") or {}
    if text.startswith(_PASTED_PLAN):
        plan = text.removeprefix(_PASTED_PLAN).partition(_AFTER_PLAN)[0].strip()
        if "planContent" in record or _AFTER_PLAN in text or plan.startswith("#"):
            return {"speaker": "assistant", "text": plan, "form": PLAN, "prompts": True}
    if text.startswith("<task-notification>") and (report := element(text, "result")):
        return {"speaker": "subagent", "text": report, "form": REPORT}
    if text.startswith("<teammate-message"):
        return {"speaker": "teammate", "text": element(text, "teammate-message"), "prompts": True}
    by_host = text.startswith("<task-notification>") or _FROM_HOOKS.match(text)
    return {
        "speaker": HOST if by_host or origin.get("kind", "human") != "human" else "user",
        "text": text,
    }


def _slash_command(text: str) -> str:
    """Those that the host answers itself, such as /model, start with their name and take a word."""
    if not text.startswith("<command-"):
        return ""
    words = element(text, "command-args")
    prompts = text.startswith("<command-message>") or len(words.split()) > 1
    return f"{element(text, 'command-name')} {words}".strip() if prompts else ""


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
