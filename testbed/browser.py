"""Real Chromium, which can reach nothing but loopback."""

from contextlib import asynccontextmanager
from urllib.parse import urlsplit

from playwright.async_api import expect

from testbed.programs import require
from testbed.rig import PASSWORD, USER

# To the browser, a host on the plant's network.
PLANT_NAME = "gateway.example"
ARGUMENTS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
    f"--host-resolver-rules=MAP {PLANT_NAME} 127.0.0.1, MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

SIZES = {"panel": {"width": 1024, "height": 768}, "phone": {"width": 360, "height": 740}}

expect.set_options(timeout=30_000)


def launch(playwright):
    return playwright.chromium.launch(executable_path=require("chromium"), args=ARGUMENTS)


class Tab:
    def __init__(self, page):
        self.page = page
        self.errors = []
        self.opened = set()
        self.hosts = set()
        page.on("console", lambda m: m.type == "error" and self.errors.append(m.text))
        page.on("pageerror", lambda error: self.errors.append(error.stack))
        page.on("request", lambda request: self.hosts.add(urlsplit(request.url).netloc))
        page.on("websocket", lambda socket: self.hosts.add(urlsplit(socket.url).netloc))

    def __call__(self, selector, **options):
        return self.page.locator(selector, **options)

    async def open(self, url):
        self.opened.add(urlsplit(url).netloc)
        await self.page.goto(url)

    async def leave_out_plots(self):
        """Plotly's script takes most of a page's CPU."""
        await self.page.route(
            "**/plotly.min.js", lambda route: route.fulfill(content_type="text/javascript")
        )

    async def aim_at(self, locator):
        """Gives a function that taps that spot of the glass, whatever is there by then."""
        await locator.tap(trial=True)
        box = await locator.bounding_box()
        spot = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        return lambda: self.page.touchscreen.tap(*spot)

    @asynccontextmanager
    async def time_stopped(self):
        """After `clock.install`. Only `clock.run_for` moves the page's time."""
        await self.page.clock.pause_at(await self.page.evaluate("Date.now() / 1000") + 1.5)
        yield
        await self.page.clock.resume()

    async def press(self, label, within="body"):
        await self(within).get_by_role("button", name=label, exact=True).first.tap()

    async def fill(self, **fields):
        for name, text in fields.items():
            await self(f"dialog [name={name}]").fill(text)

    async def submit(self, **fields):
        await self.fill(**fields)
        await self("dialog button.primary").last.tap()

    async def sign_in(self):
        await self.submit(user=USER, password=PASSWORD)

    def forgive(self, text):
        """Chromium itself logs each request that fails or is refused."""
        self.errors[:] = [error for error in self.errors if text not in error]
