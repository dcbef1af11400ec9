"""The arguments that narrow a search or a listing, checked and turned into a Selection."""

from collections.abc import Sequence

from ..arguments import Filters
from ..errors import InputError, check_choice
from ..memories.gate import check_tags
from ..projects.paths import ProjectPaths, RepositoryPath
from ..projects.projects import Location, Projects
from ..records import CAPTURED_KINDS, KINDS, Shard, well_formed
from ..store.selection import Selection
from ..store.store import Store
from ..store.timeline import Timeline
from ..text import dates


def selection(store: Store, projects: Projects, location: Location, filters: Filters) -> Selection:
    source, kind, tags = filters.get("source", "all"), filters.get("kind"), filters.get("tags", ())
    since, until = filters.get("since"), filters.get("until")
    path, branch = filters.get("path"), well_formed(filters.get("branch") or "").strip()
    if kind:
        check_choice("kind", kind, KINDS)
    if kind and source == ("memories" if kind in CAPTURED_KINDS else "conversations"):
        raise InputError(f"{source} hold no {kind}; leave out source or kind")
    if (speaker := well_formed(filters.get("speaker") or "").strip()) and source == "memories":
        raise InputError("memories have no speaker; leave out source or speaker")
    check_tags(tags)
    shards = projects.shards(location, filters.get("scope", "both"), source)
    chosen = Selection(
        shards,
        kind,
        tuple(well_formed(tag).strip() for tag in tags if tag.strip()),
        since=dates.bound(since, "since") if since else None,
        until=dates.bound(until, "until", end=True) if until else None,
        branch=branch.removeprefix("refs/heads/").removeprefix("origin/") or None,
        speaker={"agent": "assistant", "human": "user"}.get(speaker.lower(), speaker) or None,
        among=_about(store, ProjectPaths(location, projects).cited(path)[0], shards)
        if path
        else None,
    )
    if chosen.since and chosen.until and chosen.since > chosen.until:
        raise InputError("since is later than until; swap them")
    return chosen


def _about(store: Store, located: RepositoryPath, shards: Sequence[Shard]) -> tuple[int, ...]:
    """The records that name a file or folder, and all of each exchange that worked on it."""
    naming = store.lookups.of_path(located.path, shards, whole=located.whole)
    return tuple({*naming, *(header.number for header in Timeline(store).exchanges(naming))})
