"""Lucene and FAISS as snapshots: behind the store, damaged, foreign or absent."""

import random
import shutil
from dataclasses import replace

import numpy as np
import pytest

from memnest_mcp.index import faiss as faiss_index
from memnest_mcp.index.vectors import encode
from memnest_mcp.nest import Nest
from memnest_mcp.records import Shard
from memnest_mcp.store.passages import record_of
from memnest_mcp.store.selection import Selection
from memnest_mcp.system.locks import locked
from memnest_mcp.text import analyzer
from tests.support import put, run

USER = Selection((Shard.of(None, captured=False),))
FACTS = [
    "Production releases are shipped only on Tuesday mornings.",
    "Deadlock 40P01 went away once rows were locked in id order.",
    "The logo is dark green.",
]


def texts(nest, keys):
    records = nest.services.store.records.by_number(map(record_of, keys))
    return [records[record_of(key)].text for key in keys]


def by_keyword(nest, query, selection=USER, limit=10):
    corpus = nest.services.store.passages.corpus(selection.shards, analyzer.terms(query))
    return texts(nest, nest.services.indexes.keyword_hits(selection, corpus, limit))


def by_meaning(nest, query, selection=USER, limit=10):
    vector = nest.services.indexes.embedder().embed_query(query)
    return texts(nest, nest.services.indexes.vector_hits(selection, vector, limit))


def answers(nest):
    return by_keyword(nest, "40P01"), by_meaning(nest, "which day do we deploy")[0]


RIGHT = ([FACTS[1]], FACTS[0])


@pytest.fixture
def indexed(warm_nest):
    for fact in FACTS:
        put(warm_nest, fact)
    warm_nest.warm()
    return warm_nest


def test_the_snapshots_themselves_answer(indexed):
    indexed.services.store.passages.matching = indexed.services.store.embeddings.load = (
        None  # Not the stand-ins.
    )
    indexed.services.store.embeddings.changed_after = lambda *_: []
    assert answers(indexed) == RIGHT


def test_a_stale_snapshot_shows_what_is_new_and_hides_what_is_gone(indexed):
    gone = [put(indexed, f"Releases {n} are shipped on release day.") for n in range(40)]
    indexed.warm()
    for record in gone:
        indexed.services.memories.forget(record.id)
    moved, _, edited = (record.id for record in indexed.newest().records)
    indexed.update(moved, scope="project")
    indexed.update(edited, text="Releases are shipped whenever the long queue is empty.")
    indexed.remember("Hotfix releases need no review.", scope="user")

    wanted = {
        "Releases are shipped whenever the long queue is empty.",
        "Hotfix releases need no review.",
    }
    assert set(by_keyword(indexed, "release day logo")) == wanted
    assert set(by_meaning(indexed, "release day")) == wanted | {FACTS[1]}


def test_one_long_text_does_not_crowd_out_the_others(indexed):
    long = put(indexed, "The logo, the logo, the green logo. " * 2000)
    indexed.warm()
    assert {long.text, FACTS[2]} <= set(by_keyword(indexed, "logo", limit=4))
    assert {long.text, FACTS[2]} <= set(by_meaning(indexed, "the logo, the green logo", limit=4))


def test_filters_apply_before_the_best_are_chosen(indexed):
    for n in range(30):
        put(indexed, f"Logo logo {n}.")
    old = put(indexed, "Nobody has chosen a font, let alone a logo.", tags=("Design",))
    indexed.warm()
    new = indexed.remember("The printer wants the logo as a PDF.", scope="user", tags=["design"])
    tagged = replace(USER, tags=("design",))
    assert set(by_keyword(indexed, "logo", tagged, 3)) == {old.text, new.record.text}
    assert set(by_meaning(indexed, "logo", tagged, 3)) == {old.text, new.record.text}


@pytest.mark.parametrize("query", ['"40P01', "40P01 AND NOT x", "text:40P01*", "(40P01) OR 'x"])
def test_a_query_is_never_syntax(indexed, settings, query):
    assert by_keyword(indexed, query) == by_keyword(Nest(settings), query) == [FACTS[1]]


def test_deleting_the_index_folder_loses_nothing(indexed):
    shutil.rmtree(indexed.settings.home / "index")
    assert answers(indexed) == RIGHT
    assert "FTS5" in indexed.notices()[0]
    indexed.services.indexes.maintain()
    assert (answers(indexed), indexed.notices()) == (RIGHT, [])


@pytest.mark.parametrize("damage", ["truncated", "garbled", "removed"])
def test_every_index_file_is_repaired_at_start(indexed, settings, tmp_path, damage):
    folder = settings.home / "index"
    pristine = shutil.copytree(folder, tmp_path / "index")
    files = [p.relative_to(folder) for p in folder.rglob("*") if p.is_file() and p.stat().st_size]
    assert len(files) >= 5
    for name in files:
        shutil.rmtree(folder)
        path = shutil.copytree(pristine, folder) / name
        data = path.read_bytes()
        half = len(data) // 2
        if damage == "removed":
            path.unlink()
        else:
            flipped = bytes(byte ^ 0xFF for byte in data[half : half + 8]) + data[half + 8 :]
            path.write_bytes(data[:half] + (flipped if damage == "garbled" else b""))
        fresh = Nest(settings)
        assert fresh.services.indexes.inspect(), name
        fresh.services.indexes.start()
        assert (answers(fresh), fresh.notices(), fresh.services.indexes.inspect()) == (
            RIGHT,
            [],
            [],
        ), name


def test_files_cut_short_under_a_running_server_cost_no_answer(indexed):
    assert answers(indexed) == RIGHT
    for path in (indexed.settings.home / "index").rglob("*"):
        if path.suffix in (".faiss", ".cfs", ".tim", ".doc"):
            path.write_bytes(b"")
    assert answers(indexed) == RIGHT
    indexed.services.indexes.maintain()
    assert indexed.services.indexes.inspect() == []


def test_an_index_of_another_history_is_noticed(indexed, settings, tmp_path):
    twin = Nest(replace(settings, home=tmp_path))
    for fact in reversed(FACTS):  # As many changes as the other store has, but not the same.
        put(twin, fact)
    twin.warm()
    assert twin.services.store.changes.head().number == indexed.services.store.changes.head().number
    shutil.rmtree(settings.home / "index")
    shutil.copytree(tmp_path / "index", settings.home / "index")
    assert answers(indexed) == RIGHT
    assert len(indexed.services.indexes.inspect()) == 2


def test_nobody_waits_for_a_lock_holder(nest):
    for fact in FACTS:
        put(nest, fact)
    home = nest.settings.home
    with locked(home, "lucene"), locked(home, "faiss"), locked(home, "backlog"):
        nest.services.indexes.start()
        assert nest.search("which day do we deploy").hits[0].record.text == FACTS[0]
        assert (answers(nest), nest.services.indexes.lexical) == (RIGHT, "fts5")
    nest.services.indexes.maintain()
    assert nest.services.indexes.lexical == "lucene"


def test_without_java_fts5_answers_and_says_so(nest, tmp_path):
    put(nest, FACTS[1])
    no_java = {"MEMNEST_JAVA_HOME": str(tmp_path)}
    done = run("search", "40P01", env=no_java)
    assert FACTS[1] in done.stdout
    assert "FTS5" in done.stderr
    assert "correct the setting" in run("warm", env=no_java, status=1).stderr


def test_an_embedding_of_text_that_has_changed_is_not_stored(warm_nest):
    record = put(warm_nest, "Before.")
    embeddings, embedder = (
        warm_nest.services.store.embeddings,
        warm_nest.services.indexes.embedder(),
    )
    work = embeddings.unembedded(*embeddings.backlog(1), embedder.name)
    warm_nest.services.memories.edit(record.id, text="After.")
    embeddings.put(embedder.name, [(work, encode(embedder.embed_passages(work.passages)))])
    assert embeddings.pending() == 1
    assert embeddings.of_records(embedder.name, [work.record]) == []


def test_a_running_process_follows_the_store_to_another_model(indexed):
    other = "intfloat/e5-small-v2"
    assert "Ready" in run("warm", env={"MEMNEST_MODEL": other}).stdout
    assert indexed.status()["model"] != other  # A setting alone changes nothing.
    run("reindex", "--model", other)
    assert answers(indexed) == RIGHT
    assert (indexed.services.indexes.embedder().name, indexed.notices()) == (other, [])
    assert indexed.services.store.db.column("SELECT DISTINCT model FROM embeddings") == [other]


def test_a_graph_finds_what_exact_search_finds_through_edits(nest, monkeypatch):
    monkeypatch.setattr(faiss_index, "HNSW_FROM", 300)
    generator, chance = np.random.default_rng(1), random.Random(1)
    embeddings, shard = nest.services.store.embeddings, USER.shards[0]
    embeddings.adopt_model("random")
    index, records, vectors = faiss_index.FaissIndex(nest.services.store), [], {}
    for turn in range(4):
        with nest.services.store.db.write():
            for record in chance.sample(records, len(records) // 6):
                nest.services.memories.edit(record.id, text=f"{record.id} {turn}")
            records += [put(nest, f"{turn} {n}") for n in range(200)]
        for number in embeddings.backlog(-1):
            vectors[number] = generator.normal(size=(1, 24)).astype(np.float16).astype(np.float32)
            work = embeddings.unembedded(number, "random")
            embeddings.put("random", [(work, encode(vectors[number]))])
        index.catch_up()
        query = generator.normal(size=24).astype(np.float32)
        exact = sorted(vectors, key=lambda number: -vectors[number][0] @ query)
        hits = index.search(shard, query, 10, None)
        among = index.search(shard, query, 5, [number << 12 for number in exact[::7]])
        assert [record_of(key) for _, key in hits] == exact[:10]
        assert [record_of(key) for _, key in among] == exact[::7][:5]
    assert faiss_index._is_graph(index._open(shard))
