"""The facade: every operation that a front end can ask for.

Operations take their arguments as the tools do (names, paths and dates are text) and return data.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, TypeVar, Unpack

from .capture import pauses
from .errors import InputError, StoreError, VaultError, check_choice
from .projects.paths import location_of
from .records import CAPTURED_KINDS, ORDERS, Project, Record, Scopes, Shown, State, well_formed
from .services import Services
from .settings import Settings
from .store.database import LOCK_WAIT
from .store.injections import Injection
from .store.selection import Selection
from .store.tree import Summaries
from .text.plurals import counted

if TYPE_CHECKING:
    from .arguments import (
        Filters,
        ImportOptions,
        MemoryChanges,
        NewMemory,
        PageOptions,
        PurgeConditions,
    )
    from .capture.transcript import CaptureCounts
    from .hosts.events import Event
    from .index.backlog import Progress
    from .learning.handbook import Article
    from .memories.details import Details
    from .memories.erasing import Exposure, PurgePlan
    from .memories.lifecycle import Saved
    from .projects.projects import Location
    from .recall.questions import Question
    from .reports.checks import Finding
    from .reports.highlights import Highlights
    from .search.hits import Found
    from .team.sharing import Shared
    from .team.team import State as TeamState
    from .transfer.backups import Restored
    from .transfer.exporting import Counts
    from .transfer.importing import Report
    from .transfer.sync.sync import Ask, Synced
    from .tree.markdown import Exported
    from .tree.nodes import Caller
    from .vault import Vault
    from .why.why import Explanation

MAX_QUERY_LENGTH = 100_000
_T = TypeVar("_T")

_EXTRA_HITS = 15  # Fetched beyond the limit, to sort by date or keep one a session.
_GIT_WAIT = 3.0  # Seconds that a search or `why` gives to indexing new commits.


class Listing(NamedTuple):
    records: list[Shown]
    more: bool


class Nest:
    def __init__(
        self, settings: Settings, *, lock_wait: float = LOCK_WAIT, by_agent: bool = False
    ) -> None:
        """An agent, unlike the user, cannot change a memory that has a guard."""
        self.settings = settings
        # Tests reach in here; front ends never do.
        self.services = Services(settings, lock_wait, by_agent=by_agent)
        pauses.observe(settings)

    def close(self) -> None:
        self.services.store.db.close()

    def reading(self) -> AbstractContextManager[None]:
        """For a call that only reads: its incidental writes wait only briefly for other writers."""
        return self.services.store.db.short_lock_wait()

    # Memories

    def remember(self, text: str, **fields: Unpack[NewMemory]) -> Saved:
        return self._embedded(self.services.memories.remember(text, **fields))

    def summarize(self, node: str, text: str, caller: Caller, **given: Unpack[NewMemory]) -> Saved:
        """Save an agent's summary, to be shown in place of the tree's extract for `node`."""
        from .memories.lifecycle import new_record

        scope, project, tags = given.get("scope"), given.get("project"), given.get("tags")
        allowed = ("scope", "project", "tags", "kind")
        if refused := [name for name, value in given.items() if value and name not in allowed]:
            raise InputError(f"a summary lasts as long as its sources; leave out {refused[0]}")
        tree, projects = self.services.tree, self.services.projects
        owner = projects.owner(scope, project)
        node = tree.check(node, owner, caller.at(projects.resolve(project)))
        fields = {"project": owner, "tags": tuple(tags or ()), "agent": caller.agent}
        record = new_record(text, kind="summary", summarizes=node, **fields)
        return self._embedded(self.services.memories.save(record, also=tree.attach))

    def update(self, record_id: str, **fields: Unpack[MemoryChanges]) -> Saved:
        return self._settled(self._embedded(self.services.memories.update(record_id, **fields)))

    def forget(self, record_id: str) -> Record:
        return self._settled(self.services.memories.forget(record_id))

    def session_id(self, typed: str, caller: Caller, *, bare: bool = False) -> str | None:
        """The whole id that `session:ID` stands for, or with `bare` also `ID`. Else None."""
        from .tree.nodes import session_id

        records = self.services.store.records
        if bare and records.is_session(well_formed(typed)) and not records.named(typed):
            return records.session_named(typed)
        kind, _, name = well_formed(typed).strip("[] ").partition(":")
        if kind.lower() != "session":
            return None
        if name == "current" and not caller.session and self.settings.reloaded().capture:
            self.services.capture.follow()  # It is then recognized by its latest words.
        here = self.services.projects.resolve()
        with self.services.tree.reading(here.scopes) as reader:
            return session_id(reader, name.strip(), caller.at(here))

    def forget_session(self, session: str) -> int:
        """Take it off the record. Returns how many records went to the trash."""
        from .memories import off_record

        return self._settled(off_record.forget(self.services.store, session))

    def close_session(self, session: str, *, done: bool = True) -> None:
        """Close its open items. A further turn in the session reopens them."""
        with self.services.tree.reading(Scopes([None, *self.services.projects.all()])) as reader:
            found = reader.session(session)
        if not found:
            raise InputError(f"session:{session} is in the trash; restore it first")
        self.services.memories.edit(found.last_turn.id, done=done)

    def restore_session(self, session: str) -> int:
        from .memories import off_record

        return self._settled(off_record.restore(self.services.store, self.services.gate, session))

    def get(self, record_id: str, neighbors: int = 0) -> Details:
        from .memories.details import details

        services = self.services
        services.team.refresh(record_id)
        return details(services.store, services.memories, services.read_gate, record_id, neighbors)

    def show(self, records: Iterable[Record]) -> list[Shown]:
        """Stored records as they may be shown."""
        return self.services.read_gate.show(records)

    def similar(self, record: Record) -> list[Shown]:
        """The memories that a new one may replace."""
        return [] if record.captured else self.services.searcher.similar(record)

    def conflicts(self, record: Shown) -> list[str]:
        """The ids of the memories that disagree with it, or are other machines' versions of it."""
        rivals = self.services.store.records.rivals(record)
        return list(dict.fromkeys([*rivals, *(other.id for other in record.conflicts)]))

    def search(
        self,
        query: str,
        *,
        n_results: int = 5,
        min_confidence: float | None = None,
        order: str = "relevance",
        brief: bool = False,
        caller: Caller | None = None,
        **where: Unpack[Filters],
    ) -> Found:
        if not query.strip():
            raise InputError("the query is empty; give some words, or list the memories instead")
        if len(query) > MAX_QUERY_LENGTH:
            raise InputError(f"the query is over {MAX_QUERY_LENGTH:,} characters; shorten it")
        check_choice("order", order, ORDERS)
        selection = self._selection(where)
        query = well_formed(query)
        if not selection.filtered and (asked := self._asks_for_recap(query)):
            here = self.services.projects.resolve(where.get("project"))
            scopes = self.services.projects.scopes(here, where.get("scope", "both"))
            ranked = self.services.recaps.for_search(asked, scopes, here, caller)
            if recap := ranked.found(selection, n_results, min_confidence or 0):
                return recap.arranged(n_results, order, brief=brief)
        with suppress(StoreError):  # A store that cannot be written can still be searched.
            self.services.indexes.embed_small_backlog()
        found = self.services.searcher.search(
            query,
            selection,
            limit=n_results + (_EXTRA_HITS if brief or order != "relevance" else 0),
            min_confidence=min_confidence,
            look_elsewhere=where.get("scope", "both") in ("both", "project"),
        )
        if selection.filtered and not (found.hits or found.withheld):
            passing = self.services.store.records.newest_numbers(selection, "active", 1)
            found = replace(found, filtered_out=not passing)
        found = found.arranged(n_results, order, brief=brief)
        return self.services.searcher.with_context(found, query, selection)

    def newest(
        self,
        *,
        trash: bool = False,
        limit: int = 20,
        cursor: str | None = None,
        code_changed: bool = False,
        **where: Unpack[Filters],
    ) -> Listing:
        """A page of records. The cursor is the id of the last one on the page before."""
        if trash and where.get("path"):
            raise InputError("the trash cannot be listed by path; leave out one of the two")
        where["source"] = "all" if trash or where.get("kind") in CAPTURED_KINDS else "memories"
        selection = self._selection(where)
        records = self.services.store.records
        before = records.named(cursor) if cursor else None
        if cursor and not before:
            raise InputError("unknown cursor; pass the one from the last page, or none to start")
        state: State = "trashed" if trash else "active"
        if code_changed:
            location = self.services.projects.resolve(where.get("project"))
            every = records.in_order(records.newest_numbers(selection, state, -1, before))
            found = list(islice(self.services.code_changes.changed(every, location), limit + 1))
        else:
            found = records.newest(selection, state, limit + 1, before)
        return Listing(self.show(found[:limit]), more=len(found) > limit)

    # Code

    def why(self, target: str, *, project: str | None = None, limit: int = 5) -> Explanation:
        """What lies behind `PATH`, `PATH:LINE`, a commit, a pull request or a symbol."""
        projects = self.services.projects
        location = projects.resolve(project) if project else location_of(target, projects)
        location = self._with_commits(location)
        return self.services.why(self.services.team.follow(location)).explain(target, limit)

    def code_changed(self, records: Iterable[Record], project: str | None = None) -> dict[str, str]:
        """By id, what is known to have become of the code that a memory or work is about."""
        location = self.services.projects.resolve(project) if project else None
        return self.services.code_changes.labels(records, location)

    # Automatic recall

    def context(
        self,
        prompt: str | None = None,
        project: str | None = None,
        *,
        session: str | None = None,
        budget: int | None = None,
        source: str | None = None,
        agent: str | None = None,
    ) -> str:
        if not (here := self._recalling(self.services.projects.resolve(project), agent)):
            return ""
        return self.services.context.answer(prompt, here, session, budget, source)

    def advise(self, event: Event) -> str:
        """What to add to the agent's context at a hook's event."""
        services, session = self.services, event.session
        if event.call or event.moment == "subagent":
            settings = self.settings.reloaded()  # A running server obeys a change at once.
            reaches_model = event.sender.informs_before_calls or not event.precedes_call
            wanted = settings.tool_hooks and reaches_model
            return services.tool_calls.answer(event, settings) if wanted else ""
        if event.moment not in ("start", "prompt") and not (event.may_continue and session):
            return ""
        agent = event.host if event.moment == "start" else None
        if not (here := self._recalling(services.projects.here(event.folder), agent)):
            return ""
        if event.may_continue and session:
            from .learning import reminders

            return reminders.request(services.store, here, session)
        if event.moment == "start":
            return services.context.at_start(here, session, once=event.may_be_briefed)
        kept, source = event.sender.keeps_context, event.source
        return services.context.at_prompt(event.prompt, here, session, kept=kept, source=source)

    def answer_hook(self, event: Event) -> str:
        """The reply that the event's host expects, if there is anything to say."""
        line = event.call.command if event.call and event.precedes_call else ""
        guarded = line and (settings := self.settings.reloaded()).guards
        if guarded and (stop := self.services.guards.check(line, event.folder, event.session)):
            return event.denial(stop.reason, stop.notice if settings.notices else "")
        context = self.advise(event)
        return event.reply(context, self.notice(event, context))

    def notice(self, event: Event, context: str) -> str:
        """The line for the user that goes with a hook's reply, if they want one."""
        if event.moment not in ("start", "prompt", "tool") or not self.settings.reloaded().notices:
            return ""
        from .recall import notices

        services = self.services
        here = services.projects.last_seen_at(event.folder)
        news = notices.saved(services.store, services.read_gate, here), notices.injected(context)
        return f"memnest {'; '.join(filter(None, news))}." if any(news) else ""

    def stats(self, **where: Unpack[Filters]) -> dict[str, Any]:
        from .reports.stats import stats

        selection = self._selection(where | {"source": "memories"})
        return stats(self.services, selection, everywhere=where.get("scope") == "all")

    def note_compaction(self, session: str) -> None:
        self.services.context.compacted(session)

    def note_saved(self, record: Record) -> None:
        self.services.context.saved(record)

    def recalled(self, limit: int, **where: Unpack[Filters]) -> list[Injection]:
        selection = self._selection(where)
        return self.services.context.recalled(selection.shards, limit)

    # Learning

    def learn(
        self,
        batch: str | None = None,
        lessons: Sequence[str] = (),
        project: str | None = None,
        agent: str | None = None,
    ) -> str:
        """Save the lessons of a batch, if one is given, and hand out the next."""
        if lessons and not batch:
            raise InputError("lessons need their batch; pass the token from the line `batch:`")
        here, review = self.services.projects.resolve(project), self.services.review
        saved = review.answer(well_formed(batch), lessons, here, agent) if batch else []
        for one in saved:
            self._embedded(one)
        receipt = f"Saved or updated {counted(len(saved), 'lesson')}.\n" if saved else ""
        return receipt + review.next_batch(here, first=not batch)

    def handbook(self, project: str | None = None) -> list[Article]:
        from .learning.handbook import articles

        services = self.services
        return articles(services.store, services.read_gate, services.projects.resolve(project))

    def drop_from_handbook(self, record_id: str, project: str | None = None) -> str:
        from .learning.handbook import drop

        services, here = self.services, self.services.projects.resolve(project)
        return drop(services.store, services.read_gate, services.memories, here, record_id)

    # The tree

    def browse(
        self,
        node: str,
        caller: Caller,
        project: str | None = None,
        scope: str = "both",
        **options: Unpack[PageOptions],
    ) -> str:
        here = self.services.team.follow(self.services.projects.resolve(project))
        scopes = self.services.projects.scopes(here, scope)
        return self.services.tree.open(
            node, scopes, caller=caller.at(here), searcher=lambda: self.services.searcher, **options
        )

    def session_titles(self, records: Sequence[Record]) -> dict[str, str]:
        """By the ids of these records' sessions. One that has no title is left out."""
        return self.services.tree.titles(records)

    def refresh_tree(self, model_wait: float = 0) -> None:
        """Topics are named better with the model, if it loads within so many seconds."""
        if model_wait and not self.services.tree.up_to_date:
            self.start_model(model_wait)
        self.services.tree.try_refresh()

    def export_markdown(self, folder: Path, project: str | None) -> Exported:
        scopes = self.services.projects.resolve(project).scopes
        return self.services.tree.export_markdown(folder, scopes)

    def snapshot(self) -> dict[str, Any]:
        """All that the page shows."""
        from .reports.snapshot import snapshot

        return snapshot(self.services)

    # Projects

    def projects(self) -> list[dict[str, Any]]:
        return self.services.projects.overview()

    def describe_project(self, project: Project) -> str:
        return self.services.projects.describe(project)

    def rename_project(self, project: str, name: str) -> tuple[Project, Project]:
        """The project before and after."""
        old = self.services.projects.known(project)
        return old, self.services.projects.rename(old, name)

    def merge_projects(self, source: str, target: str) -> tuple[Project, Project, int]:
        """Both projects, and how many records moved."""
        old, new = map(self.services.projects.known, (source, target))
        return old, new, self.services.memories.merge_projects(old, new)

    # The team

    def share(self, ids: Sequence[str]) -> list[Shared]:
        return self.services.sharing().share(ids)

    def unshare(self, ids: Sequence[str]) -> list[str]:
        return self.services.sharing().remove(ids)

    def team(self, *, on: bool | None = None) -> TeamState:
        """How team memory stands here, after switching it if `on` is given."""
        team, here = self.services.team, self.services.projects.resolve()
        return team.state(here) if on is None else team.switch(here, on=on)

    # Secrets

    @property
    def vault(self) -> Vault:
        return self.services.vault

    def set_secret(
        self, key: str, value: str, *, note: str = "", overwrite: bool = False
    ) -> Exposure:
        self.services.vault.set(key, value, note=note, overwrite=overwrite)
        return self.services.eraser.exposure(key)

    # In and out

    def capture(
        self, paths: Sequence[Path] = (), progress: Callable[[int, int], object] = lambda *_: None
    ) -> CaptureCounts:
        counts = self.services.capture.backfill(paths, progress)
        self._follow_git()
        return counts

    def highlights(self) -> Highlights:
        from .reports.highlights import highlights

        return highlights(self.services)

    def capture_now(self, agent: str, transcript: Path | None, seconds: float) -> None:
        self.services.capture.now(agent, transcript, seconds)

    def import_files(self, paths: Sequence[Path], **options: Unpack[ImportOptions]) -> Report:
        """Text that a tombstone removes is out of reach at once; `finish_erasure` erases it."""
        return self.services.new_import(**options).run(paths)

    def export(
        self, file: BinaryIO, project: str | None = None, *, conversations: bool = True
    ) -> Counts:
        only = self.services.projects.known(project) if project else None
        return self.services.export.write(file, only, conversations=conversations)

    def use_sync_folder(self, folder: Path | None, ask: Ask | None = None) -> None:
        self.services.sync.use(folder, ask)

    def sync(self, ask: Ask | None = None) -> Synced:
        return self.services.sync.run(ask)

    def sync_status(self) -> dict[str, Any] | None:
        return self.services.sync.status()

    def sync_pause(self) -> str | None:
        return self.services.sync_pause()

    def back_up(self, target: Path) -> Path:
        return self.services.backups.create(target)

    def restore_backup(self, backup: Path) -> Restored:
        with self.services.sync.lock():  # So that servers see the restore, and pause.
            return self.services.backups.restore(backup)

    # Erasure. `purge`, `mask_secret` and `finish_erasure` return where text may remain.

    def plan_purge(
        self, ids: Sequence[str] = (), project: str | None = None, **where: Unpack[PurgeConditions]
    ) -> PurgePlan:
        # Commit messages that were indexed only after the purge would escape it.
        self._with_commits(self.services.projects.resolve())
        owner = None if project is None else self.services.projects.known(project)
        return self.services.eraser.plan(ids, project=owner, **where)

    def purge(self, plan: PurgePlan) -> list[str]:
        from .team.sharing import copies_of

        copies = copies_of(plan.records, self.services.projects)
        self.services.team.unload()  # So that it covers team memories whose files are gone.
        return self.services.eraser.purge(plan) + copies

    def plan_masking(self, key: str) -> PurgePlan:
        return self.services.eraser.plan_masking(key)

    def mask_secret(self, key: str) -> list[str]:
        self.services.team.unload()
        return self.services.eraser.mask(key)

    def finish_erasure(self) -> list[str]:
        """Call after an import, a sync or a restore."""
        if Summaries(self.services.store).unattached():  # A removal could not find these yet.
            self.refresh_tree()
        return self._settled(self.services.eraser.finish())

    # Engines and health

    def start_engines(self, *, foreground: bool = False) -> None:
        self.services.indexes.start(foreground=foreground)

    def start_model(self, patience: float = 20) -> None:
        self.services.indexes.start_model(patience)

    def warm(self, progress: Progress = lambda _: None, *, rebuild: bool = False) -> list[str]:
        """Download, embed and index everything now. Returns why an engine did not start."""
        self.start_engines(foreground=True)
        self._follow_git()
        self.services.indexes.finish(progress, rebuild=rebuild)
        if rebuild:
            self.services.tree.rebuild()
        self.services.tree.refresh()
        return self.services.indexes.absent()

    def switch_model(self, model: str, progress: Progress) -> None:
        self.services.indexes.switch_model(model, progress)

    def count(self, *, unembedded: bool = False) -> int:
        store = self.services.store
        return store.embeddings.pending() if unembedded else sum(store.records.counts().values())

    def chores(self) -> dict[str, Callable[[], object]]:
        """A running server's background work. A chore returns something true if more waits."""
        return {
            "capture": lambda: self.services.capture.follow(),
            "indexing": self.services.indexes.maintain,
            "updating the tree": lambda: self.services.tree.refresh(seconds=2),
            "reading git's history": self._follow_git,
            "syncing": lambda: self.services.sync.maintain(),
            "withdrawing lessons": lambda: self.services.memories.settle_derived(),
            "erasing": lambda: self.services.eraser.maintain(),
        }

    def notices(self, *, engines: bool = True) -> list[str]:
        """What is degraded right now, such as an engine that has not started."""
        return (self.services.indexes.notices() if engines else []) + self.services.vault.notices()

    def status(self, problems: Sequence[str] = ()) -> dict[str, Any]:
        from .reports.status import status

        return status(self.services, problems)

    def examine(self) -> Iterator[tuple[str, Finding]]:
        from .reports.checks import examine

        return examine(self.services)

    def _recalling(self, location: Location, agent: str | None) -> Location | None:
        """The location with its team's memories, unless recall is switched off there."""
        location = replace(location, agent=agent)
        return None if self.services.why_off(location) else self.services.team.follow(location)

    def _selection(self, where: Filters) -> Selection:
        from .search import filters

        projects = self.services.projects
        location = self.services.team.follow(projects.resolve(where.get("project")))
        if where.get("source") != "memories":
            location = self._with_commits(location)
        return filters.selection(self.services.store, projects, location, where)

    def _settled(self, result: _T) -> _T:
        """`result`, after lessons and summaries have followed a change of their sources."""
        self.services.memories.settle_derived()
        return result

    def _follow_git(self) -> None:
        from .history.changes import PATIENT

        location = self._with_commits(self.services.projects.resolve(), PATIENT)
        with suppress(StoreError):
            self.services.code_changes.prepare(location)
            self.services.tree.prepare(location)

    def _with_commits(self, location: Location, seconds: float = _GIT_WAIT) -> Location:
        """The location, after indexing its new commits. The first one may create its project."""
        with suppress(StoreError, VaultError):  # What is stored can still be read.
            if self.services.commit_messages.catch_up(location, seconds) and location.folder:
                return replace(location, project=self.services.projects.at(location.folder).project)
        return location

    def _asks_for_recap(self, query: str) -> Question | str | None:
        """A question such as "where were we?", or the session that the query is the id of."""
        from .recall.questions import recognize

        store, name = self.services.store, query.strip().removeprefix("session:")
        if (name != query.strip() or not name.isalpha()) and store.records.is_session(name):
            return name
        question = recognize(query, store, self.services.indexes.embedder(), max_subject=0)
        return question if question and question.sure else None

    def _embedded(self, saved: Saved) -> Saved:
        with suppress(StoreError):  # The memory is saved, and waits in the backlog.
            self.services.indexes.embed(saved.record)
        return saved
