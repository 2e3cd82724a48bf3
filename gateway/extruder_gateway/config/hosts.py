"""Names and addresses of machines, and of the OPC UA servers on them."""

import ipaddress
import re
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

_NAME_OR_IPV4 = r"[\w-]{1,63}(\.[\w-]{1,63})*\.?"
_IPV6 = r"([0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{0,4}"
STANDARD_PORT = 4840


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


def check_endpoint(endpoint: str) -> str:
    if "@" in endpoint:
        raise ValueError(
            "An address holds no login. Use username, with password_file or password_env."
        )
    try:
        url = urlsplit(endpoint.strip())
        port = STANDARD_PORT if url.port is None else url.port
    except ValueError:
        port = 0
    if not port or url.scheme != "opc.tcp" or not url.hostname:
        raise ValueError(
            f'"{endpoint}" is not an OPC UA address. Write it as opc.tcp://192.168.0.10:4840.'
        )
    host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
    # One spelling, so that lines on one PLC share one session.
    return f"opc.tcp://{host}:{port}{'' if url.path == '/' else url.path}"


def on_loopback(endpoint: str) -> bool:
    return is_loopback(urlsplit(endpoint).hostname or "")


Endpoint = Annotated[str, AfterValidator(check_endpoint)]
