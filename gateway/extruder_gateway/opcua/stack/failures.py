"""A bug in answering one client is logged, and ends neither the service nor other sessions."""

import traceback

import structlog

log = structlog.get_logger()

# A client repeats its request for days, so each place in the code is logged once.
_logged: set[tuple[str, str, int | None]] = set()


def log_failure(request: str, error: Exception) -> None:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    if (place := (request, frame.filename, frame.lineno)) not in _logged:
        _logged.add(place)
        log.error("hmi_request_failed", request=request, exc_info=error)
