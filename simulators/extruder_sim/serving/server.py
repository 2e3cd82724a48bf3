"""An OPC UA server on loopback whose tags follow a source at a chosen pace."""

import asyncio
import os
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from datetime import UTC

from asyncua import Node, Server, ua

NAMESPACE = "urn:extruder-sim"
# Faster than any client samples. At a high pace the rows in between are not published.
_TICK_S = 0.05

Values = Mapping[str, float | str | None]
"""By node identifier. None is a Bad status."""


class PortError(Exception):
    """The server could not listen."""


class TagServer:
    def __init__(self, port: int) -> None:
        self.endpoint = f"opc.tcp://127.0.0.1:{port}"
        self.server = Server()
        self.namespace = 0
        self._port = port
        self._nodes: dict[str, ua.NodeId] = {}

    async def init(self) -> None:
        await self.server.init()
        self.server.set_endpoint(self.endpoint)
        self.server.set_server_name("Extruder simulator")
        self.server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
        self.server.set_identity_tokens([ua.AnonymousIdentityToken])
        self.server.allow_remote_admin(False)
        await self.server.set_application_uri(f"{NAMESPACE}:server")
        self.namespace = await self.server.register_namespace(NAMESPACE)

    async def add_folder(self, name: str) -> Node:
        return await self.server.nodes.objects.add_folder(self.namespace, name)

    def names(self, identifier: str) -> tuple[ua.NodeId, ua.QualifiedName]:
        namespace = ua.Int16(self.namespace)
        return ua.NodeId(ua.String(identifier), namespace), ua.QualifiedName(identifier, namespace)

    async def add_tag(
        self, folder: Node, identifier: str, description: str, initial: float | str = 0.0
    ) -> Node:
        node = await folder.add_variable(*self.names(identifier), initial)
        text = ua.Variant(ua.LocalizedText(description), ua.VariantType.LocalizedText)
        await node.write_attribute(ua.AttributeIds.Description, ua.DataValue(text))
        self._nodes[identifier] = node.nodeid
        await self.publish({identifier: None})
        return node

    async def publish(self, values: Values) -> None:
        now = ua.DateTime.now(UTC)
        for identifier, value in values.items():
            status = ua.StatusCode("BadSensorFailure" if value is None else "Good")
            kind = ua.VariantType.String if isinstance(value, str) else ua.VariantType.Double
            variant = ua.Variant() if value is None else ua.Variant(value, kind)
            await self.server.write_attribute_value(
                self._nodes[identifier],
                ua.DataValue(variant, status, SourceTimestamp=now, ServerTimestamp=now),
            )

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[None]:
        try:
            await self.server.start()
        except OSError as error:
            cause = os.strerror(error.errno or 0)
            raise PortError(
                f"The simulator cannot listen on port {self._port}: {cause}."
            ) from error
        try:
            yield
        finally:
            await self.server.stop()

    async def follow(self, source: Callable[[float], Values], speed: float, until_s: float) -> None:
        """Publish what the source gives for each moment of plant time, when that is new."""
        started = time.monotonic()
        published = None
        plant_s = 0.0
        while plant_s < until_s:
            plant_s = min((time.monotonic() - started) * speed, until_s)
            values = source(plant_s)
            if values is not published:
                await self.publish(values)
                published = values
            await asyncio.sleep(_TICK_S)
