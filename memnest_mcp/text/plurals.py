"""Counts in the messages that we write, which are in English."""


def counted(count: int, noun: str) -> str:
    """counted(1, "memory") is "1 memory", and counted(2000, "memory") is "2,000 memories"."""
    plural = f"{noun[:-1]}ies" if noun.endswith("y") and noun[-2] not in "aeiou" else f"{noun}s"
    return f"{count:,} {noun if count == 1 else plural}"
