"""projects: list, rename and merge them."""

import click

from ..records import Shard
from .common import counted, json_option, name_or_path, open_nest, say, say_json


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def projects(context: click.Context, as_json: bool) -> None:
    """List, rename or merge projects."""
    if context.invoked_subcommand is None:
        context.invoke(list_, as_json=as_json)


@projects.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the projects, with their sizes and where they were seen."""
    nest = open_nest()
    counts = nest.store.records.counts()
    rows = []
    for project in nest.store.projects.all():
        memories, turns = (counts.get(Shard.of(project, captured=c), 0) for c in (False, True))
        aliases = nest.store.projects.aliases(project)
        origins, paths = ([a.value for a in aliases if a.kind == k] for k in ("origin", "path"))
        sizes = {"memories": memories, "turns": turns}
        rows.append({"name": project.name, **sizes, "origins": origins, "paths": paths})
        if not as_json:
            say(f"{project.name}  {counted(memories, 'memory')}, {counted(turns, 'turn')}")
            for place in origins + paths:
                say(f"  {place}")
    if as_json:
        say_json({"projects": rows})
    elif not rows:
        say("No projects yet. One appears when something is first saved in it.")


@projects.command()
@click.argument("project", type=name_or_path)
@click.argument("name")
def rename(project: str, name: str) -> None:
    """Give PROJECT, a name or a path, the new NAME."""
    nest = open_nest()
    old = nest.projects.known(project)
    say(f"Renamed {old.name} to {nest.projects.rename(old, name).name}.")


@projects.command()
@click.argument("source", type=name_or_path)
@click.argument("target", type=name_or_path)
def merge(source: str, target: str) -> None:
    """Move all of SOURCE into TARGET, which then answers for both."""
    nest = open_nest()
    old, new = nest.projects.known(source), nest.projects.known(target)
    moved = nest.memories.merge_projects(old, new)
    say(f"Merged {old.name} into {new.name}: {counted(moved, 'record')}.")
