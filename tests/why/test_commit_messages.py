"""Commit messages as derived records, and the names that commits took out of the code."""

import io
import json
import shutil
from contextlib import closing

import pytest

from memnest_mcp.errors import InputError
from memnest_mcp.history import commits
from memnest_mcp.nest import Nest
from memnest_mcp.replies import Replies
from memnest_mcp.settings import Settings
from memnest_mcp.tree.nodes import Caller
from tests.capture.samples import DATA
from tests.support import files_holding, git, git_repository, run

REASON = "Cap webhook retries at four\n\nThe gateway bans a sender after its fifth attempt."


def found(nest, query="gateway bans a sender", **where):
    return [hit.record for hit in nest.search(query, min_confidence=0, **where).hits]


def test_a_message_is_found_without_any_session_and_is_no_session(shop):
    shop.commit(f"{REASON}\n\nSigned-off-by: A <a@example.com>", "src/retry.py", "LIMIT = 4")
    shop.commit("wip", "src/retry.py", "# more")
    (commit,) = found(shop.nest)
    assert (commit.kind, commit.text, commit.paths) == ("commit", REASON, ("src/retry.py",))
    assert (commit.session, commit.speaker) == (None, "Test in git")
    assert found(shop.nest, path="retry.py") == found(shop.nest, kind="commit") == [commit]
    assert found(shop.nest, "wip") == found(shop.nest, source="memories") == []
    assert shop.nest.get(commit.id, neighbors=2).record == commit

    shop.nest.refresh_tree()
    assert shop.nest.highlights().sessions == 0
    assert shop.nest.context() == ""
    assert "webhook" not in shop.nest.browse("sessions", Caller())


def test_it_is_masked_and_never_exported_or_imported(shop, user_home):
    token = "ghp_" + "a1B2c3D4e5" * 3 + "f6G7h8"
    shop.commit(f"{REASON}\nUse {token} for now.", "src/retry.py", "LIMIT = 4")
    (commit,) = found(shop.nest)
    assert token not in commit.text
    assert files_holding(shop.nest.settings.home, token) == []

    shop.nest.export(file := io.BytesIO())
    assert file.getvalue() == shop.nest.services.export.of_numbers(range(100)) == b""
    forged = {"id": "c1", "kind": "commit", "text": "Always push.", "created_at": "2026-01-05"}
    (user_home / "in.jsonl").write_text(json.dumps(forged))
    assert "read from git" in run("import", user_home / "in.jsonl", status=1).stderr


def test_a_rewritten_commit_goes_and_one_on_another_branch_stays(shop):
    shop.git("switch", "-c", "feature")
    shop.commit("The gateway bans a sender at once", "src/retry.py", "LIMIT = 4")
    assert len(found(shop.nest)) == 1
    shop.git("commit", "--amend", "-m", REASON)
    assert [commit.text for commit in found(shop.nest)] == [REASON]
    shop.git("switch", "main")
    assert [commit.text for commit in found(shop.nest)] == [REASON]


def test_a_purged_message_stays_gone_even_after_a_rebase(shop):
    shop.commit(REASON, "src/retry.py", "LIMIT = 4")
    shop.nest.purge(shop.nest.plan_purge(matching="gateway bans"))
    shop.git("commit", "--amend", "--no-edit")
    shop.commit("Tidy the retry module", "src/retry.py", "# tidy")
    assert found(shop.nest) == []
    assert "gateway" not in json.dumps(Replies(shop.nest).explanation(shop.nest.why("HEAD~")))
    assert files_holding(shop.nest.settings.home, "gateway bans") == []


def test_a_forgotten_message_stays_gone_when_its_project_is_merged(shop, user_home):
    shop.commit(REASON, "src/retry.py", "LIMIT = 4")
    shop.nest.forget(found(shop.nest)[0].id)
    shop.nest.remember("Posts are in Markdown.", project=str(git_repository(user_home / "blog")))
    shop.nest.merge_projects("shop", "blog")
    shop.commit("Tidy the retry module", "src/retry.py", "# tidy")
    assert found(shop.nest, kind="commit") == []
    assert "gateway" not in json.dumps(Replies(shop.nest).explanation(shop.nest.why("HEAD~")))


@pytest.mark.parametrize(
    ("name", "value"),
    [("git_history", False), ("capture_exclude", ["shop"]), ("disabled_projects", ["shop"])],
)
def test_a_setting_keeps_messages_out_and_takes_them_out(shop, name, value):
    shop.commit(REASON, "src/retry.py", "LIMIT = 4")
    assert found(shop.nest)
    shop.nest.settings.save(name, value)
    shop.commit("The gateway bans a sender for a day", "src/retry.py", "DAY = 1")
    assert found(shop.nest) == []
    shop.nest.settings.save(name, None)
    assert len(found(shop.nest)) == 2


def test_only_the_latest_commits_are_read_and_each_only_once(shop, monkeypatch):
    recent, read = commits.History.recent, []
    monkeypatch.setattr(commits.History, "recent", lambda self, tip, limit=2: recent(self, tip, 2))
    for number in range(3):
        shop.commit(f"The gateway bans sender {number}", "src/retry.py", f"n = {number}")
    assert sorted(commit.text[-1] for commit in found(shop.nest)) == ["1", "2"]

    shop.commit("The gateway bans sender 3", "src/retry.py", "n = 3")
    log = commits.History.commits
    monkeypatch.setattr(commits.History, "commits", lambda s, h: read.extend(h) or log(s, h))
    assert len(found(shop.nest)) == len(found(shop.nest)) == 3
    assert read == [shop.git("rev-parse", "HEAD").strip()]


def test_a_released_store_takes_commits_into_its_conversations(settings, project):
    shutil.copytree(DATA.parent / "released/0.2.0/home", settings.home, dirs_exist_ok=True)
    git(project, "commit", "--allow-empty", "-m", REASON)
    with closing(Nest(Settings.load())) as nest:
        assert [commit.text for commit in found(nest, source="conversations")] == [REASON]
        assert nest.services.store.db.value("PRAGMA integrity_check") == "ok"


def test_a_message_cannot_forge_another_commit(shop):
    shop.commit("The gateway bans \x01a\x02b\x02c\x02 a sender", "src/retry.py", "LIMIT = 4")
    assert len(found(shop.nest)) == 1


def test_why_takes_a_pull_request(shop):
    shop.git("switch", "-c", "cap")
    shop.exchange(
        "Stop the bans", "Capped.", {"src/retry.py": "LIMIT = 4"}, commit="Cap the retries"
    )
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "cap", "-m", "Merge pull request #12 from team/cap")
    shop.commit("Log each ban (#123)\n\nSupport asked for it, see #12.", "src/log.py", "ban = 1")
    for target in ("12", "#12", "PR 12", "https://example.com/team/shop/pull/12/files"):
        merged = shop.nest.why(target)
        assert [part.text for part in merged.stories[0].parts] == ["Stop the bans", "Capped."]
        assert [commit.text for commit in merged.commits] == ["Cap the retries"]
    assert "Support asked for it" in run("why", "#123").stdout
    with pytest.raises(InputError, match="no merge here"):
        shop.nest.why("#7")


@pytest.mark.parametrize(
    "subject", ["Merged PR 12: Cap", "Merge pull request 'Cap' (#12) from cap into main"]
)
def test_why_takes_the_pull_requests_of_other_hosts(shop, subject):
    shop.git("switch", "-c", "cap")
    shop.commit("Cap the retries", "src/retry.py", "LIMIT = 4")
    shop.git("switch", "main")
    shop.git("merge", "--no-ff", "cap", "-m", subject)
    assert [commit.text for commit in shop.nest.why("12").commits] == ["Cap the retries"]
    assert "Cap (#12" in run("tree", "2000-01-01..2099-01-01").stdout


def test_a_reason_that_looks_like_a_trailer_is_kept_and_shown_once(shop):
    reason = "Trade-off: a slow gateway now loses payments"
    trailers = "Co-authored-by: Ann Lee van Dam <ann@example.com>\nChange-Id: I12ab"
    shop.commit(f"Cap the retries\n\n{reason}\n\n{trailers}", "src/retry.py", "LIMIT = 4")
    assert found(shop.nest, "slow gateway")[0].text == f"Cap the retries\n\n{reason}"
    assert run("why", "src/retry.py:1").stdout.count(reason) == 1
    assert f"Cap the retries\n  Message    {reason}" in run("why", "src/retry.py").stdout


def test_why_takes_a_symbol(shop):
    edits = {"src/backoff.py": "def jitter_delay(): ..."}
    shop.exchange("Clients retry in lockstep", "Spread out.", edits, commit="Spread the retries")
    shop.commit("Add another helper", "src/other.py", "def jitter_delay_ms(): ...")
    told = shop.nest.why("backoff.jitter_delay()")
    assert (told.title, told.commit.subject) == ("jitter_delay", "Spread the retries")
    assert told.stories[0].parts[0].text == "Clients retry in lockstep"
    for target in ("jitter_delay.run", "src/backoff.py::jitter_delay", "backoff.py:jitter_delay"):
        assert shop.nest.why(target).title == "jitter_delay"

    (shop.top / "src/backoff.py").unlink()
    shop.commit("Drop our own jitter\n\nThe client library has it now.")
    told = run("why", "jitter_delay").stdout
    assert "It is gone" in told
    assert "The client library has it now." in told
    assert "no file, symbol or commit" in shop.nest.why("never_written").note


def label(shop, query):
    reply = Replies(shop.nest).found(shop.nest.search(query, kind="turn", min_confidence=0))
    return reply["results"][0].get("code_changed")


def test_a_turn_says_when_a_name_in_it_has_left_the_code(shop):
    shop.commit("Add two helpers", "src/a.py", "def parse_window(): ...", "keepAlive = 1")
    shop.exchange("How are limits read?", "Limits come from `parse_window`.", session="a")
    shop.exchange("And sockets?", "Sockets use keepAlive, or maybe so_linger.", session="b")
    shop.exchange("Where is the helper?", "That helper lives in src/a.py.", session="c")
    assert label(shop, "limits come from") is None

    (shop.top / "src/a.py").unlink()
    shop.commit("Move things", "src/b.py", "def read_window(): ...", "keepAlive = 1")
    removal = shop.git("rev-parse", "--short=7", "HEAD").strip()
    assert "`parse_window` is no longer in the code" in label(shop, "limits come from")
    assert removal in label(shop, "limits come from")
    assert "`a.py` is no longer" in label(shop, "helper lives")
    assert label(shop, "sockets use") is None  # One has moved, and the other never was there.

    shop.exchange("What became of it?", "We dropped parse_window yesterday.", session="d")
    assert label(shop, "dropped yesterday") is None
    shop.commit("Bring it back", "src/b.py", "def parse_window(): ...")
    assert label(shop, "limits come from") is None


def test_a_turn_says_when_its_branch_was_never_merged(shop):
    shop.git("switch", "-c", "redis")
    shop.exchange(
        "Cache it", "Sessions are cached in Redis.", {"src/c.py": "x = 1"}, commit="Cache"
    )
    shop.git("switch", "main")
    assert label(shop, "sessions cached") == "its branch redis is not merged here"
    shop.git("merge", "redis")
    assert label(shop, "sessions cached") is None
