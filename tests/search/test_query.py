from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnest_mcp.search.query import Query
from memnest_mcp.text import dates, intent

TODAY = date(2026, 3, 11)  # A Wednesday.


@pytest.mark.parametrize(
    ("text", "first", "last"),
    [
        ("on 7 May, 2023", "2023-05-07", "2023-05-07"),
        ("by Sept. 3rd 2024?", "2024-09-03", "2024-09-03"),
        ("February 2024", "2024-02-01", "2024-02-29"),
        ("in June", "2026-06-01", "2026-06-30"),
        ("during 2025", "2025-01-01", "2025-12-31"),
        ("2026-01-05에 한 일", "2026-01-05", "2026-01-05"),
        ("2025년 12월에", "2025-12-01", "2025-12-31"),
        ("yesterday's bug", "2026-03-10", "2026-03-10"),
        ("3일 전에", "2026-03-08", "2026-03-08"),
        ("지난주에 뭐 했지", "2026-03-02", "2026-03-08"),
        ("last month", "2026-02-01", "2026-02-28"),
    ],
)
def test_periods_are_read(text, first, last):
    (period,) = dates.named(text, TODAY).within([TODAY.year])
    assert (str(period.first), str(period.last)) == (first, last)


@pytest.mark.parametrize(
    "text",
    ["it may fail", "port 2024", "release-2026-03-15", "2026-13-45", "31 February", "v2024.1"],
)
def test_other_text_names_no_period(text):
    assert dates.named(text, TODAY) is None


def test_identifiers_are_told_from_names_and_amounts():
    query = Query("Is PostgreSQL on S3 why 40P01 hit db_pool in auth.py after 10min in 2026?")
    assert query.identifiers == {"40p01", "db_pool", "auth.py"}


def test_the_scheme_of_an_address_is_no_identifier():
    assert Query("https://example.com/api/v2").exact_terms == {"example.com/api/v2"}


@given(
    st.text("aZ9 _-./?!\n\0한을월일😀'") | st.sampled_from(["the", "in May", "Mina", "x" * 2000])
)
def test_any_query_gets_confidences_between_0_and_1(hybrid, add, query):
    add("Mina fixed a9 in May 😀", id="memory")
    add("the 한을?", id="turn", kind="turn", session="s", speaker="Mina")
    hits = hybrid.search(f"{query}.", min_confidence=0).hits
    assert len(hits) == 2
    assert all(0 <= hit.confidence <= 1 for hit in hits)


@pytest.mark.parametrize(
    "text", ["in 2000 ms", "times out in 2048-bit mode", "in 2000.5 ms", "during 2000 requests"]
)
def test_an_amount_is_no_year(text):
    assert dates.named(text, TODAY) is None


@pytest.mark.parametrize("text", ["in 2024?", "in 2024 we moved", "in 2024 Mina left", "2024-03"])
def test_a_year_is_read_before_anything_but_a_unit(text):
    assert dates.named(text, TODAY).period.first.year == 2024


@pytest.mark.parametrize(
    ("question", "answer"),
    [
        ("Why Go?", 0),
        ("why go?", 0),
        ("Go 왜 써?", 0),
        ("Do we use REST?", 1),
        ("do we use make", 2),
    ],
)
def test_a_short_question_is_no_small_talk(either, add, question, answer):
    texts = ["The API is in Go, for its static binaries.", "It is REST.", "We build with Make."]
    records = [add(text) for text in texts]
    assert either.search(question).hits[0].record == records[answer]


def test_a_capital_makes_a_subject_of_an_everyday_word():
    assert intent.subject("Do we use Make?") == {"make"}
    assert not any(map(intent.subject, ["Go on.", "OK GO ON", "Sure, that is OK", "Go Ahead Now"]))
