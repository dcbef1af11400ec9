"""The page, in a real browser."""

import os
import shutil
import sys
import unicodedata
from datetime import datetime, timedelta

import pytest

from memnest_mcp.reports import snapshot
from memnest_mcp.system import times
from memnest_mcp.view import page as view
from tests.support import eventually, git, git_repository, put, run

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MONDAY = datetime(2026, 3, 30, 12).astimezone()  # Its week straddles March and April.
HOSTILE = (
    "</script><!--<script>window.hacked=1</script><img src=//example.invalid onerror=hacked=1>"
    "`<b>x</b>` ${data} $style \u2028 \u202e \x1b[2J"
)


SECRET = "Purple otters dance at noon! Seven kites fly home."
# The least contrast (WCAG 2) of any text in sight, and that text.
LEAST_CONTRAST = """() => {
  const pen = new OffscreenCanvas(1, 1).getContext("2d", { willReadFrequently: true });
  const light = (colours) => {
    for (const colour of colours) (pen.fillStyle = colour), pen.fillRect(0, 0, 1, 1);
    const [r, g, b] = [...pen.getImageData(0, 0, 1, 1).data].map((v) => v / 255)
      .map((v) => (v <= 0.04045 ? v / 12.92 : ((v + 0.055) / 1.055) ** 2.4));
    return 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05;
  };
  const behind = (e) => e ? [...behind(e.parentElement), getComputedStyle(e).backgroundColor] : [];
  const words = (e) => e.placeholder ?? [...e.childNodes].map((n) => n.data ?? "").join("").trim();
  return [...document.body.querySelectorAll(":not([aria-disabled=true])")]
    .filter((e) => words(e) && e.checkVisibility())
    .map((e) => {
      const ink = getComputedStyle(e, e.placeholder && "::placeholder").color;
      const ratio = light([...behind(e), ink]) / light(behind(e));
      return [Math.max(ratio, 1 / ratio), words(e)];
    })
    .sort((a, b) => a[0] - b[0])[0];
}"""
OVERLAPS = """() => [...document.querySelectorAll(".meta")].flatMap((line) => {
  const boxes = [...line.children].map((e) => [e.textContent, e.getBoundingClientRect()]);
  return boxes.flatMap(([name, a], i) => boxes.slice(0, i).filter(([, b]) => (
    a.left < b.right - 1 && b.left < a.right - 1 && a.top < b.bottom - 1 && b.top < a.bottom - 1
  )).map(([other]) => [name, other]));
})"""


@pytest.fixture(scope="module")
def expect():
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    assert CHROMIUM, "install Chromium to run the page's tests"
    quiet = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=quiet)


@pytest.fixture
def show(browser, nest):
    """Writes the page and opens it. It must raise nothing, and ask for nothing but itself."""
    tab = browser.new_page(offline=True)
    complaints, requests = [], set()
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("request", lambda request: requests.add(request.url))

    def opened():
        tab.goto(view.write(nest).as_uri())
        return tab

    yield opened
    tab.close()
    assert complaints == []
    assert requests == {(nest.settings.home / "view.html").as_uri()}


@pytest.fixture
def say(nest):
    def turn(text, days=0, minutes=0, **fields):
        usual = {
            "project": nest.services.projects.resolve(create=True).project,
            "session": f"day{days}",
        }
        at = MONDAY + timedelta(days=days, minutes=minutes)
        return put(
            nest, text, **usual | {"kind": "turn", "speaker": "user", "created_at": at} | fields
        )

    return turn


@pytest.fixture
def worked(say):
    """A session of an hour ago that changed files, committed, and stopped with a test failing."""
    start = times.now() - timedelta(hours=1)
    work = {"kind": "work", "speaker": None}
    steps = [
        ("Cap the attempts of failed payments at five", {}),
        ("Let me read the retry loop:", {"speaker": "assistant"}),
        (
            "Committed 4be0a1c: Cap payment attempts\nEdited src/pay/retry.py\nFailed: pytest",
            work | {"paths": ("src/pay/retry.py",), "commits": ("4be0a1c",)},
        ),
        (
            "Failed: pytest\n  KeyError: 'gateway'\nNever seen to pass in this session.",
            work | {"kind": "failure"},
        ),
        ("[x] Cap the attempts\n[ ] Document the gateway's ban", work | {"tags": ("todos",)}),
        ("Capped, because the gateway bans after five tries.", {"speaker": "assistant"}),
    ]
    return [
        say(text, session="capping", created_at=start + timedelta(minutes=at), **fields)
        for at, (text, fields) in enumerate(steps)
    ]


@pytest.fixture
def long_session(nest, say):
    """Fifty exchanges, of which the fortieth is about a zeppelin."""
    with nest.services.store.db.write():
        for at in range(50):
            say(f"Question {at} on the {'zeppelin' if at == 40 else 'boat'}?", minutes=3 * at)
            say("Let me look:", minutes=3 * at + 1, speaker="assistant")
            say(f"Answer {at}.", minutes=3 * at + 2, speaker="assistant")


def test_the_command_writes_an_owner_only_file_and_hands_it_to_the_browser(nest, user_home):
    opened = user_home / "opened"
    script = user_home / "browser.py"
    script.write_text(f"import sys; open({str(opened)!r}, 'w').write(sys.argv[1])")
    browser = {"BROWSER": f'"{sys.executable}" "{script}" %s'}
    path = nest.settings.home / "view.html"
    assert str(path) in run("view", "--no-open", env=browser).stdout
    assert not opened.exists()
    run("view", env=browser)
    assert eventually(lambda: opened.exists() and opened.read_text()) == path.as_uri()
    assert os.name == "nt" or path.stat().st_mode & 0o777 == 0o600


@pytest.mark.browser
def test_an_empty_store_says_how_to_fill_it(expect, show):
    tab = show()
    for step in ("setup", "capture", "remember"):
        expect(tab.get_by_text(f"memnest-mcp {step}").first).to_be_visible()
    expect(tab.locator("#calendar")).to_be_hidden()


@pytest.mark.browser
def test_the_tree_opens_from_a_month_down_to_its_turns(expect, show, say):
    say("We decided to keep refund receipts in cold storage for seven years.")
    say("Archived.", speaker="assistant", created_at=MONDAY + timedelta(minutes=1))
    say("April's business", days=3)
    tab = show()
    march = tab.locator("#timeline details", has_text="March 2026")
    expect(march).to_contain_text("1 session · 2 turns")
    expect(march.locator("q").first).to_contain_text("refund receipts")
    for title in ("March 2026", "30 Mar – 5 Apr", "Monday", "refund receipts"):
        march.locator(".title", has_text=title).click()
    expect(march.locator(".turn .prose")).to_contain_text(["We decided", "Archived."])


@pytest.mark.browser
def test_words_days_projects_and_kinds_filter_at_once(expect, show, say, nest, user_home):
    refund = nest.remember("환불은 7일 이내만 받는다", kind="decision", tags=["money"]).record
    nest.remember(
        "Posts are in Markdown (C++ too)", project=str(git_repository(user_home / "blog"))
    )
    say("환불 정책을 정하자")
    say("Unrelated", days=1)
    tab = show()
    cards, totals = tab.locator(".memory .prose"), tab.locator("#totals b")

    tab.keyboard.press("/")
    tab.keyboard.type("환불")
    expect(totals).to_have_text(["1", "1", "1"])
    expect(tab.locator(".prose mark")).to_have_text(["환불", "환불"])
    for query, text in (("MONEY", "환불"), ("too) (c++", "Posts")):
        tab.fill("#query", query)
        expect(cards).to_contain_text([text])
        expect(cards).to_have_count(1)
    tab.keyboard.press("Escape")
    tab.keyboard.type(refund.id)
    expect(cards).to_have_text([refund.text])
    for control, wanted in (("blog", "100"), ("31 Mar 2026", "011")):
        tab.keyboard.press("Escape")
        tab.get_by_role("button", name=control).click()
        expect(totals).to_have_text(list(wanted))
    tab.keyboard.press("Escape")
    tab.click("#kind-decision")
    expect(cards).to_have_text(["환불은 7일 이내만 받는다"])


@pytest.mark.browser
def test_a_topic_narrows_the_page_to_its_records(expect, show, say):
    subjects = ["invoice totals and invoice taxes", "thumbnail sizes and thumbnail formats"]
    subjects += ["login cookies and login tokens", "backup schedules and backup drives"]
    for day in range(40):
        say(f"What about the {subjects[day % 4]}?", days=day)
    tab = show()
    tab.locator("#topics button", has_text="thumbnail").click()
    expect(tab.locator("#totals b")).to_have_text(["0", "10", "10"])


@pytest.mark.browser
def test_a_corrected_memory_shows_its_history_and_marks_the_turn(expect, show, say, nest):
    say("Put the staging API on port 8080.")
    old = nest.remember("The staging API listens on port 8080.").record
    nest.remember("The staging API listens on port 9090.", supersedes=old.id)
    nest.remember("Another memory")
    tab = show()
    tab.get_by_role("button", name="outdated").click()
    tab.get_by_text("1 earlier version").click()
    expect(tab.locator(".memory .prose")).to_contain_text(["port 9090", "port 8080"])
    expect(tab.locator(".memory")).to_have_count(1)


@pytest.mark.browser
def test_hostile_text_stays_text_in_every_field(show, say, nest):
    project = nest.services.store.projects.create(HOSTILE)
    labels = {"project": project, "agent": HOSTILE, "branch": HOSTILE}
    put(nest, HOSTILE, id="<img/src=x>", tags=(HOSTILE[:60],), **labels)
    say(HOSTILE, speaker=HOSTILE, session="__proto__", **labels)
    for kind in ("work", "failure"):
        done = {"kind": kind, "session": "__proto__", "paths": ("<img src=x>",), "minutes": 1}
        say(f"Edited <img src=x>\nCommitted 4be0a1c: {HOSTILE}", **done, **labels)
    tab = show()
    for query in ("", "<img", "(["):
        tab.fill("#query", query)
        assert tab.evaluate("[window.hacked, document.images.length]") == [None, 0]
    tab.fill("#query", "")
    assert tab.locator(".prose").all_text_contents()[:2] == [HOSTILE.replace("`", "")] * 2
    tab.get_by_text("Remove…").click()
    assert "forget -- '<img/src=x>'" in tab.inner_text(".panel")


def test_stored_text_cannot_end_the_pages_data(nest):
    before = view.write(nest).read_text("utf-8")
    put(nest, HOSTILE)
    after = view.write(nest).read_text("utf-8")
    assert "window.hacked" in after
    assert after.count("<") == before.count("<")


def test_the_page_holds_no_secret_nor_anything_deleted(nest, say):
    say("We decided that the door code is tulip-7741, for good.")
    say("Refunds are accepted for 14 days.")
    nest.update(nest.remember("Door: tulip-7741", tags=["tulip-7741"]).record.id, text="Ask me")
    nest.services.memories.forget(nest.remember("Refunds are accepted within 14 days.").record.id)
    nest.services.vault.set("door", "tulip-7741", note="never shown")
    html = view.write(nest).read_text("utf-8")
    assert "the door code is [REDACTED]" in html
    assert not any(text in html for text in ("tulip", "never shown", "Refunds"))

    nest.services.vault.key_file.unlink()
    assert "put the original file back" in run("view", "--no-open", status=1).stderr


@pytest.mark.browser
def test_a_large_store_is_drawn_a_page_at_a_time_and_says_what_is_left_out(
    expect, show, nest, monkeypatch
):
    monkeypatch.setattr(snapshot, "RECENT_RECORDS", 10)
    monkeypatch.setattr(snapshot, "MAX_RECORDS", 70)
    with nest.services.store.db.write():
        for number in range(75):
            put(nest, f"Memory {number}. " + "More. " * 60)
    tab = show()
    expect(tab.locator("footer")).to_contain_text("the oldest 5 records; the ends of 60 long texts")
    expect(tab.locator(".memory")).to_have_count(30)
    tab.get_by_text("Show more (40 left)").click()
    expect(tab.locator(".memory")).to_have_count(60)


@pytest.mark.browser
def test_the_page_follows_the_systems_theme_until_the_button_is_pressed(show):
    tab = show()

    def is_dark():
        colour = tab.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(colour.removeprefix("rgb(").partition(",")[0]) < 128

    assert not is_dark()
    tab.emulate_media(color_scheme="dark")
    assert is_dark()
    tab.click("#theme")
    assert not is_dark()


def test_a_secret_is_masked_before_anything_is_cut_from_its_text(nest, say, monkeypatch):
    monkeypatch.setattr(snapshot, "RECENT_CHARACTERS", 50)
    for day in range(12):
        say(f"We decided that the backup volume unlocks with {SECRET}", days=day)
        say(f"{SECRET} That unlocks the backup volume.", day, 1, speaker="assistant")
        say(f"[ ] Rotate {SECRET}", day, 2, kind="work", tags=("todos",), updated_at=times.now())
    put(
        nest,
        f"The backup volume unlocks with {SECRET}",
        project=nest.services.store.projects.create("attic"),
    )
    # Withholding this would cut the secret's second sentence out, and leave the first.
    nest.forget(nest.remember("Seven kites fly home.").record.id)
    nest.refresh_tree()
    assert "otters" in view.write(nest).read_text("utf-8")

    nest.services.vault.set("backup", SECRET)
    html = view.write(nest).read_text("utf-8").lower()
    assert "unlocks with [redacted]" in html
    assert [word for word in ("purple", "otter", "kites") if word in html] == []


@pytest.mark.browser
def test_a_session_has_its_card_its_work_and_its_failures(expect, show, worked):
    session = show().locator(".session")
    expect(session.locator("summary")).to_contain_text("1 file · 1 commit")
    expect(session.locator(".brief dd")).to_contain_text(
        ["the gateway bans", "KeyError", "Document the gateway", "4be0a1c Cap", "src/pay/retry.py"]
    )
    expect(session.locator(".narration")).to_have_text("Let me read the retry loop:")
    expect(session.locator(".work").first).to_contain_text("Edited src/pay/retry.py")
    expect(session.locator(".failure .flag")).to_have_text("not seen to pass")


@pytest.mark.browser
def test_open_items_are_listed_until_they_are_done(expect, show, nest, worked):
    item = nest.remember("Renew the certificate", kind="todo").record
    tab = show()
    items = tab.locator("#open :is(.prose, li)")
    expect(items).to_have_text(["Renew the certificate", "Document the gateway's ban"])
    tab.get_by_text("Close…").last.click()
    expect(tab.locator(".panel")).to_contain_text(f"memnest-mcp done {worked[4].id}")
    for record in (item, worked[4]):
        nest.update(record.id, done=True)
    show()
    expect(tab.get_by_text("Open items")).to_be_hidden()
    expect(tab.locator("#memories .flag")).to_have_text(["todo", "done"])


@pytest.mark.browser
def test_a_file_or_folder_narrows_the_page_to_its_memories_and_work(
    expect, show, nest, say, worked
):
    put(nest, "Back off for a minute", paths=("src/pay/retry.py",))
    put(nest, "Fees are rounded up", paths=("src/pay/fees.py",))
    put(nest, "Salaries go out monthly", paths=("src/payroll.py",))
    put(nest, "Keep retry.py free of I/O")
    say("Unrelated")
    tab = show()
    tab.locator("#files button", has_text="retry.py").click()
    expect(tab.locator("#memories .prose")).to_contain_text(["free of I/O", "Back off"])
    expect(tab.locator("#totals b")).to_have_text(["2", "1", "1"])
    expect(tab.locator(".turn .prose")).to_contain_text(["Cap the attempts", "Edited", "Capped"])
    tab.fill("#file", "pay")
    tab.get_by_title("src/pay", exact=True).click()
    expect(tab.locator("#memories .prose")).to_have_text(
        ["Fees are rounded up", "Back off for a minute"]
    )


@pytest.mark.browser
def test_a_memory_says_that_its_code_has_changed(expect, show, nest, say, project):
    (project / "retry.py").write_text("cap = 3")
    git(project, "add", ".")
    git(project, "commit", "-m", "Add retries")
    say(
        "The cap is 3",
        kind="fact",
        session=None,
        paths=("retry.py",),
        created_at=times.now() - timedelta(days=30),
    )
    git(project, "rm", "retry.py")
    git(project, "commit", "-m", "Remove retries")
    expect(show().locator(".memory .changed")).to_contain_text("retry.py was deleted")


@pytest.mark.browser
def test_a_result_has_its_answer_and_stays_in_place_in_the_whole(expect, show, long_session):
    tab = show()
    tab.fill("#query", "answer 7.")
    expect(tab.locator(".turn .prose").first).to_have_text("Question 7 on the boat?")
    tab.fill("#query", "zeppelin")
    expect(tab.locator(".turn .prose")).to_have_text(["Question 40 on the zeppelin?", "Answer 40."])
    tab.get_by_text("Whole conversation (150 turns)").click()
    expect(tab.locator(".match")).to_be_in_viewport(ratio=1)
    expect(tab.locator(".match")).to_be_focused()
    expect(tab.get_by_text("Answer 39.")).to_be_visible()
    for left in (90, 60, 30):
        tab.get_by_text(f"{left} earlier turns").click()
    expect(tab.locator(".turn .prose").first).to_have_text("Question 0 on the boat?")


@pytest.mark.browser
def test_a_resumed_session_dates_each_of_its_days(expect, show, say):
    say("Begin the ledger import")
    say("Finish the ledger import", days=9, session="day0")
    tab = show()
    expect(tab.locator(".session summary")).to_contain_text("began 30 Mar 2026")
    expect(tab.locator(".turn .prose")).to_have_text(["Finish the ledger import"])
    tab.fill("#query", "ledger")
    expect(tab.locator(".session summary")).to_contain_text("30 Mar 2026 – 8 Apr 2026")
    expect(tab.locator(".day, .turn .prose")).to_contain_text(
        ["30 Mar", "Begin", "8 Apr", "Finish"]
    )


@pytest.mark.browser
def test_an_edited_memory_has_both_dates_and_tells_how_to_remove_it(expect, show, nest):
    memory = put(nest, "The port is 8080", created_at=MONDAY)
    edited = nest.update(memory.id, text="The port is 9090").record.updated_at.astimezone()
    tab = show()
    expect(tab.locator(".origin")).to_contain_text(f"30 Mar 2026 · edited {edited.day} {edited:%b}")
    tab.locator("#calendar [aria-disabled=false]").last.click()
    tab.get_by_text("Remove…").click()
    expect(tab.locator(".panel")).to_contain_text(f"memnest-mcp forget {memory.id}")


@pytest.mark.browser
def test_only_what_was_one_conversation_is_shown_as_one(expect, show, say):
    for days, minutes, agent in ((0, 0, "pi"), (0, 1, "pi"), (0, 2, "codex"), (5, 0, "pi")):
        say("A loose remark", days, minutes, session=None, agent=agent)
    say("A loose month", minutes=1, session=None, agent="pi", kind="summary", summarizes="2026-03")
    tab = show()
    tab.fill("#query", "loose")
    expect(tab.locator(".session .size")).to_have_text(["1 match", "1 match", "2 matches"])
    expect(tab.locator(".memory .flag")).to_have_text("summary of 2026-03")


@pytest.mark.browser
def test_a_hidden_turn_leaves_a_placeholder(expect, show, nest, say):
    say("How long do customers have?")
    say("Refunds are accepted for 14 days.", minutes=1, speaker="assistant")
    nest.forget(say("A slip of the tongue", minutes=2).id)
    say("Good to know", minutes=3)
    nest.forget(nest.remember("Refunds are accepted within 14 days.").record.id)
    rows = show().locator(".dialogue [data-index]")
    expect(rows).to_contain_text(["How long", "was deleted", "in the trash", "Good to know"])


@pytest.mark.browser
def test_an_outdated_badge_is_no_link_once_the_correction_is_gone(expect, show, say, nest):
    say("Put the staging API on port 8080.")
    old = nest.remember("The staging API listens on port 8080.").record
    nest.forget(nest.remember("The staging API listens on port 9090.", supersedes=old.id).record.id)
    expect(show().locator(".turn span.flag")).to_contain_text("outdated; its correction is gone")


@pytest.mark.browser
def test_the_filter_finds_projects_decomposed_hangul_and_id_prefixes(expect, show, nest):
    decomposed = unicodedata.normalize("NFD", "환불 정책")
    memory = nest.remember(decomposed).record
    nest.remember("Another", scope="user")
    tab = show()
    for query in ("shop", "환불", decomposed, memory.id[:6], f"[{memory.id}]"):
        tab.fill("#query", "")
        tab.keyboard.type(query)
        expect(tab.locator(".memory .prose")).to_have_text(["환불 정책"])


@pytest.mark.browser
def test_escape_during_composition_keeps_the_filter(expect, show, nest):
    nest.remember("환불 정책")
    tab = show()
    tab.fill("#query", "환불 ")
    composing = {"text": "정", "selectionStart": 1, "selectionEnd": 1}
    tab.context.new_cdp_session(tab).send("Input.imeSetComposition", composing)
    tab.keyboard.press("Escape")
    assert tab.input_value("#query") == "환불 정"


@pytest.mark.browser
def test_the_keyboard_skips_ahead_and_crosses_the_calendar_with_arrows(expect, show, say):
    for day in range(10):
        say(f"Day {day}", days=day)
    tab = show()
    for key in ("Tab", "Tab", "Enter", "Tab"):
        tab.keyboard.press(key)
    expect(tab.locator("#timeline summary").first).to_be_focused()
    tab.get_by_label("A year later").focus()
    for key in ("Tab", "ArrowLeft", "ArrowUp", "Enter"):
        tab.keyboard.press(key)
    expect(tab.locator(".turn .prose")).to_have_text(["Day 1"])
    expect(tab.get_by_label("31 Mar 2026")).to_be_focused()
    tab.keyboard.press("Tab")
    expect(tab.locator("#calendar :focus")).to_have_count(0)


@pytest.mark.browser
def test_no_button_drops_the_focus(expect, show, nest, say):
    say("Long ago", days=-400)
    with nest.services.store.db.write():
        for number in range(31):
            put(nest, f"Memory {number}. " + "More. " * 130, tags=("bulk",))
    tab = show()
    names = ("Show all", "Show more", "#bulk", "A year earlier", "User-wide 31", "User-wide ×")
    for name in names:
        tab.get_by_role("button", name=name).first.press("Enter")
        assert tab.evaluate("document.activeElement !== document.body"), name


@pytest.mark.browser
def test_reload_and_back_return_to_the_filter_and_the_place(expect, show, long_session):
    tab = show()
    tab.locator("#query").press_sequentially("zeppelin")
    tab.get_by_text("Whole conversation").click()
    top = tab.locator(".match").bounding_box()["y"]

    def is_as_it_was():
        expect(tab.locator("#query")).to_have_value("zeppelin")
        expect(tab.locator(".match")).to_be_in_viewport()
        assert tab.evaluate("scrollY") > 500
        assert tab.locator(".match").bounding_box()["y"] == pytest.approx(top, abs=5)

    tab.reload()
    is_as_it_was()
    tab.keyboard.press("Escape")
    expect(tab.locator(".match")).to_have_count(0)
    tab.go_back()
    is_as_it_was()
    tab.go_back()
    expect(tab.locator("#query")).to_have_value("")


@pytest.mark.browser
def test_text_is_legible_in_both_themes_and_nothing_overlaps_at_400_pixels(show, nest, worked):
    for kind in ("fact", "decision", "preference", "correction", "fix", "config", "todo"):
        old = nest.remember(f"An old {kind} on the gateway").record
        labels = {"pinned": True, "expires": times.now() + timedelta(days=9), "branch": "b" * 90}
        put(nest, f"A {kind} on the `gateway`", kind=kind, supersedes=old.id, **labels)
    tab = show()
    tab.set_viewport_size({"width": 400, "height": 800})
    for query in ("", "gateway shop"):
        tab.fill("#query", query)
        tab.locator(".memory").first.hover()
        assert tab.evaluate(OVERLAPS) == []
        assert tab.evaluate("document.documentElement.scrollWidth") == 400
        for scheme in ("light", "dark"):
            tab.emulate_media(color_scheme=scheme)
            contrast, text = tab.evaluate(LEAST_CONTRAST)
            assert contrast >= 4.5, (scheme, text)


@pytest.mark.browser
def test_the_teams_memories_are_labelled_and_never_count_as_the_users(expect, show, nest, project):
    nest.share([nest.remember("Deploys need a review.").record.id])
    shared = "---\nkind: todo\nauthor: Payments team\n---\nRetire the old sandbox."
    (project / ".memnest/sandbox.md").write_text(shared)
    assert "old sandbox" not in view.write(nest).read_text("utf-8")
    nest.team(on=True)
    tab = show()
    expect(tab.locator("#memories .memory")).to_have_count(2)
    tab.fill("#query", "payments")
    expect(tab.locator("#memories .flag")).to_have_text(["todo", "team, by “Payments team”"])
    tab.get_by_text("Remove…").click()
    expect(tab.locator(".panel")).to_contain_text("its file in .memnest/")
