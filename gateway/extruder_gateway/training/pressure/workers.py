"""Running a stage's jobs side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from extruder_models.fitting.search import Result

# Each worker is a process with its own memory, and the stages are too short to feed more.
MOST_WORKERS = 4
# Idle workers give their memory back. Only long logs leave them idle for this long.
IDLE_S = 5


@dataclass(frozen=True)
class JoblibWorkers:
    """Every job has one thread, so the result does not depend on how many cores there are."""

    parallel: bool
    progress: Progress | None = None

    def __call__(self, stage: str, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        count = min(cpu_count(), MOST_WORKERS) if self.parallel else 1
        config = parallel_config("loky", inner_max_num_threads=1, idle_worker_timeout=IDLE_S)
        with threadpool_limits(1), config:
            run = Parallel(count, return_as="generator", max_nbytes=None)
            results = run(delayed(job)() for job in jobs)
            if self.progress:
                results = self.progress.track(results, len(jobs), description=stage)
            return list(results)
