"""projects: list, rename and merge them."""

import click

from ..text.plurals import counted
from .common import json_option, name_or_path, open_nest, say, say_json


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
    rows = open_nest().projects()
    if as_json:
        return say_json({"projects": rows})
    for row in rows:
        say(f"{row['name']}  {counted(row['memories'], 'memory')}, {row['turns']:,} captured")
        for location in row["origins"] + row["paths"]:
            say(f"  {location}")
    if not rows:
        say("No projects yet. One appears when something is first saved in it.")
    return None


@projects.command()
@click.argument("project", type=name_or_path)
@click.argument("name")
def rename(project: str, name: str) -> None:
    """Give PROJECT, a name or a path, the new NAME."""
    old, new = open_nest().rename_project(project, name)
    say(f"Renamed {old.name} to {new.name}.")


@projects.command()
@click.argument("source", type=name_or_path)
@click.argument("target", type=name_or_path)
def merge(source: str, target: str) -> None:
    """Move all of SOURCE into TARGET, which then answers for both."""
    old, new, moved = open_nest().merge_projects(source, target)
    say(f"Merged {old.name} into {new.name}: {counted(moved, 'record')}.")
