"""What a search returns."""

from dataclasses import dataclass, replace

from ..records import Project, Shown
from ..sessions.later import Later

_GOOD_SHARE = 0.2  # Of the best confidence, for a hit to be chosen by its date.


@dataclass(frozen=True, slots=True)
class Hit:
    record: Shown
    confidence: float  # The chance that it contains the answer.
    start: int  # Of the matching passage.
    end: int
    answered: float = 1  # The chance that any memory, or for a turn any turn, has the answer.
    strength: float = 0  # How well it matches in meaning and words, whatever its rivals do.
    in_reply_to: str | None = None  # For a short reply, the words that it answers.
    later: Later | None = None

    @property
    def text(self) -> str:
        return self.record.text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Found:
    hits: list[Hit]
    withheld: int = 0
    elsewhere: tuple[Project, ...] = ()  # Other projects that have a good match.
    query: str = ""
    brief: bool = False  # Each hit is to be shown as one line.
    filtered_out: bool = False  # The filters leave no record to search.

    def arranged(self, limit: int, order: str, *, brief: bool) -> "Found":
        """The first hits in that order. If `brief`, only one of each session."""
        hits = ordered = self.hits
        if order != "relevance":  # The best stays unless only one is wanted. Weak ones fill up.
            ordered = sorted(hits, key=lambda hit: hit.record.created_at, reverse=order == "newest")
            good = [hit for hit in ordered if hit.confidence >= _GOOD_SHARE * hits[0].confidence]
            hits = (hits[:1] if limit > 1 else []) + good + hits
        firsts: dict[str, Hit] = {}
        for hit in hits:
            firsts.setdefault((brief and hit.record.session) or hit.record.id, hit)
        chosen = list(firsts.values())[:limit]
        return replace(self, hits=sorted(chosen, key=ordered.index), brief=brief)
