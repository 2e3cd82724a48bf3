"""How long we wait for a PLC."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Timing:
    publish_s: float = 0.25
    """How often the PLC may send changes."""
    probe_s: float = 0.5
    """How often a read proves the connection alive."""
    quiet_s: float = 1.5
    """A tag that sent nothing for this long is read. One that changes each second never is."""
    stale_s: float = 3.3
    """Outlasts a probe and a 2.5 s pause, yet with a cycle and an HMI's delay stays under 5 s."""
    give_up_s: float = 6.0
    """The wait for a probe's answer, after which the connection counts as lost."""
    slow_answer_s: float = 30.0
    """The wait for any other answer, which may hang on a device behind the server."""
    handshake_s: float = 15.0
    """The wait for each step of a login, as small PLCs take seconds over RSA."""
    reconnect_s: float = 2.0
    refused_login_s: float = 30.0
    """Slower, so that a wrong password does not lock the account at once."""
    repair_s: float = 5.0
    """How often missing tags and a missing subscription are tried again."""
    first_value_s: float = 10.0
    """How long a tag may be Bad or missing at first, before that counts against the signal."""
    remonitor_s: float = 60.0
    """A tag that is reported as Bad is not read, so its monitoring is made anew this often."""
    session_s: float = 20.0
    """The PLC frees our session after this, should we die without closing it."""
