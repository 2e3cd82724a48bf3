import asyncio
import os
import time

import pytest

from extruder_gateway.control.accounts import Accounts
from extruder_gateway.control.login_brake import FIRST_GAP_S, FREE_ATTEMPTS, LoginBrake
from extruder_gateway.errors import UserError


async def test_changes_by_another_process_count_at_once(tmp_path):
    service, admin = Accounts(tmp_path), Accounts(tmp_path)
    assert not await service.verify("anna", "first secret")
    admin.add("anna", "first secret")
    assert await service.verify("anna", "first secret")
    stamp = service.stamp("anna")
    admin.set_password("anna", "zweites Paßwort")
    assert not await service.verify("anna", "first secret")
    assert await service.verify("anna", "zweites Paßwort")
    assert service.stamp("anna") not in (stamp, None)
    admin.remove("anna")
    assert not await service.verify("anna", "zweites Paßwort")
    assert service.stamp("anna") is None


def test_only_a_hash_is_kept_for_the_folders_owner_alone(tmp_path):
    if os.geteuid() == 0:
        os.chown(tmp_path, 1234, 1234)
    Accounts(tmp_path).add("anna", "first secret")
    text = (tmp_path / "accounts.json").read_text()
    assert "$argon2id$" in text
    assert "first secret" not in text
    for file in tmp_path.iterdir():
        assert (file.stat().st_uid, file.stat().st_mode & 0o777) == (tmp_path.stat().st_uid, 0o600)


async def test_a_damaged_file_admits_nobody_and_is_not_overwritten(tmp_path):
    accounts = Accounts(tmp_path)
    accounts.add("anna", "first secret")
    path = tmp_path / "accounts.json"
    path.write_text(cut := path.read_text()[:-5])
    assert not await accounts.verify("anna", "first secret")
    with pytest.raises(UserError, match="damaged"):
        accounts.add("ben", "first secret")
    assert path.read_text() == cut


async def test_simultaneous_failures_are_slowed(tmp_path):
    accounts = Accounts(tmp_path)
    accounts.add("anna", "first secret")
    started_s = time.monotonic()
    attempts = [accounts.verify("anna", "wrong") for _ in range(FREE_ATTEMPTS + 1)]
    assert not any(await asyncio.gather(*attempts))
    assert time.monotonic() - started_s >= FIRST_GAP_S


def test_the_brake_allows_few_guesses_an_hour_and_holds_up_nobody_else():
    brake = LoginBrake()
    turns = [brake.take_turn("anna", tenth / 10) for tenth in range(36_000)]
    assert sum(turn is not None for turn in turns) < 1000
    assert brake.take_turn("ben", 3600) == 0
    assert brake.take_turn("anna", 3620) == 0
