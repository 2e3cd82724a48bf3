"""This machine's own addresses, from the kernel's tables. Nothing is sent or looked up.

The usual libraries ask through a netlink socket, which our systemd unit forbids.
"""

import re
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address
from pathlib import Path

TABLES = Path("/proc/self/net")
_LOCAL_ROUTE = re.compile(r"\|-- ([\d.]+)\n(?:\s+/.*\n)*?\s+/32 host LOCAL")
_IPV6_TEMPORARY = 0x01


def own_addresses() -> list[IPv4Address | IPv6Address]:
    """Those that last, and that another machine can dial. None on a system other than Linux."""
    found: list[IPv4Address | IPv6Address] = []
    with suppress(OSError):
        found += map(IPv4Address, _LOCAL_ROUTE.findall((TABLES / "fib_trie").read_text()))
    with suppress(OSError):
        for row in (TABLES / "if_inet6").read_bytes().splitlines():
            address, _, _, _, flags, *_ = row.split()
            if not int(flags, 16) & _IPV6_TEMPORARY:
                found.append(IPv6Address(int(address, 16)))
    return [one for one in dict.fromkeys(found) if not (one.is_loopback or one.is_link_local)]
