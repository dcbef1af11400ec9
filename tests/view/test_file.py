"""The file itself: who can read it, and what is never in it."""

import os
import sys

from memnest_mcp.system import times
from memnest_mcp.tree.nodes import Caller
from memnest_mcp.view import page as view
from tests.support import eventually, put, run
from tests.view.samples import HOSTILE

SECRET = "Purple otters dance at noon! Seven kites fly home."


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


def test_stored_text_cannot_end_the_pages_data(nest):
    before = view.write(nest).read_text("utf-8")
    put(nest, HOSTILE)
    after = view.write(nest).read_text("utf-8")
    assert "window.hacked" in after
    assert after.count("<") == before.count("<")


def test_a_thread_is_not_changed_by_other_talk_of_the_same_file(nest, say):
    asked = say("Describe the refund_window setting and the coupon rules in README.md")
    say("The README.md coupon rules heading was renamed.", days=2, speaker="assistant")
    assert [thread["later"] for thread in nest.snapshot()["threads"]] == [None]
    removal = say("We removed the refund_window setting from the coupon rules.", days=4)
    later = {thread["said"][0]: thread["later"] for thread in nest.snapshot()["threads"]}
    assert later[asked.id][0] == removal.id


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


def test_a_secret_is_masked_before_anything_is_cut_from_its_text(nest, say):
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


def test_a_forgotten_value_is_withheld_from_a_summarys_earlier_text(nest, say):
    say("Move the backups to another machine.", session="s1")
    summary = nest.summarize("session:s1", "Backups now go to heron42.", Caller()).record
    nest.update(summary.id, text="Backups were moved.")
    nest.forget(nest.remember("The mail relay is heron42.").record.id)
    html = view.write(nest).read_text("utf-8")
    assert "Backups now go to [withheld]." in html and "heron42" not in html
