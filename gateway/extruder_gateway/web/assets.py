"""The page's files, and plotly's script from its installed package."""

import asyncio
import mmap
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from aiohttp import web

from extruder_gateway.web.json_io import answer

STATIC = Path(__file__).with_name("static")


def asset_routes() -> list[web.AbstractRouteDef]:
    return [
        web.get("/", _index),
        web.get("/plotly/plotly.min.js", _plotly),
        web.get("/plotly/style-ids", _plotly_style_ids),
        web.static("/static", STATIC),
    ]


async def _index(_: web.Request) -> web.FileResponse:
    return web.FileResponse(STATIC / "index.html")


async def _plotly(_: web.Request) -> web.FileResponse:
    return web.FileResponse(_plotly_script())


async def _plotly_style_ids(_: web.Request) -> web.Response:
    return answer(await asyncio.to_thread(_style_ids))


@cache
def _plotly_script() -> Path:
    """Found without importing plotly, which would cost tens of megabytes."""
    spec = find_spec("plotly")
    if spec is None or spec.origin is None:
        raise web.HTTPNotFound(text="plotly is not installed.")
    return Path(spec.origin).parent / "package_data" / "plotly.min.js"


@cache
def _style_ids() -> list[str]:
    """Plotly injects styles for maps, which our policy forbids, unless these ids are taken."""
    with (
        _plotly_script().open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as script,
    ):
        return [id_.decode() for id_ in re.findall(rb'getElementById\("([0-9a-f]{64})"\)', script)]
