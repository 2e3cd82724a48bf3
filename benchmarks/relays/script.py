"""A relay in asyncua's documented calls, with the demo's network in scikit-learn.

It predicts all lines in one call, writes only what changed at the service's resolution by asyncua's
fastest public call, and quiets the garbage collector as the service does. It offers the same
outputs, with a range check for validation and a straight line for the flow.

python benchmarks/relays/script.py PLAN ENDPOINT
"""

import asyncio
import gc
import json
import logging
import math
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from asyncua import Client, Server, ua
from sklearn.neural_network import MLPRegressor

TYPES = {
    "NUMBER": (0.0, ua.VariantType.Double),
    "COUNT": (0, ua.VariantType.UInt32),
    "CHOICE": (0, ua.VariantType.UInt32),
    "FLAG": (False, ua.VariantType.Boolean),
    "TEXT": ("", ua.VariantType.String),
}


class Model:
    def __init__(self, network):
        self.inputs, self.outputs = network["inputs"], network["outputs"]
        layers = network["layers"]
        self.regressor = MLPRegressor(
            hidden_layer_sizes=[len(layer["biases"]) for layer in layers[:-1]], activation="tanh"
        ).partial_fit(np.zeros((1, len(self.inputs))), np.zeros((1, len(self.outputs))))
        self.regressor.coefs_ = [np.array(layer["weights"]) for layer in layers]
        self.regressor.intercepts_ = [np.array(layer["biases"]) for layer in layers]
        self.input_scale, self.output_scale = (
            np.array([(scale["centre"], scale["half_range"]) for scale in side.values()]).T
            for side in (self.inputs, self.outputs)
        )

    def predict(self, lines):
        rows = np.array([[line.readings[name] for name in self.inputs] for line in lines])
        scaled = self.regressor.predict((rows - self.input_scale[0]) / self.input_scale[1])
        bars = scaled * self.output_scale[1] + self.output_scale[0]
        return [dict(zip(self.outputs, row, strict=True)) for row in bars.tolist()]


class Line:
    def __init__(self, name, plan):
        self.name, self.plan = name, plan
        self.readings = dict.fromkeys(plan["signals"], 0.0)
        self.offsets = dict.fromkeys(plan["pressures"], 0.0)
        self.nodes, self.shown = {}, {}
        self.kg = self.metres = self.beats = 0

    async def add_to(self, server, index):
        folder = await server.nodes.objects.add_object(index, self.name)
        for name, output in self.plan["outputs"].items():
            node_id = ua.NodeId(f"{self.name}.{name}", index)
            self.nodes[name] = node_id
            await folder.add_variable(node_id, name, *TYPES[output["kind"]])

    async def publish(self, server, predicted, now):
        for name, exact in (self.pressures(predicted) | self.product()).items():
            output = self.plan["outputs"][name]
            value = round(exact, output["decimals"])
            if value != self.shown.get(name):
                self.shown[name] = value
                variant = ua.Variant(value, TYPES[output["kind"]][1])
                stamped = ua.DataValue(variant, SourceTimestamp=now, ServerTimestamp=now)
                await server.write_attribute_value(self.nodes[name], stamped)

    def pressures(self, predicted):
        values = {}
        for name, network in predicted.items():
            measured = self.readings[name]
            failed = not 0 <= measured <= self.plan["pressures"][name]
            if not failed:
                self.offsets[name] += 0.02 * (measured - network - self.offsets[name])
            estimated = network + self.offsets[name]
            values |= {
                f"{name}.Measured": measured,
                f"{name}.Network": network,
                f"{name}.Estimated": estimated,
                f"{name}.Best": estimated if failed else measured,
                f"{name}.Source": int(failed),
                f"{name}.Health": int(failed),
            }
        return values

    def product(self):
        readings = self.readings
        volume = 9.1 * readings["screw_speed"] - 0.5 * readings["head"]
        mass = volume * 0.742 * 0.06
        weight = mass / 0.06 / max(readings["line_speed"], 0.1)
        outer = readings["outer_diameter"]
        inner = math.sqrt(max(outer**2 - 4 * weight / 0.906 / math.pi, 0))
        self.kg += mass / 3600
        self.metres += readings["line_speed"] / 60
        self.beats += 1
        return {
            "flow.Volumetric": volume,
            "flow.Mass": mass,
            "flow.MassUncertainty": 0.05 * mass,
            "flow.TotalMass": self.kg,
            "tube.WeightPerMetre": weight,
            "tube.WeightPerMetreUncertainty": 0.05 * weight,
            "tube.OuterDiameter": outer,
            "tube.InnerDiameter": inner,
            "tube.WallThickness": (outer - inner) / 2,
            "tube.TotalLength": self.metres,
            "State": 2 if readings["screw_speed"] > 2 else 0,
            "Heartbeat": self.beats,
        }


class Handler:
    def __init__(self, targets):
        self.targets = targets

    def datachange_notification(self, node, value, _data):
        line, signal = self.targets[node]
        line.readings[signal] = value


async def relay(plan, endpoint):
    model, lines = Model(plan["network"]), [Line(name, plan) for name in plan["lines"]]
    server = Server()
    await server.init()
    server.set_endpoint(endpoint)
    server.set_security_policy([ua.SecurityPolicyType.NoSecurity])
    index = await server.register_namespace(plan["namespace"])
    for line in lines:
        await line.add_to(server, index)
    async with server, Client(plan["plc"], timeout=30, watchdog_intervall=30) as client:
        index = await client.get_namespace_index(plan["plc_namespace"])
        targets = {
            client.get_node(ua.NodeId(f"{line.name}.{signal}", index)): (line, signal)
            for line in lines
            for signal in plan["signals"]
        }
        subscription = await client.create_subscription(500, Handler(targets))
        await subscription.subscribe_data_change(list(targets), sampling_interval=500)
        gc.freeze()
        gc.set_threshold(5000 + 500 * len(lines), 5, 5)
        while True:
            started_s, now = time.monotonic(), datetime.now(UTC)
            for line, predicted in zip(lines, model.predict(lines), strict=True):
                await line.publish(server, predicted, now)
            await asyncio.sleep(max(started_s + 1 - time.monotonic(), 0.01))


if __name__ == "__main__":
    logging.basicConfig(level=logging.ERROR)
    asyncio.run(relay(json.loads(Path(sys.argv[1]).read_text()), sys.argv[2]))
