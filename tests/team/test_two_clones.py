"""Two people, each with a clone and a store, and nothing between them but git."""

import json

import pytest

from tests.support import git, git_repository, run

FRIDAY = "The payments sandbox resets every Friday."
MONDAY = "The payments sandbox resets every Monday."
PRIVATE = "My manager rewrites every pull request."


class Person:
    def __init__(self, name, remote):
        self.clone = remote.parent / name / "shop"
        self.env = {"MEMNEST_HOME": str(remote.parent / name / "store")}
        git(remote.parent, "clone", remote, self.clone)
        git(self.clone, "config", "user.name", name)

    def run(self, *arguments, **options):
        return run(*arguments, cwd=self.clone, env=self.env, **options).stdout

    def save(self, *texts):
        lines = "\n".join(json.dumps({"text": text, "kind": "config"}) for text in texts)
        self.run("import", "-", input=lines)
        return {memory["text"]: memory["id"] for memory in self.memories()}

    def memories(self):
        return json.loads(self.run("list", "--json"))["results"]

    def briefing(self):
        payload = {"hook_event_name": "SessionStart", "source": "startup", "cwd": str(self.clone)}
        reply = self.run("hook", "claude-code", input=json.dumps(payload))
        return reply and json.loads(reply)["hookSpecificOutput"]["additionalContext"]

    def commit(self):
        git(self.clone, "add", "--all")
        git(self.clone, "commit", "-m", "Change the team's memory")

    def exchange(self):
        git(self.clone, "pull", "--no-rebase", "--no-edit")
        git(self.clone, "push")


@pytest.fixture
def people(user_home):
    remote = user_home / "shop.git"
    git(user_home, "clone", "--bare", git_repository(user_home / "seed"), remote)
    return Person("first", remote), Person("second", remote)


def test_a_memory_is_added_edited_on_a_branch_merged_and_removed(people):
    first, second = people
    ids = first.save(FRIDAY, PRIVATE)
    first.run("share", ids[FRIDAY])
    first.run("team", "on")
    first.commit()
    first.exchange()
    second.exchange()
    assert FRIDAY not in (offer := second.briefing())
    assert "memnest-mcp team on" in offer
    assert second.briefing() == ""

    assert "on, with 1 memory" in second.run("team", "on")
    assert f"team config by “first”: {FRIDAY}" in second.briefing()
    assert first.briefing().count(FRIDAY) == 1

    git(second.clone, "switch", "-c", "monday")
    (file,) = (second.clone / ".memnest").iterdir()
    file.write_text(file.read_text().replace("Friday", "Monday"))
    second.commit()
    assert [memory["text"] for memory in second.memories()] == [MONDAY]
    git(second.clone, "switch", "main")
    assert FRIDAY in (briefing := second.briefing())
    assert MONDAY not in briefing

    git(second.clone, "merge", "monday")
    second.exchange()
    first.exchange()
    seen = {memory["text"]: memory.get("team") for memory in first.memories()}
    assert seen == {MONDAY: True, FRIDAY: None, PRIVATE: None}

    first.run("share", "--remove", ids[FRIDAY])
    first.commit()
    first.exchange()
    second.exchange()
    assert second.briefing() == ""
    assert second.run("export") == ""

    history = git(second.clone, "log", "--all", "--patch")
    assert FRIDAY in history
    for private in (PRIVATE, *ids.values(), str(first.clone)):
        assert private not in history


def test_two_people_who_share_the_same_words_at_once_do_not_conflict(people):
    for person in people:
        person.run("share", person.save(FRIDAY)[FRIDAY])
        person.commit()
    for person in people:
        person.exchange()
    assert len(list((people[1].clone / ".memnest").iterdir())) == 2
