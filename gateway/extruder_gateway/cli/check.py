"""The `check` command."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath, LineName
from extruder_gateway.errors import UserError

if TYPE_CHECKING:
    from extruder_gateway.config.gateway import GatewayConfig
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding

commands = typer.Typer()

# Below this share of its range, the laser has no tube in it.
EMPTY_LASER = 0.01


@commands.command()
def check(
    config_path: ConfigPath,
    line: LineName = None,
    send_test: Annotated[
        bool, typer.Option("--send-test", help="Send a test message to everyone in `notify`.")
    ] = False,
) -> None:
    """Test a config, its models and its PLCs, and show each tag's value or what to fix."""
    import asyncio

    from rich.console import Console

    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding, Verdict, diagnose
    from extruder_gateway.opcua.plc.failures import silence_logs
    from extruder_gateway.text import printable

    config = load_config(config_path)
    if line is not None:
        config = config.model_copy(update={"lines": {line: config.lines[config.pick_line(line)]}})
    general = [CheckFinding("config", Verdict.OK, "valid"), *_own_certificate(config)]
    if config.web is None:
        general.append(CheckFinding("page", Verdict.NOTE, "is off. `web: {}` turns it on."))
    if send_test and not config.notify:
        raise UserError(f"{config_path}: there is no `notify` section, and so nobody to send to.")
    with Console(stderr=True).status("Sending" if send_test else "Reading"):
        general += _recipients(config, send_test)
    silence_logs()
    try:
        with Console(stderr=True).status("Connecting"):
            live = asyncio.run(diagnose(config))
    except UserError as error:
        raise UserError(f"{config_path}: {error}") from error
    sections = {str(config_path): general} | {
        f"Line {name}": [*found, *_tolerances(config, name, found), *_without_plc(config, name)]
        for name, found in live.items()
    }

    everything = [finding for findings in sections.values() for finding in findings]
    width = max(len(finding.subject) for finding in everything)
    colours = {Verdict.OK: "green", Verdict.NOTE: "yellow", Verdict.PROBLEM: "red"}
    for title, findings in sections.items():
        typer.secho(printable(title), bold=True)
        for finding in findings:
            verdict = typer.style(f"{finding.verdict:7}", fg=colours[finding.verdict])
            typer.echo(f"  {verdict}  {finding.subject:{width}}  {printable(finding.text)}")
    if problems := sum(finding.verdict is Verdict.PROBLEM for finding in everything):
        raise UserError(f"{problems} problem{'s' if problems > 1 else ''} to fix.")
    typer.echo("Ready to run.")


def _own_certificate(config: "GatewayConfig") -> Iterator["CheckFinding"]:
    from datetime import UTC, datetime

    from extruder_gateway.opcua import certificates
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding, Verdict

    try:
        own = certificates.existing_identity(config.state_dir)
        # Connecting to a PLC would make one that knows nothing of the configured names.
        if own is None and set(config.server.hosts) - {"127.0.0.1", "localhost"}:
            own = certificates.own_identity(config.state_dir, config.server.hosts)
    except UserError as error:
        is_damaged = isinstance(error, certificates.DamagedIdentityError)
        yield CheckFinding(
            "certificate", Verdict.PROBLEM if is_damaged else Verdict.NOTE, str(error)
        )
        return
    expiry = certificates.expiry_warning(config.state_dir, datetime.now(UTC))
    address = certificates.address_warning(own, config.server) if own else None
    for warning in filter(None, [expiry, address]):
        yield CheckFinding("certificate", Verdict.NOTE, warning)


def _recipients(config: "GatewayConfig", send_test: bool) -> Iterator["CheckFinding"]:
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding, Verdict

    for name, entry in config.notify.items():
        from extruder_gateway.notify.message import trial
        from extruder_gateway.notify.recipients import recipients_of

        try:
            recipients = recipients_of(name, entry)
        except UserError as error:
            yield CheckFinding("notify", Verdict.PROBLEM, str(error).removeprefix("notify."))
            continue
        for recipient in recipients:
            who = f"{recipient.label}, by {recipient.kind}"
            if not send_test:
                yield CheckFinding("notify", Verdict.OK, f"{who}: not tried. --send-test does that")
            elif cause := recipient.send(trial(name, entry.priority)):
                yield CheckFinding("notify", Verdict.PROBLEM, f"{who}: {cause}")
            else:
                yield CheckFinding("notify", Verdict.OK, f"{who}: the server took a test message")


def _tolerances(
    config: "GatewayConfig", name: str, live: list["CheckFinding"]
) -> Iterator["CheckFinding"]:
    from extruder_gateway.config.product_settings import bare_product_settings
    from extruder_gateway.config.tolerance_check import objections
    from extruder_gateway.core.signals import OUTER_DIAMETER
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding, Verdict

    settings = bare_product_settings(config, name)
    if settings is None or not any(p.tolerances for p in settings.products.values()):
        return
    readings = {f.subject: f.reading for f in live if f.verdict is Verdict.OK and f.reading}
    laser_mm, chosen = readings.get(OUTER_DIAMETER), str(readings.get("product_tag", "")).casefold()
    if (
        not isinstance(laser_mm, float)
        or laser_mm < EMPTY_LASER * settings.inputs[OUTER_DIAMETER].high
    ):
        unit = config.plant_units.of("mm").unit
        text = f"sizes are read in {unit}. With no tube at a laser, they were not compared with one"
        yield CheckFinding("tolerances", Verdict.NOTE, text)
        return
    named = (
        key
        for key, product in settings.products.items()
        if chosen in (key.casefold(), (product.code or key).casefold())
    )
    for text, is_certain in objections(settings, laser_mm, next(named, None), config.plant_units):
        yield CheckFinding("tolerances", Verdict.PROBLEM if is_certain else Verdict.NOTE, text)


def _unstated_units(config: "GatewayConfig", name: str) -> Iterator["CheckFinding"]:
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding, Verdict

    units, tags = config.plant_units, config.lines[name].tags.values()
    if assumed := [t for t in tags if t.config.unit is None and units.of(t.unit).unit != t.unit]:
        listed = ", ".join(f"{tag.name} in {tag.unit}" for tag in assumed)
        text = (
            f"`units` does not say what the PLC holds. With no `unit`, it is taken to hold {listed}"
        )
        yield CheckFinding("units", Verdict.NOTE, text)
    if not units.are_named and (us := {tag.unit for tag in tags} & {"psi", "°F", "in", "ft/min"}):
        text = f"tags are in {', '.join(sorted(us))}, but the page, the HMI's tags and tolerances"
        yield CheckFinding("units", Verdict.NOTE, f"{text} are metric. `units: us` changes that")


def _without_plc(config: "GatewayConfig", name: str) -> Iterator["CheckFinding"]:
    from extruder_gateway.config.settings import WITHOUT_MODEL, load_settings
    from extruder_gateway.opcua.plc.diagnosis import CheckFinding, Verdict

    line = config.lines[name]
    yield from _unstated_units(config, name)
    for signal, tag in line.all_tags.items():
        if tag.config.node is None:
            yield CheckFinding(signal, Verdict.NOTE, "has no node, and so no live reading")
    if line.plc and line.plc.heartbeat is None:
        advice = "none is set, so a PLC in STOP is noticed late, or not at all"
        yield CheckFinding("heartbeat", Verdict.NOTE, advice)
    if line.pressures and all(given.alarm_high is None for given in line.pressures.values()):
        yield CheckFinding(
            "pressures", Verdict.NOTE, "none has alarm_high, so none raises an alarm"
        )
    try:
        load_settings(config, name)
    except UserError as error:
        yield CheckFinding("models", Verdict.PROBLEM, str(error))
        return
    for kind, path in (("pressure", line.pressure_model), ("flow", line.flow and line.flow.model)):
        if path and path.exists():
            yield CheckFinding(f"{kind} model", Verdict.OK, str(path))
        elif path:
            advice = f"{path} does not exist yet. {WITHOUT_MODEL[kind]}"
            yield CheckFinding(f"{kind} model", Verdict.NOTE, advice)
