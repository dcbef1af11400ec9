"""why: the requests, reasons and memories behind a file, line, symbol, commit or pull request."""

import shutil
import textwrap

import click

from ..replies import Replies
from ..system.times import local_day
from ..text import frame, snippets
from ..text.plurals import counted
from ..why.stories import Story
from ..why.why import Explanation
from .common import harmless, json_option, open_nest, project_option, say, say_json

_LABELS = {"request": "Asked", "proposal": "Proposed", "answer": "Chose", "plan": "Plan"}
_MAX_WIDTH, _MARGIN = 100, 13  # Columns.
_MEMORY_LENGTH, _CODE_LENGTH, _MESSAGE_LENGTH = 400, 200, 700  # Characters.


@click.command()
@click.argument("target", metavar="PATH[:LINE]|SYMBOL|COMMIT|#PR", nargs=-1, required=True)
@click.option(
    "-n", "--limit", type=click.IntRange(1, 1000), default=5, help="Exchanges. Default: 5."
)
@project_option
@json_option
def why(target: tuple[str, ...], limit: int, project: str | None, as_json: bool) -> None:
    """Show the requests and reasons behind some code or a change.

    A line is followed through git blame to the conversation that wrote it. PATH may be a folder, a
    bare file name or a path's tail, and COMMIT anything that git takes, such as HEAD~2. A pull
    request is given by its number or its URL.
    """
    nest = open_nest()
    found = nest.why(" ".join(target), project=project, limit=limit)
    if as_json:
        return say_json(Replies(nest).explanation(found))
    _head(found)
    if found.memories:
        _heading("Memories")
    for memory in found.memories:
        origin = f"({frame.team_origin(memory)}) " if memory.team else ""
        text, day = snippets.clipped(memory.text, _MEMORY_LENGTH), local_day(memory.created_at)
        _row(memory.kind.capitalize(), f"{origin}{text} [{memory.id}, {day}]")
        if label := found.code_changed.get(memory.id):
            _row("", f"({label})")
    for story in found.stories:
        _story(story, found)
    for commit in found.commits:
        _heading(f"{local_day(commit.created_at)}  {commit.commits[0][:10]}  {commit.speaker}")
        subject, _, body = commit.text.partition("\n")
        _message(subject, body)
    if found.more:
        say(f"\n{counted(found.more, 'more exchange')}: add -n {limit + found.more}.")
    return None


def _head(found: Explanation) -> None:
    click.secho(harmless(found.title), bold=True)
    if found.code:
        _row("Code", found.code[:_CODE_LENGTH])
    if commit := found.commit:
        origin = f"{commit.hash[:10]}, {commit.author}, {local_day(commit.authored)}"
        _message(f"{commit.subject} ({origin})", commit.body)
    if found.earlier_names:
        _row("Formerly", ", ".join(found.earlier_names))
    if found.note:
        say("\n" + textwrap.fill(found.note, _width(), break_long_words=False))


def _story(story: Story, found: Explanation) -> None:
    work = story.work
    when = f"{work.created_at.astimezone():%Y-%m-%d %H:%M}"
    _heading("  ".join(filter(None, (when, work.agent, work.branch))))
    for role, record, text in story.parts:
        mark = f"(Since corrected: see {record.outdated_by}.) " if record.outdated_by else ""
        _row(_LABELS.get(role, role.capitalize()), mark + text)
    _row("Did", story.work_done(found.path))
    if label := found.code_changed.get(work.id):
        _row("Since", label)
    last = story.parts[-1].record if story.parts else work
    _row("In full", f"memnest-mcp show {last.id} --neighbors 5")


def _message(subject: str, body: str) -> None:
    _row("Commit", subject)
    if body:
        _row("Message", snippets.clipped(body, _MESSAGE_LENGTH))


def _heading(text: str) -> None:
    click.secho("\n" + harmless(text).replace("\n", " "), bold=True)


def _row(label: str, text: str) -> None:
    wrapper = textwrap.TextWrapper(
        _width() - _MARGIN, break_long_words=False, break_on_hyphens=False
    )
    lines = []
    for line in text.splitlines():
        wrapper.subsequent_indent = "  " if line.startswith("- ") else ""
        lines += wrapper.wrap(line)
    margin = click.style(f"  {label:{_MARGIN - 3}} ", dim=True)
    click.echo(margin + harmless(f"\n{'':{_MARGIN}}".join(lines)))


def _width() -> int:
    return max(40, min(shutil.get_terminal_size((_MAX_WIDTH, 0)).columns, _MAX_WIDTH))
