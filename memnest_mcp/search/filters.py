"""The arguments that narrow a search or a listing, checked and turned into a Selection."""

from collections.abc import Sequence

from ..errors import InputError, check_choice
from ..memories.gate import check_tags
from ..projects.projects import Projects
from ..records import CAPTURED_KINDS, KINDS, well_formed
from ..store.selection import Selection
from ..system import times


def selection(
    projects: Projects,
    *,
    scope: str = "both",
    project: str | None = None,
    source: str = "all",
    kind: str | None = None,
    tags: Sequence[str] = (),
    since: str | None = None,
    until: str | None = None,
) -> Selection:
    if kind:
        check_choice("kind", kind, KINDS)
    if kind and source == ("memories" if kind in CAPTURED_KINDS else "conversations"):
        raise InputError(f"{source} hold no {kind}; leave out source or kind")
    check_tags(tags)
    chosen = Selection(
        projects.shards(projects.resolve(project), scope, source),
        kind,
        tuple(well_formed(tag).strip() for tag in tags if tag.strip()),
        since=times.parse(since, "since") if since else None,
        until=times.parse(until, "until", end_of_day=True) if until else None,
    )
    if chosen.since and chosen.until and chosen.since > chosen.until:
        raise InputError("since is later than until; swap them")
    return chosen
