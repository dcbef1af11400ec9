"""Progress bars, drawn on stderr if that is a terminal."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

from tqdm import tqdm

progress_bar = partial(tqdm, unit=" records", disable=None, delay=0.3)


@contextmanager
def stages(**style: Any) -> Iterator[Callable[[str, int, int | None], None]]:
    """One bar for each stage in turn. Yields a function to call with (stage, done, total)."""
    with ExitStack() as current:
        bars: dict[str, Any] = {}

        def report(stage: str, done: int, total: int | None) -> None:
            if stage not in bars:
                current.close()
                bars[stage] = current.enter_context(progress_bar(desc=stage, total=total, **style))
            bars[stage].update(done - bars[stage].n)

        yield report
