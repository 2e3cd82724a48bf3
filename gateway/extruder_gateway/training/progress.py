"""A progress bar over a loop that may end early."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

from rich.progress import Progress

Item = TypeVar("Item")


def tracked(progress: Progress, items: Iterable[Item], stage: str, total: int) -> Iterator[Item]:
    """rich's own `track` joins a thread when dropped, which hangs Python 3.13 on its way out."""
    task = progress.add_task(stage, total=total)
    for item in items:
        yield item
        progress.advance(task)
