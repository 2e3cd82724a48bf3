"""From the command line's options to a scenario."""

from pathlib import Path

from pydantic import create_model

from extruder_gateway.config.documents import read_yaml
from extruder_gateway.errors import UserError
from extruder_sim.profiles import PROFILES, ProfileName
from extruder_sim.scenario import MAX_DURATION_S, Scenario, bundled_scenarios


def choose(
    name: str | None, profile: str | None, seed: int | None, duration_s: int | None
) -> Scenario:
    if profile is not None and profile not in PROFILES:
        raise UserError(f'--profile: there is no "{profile}". Use {", ".join(PROFILES)}.')
    if duration_s is not None and duration_s > MAX_DURATION_S:
        raise UserError(f"--duration: use at most {MAX_DURATION_S // 86_400} days.")
    default = profile or Scenario().profile
    path = _locate(name or "normal", default)
    # As the default, so that the file's entries are checked against the chosen profile.
    model = create_model("Scenario", __base__=Scenario, profile=(ProfileName, default))
    scenario = read_yaml(path, model)
    if profile not in (None, scenario.profile):
        raise UserError(f"{path}: this scenario is for {scenario.profile}. Leave out --profile.")
    overrides = {"seed": seed, "duration_s": duration_s}
    return scenario.model_copy(update={k: v for k, v in overrides.items() if v is not None})


def _locate(name: str, profile: str) -> Path:
    bundled = bundled_scenarios()
    if path := bundled.get(name) or bundled.get(f"{name}-{profile}"):
        return path
    if Path(name).suffix or Path(name).exists():
        return Path(name)
    raise UserError(
        f'--scenario: "{name}" is neither a file nor bundled. Use {", ".join(bundled)}.'
    )
