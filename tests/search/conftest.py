import pytest

from eval import datasets
from memnest_mcp.models.fetching import fetch
from tests.support import put

# The expected ranks and confidences are this model's, whichever default a hub serves.
MODEL = "ibm-granite/granite-embedding-107m-multilingual"


@pytest.fixture
def hybrid(nest):
    """A Nest with MODEL. Ranking is the same with FTS5 as with Lucene."""
    nest.services.store.embeddings.adopt_model(fetch(MODEL, nest.settings.cache))
    nest.services.indexes.start_model(60)
    assert nest.services.indexes.embedder()
    return nest


@pytest.fixture(params=["hybrid", "nest"], ids=[MODEL.partition("/")[2], "keywords only"])
def either(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def add(nest):
    """Store a record in the current project, with any fields."""
    here = nest.services.projects.resolve(None, create=True).project
    return lambda text, **fields: put(nest, text, **{"project": here} | fields)


@pytest.fixture
def filled(add):
    """Memories on other matters."""
    for record in datasets.coding().records:
        if record.get("project") == "cairnpack":
            add(record["text"], kind=record["kind"])
