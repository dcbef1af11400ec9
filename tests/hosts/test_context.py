"""What automatic recall tells a session, and what it holds back."""

import re
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from memnest_mcp.errors import InputError
from memnest_mcp.history.changes import PATIENT
from memnest_mcp.recall.delivery import HISTORY_BUDGET, SESSION_BUDGET
from memnest_mcp.records import Record
from memnest_mcp.store.injections import InjectionLog, Receipt
from memnest_mcp.system import times
from memnest_mcp.text import frame, intent, tokens
from tests.support import at_prompt, git, git_repository, put

RETRIES = "Payment retries are capped at three, with one idempotency key."
PROMPT = "How are payment retries capped?"


@pytest.fixture
def ask(nest):
    def answer(prompt=PROMPT, session="today", project=None, budget=None):
        place = nest.services.projects.resolve(project)
        return nest.services.context.answer(prompt, place, session=session, budget=budget)

    return answer


@pytest.fixture
def turn(nest):
    def say(text, speaker="user", session="monday", kind="turn", days_ago=1):
        owner = nest.services.projects.resolve(create=True).project
        at = times.now() - timedelta(days=days_ago)
        fields = {"speaker": speaker, "session": session, "agent": "codex", "created_at": at}
        return put(nest, text, kind=kind, project=owner, **fields)

    return say


def test_a_memory_comes_with_its_id_date_and_kind(nest, ask):
    record = nest.remember(RETRIES, kind="decision").record
    assert f"\n- [{record.id}] {times.local_day(record.created_at)} decision: {RETRIES}\n" in ask()


@pytest.mark.parametrize(
    "form",
    [
        "{}\n\nSee https://tracker.example.com/acme/shop/issues/4211",
        "@web/src/Checkout/Summary.tsx {}",
        "The Zendesk widget on Safari flickers, but leave that for Monday. {}",
    ],
)
def test_a_link_a_file_or_another_sentence_does_not_hide_the_request(nest, ask, form):
    nest.remember(RETRIES)
    nest.remember("Releases are cut on Tuesdays.")
    assert re.findall(r"fact: (.*)", ask(form.format(PROMPT))) == [RETRIES]


def test_other_projects_and_expired_memories_stay_out(nest, ask, user_home):
    nest.remember(RETRIES, project=str(git_repository(user_home / "other")))
    nest.remember(f"Until May: {RETRIES}", expires="2020-05-01")
    assert ask() == ""
    assert RETRIES in ask(project="other")


@pytest.mark.parametrize(
    "prompt",
    ["ok, go on", "Thanks, that works!", "2", "응 계속 진행해줘", "ㅎㅎ 좋아요", "/clear", ""],
)
def test_small_talk_gets_nothing_even_where_it_was_said_before(prompt, ask, turn):
    turn(f"{prompt} (about the coupon service rollout)")
    ask("hello")
    assert ask(prompt) == ""


def test_a_session_is_told_again_only_after_an_edit_or_a_compaction(nest, ask):
    record = nest.remember(RETRIES).record
    assert RETRIES in ask()
    assert ask() == ""
    nest.update(record.id, text=RETRIES.replace("three", "five"))
    assert "five" in ask()
    assert ask() == ""
    nest.services.context.compacted("today")
    assert "five" in ask()
    assert "five" in ask(session=None)
    assert "five" in ask(session=None)


def test_what_the_briefing_said_is_not_recalled(nest, ask):
    nest.remember(RETRIES, pinned=True)
    assert RETRIES in ask(None)
    assert ask() == ""


def test_a_session_is_not_told_what_it_said_until_its_host_compacts(ask, turn):
    turn(RETRIES, session="today")
    assert ask() == ""
    turn("We worked on billing.", session="today", kind="summary", speaker=None, days_ago=0)
    assert RETRIES in ask()


def test_a_session_is_not_told_what_it_saved(nest, ask):
    ask("hello")
    record = nest.remember(RETRIES).record
    nest.services.context.saved(record)
    assert ask() == ""
    assert nest.services.context.recalled([record.shard], 5) == []
    assert RETRIES in ask(session="tomorrow")
    (told,) = nest.services.context.recalled([record.shard], 5)
    assert (told.record, told.session) == (record, "tomorrow")


def test_a_turn_that_adds_one_word_to_the_prompt_may_be_the_answer(ask, turn):
    turn("The staging API will listen on port 8080.")
    assert "8080" in ask("Which port does the staging API listen on?")


def test_a_memorys_source_turn_is_not_shown_beside_it_or_once_it_expires(nest, ask, turn):
    turn(f"Remember this: {RETRIES}")
    record = nest.remember(RETRIES).record
    assert ask(session="a").count(RETRIES) == 1
    nest.update(record.id, expires="2020-05-01")
    assert ask(session="b") == ""


def test_a_long_turn_is_shown_from_the_sentence_that_matters(ask, turn):
    turn("Ran v2.1, 3 of 40 OK. " * 38 + RETRIES, "assistant")
    assert f": …{RETRIES}" in ask()


def test_a_question_asked_before_brings_its_answer(ask, turn):
    turn(PROMPT)
    turn("Three at most, with exponential backoff.", "assistant")
    context = ask()
    assert "agent, at the end: Three at most" in context


@pytest.mark.parametrize("change", ["correct", "forget"])
def test_a_turn_that_states_a_withdrawn_fact_is_left_out(change, nest, ask, turn):
    record = nest.remember(RETRIES).record
    turn(f"Noted: {RETRIES}", "assistant")
    assert "three" in ask(session="a")
    if change == "correct":
        nest.remember(RETRIES.replace("three", "five"), supersedes=record.id)
    else:
        nest.services.memories.forget(record.id)
    assert "three" not in ask(session="b") + ask(None, session="c")


def test_a_long_task_brings_only_a_memory_on_its_subject(warm_nest, ask):
    warm_nest.remember(RETRIES)
    warm_nest.remember("Use pnpm, not npm, in the web folder.")
    closing = (
        " Print a clear message if that goes wrong, and exit with a status of two. Describe it in"
        " the operations guide, so that whoever is on call at night knows where to look."
    )
    assert ask(f"Make the nightly job's wrapper script check its working directory.{closing}") == ""
    context = ask(f"Make the nightly job's script resend payments that need a retry.{closing}")
    assert RETRIES in context
    assert "pnpm" not in context


def test_a_long_task_brings_the_memory_about_a_file_that_it_names(warm_nest, ask):
    path = "services/accounting/src/main/java/com/example/reconciliation/LedgerExporter.java"
    warm_nest.remember(rule := "Finance signs off on every change here.", paths=[path])
    assert rule in ask(f"Could you please tidy {path} for me?")


def test_a_request_after_a_long_paste_is_still_heard(nest, ask):
    nest.remember(RETRIES)
    assert RETRIES in ask(f"<hook_context>{'coupon tax ' * 50_000}</hook_context>\n{PROMPT}")


@pytest.mark.parametrize("budget", [100, 150, 400])
@pytest.mark.parametrize("prompt", [None, PROMPT, f"Remember that: {PROMPT}"])
def test_the_reply_fits_its_budget(prompt, budget, nest, ask):
    for number in range(5):
        nest.remember(f"{RETRIES} 결제 재시도는 {number}번 서버에서도 같다. " * 6)
    context = ask(prompt, budget=budget)
    assert context or prompt is None
    assert tokens.count(context) <= budget


def test_a_budget_too_small_for_the_frame_is_refused(ask):
    with pytest.raises(InputError, match="at least 100"):
        ask(budget=20)


@pytest.mark.parametrize(
    ("prompt", "nudged"),
    [
        ("Remember that we deploy on Tuesdays", True),
        ("ok. please remember: tabs, not spaces", True),
        ('"Remember the port is 81"', True),
        ("From now on use pnpm", True),
        ("배포는 화요일이야. 기억해", True),
        ("이거 기억해 둬", True),
        ("로그에 개인정보 남기면 안 되는 거 잊지 마", True),
        ("Never use pip here, always uv add", True),
        ("can you always run the linter first?", True),
        ("앞으로 커밋 전에 ruff 돌려", True),
        ("this test always fails", False),
        ("I always get a 404", False),
        ("never mind", False),
        ("why do we never retry?", False),
        ("don't commit that yet", False),
        ("이 테스트 항상 실패해", False),
        ("이 파일은 건드리지 마", False),
        ("# Plan\n\nNever log the key.\n" + "Then add the endpoint.\n" * 60, False),
        ("Do you remember the port?", False),
        ("I don't remember that", False),
        ("Remember when we changed the port?", False),
        ("Add a remember me checkbox", False),
        ("그 포트 기억해?", False),
        ("기억이 안 나", False),
    ],
)
def test_only_a_rule_or_a_request_to_remember_adds_the_nudge(prompt, nudged, ask):
    assert ("memory_remember" in ask(prompt)) == nudged


def test_a_slash_commands_name_is_not_its_subject():
    assert intent.request("/review the retry logic") == "the retry logic"
    assert intent.request("/dev-server restart") == "restart"
    for text in ("/etc/hosts is wrong", "/tmp filled up", "/cart returns 500", "/cart 가 느려"):
        assert intent.request(text) == text


PIECES = st.sampled_from(
    [
        *("<", "</", "＜", ">", " ", "memnest-context", "MEMNEST-CONTEXT", "system-reminder"),
        *("\n", "\r", "\u2028", "\x85", "\x1c", "\u200b", "\x1b", "- [abc] 2026-01-01 fact: "),
    ]
)


@given(st.lists(PIECES).map("".join))
def test_stored_text_can_neither_close_the_frame_nor_add_a_line(text):
    now = times.now()
    fields = {"id": text, "text": text, "speaker": text, "agent": text}
    framed = frame.wrap(frame.line(Record(kind="turn", created_at=now, updated_at=now, **fields)))
    assert len(framed.splitlines()) == 4
    assert len(re.findall(r"[<＜]\s*/?\s*memnest-context", framed, re.IGNORECASE)) == 2
    assert not re.search("</system-reminder|[\x1b\u200b]", framed)


def test_code_in_the_frame_stays_readable():
    assert frame.inert("if a < b:\n    f(Vec<String>)") == "if a < b: ⏎ f(Vec<String>)"


@pytest.mark.parametrize("source", ["system", "loop_wakeup"])
def test_a_prompt_that_no_person_sent_brings_nothing(source, nest):
    nest.remember(RETRIES)
    assert nest.context(PROMPT, source=source) == ""
    assert at_prompt(nest, PROMPT, None, "a", source=source) == ""
    assert RETRIES in nest.context(PROMPT, source="user")


@pytest.fixture
def worked(nest, turn):
    """Store an exchange that changed files, and return its work."""

    def store(session, path, outcome, request="Go ahead with it", **fields):
        turn(request, session=session)
        at, owner = times.now() - timedelta(days=1), nest.services.projects.resolve().project
        fields |= {"session": session, "project": owner, "created_at": at, "paths": (path,)}
        work = put(nest, f"Edited {path}", kind="work", **fields)
        turn("Let me look at the ledger rounding:", "assistant", session)
        turn(outcome, "assistant", session)
        return work

    return store


def listed(context):
    return re.findall(r"^ *- .*", context, re.MULTILINE)


ROUNDING = "Ledger totals are rounded once per invoice, half to even, instead of per line."


def test_a_named_file_brings_the_work_on_it_with_its_outcome(ask, worked):
    prompt = "tidy up ledger.py"
    work = worked("monday", "src/ledger.py", ROUNDING)
    worked("tuesday", "src/mailer.py", "Receipts are mailed from a queue with backoff and a cap.")
    _, ending, changed = listed(ask(prompt))
    assert ending.endswith(ROUNDING)
    assert changed == f"  - [{work.id}] changed: ledger.py"
    assert ask(prompt) == ""


@pytest.mark.parametrize(
    "prompt",
    [
        "commit and push",
        "review the PR comments and fix the tests",
        "Implement this plan:\n\n# Round ledger totals in ledger.py\n\n" + "Round totals.\n" * 80,
        "<task-notification>done</task-notification> See how ledger totals are rounded.",
        "Stop hook feedback: ledger totals are rounded wrongly in ledger.py",
    ],
)
def test_plans_and_routine_or_machine_made_prompts_bring_no_earlier_work(prompt, ask, worked):
    worked("monday", "src/ledger.py", f"{ROUNDING} {prompt}: done.", request=prompt)
    assert ask(prompt) == ""


def test_an_instruction_that_was_given_before_is_not_brought_back(ask, turn):
    prompt = "Please rotate the staging signing key and tell the vendor"
    turn(prompt)
    turn("All set, nothing else was needed today.", "assistant")
    assert ask(prompt) == ""


@pytest.mark.parametrize(
    ("prompt", "rule"),
    [
        ("install date-fns", "Use pnpm."),
        ("date-fns 설치해줘", "Use pnpm, not yarn."),
        ("commit", "커밋 전에 ruff를 돌린다."),
    ],
)
def test_a_routine_step_brings_the_rule_for_it_once_more(prompt, rule, nest, ask):
    nest.remember(rule, kind="preference")
    nest.remember("The first commit was made with pnpm 7.")
    assert rule in ask(None)
    assert [line.rpartition(": ")[2] for line in listed(ask(prompt))] == [rule]
    assert ask(prompt) == ""


def test_prompts_share_the_budget_of_the_tool_hooks(nest, ask, worked):
    worked("monday", "src/ledger.py", ROUNDING)
    memory, log = nest.remember(RETRIES).record, InjectionLog(nest.services.store)
    log.add(
        Receipt(
            "today",
            None,
            "tool",
            HISTORY_BUDGET,
            [nest.remember("The port is 81.").record.id],
            times.now(),
        ),
        kept=True,
    )
    assert ask("tidy up ledger.py") == ""
    told = ask()
    assert memory.id in told
    assert log.in_context("today").spent == HISTORY_BUDGET + tokens.count(told)
    log.add(Receipt("today", None, "tool", SESSION_BUDGET, [memory.id], times.now()), kept=True)
    nest.update(memory.id, text=RETRIES.replace("three", "five"))
    assert ask() == ""
    nest.note_compaction("today")
    assert ROUNDING in ask("tidy up ledger.py")


def test_work_on_a_file_that_is_gone_says_so(nest, project, ask, worked):
    (project / "ledger.py").write_text("total = 0\n")
    git(project, "add", ".")
    git(project, "commit", "-m", "Add the ledger")
    work = worked("monday", "ledger.py", ROUNDING, commits=(git(project, "rev-parse", "HEAD")[:9],))
    git(project, "mv", "ledger.py", "books.py")
    git(project, "commit", "-m", "Rename the ledger")
    nest.services.code_changes.labels([work], seconds=PATIENT)
    assert re.search(r"code_changed: .*books\.py", ask("tidy up ledger.py"))
