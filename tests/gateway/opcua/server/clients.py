"""Real OPC UA clients, as HMIs would use our server."""

import asyncio
from contextlib import asynccontextmanager, suppress

import pytest
from asyncua import Client, ua
from asyncua.crypto.security_policies import SecurityPolicyBasic256Sha256

from testbed.rig import PASSWORD, USER
from testbed.waiting import eventually

ACCOUNT = (USER, PASSWORD)


def node_id(name):
    return ua.NodeId(name, 2)


def refused(status):
    return pytest.raises(getattr(ua.uaerrors, status))


class Hmi(Client):
    def __init__(self, endpoint, account=None):
        super().__init__(endpoint, timeout=30, watchdog_intervall=600)
        if account:
            self.set_user(account[0])
            self.set_password(account[1])

    async def secure(self, identity, server, policy=SecurityPolicyBasic256Sha256, **how):
        self.application_uri = identity.application_uri
        await self.set_security(
            policy,
            identity.certificate_path,
            identity.key_path,
            server_certificate=server.certificate_path,
            **how,
        )

    def tag(self, name):
        return self.get_node(node_id(f"tube.{name}"))

    async def read(self, name):
        """The value, and the name of its status."""
        found = await self.tag(name).read_data_value(raise_on_bad_status=False)
        return found.Value.Value, found.StatusCode.name

    async def call(self, method, *arguments):
        line = self.get_node(node_id("tube"))
        return await line.call_method(node_id(f"tube.{method}"), *arguments)

    async def watch(self, *names, queuesize=100):
        changes = Changes()
        changes.subscription = await self.create_subscription(50, changes)
        await changes.subscription.subscribe_data_change(
            [self.tag(name) for name in names], queuesize=queuesize
        )
        return changes

    async def watch_alarms(self, source=ua.ObjectIds.Server, **options):
        alarms = Alarms()
        alarms.subscription = await self.create_subscription(50, alarms)
        alarms.item = await alarms.subscription.subscribe_events(
            self.get_node(source), ua.ObjectIds.AlarmConditionType, **options
        )
        return alarms

    async def refresh(self, subscription):
        await self.get_node(ua.ObjectIds.ConditionType).call_method(
            ua.NodeId(ua.ObjectIds.ConditionType_ConditionRefresh),
            ua.Variant(subscription.subscription_id, ua.VariantType.UInt32),
        )

    async def leave(self):
        with suppress(ConnectionError, ua.UaError):
            await self.disconnect()

    def vanish(self):
        self.uaclient.protocol.transport.abort()

    def freeze(self):
        self.uaclient.protocol.transport.pause_reading()


class Changes:
    def __init__(self):
        self.seen = {}

    def datachange_notification(self, node, value, data):
        name = node.nodeid.Identifier
        status = data.monitored_item.Value.StatusCode.name
        self.seen.setdefault(str(name).removeprefix("tube."), []).append((value, status))

    def status_change_notification(self, status):
        pass

    async def until(self, name, value, status="Good"):
        await eventually(lambda: self.seen.get(name, [None])[-1] == (value, status))


class Alarms:
    def __init__(self):
        self.events = []

    def event_notification(self, event):
        self.events.append(event)

    async def next(self):
        await eventually(lambda: self.events)
        return self.events.pop(0)


@asynccontextmanager
async def raw_connection(endpoint):
    host, port = endpoint.removeprefix("opc.tcp://").split(":")
    reader, writer = await asyncio.open_connection(host, port)
    try:
        yield reader, writer
    finally:
        writer.close()
