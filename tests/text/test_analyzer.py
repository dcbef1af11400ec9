import string
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memnest_mcp.text.analyzer import PASSAGE_BYTES, TERM_PUNCTUATION, passages, terms

quick = settings(derandomize=True, max_examples=200, deadline=None, database=None)
awkward = st.text(st.sampled_from("aZ9 _-./:\\+#'\"|*\0\n\ud800\u0301\u200d한글을猫ß😀İﷺ"))
texts = st.text(st.characters(exclude_categories=())) | awkward


@pytest.mark.parametrize(
    ("query", "document"),
    [
        ("deploying", "It deploys nightly"),
        ("user tag", "call getUserTag()"),
        ("getusertag", "call api.getUserTag()"),
        ("http server", "class HTTPServer:"),
        ("pool size", "DB_POOL_SIZE=8"),
        ("DB_POOL_SIZE", "settings.DB_POOL_SIZE"),
        ("auth.py", "see src/api/auth.py:42."),
        ("src/api/auth.py", "see src/api/auth.py:42."),
        ("src/api/auth.py", r"see src\api\auth.py"),
        ("8080", "localhost:8080"),
        ("127.0.0.1", "on 127.0.0.1:9100"),
        ("sha 256", "sha256"),
        ("40000", "from 40,000 KRW"),
        ("Ada", "Ada’s branch"),
        ("cafe", "Café"),
        ("ＡＰＩ", "api"),
        ("배포", "운영배포는 금요일에"),
        ("키", "키는 매번 만든다"),
        ("경로를", "경로"),
        ("redis", "Redis에서"),
        (unicodedata.normalize("NFD", "한글 파일"), "한글 파일명"),
        ("数据库", "我们的数据库很慢"),
        ("猫", "我的猫很小"),
        ("サーバー", "本番サーバーを再起動"),
        ("ภาษา", "ฉันชอบภาษาไทย"),
        ("Сервер", "перезапусти сервер"),
        ("🚀", "ship it🚀"),
        ("to be or", "To be, or..."),
    ],
)
def test_a_document_holds_every_term_of_a_query_for_it(query, document):
    assert terms(query)
    assert set(terms(query)) <= set(terms(document))


def test_identifiers_are_kept_whole():
    assert terms("DB_POOL_SIZE") == ["db_pool_size", "db", "pool", "size"]
    assert terms("C++ and C#") == ["c++", "c#"]


def test_words_of_other_scripts_keep_their_marks():
    assert terms("हिन्दी भाषा, мой") == ["हिन्दी", "भाषा", "мой"]


def test_query_syntax_is_just_text():
    assert terms('"redis" AND (cache* OR -ttl^2) don\'t') == ["redi", "cach", "ttl", "2"]


def test_overlong_words_that_differ_at_the_end_stay_apart():
    assert terms("x" * 100 + "a") != terms("x" * 100 + "b")


@quick
@given(texts, st.integers(1, 40))
def test_terms_are_safe_for_every_index(text, repeats):
    forbidden = set(string.punctuation + string.ascii_uppercase) - set(TERM_PUNCTUATION)
    for term in terms(text * repeats):
        assert 0 < len(term) <= 64
        assert not forbidden & set(term)
        assert all(unicodedata.category(character)[0] not in "CZ" for character in term)


@quick
@given(texts)
def test_composed_and_decomposed_text_have_the_same_terms(text):
    assert terms(unicodedata.normalize("NFD", text)) == terms(text)


@quick
@given(texts, st.integers(1, 200))
def test_passages_overlap_and_cover_the_text(text, repeats):
    text *= repeats
    found = passages(text)
    assert (found[0].start, found[-1].end) == (0, len(text))
    assert all(a.start < b.start < a.end < b.end for a, b in pairwise(found))
    assert all(len(text[p.start : p.end].encode(errors="replace")) <= PASSAGE_BYTES for p in found)


@pytest.mark.parametrize("unit", ["a", "a_", "aB", "한", "😀", "\u0301\u0316", "x" * 667 + "\n\n"])
def test_a_megabyte_of_anything_makes_fewer_than_4096_passages(unit):
    assert len(passages(unit * ((1 << 20) // len(unit.encode())))) < 4096


def test_threads_share_the_analyzer():
    words = [f"{a}{b}{c}izations" for a in "bcd" for b in "aeiou" for c in string.ascii_lowercase]
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(terms, words))
    assert [term[:3] for (term,) in found] == [word[:3] for word in words]
