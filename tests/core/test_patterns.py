"""`capture_exclude` in the forms that people type."""

import pytest

from memnest_mcp.projects.patterns import ProjectPatterns
from tests.support import git, git_repository


@pytest.mark.parametrize(
    "entry",
    [
        *(
            "~/clients",
            "~/clients/",
            "~/clients/*",
            "~/clients/**",
            "$HOME/clients",
            "${HOME}/clients",
        ),
        *("%USERPROFILE%\\clients", "~/cl*/ledger", "**/clients/**", "clients/*", "Ledger", "led*"),
        *("example.com/bank/*", "git@example.com:bank/ledger.git"),
    ],
)
def test_an_entry_covers_the_project_with_its_worktrees_and_no_other(
    nest, project, user_home, entry
):
    ledger = git_repository(user_home / "clients/ledger", "https://example.com/bank/ledger")
    git(ledger, "worktree", "add", user_home / "hotfix")
    patterns = ProjectPatterns([entry], nest.services.projects)
    covered = [patterns.cover(folder) for folder in (ledger / "src", user_home / "hotfix", project)]
    assert covered == [True, True, False]


def test_doctor_names_an_entry_that_matches_nothing(nest, user_home):
    (user_home / "clients/a").mkdir(parents=True)
    nest.settings.save("capture_exclude", ["~/clients/*", "shop", "~/cleints"])
    (problem,) = nest.services.capture.problems()
    assert "~/cleints" in problem
