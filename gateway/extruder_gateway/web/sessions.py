"""Who is signed in."""

import secrets
from dataclasses import dataclass

from extruder_gateway.control.accounts import Accounts

# More browsers than a crew has. One more ends that user's oldest session, and nobody else's.
MAX_SESSIONS_PER_USER = 20


@dataclass(slots=True)
class _Session:
    user: str
    stamp: str | None
    ends_s: float


class Sessions:
    def __init__(self, accounts: Accounts, idle_s: float) -> None:
        self._accounts = accounts
        self._idle_s = idle_s
        self._by_token: dict[str, _Session] = {}

    def open(self, user: str, now_s: float) -> str:
        self._by_token = {t: s for t, s in self._by_token.items() if s.ends_s > now_s}
        own = [token for token, session in self._by_token.items() if session.user == user]
        if len(own) >= MAX_SESSIONS_PER_USER:
            self.close(own[0])
        token = secrets.token_urlsafe(32)
        self._by_token[token] = _Session(user, self._accounts.stamp(user), now_s + self._idle_s)
        return token

    def close(self, token: str) -> None:
        self._by_token.pop(token, None)

    def user(self, token: str, now_s: float) -> str | None:
        """A new password or a removed account ends its sessions."""
        session = self._by_token.get(token)
        if session is None or session.ends_s <= now_s or session.stamp is None:
            return None
        return session.user if session.stamp == self._accounts.stamp(session.user) else None

    def prolong(self, token: str, now_s: float) -> None:
        self._by_token[token].ends_s = now_s + self._idle_s
