"""Everything that can go wrong between us and a PLC, as one error in a technician's words."""

import errno
import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import structlog
from asyncua import ua
from cryptography.exceptions import InvalidSignature

from extruder_gateway.opcua.plc.variants import MALFORMED
from extruder_gateway.text import printable

_Codes = ua.StatusCodes
LOGIN_REFUSED = {
    _Codes.BadUserAccessDenied,
    _Codes.BadIdentityTokenRejected,
    _Codes.BadIdentityTokenInvalid,
    _Codes.BadUserSignatureInvalid,
}
TRUST_US = "Have the PLC trust certificates/own/certificate.der, from our state folder."
_NO_ROOM = {
    _Codes.BadTooManySessions,
    _Codes.BadMaxConnectionsReached,
    _Codes.BadTcpServerTooBusy,
}
_NOT_UP = {_Codes.BadServerHalted, _Codes.BadShutdown}
_LONGEST_TEXT = 1000


class PlcError(Exception):
    def __init__(self, reason: str, remedy: str = "", status: int | None = None) -> None:
        # Both may quote the PLC, and the reason ends up in alarms and in the saved state.
        reason, remedy = printable(reason[:_LONGEST_TEXT]), printable(remedy[:_LONGEST_TEXT])
        super().__init__(f"{reason}. {remedy}" if remedy else reason)
        self.reason = reason
        self.remedy = remedy
        self.status = status
        """Where the PLC refused or ignored one request, and the connection may well be sound."""

    @property
    def is_busy(self) -> bool:
        return self.status in _NO_ROOM or self.status in _NOT_UP


def silence_logs() -> None:
    """For commands that put every failure into words themselves."""
    logging.getLogger("asyncua").setLevel(logging.CRITICAL + 1)
    structlog.configure(logger_factory=structlog.ReturnLoggerFactory())


def status_name(status: int) -> str:
    # The low half holds flags.
    return str(ua.StatusCode(ua.UInt32(status & 0xFFFF0000)).name)


@contextmanager
def explained() -> Iterator[None]:
    """Goes around calls into asyncua, which raises all of these on what a peer sends."""
    try:
        yield
    except ua.UaStatusCodeError as error:
        raise _refusal(error.code) from error
    except OSError as error:
        raise _unreachable(error) from error
    except (*MALFORMED, InvalidSignature) as error:
        raise PlcError(
            f"its answer is not valid OPC UA ({type(error).__name__}: {error})",
            "Check that the port is that of an OPC UA server.",
        ) from error


@contextmanager
def refusal_accepted() -> Iterator[None]:
    try:
        yield
    except PlcError as error:
        if error.status is None:
            raise


def _refusal(status: int) -> PlcError:
    name = status_name(status)
    if status in LOGIN_REFUSED:
        remedy = "Check the user, its password or certificate, and its rights on the PLC."
        return PlcError(f"it refuses the login ({name})", remedy, status)
    if status in _NO_ROOM:
        remedy = "Close another client, or raise the PLC's limit."
        return PlcError(f"it has no free session ({name})", remedy, status)
    if name.startswith(("BadCertificate", "BadSecurityChecks")):
        return PlcError(f"it refuses our certificate ({name})", TRUST_US, status)
    return PlcError(f"it answers {name}", status=status)


def _unreachable(error: OSError) -> PlcError:
    if isinstance(error, socket.gaierror):
        return PlcError("its host name is unknown", "Check the spelling, or use its IP address.")
    if isinstance(error, TimeoutError):
        remedy = "Check the address, the cable and any firewall."
        return PlcError("it does not answer", remedy, _Codes.BadTimeout)
    if error.errno == errno.ECONNREFUSED:
        return PlcError(
            "nothing listens at its address",
            "Check the port, and that the PLC's OPC UA server is switched on.",
        )
    if isinstance(error, ConnectionError):
        return PlcError(
            "it closed the connection",
            "If that persists, check that it is an OPC UA server and that it trusts us.",
        )
    return PlcError(f"it cannot be reached ({error})", "Check the address and the network.")
