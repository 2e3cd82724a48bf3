"""Keeps other sites out: foreign Host headers, cross-site requests, framing, injected markup."""

import socket
from urllib.parse import urlsplit

from aiohttp import web
from aiohttp.typedefs import Handler

from extruder_gateway.config.hosts import is_loopback
from extruder_gateway.config.web import WebConfig

# Plotly adds its rules to an empty style element. This is the hash of the empty text.
EMPTY_STYLE = "'sha256-47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU='"

HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; script-src 'self'; style-src 'self' {EMPTY_STYLE}; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class RequestChecks:
    def __init__(self, config: WebConfig) -> None:
        own = [] if is_loopback(config.host) else [config.host, socket.gethostname()]
        self._names = {name.lower().strip("[]") for name in (*own, *config.host_names)}

    @web.middleware
    async def check(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        host = _host_of(f"//{request.host}")
        if not (host in self._names or is_loopback(host) or host == _address(request, "sockname")):
            raise web.HTTPMisdirectedRequest(
                text="The gateway does not answer to this name. If it should, "
                "add the name to web.host_names in its config."
            )
        if request.path.startswith("/api/") and _is_cross_site(request):
            raise web.HTTPForbidden(text="Requests from other sites are refused.")
        # No other site can send this type without the browser asking us first.
        if request.method == "POST" and request.content_type != "application/json":
            raise web.HTTPUnsupportedMediaType(text="Send application/json.")
        return await handler(request)


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(HEADERS)
    response.headers["Server"] = "extruder-gateway"
    # Files are checked at each load, so that an upgrade never mixes old scripts with new.
    is_file = isinstance(response, web.FileResponse)
    response.headers["Cache-Control"] = "no-cache" if is_file else "no-store"


def is_local(request: web.Request) -> bool:
    return is_loopback(_address(request, "peername"))


def is_encrypted(request: web.Request) -> bool:
    """By us, or by a proxy on this PC."""
    proxied = is_local(request) and request.headers.get("Origin", "").startswith("https://")
    return request.secure or proxied


def may_carry_passwords(request: web.Request) -> bool:
    origin = request.headers.get("Origin")
    stays_here = is_local(request) and (origin is None or is_loopback(_host_of(origin)))
    return stays_here or is_encrypted(request)


def _is_cross_site(request: web.Request) -> bool:
    if request.headers.get("Sec-Fetch-Site", "none") not in ("same-origin", "none"):
        return True
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2].lower() != request.host.lower()


def _host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def _address(request: web.Request, end: str) -> str:
    address: str = request.get_extra_info(end, ("",))[0]
    return address
