"""A prompt brings the thread on its subject, and what came later."""

import re
from datetime import timedelta

import pytest

from memnest_mcp.records import new_id
from memnest_mcp.system import times
from memnest_mcp.text import tokens
from tests.support import git, put

LATER = "(later, and may change the above)"
FEES = [
    (
        "Guests complain that late checkout fees are wrong on their bills",
        "late_fee charges late checkout by the minute. Shall I round it up to whole hours?",
    ),
    ("No, the owner refused that. First 45 minutes free.", "And what does it cost after that?"),
    ("run the tests and commit", "Committed."),
    ("20 euros", "Settled: late checkout is free for 45 minutes, then a flat 20 euros.", "fees.py"),
]
LOGO = (
    "Swap the lobby screen's logo for the winter one",
    "The lobby shows snowflakes.",
    "lobby.css",
)
KEYS = (
    "Why do key cards stop working at noon?",
    "Their clock is set to UTC, so they expire early.",
)


@pytest.fixture
def session(nest):
    """Stores exchanges, each a request, a reply and the files that it edited."""
    project = nest.services.projects.resolve(create=True).project

    def store(days_ago, *exchanges, branch="main"):
        fields = {"project": project, "session": new_id(), "agent": "codex", "branch": branch}
        turns = []
        at = times.now() - timedelta(days=days_ago)
        for request, reply, *paths in exchanges:
            at += timedelta(minutes=1)
            said = {"speaker": "user", "tags": ("answer",) * ("\nAnswered: " in request)}
            turns.append(put(nest, request, kind="turn", created_at=at, **said | fields))
            if paths:
                edits = "\n".join(f"Edited {path}" for path in paths)
                put(nest, edits, kind="work", paths=tuple(paths), created_at=at, **fields)
            done = at + timedelta(seconds=9)
            put(nest, reply, kind="turn", speaker="assistant", created_at=done, **fields)
        return turns

    store(90, KEYS, ("Print the breakfast menu in two columns", "It has two columns.", "menu.py"))
    return store


@pytest.fixture
def ask(nest):
    return lambda prompt, **options: nest.context(prompt, **{"session": new_id()} | options)


def said(context):
    return [line.partition(": ")[2] for line in re.findall(r"(?m)^ *- .*", context)]


def test_a_thread_comes_whole_and_in_order_without_other_subjects(session, ask):
    session(
        12, LOGO, *FEES, ("Make the sauna booking page load faster", "It is cached.", "sauna.py")
    )
    prompt = "Late checkout fees on guest bills are wrong again. Fix late_fee."
    assert said(ask(prompt, session="today")) == [*FEES[0], *FEES[1], *FEES[3]]
    assert ask(prompt, session="today") == ""


@pytest.mark.parametrize("opening", ["No, the", "The"])
def test_a_refusal_in_other_words_stays_with_the_proposal(session, ask, opening):
    proposal = "Towels are billed per piece. I'll bill each towel at two euros."
    refusal = f"{opening} manager vetoed that. Linen is complimentary."
    session(4, ("Guests dispute the towel charges", proposal), (refusal, "Understood."), LOGO)
    assert said(ask("Fix the towel charges that guests dispute"))[1:3] == [proposal, refusal]


def test_a_short_request_on_another_subject_is_no_refusal(session, ask):
    towels = "Guests dispute the towel charges of the spa", "Towels are billed per piece."
    session(4, towels, ("Put the menu into German.", "The menu is in German."))
    assert said(ask("Fix the towel charges that guests dispute")) == [*towels]


def test_a_korean_thread_keeps_the_refusal(session, ask):
    refusal = "아니 사장님이 반대했어. 45분까지는 무료야"
    session(
        5,
        ("늦은 체크아웃 요금이 청구서에 잘못 나와", "체크아웃 요금을 시간 단위로 올림할까요?"),
        (refusal, "체크아웃은 45분까지 무료로 계산합니다.", "fees.py"),
        ("로비 화면 로고를 겨울 버전으로 해줘", "로비에 눈송이 로고를 넣었습니다.", "lobby.css"),
    )
    context = ask("청구서의 늦은 체크아웃 요금 계산을 고쳐줘")
    assert refusal in context
    assert "로고" not in context


def test_a_korean_question_of_two_words_is_answered(session, ask):
    session(5, ("조식 18000원", "조식 가격을 18000원으로 설정했습니다.", "prices.py"))
    assert "18000" in ask("조식 얼마야")


def test_a_reply_within_a_session_brings_no_thread(session, ask):
    session(12, *FEES)
    reply = "But are late checkout fees on guest bills wrong in late_fee?"
    ask("Tidy the spa calendar", session="today")
    assert ask(reply, session="today") == ""
    assert "45 minutes" in ask(reply)


@pytest.mark.parametrize(
    ("branch", "origin"), [("main", ""), ("fix/late-fees", " on fix/late-fees")]
)
def test_a_thread_names_the_branch_of_its_task(session, ask, branch, origin):
    session(12, *FEES, branch=branch)
    assert f"user in codex{origin}: Guests" in ask("Late checkout fees on guest bills are wrong")


def test_a_stock_phrase_within_a_session_brings_no_thread(session, ask):
    phrase = "The quota is refilled. Pick up the interrupted audit."
    session(3, (phrase, "The sauna's invoices are audited, and two were wrong.", "sauna.py"))
    assert "sauna" in ask(phrase)
    ask("Paint the reception's page green", session="today")
    assert ask(phrase, session="today") == ""


def test_a_passing_remark_answers_a_question_but_comes_with_no_task(session, ask):
    reply = (
        "The pool's opening hours are on the page, in a table by weekday, with a note on holidays "
        "and a link to the lifeguards' rota. Closures for cleaning appear in red above it, and "
        "the children's lessons in blue below. Narrow phones show one day at a time, with arrows. "
        "I also saw that the minibar prices are cached hourly."
    )
    session(3, ("Publish the pool's opening hours", reply, "pool.html"))
    assert "minibar" in ask("How are the minibar prices cached?")
    assert ask("Add the minibar prices to the breakfast menu") == ""


def test_long_questions_leave_room_for_their_answers(session, ask):
    question = "Asked: Late checkout fees could be rounded in several ways. " + "Which is it? " * 40
    session(
        3, FEES[0], (f"{question}\nAnswered: To quarters", "Late checkout fees are set.", "a.py")
    )
    assert "To quarters" in ask("Late checkout fees on guest bills are wrong again. Fix late_fee.")


def test_a_long_thread_is_shortened_and_keeps_its_ending(session, ask):
    detail = "The minibar invoice lists each item with its tax, and the night auditor signs it. "
    middle = [(f"No, minibar rule {n}: {detail * 4}", "What about the rest?") for n in range(8)]
    ending = "Settled: minibar invoices are sent at checkout."
    session(3, ("Sort out the minibar invoices", "Per item?"), *middle, ("yes", ending))
    context = ask("Sort out the minibar invoices and their tax for the night auditor")
    assert said(context)[-1] == ending
    assert tokens.count(context) <= 700
    assert ask("Sort out the minibar invoices", budget=100) == ""


@pytest.mark.parametrize(
    ("first", "second", "prompt"),
    [
        (
            ("serve the booking api on port 3000", "The booking API is on port 3000.", "app.py"),
            ("that clashes with grafana, use 4100", "Done, 4100.", "app.py"),
            "Which port is the booking API on?",
        ),
        (
            ("Is the spa listed in the travel portal?", "No, the spa is not listed in the portal."),
            ("Go ahead and submit it", "The spa is now live in the travel portal."),
            "Is the spa listed in the travel portal?",
        ),
        (
            ("취소 수수료는 10%로 해", "취소 수수료를 10%로 설정했습니다.", "policy.py"),
            ("너무 비싸대 7%로", "7%로 내렸습니다.", "policy.py"),
            "취소 수수료 몇 프로야?",
        ),
    ],
)
def test_a_later_change_follows_the_thread(session, ask, first, second, prompt):
    session(30, first)
    session(20, LOGO)
    session(10, second)
    context = ask(prompt)
    assert context.index(first[1]) < context.index(LATER) < context.index(second[1])
    assert "lobby" not in context


def test_several_changes_come_in_order_and_a_proposal_is_none(nest, session, ask):
    session(40, ("door codes expire after 15 minutes", "Door codes last 15 minutes.", "door.py"))
    session(30, ("too short, make it 8 hours", "Changed to 8 hours.", "door.py"))
    session(20, ("8 hours is unsafe, 45 minutes", "Set to 45 minutes.", "door.py"))
    session(10, ("should door codes expire after 5 minutes? just an idea", "5 would annoy guests."))
    last = "8 hours is unsafe, 45 minutes → assistant: Set to 45 minutes."
    later = re.findall(rf"{re.escape(LATER)}: (.*)", ask("When do door codes expire?"))
    assert later == ["too short, make it 8 hours → assistant: Changed to 8 hours.", last]
    hits = nest.search("Door codes last 15 minutes").hits
    assert next(hit for hit in hits if "15" in hit.text).later.text == last


def test_a_change_that_was_only_reported_follows_the_thread(session, ask):
    sender = "Booking confirmations are emailed through Mailgun."
    session(40, ("send booking confirmations by email, with Mailgun", sender, "mail.py"))
    session(10, ("fyi we switched the emails to Postmark, nothing to do", "Noted."))
    context = ask("Which provider emails the booking confirmations?")
    assert context.index(sender) < context.index("Postmark")


@pytest.mark.parametrize("subject", ["no-show deposits", "the storm"])
def test_a_discussion_comes_with_its_amendment_whichever_was_found(session, ask, subject):
    session(
        40,
        ("Decide what deposit_due keeps of no-show deposits", "I would refund half of a deposit."),
        ("No, the owner keeps the whole deposit of a no-show.", "deposit_due keeps all of it."),
    )
    session(
        9,
        ("After the storm, guests lost their deposit unfairly", "Should deposit_due refund them?"),
        ("Only when the ferry was cancelled by the storm.", "deposit_due refunds that deposit."),
    )
    context = ask(f"deposit_due gives the wrong deposit for {subject}, fix it")
    assert context.index("whole deposit") < context.index(LATER) < context.index("the ferry")


def test_a_go_ahead_and_the_closing_chores_are_left_out(session, ask):
    plan = "The minibar price list is read from a sheet. Shall I load the sheet nightly?"
    ending = "The minibar price list is now loaded nightly from the sheet."
    request = "Keep the minibar price list in step with the sheet"
    session(
        6,
        (request, plan),
        ("yes", ending, "minibar.py"),
        ("yes", "Pushed; pull request 14 is open for review."),
    )
    assert said(ask("Fix the minibar price list, it is out of step with the sheet")) == [
        request,
        ending,
        "minibar.py",
    ]


def test_a_change_to_a_look_alike_in_the_same_file_is_not_given(session, ask):
    session(40, ("staff discount is 30%", "The staff discount is 30%.", "prices.py"))
    session(35, ("city tax is 4.5 euros", "Each night has a city tax of 4.5 euros.", "prices.py"))
    session(10, ("the council raised 4.5 to 6", "City tax raised to 6 euros.", "prices.py"))
    assert LATER not in ask("How much is the staff discount?")
    assert "raised to 6" in ask("How much is the city tax each night?")


def test_a_memory_carries_what_was_said_since(nest, session, ask):
    project = nest.services.projects.resolve().project
    saved = times.now() - timedelta(days=9)
    put(nest, "The booking API is on port 3000.", project=project, created_at=saved)
    session(2, ("3000 is taken, put the booking api on 4100", "Moved to 4100.", "app.py"))
    assert re.search(r"port 3000\.\n  - .*later.*4100", ask("Which port is the booking API on?"))


def test_a_corrected_turn_leaves_its_thread(nest, session, ask):
    (turn,) = session(9, ("the pool closes at 9 pm", "The sign says that the pool closes at 9 pm."))
    assert "9 pm" in ask("When does the pool close?")
    nest.remember("The pool closes at 11 pm.", supersedes=turn.id)
    assert said(ask("When does the pool close?")) == ["The pool closes at 11 pm."]


def test_a_commit_message_answers_a_prompt(nest, project, ask):
    reason = "Cap webhook retries at four\n\nThe gateway bans a sender after its fifth attempt."
    git(project, "commit", "--allow-empty", "-m", reason)
    assert ask("Why are webhook retries capped at four?") == ""  # A hook reads no history.
    nest.chores()["reading git's history"]()
    assert re.search("commit: Cap webhook.*bans", ask("Why are webhook retries capped at four?"))
