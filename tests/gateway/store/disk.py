"""Real failures of a disk."""

import resource
from contextlib import contextmanager

from structlog.testing import capture_logs

PAGE = 4096


@contextmanager
def full_disk():
    """The kernel refuses this process's writes to any file, root or not."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        # Captured output goes to a file too.
        with capture_logs():
            yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def overwrite(path, offset, data):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(data)
