"""One visit to a PLC, for a draft config or a list of its tags."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from asyncua import ua

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.certificate_files import read_peer_certificate
from extruder_gateway.opcua.plc.connector import Connector
from extruder_gateway.opcua.plc.discovery.browsing import Browser, Found, Progress
from extruder_gateway.opcua.plc.discovery.draft import Draft, part_keys, show_value
from extruder_gateway.opcua.plc.discovery.leftovers import likeliest
from extruder_gateway.opcua.plc.discovery.matching import find_matches, find_suggestions
from extruder_gateway.opcua.plc.discovery.values import ValueReader
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.nodes import address_of, read_namespaces, resolve
from extruder_gateway.opcua.plc.security import UntrustedError
from extruder_gateway.opcua.plc.session import standard_node
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint, has_fingerprint
from extruder_gateway.text import printable

# The likeliest unmatched tags are read twice, to see which of them move.
_MAX_WATCHED, _WATCH_S = 5000, 1.2


@dataclass(frozen=True, slots=True)
class Survey:
    source: SourceConfig
    state_dir: Path
    trusted_fingerprint: str | None = None
    root: str | None = None
    progress: Progress = lambda found, opened: None

    async def draft(self, state_dir_in_draft: Path) -> str:
        async with self._browsed() as (values, namespaces, variables):
            await values.await_values(_worth_waiting_for(variables))
            variables = await values.with_parts(variables)
            matches = [m for m in find_matches(variables) if _may_hold_a_number(m.found)]
            leftovers = likeliest(variables, matches)[:_MAX_WATCHED]
            if before := [found.value for found in leftovers]:
                await asyncio.sleep(_WATCH_S)
                await values.read(leftovers)
            for found, value in zip(leftovers, before, strict=True):
                found.moves = found.value != value
        suggestions = find_suggestions(variables)
        return Draft(
            self.source, state_dir_in_draft, namespaces, suggestions, likeliest(variables, matches)
        ).text(matches)

    async def listing(self) -> str:
        """Tab-separated."""
        async with self._browsed() as (values, namespaces, variables):
            variables = await values.with_parts(variables)
        rows = [("node", "path", "value", "unit", "part")]
        for found in variables:
            unit = found.units.DisplayName.Text if isinstance(found.units, ua.EUInformation) else ""
            address, path = address_of(found.node, namespaces), "/" + "/".join(found.path)
            rows.append((address, path, show_value(found), unit or "", ", ".join(part_keys(found))))
        return "".join("\t".join(map(printable, row)) + "\n" for row in rows)

    @asynccontextmanager
    async def _browsed(self) -> AsyncIterator[tuple[ValueReader, list[str], list[Found]]]:
        # Browsing is slow on small PLCs, and no value goes stale meanwhile.
        timing = Timing(give_up_s=20.0, session_s=60.0)
        connector = Connector(self.source, self.state_dir, timing)
        try:
            if self.trusted_fingerprint:
                await self._trust(connector, self.trusted_fingerprint)
            async with connector.session() as session:
                namespaces = await read_namespaces(session)
                objects = standard_node(ua.ObjectIds.ObjectsFolder)
                root = resolve(self.root, namespaces) if self.root else objects
                variables = await Browser(session, self.progress).variables(root)
                values = ValueReader(session, timing)
                await values.read(variables)
                yield values, namespaces, variables
        except UntrustedError as error:
            raise UserError(
                f"{self.source.endpoint}: {error.reason}. Compare the fingerprint with the one "
                f"that the PLC shows, then run again with --trust {fingerprint(error.certificate)}"
            ) from error
        except PlcError as error:
            raise UserError(printable(f"{self.source.endpoint}: {error}")) from error

    async def _trust(self, connector: Connector, typed: str) -> None:
        if not re.fullmatch(r"[0-9A-Fa-f:\s]+", typed):
            TrustList(self.state_dir, Peer.PLC).trust(read_peer_certificate(Path(typed)).der)
            return
        for endpoint in await connector.endpoints():
            if (der := endpoint.ServerCertificate) and has_fingerprint(der, typed):
                TrustList(self.state_dir, Peer.PLC).trust(der)
                return
        raise PlcError(
            "its certificate has another fingerprint than --trust gives",
            "Run this without --trust to see it, and check that this is the PLC you mean.",
        )


def _worth_waiting_for(variables: list[Found]) -> list[Found]:
    return [match.found for match in find_matches([found for found in variables if found.is_bad])]


def _may_hold_a_number(found: Found) -> bool:
    if found.value is None:
        return bool(found.status or found.details)
    return type(found.value) in (int, float)
