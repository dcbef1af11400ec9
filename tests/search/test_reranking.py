from contextlib import closing

import pytest

from memnest_mcp.models import reranker
from memnest_mcp.nest import Nest

ANSWER = "Each request waits on one lock, so under load the checkout page takes nine seconds."
ECHO = "Someone should find out why the checkout page is slow. The slow checkout page again."


@pytest.fixture
def careful(nest, add):
    for text in (ANSWER, ECHO):
        add(text, kind="turn", session=text)
    with closing(Nest(nest.settings.save("rerank", True))) as careful:
        yield careful


def test_the_model_tells_an_answer_from_its_subject_in_both_languages(careful):
    careful.services.indexes.start_reranker(foreground=True)
    judge = careful.services.indexes.reranker().scores
    passages = ["Releases are cut on Tuesdays.", "Releases are signed with the team's key."]
    for question in ("On which day are releases cut?", "릴리스는 무슨 요일에 해?"):
        answer, other = judge(question, passages)
        assert answer > other + 2
    assert len(judge("why " * 2000, ["long " * 5000, ""])) == 2


def test_it_reorders_a_search_and_keeps_the_confidences(nest, careful):
    query = "how slow is the checkout page"
    before = nest.search(query, min_confidence=0).hits
    careful.services.indexes.start_reranker(foreground=True)
    judged = []
    careful.services.indexes.reranker().scores = lambda _, texts: [
        judged.append(text) or 30 * (text == ANSWER) for text in texts
    ]
    after = careful.search(query, min_confidence=0).hits
    assert [hit.text for hit in before] == judged == [ECHO, ANSWER]
    assert [hit.text for hit in after] == [ANSWER, ECHO]
    assert [hit.confidence for hit in after] == [hit.confidence for hit in before]
    careful.context(query)
    assert len(judged) == 2  # Automatic recall does without it.


def test_without_the_model_search_works_and_says_so(nest, careful, monkeypatch, tmp_path):
    monkeypatch.setattr(reranker, "MODEL", str(tmp_path / "absent"))
    careful.services.indexes.start_reranker(foreground=True)
    assert careful.search("checkout page").hits
    assert any("not reranked" in notice for notice in careful.notices())
    assert not any("rerank" in notice for notice in nest.notices())
