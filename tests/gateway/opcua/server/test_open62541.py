"""open62541, which shares no code with asyncua, as an encrypted HMI."""

import asyncio
import importlib.util
import json
import sys
from pathlib import Path

from asyncua import ua

from extruder_gateway.opcua.trust import Peer, TrustList
from testbed.programs import missing
from tests.gateway.opcua.server.clients import ACCOUNT

SCRIPT = Path(__file__).with_name("open62541_hmi.py")
POLICY = "http://opcfoundation.org/UA/SecurityPolicy#Basic256Sha256"


async def test_open62541_browses_subscribes_acknowledges_and_reads_history(serve, panel):
    if importlib.util.find_spec("o6") is None:
        missing("the o6 package is not installed")
    served = await serve(security="trusted")
    served.rig.add_account()
    TrustList(served.rig.config.state_dir, Peer.HMI).trust(panel.certificate_der)
    ours = panel.certificate_path, panel.key_path, panel.application_uri
    arguments = served.endpoint, POLICY, *ours, served.identity.certificate_path, *ACCOUNT
    hmi = await asyncio.create_subprocess_exec(
        sys.executable, SCRIPT, *arguments, stdout=asyncio.subprocess.PIPE, limit=2**22
    )

    async def line_that_starts(start):
        while not (line := await hmi.stdout.readline()).startswith(start):
            assert line, "the HMI ended"
        return line

    try:
        async with asyncio.timeout(120), served.rig.running():
            await line_that_starts(b"watching")
            served.rig.readings["head"] = 400.0
            seen = json.loads(await line_that_starts(b"{"))
            assert await hmi.wait() == 0
    finally:
        if hmi.returncode is None:
            hmi.kill()
            await hmi.wait()
    assert {"head.Best", "Acknowledge", "Conditions"} < set(seen["tags"])
    assert seen["values"] == list(dict.fromkeys(seen["history"])) == [150, 400]
    assert seen["answers"] == [0, ua.StatusCodes.BadConditionBranchAlreadyAcked, 0]
    (entry,) = [entry for entry in await served.rig.store.audit() if entry.user == ACCOUNT[0]]
    assert (entry.action, entry.note) == ("Acknowledge", "Slowing down")
