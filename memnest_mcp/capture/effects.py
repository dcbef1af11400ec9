"""How a shell command ended and what it changed, as far as its words and output show. Pure."""

import posixpath
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..hosts.transcripts.messages import Command
from ..records import well_formed
from ..redaction import redact, strip_escapes
from ..shell import parser, runs
from ..shell.commands import SimpleCommand
from ..work import Change

_OUTPUT_READ = 100_000  # Characters, at each end.
_EXPANDED = re.compile(r"[*?$`{]")


class Execution(NamedTuple):
    """A command line that ran. Credentials are masked in all of it but the output."""

    line: str
    commands: list[SimpleCommand]
    output: str
    run: runs.Run


def execution(command: Command, secrets: Sequence[str] = ()) -> Execution:
    """Text is masked before anything is cut out of it, or a credential could lose its label."""
    line, _ = redact(well_formed(command.line[: parser.MAX_LENGTH]), secrets)
    commands = parser.parse(line)
    only_views = all(one.only_views or one.is_housekeeping for one in commands)
    output = "" if only_views else strip_escapes(command.shortened(_OUTPUT_READ).output)
    run = runs.judge(commands, command.exit_code, output)
    if run.failed and (masked := redact(well_formed(output), secrets)[0]) != output:
        run = runs.judge(commands, command.exit_code, masked)
    return Execution(line, commands, output, run)


def edits(command: SimpleCommand) -> Iterator[Change]:
    """Paths are as the command gives them. Those that the shell would expand are not known."""
    words = command.words[command.name[:2] in (("git", "rm"), ("git", "mv")) :]
    files = [word for word in words[1:] if word and not word.startswith("-")]
    found = [Change("Edited", path) for path in command.writes if not command.acts]
    if words[0] == "rm" and "--cached" not in words:
        found += (Change("Deleted", path) for path in files)
    elif words[0] == "mv" and len(files) == 2:
        old, new = files
        into_folder = new.endswith("/") or ("." in old[1:] and "." not in new[1:])
        new = posixpath.join(new, posixpath.basename(old)) if into_folder else new
        found.append(Change("Renamed", new, old))
    elif words[0] in ("sed", "perl") and any(re.match(r"-p?i", word) for word in words):
        found += (Change("Edited", path) for path in files[1:] if re.fullmatch(r"[\w./-]+\w", path))
    return (edit for edit in found if not _EXPANDED.search(edit.path + (edit.old_path or "")))
