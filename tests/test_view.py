"""The page, in a real browser."""

import os
import shutil
import sys
from datetime import datetime, timedelta

import pytest

from memnest_mcp.reports import snapshot
from memnest_mcp.view import page as view
from tests.support import eventually, git_repository, put, run

CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
MONDAY = datetime(2026, 3, 30, 12).astimezone()  # Its week straddles March and April.
HOSTILE = (
    "</script><!--<script>window.hacked=1</script><img src=//example.invalid onerror=hacked=1>"
    "`<b>x</b>` ${data} $style \u2028 \u202e \x1b[2J"
)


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
    def turn(text, days=0, **fields):
        usual = {
            "project": nest.services.projects.resolve(create=True).project,
            "session": f"day{days}",
        }
        usual |= {"kind": "turn", "speaker": "user", "created_at": MONDAY + timedelta(days=days)}
        return put(nest, text, **usual | fields)

    return turn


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
    expect(show().locator("main")).to_contain_text("memnest-mcp capture")


@pytest.mark.browser
def test_the_tree_opens_from_a_month_down_to_its_turns(expect, show, say):
    say("We decided to keep refund receipts in cold storage for seven years.")
    say("Archived.", speaker="assistant", created_at=MONDAY + timedelta(minutes=1))
    say("April's business", days=3)
    tab = show()
    march = tab.locator("#timeline details", has_text="March 2026")
    expect(march).to_contain_text("1 session · 2 turns")
    expect(march.locator("q").first).to_contain_text("refund receipts")
    for title in ("March 2026", "30 Mar – 5 Apr", "Monday", "We decided"):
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
    expect(tab.locator("mark")).to_have_text(["환불", "환불"])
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
    tab = show()
    for query in ("", "<img", "(["):
        tab.fill("#query", query)
        assert tab.evaluate("[window.hacked, document.images.length]") == [None, 0]
    tab.fill("#query", "")
    assert tab.locator(".prose").all_text_contents()[:2] == [HOSTILE.replace("`", "")] * 2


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
