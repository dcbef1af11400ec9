"""Draws docs/view.png: `python -m eval.screenshot`. Needs Chromium and a Korean font.

The store is the coding set spread over a year, with its questions and answers as conversations,
and one made-up session of work.
"""

import json
import random
import shutil
import tempfile
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from typing import Any

from playwright.sync_api import sync_playwright

from memnest_mcp.nest import Nest
from memnest_mcp.records import Project, Record, new_id
from memnest_mcp.settings import Settings
from memnest_mcp.system import times
from memnest_mcp.view import page

ROOT = Path(__file__).parent.parent
AGENTS = ("claude-code", "codex", "pi", "opencode")
RETRY, TEST = "payments/retry.py", "tests/test_retry.py"
SESSION: list[tuple[str, dict[str, Any]]] = [
    ("A retried payment was charged twice. Make retries safe.", {"speaker": "user"}),
    ("Let me see how the key is made:", {"speaker": "assistant"}),
    (
        f"Committed 4be0a1c: Reuse one idempotency key across retries\nEdited {RETRY}\n"
        f"Created {TEST}\nPassed: pytest",
        {"kind": "work", "paths": (RETRY, TEST), "commits": ("4be0a1c",)},
    ),
    (
        f"Failed: pytest\n  AssertionError: charged 2 times\nPassed after:\n- Edited {RETRY}",
        {"kind": "failure", "paths": (RETRY,)},
    ),
    (
        "[x] Reuse the key\n[ ] Refund the orders that were charged twice",
        {"kind": "work", "tags": ("todos",)},
    ),
    (
        "Each attempt made a new key. Now all attempts share the order's key.",
        {"speaker": "assistant"},
    ),
]


def fill(nest: Nest) -> None:
    data = json.loads((ROOT / "eval/data/coding.json").read_bytes())
    answers = {memory["id"]: memory for memory in data["memories"]}
    questions = [
        query for query in data["queries"] if query["relevant"] and len(query["query"]) > 30
    ]
    names = sorted({query["project"] for query in questions})
    projects: dict[str | None, Project] = {
        name: nest.services.store.projects.create(name) for name in names
    }
    chance, now = random.Random(3), times.now()

    def put(text: str, minutes_ago: int, project: str | None, **fields: Any) -> None:
        at = now - timedelta(minutes=minutes_ago)
        record = Record(id=new_id(), text=text, created_at=at, updated_at=at)
        record = replace(record, project=projects.get(project), **fields)
        nest.services.store.records.put(nest.services.gate.admit(record))

    for memory in answers.values():
        age = int(chance.triangular(0, 300, 0) * 1440)
        put(
            memory["text"], age, memory["project"], kind=memory["kind"], agent=chance.choice(AGENTS)
        )
    for day in range(368):
        weekend = (now - timedelta(days=day)).weekday() > 4
        for number in range(chance.choice((0, 0, 0, 1) if weekend else (0, 1, 1, 2, 3))):
            question, age = chance.choice(questions), day * 1440 + 20 + number * 60
            said = {"kind": "turn", "session": new_id(), "agent": chance.choice(AGENTS)}
            put(question["query"], age, question["project"], speaker="user", **said)
            answer = answers[question["relevant"][0]]["text"]
            put(answer, age - 1, question["project"], speaker="assistant", **said)
    said = {"kind": "turn", "session": new_id(), "agent": AGENTS[0], "branch": "main"}
    for step, (text, fields) in enumerate(SESSION):
        put(text, len(SESSION) - step, names[-1], **said | fields)
    first = "Payment retries stop after 3 attempts."
    old = nest.remember(first, project=names[-1], kind="decision", agent=AGENTS[0]).record
    new = "Payment retries stop after 5 attempts and reuse one `Idempotency-Key`."
    labels = {"pinned": True, "tags": ("payments",), "paths": (RETRY,), "agent": AGENTS[1]}
    nest.remember(new, supersedes=old.id, **labels)


def main() -> None:
    with tempfile.TemporaryDirectory() as home, sync_playwright() as playwright:
        nest = Nest(replace(Settings.load(), home=Path(home)).reloaded())
        fill(nest)
        nest.warm()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_page(viewport={"width": 1360, "height": 1100}, offline=True)
        tab.goto(page.write(nest).as_uri())
        tab.get_by_text("earlier version").click()
        tab.mouse.move(0, 0)
        tab.screenshot(path=ROOT / "docs/view.png")


if __name__ == "__main__":
    main()
