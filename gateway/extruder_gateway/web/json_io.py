"""Reads a request into typed values, and writes the answer."""

import asyncio
from typing import TypeVar

from aiohttp import web
from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import to_json

from extruder_gateway.control.live_lines import LiveLine, LiveLines

# The largest form is far below both.
MAX_BODY_BYTES = 16_384
BODY_TIMEOUT_S = 10.0


class Fields(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)


Asked = TypeVar("Asked", bound=Fields)


async def body_of(request: web.Request, model: type[Asked]) -> Asked:
    try:
        async with asyncio.timeout(BODY_TIMEOUT_S):
            return model.model_validate_json(await request.read())
    except TimeoutError:
        raise web.HTTPRequestTimeout(text="The request did not arrive in time.") from None
    except ValidationError as error:
        raise _bad_request(error) from None


def query_of(request: web.Request, model: type[Asked]) -> Asked:
    try:
        return model.model_validate(dict(request.query))
    except ValidationError as error:
        raise _bad_request(error) from None


def line_of(request: web.Request, live_lines: LiveLines) -> LiveLine:
    line = live_lines.lines.get(request.match_info["line"])
    if line is None:
        raise web.HTTPNotFound(text="The gateway has no such line.")
    return line


def answer(content: object) -> web.Response:
    return web.Response(body=encode(content), content_type="application/json")


def encode(content: object) -> bytes:
    return to_json(content, inf_nan_mode="null")


def _bad_request(error: ValidationError) -> web.HTTPBadRequest:
    first = error.errors()[0]
    place = ".".join(map(str, first["loc"])) or "The request"
    return web.HTTPBadRequest(text=f"{place}: {first['msg']}.")
