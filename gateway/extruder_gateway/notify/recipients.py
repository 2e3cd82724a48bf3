"""Sends through Apprise. Every call blocks, and nothing that it says may hold part of a URL."""

import copy
import logging
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import apprise

from extruder_gateway.config.hosts import is_loopback
from extruder_gateway.config.notify import NotifyConfig
from extruder_gateway.errors import UserError
from extruder_gateway.notify.message import Message

MOST_RECIPIENTS = 50
# Only these are taken from Apprise's log, which may quote a URL or a server's answer.
_CAUSES = {
    r"CERTIFICATE_VERIFY_FAILED": "the server's certificate is not trusted, or not for that name",
    r"WRONG_VERSION_NUMBER|STARTTLS extension not supported": "the server offers no TLS there",
    r"Connection refused": "the connection was refused",
    r"Name or service not known|name resolution|No address associated": "the host was not found",
    r"unreachable|No route to host": "there is no route to the host",
    r"timed out": "the server did not answer in time",
    r"\(53[045], ": "the mail server refused the login",
    r"\(([45]\d\d), b?['\"]": r"the mail server answered \1",
    r"error=([1-5]\d\d)\b": r"the server answered HTTP \1",
}

for _name in ("apprise", "urllib3", "requests", "requests_oauthlib", "oauthlib"):
    logging.getLogger(_name).propagate = False
    logging.getLogger(_name).addHandler(logging.NullHandler())
# A failure's cause is only told at this level.
logging.getLogger("apprise").setLevel(logging.DEBUG)


@dataclass(frozen=True, slots=True)
class Recipient:
    label: str
    """For the log and the saved state: the entry's name, and a number from the second on."""
    service: Any

    @property
    def kind(self) -> str:
        return str(self.service.service_name)

    def send(self, message: Message) -> str | None:
        """Why it failed, if it did."""
        result = apprise.Apprise(self.service, asset=self.service.asset).notify(
            message.body,
            message.subject,
            message.kind,
            body_format=apprise.NotifyFormat.TEXT,
            log_level=logging.DEBUG,
        )
        if result:
            return None
        said = "\n".join(entry.message for entry in result.logs())
        for pattern, cause in _CAUSES.items():
            if match := re.search(pattern, said):
                return match.expand(cause)
        return "the server did not take it"


def recipients_of(name: str, config: NotifyConfig) -> list[Recipient]:
    """One for each address, so that a bad one does not make the others get every retry."""
    try:
        urls = config.read_urls()[: MOST_RECIPIENTS + 1]
        services = [s for n, url in enumerate(urls, 1) for s in _each_target(_service(url, n))]
        if len(services) > MOST_RECIPIENTS:
            raise UserError(f"The limit is {MOST_RECIPIENTS} recipients. Use a mailing list.")
    except UserError as error:
        raise UserError(f"notify.{name}: {error}") from None
    return [Recipient(f"{name} {n}" if n > 1 else name, s) for n, s in enumerate(services, 1)]


def _service(url: str, number: int) -> Any:
    # With a time limit, Apprise would send from threads of its own that the process's exit awaits.
    # Each socket still has its timeout.
    asset = apprise.AppriseAsset(
        app_id="Extruder gateway", async_mode=False, service_timeout=0, pgp_autogen=False
    )
    service: Any = apprise.Apprise.instantiate(url, asset=asset)
    if service is None:
        raise UserError(
            f"URL {number} is not one that Apprise can use. Check its form, as in "
            "mailtos://user:password@host?to=address, and write @ / # ? in a password as "
            "%40 %2F %23 %3F."
        )
    if hasattr(service, "smtp_host") and not service.targets:
        raise UserError(f"URL {number} has no valid address to send to. Add ?to=address.")
    host = getattr(service, "smtp_host", service.host)
    has_choice = service.protocol and service.secure_protocol
    if service.password and has_choice and not service.secure and not is_loopback(host):
        raise UserError(
            f"The password in URL {number} would cross the network unencrypted. "
            "Use the scheme that ends in s, such as mailtos:// or jsons://."
        )
    return service


def _each_target(service: Any) -> Iterator[Any]:
    targets = getattr(service, "targets", None)
    if not isinstance(targets, list) or not 1 < len(targets) == len(service):
        yield service
        return
    for target in targets:
        single = copy.copy(service)
        single.targets = [target]
        yield single
