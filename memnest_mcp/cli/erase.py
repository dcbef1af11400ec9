"""`purge`: erase for good, after a preview."""

import sys
from collections.abc import Sequence

import click

from ..errors import InputError
from ..nest import Nest
from ..records import Record
from ..redaction import mask_known, worth_masking
from .common import counted, open_nest, project_option_for, say, warn

_PREVIEWED = 20


@click.command()
@click.argument("ids", metavar="[ID]...", nargs=-1)
@click.option("--session", metavar="ID", help="The turns of this conversation.")
@project_option_for(help="The records of this project.")
@click.option("--matching", metavar="TEXT", help="Records that hold TEXT, in any letter case.")
@click.option("--trash", is_flag=True, help="The records in the trash.")
@click.option("--secret", metavar="KEY", help="Mask this secret's values, and keep the records.")
@click.option("--yes", "-y", is_flag=True, help="Do not ask for confirmation.")
def purge(
    ids: tuple[str, ...],
    session: str | None,
    project: str | None,
    matching: str | None,
    trash: bool,
    secret: str | None,
    yes: bool,
) -> None:
    """Erase records for good, from every file that memnest keeps.

    Conditions combine: --project shop --matching Acme erases the records of that project that
    mention Acme. It looks in every project unless you name one. This cannot be undone; `forget`
    can. If something cannot be erased, purge names it and exits with 1.
    """
    nest = open_nest()
    eraser = nest.transfer.eraser
    narrowed = bool(ids or trash) or session is not None or matching is not None
    if secret is not None:
        if narrowed or project is not None:
            raise InputError("--secret masks a value everywhere, so it takes no other condition")
        _mask(nest, secret, yes)
        return
    if not narrowed and project is None and not eraser.pending:
        raise InputError(
            "say what to purge: ids, --session, --project, --matching, --trash or --secret"
        )
    owner = None if project is None else nest.projects.known(project)
    records = []
    if narrowed or owner:
        records = eraser.select(ids, session=session, project=owner, matching=matching, trash=trash)
    whole_project = None if narrowed else owner
    if not records and not whole_project:
        say("No record matches." if narrowed else "Finishing an earlier purge.")
        exit_if_left(eraser.finish() + eraser.beyond_reach([], None if owner or ids else matching))
        return
    _preview(records)
    if ids:
        _say_what_stays(nest, records)
    what = counted(len(records), "record")
    also = f" and the project {whole_project.name}" if whole_project else ""
    _confirm(nest, f"Erase {what}{also}", yes)
    left = eraser.purge(records, matching=matching, project=whole_project)
    say(f"Purged {what}.")
    exit_if_left(left)


def _mask(nest: Nest, key: str, yes: bool) -> None:
    eraser = nest.transfer.eraser
    records, values = eraser.leaks(key), nest.vault.values(key)
    if not any(map(worth_masking, values)):
        raise InputError(f"{key} is too short or plain to tell from other text; use --matching")
    _preview(records, values)
    _confirm(nest, f"Mask {key} in {counted(len(records), 'record')}", yes or not records)
    left = eraser.mask(key, records)
    say(f"Masked {key} in {counted(len(records), 'record')}.")
    exit_if_left(left)


def _preview(records: Sequence[Record], secrets: Sequence[str] = ()) -> None:
    for record in records[:_PREVIEWED]:
        say(one_line(record, secrets))
    if len(records) > _PREVIEWED:
        say(f"… and {len(records) - _PREVIEWED:,} more")


def _say_what_stays(nest: Nest, records: Sequence[Record]) -> None:
    if repeats := nest.transfer.eraser.repeats(records):
        say(f"The same text stays in {counted(repeats, 'other record')}; --matching finds them.")
    earlier = {old_id for record in records for old_id, _ in nest.memories.history(record)}
    if staying := sorted(earlier - {record.id for record in records}):
        say(f"What this replaced stays, unless you name it too: {' '.join(staying)}")


def _confirm(nest: Nest, action: str, yes: bool) -> None:
    from ..memories.traces import automatic_backups

    if backups := automatic_backups(nest.store):
        say(
            f"This also deletes {counted(len(backups), 'automatic backup')} in {backups[0].parent}."
        )
    try:
        if yes or click.confirm(f"{action}? This cannot be undone."):
            return
    except click.Abort:
        say()
    raise InputError("nothing was erased; answer y, or give --yes")


def exit_if_left(left: Sequence[str]) -> None:
    if left:
        warn("Could not erase the text from:\n" + "".join(f"  {place}\n" for place in left))
        warn("If one was in use or out of reach, `memnest-mcp purge` alone tries it again.")
        sys.exit(1)


def one_line(record: Record, secrets: Sequence[str] = ()) -> str:
    text = " ".join(mask_known(record.text, secrets)[0][:400].split())
    where = record.project.name if record.project else "user"
    state = "" if record.state == "active" else f", {record.state}"
    return f"{record.id}  {record.kind}, {where}{state}  {text[:90]}{'…' * (len(text) > 90)}"
