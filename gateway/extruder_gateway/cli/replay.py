"""The `replay` command."""

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName, LogPath, OutPath
from extruder_gateway.cli.reading import reads_logs
from extruder_gateway.logs.options import ReadOptions

commands = typer.Typer()


@commands.command()
@reads_logs
def replay(
    config: ConfigPath,
    log: LogPath,
    out: OutPath,
    line: LineName = None,
    *,
    reading: ReadOptions,
) -> None:
    """Run the gateway's cycle over a log, and write every output."""
    from dataclasses import replace

    from rich.console import Console
    from rich.progress import Progress

    from extruder_gateway.config.files import refuse_overwrite, replacing
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.config.settings import WITHOUT_MODEL, load_settings
    from extruder_gateway.logs.signals import read_signals
    from extruder_gateway.memory import tune_memory
    from extruder_gateway.training.log_products import PRODUCT_COLUMNS, products_in
    from extruder_gateway.training.replay_file import write_replay

    tune_memory(lines=1)
    console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
    loaded = load_config(config)
    name = loaded.pick_line(line)
    given, settings = loaded.lines[name], load_settings(loaded, name)
    paths = {"pressure": given.pressure_model, "flow": given.flow.model if given.flow else None}
    models = {kind: path for kind, path in paths.items() if path}
    refuse_overwrite(out, log, config, *models.values())
    with Progress(console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task("Reading", total=None)
        reading = replace(reading, as_words=PRODUCT_COLUMNS)
        found = read_signals(log, given, reading, also=PRODUCT_COLUMNS)
        notes = [*found.log.notes]
        notes += [
            f"{path} is not trained yet. {WITHOUT_MODEL[kind]}"
            for kind, path in models.items()
            if not path.exists()
        ]
        notes += [
            f"The log has no readings of {tag}."
            for tag in given.all_tags
            if tag not in found.signals
        ]
        products = products_in(found.log, settings, notes)
        used = (settings.pressure_model, settings.product and settings.product.model)
        if any(model.provenance.simulated for model in used if model):
            notes.append("A model was trained on simulated data.")
        for note in notes:
            console.print(note)
        progress.update(task, description="Replaying", total=len(found.time_s))
        with replacing(out) as file:
            for rows in write_replay(settings, found, file, loaded.plant_units, products):
                progress.advance(task, rows)
    console.print(f"Wrote {len(found.time_s):,} rows to {out}.")
