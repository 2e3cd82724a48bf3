"""The address of an OPC UA server."""

from ipaddress import ip_address
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator


def check_endpoint(endpoint: str) -> str:
    endpoint = endpoint.strip()
    try:
        url = urlsplit(endpoint)
        valid = url.scheme == "opc.tcp" and url.hostname and url.port and "@" not in url.netloc
    except ValueError:
        valid = False
    if not valid:
        raise ValueError("This is not an OPC UA address. Write it as opc.tcp://HOST:PORT.")
    return endpoint


def is_loopback(endpoint: str) -> bool:
    host = urlsplit(endpoint).hostname or ""
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


Endpoint = Annotated[str, AfterValidator(check_endpoint)]
