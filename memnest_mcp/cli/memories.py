"""remember, search, list, show, edit, forget and restore."""

import io
import sys
import textwrap
from functools import partial
from typing import Any

import click

from .. import records
from ..errors import InputError
from ..nest import Nest
from ..records import Shown
from ..replies import Replies
from ..system import times
from ..text import frame
from ..text.plurals import counted
from ..tree.nodes import Caller
from .common import (
    find_all,
    json_option,
    open_nest,
    period_options,
    project_option,
    say,
    say_json,
    say_notices,
    scope_options,
    together,
    warn,
    write_scope_option,
)

_PREVIEW = 400

_filter_options = together(
    scope_options,
    click.option("--kind", type=click.Choice(records.KINDS), help="Only this kind."),
    click.option("--tag", "tags", multiple=True, help="Only with this tag; repeatable."),
    click.option("--path", metavar="PATH", help="Only about this file or folder."),
    click.option("--branch", metavar="NAME", help="Only from this git branch."),
)
_guard_option = click.option(
    "--guard", metavar="COMMAND", help="Stop agents from running this command. It is no sandbox."
)


@click.command()
@click.argument("text", nargs=-1)
@click.option("--kind", type=click.Choice(records.MEMORY_KINDS), help="Default: fact.")
@write_scope_option(help="Default: project. `user` follows you into every project.")
@project_option
@click.option("--tag", "tags", multiple=True, help="Add a tag; repeatable.")
@click.option(
    "--path", "paths", multiple=True, metavar="PATH", help="A file it is about; repeatable."
)
@click.option("--supersedes", metavar="ID", help="The memory or turn that this corrects.")
@click.option("--pinned", is_flag=True, default=None, help="Put it in every briefing.")
@click.option("--expires", metavar="DATE", help="The last day on which it is recalled unasked.")
@_guard_option
@json_option
def remember(text: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Save a memory.

    Without TEXT, or with `-`, it is read from stdin.
    """
    nest = open_nest()
    whole = _stdin() if text in ((), ("-",)) else " ".join(text)
    nest.start_model()
    given = {name: value for name, value in options.items() if value != ()}
    saved = nest.remember(whole, agent="cli", **given)
    reply = Replies(nest).saved(saved, nest.similar(saved.record))
    if as_json:
        return say_json(reply)
    where = f"project {reply['project']}" if reply["project"] else "the user scope"
    say(f"{'Already saved as' if saved.existed else 'Saved'} {reply['id']} in {where}.")
    if guard := saved.record.guard:
        say(f"Agents are stopped at `{guard}`, until `memnest-mcp edit {reply['id']} --no-guard`.")
    if saved.redacted:
        masked = counted(saved.redacted, "secret")
        warn(f"Masked {masked}. To keep a credential, use `memnest-mcp secret set`.")
    for other in reply.get("conflicts", ()):
        warn(f"It disagrees with {other}. Forget the one that is wrong, or edit either.")
    for other in reply["similar"]:
        warn(f"It may replace {other['id']}: {textwrap.shorten(other['text'], 100)}")
    return say_notices(nest.notices(engines=False))


@click.command()
@click.argument("query", nargs=-1, required=True)
@click.option("-n", "--n-results", type=click.IntRange(1, 1000), default=5, help="Default: 5.")
@click.option("--source", type=click.Choice(records.SOURCES), default="all", help="Default: all.")
@_filter_options
@period_options
@click.option("--speaker", metavar="NAME", help="Only the turns of user, assistant or this name.")
@click.option("--order", type=click.Choice(records.ORDERS), default="relevance", help="Of hits.")
@click.option("--brief", is_flag=True, help="One line for each session.")
@click.option("--min-confidence", type=click.FloatRange(0, 1), help="0 withholds nothing.")
@json_option
def search(query: tuple[str, ...], as_json: bool, **options: Any) -> None:
    """Find memories and conversations by their words or by meaning."""
    nest = open_nest()
    nest.start_engines(foreground=True)
    found = nest.search(" ".join(query), **options)
    reply = Replies(nest).found(found, options["project"])
    if as_json:
        return say_json(reply)
    for hit, shown in zip(found.hits, reply["results"], strict=True):
        if found.brief:
            marks = [f"({name})" for name in ("outdated", "code_changed", "later") if name in shown]
            say("  ".join([shown["id"], shown["created_at"], shown["text"], *marks]))
            continue
        marks = [f"confidence {hit.confidence:.2f}"]
        marks += [f"in “{shown['title']}”"] if "title" in shown else []
        asked = textwrap.indent(f"{hit.in_reply_to}\n", "> ") if hit.in_reply_to else ""
        later = f"\nLater, in {hit.later.record.id}: {hit.later.text}" if hit.later else ""
        _show(hit.record, asked + shown["text"] + later, *marks, changed=shown.get("code_changed"))
    if not found.hits:
        say("Nothing stored answers that.")
        if found.withheld:
            warn(f"Withheld {counted(found.withheld, 'weak result')}; try --min-confidence 0.")
    return say_notices([reply.get("notice")])


@click.command("list")
@_filter_options
@click.option("--code-changed", is_flag=True, help="Only those whose code has changed since.")
@click.option("--trash", is_flag=True, help="List deleted records instead.")
@click.option("--recalled", is_flag=True, help="List what was injected into sessions instead.")
@click.option("--limit", type=click.IntRange(1, 1_000_000), default=20, help="Default: 20.")
@click.option("--cursor", metavar="ID", help="Go on after this record.")
@json_option
def list_(as_json: bool, recalled: bool, **options: Any) -> None:
    """List memories, newest first."""
    nest = open_nest()
    if recalled:
        return _list_recalled(nest, as_json, **options)
    listing = nest.newest(**options)
    if as_json:
        return say_json(Replies(nest).listing(listing, options["project"]))
    changed = nest.code_changed(listing.records, options["project"])
    for record in listing.records:
        _show(record, _preview(record), changed=changed.get(record.id))
    if listing.more:
        warn(f"There are more: add --cursor {listing.records[-1].id}")
    elif not listing.records:
        say("Nothing here. `--scope all` looks in every project.")
    return None


@click.command()
@click.argument("record_id", metavar="ID")
@click.option("--neighbors", type=click.IntRange(0, 1000), default=0, help="Turns on each side.")
@json_option
def show(record_id: str, neighbors: int, as_json: bool) -> None:
    """Print a record with its history, or a session:ID."""
    nest = open_nest()
    (target,) = find_all(nest, [record_id], bare=True)
    if isinstance(target, str):
        page = nest.browse(f"session:{target}", Caller(), scope="all")
        return say_json(Replies(nest).session(target, page)) if as_json else say(page)
    details = nest.get(target.id, neighbors)
    if as_json:
        return say_json(Replies(nest).detail(details))
    around = (*details.before, details.record, *details.after)
    changed = nest.code_changed(around)
    for shown in around:
        _show(shown, shown.text, changed=changed.get(shown.id))
    for old_id, (text, replaced_at) in details.history:
        say(f"Until {times.local_day(replaced_at)}, as {old_id}:\n{textwrap.indent(text, '  ')}\n")
    return None


@click.command()
@click.argument("record_id", metavar="ID")
@click.argument("words", metavar="[TEXT]...", nargs=-1)
@click.option("--text", help="The same as TEXT.")
@click.option("--kind", type=click.Choice(records.MEMORY_KINDS), help="Its new kind.")
@click.option("--pinned/--no-pinned", "--pin/--unpin", default=None, help="In every briefing.")
@_guard_option
@click.option("--no-guard", is_flag=True, help="Lift its guard.")
@json_option
def edit(
    record_id: str, words: tuple[str, ...], no_guard: bool, as_json: bool, **changes: Any
) -> None:
    """Change a memory's text, kind, pin or guard.

    The old text goes into its history. With `-`, the text is read from stdin.
    """
    if (words and changes["text"] is not None) or (no_guard and changes["guard"]):
        raise click.UsageError("give TEXT or --text, and --guard or --no-guard, but not both")
    text = " ".join(words) if words else changes["text"]
    changes |= {"text": _stdin() if text == "-" else text} | ({"guard": ""} if no_guard else {})
    if all(value is None for value in changes.values()):
        raise click.UsageError("say what to change: TEXT, --kind, --pin, --unpin or a guard")
    nest = open_nest()
    saved = nest.update(record_id, **changes)
    details = nest.get(saved.record.id)
    if as_json:
        return say_json(Replies(nest).updated(saved, details))
    return _show(details.record, details.record.text)


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def forget(ids: tuple[str, ...]) -> None:
    """Move records to the trash for 30 days.

    session:ID takes a whole session off the record, with whatever is said in it later.
    """
    nest = open_nest()
    undo = f"`restore` brings it back for {records.TRASH_DAYS} days."
    for target in find_all(nest, ids):
        if isinstance(target, str):
            moved = counted(nest.forget_session(target), "record")
            say(f"session:{target} is off the record, with {moved} in the trash. {undo}")
        else:
            say(f"Moved {nest.forget(target.id).id} to the trash. {undo}")


@click.command()
@click.argument("ids", metavar="ID...", nargs=-1, required=True)
def restore(ids: tuple[str, ...]) -> None:
    """Take records, or a session:ID, out of the trash."""
    nest = open_nest()
    for target in find_all(nest, ids):
        if isinstance(target, str):
            restored = counted(nest.restore_session(target), "record")
            say(f"Restored {restored} of session:{target}. `capture` adds what was said meanwhile.")
        elif (saved := nest.update(target.id, restore=True)).existed:
            say(f"{saved.record.id} says the same, so {target.id} was merged into it.")
        elif target.state == "active":
            say(f"{target.id} is not deleted.")
        else:
            say(f"Restored {target.id}.")


def _list_recalled(
    nest: Nest, as_json: bool, scope: str, project: str | None, limit: int, **filters: object
) -> None:
    if any(filters.values()):
        raise click.UsageError("--recalled combines only with --scope, --project and --limit")
    injections = nest.recalled(limit, scope=scope, project=project)
    shown = list(zip(nest.show(one.record for one in injections), injections, strict=True))
    changed = nest.code_changed((record for record, _ in shown), project)
    if as_json:
        render = partial(Replies(nest).record, changed=changed)
        results = [
            {**render(record), "recalled_in": one.session, "recalled_at": times.iso(one.at)}
            for record, one in shown
        ]
        return say_json({"results": results})
    for record, one in shown:
        into = f" into session:{one.session}" if one.session else ""
        mark = f"injected{into} at {one.at.astimezone():%Y-%m-%d %H:%M}"
        _show(record, _preview(record), mark, changed=changed.get(record.id))
    return None if shown else say("Nothing has been recalled here yet.")


def _stdin() -> str:
    if sys.stdin.isatty():
        raise InputError('give the text, as in: memnest-mcp remember "The API is on port 8080"')
    from ..transfer.readers.decoding import encoding_of

    piped = io.BytesIO(sys.stdin.buffer.read(4 * records.MAX_TEXT_BYTES + 8))  # Room for UTF-32.
    return piped.getvalue().decode(encoding_of(piped), "replace").strip("\ufeff\r\n")


def _preview(record: Shown) -> str:
    return record.text if len(record.text) <= _PREVIEW else f"{record.text[:_PREVIEW]}…"


def _show(record: Shown, text: str, *marks: str, changed: str | None = None) -> None:
    facts = [
        record.id,
        str(times.local_day(record.created_at)),
        record.project.name if record.project else "user",
        frame.team_origin(record) if record.team else record.speaker or record.kind,
        f"for {', '.join(record.paths)}" if record.imported_from and record.paths else "",
        *(f"#{tag}" for tag in record.tags),
        "pinned" if record.pinned else "",
        f"guards `{record.guard}`" if record.guard else "",
        "done" if record.done else "",
        "outdated" if record.outdated_by else "",
        *(f"disagrees with {other.id}" for other in record.conflicts),
        "expired" if record.expired(times.now()) else "",
        record.state if record.state != "active" else "",
        *marks,
    ]
    heading = "  ".join(filter(None, facts)).replace("\n", " ")
    text += f"\n(Code changed: {changed}.)" if changed else ""
    say(f"{heading}\n{textwrap.indent(text, '  ')}\n")
