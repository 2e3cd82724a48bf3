"""Arrays in, fitted models out."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from extruder_models.fitting.network_regressor import NetworkRegressor

__all__ = ["NetworkRegressor"]


def __getattr__(name: str) -> object:
    # Importing scikit-learn takes a second, which each worker of a search would pay.
    if name == "NetworkRegressor":
        from extruder_models.fitting.network_regressor import NetworkRegressor

        return NetworkRegressor
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
