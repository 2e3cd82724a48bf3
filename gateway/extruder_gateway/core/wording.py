"""Our own names, as an operator would say them."""

from extruder_gateway.core.values import Health

# By name, since a stored record may be of a kind that no longer exists.
ALARM_TITLES = {
    "HighPressure": "High pressure",
    "HighPressureEstimated": "Estimated high pressure",
    "PressureUnmonitored": "Pressure not watched",
    "LowPressure": "Low pressure",
    "TransducerFailed": "Transducer failed",
    "TransducerSuspect": "Transducer in doubt",
    "PlcDisconnected": "PLC disconnected",
    "CycleFailed": "Gateway error",
    "StateLost": "Saved state lost",
    "InputFailed": "Signal failed",
    "FeedLost": "Feed lost",
    "ScreenClogging": "Screen clogging",
    "OutOfTolerance": "Out of tolerance",
    "OutOfLimits": "Outside its limits",
    "OutsideTrainingRange": "Outside the model's range",
    "StorageFailed": "Recording failed",
    "CertificateExpiring": "Certificate expiring",
    "RefitNeeded": "Model needs training",
}
# Any other subject is the plant's own name, which stays as it is written.
_OUR_SUBJECTS = {
    "screw_speed": "screw speed",
    "motor_current": "motor current",
    "mandrel_turns": "mandrel",
    "melt_temperature": "melt temperature",
    "feeder_throughput": "feeder",
    "line_speed": "line speed",
    "outer_diameter": "outer diameter",
    "outer_diameter_y": "outer diameter, Y axis",
    "wall_thickness": "wall gauge",
    "WeightPerMetre": "weight",
    "OuterDiameter": "outer diameter",
    "InnerDiameter": "inner diameter",
    "WallThickness": "wall",
}

HEALTH_WORDS = {
    Health.Normal: "Normal",
    Health.Failure: "Failure",
    Health.CheckFunction: "Out of service",
    Health.OffSpec: "Out of specification",
    Health.MaintenanceRequired: "Maintenance required",
}


def alarm_title(name: str) -> str:
    """From a name such as `HighPressureEstimated:head`."""
    kind, _, subject = name.partition(":")
    subject = _OUR_SUBJECTS.get(subject, subject)
    title = ALARM_TITLES.get(kind, kind)
    return f"{title}: {subject}" if subject else title
