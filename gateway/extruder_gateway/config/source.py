"""An OPC UA server that we read from."""

from typing import Literal, Self

from pydantic import Field, model_validator

from extruder_gateway.config.hosts import Endpoint, on_loopback
from extruder_gateway.config.login import Login
from extruder_gateway.config.section import ConfigRelativePath
from extruder_gateway.config.signal import Index, MemberPath


class SourceConfig(Login):
    endpoint: Endpoint
    """Its address, such as `opc.tcp://127.0.0.1:4840`."""
    security: Literal["auto", "encrypt", "none"] = "auto"
    """`auto` takes the best on offer, and goes unsecured only on loopback. `encrypt` insists on
    signing and encryption. `none` is for a PLC that has no security."""
    user_certificate: ConfigRelativePath | None = None
    """A certificate to log in with, in place of a `username`. DER or PEM."""
    user_key: ConfigRelativePath | None = None
    """The private key of `user_certificate`, as PEM without a passphrase."""
    heartbeat: str | None = None
    """A node that the PLC's program keeps changing. When it stalls, the readings count as stale."""
    heartbeat_index: Index | None = None
    """Where the heartbeat is an element of an array: as a signal's `index`."""
    heartbeat_member: MemberPath | None = None
    """Where the heartbeat is a member of a structure: as a signal's `member`."""
    heartbeat_timeout_s: float = Field(default=3.3, gt=0)
    """How long the heartbeat may stand still. The default suits one that changes each second."""
    ignore_service_level: bool = False
    """For a server that states a ServiceLevel of 0 or 1, which means no data, even as it runs."""

    @model_validator(mode="after")
    def _one_way_to_log_in(self) -> Self:
        if (self.user_certificate is None) != (self.user_key is None):
            raise ValueError("Give both user_certificate and user_key, or neither.")
        if self.user_certificate and self.username:
            raise ValueError("Log in with username or with user_certificate, not both.")
        return self

    @property
    def on_loopback(self) -> bool:
        return on_loopback(self.endpoint)
