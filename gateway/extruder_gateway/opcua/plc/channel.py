"""Opens a secure channel, which may be one with no security."""

from asyncua import Client, ua

from extruder_gateway.control.cancellation import heed_cancellation
from extruder_gateway.opcua.plc.failures import TRUST_US, PlcError


async def connect(client: Client) -> None:
    try:
        await client.connect_socket()
    finally:
        heed_cancellation()


async def open_channel(client: Client) -> None:
    """Once the server has answered our Hello."""
    try:
        await client.open_secure_channel()
    except AssertionError:
        # The PLC answered with a service fault, whose status asyncua does not pass on.
        if client.security_policy.Mode == ua.MessageSecurityMode.None_:
            raise PlcError("it refuses to open a channel", "Look in the PLC's log.") from None
        raise PlcError("it refuses our certificate", TRUST_US) from None
