"""`predict`, from the table of settings to the table of steady states."""

import csv
import math
from pathlib import Path
from typing import Any

from extruder_gateway.config.files import refuse_overwrite, replacing, spreadsheet_safe
from extruder_gateway.config.gateway import load_config
from extruder_gateway.config.line import LineConfig
from extruder_gateway.config.plant_units import Units
from extruder_gateway.config.published import Published
from extruder_gateway.config.settings import load_settings
from extruder_gateway.core.outputs import outputs_of
from extruder_gateway.core.product.settings import INNER, WALL, WEIGHT, Product, ProductSettings
from extruder_gateway.core.settings import LineSettings
from extruder_gateway.core.signals import SCREW_SPEED
from extruder_gateway.core.values import Output, Value
from extruder_gateway.errors import UserError
from extruder_gateway.logs.options import ReadOptions
from extruder_gateway.logs.signals import table_signal
from extruder_gateway.logs.table import PlainTable
from extruder_gateway.text import counted
from extruder_gateway.training.flow import columns, headers
from extruder_gateway.training.flow.prediction import Predictor

MOST_POINTS = 200_000
LARGEST_SETTING = 1e5


def predict_to_file(
    config_path: Path, line_name: str | None, points: Path, out: Path, reading: ReadOptions
) -> str:
    """Returns a summary for the terminal."""
    refuse_overwrite(out, points, config_path)
    config = load_config(config_path)
    name = config.pick_line(line_name)
    settings = load_settings(config, name)
    product = settings.product if settings.product and settings.product.model else None
    models = [m for m in (settings.pressure_model, product and product.model) if m]
    if not models:
        raise UserError(
            f"{config_path}: lines.{name} has no model yet. Run `train flow` or `train pressure`."
        )
    table = columns.read_rows(points, reading, MOST_POINTS)
    line, units = config.lines[name], config.plant_units
    pressure = settings.product.pressure if settings.product else ""
    wanted = [*settings.inputs, *filter(None, [pressure])]
    headers.adopt_everyday_headers(table, line)
    headers.require_all(table, line, [SCREW_SPEED])
    headers.refuse_unread_settings(table, line, wanted, [*config.materials, *config.products])
    given = _signals(table, line, wanted, units)
    made = _products(table, product) if product else [Product("")] * len(table)

    predictor, rows = Predictor(settings), []
    for index, making in enumerate(made):
        signals = {name: v[index] for name, v in given.items() if not math.isnan(v[index])}
        rows.append(predictor.predict(making.material, making.die, signals))
    signal_names = [n for n in line.tags if any(n in row.signals for row in rows)]
    shown = {name: units.of(line.tags[name].from_log.standard_unit) for name in signal_names}
    published = Published(_outputs(settings, product), units)
    with replacing(out) as file:
        writer = csv.writer(file, lineterminator="\n")
        labels = [columns.MATERIAL, columns.DIE] if product else []
        labels += signal_names
        writer.writerow(
            [*labels, *(o.name for o in published.outputs), "InTrainingRange", "Reason"]
        )
        for making, row in zip(made, rows, strict=True):
            texts = [making.material, making.die or ""] if product else []
            numbers: list[Any] = [to.shown(row.signals.get(name)) for name, to in shown.items()]
            numbers += [
                c.value(Value(row.outputs.get(c.held.name))).value for c in published.columns
            ]
            writer.writerow(
                [
                    *map(spreadsheet_safe, texts),
                    *("" if value is None else f"{value:.6g}" for value in numbers),
                    row.in_range,
                    spreadsheet_safe(units.text("; ".join(row.reasons))),
                ]
            )

    summary = f"Wrote {counted(len(rows), 'row')} to {out}."
    if doubted := sum(bool(row.reasons) for row in rows):
        summary += f" See the column Reason for {doubted} that extrapolate or lack a value."
    if moved := [n for n, to in shown.items() if to.unit != line.tags[n].as_typed(units).unit]:
        changes = ", ".join(f"{n} from {line.tags[n].unit} to {shown[n].unit}" for n in moved)
        summary += f" It converts {changes}. With `units` in the config, both are the plant's."
    if any(model.provenance.simulated for model in models):
        summary += " The line's models were trained on simulated data."
    return "\n".join([*headers.reading_notes(table, line, units), summary])


def _signals(
    table: PlainTable, line: LineConfig, names: list[str], units: Units
) -> dict[str, list[float]]:
    signals = {}
    for name in names:
        tag = line.tags[name].as_typed(units)
        if headers.find(table, line, name):
            values = table_signal(table, tag, allow_empty=name != SCREW_SPEED)
            # A transducer at rest may read a little below zero.
            limits = (0.0 if name in line.inputs else -LARGEST_SETTING, LARGEST_SETTING)
            unit = tag.from_log.standard_unit
            signals[name] = columns.require_within(
                table, name, values, limits, unit, units
            ).tolist()
    return signals


def _products(table: PlainTable, settings: ProductSettings) -> list[Product]:
    """A row's material and die override its product's. With neither, the die is left open."""
    products = columns.known_names(table, columns.PRODUCT, settings.products)
    materials = columns.known_names(table, columns.MATERIAL, settings.materials)
    made = []
    for row, die in enumerate(columns.die_names(table)):
        base = settings.products.get(products[row] or settings.default_product or "")
        material = materials[row] or (base.material if base else settings.default_material)
        if material is None:
            raise UserError(f"{table.place(row)}: name the material, since the config names none.")
        made.append(Product(material, die or (base.die if base and products[row] else None)))
    return made


def _outputs(settings: LineSettings, product: ProductSettings | None) -> list[Output]:
    names = [f"{name}.Network" for name in settings.pressures] if settings.pressure_model else []
    if product is not None:
        names += ["flow.Volumetric", "flow.Mass", "flow.MassUncertainty"]
        if product.die_to_laser_m is not None:
            names += [
                f"tube.{n}{part}" for n in (WEIGHT, INNER, WALL) for part in ("", "Uncertainty")
            ]
    declared = {output.name: output for output in outputs_of(settings)}
    return [declared[name] for name in names]
