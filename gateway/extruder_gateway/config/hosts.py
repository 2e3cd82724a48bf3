"""Names and addresses of machines."""

import ipaddress
import re

_NAME_OR_IPV4 = r"[\w-]{1,63}(\.[\w-]{1,63})*\.?"
_IPV6 = r"([0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{0,4}"


def is_host(text: str) -> bool:
    return re.fullmatch(f"{_NAME_OR_IPV4}|{_IPV6}", text, re.ASCII) is not None


def is_wildcard(host: str) -> bool:
    return not host.strip("0.:")


def is_loopback(host: str) -> bool:
    """No name is looked up, since what it resolves to may change."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"
