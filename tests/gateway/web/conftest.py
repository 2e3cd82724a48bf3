from contextlib import AsyncExitStack

import aiohttp
import pytest
from playwright.async_api import async_playwright

from testbed.browser import SIZES, Tab, launch
from testbed.site import Site


@pytest.fixture
async def make_site(make_rig, free_port):
    """Serves the page of a rig. Closed for you."""
    async with AsyncExitStack() as stack:

        async def make(*text, web=None, demo_controls=None, **keys):
            web = {"listen": f"127.0.0.1:{free_port()}", **(web or {})}
            site = Site(await make_rig(*text, web=web, **keys), demo_controls)
            await site.start()
            stack.push_async_callback(site.stop)
            # The jar is "unsafe" only in that it takes cookies from a numeric address.
            client = aiohttp.ClientSession(site.url, cookie_jar=aiohttp.CookieJar(unsafe=True))
            site.client = await stack.enter_async_context(client)
            return site

        yield make


@pytest.fixture
async def tab():
    """A panel-sized tab in Chromium. The test fails on a console error or a foreign request."""
    async with async_playwright() as playwright:
        browser = await launch(playwright)
        tab = Tab(await browser.new_page(viewport=SIZES["panel"], has_touch=True))
        yield tab
        await browser.close()
    assert tab.errors == []
    assert tab.hosts <= tab.opened


@pytest.fixture(params=SIZES)
async def screen(tab, request):
    """The tab at each size."""
    await tab.page.set_viewport_size(SIZES[request.param])
    return tab
