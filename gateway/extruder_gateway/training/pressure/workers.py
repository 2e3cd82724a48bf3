"""Running a stage's jobs side by side."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from joblib import Parallel, cpu_count, delayed, parallel_config
from rich.progress import Progress
from threadpoolctl import threadpool_limits

from extruder_gateway.training.progress import tracked
from extruder_models.fitting.search import Result

# Each worker is a process of 70 to 110 MB. With this many, 670,000 rows stay under 1 GB.
MOST_WORKERS = 3


@dataclass(frozen=True)
class JoblibWorkers:
    """Every job has one thread, so the result does not depend on how many cores there are."""

    parallel: bool
    progress: Progress | None = None

    def __call__(self, stage: str, jobs: Sequence[Callable[[], Result]]) -> list[Result]:
        count = min(cpu_count(), MOST_WORKERS) if self.parallel else 1
        with threadpool_limits(1), parallel_config("loky", inner_max_num_threads=1):
            run = Parallel(count, return_as="generator", max_nbytes=None)
            results = run(delayed(job)() for job in jobs)
            if self.progress:
                results = tracked(self.progress, results, stage, len(jobs))
            return list(results)
