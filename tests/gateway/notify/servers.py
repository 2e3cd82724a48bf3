"""A real mail server and a real webhook, both on loopback."""

import asyncio
import email
import email.policy

from aiohttp import web
from aiosmtpd.smtp import SMTP, AuthResult

PASSWORD = "s3cr3t-pass"


class MailServer:
    """Down until it is started. It has no mailbox for nobody@."""

    def __init__(self, port):
        self.port, self.mails, self._server = port, [], None

    def url(self, to="night@plant.example", password=PASSWORD):
        return f"mailto://gw:{password}@127.0.0.1:{self.port}?from=gw@plant.example&to={to}"

    async def start(self, tls=None):
        def session():
            login = {"authenticator": _login, "auth_require_tls": False}
            return SMTP(self, hostname="localhost", tls_context=tls, **login)

        loop = asyncio.get_running_loop()
        self._server = await loop.create_server(session, "127.0.0.1", self.port)

    async def stop(self):
        if self._server:
            self._server.close()
            await self._server.wait_closed()

    @property
    def subjects(self):
        return [mail["Subject"] for mail in self.mails]

    def text(self, number=-1, kind="plain"):
        return self.mails[number].get_body([kind]).get_content()

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address.startswith("nobody@"):
            return "550 No such user"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        self.mails.append(email.message_from_bytes(envelope.content, policy=email.policy.default))
        return "250 OK"


def _login(server, session, envelope, mechanism, given):
    return AuthResult(success=given.password == PASSWORD.encode(), handled=False)


class Webhook:
    """When it refuses, it repeats the request's path, token and all."""

    def __init__(self, port):
        self.url = f"json://127.0.0.1:{port}/hooks/{PASSWORD}"
        self.status, self.posts, self._port = 200, [], port

    async def start(self):
        async def take(request):
            if self.status == 200:
                self.posts.append(await request.json())
            return web.Response(status=self.status, text=request.path)

        app = web.Application()
        app.router.add_post("/hooks/{token}", take)
        self._runner = web.AppRunner(app, access_log=None)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", self._port).start()

    async def stop(self):
        await self._runner.cleanup()
