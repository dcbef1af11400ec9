"""Random histories, played on the real store and indexes and on a dictionary."""

import shutil
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import pytest
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    Bundle,
    RuleBasedStateMachine,
    invariant,
    multiple,
    rule,
    run_state_machine_as_test,
)

from memnest_mcp.errors import InputError
from memnest_mcp.nest import Nest

WORDS = ("err_4041", "getUserTag", "배포_v2", "8080")
words = st.sampled_from(WORDS)
texts = st.lists(words, min_size=1, max_size=2).map(" ".join)
scopes = st.sampled_from(("user", "project"))


@dataclass
class Expected:
    text: str
    scope: str
    state: str = "active"
    supersedes: str | None = None
    earlier: list[str] = field(default_factory=list)


class Machine(RuleBasedStateMachine):
    ids = Bundle("ids")

    def __init__(self, settings):
        super().__init__()
        self.nest = Nest(replace(settings, home=Path(tempfile.mkdtemp(dir=settings.home.parent))))
        self.nest.services.indexes.start()
        self.model = {}

    def teardown(self):
        self.nest.close()

    def active(self, scope):
        return {i: m.text for i, m in self.model.items() if (m.state, m.scope) == ("active", scope)}

    @rule(target=ids, text=texts, scope=scopes)
    def remember(self, text, scope):
        twins = [i for i, held in self.active(scope).items() if held == text]
        saved = self.nest.remember(text, scope=scope).record.id
        if twins:
            assert saved == twins[0]
            return multiple()
        self.model[saved] = Expected(text, scope)
        return saved

    @rule(target=ids, old=ids, word=words)
    def supersede(self, old, word):
        text, before = f"{word} {len(self.model)}", self.model[old]
        saved = self.nest.remember(text, supersedes=old).record.id
        self.model[saved] = Expected(text, before.scope, supersedes=old)
        if before.state == "active":
            before.state = "superseded"
        return saved

    @rule(record=ids, text=texts, scope=scopes)
    def update(self, record, text, scope):
        memory = self.model[record]
        if memory.state != "active":
            with pytest.raises(InputError):
                self.nest.update(record, text=text, scope=scope)
            return
        self.nest.update(record, text=text, scope=scope)
        memory.earlier += [memory.text] * (text != memory.text)
        memory.text, memory.scope = text, scope

    @rule(record=ids)
    def forget(self, record):
        self.nest.services.memories.forget(record)
        self.model[record].state = "trashed"

    @rule(record=ids)
    def restore(self, record):
        memory = self.model[record]
        replaced = any(m.supersedes == record and m.state != "trashed" for m in self.model.values())
        if replaced and memory.state == "superseded":
            with pytest.raises(InputError):
                self.nest.update(record, restore=True)
            return
        self.nest.update(record, restore=True)
        memory.state = "superseded" if replaced and memory.state == "trashed" else "active"

    @rule()
    def save_the_indexes(self):
        self.nest.warm()

    @rule()
    def lose_the_indexes(self):
        shutil.rmtree(self.nest.settings.home / "index", ignore_errors=True)

    @invariant()
    def the_store_agrees(self):
        for record_id, memory in self.model.items():
            stored = self.nest.services.memories.get(record_id)
            assert (stored.text, stored.scope, stored.state) == (
                memory.text,
                memory.scope,
                memory.state,
            )
            assert [revision.text for revision in stored.history] == memory.earlier
        for scope in ("user", "project"):
            active = self.active(scope)
            assert {r.id: r.text for r in self.nest.newest(scope=scope, limit=99).records} == active
            hits = self.nest.search(
                " ".join(WORDS), scope=scope, n_results=99, min_confidence=0
            ).hits
            assert {hit.record.id: hit.record.text for hit in hits} == active

    @invariant()
    def the_statistics_agree(self):
        shards = self.nest.services.projects.shards(self.nest.services.projects.resolve())
        active = [*self.active("user").values(), *self.active("project").values()]
        corpus = self.nest.services.store.passages.corpus(shards, ["8080"])
        assert corpus.passages == len(active)
        assert corpus.frequencies.get("8080", 0) == sum("8080" in text for text in active)


def test_any_history_leaves_what_a_dictionary_would(warm_nest):
    quick = hypothesis_settings(max_examples=12, stateful_step_count=25)
    run_state_machine_as_test(lambda: Machine(warm_nest.settings), settings=quick)
