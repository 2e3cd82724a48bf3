"""Set-up advice. It changes nothing, so it leaves no record."""

from typing import Any

from aiohttp import web

from extruder_gateway.control.board import Board
from extruder_gateway.control.parameters import Parameter, ParameterKind
from extruder_gateway.core.product.advice import Wanted
from extruder_gateway.core.product.sensor import ProductSensor
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.web.exchange import answer, body_of, line_of
from extruder_gateway.web.forms import Entry, form_field
from extruder_gateway.web.sign_in import SignIn

NUMBERS = (
    Parameter("weight_g_m", ParameterKind.NUMBER, "Weight", "g/m"),
    Parameter("outer_diameter_mm", ParameterKind.NUMBER, "Outer diameter", "mm"),
    Parameter("inner_diameter_mm", ParameterKind.NUMBER, "Inner diameter", "mm"),
    Parameter("wall_mm", ParameterKind.NUMBER, "Wall", "mm"),
    Parameter("line_speed_m_min", ParameterKind.NUMBER, "Line speed", "m/min"),
    Parameter("screw_speed_rpm", ParameterKind.NUMBER, "Screw speed", "rpm"),
)
MANDREL = Parameter("mandrel_turns", ParameterKind.NUMBER, "Mandrel", "turns")


class Adviser:
    def __init__(self, board: Board, sign_in: SignIn) -> None:
        self._board = board
        self._sign_in = sign_in

    def routes(self) -> list[web.RouteDef]:
        path = "/api/lines/{line}/advice"
        return [web.get(path, self._offer), web.post(path, self._advise)]

    async def _offer(self, request: web.Request) -> web.Response:
        parameters = _parameters(self._sensor(request).settings)
        line = line_of(request, self._board)
        return answer([form_field(parameter, line, optional=True) for parameter in parameters])

    async def _advise(self, request: web.Request) -> web.Response:
        sensor = self._sensor(request)
        given = (await body_of(request, Entry)).parameters
        wanted: dict[str, Any] = {
            parameter.name: parameter.read(given[parameter.name])
            for parameter in _parameters(sensor.settings)
            if given.get(parameter.name) not in (None, "")
        }
        return answer(sensor.advise(Wanted(**wanted)))

    def _sensor(self, request: web.Request) -> ProductSensor:
        self._sign_in.require_user(request)
        sensor = line_of(request, self._board).cycle.product
        if sensor is None:
            raise web.HTTPNotFound(text="This line has no flow sensor, which advice needs.")
        return sensor


def _parameters(settings: ProductSettings) -> list[Parameter]:
    model = settings.model
    dies = [die for die in model.resistance.dies if die] if model and model.resistance else []
    choices = {"product": [*settings.products], "material": [*settings.materials], "die": dies}
    return [
        *(_choice(name, offered) for name, offered in choices.items() if offered),
        *NUMBERS,
        *([MANDREL] if model and model.ranges.mandrel else []),
    ]


def _choice(name: str, offered: list[str]) -> Parameter:
    return Parameter(name, ParameterKind.TEXT, name.capitalize(), choices=lambda _: offered)
