"""`doctor`: prints what the checks find."""

import sys

import click

from .common import json_option, open_nest, say, say_json


@click.command()
@json_option
def doctor(as_json: bool) -> None:
    """Check the installation, and say how to mend each problem.

    Exits with status 1 if there is a problem.
    """
    checks, problems = {}, []
    for name, finding in open_nest().examine():
        checks[name] = {"ok": not finding.problems, "state": finding.state}
        problems += finding.problems
        if not as_json:
            for line in finding.problems or [finding.state]:
                say(f"{'PROBLEM' if finding.problems else 'ok':8} {name:12} {line}")
    if as_json:
        say_json({"checks": checks, "problems": problems})
    if problems:
        sys.exit(1)
