"""A broker whose certificates were made as `man mosquitto-tls` says, with few extensions."""

import ssl
import subprocess

import pytest
from structlog.testing import capture_logs

from testbed.programs import require
from testbed.waiting import eventually
from tests.gateway.mqtt.test_feed import feeding


@pytest.fixture(autouse=True)
def _as_strict_as_python_3_13(monkeypatch):
    def strict(create=ssl.create_default_context, **options):
        context = create(**options)
        context.verify_flags |= ssl.VERIFY_X509_STRICT
        return context

    monkeypatch.setattr(ssl, "create_default_context", strict)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recipe")
    key = "-newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes"
    for step in (
        f"req -new -x509 -extensions v3_ca {key} -subj /CN=plant -keyout ca.key -out ca.crt",
        f"req -new -x509 -extensions v3_ca {key} -subj /CN=plant -keyout other.key -out other.crt",
        f"req -new {key} -subj /CN=localhost -keyout server.key -out server.csr",
        "x509 -req -in server.csr -CA ca.crt -CAkey ca.key -CAcreateserial -out server.crt",
    ):
        command = [require("openssl"), *step.split()]
        subprocess.run(command, cwd=folder, check=True, capture_output=True)
    return folder


@pytest.mark.parametrize(
    ("host", "authority", "connects"),
    [("localhost", "ca", True), ("127.0.0.1", "ca", False), ("localhost", "other", False)],
)
async def test_it_connects_only_to_the_name_that_our_authority_signed(
    fed_rig, broker, made, host, authority, connects
):
    broker.settings += [f"certfile {made}/server.crt", f"keyfile {made}/server.key"]
    await broker.start()
    rig = await fed_rig(host=host, ca_file=f"{made}/{authority}.crt")
    with capture_logs() as logs:
        async with feeding(rig):
            await eventually(lambda: logs)
    assert logs[0]["event"] == ("broker_connected" if connects else "broker_unreachable")
    assert ("`ca_file`" in logs[0].get("remedy", "")) != connects
