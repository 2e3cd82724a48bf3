"""A real OPC UA server that plays the PLC, the network to it, and a reader on both."""

import asyncio
import math
import pickle
import time
from collections import UserDict
from contextlib import asynccontextmanager, suppress

from asyncua import Server, ua
from asyncua.server.internal_session import InternalSession
from asyncua.server.standard_address_space import standard_address_space
from asyncua.server.uaprocessor import UaProcessor

from extruder_gateway.config.gateway import GatewayConfig
from extruder_gateway.core.frame import NoReading
from extruder_gateway.opcua.certificates import own_identity
from extruder_gateway.opcua.plc.reader import PlcReader
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.units import engineering_units
from testbed.waiting import eventually, running

URI = "urn:test:plc"
QUICK = Timing(
    publish_s=0.05, probe_s=0.1, reconnect_s=0.1, refused_login_s=0.2, repair_s=0.2, first_value_s=1
)
PLAIN = ua.SecurityPolicyType.NoSecurity
ENCRYPTED = ua.SecurityPolicyType.Basic256Sha256_SignAndEncrypt
SIGNED = ua.SecurityPolicyType.Basic256Sha256_Sign
TAGS = {"Speed": 80.0, "Current": 30.0, "Head": 150.0}
PRODUCTS = {
    "materials": {"PP": {"density": {"melt": 0.74, "solid": 0.9}}},
    "products": {"tube": {"material": "PP", "code": "4711"}},
}


def node(name):
    return f"nsu={URI};s={name}"


def endpoint(port):
    return f"opc.tcp://127.0.0.1:{port}"


def line(port, plc=None, **sections):
    return {
        "plc": {"endpoint": endpoint(port), **(plc or {})},
        "inputs": {
            "screw_speed": {"node": node("Speed"), "range": [0, 200]},
            "motor_current": {"node": node("Current"), "range": [0, 80]},
        },
        "pressures": {"head": head()},
    } | sections


def head(**keys):
    return {"node": node("Head"), "range": [0, 700], "alarm_high": 260} | keys


def config(folder, **lines):
    return GatewayConfig.model_validate(PRODUCTS | {"lines": lines}, context={"folder": folder})


_STANDARD_NODES = {}


class _Unpickled(UserDict):
    def __getitem__(self, key):
        if isinstance(self.data[key], bytes):
            self.data[key] = pickle.loads(self.data[key])
        return self.data[key]


class Plc:
    def __init__(self, port, tags=TAGS, before=(), policies=(PLAIN,), identity=None, users=None):
        self.server = Server(user_manager=users)
        self.server.set_endpoint(endpoint(port))
        self.server.set_security_policy(list(policies))
        self._tags, self._before, self._identity = tags, before, identity

    async def __aenter__(self):
        await self._load_standard_nodes()
        if self._identity:
            own = own_identity(self._identity)
            self.certificate = own.certificate_der
            await self.server.set_application_uri(own.application_uri)
            await self.server.load_certificate(own.certificate_path)
            await self.server.load_private_key(own.key_path)
        for uri in self._before:
            await self.server.register_namespace(uri)
        self.index = await self.server.register_namespace(URI)
        for name, value in self._tags.items():
            name, index = name if isinstance(name, tuple) else (name, None)
            await self.add(name, value, index=index)
        await self.server.start()
        return self

    async def __aexit__(self, *_):
        await self.server.stop()
        for session in list(self.server.iserver._external_sessions.values()):
            await session.close_session()

    async def _load_standard_nodes(self):
        """Building them takes a second, so later servers unpickle those that they touch."""
        iserver = self.server.iserver

        async def load(_):
            if not _STANDARD_NODES:
                standard_address_space.fill_address_space(iserver.node_mgt_service)
                for key, data in iserver.aspace._nodes.items():
                    _STANDARD_NODES[key] = pickle.dumps(data)
            else:
                iserver.aspace._nodes = _Unpickled(_STANDARD_NODES)

        iserver.load_standard_address_space = load
        await self.server.init()

    async def add(self, name, value, unit=None, index=None, parent=None, datatype=None):
        parent = parent or self.server.nodes.objects
        identifier = ua.NodeId(name, index or self.index)
        browse_name = ua.QualifiedName(name, self.index)
        tag = await parent.add_variable(identifier, browse_name, value, datatype=datatype)
        if unit:
            units = engineering_units(unit) if isinstance(unit, str) else unit
            await tag.add_property(
                ua.NodeId(f"{name}.Unit", self.index), "0:EngineeringUnits", units
            )
        return tag

    async def set(self, name, value, status=0, **times):
        sample = ua.DataValue(ua.Variant(value), ua.StatusCode(status), **times)
        await self.server.write_attribute_value(ua.NodeId(name, self.index), sample)

    @property
    def sessions(self):
        return [s for s in self.server.iserver._external_sessions.values() if s.is_activated()]

    @property
    def subscriptions(self):
        return self.server.iserver.subscription_service.subscriptions

    def monitored(self):
        return sum(len(s.monitored_item_srv._monitored_items) for s in self.subscriptions.values())


class Network:
    """A TCP proxy on loopback that can hold packets back, or lose them."""

    def __init__(self, port, to_port):
        self._port, self._to_port = port, to_port
        self.flowing = asyncio.Event()
        self.flowing.set()
        self.vanishing = False
        self.sent = bytearray()
        self._tasks, self._writers = set(), []

    async def __aenter__(self):
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", self._port)
        return self

    async def __aexit__(self, *_):
        self._server.close()
        for task in self._tasks:
            task.cancel()
        for writer in self._writers:
            writer.close()
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _accept(self, from_client, to_client):
        from_plc, to_plc = await asyncio.open_connection("127.0.0.1", self._to_port)
        self._writers += [to_client, to_plc]
        self._tasks.add(asyncio.create_task(self._pump(from_client, to_plc, self.sent)))
        self._tasks.add(asyncio.create_task(self._pump(from_plc, to_client, bytearray())))

    async def _pump(self, source, sink, record):
        with suppress(ConnectionError):
            while data := await source.read(65536):
                record += data
                await self.flowing.wait()
                if not self.vanishing:
                    sink.write(data)
        if not self.vanishing:
            sink.close()


def answer_reads(monkeypatch, treat):
    """`treat` gets a Read's parameters and response, may change that, and gives any delay."""
    read, send, last = InternalSession.read, UaProcessor.send_response, []

    async def noting(session, params):
        results = await read(session, params)
        last[:] = [params]
        return results

    def treated(processor, handle, header, response, *rest):
        arguments = processor, handle, header, response, *rest
        if isinstance(response, ua.ReadResponse) and (delay_s := treat(last[0], response)):
            asyncio.get_running_loop().call_later(delay_s, send, *arguments)
        else:
            send(*arguments)

    monkeypatch.setattr(InternalSession, "read", noting)
    monkeypatch.setattr(UaProcessor, "send_response", treated)


def names_in(params):
    return [item.NodeId.Identifier for item in params.NodesToRead]


class Watched(PlcReader):
    def time_s(self):
        """A clock that stands at the PLC's last answer, so that a busy machine makes nothing
        stale. A test of that limit passes its own time to `frame`."""
        answered_s = [
            max(link._since_s, link._feed.proven_s if link._feed else -math.inf)
            for link in self._links.values()
            if not link.failure
        ]
        return min(filter(math.isfinite, answered_s), default=time.monotonic())

    def now(self, signal="head", line="a"):
        return self.frame(line, self.time_s()).readings[signal]

    async def reads(self, value, signal="head", line="a", within_s=30):
        def arrived():
            reading = self.now(signal, line)
            return not isinstance(reading, NoReading) and abs(reading - value) < 1e-3

        await eventually(arrived, within_s)

    async def keeps(self, value, seconds, signal="head"):
        for _ in range(round(seconds / 0.05)):
            assert self.now(signal) == value
            await asyncio.sleep(0.05)

    async def lacks(self, absence, words="", signal="head", line="a"):
        def absent():
            reading = self.now(signal, line)
            fits = isinstance(reading, NoReading) and reading.absence is absence
            return fits and words in reading.reason and reading

        return await eventually(absent)


@asynccontextmanager
async def reading(config, timing=QUICK):
    reader = Watched(config, timing)
    async with running(reader.run()):
        yield reader
