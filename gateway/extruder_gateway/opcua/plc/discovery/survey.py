"""One visit to a PLC, for a draft config or a list of its tags."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from asyncua import ua

from extruder_gateway.config.source import SourceConfig
from extruder_gateway.config.spelling import printable
from extruder_gateway.errors import UserError
from extruder_gateway.opcua.plc.connector import Connector
from extruder_gateway.opcua.plc.discovery.browsing import Browser, Found, Progress
from extruder_gateway.opcua.plc.discovery.draft import Draft, show_value
from extruder_gateway.opcua.plc.discovery.matching import find_matches, find_suggestions
from extruder_gateway.opcua.plc.failures import PlcError
from extruder_gateway.opcua.plc.nodes import address_of, read_namespaces, resolve
from extruder_gateway.opcua.plc.security import UntrustedError
from extruder_gateway.opcua.plc.session import standard_node
from extruder_gateway.opcua.plc.timing import Timing
from extruder_gateway.opcua.trust import Peer, TrustList, fingerprint, has_fingerprint


@dataclass(frozen=True, slots=True)
class Survey:
    source: SourceConfig
    state_dir: Path
    trusted_fingerprint: str | None = None
    root: str | None = None
    progress: Progress = lambda found, opened: None

    async def draft(self, state_dir_in_draft: Path) -> str:
        async with self._browsed() as (browser, namespaces, variables):
            matches = find_matches(variables)
            await browser.read_values([match.found for match in matches])
        numeric = [match for match in matches if _may_hold_a_number(match.found)]
        suggestions = find_suggestions(variables)
        return Draft(self.source, state_dir_in_draft, namespaces, suggestions).text(numeric)

    async def listing(self) -> str:
        """Tab-separated."""
        async with self._browsed() as (browser, namespaces, variables):
            await browser.read_values(variables)
        rows = [("node", "path", "value", "unit")]
        for found in variables:
            unit = found.units.DisplayName.Text if isinstance(found.units, ua.EUInformation) else ""
            address = address_of(found.node, namespaces)
            rows.append((address, "/" + "/".join(found.path), show_value(found), unit or ""))
        return "".join("\t".join(map(printable, row)) + "\n" for row in rows)

    @asynccontextmanager
    async def _browsed(self) -> AsyncIterator[tuple[Browser, list[str], list[Found]]]:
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
                browser = Browser(session, self.progress)
                yield browser, namespaces, await browser.variables(root)
        except UntrustedError as error:
            raise UserError(
                f"{self.source.endpoint}: {error.reason}. Compare the fingerprint with the one "
                f"that the PLC shows, then run again with --trust {fingerprint(error.certificate)}"
            ) from error
        except PlcError as error:
            raise UserError(printable(f"{self.source.endpoint}: {error}")) from error

    async def _trust(self, connector: Connector, typed: str) -> None:
        for endpoint in await connector.endpoints():
            if (der := endpoint.ServerCertificate) and has_fingerprint(der, typed):
                TrustList(self.state_dir, Peer.PLC).trust(der)
                return
        raise PlcError(
            "its certificate has another fingerprint than --trust gives",
            "Run this without --trust to see it, and check that this is the PLC you mean.",
        )


def _may_hold_a_number(found: Found) -> bool:
    if found.value is None:
        return bool(found.status or found.details)
    return type(found.value) in (int, float)
