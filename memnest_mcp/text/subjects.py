"""What the subject of a commit says, by the conventions of git and its hosts. Pure."""

import re
from typing import NamedTuple

_CONVENTIONAL = r"([a-z]+)(?:\(([^)]*)\))?!?: +(.+)"  # conventionalcommits.org
_UPKEEP = (
    r"(?i)(?:fixup|squash)!|merge |(?:style|release)\b.{0,30}:|.*\baddress .*(?:review|feedback)"
    r"|(?:\w+(?:\(\w+\))?: )?(?:bump\b|(?:(?:prepare )?(?:release|version) )?v?\d+\.\d+\.\d)"
)
_FIX = r"(?i)(?:\W?[a-z]+-\d+\W+)?(?:bug|hot)?fix(?:e[sd])?\b"  # Also after a ticket's key.
_SUPPORTING = ("build", "chore", "ci", "docs", "style", "test")
_CATEGORIES = ("feat", "fix", "refactor", "docs", "test")
_MERGES = (
    r"Merge pull request (?P<number>#\d+) from [^/\s]+/(?P<branch>\S+)",  # GitHub
    r"Merge pull request '(?P<title>.+)' \((?P<number>#\d+)\) from (?P<branch>\S+)",  # Gitea
    r"Merged PR (?P<number>\d+): (?P<title>.+)",  # Azure DevOps
    r"Merged in (?P<branch>\S+) \(pull request (?P<number>#\d+)\)",  # Bitbucket
    r"Merge (?:remote-tracking )?branch '(?:origin/)?(?P<branch>[^']+)'",  # Git and GitLab
    r"(?P<title>.+) \((?P<number>#\d+)\)$",  # A squash.
)


class Subject(NamedTuple):
    type: str  # Such as "feat". This and the scope may be empty.
    scope: str
    description: str
    upkeep: bool  # It is a version bump, a merge or the like, which tells of no work of its own.

    @property
    def supporting(self) -> bool:
        """Whether it changes what surrounds the product, such as its tests or its manual."""
        return self.upkeep or self.type in _SUPPORTING

    @property
    def is_fix(self) -> bool:
        return bool(re.match(_FIX, self.type or self.description))

    @property
    def category(self) -> str:
        """One of _CATEGORIES, or "chore". Empty where the subject does not say."""
        is_chore = self.upkeep or (self.supporting and self.type not in _CATEGORIES)
        return "chore" if is_chore else self.type * (self.type in _CATEGORIES)

    @property
    def area(self) -> str:
        """The scope, or what stands for a type and is none, as in "export: add CSV"."""
        return self.scope or ("" if self.category else self.type)

    @property
    def sentence(self) -> str:
        """The description with a capital, unless it starts with a name such as `sync_all`."""
        return re.sub(
            r"^[a-z](?=[a-z]*(?:-[a-z]+)? [ -~])", lambda first: first[0].upper(), self.description
        )


class Merge(NamedTuple):
    """A pull request, or a branch that was merged without one. Any part may be empty."""

    number: str  # With its sign: "#12".
    branch: str
    title: str


def parse(subject: str) -> Subject:
    match = re.fullmatch(_CONVENTIONAL, subject)
    type_, scope, description = match.groups("") if match else ("", "", subject)
    return Subject(type_, scope, description, bool(re.match(_UPKEEP, subject)))


def merge(message: str) -> Merge | None:
    subject, _, body = message.partition("\n")
    if not (match := next(filter(None, (re.match(form, subject) for form in _MERGES)), None)):
        return None
    found = match.groupdict()
    number = found.get("number") or "".join(re.findall(r"See merge request \S*(!\d+)", body)[:1])
    title = found.get("title") or (body.strip().partition("\n")[0] if number else "")
    return Merge("#" * number.isdigit() + number, found.get("branch", ""), title)
