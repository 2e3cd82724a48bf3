"""The figures of the pressure report."""

import numpy as np
from plotly.graph_objects import Bar, Figure, Heatmap, Scatter
from plotly.subplots import make_subplots

from extruder_gateway.config.plant_units import PlantUnit, Units
from extruder_gateway.training.pressure.trainer import Training
from extruder_gateway.training.report import COLOURS, MEASURED_COLOUR, plot_text
from extruder_models.fitting.exploration import correlations
from extruder_models.fitting.rows import evenly
from extruder_models.fitting.search import held_out_predictions

# About two points to a pixel. More would only slow the page.
MOST_POINTS = 2500
LEGEND_ON_TOP = {"orientation": "h", "y": 1, "yanchor": "bottom", "x": 1, "xanchor": "right"}


def over_time(training: Training, pressure: PlantUnit) -> Figure:
    taught = training.training_plan
    rows = taught.rows.take(evenly(np.arange(len(taught.rows)), MOST_POINTS))
    predicted = held_out_predictions(rows, training.choices[0].trial.without_fold)
    production_h = sum(log.production_s for log in taught.logs)
    hours = np.linspace(0, production_h / 3600, len(rows))
    stamps = np.datetime_as_string(rows.time_s.astype("datetime64[s]"))
    places = [
        f"{plot_text(taught.logs[run].run.name)}<br>{stamp}"
        for run, stamp in zip(rows.run, stamps, strict=True)
    ]
    figure = make_subplots(
        len(predicted), 1, shared_xaxes=True, vertical_spacing=0.1 / len(predicted)
    )
    for row, name in enumerate(predicted, start=1):
        for label, values, colour in (
            ("Measured", rows.signals[name], MEASURED_COLOUR),
            ("Network, left out", predicted[name], COLOURS[0]),
        ):
            trace = Scatter(
                x=hours,
                y=pressure.shown(values).astype(np.float32),
                name=label,
                legendgroup=label,
                showlegend=row == 1,
                line={"color": colour, "width": 1},
                text=places if label == "Measured" else None,
                hovertemplate=f"%{{y:.{pressure.decimals(1)}f}} {pressure.unit}"
                + ("<br>%{text}" if label == "Measured" else ""),
            )
            figure.add_trace(trace, row, 1)
        figure.update_yaxes(title=f"{plot_text(name)}, {pressure.unit}", row=row)
    for first in np.flatnonzero(np.diff(rows.run)) + 1:
        line = {"color": "#1c2430", "width": 1, "dash": "dot"}
        figure.add_shape(
            type="line", x0=hours[first], x1=hours[first], y0=0, y1=1, yref="paper", line=line
        )
    figure.update_xaxes(title="Hours of production, log after log", row=len(predicted))
    return figure.update_layout(height=110 + 170 * len(predicted), legend=LEGEND_ON_TOP)


def errors(training: Training, pressure: PlantUnit) -> Figure:
    best = training.choices[0]
    series = {
        "Network, random split": {name: s.rmse for name, s in best.random_split.items()},
        "Network, left out": {name: s.rmse for name, s in best.trial.held_out.items()},
        "Fallback, left out": training.model.blind_rmse_bar,
        "Last value held": {name: errors.held_rmse_bar for name, errors in training.blind.items()},
    }
    colours = MEASURED_COLOUR, COLOURS[0], COLOURS[2], COLOURS[4]
    bars = [
        Bar(
            name=label,
            x=[plot_text(name) for name in rmse],
            y=list(map(pressure.shown, rmse.values())),
            texttemplate=f"%{{y:.{pressure.decimals(2)}f}}",
            textposition="outside",
            cliponaxis=False,
            marker_color=colour,
        )
        for (label, rmse), colour in zip(series.items(), colours, strict=True)
    ]
    return Figure(bars).update_layout(
        yaxis_title=f"RMSE, {pressure.unit}",
        xaxis_type="category",
        height=340,
        legend=LEGEND_ON_TOP,
    )


def input_spread(training: Training, units: Units) -> Figure:
    inputs, rows = training.training_plan.inputs, training.training_plan.rows
    figure = make_subplots(1, len(inputs))
    for column, name in enumerate(inputs, start=1):
        to = units.of(training.model.ranges[name].unit)
        values = to.shown(rows.signals[name][rows.known([name])])
        counts, edges = np.histogram(values, 30)
        shares = 100 * counts / len(values)
        bars = Bar(x=(edges[1:] + edges[:-1]) / 2, y=shares, name=name, marker_color=COLOURS[0])
        figure.add_trace(bars, 1, column)
        figure.update_xaxes(title=f"{name}, {plot_text(to.unit)}", col=column)
    return figure.update_layout(yaxis_title="% of production", height=280, showlegend=False)


def correlation_map(training: Training) -> Figure:
    taught = training.training_plan
    names = [*taught.inputs, *taught.pressures]
    labels = [plot_text(name) for name in names]
    heatmap = Heatmap(
        z=correlations(taught.rows.columns(names)),
        x=labels,
        y=labels,
        zmin=-1,
        zmax=1,
        colorscale="RdBu_r",
        texttemplate="%{z:.2f}",
    )
    return Figure(heatmap).update_layout(
        xaxis_type="category", yaxis={"type": "category", "autorange": "reversed"}
    )
