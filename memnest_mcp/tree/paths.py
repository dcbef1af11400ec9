"""The page of `path:PATH` and `path:PATH:LINE`: the memories and the exchanges behind some code."""

from ..records import Shown
from ..system.times import local_day
from ..text import frame, tokens
from ..text.budget import Budget
from ..why.stories import Story
from ..why.why import Explanation, Why
from .lines import stored
from .page import Hint, Line, Page, Section, layout

_MIN_STORY = 80  # Tokens. It bounds how many exchanges are worth reading for a budget.
_MEMORY_TOKENS = 200


def page(why: Why, target: str, budget: Budget, offset: int) -> Page:
    found = why.explain(target, budget.tokens // _MIN_STORY + 1, offset)
    memories, commits = ([], []) if offset else (found.memories, found.commits)
    stories = [_story(story, found).clip(budget, 0.5) for story in found.stories]

    def rest(shown: int) -> Hint:
        left, cursor = len(stories) + found.more - shown, offset + shown
        if not shown:
            return Hint(f"({left} more: raise the budget)")
        return Hint(f'({left} more: cursor "{cursor}")', cursor)

    # A line that cannot fit ends the section with its hint, if more was left unread.
    unread = [Line("…" * 4 * budget.tokens)] if found.more else []
    sections = [
        Section(
            "Memories",
            (_memory(memory).clip(budget, 0.3) for memory in memories),
            rest=lambda shown: Hint(f"({len(memories) - shown} more: memory_list with path)"),
        ),
        Section("Exchanges", stories + unread, share=2, rest=rest),
        Section("Commits", (_memory(one).clip(budget, 0.3) for one in commits)),
    ]
    return layout(_head(found), sections, budget)


def _head(found: Explanation) -> list[str]:
    lines = [f"# History of {found.title}"]
    lines += [f"Line: {tokens.clip(found.code, 40)}"] if found.code else []
    if commit := found.commit:
        message = tokens.clip(commit.message, _MEMORY_TOKENS)
        lines.append(f"Commit {commit.hash[:10]} of {local_day(commit.authored)}: {message}")
    lines += [f"Formerly {', '.join(found.earlier_names[:5])}"] if found.earlier_names else []
    return [frame.inert(line) for line in (*lines, found.note) if line]


def _memory(memory: Shown) -> Line:
    text = tokens.clip(memory.text, _MEMORY_TOKENS)
    return stored(memory, f"{frame.label(memory)}: {text}", whole=text == memory.text)


def _story(story: Story, found: Explanation) -> Line:
    work = story.work
    branch = f" on {work.branch}" if work.branch else ""
    line = stored(work, f"{frame.label(work)}{branch}: {story.work_done(found.path)}")
    for role, record, text in story.parts:
        mark = f" (outdated by [{record.outdated_by}])" if record.outdated_by else ""
        said = stored(record, f"[{record.id}] {role}{mark}: {text}", whole=text == record.text)
        line = line.above(said)
    return line
