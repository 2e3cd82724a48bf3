"""Our one reach below asyncua's documented client: a request in, the answer's bytes out.

It lets us run the publish loop ourselves, and decode values without building objects for them.
"""

from typing import Any

from asyncua import Client


async def exchange(client: Client, request: Any, timeout_s: float) -> bytes:
    """A timeout of 0 waits for ever. A service fault is raised as its status."""
    protocol = client.uaclient.protocol
    if protocol is None:
        raise ConnectionError
    return bytes(await protocol.send_request(request, timeout_s))


def drop_socket(client: Client) -> None:
    """asyncua's own close waits to flush, which never ends while packets vanish."""
    protocol = client.uaclient.protocol
    if protocol is not None and protocol.transport is not None:
        protocol.transport.abort()
    client.disconnect_socket()
