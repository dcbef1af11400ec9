import pytest

from eval import datasets
from memnest_mcp.models.fetching import fetch
from tests.support import put


@pytest.fixture
def hybrid(nest):
    """A Nest with the default model. Ranking is the same with FTS5 as with Lucene."""
    nest.store.embeddings.adopt_model(fetch(None, nest.settings.cache))
    nest.indexes.start_model(60)
    assert nest.indexes.embedder()
    return nest


@pytest.fixture(params=["hybrid", "nest"], ids=["hybrid", "keywords only"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def add(nest):
    """Store a record in the current project, with any fields."""
    here = nest.projects.resolve(None, create=True).project
    return lambda text, **fields: put(nest, text, **{"project": here} | fields)


@pytest.fixture
def filled(add):
    """Memories on other matters."""
    for record in datasets.coding().records:
        if record.get("project") == "cairnpack":
            add(record["text"], kind=record["kind"])
