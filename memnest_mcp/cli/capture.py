"""The `capture` command."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

import click

from ..capture.transcript import Tally
from ..text.plurals import counted
from .common import json_option, open_nest, say, say_json, warn
from .progress import stages


@click.command()
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path), metavar="[PATH]...")
@json_option
def capture(paths: tuple[Path, ...], as_json: bool) -> None:
    """Bring in past conversations from your agents' transcripts.

    Reads the transcripts where each host keeps them, or else the files and folders that you name.
    It keeps what was said, which files changed, what was committed, and the error lines of failed
    commands, with credentials masked. It is safe to interrupt and to run again.
    """
    with stages(unit="B", unit_scale=True) as report:
        tally = open_nest().capture(paths, progress=partial(report, "Reading"))
    if as_json:
        say_json(asdict(tally))
    else:
        say("\n".join(_report(tally)))
        for problem in tally.problems:
            warn(f"Problem: {problem}")
    if tally.problems:
        raise SystemExit(1)


def _report(tally: Tally) -> list[str]:
    if not tally.transcripts:
        return ["Found no transcripts. If they are kept elsewhere, name the file or folder."]
    lines = [
        f"Captured {counted(tally.turns, 'new turn')} and "
        f"{counted(tally.summaries, 'summary')} "
        f"from {counted(tally.transcripts, 'transcript')}."
    ]
    if tally.work or tally.failures:
        work, failures = counted(tally.work, "record"), counted(tally.failures, "failed command")
        lines.append(f"Kept {work} of work and {failures}.")
    if tally.redacted:
        lines.append(f"Masked {counted(tally.redacted, 'credential')}.")
    if tally.left_out:
        lines.append(
            f"Left out {counted(tally.left_out, 'message')}, by the settings capture_exclude, "
            "disabled_projects, enabled_projects and openclaw_sessions."
        )
    if tally.damaged:
        lines.append(f"Skipped {counted(tally.damaged, 'damaged record')}.")
    if tally.turns or tally.summaries:
        lines.append("Keyword search finds them now; `memnest-mcp warm` indexes their meaning.")
    return lines
