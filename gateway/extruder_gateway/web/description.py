"""What the page needs to know once: the lines, their signals and their models."""

from collections.abc import Sequence
from importlib.metadata import version

from aiohttp import web

from extruder_gateway.control.action_table import DemoControl, actions_for
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.core.wording import HEALTH_WORDS
from extruder_gateway.web.json_io import answer, line_of
from extruder_gateway.web.live_view import revision
from extruder_gateway.web.model_cards import model_cards
from extruder_gateway.web.shown_signals import shown_signals


class Description:
    def __init__(self, live_lines: LiveLines, demo_controls: Sequence[DemoControl] | None) -> None:
        self._live_lines = live_lines
        self._demo_controls = demo_controls
        self._version = version("extruder-gateway")

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/plant", self._plant), web.get("/api/lines/{line}", self._line)]

    async def _plant(self, _: web.Request) -> web.Response:
        pressure = self._live_lines.config.plant_units.of("bar")
        return answer(
            {
                "version": self._version,
                "revision": revision(self._live_lines),
                "simulated": self._live_lines.simulated,
                "lines": list(self._live_lines.lines),
                "pressure": {
                    "unit": pressure.unit,
                    "per_bar": pressure.factor,
                    "coarse": pressure.decimals(0),
                    "fine": pressure.decimals(1),
                },
                "demo": self._demo_controls is not None,
                "demo_controls": [control.label for control in self._demo_controls or ()],
            }
        )

    async def _line(self, request: web.Request) -> web.Response:
        line, units = line_of(request, self._live_lines), self._live_lines.config.plant_units
        settings, product = line.settings, line.settings.product
        return answer(
            {
                "name": line.name,
                **shown_signals(line, units),
                "actions": {action.name: action.label for action in actions_for(line, units)},
                "health_words": {health.name: words for health, words in HEALTH_WORDS.items()},
                "throughput_unit": units.of("kg/h").unit,
                "has_pressure_model": settings.pressure_model is not None,
                "has_flow": product is not None,
                "has_tube": product is not None and product.die_to_laser_m is not None,
                "has_flow_model": product is not None and product.model is not None,
                "models": model_cards(settings, units),
            }
        )
