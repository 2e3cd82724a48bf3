"""The plots of the flow report."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from plotly.graph_objects import Figure, Scatter
from plotly.subplots import make_subplots

from extruder_gateway.config.plant_units import Units
from extruder_gateway.training.report import COLOURS, plot_text
from extruder_models.fitting.flow.comparison import LearningPoint, Score
from extruder_models.fitting.flow.runs import SteadyRuns
from extruder_models.flow.curve import FlowCurve
from extruder_models.flow.model import FlowModel

MOST_SPEEDS_DRAWN = 8
PANEL_HEIGHT = 340


def throughput(runs: SteadyRuns, model: FlowModel, units: Units) -> Figure:
    pressure, flow = units.of("bar"), units.of("cm³/min")
    columns = min(len(runs.materials), 2)
    rows = math.ceil(len(runs.materials) / columns)
    titles = [plot_text(name) for name in runs.materials]
    figure = make_subplots(rows, columns, subplot_titles=titles, vertical_spacing=0.3 / rows)
    for index, name in enumerate(runs.materials):
        own, place = runs[runs.material == name], (index // columns + 1, index % columns + 1)
        curve = FlowCurve(model, name, runs.properties[name])
        pressures = np.linspace(0.8 * own.pressure_bar.min(), 1.1 * own.pressure_bar.max(), 20)
        speeds = np.unique([float(f"{rpm:.2g}") for rpm in own.speed_rpm])
        for rpm in speeds[:: math.ceil(len(speeds) / MOST_SPEEDS_DRAWN)].tolist():
            temperature_c = own.temperature_c[np.abs(own.speed_rpm - rpm).argmin()]
            flows = [curve.estimate(rpm, bar, temperature_c).cm3_min for bar in pressures]
            line = Scatter(
                x=pressure.shown(pressures),
                y=flow.shown(np.array(flows)),
                mode="lines+text",
                text=[f"{rpm:g} rpm"] + [""] * (len(flows) - 1),
                textposition="top right",
                line={"color": COLOURS[0], "width": 1.5},
                hoverinfo="skip",
            )
            figure.add_trace(line, *place)
        points = Scatter(
            x=pressure.shown(own.pressure_bar),
            y=flow.shown(own.flow_cm3_min),
            mode="markers",
            marker={"color": COLOURS[1], "size": 7},
            text=[
                plot_text(f"{rpm:.4g} rpm {die}")
                for rpm, die in zip(own.speed_rpm, own.die, strict=True)
            ],
            name="",
        )
        figure.add_trace(points, *place)
    figure.update_xaxes(title=f"{plot_text(model.pressure)}, {pressure.unit}")
    figure.update_yaxes(title=flow.unit, rangemode="tozero")
    return figure.update_layout(showlegend=False, height=PANEL_HEIGHT * rows + 100)


def residuals(runs: SteadyRuns, scores: Sequence[Score], units: Units) -> Figure:
    flow = units.of("cm³/min")
    titles = [scored.candidate.title for scored in scores]
    figure = make_subplots(1, len(scores), shared_yaxes=True, subplot_titles=titles)
    for column, scored in enumerate(scores, start=1):
        assert scored.by_run is not None
        for index, name in enumerate(runs.materials):
            own = runs.material == name
            points = Scatter(
                x=flow.shown(scored.by_run[own]),
                y=flow.shown(runs.flow_cm3_min - scored.by_run)[own],
                mode="markers",
                marker={"color": COLOURS[index % len(COLOURS)], "symbol": index // len(COLOURS)},
                name=plot_text(name),
                legendgroup=str(index),
                showlegend=column == 1,
            )
            figure.add_trace(points, 1, column)
    figure.update_xaxes(title=f"Predicted, {flow.unit}")
    figure.update_yaxes(zerolinecolor="#8a939e")
    return figure.update_yaxes(title=f"Residual, {flow.unit}", col=1)


def learning(curves: Mapping[str, Sequence[LearningPoint]], units: Units) -> Figure:
    figure, flow = Figure(), units.of("cm³/min")
    for (title, curve), colour in zip(curves.items(), COLOURS, strict=False):
        sizes = [point.runs for point in curve]
        for name, errors, dash in (
            ("the other runs", [flow.shown(point.held_out_rmse) for point in curve], "solid"),
            ("its training runs", [flow.shown(point.training_rmse) for point in curve], "dot"),
        ):
            style = {"color": colour, "dash": dash}
            figure.add_trace(Scatter(x=sizes, y=errors, name=f"{title}, on {name}", line=style))
    figure.update_xaxes(title="Training runs")
    return figure.update_yaxes(
        title=f"RMSE, {flow.unit}", type="log", dtick="D2", minorloglabels="complete"
    )
