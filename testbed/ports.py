"""Ports that stay free while a test starts, stops and restarts what listens on them."""

import secrets
import socket
from contextlib import contextmanager

# Below those that Linux gives to outgoing connections, and clear of our own default ports.
PORTS = range(20_000, 32_000)


@contextmanager
def reserved_port():
    """Other test processes are kept off it by a name that the kernel frees with this one."""
    for _ in PORTS:
        port = secrets.choice(PORTS)
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0extruder-gateway-test-port-{port}")
                with socket.socket() as probe:
                    probe.bind(("127.0.0.1", port))
            except OSError:
                continue
            yield port
            return
    raise OSError("No port is free.")
