"""Signing in and out."""

import asyncio
import time

import structlog
from aiohttp import web
from pydantic import Field

from extruder_gateway.config.web import WebConfig
from extruder_gateway.control.accounts import LONGEST_PASSWORD, Accounts
from extruder_gateway.errors import UserError
from extruder_gateway.web.concurrency_limit import ConcurrencyLimit
from extruder_gateway.web.json_io import Fields, answer, body_of
from extruder_gateway.web.request_checks import is_encrypted, is_local, may_carry_passwords
from extruder_gateway.web.sessions import Sessions

log = structlog.get_logger()

DEMO_USER = "demo"
NEEDS_TLS = (
    "Signing in from another device needs HTTPS. Give web.certificate and web.key "
    "in the gateway's config, or use a browser on the gateway's own PC."
)


class Credentials(Fields):
    user: str = Field(max_length=200)
    password: str = Field(max_length=LONGEST_PASSWORD, repr=False)


class SignIn:
    def __init__(self, config: WebConfig, accounts: Accounts, demo: bool) -> None:
        self._accounts = accounts
        self._demo = demo
        self._sessions = Sessions(accounts, config.sign_in_minutes * 60)
        self._attempts = ConcurrencyLimit("sign-ins", at_once=8, waiting=0)
        # Browsers share cookies between the ports of a host.
        self._cookie = f"extruder-gateway-{config.port}"

    def routes(self) -> list[web.RouteDef]:
        return [
            web.get("/api/session", self._describe),
            web.post("/api/sign-in", self._sign_in),
            web.post("/api/sign-out", self._sign_out),
        ]

    def require_user(self, request: web.Request) -> str:
        user = self._user(request)
        if user is None:
            raise web.HTTPUnauthorized(text="Sign in first.")
        if not self._is_demo(request):
            self._sessions.prolong(self._token(request), time.monotonic())
        return user

    def _user(self, request: web.Request) -> str | None:
        if self._is_demo(request):
            return DEMO_USER
        if not may_carry_passwords(request):
            return None
        return self._sessions.user(self._token(request), time.monotonic())

    def _is_demo(self, request: web.Request) -> bool:
        return self._demo and is_local(request)

    def _token(self, request: web.Request) -> str:
        return request.cookies.get(self._cookie, "")

    async def _has_accounts(self) -> bool:
        try:
            return bool(await asyncio.to_thread(self._accounts.names))
        except UserError:
            # The page must open all the same. An attempt to sign in logs what is wrong.
            return True

    async def _describe(self, request: web.Request) -> web.Response:
        return answer(
            {
                "user": self._user(request),
                "has_accounts": await self._has_accounts(),
                "may_sign_in": may_carry_passwords(request),
                "needs_tls": NEEDS_TLS,
            }
        )

    async def _sign_in(self, request: web.Request) -> web.Response:
        if not may_carry_passwords(request):
            raise web.HTTPForbidden(text=NEEDS_TLS)
        given = await body_of(request, Credentials)
        user = given.user.strip()
        async with self._attempts.enter():
            if not await self._accounts.verify(user, given.password):
                raise web.HTTPUnauthorized(text="The name or the password is wrong.")
        log.info("page_signed_in", user=user, address=request.remote)
        self._sessions.close(self._token(request))
        response = answer({"user": user})
        token = self._sessions.open(user, time.monotonic())
        response.set_cookie(
            self._cookie, token, httponly=True, samesite="Strict", secure=is_encrypted(request)
        )
        return response

    async def _sign_out(self, request: web.Request) -> web.Response:
        self._sessions.close(self._token(request))
        response = answer({"user": None})
        response.del_cookie(self._cookie)
        return response
