from datetime import UTC, datetime, timedelta

import pytest

from memnest_mcp.nest import Nest
from memnest_mcp.search.ranking import Ranked, arranged
from memnest_mcp.store.candidates import Candidate
from memnest_mcp.store.passages import key_of
from memnest_mcp.system import times

MARCH = datetime(2026, 3, 10, 12, tzinfo=UTC)


def ranked(nest, query, **options):
    return [hit.record for hit in nest.search(query, min_confidence=0, **options).hits]


def converse(add, session, *texts, start=MARCH):
    return [
        add(
            text,
            kind="turn",
            session=session,
            speaker=("user", "assistant")[at % 2],
            created_at=start + timedelta(minutes=at),
        )
        for at, text in enumerate(texts)
    ]


def test_a_weak_keyword_hit_does_not_bury_a_match_by_meaning(hybrid, add, filled):
    wanted = add("Invoices are e-mailed to customers on the first day of each month.")
    add("매달 마지막 금요일에는 팀 회식을 한다.")
    assert ranked(hybrid, "고객한테 청구서는 매달 언제 보내?")[0] == wanted


@pytest.mark.parametrize(
    "identifier", ["ERR_QUOTA_7731", "getLedgerTag", "src/api/auth.py:42", "9f3c2ab", "PAY-4821"]
)
def test_a_rare_identifier_finds_its_record_whatever_else_the_query_says(either, add, identifier):
    for number in range(60):
        add(f"The nightly payment export fails with a quota error when batch {number} is large.")
    wanted = add(f"점심 메뉴 투표 봇에서 {identifier} 봤음.")
    query = f"why does the nightly payment export fail with {identifier}"
    assert either.search(query).hits[0].record == wanted


@pytest.mark.parametrize("form", ["{}", "why did we change {}?"])
@pytest.mark.parametrize(
    ("part", "whole"),
    [
        ("on_refund", "notify_on_refund()"),
        ("getLedger", "getLedgerTag"),
        ("ExportError", "NightlyExportError"),
        ("ERR_QUOTA", "ERR_QUOTA_7731"),
        ("exportEntry", "exportEntryById"),
        ("get_ledger_tag", "getLedgerTag"),
        ("maxRefundRetry", "MAX_REFUND_RETRY"),
        ("billing.getLedgerTag()", "getLedgerTag"),
    ],
)
def test_a_name_is_found_by_a_part_or_in_another_convention(either, add, filled, form, part, whole):
    add("Get the ledger, and export any error on the quota or on a refund.")
    wanted = add(f"We changed {whole} because it ran twice.")
    assert ranked(either, form.format(part))[0] == wanted


@pytest.mark.parametrize(("other", "stored"), [("PAY-482", "PAY-4821"), ("v2.1", "v2.10")])
def test_a_shorter_number_is_no_part_of_a_longer_one(either, add, filled, other, stored):
    add(f"{stored} took 1 day and 482 lines.")
    assert all(hit.confidence < 0.5 for hit in either.search(f"who reverted {other}?").hits)


def test_a_memory_comes_before_the_chatter_that_repeats_it(either, add):
    memory = add("The staging database listens on port 6543.", created_at=MARCH)
    for day in range(8):
        converse(
            add,
            f"day-{day}",
            "Which port does the staging database listen on?",
            "The staging database listens on port 6543, as I said.",
            start=MARCH + timedelta(days=day + 1),
        )
    assert either.search("Which port does the staging database listen on?").hits[0].record == memory


@pytest.mark.parametrize("ports", [(8010, 9020), (9020, 8010)])
def test_the_newer_of_two_equals_comes_first(either, add, ports):
    newer = add(f"The local API server runs on port {ports[0]}.", created_at=MARCH)
    older = add(f"The local API server runs on port {ports[1]}.", created_at=MARCH - timedelta(9))
    assert ranked(either, "local api port") == [newer, older]


def test_copies_give_way_to_a_second_fact_and_are_still_found(either, add):
    copies = [add(f"Deploys to production need two approvals{end}") for end in ".!;"]
    other = add("Deploys to production are frozen in December.")
    found = ranked(either, "what do deploys to production need")
    assert found[1] == other
    assert {found[0], *found[2:]} == set(copies)


def test_an_answer_is_found_through_the_question_before_it(either, add):
    converse(add, "other", "Is the build green?", "Yes, since noon.", "Good, tag it.")
    _, answer = converse(add, "asked", "What did we name the billing service?", "It is Tollgate.")
    assert answer in ranked(either, "name of the billing service", n_results=2)


def test_a_turn_gains_from_the_rest_of_its_session(either, add):
    filler = ["Right.", "Go on.", "Sure.", "Next.", "Fine.", "Done."]
    *_, wanted = converse(
        add, "a", "The webhook retries are flaky.", *filler, "We raised the timeout."
    )
    converse(add, "b", "Lunch is late.", *filler, "We raised the timeout.", start=times.now())
    hits = either.search("webhook retries timeout", n_results=20, min_confidence=0).hits
    confidences = {hit.record: hit.confidence for hit in hits if "timeout" in hit.text}
    assert confidences.pop(wanted) > 2 * max(confidences.values())


@pytest.mark.parametrize(("query", "speaker"), [("Mina's", "Mina"), ("jonas", "Jonas Berg")])
def test_a_named_speaker_comes_first(either, add, query, speaker):
    for name, pet in (("Mina", "cat"), ("Jonas Berg", "dog")):
        add(f"My favourite pet is my {pet}.", kind="turn", session=name, speaker=name)
    assert ranked(either, f"what is {query} favourite pet")[0].speaker == speaker


@pytest.mark.parametrize(
    ("query", "speaker"),
    [
        ("What did I want for the invoice export format?", "user"),
        ("the user's preference for the invoice export format", "user"),
        ("invoice export format 어떻게 하라고 했지?", "user"),
        ("How do I set the invoice export format?", "assistant"),
    ],
)
def test_a_question_on_ones_own_words_puts_them_first(either, add, query, speaker):
    reply = "The invoice export format is now CSV. Set it with `--format`, or in the settings file."
    converse(add, "a", "make the invoice export plain csv, nobody here has excel", reply)
    assert ranked(either, query)[0].speaker == speaker


@pytest.mark.parametrize(("other", "order"), [(0.25, "abaaa"), (0.15, "aabaa"), (0.02, "aaaab")])
def test_another_session_gets_an_early_place_if_it_is_nearly_as_good(other, order):
    def hit(number, session, confidence):
        fields = dict.fromkeys(Candidate._fields) | {"kind": "turn", "session": session}
        candidate = Candidate(**fields | {"key": key_of(number, 0), "terms": f"word{number}"})
        return Ranked(candidate, 1, confidence, confidence)

    found = [*(hit(number, "a", 0.3) for number in range(4)), hit(4, "b", other)]
    assert "".join(hit.session for hit in arranged(found, 5)) == order


@pytest.mark.parametrize("when", ["on 10 March 2026", "in March", "2026-03-10", "3월 10일에"])
def test_a_named_date_finds_its_turn_among_better_matches(either, add, when):
    for day in range(100):
        converse(add, f"{day}", "We deployed.", start=MARCH + timedelta(days=40 + day))
    (wanted,) = converse(add, "then", "We deployed the new importer after a long review of it.")
    assert ranked(either, f"what was deployed {when}")[0] == wanted


def test_filters_apply_before_the_cut_and_to_neighbours(either, add):
    for number in range(100):
        add(f"Cache keys expire after {number} minutes.")
    tagged = add("Nobody knows who first set up the old cache.", tags=("lore",), created_at=MARCH)
    _, late = converse(add, "s", "Is the cache warm?", "The cache is warm.")
    assert ranked(either, "cache keys expire", tags=["lore"]) == [tagged]
    assert ranked(either, "cache warm", kind="turn", since=times.iso(late.created_at)) == [late]


def test_a_loanword_matches_its_english_spelling(hybrid, add):
    wanted = add("Sentinel holds the failover quorum.")
    add("Watchdog holds the failover quorum.")
    assert ranked(hybrid, "센티넬 역할")[0] == wanted


@pytest.mark.parametrize("fusion", ["rrf", "weighted"])
def test_the_textbook_fusions_can_be_chosen(hybrid, add, fusion):
    meant = add("Invoices are e-mailed to customers on the first day of each month.")
    worded = add("매달 마지막 금요일에는 팀 회식을 한다.")
    other = Nest(hybrid.settings.save("fusion", fusion))
    other.services.indexes.start_model(60)
    found = ranked(other, "고객한테 청구서는 매달 언제 보내?")
    other.close()
    assert found == ([worded, meant] if fusion == "rrf" else [meant, worded])


def test_a_save_names_the_memory_that_it_may_replace_and_no_other(either, add, filled):
    old = either.remember("The staging database listens on port 6543.").record
    new = either.remember("The staging database moved to port 7654.").record
    unrelated = either.remember("Design reviews are held on Tuesdays.").record
    assert either.services.searcher.similar(new) == [old]
    assert either.services.searcher.similar(unrelated) == []


def test_memories_on_the_subject_do_not_precede_the_turn_that_answers(hybrid, add):
    for rule in ("Run the export tests before a release.", "Exports time out after 30 seconds."):
        add(rule, kind="preference")
    for day, matter in enumerate(("login page", "invoice mailer", "search box", "audit log")):
        converse(add, f"{day}", f"Fix the {matter}.", f"The {matter} works, and its tests pass.")
    answer = "I removed the --zip flag from the export, as the bank rejects compressed files."
    _, wanted = converse(add, "then", "The export to the bank fails.", answer)
    assert hybrid.search("Why did we remove the --zip flag from export?").hits[0].record == wanted
    assert hybrid.search("How long may an export run?").hits[0].record.kind == "preference"


def test_a_token_that_only_a_program_saw_is_not_buried(either, add):
    for day in range(8):
        converse(add, f"day-{day}", "Uploads drop.", f"The upload quota {day} is checked first.")
    text = "The nightly run stopped at upload_quota_7731."
    wanted = add(text, kind="turn", session="nightly", speaker="assistant", tags=("automated",))
    assert ranked(either, "upload_quota_7731")[0] == wanted


def test_a_lone_identifier_finds_its_records_first_even_if_many_have_it(either, add):
    converse(add, "talk", "Which log level does the app use?", "The app's log level is debug.")
    for day in range(8):
        add(f"APP_LOG_LEVEL {day}", kind="turn", session=f"day-{day}", speaker="user")
    assert "APP_LOG_LEVEL" in ranked(either, "APP_LOG_LEVEL")[0].text


def test_sessions_that_a_program_ran_come_after_peoples(either, add):
    *_, work = converse(add, "person", "Uploads drop.", "The uploader now resumes after a reset.")
    for step in range(60):
        text = f"Observed: how the uploader resumes after a reset, step {step}."
        add(text, kind="turn", session=f"observer-{step}", speaker="assistant", tags=("automated",))
    first, *others = ranked(either, "How does the uploader resume after a reset?")
    assert first == work
    assert others[-1].tags == ("automated",)
