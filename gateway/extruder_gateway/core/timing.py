"""How long a condition has held, in time that was watched."""


def held(so_far_s: float | None, holds: bool, step_s: float) -> float | None:
    """None while it does not hold, and zero at the first sample where it does."""
    if not holds:
        return None
    return 0.0 if so_far_s is None else so_far_s + step_s


def lasted(so_far_s: float | None, duration_s: float) -> bool:
    return so_far_s is not None and so_far_s >= duration_s


def followed(mean: float, value: float, step_s: float, over_s: float) -> float:
    """A running mean after one more step. A step as long as its memory takes it all the way."""
    return mean + (step_s / over_s if step_s < over_s else 1.0) * (value - mean)
