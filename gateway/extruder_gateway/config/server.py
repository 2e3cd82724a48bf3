"""Our own OPC UA server."""

from enum import StrEnum
from urllib.parse import urlsplit

from pydantic import Field, field_validator

from extruder_gateway.config.hosts import Endpoint, is_host, is_wildcard, on_loopback
from extruder_gateway.config.section import Section


class HmiSecurity(StrEnum):
    TRUSTED = "trusted"
    ENCRYPTED = "encrypted"
    NONE = "none"


class ServerConfig(Section):
    endpoint: Endpoint = "opc.tcp://127.0.0.1:4841"
    """Where HMIs connect. `opc.tcp://0.0.0.0:4841` listens on every network."""
    names: list[str] = Field(default_factory=list, max_length=50)
    """Further names or addresses that HMIs dial, such as a DNS name or a router's address. A new
    certificate names them, beside this machine's own."""
    security: HmiSecurity | None = None
    """The least that a session needs. `trusted`: encryption and a trusted certificate.
    `encrypted`: encryption with any certificate. `none`: nothing. By default `none` on loopback
    and `trusted` beyond it."""
    anonymous: bool = True
    """Whether reading is open to clients without an account. Changing anything never is."""
    substitutes_as_good: bool = False
    """Publish an estimate that stands in for a reading as Good, for HMIs that hide Uncertain
    values. Then only `Source` marks it."""

    @field_validator("names")
    @classmethod
    def _are_bare_hosts(cls, names: list[str]) -> list[str]:
        if not all(map(is_host, names)):
            raise ValueError("Give each name or address alone, such as gateway.plant.example.")
        return names

    @property
    def listens_everywhere(self) -> bool:
        return is_wildcard(urlsplit(self.endpoint).hostname or "")

    @property
    def hosts(self) -> list[str]:
        """Those that the config says HMIs dial."""
        own = [] if self.listens_everywhere else [urlsplit(self.endpoint).hostname or ""]
        return [*own, *self.names]

    @property
    def least_security(self) -> HmiSecurity:
        by_address = HmiSecurity.NONE if on_loopback(self.endpoint) else HmiSecurity.TRUSTED
        return self.security or by_address
