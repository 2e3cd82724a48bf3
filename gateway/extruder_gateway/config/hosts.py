"""Whether an address stays on this machine."""

import ipaddress


def is_loopback(host: str) -> bool:
    """No name is looked up, since what it resolves to may change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
