import pytest
from typer.testing import CliRunner

from extruder_gateway.cli.commands import app
from extruder_gateway.errors import UserError
from testbed.rig import PASSWORD


def accounts(rig, command, *name, typed=None):
    arguments = ["accounts", command, str(rig.path), *name]
    return CliRunner().invoke(app, arguments, typed, catch_exceptions=False).stdout


async def test_accounts_are_added_changed_listed_and_removed(make_rig):
    rig = await make_rig()
    accounts(rig, "add", "anna", typed=f"{PASSWORD}\r\n")
    accounts(rig, "add", "jörg", typed="another secret")
    assert await rig.accounts.verify("anna", PASSWORD)
    accounts(rig, "password", "anna", typed="a new secret\n")
    assert await rig.accounts.verify("anna", "a new secret")
    assert accounts(rig, "list") == "anna\njörg\n"
    accounts(rig, "remove", "anna")
    assert accounts(rig, "list") == "jörg\n"


@pytest.mark.parametrize(
    ("command", "name", "typed", "message"),
    [
        ("add", "anna", PASSWORD, "exists"),
        ("add", "ben", "short", "8 to"),
        ("add", "=cmd()", PASSWORD, "no account name"),
        ("password", "ben", PASSWORD, "Accounts: anna"),
        ("remove", "ben", None, "Accounts: anna"),
    ],
)
async def test_a_mistake_changes_nothing(make_rig, command, name, typed, message):
    rig = await make_rig()
    rig.add_account()
    stamp = rig.accounts.stamp("anna")
    with pytest.raises(UserError, match=message):
        accounts(rig, command, name, typed=typed)
    assert (rig.accounts.names(), rig.accounts.stamp("anna")) == (["anna"], stamp)
