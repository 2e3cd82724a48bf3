"""Tells systemd how the service is doing, by the sd_notify protocol."""

import socket
from contextlib import suppress


class Notifier:
    def __init__(self, address: str | None = None) -> None:
        """With no address, as outside systemd, it says nothing."""
        self._address = "\0" + address[1:] if address and address[0] == "@" else address

    def send(self, *assignments: str) -> None:
        if not self._address:
            return
        message = "\n".join(" ".join(assignment.split()) for assignment in assignments)
        # If systemd cannot take it now, the next cycle's will do.
        with suppress(OSError), socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as channel:
            channel.sendto(message.encode(errors="replace"), socket.MSG_DONTWAIT, self._address)
