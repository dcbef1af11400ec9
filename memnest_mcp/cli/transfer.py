"""`import`, `export` and `sync`."""

import sys
from collections import deque
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict
from pathlib import Path
from typing import Any, BinaryIO

import click

from ..errors import InputError
from ..records import WRITE_SCOPES, Record
from ..system.files import replacing
from ..text.plurals import counted
from ..transfer.exporting import is_export
from ..transfer.importing import Report
from .common import json_option, open_nest, project_option_for, say, say_json, say_notices, warn
from .erase import exit_if_left, one_line
from .progress import stages

_PREVIEWED = 20
_MAX_PASSPHRASE = 4096  # Bytes.
_NOT_SYNCED = """\
The vault and the settings do not travel. On each machine, store your secrets with `secret set`,
or they are not masked there, and repeat your exclusions (capture_exclude, disabled_projects,
enabled_projects), or what they cover is captured there and synced."""
_SCOPE = click.Choice(WRITE_SCOPES, case_sensitive=False)
_PATH = click.Path(path_type=Path, allow_dash=True)


@click.command("import")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True, type=_PATH)
@project_option_for(help="The project for records that name none.")
@click.option("--scope", type=_SCOPE, help="The scope for records that name none.")
@click.option("--encoding", metavar="NAME", help="The files' encoding, if it is not detected.")
@click.option("--dry-run", is_flag=True, help="Show what would be imported, and change nothing.")
@json_option
def import_(paths: tuple[Path, ...], dry_run: bool, as_json: bool, **options: Any) -> None:
    """Bring in an export, Markdown memory files or a folder of them.

    Takes JSON Lines or a JSON array of records (only "text" is required), CLAUDE.md, AGENTS.md,
    MEMORY.md, the rules of Cursor, Cline and Copilot, Claude's auto-memory folders, OpenClaw's
    dated logs, notes, the data exports of ChatGPT and claude.ai, and the official MCP memory
    server's file. PATH may be - for standard input.

    Importing twice adds nothing, and if one file is broken, nothing is imported.
    """
    nest = open_nest()
    say_notices(nest.notices(engines=False))
    shown: deque[Record] = deque(maxlen=_PREVIEWED)
    with stages() as advance:
        options |= {"progress": advance, "preview": shown.append}
        report = nest.import_files(paths, dry_run=dry_run, **options)
    if as_json:
        added_to = [{"project": name, "records": n} for name, n in report.added_to.items()]
        say_json(asdict(report) | {"added_to": added_to})
    else:
        if dry_run:
            for record in shown:
                say(one_line(*nest.show([record])))
        _describe(report, "Would import" if dry_run else "Imported")
        _describe_conflicts(report.conflicts)
        if report.added > 200 and not dry_run:
            say("They are found by keyword now, and by meaning after `memnest-mcp warm`.")
    if not dry_run:
        exit_if_left(nest.finish_erasure())


@click.command()
@click.argument("file", required=False, type=_PATH)
@project_option_for(help="Only this project. Default: everything.")
@click.option(
    "--markdown",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Write the tree of this project and the user as Markdown files to read, instead.",
)
@click.option(
    "--no-conversations",
    is_flag=True,
    help="Only memories: leave out turns, work, failures and summaries.",
)
@click.option("--force", is_flag=True, help="Replace FILE even if it is not an earlier export.")
def export(
    file: Path | None,
    project: str | None,
    markdown: Path | None,
    no_conversations: bool,
    force: bool,
) -> None:
    """Write everything but secrets as JSON Lines.

    Writes to FILE, or to standard output. Conversations, history, the trash and project identity
    are included, so `import` on another machine loses nothing.
    """
    nest = open_nest()
    if markdown:
        if file:
            raise InputError("give a FILE or --markdown DIR, not both")
        if no_conversations:
            raise InputError("the Markdown tree quotes conversations; export to a FILE instead")
        written, kept = nest.export_markdown(markdown, project)
        say(f"Wrote {counted(len(written), 'file')} to {markdown}.")
        for path in kept:
            warn(f"Left {path} as it is, since you wrote or changed it.")
        return
    say_notices(nest.notices(engines=False))
    file = None if file == Path("-") else file
    with (
        _opened(file, nest.settings.home, force) if file else nullcontext(sys.stdout.buffer) as out
    ):
        counts = nest.export(out, project, conversations=not no_conversations)
    if file:
        warn(f"Exported {counted(counts.records, 'record')} to {file}.")
    if counts.captured:
        warn(
            f"It includes {counted(counts.conversations, 'conversation')} "
            f"({counted(counts.captured, 'record')}); --no-conversations leaves them out."
        )


def _opened(file: Path, home: Path, force: bool) -> AbstractContextManager[BinaryIO]:
    if file.is_dir() or not file.parent.is_dir():
        raise InputError(f"cannot write {file}; give a file's name, in a folder that exists")
    if file.resolve().parent == home.resolve() and file.suffix != ".jsonl":
        raise InputError(f"{file} could be one of memnest's own files; export to another folder")
    if file.exists() and not file.is_file():  # A pipe or a device.
        return file.open("wb")
    if file.exists() and not force and not is_export(file):
        raise InputError(f"{file} exists and is not an export; give another file, or --force")
    return replacing(file.resolve())


@click.command()
@click.argument("folder", metavar="[DIR]", required=False, type=click.Path(path_type=Path))
@click.option("--off", is_flag=True, help="Stop syncing. The files stay in the folder.")
def sync(folder: Path | None, off: bool) -> None:
    """Keep machines in step through a folder that you already sync.

    Give DIR once on each machine, with the same passphrase, which is asked for unless
    MEMNEST_SYNC_PASSPHRASE is set. From then on running servers keep it up, and `sync` alone does
    it right now. The files in DIR are encrypted; for plain ones, use `export`.
    """
    if folder and off:
        raise InputError("give a folder or --off, not both")
    nest = open_nest()
    if folder or off:
        nest.use_sync_folder(folder, _ask_passphrase)
    if off:
        say("Sync is off.")
        return
    reports, after_restore = nest.sync(_ask_passphrase)
    if after_restore:
        say("A backup was restored here. Sync now brings back what was changed since that backup.")
    for report in reports:
        if report.added or report.updated or report.purged:
            _describe(report, "Received")
    status = nest.sync_status() or {}
    others = counted(status["other_machines"], "other machine")
    say(f"Synced with {others} through {status['folder']}.")
    if folder:
        say(_NOT_SYNCED)
    _describe_conflicts(status["conflicts"])
    say_notices(f"{note}." for note in status["old_files"])
    for problem in status["problems"]:
        warn(f"{problem[0].upper()}{problem[1:]}.")
    exit_if_left(nest.finish_erasure())
    if status["problems"]:
        sys.exit(1)


def _ask_passphrase(is_new: bool) -> str:
    if not sys.stdin.isatty():
        return sys.stdin.buffer.readline(_MAX_PASSPHRASE).decode("utf-8-sig", "surrogateescape")
    if is_new:
        warn("Choose a passphrase of several words. Each machine needs the same one.")
    return str(click.prompt("Passphrase", hide_input=True, confirmation_prompt=is_new, err=True))


def _describe(report: Report, verb: str) -> None:
    others = {
        "updated": report.updated,
        "no longer in their file and retired": report.retired,
        "purged": report.purged,
        "already here": report.unchanged,
        "purged earlier and left out": report.kept_out,
    }
    parts = [f"{count:,} {what}" for what, count in others.items() if count]
    if report.redacted:
        parts.append(f"{counted(report.redacted, 'secret')} masked")
    say(", ".join([f"{verb} {counted(report.added, 'new record')}", *parts]) + ".")
    for project, count in report.added_to.most_common(20):
        say(f"  {count:,} in " + (f"the project {project}" if project else "the user scope"))
    say_notices(f"{note}." for note in report.notes[:20])


def _describe_conflicts(conflicts: list[list[str]]) -> None:
    for ids in conflicts:
        say(f"Conflict: {' and '.join(ids)} are versions of one memory; `forget` the wrong one.")
