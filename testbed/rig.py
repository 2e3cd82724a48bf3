"""Real live lines, action runner, accounts and store, with the test in place of the PLC."""

import asyncio
from datetime import UTC, datetime, timedelta
from time import monotonic

import yaml

from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.settings import load_settings
from extruder_gateway.control.accounts import Accounts
from extruder_gateway.control.action_runner import ActionRunner
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.metrics import Metrics
from extruder_gateway.core.frame import Frame
from extruder_gateway.service.line_runner import LineRunner
from extruder_gateway.store.folder import create_state_dir
from extruder_gateway.store.store import Store
from testbed.waiting import running

USER, PASSWORD = "anna", "correct horse"

CONFIG = """
lines:
  tube:
    inputs:
      screw_speed: {node: "ns=2;s=Speed", range: [0, 200]}
      motor_current: {node: "ns=2;s=Current", range: [0, 80]}
    pressures:
      p3: {node: "ns=2;s=P3", range: [0, 500], alarm_high: 350}
      head: {node: "ns=2;s=Head", range: [0, 500], alarm_high: 350}
"""

TUBE_CONFIG = """
materials:
  PP: {density: {melt: 0.742, solid: 0.906}}
products:
  thin: {material: PP, die: "=20"}
  thick: {material: PP, die: "24"}
lines:
  tube:
    inputs:
      screw_speed: {node: "ns=2;s=Speed", range: [0, 200], column: "Speed, actual"}
      motor_current: {node: "ns=2;s=Current", range: [0, 80]}
      mandrel_turns: {range: [0, 10]}
      melt_temperature: {node: "ns=2;s=Melt", range: [32, 752], unit: °F}
      outer_diameter: {node: "ns=2;s=Laser", range: [0, 30]}
      line_speed: {node: "ns=2;s=HaulOff", range: [0, 40]}
    pressures:
      head: {node: "ns=2;s=Head", range: [0, 50], alarm_high: 35, unit: MPa, column: PT101}
    flow: {model: flow.json, pressure: head, product: thin}
    tube: {die_to_laser_m: 6}
"""
TUBE_READINGS = {"melt_temperature": 200.0, "outer_diameter": 16.0, "line_speed": 10.0}


class Rig:
    def __init__(self, folder, text=None, **keys):
        self.path = folder / "gateway.yaml"
        self._document = yaml.safe_load(CONFIG)
        self._load(text, keys)
        create_state_dir(self.config.state_dir)
        self.readings = {"screw_speed": 60.0, "motor_current": 30.0, "p3": 200.0, "head": 150.0}
        self.is_simulated = False
        self.time = datetime.now(UTC)
        self.clock_s = 0.0
        self.live_lines = LiveLines(self.config, {})
        self.store = Store(self.config.state_dir, self.config.history)
        self.action_runner = ActionRunner(self.live_lines, self.store)
        self.accounts = Accounts(self.config.state_dir)
        self.metrics = Metrics()
        self.line_runner = LineRunner(self.live_lines, self.store, self)
        self._stepping = asyncio.Lock()
        self._open = False

    async def open(self):
        await self.store.__aenter__()
        self._open = True
        self._configure()
        return self

    async def close(self):
        if self._open:
            self._open = False
            self.line_runner.save_states(self.time)
            await self.store.__aexit__()

    def frame(self, line, now_s):
        tags = self.config.lines[line].all_tags
        return Frame(now_s, {name: r for name, r in self.readings.items() if name in tags})

    def simulated(self, line):
        return self.is_simulated

    def add_account(self, name=USER, password=PASSWORD):
        self.accounts.add(name, password)

    def value(self, output, line="tube"):
        live = self.live_lines.lines[line]
        return live.latest.result.values[[o.name for o in live.cycle.outputs].index(output)]

    async def stored(self, name="Heartbeat", line="tube"):
        ever = datetime.min.replace(tzinfo=UTC), datetime.max.replace(tzinfo=UTC)
        return [p.value.value for p in await self.store.series(line, name, *ever, limit=10**9)]

    async def step(self, n=1, **readings):
        self.readings.update(readings)
        for _ in range(n):
            async with self._stepping:
                await self.line_runner.step(self.clock_s, self.time)
            self.clock_s += 1
            self.time += timedelta(seconds=1)
            self.metrics.cycles += 1
            self.metrics.last_cycle_monotonic_s = monotonic()
        await self.store.flush()

    def running(self, period_s=0.1):
        async def keep_stepping():
            while True:
                self.time = datetime.now(UTC)
                await self.step()
                await asyncio.sleep(period_s)

        return running(keep_stepping())

    async def reload(self, text=None, **keys):
        """As in the service, a cycle follows at once."""
        async with self._stepping:
            self._load(text, keys)
            self._configure()
        await self.step()

    def _load(self, text, keys):
        self._document = (yaml.safe_load(text) if text else self._document) | keys
        self.path.write_text(yaml.safe_dump(self._document, sort_keys=False))
        self.config = load_config(self.path)

    def _configure(self):
        settings = {name: load_settings(self.config, name) for name in self.config.lines}
        self.line_runner.configure(self.config, settings, self.time)
