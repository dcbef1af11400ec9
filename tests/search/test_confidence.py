import pytest

from eval import datasets, harness
from tests.support import git_repository

FEW = [
    "Releases are cut on Tuesdays, after the smoke tests pass.",
    "운영 DB 접속은 배스천 서버를 거쳐야 한다.",
    "Use pnpm in this repository, never npm.",
]
OFF_TOPIC = ["how tall is Mount Kilimanjaro", "떡볶이 양념 비율", "ok thanks", "ㅋㅋ 고마워", "?!"]
LOG = "\n".join(
    f"12:00:{n:02} INFO worker-{n % 7} took item {n * 37} from the queue" for n in range(60)
)


def texts(found):
    return [hit.record.text for hit in found.hits]


@pytest.mark.parametrize("kind", ["fact", "turn"])
def test_a_store_of_three_answers_what_it_can_and_nothing_else(hybrid, add, kind):
    for text in FEW:
        add(text, kind=kind, session=text)
    assert texts(hybrid.search("what day do we ship a new version?")) == [FEW[0]]
    assert texts(hybrid.search("how do I connect to the production database"))[0] == FEW[1]
    assert [query for query in OFF_TOPIC if hybrid.search(query).hits] == []


@pytest.mark.parametrize("kind", ["fact", "turn"])
@pytest.mark.parametrize(
    "form", ["what do we know about {}?", "any history on {}", "{}에 대해 알려줘", "{} 관련 기록"]
)
def test_a_request_for_what_is_known_needs_only_its_subject(either, add, filled, kind, form):
    for text in (*FEW, "I know of no history on that, so tell me about it."):
        add(text, kind=kind, session=text)
    assert texts(either.search(form.format("pnpm")))[0] == FEW[2]
    assert texts(either.search(form.format("배스천")))[0] == FEW[1]
    assert texts(either.search(form.format("Kilimanjaro"))) == []


@pytest.mark.parametrize(
    "form",
    [
        "In {name}, when are releases cut?",
        "{name}에서 releases 언제?",
        "When Are Releases Shipped?",
    ],
)
def test_the_projects_name_and_title_case_do_not_silence_a_question(hybrid, add, filled, form):
    name = add(FEW[0]).project.name
    assert texts(hybrid.search(form.format(name=name.title())))[0] == FEW[0]


def test_punctuation_alone_matches_nothing(hybrid, add):
    add("z")
    assert hybrid.search("???").hits == []


def test_one_good_hit_is_not_padded(either, add, filled):
    add(FEW[0])
    assert texts(either.search("smoke tests")) == [FEW[0]]


def test_weak_matches_are_counted_and_zero_shows_them(hybrid, filled):
    found = hybrid.search(OFF_TOPIC[0])
    assert (found.hits, found.withheld) == ([], 5)
    everything = hybrid.search(OFF_TOPIC[0], min_confidence=0)
    assert (len(everything.hits), everything.withheld) == (5, 0)


def test_keywords_alone_do_not_answer_on_one_stray_word(nest, filled):
    found = nest.search("which hiking trail has the best view of the glacier by default")
    assert found.hits == []
    assert found.withheld


def test_small_talk_does_not_recall_small_talk(either, add):
    for text in ("ok thanks", "thanks, go on", "Wrap the upload in a retry loop."):
        add(text, kind="turn", session=f"about {text}")
    assert either.search("ok thanks").hits == []
    assert texts(either.search("retry")) == ["Wrap the upload in a retry loop."]


def test_a_pasted_page_finds_the_error_in_its_middle(either, filled):
    page = f"{LOG}\nError: Too many open files (os error 24)\n{LOG.replace('12:', '13:')}"
    assert "os error 24" in texts(either.search(page))[0]
    assert either.search(LOG).hits == []


def test_a_pasted_page_finds_what_its_last_line_asks(hybrid, filled):
    found = hybrid.search(f"{LOG}\nWhich compression level is the default?")
    assert "zstd level 3" in texts(found)[0]


def test_another_project_is_named_but_not_shown(either, filled, user_home):
    other = git_repository(user_home / "billing")
    either.remember("Refunds above 500 euros need a manager's approval.", project=str(other))
    found = either.search("refunds approval")
    assert found.hits == []
    assert [project.name for project in found.elsewhere] == ["billing"]
    assert either.search(OFF_TOPIC[0]).elsewhere == ()


def test_a_closer_wording_in_another_project_does_not_hide_the_answer_here(
    either, add, filled, user_home
):
    here = add("The admin panel is served on port 7001, behind the office proxy.")
    other = git_repository(user_home / "billing")
    either.remember("The admin panel uses port 9001.", project=str(other))
    assert either.search("Which port does the admin panel use?").hits[0].record == here


def test_the_coding_set_stays_above_its_floor():
    data = datasets.coding()
    with harness.stored(data) as nest:
        results = harness.Results().add(nest, data)
    off_topic = results.where(lambda question: question.type == "none-offtopic")
    assert harness.any_hit(results.ranked, 1) >= 0.70
    assert harness.any_hit(results.ranked, 3) >= 0.86
    assert harness.any_hit(results.default, 3) >= 0.80
    assert harness.no_result(results.default) >= 0.60
    assert harness.no_result(off_topic.default) >= 0.90


def test_the_threshold_holds_for_a_model_that_it_was_not_fitted_on():
    data = datasets.coding()
    data.questions[:] = [question for question in data.questions if question.language == "en"]
    with harness.stored(data, "intfloat/e5-small-v2") as nest:
        results = harness.Results(default=harness.ask(nest, data))
    off_topic = results.where(lambda question: question.type == "none-offtopic")
    assert harness.any_hit(results.default, 3) >= 0.6
    assert harness.no_result(off_topic.default) >= 0.9


def test_an_answer_is_no_less_sure_for_being_repeated(either, add, filled):
    add(FEW[0])
    alone = either.search("when are releases cut").hits[0].confidence
    for mark in "!;:":
        add(FEW[0].replace(".", mark))
    assert either.search("when are releases cut").hits[0].confidence > 0.8 * alone > 0.5


def test_two_rules_that_share_a_word_with_a_task_are_not_both_sure(hybrid, add, filled):
    wanted = add("Add Python dependencies with `uv add`.", kind="preference", project=None)
    add("Billing webhooks are verified before they are parsed.", kind="correction")
    best, *others = hybrid.search("add httpx as a dependency to billing").hits
    assert best.record == wanted
    assert all(hit.confidence < 0.5 for hit in others)


def test_a_name_from_another_session_leaves_an_answer_in_doubt(either, add):
    def doubt():
        query = "Why do the payroll exports time out on Safari?"
        return 1 - either.search(query, min_confidence=0).hits[0].answered

    add("The payroll exports time out because the query has no index.", kind="turn", session="a")
    add("The login button is blue in Safari.", kind="turn", session="b")
    apart = doubt()
    add("It is worst in Safari.", kind="turn", session="a")
    assert apart > 4 * doubt()
