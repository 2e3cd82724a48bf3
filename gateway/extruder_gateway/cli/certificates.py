"""The `certificates` commands."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from extruder_gateway.cli.arguments import ConfigPath
from extruder_gateway.errors import UserError

commands = typer.Typer()
group = typer.Typer(help="Decide which PLCs and HMIs to trust.", no_args_is_help=True)
commands.add_typer(group, name="certificates")


class Side(StrEnum):
    PLC = "plc"
    HMI = "hmi"


As = Annotated[Side | None, typer.Option("--as", help="Whose certificate it is.")]


@group.command("list")
def list_certificates(config: ConfigPath) -> None:
    """Show our own certificate, and the trusted and rejected ones."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.certificates import address_warning, own_identity
    from extruder_gateway.opcua.stack.peer_certificate import PeerCertificate
    from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint
    from extruder_gateway.text import printable

    def show(standing: str, certificate: PeerCertificate) -> None:
        until = printable(certificate.valid_until)
        print(f"  {standing:8}  {fingerprint(certificate.der)}  until {until}")
        print(f"{'':12}{printable(certificate.subject)[:200]}")

    loaded = load_config(config)
    state_dir = loaded.state_dir
    own = own_identity(state_dir, loaded.server.hosts)
    print(f"Ours, for PLCs and HMIs to trust: {own.certificate_path}")
    show("own", PeerCertificate.parse(own.certificate_der))
    print(f"{'':12}for {printable(', '.join(own.hosts))}")
    if warning := address_warning(own, loaded.server):
        print(warning)
    for peer in Peer:
        entries = TrustList(state_dir, peer).entries()
        print(f"{peer.upper()}s:{'' if entries else ' none seen yet'}")
        for entry in entries:
            show("trusted" if entry.trusted else "rejected", entry.certificate)


@group.command()
def renew(config: ConfigPath) -> None:
    """Replace our own certificate. Each PLC and HMI must then trust the new one."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.certificates import renew_identity
    from extruder_gateway.opcua.trust import fingerprint

    loaded = load_config(config)
    own, kept = renew_identity(loaded.state_dir, loaded.server.hosts)
    print(f"Made {own.certificate_path}")
    print(f"  fingerprint  {fingerprint(own.certificate_der)}")
    print(f"  for          {', '.join(own.hosts)}")
    if kept:
        print(f"The old one is kept in {kept}. To go back, rename that folder to own.")
        print("Have each PLC trust the new one now: it is used from the next connection.")
        print("Then restart the gateway, and have each HMI trust it.")


@group.command()
def trust(
    config: ConfigPath,
    certificate: Annotated[
        str, typer.Argument(help="A rejected certificate's fingerprint, or a DER or PEM file.")
    ],
    side: As = None,
) -> None:
    """Trust a certificate. A running gateway follows at once."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.certificate_files import read_peer_certificate
    from extruder_gateway.opcua.trust import Peer, TrustList, find_entries, fingerprint

    state_dir = load_config(config).state_dir
    peers = {Peer(side)} if side else set(Peer)
    if Path(certificate).suffix or Path(certificate).is_file():
        der = read_peer_certificate(Path(certificate)).der
    else:
        entries = find_entries(state_dir, certificate, peers)
        der, peers = entries[0].der, {entry.peer for entry in entries}
    if len(peers) > 1:
        raise UserError("Say whose certificate this is, with --as plc or --as hmi.")
    [peer] = peers
    TrustList(state_dir, peer).trust(der)
    print(f"Trusted as {peer.upper()}: {fingerprint(der)}")


@group.command()
def remove(
    config: ConfigPath,
    fingerprint: Annotated[str, typer.Argument(help="As `certificates list` shows it.")],
    side: As = None,
) -> None:
    """Forget a certificate, so that no new session is made with it."""
    from extruder_gateway.config.gateway import load_config
    from extruder_gateway.opcua.trust import Peer, TrustList, find_entries

    state_dir = load_config(config).state_dir
    for entry in find_entries(state_dir, fingerprint, [Peer(side)] if side else Peer):
        TrustList(state_dir, entry.peer).remove(entry)
        print(f"Removed {entry.path}")
