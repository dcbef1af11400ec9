"""Calls that carry several items. Each item succeeds or fails alone, and all share one reply."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from ..errors import InputError, MemnestError
from ..nest import Nest
from ..records import MAX_BATCH
from ..replies import MAX_BYTES, Replies, Reply, dumps

_ENVELOPE = 100  # Bytes, for the brackets, the commas and `failed`.
_ERROR_BYTES, _ID_LENGTH = 300, 80
_TOO_LARGE = "the rest did not fit; open it alone with memory_get"

T = TypeVar("T")


def check(tool: str, name: str, one: str | None, several: Sequence[str], **for_one: object) -> None:
    """A call gives the argument `name` or its plural. Models fill in the other as empty."""
    if one is None and not several:
        raise InputError(f"{tool} needs {name}, or {name}s for several")
    if one and several:
        raise InputError(f"give {name} or {name}s, not both")
    if len(several) > MAX_BATCH:
        raise InputError(f"there are {len(several)} {name}s; give at most {MAX_BATCH} in a call")
    if several and (refused := next(filter(for_one.get, for_one), None)):
        raise InputError(f"{refused} is for one {name}; give that one in a call of its own")


def attempt(action: Callable[[str], T], items: Sequence[str]) -> list[T | MemnestError]:
    """Each item's result or error. Raises if none succeeds, as nothing has changed then."""
    outcomes: list[T | MemnestError] = []
    for item in items:
        try:
            outcomes.append(action(item))
        except InputError as error:
            outcomes.append(error)
        except MemnestError as error:  # Such as a locked store, which each item would wait for.
            outcomes += [error] * (len(items) - len(outcomes))
            break
    if all(isinstance(outcome, MemnestError) for outcome in outcomes):
        raise InputError(". ".join(dict.fromkeys(_clipped(str(error)) for error in outcomes)))
    return outcomes


def reply(
    nest: Nest, outcomes: Sequence[T | MemnestError], render: Callable[[Replies, T], Reply]
) -> Reply:
    """The smallest items take what they need, and the others share the rest equally."""

    def rendered(outcome: T | MemnestError, room: int) -> Reply:
        if isinstance(outcome, MemnestError):
            return {"error": _clipped(str(outcome))}
        item = render(Replies(nest, room), outcome)
        if _size(item) > room:
            return {"id": item["id"][:_ID_LENGTH], "notice": _TOO_LARGE}
        return item

    left = MAX_BYTES - _ENVELOPE
    results = [rendered(outcome, left) for outcome in outcomes]
    for done, at in enumerate(sorted(range(len(results)), key=lambda at: _size(results[at]))):
        if _size(results[at]) > (share := left // (len(results) - done)):
            results[at] = rendered(outcomes[at], share)
        left -= _size(results[at])
    failed = sum(isinstance(outcome, MemnestError) for outcome in outcomes)
    return {"results": results, **({"failed": failed} if failed else {})}


def _size(item: Reply) -> int:
    return len(dumps(item).encode())


def _clipped(message: str) -> str:
    return message.encode(errors="replace")[:_ERROR_BYTES].decode(errors="ignore")
