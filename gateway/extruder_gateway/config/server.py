"""Our own OPC UA server."""

from enum import StrEnum

from extruder_gateway.config.endpoint import Endpoint, on_loopback
from extruder_gateway.config.section import Section


class HmiSecurity(StrEnum):
    TRUSTED = "trusted"
    ENCRYPTED = "encrypted"
    NONE = "none"


class ServerConfig(Section):
    endpoint: Endpoint = "opc.tcp://127.0.0.1:4841"
    """Where HMIs connect. `opc.tcp://0.0.0.0:4841` listens on every network."""
    security: HmiSecurity | None = None
    """The least that a session needs. `trusted`: encryption and a trusted certificate.
    `encrypted`: encryption with any certificate. `none`: nothing. By default `none` on loopback
    and `trusted` beyond it."""
    anonymous: bool = True
    """Whether reading is open to clients without an account. Changing anything never is."""
    substitutes_as_good: bool = False
    """Publish an estimate that stands in for a reading as Good, for HMIs that hide Uncertain
    values. Then only `Source` marks it."""

    @property
    def least_security(self) -> HmiSecurity:
        by_address = HmiSecurity.NONE if on_loopback(self.endpoint) else HmiSecurity.TRUSTED
        return self.security or by_address
