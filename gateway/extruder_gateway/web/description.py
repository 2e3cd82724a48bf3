"""What the page needs to know once: the lines, their signals and their models."""

from collections.abc import Sequence
from importlib.metadata import version

from aiohttp import web

from extruder_gateway.control.board import Board
from extruder_gateway.control.demo import DemoControl
from extruder_gateway.core import signals
from extruder_gateway.core.values import Kind
from extruder_gateway.web.exchange import answer, line_of
from extruder_gateway.web.live_view import revision
from extruder_gateway.web.model_cards import model_cards

# The label and decimals of each input, in the order in which the material meets them.
INPUTS = {
    signals.SCREW_SPEED: ("Screw speed", 1),
    signals.MOTOR_CURRENT: ("Motor current", 1),
    signals.MANDREL_TURNS: ("Mandrel", 2),
    signals.MELT_TEMPERATURE: ("Melt", 0),
    signals.OUTER_DIAMETER: ("Laser", 2),
    signals.OUTER_DIAMETER_Y: ("Laser, Y axis", 2),
    signals.LINE_SPEED: ("Line speed", 1),
}


class Description:
    def __init__(self, board: Board, demo_controls: Sequence[DemoControl] | None) -> None:
        self._board = board
        self._demo_controls = demo_controls
        self._version = version("extruder-gateway")

    def routes(self) -> list[web.RouteDef]:
        return [web.get("/api/plant", self._plant), web.get("/api/lines/{line}", self._line)]

    async def _plant(self, _: web.Request) -> web.Response:
        return answer(
            {
                "version": self._version,
                "revision": revision(self._board),
                "simulated": self._board.simulated,
                "lines": list(self._board.lines),
                "demo": self._demo_controls is not None,
                "demo_controls": [control.label for control in self._demo_controls or ()],
            }
        )

    async def _line(self, request: web.Request) -> web.Response:
        line = line_of(request, self._board)
        settings, product = line.settings, line.settings.product
        has_tube = product is not None and product.die_to_laser_m is not None
        return answer(
            {
                "name": line.name,
                "inputs": [
                    {"name": name, "label": label, "decimals": decimals, "unit": signal.unit}
                    for name, (label, decimals) in INPUTS.items()
                    if (signal := settings.inputs.get(name))
                ],
                "pressures": sorted(settings.pressures.values(), key=lambda p: p.after_screen),
                "units": {o.name: o.unit for o in line.cycle.outputs if o.kind is Kind.NUMBER},
                "has_pressure_model": settings.pressure_model is not None,
                "has_flow": product is not None,
                "has_tube": has_tube,
                "has_flow_model": product is not None and product.model is not None,
                "models": model_cards(settings),
            }
        )
