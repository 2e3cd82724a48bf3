"""The address of an OPC UA server."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from extruder_gateway.config.hosts import is_loopback

STANDARD_PORT = 4840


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
