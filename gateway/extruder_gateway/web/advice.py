"""Set-up advice. It changes nothing, so it leaves no record."""

from typing import Any

from aiohttp import web

from extruder_gateway.config.plant_units import Units
from extruder_gateway.control.live_lines import LiveLines
from extruder_gateway.control.parameters import Parameter, ParameterKind
from extruder_gateway.core.actions import RefusedError
from extruder_gateway.core.product.advice import Advice, Wanted
from extruder_gateway.core.product.sensor import ProductSensor
from extruder_gateway.core.product.settings import ProductSettings
from extruder_gateway.web.forms import FilledForm, form_field
from extruder_gateway.web.json_io import answer, body_of, line_of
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
# What an empty field stands for.
UNSAID = {"product": "As now", MANDREL.name: "As now"}


class Adviser:
    def __init__(self, live_lines: LiveLines, sign_in: SignIn) -> None:
        self._live_lines = live_lines
        self._sign_in = sign_in

    def routes(self) -> list[web.RouteDef]:
        path = "/api/lines/{line}/advice"
        return [web.get(path, self._offer), web.post(path, self._advise)]

    async def _offer(self, request: web.Request) -> web.Response:
        parameters = _parameters(self._sensor(request).settings)
        line, units = line_of(request, self._live_lines), self._live_lines.config.plant_units
        fields = [form_field(each.in_units(units), line, optional=True) for each in parameters]
        return answer([field | {"placeholder": UNSAID.get(str(field["name"]))} for field in fields])

    async def _advise(self, request: web.Request) -> web.Response:
        sensor = self._sensor(request)
        given = (await body_of(request, FilledForm)).parameters
        given = {name: value for name, value in given.items() if value not in (None, "")}
        units = self._live_lines.config.plant_units
        wanted: dict[str, Any] = {
            parameter.name: parameter.take(given, units)
            for parameter in _parameters(sensor.settings)
            if given.keys() & {parameter.name, parameter.in_units(units).name}
        }
        try:
            return answer(_described(sensor.advise(Wanted(**wanted)), units))
        except RefusedError as refusal:
            raise RefusedError(units.text(str(refusal))) from None

    def _sensor(self, request: web.Request) -> ProductSensor:
        self._sign_in.require_user(request)
        sensor = line_of(request, self._live_lines).cycle.product
        if sensor is None:
            raise web.HTTPNotFound(text="This line has no flow sensor, which advice needs.")
        return sensor


def _described(advice: Advice, units: Units) -> dict[str, object]:
    def figure(label: str, value: float, unit: str, decimals: int) -> dict[str, object]:
        to = units.of(unit)
        shown = {"value": to.shown(value), "unit": to.unit, "decimals": to.decimals(decimals)}
        return {"label": label, **shown}

    weight = units.of("g/m").amount(advice.weight_g_m, 1, advice.weight_uncertainty_g_m)
    return {
        "figures": [
            figure("Screw speed", advice.screw_speed_rpm, "rpm", 1),
            figure("Line speed", advice.line_speed_m_min, "m/min", 2),
            figure("Pressure", advice.pressure_bar, "bar", 0),
            figure("Throughput", advice.mass_flow_kg_h, "kg/h", 1),
        ],
        "outcome": f"For {weight} of {advice.material}{advice.die and f', die {advice.die}'}.",
        "assumptions": list(map(units.text, advice.assumptions)),
        "doubts": list(map(units.text, advice.doubts)),
    }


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
