"""The operator page."""

import re
from typing import Self

from pydantic import Field, field_validator, model_validator

from extruder_gateway.config.section import ConfigRelativePath, Section
from extruder_gateway.config.tls import check_pair

HOST = r"[A-Za-z0-9._-]+|\[[0-9A-Fa-f:.]+\]"
LAST_PORT = 65535


class WebConfig(Section):
    listen: str = "127.0.0.1:8080"
    """Host and port. With `0.0.0.0:8080`, anyone on the network can watch."""
    certificate: ConfigRelativePath | None = None
    """A PEM certificate, which turns on HTTPS. Signing in from another device needs it."""
    key: ConfigRelativePath | None = None
    """Its private key, as PEM without a passphrase, unless the certificate's file holds it."""
    host_names: tuple[str, ...] = ()
    """Names that browsers use for the gateway, beside this PC's own addresses and host name."""
    sign_in_minutes: float = Field(default=30, gt=0, le=7 * 24 * 60)
    """A user is signed out this long after their last action."""

    @field_validator("listen")
    @classmethod
    def _is_host_and_port(cls, listen: str) -> str:
        match = re.fullmatch(rf"(?:{HOST}):([0-9]{{1,5}})", listen.strip())
        if not match or not 0 < int(match[1]) <= LAST_PORT:
            raise ValueError(f'"{listen}" is not a host and a port. Write it as 127.0.0.1:8080.')
        return match[0]

    @field_validator("host_names")
    @classmethod
    def _are_bare_names(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            if not re.fullmatch(HOST, name):
                raise ValueError(f'"{name}" is not a host name. Leave out http://, port and path.')
        return names

    @model_validator(mode="after")
    def _key_has_a_certificate(self) -> Self:
        check_pair(self.certificate, self.key)
        return self

    @property
    def host(self) -> str:
        return self.listen.rpartition(":")[0].strip("[]")

    @property
    def port(self) -> int:
        return int(self.listen.rpartition(":")[2])

    @property
    def url(self) -> str:
        return f"{'https' if self.certificate else 'http'}://{self.listen}"
