"""Named accounts, in a file that is read at each login, so that a change needs no restart."""

import asyncio
import hashlib
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

import structlog
from argon2 import PasswordHasher
from argon2.exceptions import InvalidHashError, VerificationError
from pydantic import BaseModel, ValidationError

from extruder_gateway.control.login_brake import LoginBrake
from extruder_gateway.errors import UserError
from extruder_gateway.store.folder import create_state_dir, locked, write_private

log = structlog.get_logger()

SHORTEST_PASSWORD, LONGEST_PASSWORD = 8, 1024
_NAME = re.compile(r"\w[\w.@-]{0,63}")
# OWASP's first choice for argon2id. The library's default would take 64 MB at each login.
_HASHER = PasswordHasher(time_cost=2, memory_cost=19 * 1024, parallelism=1)
# One at a time, so that many logins at once take those 19 MB only once.
_HASHING = ThreadPoolExecutor(1, "passwords")


class _AccountsFile(BaseModel):
    version: Literal[1] = 1
    accounts: dict[str, str] = {}


class Accounts:
    def __init__(self, state_dir: Path) -> None:
        self._path = state_dir / "accounts.json"
        self._brake = LoginBrake()

    async def verify(self, name: str, password: str) -> bool:
        if not _NAME.fullmatch(name) or len(password) > LONGEST_PASSWORD:
            return False
        wait_s = self._brake.take_turn(name, time.monotonic())
        if wait_s is None:
            return False
        await asyncio.sleep(wait_s)
        correct = await asyncio.wrap_future(_HASHING.submit(self._matches, name, password))
        if correct:
            self._brake.forgive(name)
        else:
            log.warning("login_failed", user=name)
        return correct

    def stamp(self, name: str) -> str | None:
        """Changes with the password, so that a login can be ended by that."""
        hashed = self._hash_of(name)
        return _stamp(hashed) if hashed else None

    def stamps(self) -> dict[str, str]:
        return {name: _stamp(hashed) for name, hashed in self._read().accounts.items()}

    def names(self) -> list[str]:
        return sorted(self._read().accounts)

    def add(self, name: str, password: str) -> None:
        if not _NAME.fullmatch(name):
            raise UserError(f"{name!r} is no account name. Use up to 64 letters, digits and _.@-")
        hashed = _hash(password)
        with self._editing() as accounts:
            if name in accounts:
                raise UserError(f'"{name}" exists. Change it with `accounts password`.')
            accounts[name] = hashed

    def set_password(self, name: str, password: str) -> None:
        hashed = _hash(password)
        with self._editing(existing=name) as accounts:
            accounts[name] = hashed

    def remove(self, name: str) -> None:
        with self._editing(existing=name) as accounts:
            del accounts[name]

    def _matches(self, name: str, password: str) -> bool:
        hashed, secret = self._hash_of(name), password.encode(errors="replace")
        if hashed is None:
            # As slow as a wrong password, so that the time does not tell which names exist.
            _HASHER.hash(secret)
            return False
        try:
            return _HASHER.verify(hashed, secret)
        except (VerificationError, InvalidHashError):
            return False

    def _hash_of(self, name: str) -> str | None:
        try:
            return self._read().accounts.get(name)
        except UserError as error:
            log.error("accounts_unreadable", problem=str(error))
            return None

    def _read(self) -> _AccountsFile:
        try:
            return _AccountsFile.model_validate_json(self._path.read_bytes())
        except FileNotFoundError:
            return _AccountsFile()
        except OSError as error:
            raise UserError(
                f"{self._path}: {error.strerror}. Run this as root or as the service's user."
            ) from error
        except ValidationError as error:
            raise UserError(
                f"{self._path}: damaged, or written by a newer release. Upgrade extruder-gateway, "
                "restore the file from a backup, or delete it and add the accounts again."
            ) from error

    @contextmanager
    def _editing(self, existing: str | None = None) -> Iterator[dict[str, str]]:
        create_state_dir(self._path.parent)
        with locked(self._path.with_suffix(".lock")):
            file = self._read()
            if existing is not None and existing not in file.accounts:
                known = ", ".join(sorted(file.accounts)) or "none"
                raise UserError(f'There is no account "{existing}". Accounts: {known}.')
            yield file.accounts
            write_private(self._path, file.model_dump_json(indent=2))


def _stamp(hashed: str) -> str:
    return hashlib.sha256(hashed.encode()).hexdigest()


def _hash(password: str) -> str:
    if not SHORTEST_PASSWORD <= len(password) <= LONGEST_PASSWORD:
        raise UserError(f"A password needs {SHORTEST_PASSWORD} to {LONGEST_PASSWORD} characters.")
    return _HASHER.hash(password.encode(errors="replace"))
