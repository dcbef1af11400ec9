"""The pure parts: periods, sentences, words and layout."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnest_mcp.text import markdown, tokens, words
from memnest_mcp.text.budget import UNLIMITED, Budget
from memnest_mcp.text.calendar import Period
from memnest_mcp.text.sentences import prose
from memnest_mcp.tree.page import Hint, Line, Link, Section, layout


def split(text):
    return [text[start:end] for start, end in prose(text)]


@given(st.dates(date(1971, 1, 1), date(2999, 1, 1)), st.sampled_from(["day", "week", "month"]))
def test_periods_tile_time_and_are_found_by_their_names(day, level):
    period = Period.of(level, day)
    assert day in period
    assert Period.parse(period.name) == period
    assert Period.of(level, period.last + timedelta(days=1)).millis[0] == period.millis[1] + 1


def test_a_week_belongs_to_the_year_of_its_thursday():
    assert Period.of("week", date(2027, 1, 2)).name == "2026-W53"
    assert Period.of("week", date(2024, 12, 30)).name == "2025-W01"


@pytest.mark.parametrize(
    "name", ["2026-13", "2026-02-30", "2025-W53", "2026", "0000-01", "9999-12"]
)
def test_impossible_dates_are_no_periods(name):
    assert Period.parse(name) is None


def test_the_day_on_which_clocks_go_forward_has_23_hours(zone):
    zone("EST5EDT,M3.2.0,M11.1.0")
    first, last = Period.parse("2026-03-08").millis
    assert last + 1 - first == 23 * 3_600_000


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Dr. Kim about v1.2. It is due.", ["Ask Dr. Kim about v1.2.", "It is due."]),
        (
            "Use a queue, e.g. Redis. Run `a. B` now.",
            ["Use a queue, e.g. Redis.", "Run `a. B` now."],
        ),
        ('He said "Stop. Now." Then he left.', ['He said "Stop. Now."', "Then he left."]),
        ("배포는 금요일에 안 한다. 핫픽스만 예외", ["배포는 금요일에 안 한다.", "핫픽스만 예외"]),
        ("Steps:\n1. Build the image.\n- Push it.", ["Steps:", "Build the image.", "Push it."]),
        ("# Title\n```\nprint one. And two.\n```\n| a | b |\nDone here.", ["Done here."]),
        (
            "The worker keeps retrying the job even though the broker has already\nseen it.",
            ["The worker keeps retrying the job even though the broker has already\nseen it."],
        ),
    ],
)
def test_only_whole_sentences_of_prose_are_found(text, expected):
    assert split(text) == expected


@given(st.text(st.sampled_from('ab A.!?"`(\n -1한。'), max_size=120))
def test_sentences_lie_in_order_inside_their_text(text):
    edges = [edge for span in prose(text) for edge in span]
    assert edges == sorted(edges)
    assert all(0 <= edge <= len(text) for edge in edges)
    assert all(sentence == sentence.strip() != "" for sentence in split(text))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Sure, that's a great idea, thanks! I can definitely help.", set()),
        ("The deploys and the deploy's logs", {"deploy", "log"}),
        ("commit 3fa9c01b2e at https://example.com/secret-path", {"commit"}),
        ("서버에서 인증서를 갱신했고 배포는 내일 합니다", {"서버", "인증서", "갱신", "배포"}),
        ("Redis를 캐시로 바꿔서 3개를 지웠다", {"redis", "캐시"}),
        ("네, 감사합니다. 그럼 확인해 주세요", set()),
    ],
)
def test_topic_words_are_subjects_without_grammar_or_manners(text, expected):
    assert words.keys(text) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Skip each order, and restart it.", {"order"}),
        ("We moved to Postgres quickly.", {"postgre"}),
        ("The unit tests are flaky.", {"test", "unit test"}),
        ("It is the same one, at a minimum.", set()),
    ],
)
def test_a_noun_is_a_name_or_ends_a_noun_phrase(text, expected):
    assert {word.key for word in words.mentions(text) if word.noun} == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("똑같은데도 빌드할때 실행중일때 캐시", {"빌드", "캐시"}),
        ("안되는거 설계좀 세번째 바뀐것", set()),
        ("열면 한글 깨짐", {"한글"}),
        ("결제 웹훅이 늦다", {"결제", "웹훅", "결제 웹훅"}),
    ],
)
def test_korean_inflections_name_nothing_even_unspaced_or_in_a_pair(text, expected):
    assert {word.key for word in words.mentions(text) if not word.doubtful} == expected


@given(
    st.lists(st.lists(st.text("ab 한1", min_size=1, max_size=60), max_size=12), max_size=4),
    st.integers(1, 300),
    st.none() | st.integers(20, 900),
)
def test_a_page_fits_its_tokens_and_bytes(blocks, budget, cap):
    sections = [
        Section("Title", map(Line, lines), rest=lambda shown: Hint(f"({shown} shown)"))
        for lines in blocks
    ]
    page = layout(["# 머리"], sections, Budget(budget, cap or UNLIMITED.bytes)).text
    assert tokens.count(page) <= budget
    assert cap is None or len(page.encode()) <= cap


def test_a_page_knows_its_cursor_and_the_records_that_it_shows_whole():
    lines = [Line("- [lookalike] text"), Line("- [a] x", ["a"]), Line("* [b] y")]
    lines.append(Line("z " * 99, ["c"]))
    section = Section("Title", lines, rest=lambda shown: Hint("(more)", shown))
    page = layout(["# Head"], [section], Budget(50))
    assert page.text == "# Head\n\n## Title\n- [lookalike] text\n- [a] x\n* [b] y\n(more)"
    assert (page.ids, page.cursor) == (["a"], 3)


def test_a_clipped_line_keeps_its_links_and_shows_no_record_whole():
    link = Link("2026-03", "month")
    line = Line("- 2026-03", links=[link]).above(Line("word " * 99, ["a"]))
    clipped = line.clip(Budget(30), 1)
    assert link in clipped.links
    assert str(clipped).endswith("word…")
    assert (line.ids, clipped.ids) == (["a"], ())


@given(st.lists(st.sampled_from([*"a \n\r#|-한\t>*=<", "- ", "```", "1. "])).map("".join))
def test_blocks_lie_in_order_inside_their_text(text):
    found = markdown.blocks(text)
    assert all(one.start <= start < end <= one.end for one in found for start, end in one.lines)
    assert [one.start for one in found] == sorted(one.start for one in found)
