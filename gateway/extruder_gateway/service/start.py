"""What must come before the service's libraries load, most of it to keep the service small."""

import os
import signal
import sys
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any


def start_service(path: Path) -> None:
    # Until the daemon takes over, there is nothing to reload or to save.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    # Read when numpy loads. Threads would only spin over arrays this small.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    # structlog would load 3 MB of rich for coloured tracebacks, which our log does not use.
    # None is Python's way to say that a module is not installed.
    with _briefly(sys.modules, "rich", None):
        import_module("structlog")

    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.service.process import serve

    # As a reload will read it, or its relative paths would seem to have changed.
    path = path.absolute()
    config = load_config(path)
    if config.web:
        # It would parse every certificate authority, twice, for a client that we never use.
        with _briefly(os.environ, "SSL_CERT_FILE", os.devnull):
            import_module("aiohttp")
    serve(path, config)


@contextmanager
def _briefly(settings: MutableMapping[str, Any], key: str, value: object) -> Iterator[None]:
    before = {key: settings[key]} if key in settings else {}
    settings[key] = value
    try:
        yield
    finally:
        del settings[key]
        settings.update(before)
