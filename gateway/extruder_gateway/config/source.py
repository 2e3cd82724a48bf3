"""An OPC UA server that we read from."""

from typing import Literal, Self
from urllib.parse import urlsplit

from pydantic import Field, field_validator, model_validator

from extruder_gateway.config.hosts import is_loopback
from extruder_gateway.config.login import Login
from extruder_gateway.config.section import ConfigRelativePath

STANDARD_PORT = 4840


class SourceConfig(Login):
    endpoint: str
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
    heartbeat_timeout_s: float = Field(default=3.3, gt=0)
    """How long the heartbeat may stand still. The default suits one that changes each second."""

    @field_validator("endpoint")
    @classmethod
    def _is_an_address(cls, endpoint: str) -> str:
        if "@" in endpoint:
            raise ValueError(
                "An address holds no login. Use username, with password_file or password_env."
            )
        try:
            url = urlsplit(endpoint.strip())
            port = STANDARD_PORT if url.port is None else url.port
        except ValueError:
            port = 0
        if not port or url.scheme != "opc.tcp" or not url.hostname:
            raise ValueError(
                f'"{endpoint}" is not an OPC UA address. Write it as opc.tcp://192.168.0.10:4840.'
            )
        host = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
        # One spelling, so that lines on one PLC share one session.
        return f"opc.tcp://{host}:{port}{'' if url.path == '/' else url.path}"

    @model_validator(mode="after")
    def _one_way_to_log_in(self) -> Self:
        if (self.user_certificate is None) != (self.user_key is None):
            raise ValueError("Give both user_certificate and user_key, or neither.")
        if self.user_certificate and self.username:
            raise ValueError("Log in with username or with user_certificate, not both.")
        return self

    @property
    def on_loopback(self) -> bool:
        return is_loopback(urlsplit(self.endpoint).hostname or "")
