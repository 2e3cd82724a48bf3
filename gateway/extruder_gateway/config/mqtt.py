"""The broker feed."""

import re
import socket
from typing import Self

from pydantic import Field, field_validator, model_validator

from extruder_gateway.config.hosts import is_host, is_loopback
from extruder_gateway.config.login import Login
from extruder_gateway.config.section import ConfigRelativePath
from extruder_gateway.config.tls import check_pair

PLAIN_PORT = 1883
TLS_PORT = 8883


class MqttConfig(Login):
    host: str
    """The broker's name or address."""
    port: int | None = Field(default=None, ge=1, le=65535)
    """By default 8883 with TLS, and 1883 without."""
    topic: str | None = Field(default=None, max_length=200)
    """The start of this gateway's topics, and its client id, so each gateway needs its own.
    By default `extruder-gateway/<this PC's name>`."""
    tls: bool | None = None
    """By default on, except to a broker on this PC for which no certificate is given."""
    ca_file: ConfigRelativePath | None = None
    """The PEM certificate of whoever signed the broker's. By default the system's list."""
    certificate: ConfigRelativePath | None = None
    """A PEM certificate to log in with."""
    key: ConfigRelativePath | None = None
    """Its private key, as PEM without a passphrase, unless the certificate's file holds it."""
    resume_after_s: float = Field(default=10, ge=0, le=600)
    """After an outage, the time that subscribers get to reconnect before the backlog is sent."""

    @field_validator("host")
    @classmethod
    def _is_a_bare_host(cls, host: str) -> str:
        if not is_host(host):
            raise ValueError("Give the name or address alone. The port goes in `port`.")
        return host

    @field_validator("topic")
    @classmethod
    def _is_one_topic(cls, topic: str | None) -> str | None:
        if topic is not None and not (re.fullmatch(r"[^$#+][^#+]*", topic) and topic.isprintable()):
            raise ValueError("A topic has no + or #, and no $ first. Write it as plant/hall-2.")
        return topic and topic.rstrip("/")

    @model_validator(mode="after")
    def _secrets_travel_encrypted(self) -> Self:
        check_pair(self.certificate, self.key)
        if self.tls is False and (self.ca_file or self.certificate):
            raise ValueError("Certificates need TLS. Remove them, or remove `tls: false`.")
        has_password = self.password_file or self.password_env
        if has_password and not self.uses_tls and not is_loopback(self.host):
            raise ValueError(
                "The password would cross the network unencrypted. "
                "Remove `tls: false`, or remove the login."
            )
        return self

    @property
    def uses_tls(self) -> bool:
        if self.tls is None:
            return bool(self.ca_file or self.certificate) or not is_loopback(self.host)
        return self.tls

    @property
    def broker_port(self) -> int:
        return self.port or (TLS_PORT if self.uses_tls else PLAIN_PORT)

    @property
    def root_topic(self) -> str:
        return self.topic or f"extruder-gateway/{socket.gethostname()}"
