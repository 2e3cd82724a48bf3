"""A real mosquitto on loopback, and a subscriber that resumes its session."""

import asyncio
import getpass
import json
import signal
from contextlib import asynccontextmanager, suppress

import aiomqtt

from testbed.programs import require
from testbed.waiting import eventually, running


class Broker:
    def __init__(self, folder, port):
        self.folder = folder
        self.port = port
        self.settings = ["allow_anonymous true", "persistence true"]
        self.process = None

    async def start(self):
        lines = [
            f"user {getpass.getuser()}",
            f"persistence_location {self.folder}/",
            f"listener {self.port} 127.0.0.1",
            *self.settings,
        ]
        config, log = self.folder / "mosquitto.conf", self.folder / "mosquitto.log"
        config.write_text("\n".join(lines) + "\n")
        with log.open("w") as output:
            self.process = await asyncio.create_subprocess_exec(
                require("mosquitto"), "-c", config, stderr=output
            )
        await eventually(lambda: " running" in log.read_text())

    async def stop(self):
        if self.process and self.process.returncode is None:
            self.process.send_signal(signal.SIGCONT)
            self.process.terminate()
            await self.process.wait()


class Subscriber:
    def __init__(self, port, options):
        self.port = port
        self.options = options
        self.subscribed = asyncio.Event()
        self.messages = []

    async def run(self):
        while not asyncio.current_task().cancelling():
            with suppress(aiomqtt.MqttError):
                async with aiomqtt.Client("127.0.0.1", self.port, **self.options) as client:
                    await client.subscribe("#", qos=1)
                    self.subscribed.set()
                    async for message in client.messages:
                        self.messages.append(message)
            await asyncio.sleep(0.05)

    def payloads(self, ending):
        return [json.loads(m.payload) for m in self.messages if m.topic.value.endswith(ending)]

    def cycles(self, line="tube"):
        """In order of first arrival: QoS 1 may repeat a message."""
        return list(dict.fromkeys(payload["cycle"] for payload in self.payloads(f"/lines/{line}")))


@asynccontextmanager
async def subscribed(broker, identifier="plant", **options):
    subscriber = Subscriber(
        broker.port, {"identifier": identifier, "clean_session": False, **options}
    )
    async with running(subscriber.run()):
        await eventually(subscriber.subscribed.is_set)
        yield subscriber
